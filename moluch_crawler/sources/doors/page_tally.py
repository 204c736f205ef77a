"""What became of a journal's pages in a round: which were owed, and gave nothing."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from moluch_crawler.sources.doors.hidden import OF_NO_ENTRY
from moluch_crawler.sources.doors.homes import names_issues
from moluch_crawler.sources.doors.journal import Journal
from moluch_crawler.sources.doors.progress import SITEMAP
from moluch_crawler.sources.doors.routes import ARTICLE, front_of, shape_of
from moluch_crawler.sources.web.traps import TRAP
from moluch_crawler.store.tables import State

SHOWS_MORE = "it holds more than it shows: "
"""Begins the reason of a page with such signs."""
_UNREAD = (State.FAILED, State.GIVEN_UP, State.HELD)
_DEAD = (State.MISSING, State.DISALLOWED)


@dataclass
class PageCount:
    count: int = 0
    example: str = ""
    """The first by the alphabet, so that it does not depend on the order of the crawl."""

    def add(self, page: Any) -> None:
        why = (page.reason or "it lies beyond DEPTH_LIMIT").removeprefix(SHOWS_MORE)
        example = f"{page.url} : {why}"
        self.count, self.example = self.count + 1, min(example, self.example or example)


@dataclass
class PageTally:
    have_articles: bool = False
    unread: PageCount = field(default_factory=PageCount)
    dead: PageCount = field(default_factory=PageCount)
    """Those of the unread that are articles which the site does not have, or does not allow."""
    dead_by_listing: Counter[str] = field(default_factory=Counter)
    hiding: PageCount = field(default_factory=PageCount)
    lost_articles: int = 0
    traps: int = 0


def tally_pages(journal: Journal) -> PageTally:
    """It also marks the pages that are owed, so that the next round asks for them again."""
    home = journal.progress.home
    article_shapes = _mark_owed(journal) if home and not home.is_ojs else set()
    tally = PageTally()
    for page, shape in _pages(journal):
        reason = page.reason or ""
        tally.have_articles |= bool(page.article_key)
        tally.traps += reason.startswith(TRAP)
        is_owed = page.listed and page.state not in (State.DONE, State.ALIAS)
        if not (is_owed or page.state in _UNREAD):
            continue
        if reason.startswith(SHOWS_MORE):
            tally.hiding.add(page)
            continue
        has_record = bool(journal.entries.accounted_for([page.key]))
        is_article = page.listed and (f"/{ARTICLE}/" in page.key or shape in article_shapes)
        tally.lost_articles += is_article and not (page.article_key or has_record)
        if has_record and not journal.progress.round.enriches:
            continue
        tally.unread.add(page)
        if is_article and page.state in _DEAD:
            tally.dead.add(page)
            tally.dead_by_listing.update(filter(None, [page.listing]))
    return tally


def _pages(journal: Journal) -> Iterator[tuple[Any, str]]:
    return ((page, shape_of(page.key)) for page in journal.pages.rows(but_not=journal.step_prefix))


def _mark_owed(journal: Journal) -> set[str]:
    """Where addresses do not tell, a page is owed if most like it are articles. Returns the articles' shapes."""
    read: Counter[str] = Counter()
    fruitful: Counter[str] = Counter()
    listings, leading = set(), set()
    for page, shape in _pages(journal):
        read[shape] += page.state == State.DONE
        leading.add(page.listing)
        if page.article_key:
            fruitful[shape] += 1
            listings.add(shape_of(page.listing or ""))
    shapes = {shape for shape, count in fruitful.items() if count > 1 and 2 * count > read[shape]}
    # A front page shows the latest articles, and leaves the rest to the archive.
    front = shape_of(journal.key_of(front_of(journal.home)))
    contents = (listings | set(fruitful)) - ({front} if listings - {front} else set())
    has_sitemap = SITEMAP in journal.progress.round.taken
    missing, barren, hiding = [], [], []
    for page, shape in _pages(journal):
        if page.state in (State.FAILED, *_DEAD) and shape in shapes | listings:
            missing.append(page.key)
        elif page.state != State.DONE:
            continue
        elif not page.article_key and shape in shapes and shape not in listings:
            barren.append(page.key)
        elif (page.reason or "").startswith(SHOWS_MORE):
            is_archive = shape != front and names_issues(shape.removeprefix(front)) and not has_sitemap
            is_belied = page.reason.endswith(OF_NO_ENTRY) and page.key in leading
            if (shape in contents or is_archive or not fruitful) and not is_belied:
                hiding.append(page.key)
    journal.pages.promise(missing)
    journal.pages.fail(barren, "no article, though pages with such addresses give one")
    journal.pages.fail(hiding)
    return shapes
