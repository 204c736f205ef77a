"""The checks on one journal at the end of its pass: how many articles it should have, and what is missing."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from moluch_crawler.errors import Cause
from moluch_crawler.extensions.checks import Finding, grade_of
from moluch_crawler.extraction.platforms import ARTICLE, front_of, names_issues, shape_of
from moluch_crawler.record import OAI
from moluch_crawler.spiders.checks import MOST_DEAD_SHARE
from moluch_crawler.spiders.strategies.listings import SiteCount, shown_by
from moluch_crawler.spiders.strategies.pages import has_partial_sitemap, sitemaps_of
from moluch_crawler.spiders.strategies.state import LINKS, SITEMAP, STRATEGIES, Journal
from moluch_crawler.store.audits import Grade
from moluch_crawler.store.journals import PageRow, RecordState, journal_status
from moluch_crawler.store.saved_pages import scratch_tables
from moluch_crawler.store.tables import State
from moluch_crawler.utils.console import counted, first_sentence, such_as

DESCRIBE_THE_ENTRIES = (
    'describe them under [entries] in a selectors file: see "Correct a table of contents" in docs/problems.md'
)
MAY_BE_NO_JOURNAL = "The site may not be a journal: check the URL, or try `scrapy crawl web`"
CORRECT_THE_SELECTOR = "Correct that selector"
_NAMES = {OAI: "OAI-PMH", SITEMAP: "Sitemap", LINKS: "Links"}
_UNAVAILABLE = {OAI: "no endpoint was found", SITEMAP: "none lists the journal's pages"}
_NOT_SERVED = (State.MISSING, State.DISALLOWED)
_HIDES_ARTICLES = (Cause.SHOWS_A_PART, Cause.SHOWS_NOTHING)


@dataclass
class PageCount:
    """A number of pages, with one of them as an example."""

    count: int = 0
    example: str = ""

    def add(self, page: PageRow) -> None:
        example = f"{page.url} : {page.reason or 'it lies beyond DEPTH_LIMIT'}"
        # The first by the alphabet does not depend on the order of the crawl.
        self.count, self.example = self.count + 1, min(example, self.example or example)


class JournalHarvest:
    """The statistics of one journal's pass, for the checks below."""

    def __init__(self, journal: Journal, shown: SiteCount) -> None:
        self.journal, self.now = journal, journal.current
        self.stored = journal_status(journal.run.database, journal.row).stored
        self.records = journal.records.count_by_state()
        self.has_article_pages = False
        self.unread = PageCount()
        self.dead = PageCount()
        """The unread pages that are articles which the site does not have, or does not allow."""
        self.dead_by_listing: Counter[str] = Counter()
        self.only_listed = PageCount()
        """The pages that the site does not serve, whose records were made from their entries."""
        self.hiding = PageCount()
        self.lost_articles = self.traps = 0
        self.lost_pages: set[str] = set()
        """The keys of the unread pages that are articles."""
        self.shown = shown
        self._count_pages()
        self.unrecorded = [each for each in self.shown.unrecorded() if each.target not in self.lost_pages]
        self.broken_listings = self.shown.broken_listings()
        self.empty_issues = [key for key in self.shown.empty_issues() if key not in self.broken_listings]
        cursor = journal.progress.cursor
        self.pending = journal.records.pending(journal.run.crawl.id) if cursor else (0, "", None)
        # The repository says which of its records are gone, and a page that failed may have listed any article.
        is_all_read = not (cursor or journal.progress.readings or self.now.failures or self.hiding.count)
        is_all_read &= (
            self.unread.count == self.dead.count
            and not (self.empty_issues or self.broken_listings)
            and not journal.run.hooks.is_sample
        )
        self.gone = self.shown.gone() if is_all_read and self.now.page_url else []
        self.missing = self.pending[0] + self.lost_articles + len(self.unrecorded)
        withdrawn, _ = journal.records.gone(RecordState.DELETED, RecordState.UNLISTED)
        self.expected = self.named = self.stored - len(self.gone) - withdrawn + self.missing
        can_compare = not (self.now.is_list_whole or self.hiding.count) and not (
            journal.run.hooks.is_sample and journal.pages.has(State.HELD)
        )
        self.stated = self.shown.stated_beyond(self.expected) if can_compare else {}
        self.unshown = max((stated - shown for stated, shown in self.stated.values()), default=0)
        """At least this many articles are stated and not shown. Two pages may state the same ones."""
        self.tolerated = 0
        """How many records a list that passes for complete has stated, and not given."""
        if cursor and cursor.lists_all and self.now.is_list_whole and self.now.used == [OAI]:
            given = journal.records.count_since(cursor.first_reading)
            self.tolerated = max(0, cursor.size - cursor.surplus - given)
        if cursor and OAI in self.now.failures and cursor.lists_all:
            no_articles = self.records[RecordState.DELETED] + self.records[RecordState.UNTITLED]
            self.expected = max(self.named, cursor.size - cursor.surplus - no_articles)

    def _count_pages(self) -> None:
        journal, home = self.journal, self.journal.progress.home
        # A page that is gone, and that nothing leads to any more, is not missed.
        missing = (page for page in _pages(journal) if page.state == State.MISSING and page.listing)
        journal.pages.forget_missing(
            [page.key for page in missing if not self.shown.is_shown(page.key) and not page.article_key]
        )
        article_shapes = _mark_expected_pages(journal, self.shown) if home and not home.is_ojs else set()
        for page in _pages(journal):
            self.has_article_pages |= bool(page.article_key)
            self.traps += page.cause is Cause.TRAP
            is_pending = page.listed and page.state not in (State.DONE, State.ALIAS)
            is_unread = is_pending or page.state in (State.FAILED, State.GIVEN_UP, State.HELD)
            if not is_unread or (journal.run.hooks.is_sample and page.state == State.HELD):
                continue
            if page.cause in _HIDES_ARTICLES:
                self.hiding.add(page)
                continue
            if page.state in _NOT_SERVED and page.key in self.shown.has_a_record:
                self.only_listed.add(page)
                continue
            has_record = bool(journal.records.accounted_for([page.key]))
            is_article = page.listed and (f"/{ARTICLE}/" in page.key or shape_of(page.key) in article_shapes)
            self.lost_articles += is_article and not (
                page.article_key or has_record or page.key in self.shown.has_a_record
            )
            if has_record and not self.now.enriches:
                continue
            self.unread.add(page)
            if is_article:
                self.lost_pages.add(page.key)
            if is_article and page.state in _NOT_SERVED:
                self.dead.add(page)
                self.dead_by_listing.update(filter(None, [page.listing]))


def no_complete_strategy(harvest: JournalHarvest) -> Iterator[Finding]:
    """Report a journal of which no strategy gave all the articles. Otherwise only mention the broken strategies."""
    journal, now = harvest.journal, harvest.now
    reasons = {name: _UNAVAILABLE[name] for name in now.unavailable} | now.failures
    has_read_pages = bool({*now.used} - {OAI}) and (journal.home.is_ojs or harvest.has_article_pages)
    if harvest.stored and (now.is_list_whole or has_read_pages) and harvest.named >= harvest.expected:
        for name, why in now.failures.items():
            instead = (
                ", so the site's pages were read instead, which is slower"
                if name == OAI and OAI not in now.used
                else ""
            )
            yield Finding(f"{_NAMES[name]}: {why}{instead}.", is_warning=True)
        return
    if now.strategy == LINKS and LINKS not in now.used:
        reasons[LINKS] = f"none under {journal.home.at('/')} leads to an article"
    why = "; ".join(f"{_NAMES[name]}: {reasons[name]}" for name in STRATEGIES if name in reasons)
    text = (
        f"{'not all of its articles were' if harvest.stored else 'no article was'} found{why and f' ({why})'}"
    )
    if not harvest.stored and now.has_read_pages and not journal.home.is_ojs:
        if now.failures or harvest.expected:
            text += f". If its pages do list articles, {DESCRIBE_THE_ENTRIES}"
        else:
            text += f". {MAY_BE_NO_JOURNAL}. To have its articles read all the same, {DESCRIBE_THE_ENTRIES}"
    if now.unread and not journal.progress.cursor:
        text = f"its URL cannot be read: {now.unread}"
    yield Finding(text, kind="strategies", size=harvest.expected - harvest.named)


def partial_sitemap(harvest: JournalHarvest) -> Iterator[Finding]:
    """Report a sitemap that was read only in part, unless another strategy is seen to reach as far as it does."""
    journal, now = harvest.journal, harvest.now
    if not has_partial_sitemap(journal) or now.is_list_whole:
        return
    if journal.home.is_ojs:
        # Its archive has been read, and a page of that which failed is reported.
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
        text = (
            f"{counted(count, 'record')} did not come{such_as(count)} {identifier} : {reason or 'not asked'}"
        )
        yield Finding(text, kind="records", size=count)


def unread_pages(harvest: JournalHarvest) -> Iterator[Finding]:
    """Report pages that failed. A few dead links, no two of them on one listing, are only a warning."""
    unread, dead = harvest.unread, harvest.dead
    are_few = unread.count == dead.count <= max(1, MOST_DEAD_SHARE * harvest.expected)
    if dead.count and are_few and max(harvest.dead_by_listing.values(), default=1) == 1:
        yield Finding(
            f"Warning: {counted(dead.count, 'dead link')}{such_as(dead.count)} {dead.example}.",
            is_warning=True,
        )
    elif unread.count:
        text = f"{counted(unread.count, 'page')} gave nothing{such_as(unread.count)} {unread.example}"
        yield Finding(text, kind="pages", size=unread.count)


def entries_without_pages(harvest: JournalHarvest) -> Iterator[Finding]:
    """Mention the articles whose records have only what their entries show, as their links are dead."""
    if count := harvest.only_listed.count:
        text = f"Only the table of contents describes {counted(count, 'record')} with a dead link"
        yield Finding(f"{text}{such_as(count)} {harvest.only_listed.example}.", is_warning=True)


def unrecorded_entries(harvest: JournalHarvest) -> Iterator[Finding]:
    """Report what the listings show as articles, and has no record."""
    if entries := harvest.unrecorded:
        example = f"«{entries[0].title[:100]}» on {harvest.shown.url_of(entries[0].key)}"
        text = (
            f"no record was made of {counted(len(entries), 'possible article')}{such_as(len(entries))} {example} . "
            f"The command `inspect` shows that page's entries. If they are articles, {DESCRIBE_THE_ENTRIES}"
        )
        yield Finding(text, kind="entries", size=len(entries))


def empty_issues(harvest: JournalHarvest) -> Iterator[Finding]:
    """Report the issues whose pages list no article, as when an issue is one PDF or its page shows an error."""
    if urls := [*map(harvest.shown.url_of, harvest.empty_issues), *harvest.shown.issue_files()]:
        text = f"no article is listed for {counted(len(urls), 'issue')}{such_as(len(urls))} {urls[0]}"
        yield Finding(text, kind="issues", size=len(urls))


def broken_listings(harvest: JournalHarvest) -> Iterator[Finding]:
    """Report the listings whose HTML stops before its end, and those that show an error."""
    if faults := harvest.broken_listings:
        key, fault = next(iter(faults.items()))
        example = f"{harvest.shown.url_of(key)} : it is {fault}"
        text = f"{counted(len(faults), 'listing')} did not come whole{such_as(len(faults))} {example}"
        yield Finding(text, kind="cut", size=len(faults))


def cut_articles(harvest: JournalHarvest) -> Iterator[Finding]:
    """Mention the articles whose pages came whole, but whose HTML stops before its end."""
    if keys := harvest.shown.cut_articles():
        which = f"{counted(len(keys), 'article')}{such_as(len(keys))} {harvest.shown.url_of(min(keys))}"
        text = f"Warning: the site's HTML stops before its end for {which} . Fields may be missing there."
        yield Finding(text, is_warning=True)


def unused_selectors(harvest: JournalHarvest) -> Iterator[Finding]:
    """Report the selectors of the table [entries] that match nothing on any page."""
    if names := harvest.journal.progress.layout.get("unmatched"):
        text = (
            f"nothing on its pages matches `{names[0]}` in the selectors' table [entries]. "
            f'{CORRECT_THE_SELECTOR}, or remove it with a line {names[0]} = "" in that table'
        )
        yield Finding(text, kind="selectors", size=len(names))


def short_pagers(harvest: JournalHarvest) -> Iterator[Finding]:
    """Report a list whose pages together show less than the total that its pager states."""
    if pagers := harvest.shown.short_pagers:
        url, total, shown = pagers[0]
        text = f"the pager of {url} states {total:,} entries, and its pages show {shown:,} different ones"
        yield Finding(text, kind="pager", size=sum(each.total - each.shown for each in pagers))


def stated_counts(harvest: JournalHarvest) -> Iterator[Finding]:
    """Report a page that states more articles than the site shows."""
    if harvest.stated:
        key, (stated, shown) = next(iter(harvest.stated.items()))
        text = f"{harvest.shown.url_of(key)} states {counted(stated, 'article')}, and the site shows {shown:,} of them"
        yield Finding(
            text, kind="stated", size=sum(stated - shown for stated, shown in harvest.stated.values())
        )


def gone_articles(harvest: JournalHarvest) -> Iterator[Finding]:
    """Mention the stored articles that the site no longer lists or serves."""
    if gone := harvest.gone:
        text = f"The site no longer lists or serves {counted(len(gone), 'article')}{such_as(len(gone))} {gone[0]} ."
        yield Finding(f"{text} The collection keeps its records.", is_warning=True)


def hints_of_more(harvest: JournalHarvest) -> Iterator[Finding]:
    """Report what suggests more articles, where nothing says how many."""
    now = harvest.now
    if count := harvest.hiding.count:
        yield Finding(
            f"only a script shows the rest of {counted(count, 'page')}{such_as(count)} {harvest.hiding.example}. "
            "Declare that journal (docs/extending.md), and crawl it with -a browser=1",
            kind="script",
            size=count,
        )
    if now.is_from_an_article and harvest.expected == 1 and now.used == [LINKS]:
        text = f"no link under {harvest.journal.home.at('/')} leads to a second article"
        yield Finding(f"{text}, so give the journal's home page", kind="home", size=0)


def left_out(harvest: JournalHarvest) -> Iterator[Finding]:
    """Mention deleted records, records without a title, and links that were taken for traps."""
    notes = []
    if (cursor := harvest.journal.progress.cursor) and cursor.deleted:
        deleted = counted(cursor.deleted, "record")
        which = f"{deleted}{such_as(cursor.deleted)} {cursor.a_deleted_url}"
        notes.append(f"The repository has deleted {which} . The collection keeps its records.")
    elif count := harvest.records[RecordState.DELETED]:
        notes.append(f"The repository lists {counted(count, 'record')} as deleted.")
    if count := harvest.records[RecordState.UNTITLED]:
        notes.append(f"Not stored: {counted(count, 'record')} with no title.")
    if harvest.traps:
        notes.append(f"{counted(harvest.traps, 'link')} not followed, for being part of an endless series.")
    return (Finding(note, is_warning=True) for note in notes)


def not_enriched(harvest: JournalHarvest) -> Iterator[Finding]:
    """Mention the records to which `-a enrich=1` has added nothing, with the reason for one of them."""
    journal = harvest.journal
    if not harvest.now.enriches or journal.run.hooks.is_sample:
        return
    if count := sum(article.source == OAI for article in shown_by(journal).articles()):
        unused = (page for page in _pages(journal) if page.state != State.ALIAS and not page.article_key)
        page = next((each for each in unused if journal.records.received([each.key])), None)
        example = f"{such_as(count)} {page.url} : {page.reason or 'it shows no article'}" if page else ""
        why = example or ", as no page on this site shows them"
        yield Finding(f"Not enriched: {counted(count, 'record')}{why}.", is_warning=True)


JOURNAL_CHECKS = (
    no_complete_strategy,
    partial_sitemap,
    pending_records,
    unread_pages,
    entries_without_pages,
    unrecorded_entries,
    empty_issues,
    broken_listings,
    cut_articles,
    unused_selectors,
    short_pagers,
    stated_counts,
    hints_of_more,
    gone_articles,
    left_out,
    not_enriched,
)


def source_of_count(harvest: JournalHarvest) -> str | None:
    """Name what `expected` was counted from. Return None if the site shows nothing to count, or hides a part of it."""
    journal, shown = harvest.journal, harvest.shown
    sources = ["the OAI-PMH list"] if journal.progress.cursor and harvest.records else []
    # Pages whose records an earlier pass got by OAI-PMH are compared with those, and are not read.
    compared = harvest.now.used if harvest.records and not sources else []
    if SITEMAP in compared or (SITEMAP in harvest.now.used and shown.mapped):
        sources.append("the sitemap")
    if (
        LINKS in compared
        or shown.only_listed
        or harvest.unrecorded
        or (harvest.lost_articles and not sources)
    ):
        sources.append("the tables of contents")
    if harvest.stated:
        return " and ".join([*sources, "the count that the site states"])
    lacks_a_number = (
        harvest.hiding.count
        or shown.short_pagers
        or any(empty_issues(harvest))
        or harvest.broken_listings
        or any(partial_sitemap(harvest))
        or harvest.unread.count > len(harvest.lost_pages)
    )
    if (
        harvest.expected <= harvest.stored
        and not harvest.now.is_list_whole
        and (lacks_a_number or shown.is_uncounted)
    ):
        return None
    return " and ".join(sources) or None


def finish_journal(journal: Journal, *, accepts: bool) -> None:
    """Run the checks, and store their findings in the journal's row. With `accepts`, accept what is missing now."""
    with scratch_tables() as new_table:
        _store_findings(JournalHarvest(journal, SiteCount(journal, new_table)), accepts=accepts)


def _store_findings(harvest: JournalHarvest, *, accepts: bool) -> None:
    journal = harvest.journal
    row, now, progress = journal.row, journal.current, journal.progress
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
    source = source_of_count(harvest)
    row.is_finished, row.expected = (
        True,
        (harvest.expected + harvest.tolerated + harvest.unshown if source else 0) or None,
    )
    unrecorded = (key for each in harvest.unrecorded for key in (each.key, each.target) if key)
    suspects = [*harvest.stated, *harvest.broken_listings, *unrecorded]
    harvest.shown.keep_rereads(suspects, is_whole_pass=now.has_read_pages)
    journal.saved.forget_unknown()
    row.door = "+".join(now.used) or (row.door if harvest.stored else None)
    row.shortfalls = texts[Grade.SHORTFALL]
    row.notes = [
        *(f"Accepted: {first_sentence(text)}" for text in texts[Grade.ACCEPTED]),
        *now.notes,
        *texts[Grade.WARNING],
    ]
    if journal.run.hooks.is_sample:
        return
    if row.expected:
        is_short = sizes or harvest.missing or row.expected > harvest.stored
        row.notes.append(
            f"{'The expected number comes from' if is_short else 'Complete according to'} {source}."
        )
    elif harvest.stored and not row.shortfalls:
        row.notes.append("The count is not verified: the site shows no total, and no full list to count.")


def _pages(journal: Journal) -> Iterator[PageRow]:
    return journal.pages.rows(but_not=journal.step_prefix)


def _mark_expected_pages(journal: Journal, shown: SiteCount) -> set[str]:
    """Mark as expected the pages whose URL shape mostly gives articles, and return those shapes.

    This is for sites whose URLs do not say what a page is. The next pass requests the marked pages again.
    """
    read, with_articles = shown.new_table(), shown.new_table()
    listings, leading = set(), set()
    for page in _pages(journal):
        shape = shape_of(page.key)
        read[shape] = read.get(shape, 0) + (page.state == State.DONE)
        leading.add(page.listing)
        if page.article_key and shown.is_a_listing(page.key):
            listings.add(shape)
        elif page.article_key:
            with_articles[shape] = with_articles.get(shape, 0) + 1
            listings.add(shape_of(page.listing or ""))
    shapes = {shape for shape, count in with_articles.items() if count > 1 and 2 * count > read[shape]}
    front = shape_of(journal.key_of(front_of(journal.home)))
    # A front page shows the latest articles, and leaves the rest to the archive.
    has_an_archive = bool(listings - {front})
    has_sitemap = SITEMAP in journal.current.used
    missing, without_article, hiding = [], [], []
    for page in _pages(journal):
        shape = shape_of(page.key)
        if page.state in (State.FAILED, *_NOT_SERVED) and (
            shape in shapes
            or shape in listings
            or page.key in shown.has_a_record
            or page.key in shown.expected_keys
        ):
            missing.append(page.key)
        elif page.state != State.DONE:
            continue
        elif not page.article_key and shape in shapes and shape not in listings:
            if not shown.is_something_else(page.key):
                without_article.append(page.key)
        elif page.cause in _HIDES_ARTICLES:
            is_archive = shape != front and names_issues(shape.removeprefix(front)) and not has_sitemap
            # A page that led to new ones is not empty: its links were only too short to pass for entries.
            is_disproved = page.cause is Cause.SHOWS_NOTHING and page.key in leading
            is_contents = (shape in listings or shape in with_articles) and not (
                shape == front and has_an_archive
            )
            if (is_contents or is_archive or not listings) and not is_disproved:
                hiding.append(page.key)
    journal.pages.mark_expected(missing)
    journal.pages.fail(without_article, "no article was found on it, though pages with similar URLs have one")
    journal.pages.fail(hiding)
    return shapes
