"""Stores what each listing of a journal shows, and compares all of them with the records at the end of a pass."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from moluch_crawler.extraction.any_journal import AnyJournalPage
from moluch_crawler.extraction.bodies import breaks_off
from moluch_crawler.extraction.layout.records import Role
from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.extraction.platforms import ARCHIVE, ARTICLE, ISSUE, names_issues, route_of, shape_of
from moluch_crawler.extraction.teasers import changed_teasers
from moluch_crawler.record import ISSUE_PAGE
from moluch_crawler.spiders.strategies.state import SITEMAP, Journal
from moluch_crawler.store.journals import PageRow
from moluch_crawler.store.pages import Page
from moluch_crawler.store.shown import Shown, values_of
from moluch_crawler.store.tables import State
from moluch_crawler.utils.pagers import first_page_of, is_pager

_MOST_ON_A_PAGE = 10_000
_FEWEST_WITH_A_MENU = 5
_ARCHIVE = re.compile(
    r"\W*(?:ar[ck]hi[vw]\w*(?: of .*(?:issues|volumes))?|(?:all|back|past|previous|earlier) (?:issues|volumes)"
    r"|арх[иі]в(?: (?:номер|выпуск|випуск|журнал)\w*)?|(?:все|прошлые|предыдущие) (?:номера|выпуски))\W*",
    re.I,
)


@dataclass
class Listing:
    """What a page that is not one article's own shows. It is stored as JSON."""

    links: dict[str, int]
    """The keys of the journal's pages that it links to, each with the checksum of its teaser."""
    range: Sequence[int] | None = None
    """The first and the last position that its pager states, and the total."""
    stated: int | None = None
    """How many articles it says that it, or the journal, has."""
    breaks_off: bool = False
    notice: str | None = None
    """The kind of error page that it may be."""
    continues_on: Sequence[str] = ()
    """The keys of the pages that its links call the archive, or a further page."""


class Unrecorded(NamedTuple):
    """What looks like an article on a listing, and has no record."""

    title: str
    key: str
    """The key of its listing."""
    target: str | None
    """The key of the page that it leads to."""


class ShortPager(NamedTuple):
    """A list whose pages show fewer entries than it states."""

    url: str
    total: int
    shown: int


def shown_by(journal: Journal) -> Shown:
    return Shown(journal.run.database, journal.run.crawl.id, journal.row.id)


def requeue_listings(journal: Journal) -> None:
    """Requeue every listing that the last pass read."""
    shown = shown_by(journal)
    [keys] = shown.rereads.get(str(journal.row.id))
    if keys is None:
        # An earlier release read the pages, and did not note which of them are listings.
        pages = journal.pages.rows(but_not=journal.step_prefix)
        keys = [page.key for page in pages if not page.article_key or page.cause]
    journal.pages.requeue_stale(keys, ended_before=journal.current.began_at)


def keep_listing(journal: Journal, page: Page, content: AnyJournalPage, links: Mapping[str, int]) -> None:
    """Store what a page shows, and requeue the pages whose entries on it have changed."""
    state = shown_by(journal).listings
    [stored] = state.get(page.key)
    further = (
        link for link in content.links if is_pager(link.key, link.text) or _ARCHIVE.fullmatch(link.text)
    )
    listing = Listing(
        dict(links),
        content.range,
        content.stated_count,
        breaks_off(content.download.body),
        None if content.extractions else why_not_content(content.document),
        [journal.key_of(route) for link in further if (route := route_of(journal.home, link))],
    )
    state.set({page.key: asdict(listing)})
    if stored:
        journal.pages.requeue_stale(
            changed_teasers(stored["links"], links), ended_before=journal.current.began_at
        )


class SiteCount:
    """The articles that a journal's sitemap and listings show, and which of them have no record.

    Whatever has an item for each article is kept on disk, in the dictionaries that `new_table` makes.
    """

    def __init__(self, journal: Journal, new_table: Callable[[], MutableMapping[str, Any]]) -> None:
        self._journal, self._shown, self.new_table = journal, shown_by(journal), new_table
        self._pages: MutableMapping[str, PageRow] = new_table()
        self._pages.update((page.key, page) for page in journal.pages.rows(but_not=journal.step_prefix))
        self._roles: MutableMapping[str, Role] = new_table()
        """The roles of the pages that are not an article's own, without the values of their records."""
        self._printed: MutableMapping[str, Sequence[str]] = new_table()
        """The keys of the records that each listing gave itself."""
        has_an_entry, self._cut_articles = new_table(), new_table()
        for row in journal.saved.all("role", "article_keys", "found"):
            role = Role(**row.role or {})
            if role.is_article and row.found.get("breaks_off"):
                self._cut_articles[row.key] = True
            if role.listed:
                has_an_entry[row.key] = True
            if not role.is_article:
                self._roles[row.key] = replace(role, printed=[])
                self._printed[row.key] = row.article_keys or () if role.printed else ()
        others = (
            page.key for page in self._pages.values() if _is_served(page) and not self._is_article(page)
        )
        self._listings: MutableMapping[str, Listing] = new_table()
        self._listings.update((key, Listing(**each)) for key, each in values_of(self._shown.listings, others))
        self._uses: MutableMapping[str, int] = new_table()
        """How many listings have each link."""
        for listing in self._listings.values():
            self._uses.update((link, self._uses.get(link, 0) + 1) for link in listing.links)
        self._linked = self._set_of(self._with_targets(self._uses))
        self._mapped_at = new_table()
        self._mapped_at.update(values_of(self._shown.mapped_at, self._pages))
        in_sitemap = (key for key, tick in self._mapped_at.items() if tick == journal.current.began_at)
        self._in_sitemap = self._set_of(self._with_targets(in_sitemap))
        self._count_articles(has_an_entry)

    def _set_of(self, keys: Iterable[str | None]) -> Collection[str]:
        table = self.new_table()
        table.update((key, True) for key in keys if key)
        return table

    def _is_article(self, page: PageRow) -> bool:
        """Return whether the page is the own page of a stored article."""
        return bool(page.article_key) and page.key not in self._roles

    def _count_articles(self, has_an_entry: Collection[str]) -> None:
        articles, is_shared = self.new_table(), self.new_table()
        for page in filter(self._is_article, self._pages.values()):
            shape = shape_of(page.key)
            articles[page.key], is_shared[shape] = page.article_key, shape in is_shared
        mapped = self._set_of(article for key, article in articles.items() if key in self._in_sitemap)
        listed = self._set_of(
            article
            for key, article in articles.items()
            if key in self._linked and article not in mapped
            if key in has_an_entry or is_shared[shape_of(key)] or self._pages[key].listed
        )
        self.mapped = len(mapped)
        """How many of the recorded articles the sitemap names."""
        self.only_listed = len(listed) + sum(map(len, self._printed.values()))
        """How many more are entries of listings."""
        others = len(self._set_of(articles.values())) - len(mapped) - len(listed)
        self.is_uncounted = others > self.mapped + self.only_listed
        """Whether most articles were only come upon, as by a link from another article."""

    def is_shown(self, key: str) -> bool:
        """Return whether a listing or the sitemap still leads to the page."""
        return key in self._linked or key in self._in_sitemap

    def is_a_listing(self, key: str) -> bool:
        return bool(self._printed.get(key))

    def is_something_else(self, key: str) -> bool:
        """Return whether a page that gave no record has shown that it is no article, and no error page either."""
        return key in self._roles and not self._roles[key].may_be_an_article

    @cached_property
    def has_a_record(self) -> set[str]:
        """The keys of the pages that the site does not serve, whose records were made from their entries."""
        return {key for role in self._roles.values() for key in role.dead_links}

    def unrecorded(self) -> list[Unrecorded]:
        """Return each title that has no record, once."""
        if self._journal.current.is_list_whole:
            return []
        found = (
            Unrecorded(title, key, target)
            for key, role in self._roles.items()
            for title, target in role.missing.items()
        )
        return sorted({each.title: each for each in sorted(found, reverse=True)}.values())

    @cached_property
    def expected_keys(self) -> set[str]:
        """The keys of the pages that links call the archive or a further page, and those of dead issues."""
        listings = (each for key, each in self._listings.items() if key in self._leading or not self._leading)
        further = {key for each in listings for key in each.continues_on}
        return further | {key for role in self._roles.values() for key in role.dead_issues}

    def empty_issues(self) -> list[str]:
        """Return the keys of the issues that list nothing, though other pages with such URLs list articles."""
        shapes = {shape_of(key) for key, role in self._roles.items() if role.entries and role.names_an_issue}
        return sorted(
            key
            for key, role in self._roles.items()
            if role.is_an_issue and shape_of(key) in shapes and self._pages[key].state == State.DONE
            if not (role.entries or role.missing or self._leads_further(key))
        )

    def issue_files(self) -> list[str]:
        """Return the URLs of the issues that the site has only as one file."""
        urls = {url for role in self._roles.values() for url in role.issue_files}
        return [] if self._journal.current.is_list_whole else sorted(urls)

    def broken_listings(self) -> dict[str, str]:
        """Return the fault of each listing that is an error page, or breaks off where the site's pages do not."""
        cut = () if self._omits_end_tags else (key for key, each in self._listings.items() if each.breaks_off)
        faults = {key: "cut short" for key in cut if key in self._leading or self._is_like_a_listing(key)}
        [read_before] = self._shown.rereads.get(str(self._journal.row.id))
        for key in filter(self._listings.__contains__, self.expected_keys.union(read_before or ())):
            if (notice := self._listings[key].notice) and not self._leads_to_articles(key):
                faults[key] = notice
        return {key: fault for key, fault in sorted(faults.items()) if self._pages[key].state == State.DONE}

    def cut_articles(self) -> Collection[str]:
        """Return the keys of the articles' own pages that break off where the site's other pages do not."""
        return () if self._omits_end_tags else self._cut_articles

    @cached_property
    def _omits_end_tags(self) -> bool:
        return 2 * sum(each.breaks_off for each in self._listings.values()) > len(self._listings)

    def _leads_to_articles(self, key: str) -> bool:
        """Return whether the page has entries or leads to them, by other links than those of the site's menu."""
        role, linked = self._roles.get(key, Role()), self._own_targets(key)
        leads_on = any(each.article_key or self._continues(each, key) for each in linked)
        return bool(role.entries or role.missing or leads_on)

    def _continues(self, page: PageRow, listing: str) -> bool:
        """Return whether the page was found on that listing, and leads to articles in its turn."""
        return page.listing == listing and page.key in self._leading

    def _is_like_a_listing(self, key: str) -> bool:
        path = shape_of(key.partition("/")[2])
        return ("#" in path and shape_of(key) in self._listing_shapes) or names_issues(path)

    @cached_property
    def _listing_shapes(self) -> set[str]:
        return set(map(shape_of, self._leading))

    def _leads_further(self, key: str) -> bool:
        """Return whether the page links to an article, or to a listing, that is not in the site's menu."""
        return any(
            page.article_key
            or (page.state != State.DONE and (page.listed or _is_served(page)))
            or self._continues(page, key)
            for page in self._own_targets(key)
        )

    def _own_targets(self, key: str) -> Iterator[PageRow]:
        """Yield the pages that a listing links to, without those of the menus that most pages have."""
        links = self._listings[key].links if key in self._listings else ()
        return self._resolved(link for link in links if self._uses[link] < self._uses_of_a_menu)

    @cached_property
    def _uses_of_a_menu(self) -> float:
        return max(_FEWEST_WITH_A_MENU, len(self._listings) / 2)

    @cached_property
    def _leading(self) -> set[str]:
        """The keys of the pages that list articles, or lead to those that do."""

        def has_articles(page: PageRow) -> bool:
            return bool(page.article_key or page.listed or self._roles.get(page.key, Role()).entries)

        found, sources = set(), defaultdict(list)
        for key in self._listings:
            if has_articles(self._pages[key]) or any(map(has_articles, self._own_targets(key))):
                found.add(key)
            else:
                for page in self._own_targets(key):
                    sources[page.key].append(key)
        pending = list(found)
        while pending:
            for source in set(sources.pop(pending.pop(), ())) - found:
                found.add(source)
                pending.append(source)
        return found

    @cached_property
    def short_pagers(self) -> list[ShortPager]:
        """The lists whose pages together show less than the total that their pagers state."""
        now = self._journal.current
        if now.is_list_whole or (SITEMAP in now.used and (self._journal.home.is_ojs or now.via)):
            return []
        lists: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
        for key, total in sorted((key, each.range[2]) for key, each in self._listings.items() if each.range):
            lists[total, key.partition(f"/{ARCHIVE}")[0] if ARCHIVE in key else ""].append(key)
        short = []
        for (total, _), keys in lists.items():
            linked = self._resolved(link for key in keys for link in self._listings[key].links)
            if any(page.state == State.HELD and ISSUE not in page.key for page in linked):
                continue
            # A page of the same list that was read in an earlier pass may state another total.
            firsts = set(map(first_page_of, keys))
            keys += [
                key
                for each in lists.values()
                for key in each
                if first_page_of(key) in firsts and key not in keys
            ]
            shown = self._set_of(str(item) for key in keys for item in self._items_in_range(key))
            if shown and len(shown) < total:
                short.append(ShortPager(self._pages[keys[0]].url, total, len(shown)))
        return short

    def _items_in_range(self, key: str) -> Collection[str | int]:
        """Return what a paged listing shows. Where its entries cannot be told, their positions stand for them."""
        listing = self._listings[key]
        assert listing.range
        positions = range(listing.range[0], listing.range[1] + 1)
        if self._journal.home.is_ojs:
            role = f"/{ISSUE if ARCHIVE in key else ARTICLE}/"
            return [link for link in listing.links if role in link]
        entries = {f"entry {each}" for each in self._roles.get(key, Role()).entries}
        return entries if len(entries) == len(positions) else positions[:_MOST_ON_A_PAGE]

    def stated_beyond(self, total: int) -> dict[str, tuple[int, int]]:
        """Return the count that a page states and the lower one that is shown, by the page's key.

        An issue on one page is compared with its own entries, and any other page with the journal's `total`.
        """
        found = {}
        for key, listing in self._listings.items():
            if not listing.stated or listing.range or self._pages[key].state != State.DONE:
                continue
            linked, role = list(self._resolved(listing.links)), self._roles.get(key, Role())
            own = max(len(role.entries), sum(bool(page.article_key) or page.listed for page in linked))
            goes_on = any(self._continues(page, key) for page in linked)
            is_whole_issue = role.names_an_issue and own and not goes_on and listing.stated != total
            if listing.stated > (shown := own if is_whole_issue else total):
                found[key] = listing.stated, shown
        return dict(sorted(found.items()))

    def url_of(self, key: str) -> str:
        return self._pages[key].url

    def gone(self) -> list[str]:
        """Name the stored articles that the site no longer lists or serves."""
        has_sitemap = SITEMAP in self._journal.current.used

        def is_shown(page: PageRow) -> bool:
            if page.state == State.MISSING or page.key in self._roles:
                return False
            # An article may never have been listed, but only linked to by another one.
            source = self._pages.get(page.listing or "")
            is_unlisted = not page.listing or (source and self._is_article(source))
            return self.is_shown(page.key) or bool(
                is_unlisted and not (has_sitemap and page.key in self._mapped_at)
            )

        with_pages = (
            page.article_key for page in self._pages.values() if page.article_key and is_shown(page)
        )
        shown = self._set_of(chain(with_pages, chain.from_iterable(self._printed.values())))
        gone = (each for each in self._shown.articles() if each.key not in shown)
        return sorted(
            f"«{each.title[:100]}» on {each.url}" if each.source == ISSUE_PAGE else each.url for each in gone
        )

    def keep_rereads(self, suspects: Collection[str], *, is_whole_pass: bool) -> None:
        """Store which pages an update reads again: the listings, pages with URLs like theirs, and the suspects.

        A pass that only retried some pages adds to the stored ones.
        """
        name = str(self._journal.row.id)
        [before] = [[]] if is_whole_pass else self._shown.rereads.get(name)
        if before is not None:
            keys = {*before, *suspects, *self._leading, *filter(self._is_like_a_listing, self._listings)}
            keys.update(key for key, role in self._roles.items() if role.is_an_issue)
            self._shown.rereads.set({name: sorted(keys)})

    def _with_targets(self, keys: Iterable[str]) -> Iterator[str]:
        """Yield the keys, and those of the pages that they redirect to."""
        for key in keys:
            yield from {key, *(page.key for page in self._resolved([key]))}

    def _resolved(self, keys: Iterable[str]) -> Iterator[PageRow]:
        """Yield the known pages with these keys, or those that they redirect to."""
        for page in filter(None, map(self._pages.get, keys)):
            yield self._pages.get(page.alias_of, page) if page.alias_of else page


def _is_served(page: PageRow) -> bool:
    return page.state not in (State.MISSING, State.SKIPPED, State.ALIAS)
