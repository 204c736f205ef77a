"""At the end of a round: how many articles a journal should have, and what falls short."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from moluch_crawler.sources.doors.by_oai import NO_ENDPOINT
from moluch_crawler.sources.doors.by_sitemap import NO_SITEMAP
from moluch_crawler.sources.doors.hidden import NEXT_STEP
from moluch_crawler.sources.doors.journal import Journal
from moluch_crawler.sources.doors.page_tally import PageTally, tally_pages
from moluch_crawler.sources.doors.progress import LINKS, OAI, SITEMAP, Progress
from moluch_crawler.sources.journal.examiner import MOST_DEAD_SHARE
from moluch_crawler.store.journal_entries import Fate
from moluch_crawler.store.journals import status_of
from moluch_crawler.terminal.console import counted

_DOOR_NAMES = {OAI: "OAI-PMH", SITEMAP: "The sitemap", LINKS: "Links"}


class _Shortfall(NamedTuple):
    kind: str
    size: int
    words: str


def settle(journal: Journal, *, accepts: bool) -> None:
    """`accepts`: what falls short now is to fail no run, unless it grows."""
    row, now, walk = journal.row, journal.progress.round, journal.progress.walk
    stored, tally = status_of(journal.database, row).stored, journal.entries.tally()
    pages = tally_pages(journal)
    if pages.have_articles and now.door == LINKS and not now.is_list_whole and SITEMAP not in now.taken:
        # An update with no news has read no article.
        journal.took(LINKS)
    owed, identifier, reason = journal.entries.owed(journal.crawl_id) if walk else (0, "", None)
    expected = named = stored + owed + pages.lost_articles
    if walk and OAI in now.closed and not walk.is_update:
        expected = max(named, walk.size - tally[Fate.DELETED] - tally[Fate.UNTITLED])

    short, notes = [], list(now.notes)
    closed = [f"{_DOOR_NAMES[door]}: {why}" for door, why in now.closed.items()]
    has_read_pages = bool({*now.taken} - {OAI}) and (journal.home.is_ojs or pages.have_articles)
    if not stored or not (now.is_list_whole or has_read_pages) or named < expected:
        short.append(_Shortfall("doors", expected - named, _why_not_whole(journal, stored, closed)))
    else:
        notes += [f"{each}." for each in closed if not each.endswith((NO_ENDPOINT, NO_SITEMAP))]
    if owed:
        words = f"{counted(owed, 'record')} did not come, such as {identifier} : {reason or 'not asked'}"
        short.append(_Shortfall("records", owed, words))
    if _has_only_stray_dead_links(pages, expected):
        notes.append(f"Warning: {counted(pages.dead.count, 'dead link')}, such as {pages.dead.example}.")
    elif count := pages.unread.count:
        words = f"{counted(count, 'page')} gave nothing, such as {pages.unread.example}"
        short.append(_Shortfall("pages", count, words))
    short += _signs_of_more(journal, pages, expected)

    accepted = _accept(journal.progress, short, all_of_them=accepts and stored > 0)
    row.is_finished, row.expected = True, expected or None
    row.door = "+".join(now.taken) or (row.door if stored else None)
    row.shortfalls = [each.words for each in short if each not in accepted]
    row.notes = [
        *(f"Accepted: {each.words}." for each in accepted),
        *notes,
        *_notes(journal, tally, pages.traps),
    ]


def _signs_of_more(journal: Journal, pages: PageTally, expected: int) -> Iterator[_Shortfall]:
    """Where there seem to be more articles, and nothing tells how many."""
    now = journal.progress.round
    if count := pages.hiding.count:
        words = f"only a script shows the rest of {counted(count, 'page')}, such as {pages.hiding.example}"
        yield _Shortfall("script", count, f"{words}. {NEXT_STEP}")
    if now.is_from_an_article and expected == 1 and now.taken == [LINKS]:
        words = f"no link under {journal.home.at('/')} leads to a second article"
        yield _Shortfall("home", 0, f"{words}, so give the journal's home page")
    if now.is_in_doubt and now.via == SITEMAP:
        words = "its pages link to articles that its sitemap lacks, so crawl it without -a via"
        yield _Shortfall("sitemap", 0, words)


def _accept(progress: Progress, short: list[_Shortfall], *, all_of_them: bool) -> list[_Shortfall]:
    """Returns those that fail no run. A kind that has mended is no longer accepted."""
    limits = {each.kind: each.size for each in short} if all_of_them else progress.accepted
    progress.accepted = {each.kind: limits[each.kind] for each in short if each.kind in limits}
    return [each for each in short if each.size <= limits.get(each.kind, -1)]


def _has_only_stray_dead_links(pages: PageTally, expected: int) -> bool:
    is_few = 0 < pages.unread.count == pages.dead.count <= max(1, MOST_DEAD_SHARE * expected)
    return is_few and max(pages.dead_by_listing.values(), default=1) == 1


def _why_not_whole(journal: Journal, stored: int, closed: list[str]) -> str:
    now = journal.progress.round
    if now.unread and not journal.progress.walk:
        return f"its address cannot be read: {now.unread}"
    if now.door == LINKS and LINKS not in now.taken:
        closed = [*closed, f"{_DOOR_NAMES[LINKS]}: none under {journal.home.at('/')} leads to an article"]
    verdict = "no door gave all of it" if stored else "it gave no article"
    return f"{verdict} ({'; '.join(closed) or 'no door is open'})"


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
