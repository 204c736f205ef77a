"""Stores what each listing of a journal shows, and compares all of them with the records at the end of a pass."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from moluch_crawler.errors import Cause
from moluch_crawler.extraction.any_journal import AnyJournalPage
from moluch_crawler.extraction.entries import Entry
from moluch_crawler.extraction.platforms import ARCHIVE, ARTICLE, ISSUE, Route, route_of, shape_of
from moluch_crawler.record import ISSUE_PAGE
from moluch_crawler.spiders.strategies.state import SITEMAP, Journal
from moluch_crawler.store.pages import Page
from moluch_crawler.store.shown import Shown, values_of
from moluch_crawler.store.tables import State
from moluch_crawler.utils.pagers import first_page_of
from moluch_crawler.utils.text import letters
from moluch_crawler.utils.urls import page_link

_TELLING_LETTERS = 15
"""A title of this many letters is not found within another text by chance."""
_WORDS_OF_A_SURE_TITLE = 6
_FEWEST_OF_A_LIST = 3
_MENU_SHARE = 0.8
_MOST_ON_A_PAGE = 10_000


@dataclass
class Listing:
    """What a page that is not one article's own shows. It is stored as JSON."""

    links: list[str]
    """The keys of the journal's pages that it links to."""
    range: Sequence[int] | None = None
    """The first and the last position that its pager states, and the total."""
    entries: list[Entry] = field(default_factory=list)
    printed: list[str] = field(default_factory=list)
    """The titles of the records that were made from the page itself."""
    headings: list[str] = field(default_factory=list)
    names_an_issue: bool = False
    is_news: bool = False
    is_notice: bool = False
    stated: int | None = None
    """How many articles it says that it, or the journal, has."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return replace(cls(**stored), entries=[Entry(**each) for each in stored["entries"]])

    def is_headed(self, title: str) -> bool:
        """Return whether a heading of the page is this title, or a part of it, or has it as a part."""
        wanted = letters(title)
        return any(
            wanted in each or (len(each) >= _TELLING_LETTERS and each in wanted)
            for each in map(letters, self.headings)
        )


class Unrecorded(NamedTuple):
    """An entry that has no record."""

    title: str
    listing_url: str
    keys: list[str]
    """The keys of its listing and of its own pages."""


class ShortPager(NamedTuple):
    """A list whose pages show fewer entries than it states."""

    url: str
    total: int
    shown: int
    keys: list[str]


def shown_by(journal: Journal) -> Shown:
    return Shown(journal.run.database, journal.run.crawl.id, journal.row.id)


def requeue_suspects(journal: Journal) -> None:
    """Requeue the pages that showed something which has no record."""
    shown, home = shown_by(journal), journal.progress.home
    [keys] = shown.suspects.get(str(journal.row.id))
    if keys is None and home:
        # An earlier release read the listings without counting their entries. Of OJS, only the pager is needed.
        pages = shown.pages(but_not=journal.step_prefix)
        keys = [
            key for key, page in pages.items() if _is_listing(page) and (not home.is_ojs or ARCHIVE in key)
        ]
    journal.pages.requeue(keys or [])


def _is_listing(page: Any) -> bool:
    """Return whether a page was read, and is not one article's own."""
    is_read = page.state == State.DONE or page.cause in (Cause.SHOWS_A_PART, Cause.NO_CONTENT)
    return is_read and not (page.article_key and page.cause is None)


def keep_listing(journal: Journal, page: Page, content: AnyJournalPage, routes: Sequence[Route]) -> bool:
    """Store what a page shows. Return whether it has lost links since it was last read, or states another total."""
    if content.is_article:
        return False
    contents = content.contents
    listing = Listing([journal.key_of(route) for route in routes], contents.range)
    # The URLs of OJS say which links are articles.
    if not journal.home.is_ojs:
        listing.entries, listing.headings = contents.entries(), contents.headings
        listing.printed = [each.record["title"] for each in content.extractions]
        listing.names_an_issue, listing.stated = contents.names_an_issue, content.stated_count
        listing.is_news, listing.is_notice = contents.is_news, contents.is_notice and not listing.printed
    state = shown_by(journal).listings
    [stored] = state.get(page.key)
    state.set({page.key: asdict(listing)})
    before = Listing.from_json(stored) if stored else listing
    return bool({*before.links} - {*listing.links}) or [*(before.range or ())] != [*(listing.range or ())]


class SiteCount:
    """The articles that a journal's sitemap and listings show, and which of them have no record."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._shown = shown_by(journal)
        self._pages = self._shown.pages(but_not=journal.step_prefix)
        listings = values_of(
            self._shown.listings, [key for key, page in self._pages.items() if _is_listing(page)]
        )
        self._listings = {key: Listing.from_json(each) for key, each in listings.items()}
        self._mapped_at = values_of(self._shown.mapped_at, list(self._pages))
        self._entries_to: defaultdict[str, list[tuple[Listing, Entry]]] = defaultdict(list)
        self._own_pages: dict[int, list[Any]] = {}
        for key, listing in self._listings.items():
            for entry in listing.entries:
                own = self._own_pages[id(entry)] = [page for page in self._pages_of(entry) if page.key != key]
                for page in own:
                    self._entries_to[page.key].append((listing, entry))
        self._linked = {page.key for each in self._listings.values() for page in self._resolved(each.links)}
        in_sitemap = [key for key, tick in self._mapped_at.items() if tick == journal.current.began_at]
        self._in_sitemap = {page.key for page in self._resolved(in_sitemap)}
        self._count_articles()

    def _count_articles(self) -> None:
        articles = [
            page for key, page in self._pages.items() if page.article_key and key not in self._listings
        ]
        shapes = Counter(shape_of(page.key) for page in articles)
        mapped = {page.article_key for page in articles if page.key in self._in_sitemap}
        listed = {
            page.article_key
            for page in articles
            if page.key in self._linked
            if page.listed or page.key in self._entries_to or shapes[shape_of(page.key)] > 1
        }
        self.mapped = len(mapped)
        """How many of the recorded articles the sitemap names."""
        self.only_listed = len(listed - mapped) + sum(len(each.printed) for each in self._listings.values())
        """How many more are entries of listings."""
        self.is_uncounted = (
            len({page.article_key for page in articles} - mapped - listed) > self.mapped + self.only_listed
        )
        """Whether most articles were only come upon, as by a link from another article."""

    def is_something_else(self, key: str) -> bool:
        """Return whether a page that gave no record has shown that it is a notice or a listing."""
        if not (own := self._listings.get(key)):
            return False
        entries = self._entries_to.get(key, [])
        if own.is_notice and own.is_news:
            return True
        if own.is_notice and not any(listing.names_an_issue for listing, _ in entries):
            # An error page is short too, but it lacks the title under which the page is listed.
            is_news = any(listing.is_news for listing, _ in entries)
            if any(own.is_headed(entry.title) and (is_news or not entry.is_signed) for _, entry in entries):
                return True
        if (
            any(entry.is_signed and own.is_headed(entry.title) for _, entry in entries)
            and not own.names_an_issue
        ):
            # An article may link to related ones.
            return False
        return len(self._articles_on[key]) > 1

    def unrecorded(self, but_not: Collection[str]) -> list[Unrecorded]:
        """Return each entry that has no record once, except those whose pages have the keys in `but_not`."""
        if self._journal.current.is_list_whole:
            return []
        found, seen = [], set(but_not)
        for key in sorted(self._listings):
            for entry in self._articles_on[key]:
                if self._has_record(entry) or not self._is_article(self._listings[key], entry):
                    continue
                own = [page.key for page in self._own_pages[id(entry)]]
                names = {letters(entry.title), *(own or entry.urls)}
                if seen.isdisjoint(names):
                    found.append(Unrecorded(entry.title, self._pages[key].url, [key, *own]))
                seen |= names
        return found

    @cached_property
    def short_pagers(self) -> list[ShortPager]:
        """The lists whose pages together show less than the total that their pagers state."""
        now = self._journal.current
        is_sampled = any(page.state == State.HELD for page in self._pages.values())
        if now.is_list_whole or (SITEMAP in now.used and (self._journal.home.is_ojs or now.via)):
            return []
        lists: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
        for key, listing in sorted(self._listings.items()):
            if listing.range:
                lists[listing.range[2], key.partition(f"/{ARCHIVE}")[0] if ARCHIVE in key else ""].append(key)
        short = []
        for (total, _), keys in lists.items():
            linked = self._resolved([link for key in keys for link in self._listings[key].links])
            if is_sampled and any(page.state == State.HELD and ISSUE not in page.key for page in linked):
                continue
            # A page of the same list that was read in an earlier pass may state another total.
            firsts = set(map(first_page_of, keys))
            keys += [
                key
                for each in lists.values()
                for key in each
                if first_page_of(key) in firsts and key not in keys
            ]
            shown = {item for key in keys for item in self._items_in_range(key)}
            if shown and len(shown) < total:
                short.append(ShortPager(self._pages[keys[0]].url, total, len(shown), keys))
        return short

    def stated_beyond(self, total: int) -> dict[str, tuple[int, int]]:
        """Return the count that a page states and the lower one that is shown, by the page's key.

        An issue on one page is compared with its own entries, and any other page with the journal's `total`.
        """
        found = {}
        for key, listing in sorted(self._listings.items()):
            if not listing.stated or listing.range or self._pages[key].state != State.DONE:
                continue
            linked = list(self._resolved(listing.links))
            own = max(
                len(self._articles_on[key]),
                len(listing.printed),
                sum(bool(page.article_key) or page.listed for page in linked),
            )
            goes_on = any(
                page.listing == key and page.key in self._listings and self._shows_articles(page.key)
                for page in linked
            )
            is_whole_issue = listing.names_an_issue and own and not goes_on and listing.stated != total
            if listing.stated > (shown := own if is_whole_issue else total):
                found[key] = listing.stated, shown
        return found

    def url_of(self, key: str) -> str:
        return str(self._pages[key].url)

    def _shows_articles(self, key: str) -> bool:
        return bool(self._articles_on[key] or self._listings[key].printed) or any(
            page.article_key for page in self._resolved(self._listings[key].links)
        )

    def gone(self) -> list[str]:
        """Return the URLs of the stored articles that the site no longer lists or serves."""
        began_at, has_sitemap = self._journal.current.began_at, SITEMAP in self._journal.current.used
        fresh = (each for key, each in self._listings.items() if self._pages[key].ended_at >= began_at)
        freshly_linked = {page.key for each in fresh for page in self._resolved(each.links)}

        def is_shown(page: Any) -> bool:
            if page.state == State.MISSING:
                return False
            if page.key in self._in_sitemap or page.key in freshly_linked:
                return True
            if page.key in self._mapped_at and has_sitemap:
                return False
            return page.key in self._linked or page.listing not in self._listings

        shown = {page.article_key for page in self._pages.values() if page.article_key and is_shown(page)}
        printed = {letters(title) for each in self._listings.values() for title in each.printed}
        return sorted(
            each.url
            for each in self._shown.articles()
            if not (letters(each.title) in printed or (each.key in shown and each.source != ISSUE_PAGE))
        )

    def keep_suspects(self, unrecorded: Sequence[Unrecorded], others: Collection[str]) -> None:
        """Store which pages must change before these entries and the short pagers can be cleared, and `others`."""
        keys = {*others, *(key for each in unrecorded for key in each.keys)}
        keys |= {key for each in self.short_pagers for key in each.keys}
        self._shown.suspects.set({str(self._journal.row.id): sorted(keys)})

    def _items_in_range(self, key: str) -> Collection[str | int]:
        """Return what a paged listing shows. Where its entries cannot be told, their positions stand for them."""
        listing = self._listings[key]
        assert listing.range
        positions = range(listing.range[0], listing.range[1] + 1)
        if self._journal.home.is_ojs:
            role = f"/{ISSUE if ARCHIVE in key else ARTICLE}/"
            return [link for link in listing.links if role in link]
        entries = {f"{each.title} {each.urls[:1]}" for each in self._articles_on[key]}
        return entries if len(entries) == len(positions) else positions[:_MOST_ON_A_PAGE]

    @cached_property
    def _articles_on(self) -> dict[str, list[Entry]]:
        """Each page's entries that stand in a list of articles, and not in a menu or a list of documents."""
        repeats = Counter(
            name for each in self._listings.values() for name in {entry.title for entry in each.entries}
        )

        def is_in_menu(entry: Entry) -> bool:
            share = _MENU_SHARE if entry.is_signed else 0.5
            is_everywhere = repeats[entry.title] > max(_FEWEST_OF_A_LIST - 1, share * len(self._listings))
            return is_everywhere and not self._has_record(entry)

        found: dict[str, list[Entry]] = {}
        for key, listing in self._listings.items():
            lists: defaultdict[str, list[Entry]] = defaultdict(list)
            for entry in listing.entries:
                if not is_in_menu(entry):
                    lists[entry.markup].append(entry)
            found[key] = [
                entry for each in lists.values() if self._lists_articles(listing, each) for entry in each
            ]
        return found

    def _lists_articles(self, listing: Listing, entries: Sequence[Entry]) -> bool:
        if listing.is_news:
            return False
        recorded, signed = sum(map(self._has_record, entries)), sum(each.is_signed for each in entries)
        files = sum(each.has_file for each in entries)
        if 2 * recorded >= len(entries) or (recorded and listing.names_an_issue):
            return True
        if not listing.names_an_issue:
            own = sum(
                each.is_signed and (each.has_file or bool(self._own_pages[id(each)])) for each in entries
            )
            return own >= _FEWEST_OF_A_LIST and 2 * own > len(entries)
        if len(entries) == 1:
            return bool(signed and files)
        return 2 * signed >= len(entries) or len(entries) >= _FEWEST_OF_A_LIST

    def _is_article(self, listing: Listing, entry: Entry) -> bool:
        """Return whether nothing shows that an entry with no record is something else."""
        own = self._own_pages[id(entry)]
        if not own:
            is_elsewhere = entry.is_signed and (listing.names_an_issue or not entry.urls)
            return is_elsewhere or entry.has_file
        if self._journal.run.hooks.is_sample and any(page.state == State.HELD for page in own):
            return False
        page = own[0]
        if self.is_something_else(page.key):
            return False
        if entry.is_signed or entry.has_file:
            return True
        refused = self._listings.get(page.key)
        is_title = refused.is_headed(entry.title) if refused else page.state == State.SKIPPED
        return is_title and listing.names_an_issue

    def _has_record(self, entry: Entry) -> bool:
        own = self._own_pages[id(entry)]
        if any(page.article_key and page.cause is None for page in own):
            return True
        by_file, by_start, joined = self._records
        title = letters(entry.title)
        # A record whose title was cut out wrongly may hold the file of an entry that it does not stand for.
        is_sure = entry.is_signed and entry.is_link and len(entry.title.split()) >= _WORDS_OF_A_SURE_TITLE
        if any(url in by_file and (not is_sure or by_file[url] in title) for url in entry.urls):
            return True
        starts = (title[at : at + _TELLING_LETTERS] for at in range(len(title) - _TELLING_LETTERS + 1))
        return (
            title in by_start.get(title[:_TELLING_LETTERS], ())
            or any(each in title for start in starts for each in by_start.get(start, ()))
            or (len(title) >= 2 * _TELLING_LETTERS and title in joined)
        )

    @cached_property
    def _records(self) -> tuple[dict[str, str], dict[str, list[str]], str]:
        """The letters of the records' titles: by the URL of their file, by how they start, and in one text."""
        by_file, by_start = {}, defaultdict(list)
        for each in self._shown.articles():
            by_file[each.pdf_url] = letters(each.title)
            for title in map(letters, filter(None, (each.title, each.title_en))):
                by_start[title[:_TELLING_LETTERS]].append(title)
        return by_file, by_start, " ".join(title for titles in by_start.values() for title in titles)

    def _pages_of(self, entry: Entry) -> Iterator[Any]:
        routes = (route_of(self._journal.home, link) for link in map(page_link, entry.urls) if link)
        return self._resolved([self._journal.key_of(route) for route in routes if route])

    def _resolved(self, keys: Sequence[str]) -> Iterator[Any]:
        """Yield the known pages with these keys, or those that they redirect to."""
        for page in filter(None, map(self._pages.get, keys)):
            yield self._pages.get(page.alias_of, page)
