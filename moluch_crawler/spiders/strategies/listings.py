"""Stores what each listing of a journal shows, and compares all of them with the records at the end of a pass."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from moluch_crawler.extraction.any_journal import AnyJournalPage
from moluch_crawler.extraction.bodies import breaks_off
from moluch_crawler.extraction.layout.records import Role
from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.extraction.platforms import ARCHIVE, ARTICLE, ISSUE, names_issues, route_of, shape_of
from moluch_crawler.extraction.teasers import changed_teasers
from moluch_crawler.record import ISSUE_PAGE
from moluch_crawler.spiders.strategies.state import SITEMAP, Journal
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
    keys: list[str]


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
    """The articles that a journal's sitemap and listings show, and which of them have no record."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._shown = shown_by(journal)
        self._pages = self._shown.pages(but_not=journal.step_prefix)
        self._roles: dict[str, Role] = {}
        """The roles of the pages that are not an article's own, without the values of their records."""
        self._printed: dict[str, Sequence[str]] = {}
        """The keys of the records that each listing gave itself."""
        has_an_entry = set()
        for row in journal.saved.all("role", "article_keys"):
            role = Role(**row.role or {})
            if role.listed:
                has_an_entry.add(row.key)
            if not role.is_article:
                self._roles[row.key] = replace(role, printed=[])
                self._printed[row.key] = row.article_keys or () if role.printed else ()
        others = [key for key, page in self._pages.items() if key in self._roles or not page.article_key]
        stored = values_of(self._shown.listings, [key for key in others if self._is_served(key)])
        self._listings = {key: Listing(**each) for key, each in stored.items()}
        self._mapped_at = values_of(self._shown.mapped_at, list(self._pages))
        self._linked = {key for each in self._listings.values() for key in self._with_targets(each.links)}
        in_sitemap = [key for key, tick in self._mapped_at.items() if tick == journal.current.began_at]
        self._in_sitemap = set(self._with_targets(in_sitemap))
        self._count_articles(has_an_entry)

    def _is_served(self, key: str) -> bool:
        return self._pages[key].state not in (State.MISSING, State.SKIPPED, State.ALIAS)

    def _count_articles(self, has_an_entry: Collection[str]) -> None:
        articles = [page for key, page in self._pages.items() if page.article_key and key not in self._roles]
        shapes = Counter(shape_of(page.key) for page in articles)
        mapped = {page.article_key for page in articles if page.key in self._in_sitemap}
        listed = {
            page.article_key
            for page in articles
            if page.key in self._linked
            if page.listed or page.key in has_an_entry or shapes[shape_of(page.key)] > 1
        }
        self.mapped = len(mapped)
        """How many of the recorded articles the sitemap names."""
        self.only_listed = len(listed - mapped) + sum(map(len, self._printed.values()))
        """How many more are entries of listings."""
        self.is_uncounted = (
            len({page.article_key for page in articles} - mapped - listed) > self.mapped + self.only_listed
        )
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
        found = {
            title: Unrecorded(title, key, target)
            for key, role in sorted(self._roles.items(), reverse=True)
            for title, target in role.missing.items()
        }
        return sorted(found.values())

    @cached_property
    def promised(self) -> set[str]:
        """The keys of the pages that links call the archive or a further page, and those of dead issues."""
        listings = (each for key, each in self._listings.items() if key in self._leading or not self._leading)
        further = {key for each in listings for key in each.continues_on}
        return further | {key for role in self._roles.values() for key in role.dead_issues}

    def empty_issues(self) -> list[str]:
        """Return the keys of the issues that list nothing, though other pages with such URLs list articles."""
        shapes = {shape_of(key) for key, role in self._roles.items() if role.entries and role.names_an_issue}
        return [
            key
            for key, role in sorted(self._roles.items())
            if role.is_an_issue and shape_of(key) in shapes and self._pages[key].state == State.DONE
            if not (role.entries or role.missing or self._leads_further(key))
        ]

    def issue_files(self) -> list[str]:
        """Return the URLs of the issues that the site has only as one file."""
        urls = {url for role in self._roles.values() for url in role.issue_files}
        return [] if self._journal.current.is_list_whole else sorted(urls)

    def broken_listings(self) -> dict[str, str]:
        """Return the fault of each listing that is an error page, or breaks off where the site's pages do not."""
        cut = [key for key, each in self._listings.items() if each.breaks_off]
        is_usual = 2 * len(cut) > len(self._listings)
        faults = {
            key: "cut short"
            for key in cut
            if not is_usual and (key in self._leading or self._is_like_a_listing(key))
        }
        [read_before] = self._shown.rereads.get(str(self._journal.row.id))
        for key in self.promised.union(read_before or ()) & self._listings.keys():
            if (notice := self._listings[key].notice) and not self._leads_to_articles(key):
                faults[key] = notice
        return {key: fault for key, fault in sorted(faults.items()) if self._pages[key].state == State.DONE}

    def _leads_to_articles(self, key: str) -> bool:
        """Return whether the page has entries or leads to them, by other links than those of the site's menu."""
        role, linked = self._roles.get(key, Role()), self._resolved(self._own_links[key])
        leads_on = any(each.article_key or self._continues(each, key) for each in linked)
        return bool(role.entries or role.missing or leads_on)

    def _continues(self, page: Any, listing: str) -> bool:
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
        links = self._own_links.get(key, ())
        return any(
            page.article_key
            or (page.state != State.DONE and (page.listed or self._is_served(page.key)))
            or self._continues(page, key)
            for page in self._resolved(links)
        )

    @cached_property
    def _own_links(self) -> dict[str, list[str]]:
        """Each page's links, without those of the menus that most pages have."""
        uses = Counter(link for each in self._listings.values() for link in each.links)
        most = max(_FEWEST_WITH_A_MENU, len(self._listings) / 2)
        return {
            key: [link for link in each.links if uses[link] < most] for key, each in self._listings.items()
        }

    @cached_property
    def _leading(self) -> set[str]:
        """The keys of the pages that list articles, or lead to those that do."""
        sources = defaultdict(list)
        for key, links in self._own_links.items():
            for page in self._resolved(links):
                sources[page.key].append(key)
        pending = [key for key, page in self._pages.items() if page.article_key or page.listed]
        pending += [key for key, role in self._roles.items() if role.entries]
        found = {key for key in pending if key in self._listings}
        while pending:
            for source in set(sources.pop(pending.pop(), ())) - found:
                found.add(source)
                pending.append(source)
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
        for key, listing in sorted(self._listings.items()):
            if not listing.stated or listing.range or self._pages[key].state != State.DONE:
                continue
            linked, role = list(self._resolved(listing.links)), self._roles.get(key, Role())
            own = max(len(role.entries), sum(bool(page.article_key) or page.listed for page in linked))
            goes_on = any(self._continues(page, key) for page in linked)
            is_whole_issue = role.names_an_issue and own and not goes_on and listing.stated != total
            if listing.stated > (shown := own if is_whole_issue else total):
                found[key] = listing.stated, shown
        return found

    def url_of(self, key: str) -> str:
        return str(self._pages[key].url)

    def gone(self) -> list[str]:
        """Name the stored articles that the site no longer lists or serves."""
        has_sitemap = SITEMAP in self._journal.current.used

        def is_shown(page: Any) -> bool:
            if page.state == State.MISSING or page.key in self._roles:
                return False
            # An article may never have been listed, but only linked to by another one.
            source = self._pages.get(page.listing)
            is_unlisted = not page.listing or (
                source and source.article_key and source.key not in self._roles
            )
            return self.is_shown(page.key) or bool(
                is_unlisted and not (has_sitemap and page.key in self._mapped_at)
            )

        shown = {page.article_key for page in self._pages.values() if page.article_key and is_shown(page)}
        shown.update(*self._printed.values())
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

    def _with_targets(self, keys: Collection[str]) -> Iterator[str]:
        yield from keys
        yield from (page.key for page in self._resolved(keys))

    def _resolved(self, keys: Collection[str]) -> Iterator[Any]:
        """Yield the known pages with these keys, or those that they redirect to."""
        for page in filter(None, map(self._pages.get, keys)):
            yield self._pages.get(page.alias_of, page)
