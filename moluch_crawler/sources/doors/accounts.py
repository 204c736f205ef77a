"""At the end of a round: how many articles a journal should have, and what falls short."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from moluch_crawler.sources.doors.doorway import NO_ENDPOINT, NO_SITEMAP
from moluch_crawler.sources.doors.homes import Software
from moluch_crawler.sources.doors.journal import Journal
from moluch_crawler.sources.doors.progress import LINKS, OAI, SITEMAP
from moluch_crawler.sources.doors.routes import ARTICLE, shape_of
from moluch_crawler.sources.web.traps import TRAP
from moluch_crawler.store.journal_entries import Fate
from moluch_crawler.store.journals import status_of
from moluch_crawler.store.tables import State
from moluch_crawler.terminal.console import counted

DOOR_NAMES = {OAI: "OAI-PMH", SITEMAP: "The sitemap", LINKS: "Links"}
_UNREAD = (State.FAILED, State.GIVEN_UP, State.HELD)


@dataclass
class _Pages:
    have_articles: bool = False
    unread: int = 0
    first_unread: Any = None
    lost_articles: int = 0
    traps: int = 0


def settle(journal: Journal) -> None:
    row, now, walk = journal.row, journal.progress.round, journal.progress.walk
    stored, tally = status_of(journal.database, row).stored, journal.entries.tally()
    shapes = _mark_lost_pages(journal)
    shortfalls, lacking = [], 0
    count, identifier, reason = journal.entries.owed(journal.crawl_id) if walk else (0, "", None)
    if count:
        lacking += count
        shortfalls.append(
            f"{counted(count, 'record')} did not come, such as {identifier} : {reason or 'not asked'}"
        )
    pages = _tally_pages(journal, shapes)
    if first := pages.first_unread:
        why = first.reason or "it lies beyond DEPTH_LIMIT"
        shortfalls.append(f"{counted(pages.unread, 'page')} gave nothing, such as {first.url} : {why}")
    if pages.have_articles and now.door == LINKS and not now.is_list_whole and SITEMAP not in now.taken:
        # An update with no news has read no article.
        journal.took(LINKS)
    expected = stored + lacking + pages.lost_articles
    if walk and OAI in now.closed and not walk.is_update:
        expected = max(expected, walk.size - tally[Fate.DELETED] - tally[Fate.UNTITLED])
    closed = [f"{DOOR_NAMES[door]}: {why}" for door, why in now.closed.items()]
    is_ojs = journal.progress.home is not None and journal.home.software == Software.OJS
    has_whole_door = now.is_list_whole or (bool({*now.taken} - {OAI}) and (is_ojs or pages.have_articles))
    if not stored or not has_whole_door or (stored < expected and not shortfalls):
        shortfalls.insert(0, _why_not_whole(journal, stored, closed))
    else:
        now.notes += [f"{each}." for each in closed if not each.endswith((NO_ENDPOINT, NO_SITEMAP))]
    if now.is_in_doubt and now.via == SITEMAP:
        shortfalls.append("its pages link to articles that its sitemap lacks, so crawl it without -a via")
    row.is_finished, row.expected, row.shortfalls = True, expected or None, shortfalls
    row.door = "+".join(now.taken) or (row.door if stored else None)
    row.notes = [*now.notes, *_notes(journal, tally, pages.traps)]


def _tally_pages(journal: Journal, article_shapes: set[str]) -> _Pages:
    tally = _Pages()
    for page in journal.pages.rows(but_not=journal.step_prefix):
        tally.have_articles |= bool(page.article_key)
        tally.traps += (page.reason or "").startswith(TRAP)
        if page.state not in _UNREAD and (not page.listed or page.state in (State.DONE, State.ALIAS)):
            continue
        has_record = bool(journal.entries.accounted_for([page.key]))
        if not has_record or journal.progress.round.enriches:
            tally.unread, tally.first_unread = tally.unread + 1, tally.first_unread or page
        is_article = f"/{ARTICLE}/" in page.key or shape_of(page.key) in article_shapes
        tally.lost_articles += page.listed and is_article and not (page.article_key or has_record)
    return tally


def _why_not_whole(journal: Journal, stored: int, closed: list[str]) -> str:
    now = journal.progress.round
    if now.unread and not journal.progress.walk:
        return f"its address cannot be read: {now.unread}"
    if now.door == LINKS and LINKS not in now.taken:
        closed = [*closed, f"{DOOR_NAMES[LINKS]}: none under {journal.home.url}/ leads to an article"]
    return f"{'no door gave all of it' if stored else 'it gave no article'} ({'; '.join(closed) or 'no door is open'})"


def _notes(journal: Journal, tally: Counter[str], traps: int) -> Iterator[str]:
    if (walk := journal.progress.walk) and walk.deleted:
        deleted = counted(walk.deleted, "record")
        yield f"The repository has deleted {deleted}, such as {walk.a_deleted_url} . Ours are kept."
    elif tally[Fate.DELETED]:
        yield f"The repository lists {counted(tally[Fate.DELETED], 'record')} as deleted."
    if tally[Fate.UNTITLED]:
        yield f"Not stored: {counted(tally[Fate.UNTITLED], 'record')} with no title."
    if traps:
        yield f"{counted(traps, 'link')} left alone as traps."


def _mark_lost_pages(journal: Journal) -> set[str]:
    """Where addresses do not tell, a page is owed if most like it are articles. Returns the articles' shapes."""
    if not journal.progress.home or journal.home.software == Software.OJS:
        return set()

    def pages() -> Iterator[tuple[Any, str]]:
        return ((page, shape_of(page.key)) for page in journal.pages.rows(but_not=journal.step_prefix))

    read: Counter[str] = Counter()
    fruitful: Counter[str] = Counter()
    listings = set()
    for page, shape in pages():
        read[shape] += page.state == State.DONE
        if page.article_key:
            fruitful[shape] += 1
            listings.add(shape_of(page.listing or ""))
    shapes = {shape for shape, count in fruitful.items() if count > 1 and 2 * count > read[shape]}
    missing, barren = [], []
    for page, shape in pages():
        if page.state in (State.MISSING, State.FAILED, State.DISALLOWED) and shape in shapes | listings:
            missing.append(page.key)
        elif page.state == State.DONE and not page.article_key and shape in shapes and shape not in listings:
            barren.append(page.key)
    journal.pages.promise(missing)
    journal.pages.fail(barren, "no article, though pages with such addresses give one")
    return shapes
