"""The checks on one journal at the end of its pass: how many articles it should have, and what is missing."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from moluch_crawler.errors import Cause
from moluch_crawler.extensions.checks import Finding, grade_of
from moluch_crawler.extraction.platforms import ARTICLE, front_of, names_issues, shape_of
from moluch_crawler.record import OAI
from moluch_crawler.spiders.checks import MOST_DEAD_SHARE
from moluch_crawler.spiders.strategies.pages import has_partial_sitemap, sitemaps_of
from moluch_crawler.spiders.strategies.state import LINKS, SITEMAP, STRATEGIES, Journal
from moluch_crawler.store.audits import Grade
from moluch_crawler.store.journals import RecordState, journal_status
from moluch_crawler.store.tables import State
from moluch_crawler.utils.console import counted

_NAMES = {OAI: "OAI-PMH", SITEMAP: "The sitemap", LINKS: "Links"}
_UNAVAILABLE = {OAI: "no endpoint was found", SITEMAP: "no sitemap names a page of it"}
_NOT_SERVED = (State.MISSING, State.DISALLOWED)
_HIDES_ARTICLES = (Cause.SHOWS_A_PART, Cause.SHOWS_NOTHING)


@dataclass
class PageCount:
    """A number of pages, with one of them as an example."""

    count: int = 0
    example: str = ""

    def add(self, page: Any) -> None:
        example = f"{page.url} : {page.reason or 'it lies beyond DEPTH_LIMIT'}"
        # The first by the alphabet does not depend on the order of the crawl.
        self.count, self.example = self.count + 1, min(example, self.example or example)


class JournalHarvest:
    """The statistics of one journal's pass, for the checks below."""

    def __init__(self, journal: Journal) -> None:
        self.journal, self.now = journal, journal.current
        self.stored = journal_status(journal.run.database, journal.row).stored
        self.records = journal.records.count_by_state()
        self.has_article_pages = False
        self.unread = PageCount()
        self.dead = PageCount()
        """The unread pages that are articles which the site does not have, or does not allow."""
        self.dead_by_listing: Counter[str] = Counter()
        self.hiding = PageCount()
        self.lost_articles = self.traps = 0
        self._count_pages()
        cursor = journal.progress.cursor
        self.pending = journal.records.pending(journal.run.crawl.id) if cursor else (0, "", None)
        self.expected = self.named = self.stored + self.pending[0] + self.lost_articles
        if cursor and OAI in self.now.failures and not cursor.is_update:
            no_articles = self.records[RecordState.DELETED] + self.records[RecordState.UNTITLED]
            self.expected = max(self.named, cursor.size - no_articles)

    def _count_pages(self) -> None:
        journal, home = self.journal, self.journal.progress.home
        article_shapes = _mark_expected_pages(journal) if home and not home.is_ojs else set()
        for page, shape in _pages(journal):
            self.has_article_pages |= bool(page.article_key)
            self.traps += page.cause is Cause.TRAP
            is_pending = page.listed and page.state not in (State.DONE, State.ALIAS)
            is_unread = is_pending or page.state in (State.FAILED, State.GIVEN_UP, State.HELD)
            if not is_unread or (journal.run.hooks.is_sample and page.state == State.HELD):
                continue
            if page.cause in _HIDES_ARTICLES:
                self.hiding.add(page)
                continue
            has_record = bool(journal.records.accounted_for([page.key]))
            is_article = page.listed and (f"/{ARTICLE}/" in page.key or shape in article_shapes)
            self.lost_articles += is_article and not (page.article_key or has_record)
            if has_record and not self.now.enriches:
                continue
            self.unread.add(page)
            if is_article and page.state in _NOT_SERVED:
                self.dead.add(page)
                self.dead_by_listing.update(filter(None, [page.listing]))


def no_complete_strategy(harvest: JournalHarvest) -> Iterator[Finding]:
    """Report a journal of which no strategy gave all the articles. Otherwise only mention the broken strategies."""
    journal, now = harvest.journal, harvest.now
    reasons = {name: _UNAVAILABLE[name] for name in now.unavailable} | now.failures
    has_read_pages = bool({*now.used} - {OAI}) and (journal.home.is_ojs or harvest.has_article_pages)
    if harvest.stored and (now.is_list_whole or has_read_pages) and harvest.named >= harvest.expected:
        yield from (Finding(f"{_NAMES[name]}: {why}.", is_warning=True) for name, why in now.failures.items())
        return
    if now.strategy == LINKS and LINKS not in now.used:
        reasons[LINKS] = f"none under {journal.home.at('/')} leads to an article"
    why = "; ".join(f"{_NAMES[name]}: {reasons[name]}" for name in STRATEGIES if name in reasons)
    text = f"{'no strategy gave all of it' if harvest.stored else 'it gave no article'} ({why or 'none applies'})"
    if now.unread and not journal.progress.cursor:
        text = f"its URL cannot be read: {now.unread}"
    yield Finding(text, kind="strategies", size=harvest.expected - harvest.named)


def partial_sitemap(harvest: JournalHarvest) -> Iterator[Finding]:
    """Report a sitemap that was read only in part, unless another strategy is seen to reach as far as it does."""
    journal, now = harvest.journal, harvest.now
    if not has_partial_sitemap(journal) or now.is_list_whole:
        return
    if journal.home.is_ojs and LINKS in now.used:
        return
    if SITEMAP in now.used and sitemaps_of(journal).are_outdone_by_links(journal.row.id):
        return
    text = (
        f"its sitemap is broken, and nothing else is seen to list all its articles ({now.failures[SITEMAP]})"
    )
    yield Finding(text, kind="broken sitemap", size=0)


def pending_records(harvest: JournalHarvest) -> Iterator[Finding]:
    """Report records that OAI-PMH listed, and that no strategy delivered."""
    count, identifier, reason = harvest.pending
    if count:
        text = f"{counted(count, 'record')} did not come, such as {identifier} : {reason or 'not asked'}"
        yield Finding(text, kind="records", size=count)


def unread_pages(harvest: JournalHarvest) -> Iterator[Finding]:
    """Report pages that failed. A few dead links, no two of them on one listing, are only a warning."""
    unread, dead = harvest.unread, harvest.dead
    are_few = unread.count == dead.count <= max(1, MOST_DEAD_SHARE * harvest.expected)
    if dead.count and are_few and max(harvest.dead_by_listing.values(), default=1) == 1:
        yield Finding(
            f"Warning: {counted(dead.count, 'dead link')}, such as {dead.example}.", is_warning=True
        )
    elif unread.count:
        text = f"{counted(unread.count, 'page')} gave nothing, such as {unread.example}"
        yield Finding(text, kind="pages", size=unread.count)


def hints_of_more(harvest: JournalHarvest) -> Iterator[Finding]:
    """Report what suggests more articles, where nothing says how many."""
    now = harvest.now
    if count := harvest.hiding.count:
        yield Finding(
            f"only a script shows the rest of {counted(count, 'page')}, such as {harvest.hiding.example}. "
            "Declare that journal (docs/extending.md), and crawl it with -a browser=1",
            kind="script",
            size=count,
        )
    if now.is_from_an_article and harvest.expected == 1 and now.used == [LINKS]:
        text = f"no link under {harvest.journal.home.at('/')} leads to a second article"
        yield Finding(f"{text}, so give the journal's home page", kind="home", size=0)
    if now.is_in_doubt and now.via == SITEMAP and not has_partial_sitemap(harvest.journal):
        text = "its pages link to articles that its sitemap lacks, so crawl it without -a via"
        yield Finding(text, kind="sitemap", size=0)


def left_out(harvest: JournalHarvest) -> Iterator[Finding]:
    """Mention deleted records, records without a title, and links that were taken for traps."""
    notes = []
    if (cursor := harvest.journal.progress.cursor) and cursor.deleted:
        deleted = counted(cursor.deleted, "record")
        notes.append(f"The repository has deleted {deleted}, such as {cursor.a_deleted_url} . Ours are kept.")
    elif count := harvest.records[RecordState.DELETED]:
        notes.append(f"The repository lists {counted(count, 'record')} as deleted.")
    if count := harvest.records[RecordState.UNTITLED]:
        notes.append(f"Not stored: {counted(count, 'record')} with no title.")
    if harvest.traps:
        notes.append(f"{counted(harvest.traps, 'link')} left alone as traps.")
    return (Finding(note, is_warning=True) for note in notes)


JOURNAL_CHECKS = (
    no_complete_strategy,
    partial_sitemap,
    pending_records,
    unread_pages,
    hints_of_more,
    left_out,
)


def finish_journal(journal: Journal, *, accepts: bool) -> None:
    """Run the checks, and store their findings in the journal's row. With `accepts`, accept what is missing now."""
    row, now, progress = journal.row, journal.current, journal.progress
    harvest = JournalHarvest(journal)
    if (
        harvest.has_article_pages
        and now.strategy == LINKS
        and not now.is_list_whole
        and SITEMAP not in now.used
    ):
        # An update that finds nothing new has read no article, though the links still lead to them.
        journal.note_success(LINKS)
    findings = [finding for check in JOURNAL_CHECKS for finding in check(harvest)]
    sizes = {each.kind: each.size for each in findings if not each.is_warning}
    # A kind of finding that has gone away is no longer accepted.
    limits = sizes if accepts and harvest.stored else progress.accepted
    progress.accepted = {kind: limits[kind] for kind in sizes if kind in limits}
    texts: defaultdict[Grade, list[str]] = defaultdict(list)
    for finding in findings:
        texts[grade_of(finding, progress.accepted)].append(finding.text)
    row.is_finished, row.expected = True, harvest.expected or None
    row.door = "+".join(now.used) or (row.door if harvest.stored else None)
    row.shortfalls = texts[Grade.SHORTFALL]
    row.notes = [*(f"Accepted: {text}." for text in texts[Grade.ACCEPTED]), *now.notes, *texts[Grade.WARNING]]


def _pages(journal: Journal) -> Iterator[tuple[Any, str]]:
    return ((page, shape_of(page.key)) for page in journal.pages.rows(but_not=journal.step_prefix))


def _mark_expected_pages(journal: Journal) -> set[str]:
    """Mark as expected the pages whose URL shape mostly gives articles, and return those shapes.

    This is for sites whose URLs do not say what a page is. The next pass requests the marked pages again.
    """
    read: Counter[str] = Counter()
    with_articles: Counter[str] = Counter()
    listings, leading = set(), set()
    for page, shape in _pages(journal):
        read[shape] += page.state == State.DONE
        leading.add(page.listing)
        if page.article_key:
            with_articles[shape] += 1
            listings.add(shape_of(page.listing or ""))
    shapes = {shape for shape, count in with_articles.items() if count > 1 and 2 * count > read[shape]}
    # A front page shows the latest articles, and leaves the rest to the archive.
    front = shape_of(journal.key_of(front_of(journal.home)))
    contents = (listings | set(with_articles)) - ({front} if listings - {front} else set())
    has_sitemap = SITEMAP in journal.current.used
    missing, without_article, hiding = [], [], []
    for page, shape in _pages(journal):
        if page.state in (State.FAILED, *_NOT_SERVED) and shape in shapes | listings:
            missing.append(page.key)
        elif page.state != State.DONE:
            continue
        elif not page.article_key and shape in shapes and shape not in listings:
            without_article.append(page.key)
        elif page.cause in _HIDES_ARTICLES:
            is_archive = shape != front and names_issues(shape.removeprefix(front)) and not has_sitemap
            # A page that led to new ones is not empty: its links were only too short to pass for entries.
            is_disproved = page.cause is Cause.SHOWS_NOTHING and page.key in leading
            if (shape in contents or is_archive or not with_articles) and not is_disproved:
                hiding.append(page.key)
    journal.pages.mark_expected(missing)
    journal.pages.fail(without_article, "no article, though pages with such URLs give one")
    journal.pages.fail(hiding)
    return shapes
