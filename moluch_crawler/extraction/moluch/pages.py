"""The page objects for the archive of «Молодой учёный»."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from statistics import median
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborNode

from moluch_crawler.errors import PageFailed
from moluch_crawler.extraction import moluch
from moluch_crawler.extraction.hints import Hint, HintKind
from moluch_crawler.extraction.moluch.listings import (
    archive_links,
    join_url,
    paths_in_scripts,
    year_of_issue,
    years_on_index,
)
from moluch_crawler.extraction.not_content import notice_error
from moluch_crawler.extraction.pages import ArticlePage, JournalPage, ListingPage
from moluch_crawler.extraction.result import Extraction, NotAnArticle
from moluch_crawler.extraction.text import clean
from moluch_crawler.record import Record
from moluch_crawler.utils.moluch_urls import (
    archive_link,
    article_key,
    is_later_page,
    is_subpage,
    is_tab,
    subpage_link,
)
from moluch_crawler.utils.text import letters
from moluch_crawler.utils.urls import MAX_ANCHOR_LENGTH, Kind, PageLink, origin_of, site_of

if TYPE_CHECKING:
    from moluch_crawler.extraction.sites import MoluchSite

_NAMES_AN_ISSUE = re.compile(r"№|выпуск|номер|issue", re.I)
_ARTICLE_PATH_IN_TEXT = re.compile(r"/archive/[0-9]{1,6}/([0-9]{1,12})\b")
_NO_ARTICLE = re.compile(r"/pdf\b|\.pdf\b|/publication/?$|^/(?:authors|orgs|keywords|conf|th|young)/", re.I)
_SHORTEST_TITLE = 20
_LONGEST_SECTION_NAME = 40
_FEWEST_UNKNOWN_LINKS = 3


class _ArchivePage(JournalPage):
    """Finds links by the shape of their URLs, which has outlived every layout of the site."""

    site: "MoluchSite"

    def link_nodes(self) -> Iterable[tuple[LexborNode, PageLink]]:
        found = archive_links(self.document)
        if not self.site.has_own_patterns:
            return found
        # `archive_links` knows more than a pattern does, such as which link of a pager leads to the first page.
        known, site = {node.mem_id: link for node, link in found}, site_of(self.url)
        return (
            (node, own if (own := known.get(node.mem_id)) and own.kind is link.kind else link)
            for node, link in super().link_nodes()
            if link.site == site
        )

    @cached_property
    def links(self) -> list[PageLink]:
        return self._links_in_markup()

    def _links_in_markup(self) -> list[PageLink]:
        links: dict[str, PageLink] = {}
        for node, found in self.link_nodes():
            link = links.setdefault(found.key, found)
            # A picture or «Читать» may come before the title.
            if len(text := clean(node.text())[:MAX_ANCHOR_LENGTH]) > len(link.text):
                link.text = text
        return list(map(self.link_to, links.values()))


class MoluchArticlePage(_ArchivePage, ArticlePage):
    """An article's page, in the old layout or the new."""

    def extract(self, *, needs_authors: bool = True) -> Extraction:
        return moluch.extract(
            self.document,
            full_text=self.options.full_text,
            selectors=self.selectors,
            needs_authors=needs_authors,
        )

    def check(self, record: Record) -> None:
        """Raise PageFailed if the citation line, or else the canonical URL, is that of another article."""
        own = _ARTICLE_PATH_IN_TEXT.search((record["citation"] or "").rpartition("URL")[2])
        if not own and (canonical := self.document.tree.css_first("head link[rel=canonical]")):
            own = _ARTICLE_PATH_IN_TEXT.search(canonical.attrs.get("href") or "")
        asked = archive_link(self.url)
        if own and asked and asked.kind is Kind.ARTICLE and article_key(asked.site, own[1]) != asked.key:
            raise PageFailed(f"it answers with the page of another article, {own[0]}")


class MoluchListingPage(_ArchivePage, ListingPage):
    """The index of the archive, or one page of an issue."""

    def link_to(self, link: PageLink) -> PageLink:
        if (
            self.here.kind is Kind.ISSUE
            and link.kind is Kind.ARTICLE
            and link.issue in (None, self.here.issue)
        ):
            link.listed, link.issue = True, self.here.issue
        return link

    @cached_property
    def links(self) -> list[PageLink]:
        links = {link.key: link for link in self._links_in_markup()}
        if self.here.kind is not Kind.ISSUE:
            return list(links.values())
        for link in self._articles_in_scripts([link for link in links.values() if link.listed]):
            links.setdefault(link.key, self.link_to(link))
        return self._without_filter_tabs(list(links.values()))

    def _articles_in_scripts(self, listed: list[PageLink]) -> Iterator[PageLink]:
        """Yield the articles that the page carries as data for its script, to show them on a click."""
        here, origin = self.here, origin_of(self.url)
        by_id = {link.key.rpartition("/")[2]: link.url for link in listed}
        for path in paths_in_scripts(self.document, here.site, here.issue or 0, by_id):
            link = self.site.locate(origin + path)
            if link and link.kind is Kind.ARTICLE and link.issue == here.issue:
                yield link

    def _without_filter_tabs(self, links: list[PageLink]) -> list[PageLink]:
        """Drop the links to section tabs if every section is on the page already, under its own heading."""
        tabs = {letters(link.text) for link in links if is_tab(link.key)}
        if len(tabs) < 2:
            return links
        headings = self.document.tree.css("h2, h3, h4")
        sections = {letters(node.text()) for node in headings if not node.css_first("a")}
        is_whole = tabs <= sections and any(link.kind is Kind.ARTICLE for link in links)
        return [link for link in links if not (is_whole and is_tab(link.key))]

    @property
    def entries(self) -> list[PageLink]:
        if self.here.issue is None:
            return [link for link in self.links if link.issue is not None]
        return [link for link in self.links if link.listed]

    def is_further_page(self, other: PageLink) -> bool:
        return other.issue == self.here.issue and is_later_page(other.key)

    def is_pager_link(self, further: PageLink) -> bool:
        return not is_tab(further.key)

    @cached_property
    def _anchors(self) -> list[tuple[LexborNode, str]]:
        """Each `<a>` element with its absolute URL, without the fragment."""
        return [
            (node, join_url(self.url, (node.attrs.get("href") or "").strip()).partition("#")[0])
            for node in self.document.tree.css("a[href]")
        ]

    @cached_property
    def subpages(self) -> list[PageLink]:
        """The links below the issue's URL that no pattern or rule explains, unless they read like articles' titles."""
        found: dict[str, PageLink] = {}
        for node, url in self._anchors if self.here.issue else ():
            if (
                f"/archive/{self.here.issue}/" not in url
                or _NO_ARTICLE.search(url)
                or url in self.followed_urls
            ):
                continue
            if (link := subpage_link(url)) and link.site == self.here.site and not self.site.locate(url):
                link.text = clean(node.text())[:MAX_ANCHOR_LENGTH]
                found.setdefault(link.key, link)
        if found and median(len(link.text) for link in found.values()) > _LONGEST_SECTION_NAME:
            return []
        return [] if self._shows_an_article else list(found.values())

    @cached_property
    def _shows_an_article(self) -> bool:
        """Whether this page, which was requested as a part of an issue's contents, is an article's own."""
        try:
            return is_subpage(self.here.key) and bool(moluch.extract(self.document).record["citation"])
        except NotAnArticle:
            return False

    @cached_property
    def hints(self) -> list[Hint]:
        unknown = [self.url] if self._shows_an_article else self._unknown_links()
        texts = [f"it links to URLs of an unknown shape, such as {url[:200]}" for url in unknown[:1]]
        return [*self._inspection.hints, *(Hint(HintKind.OTHER, text) for text in texts)]

    def _unknown_links(self) -> list[str]:
        """Return the links that read like the titles of articles, but whose URLs no pattern or rule matches."""
        if not self.here.issue:
            return []
        tree, origin, is_empty = self.document.tree, origin_of(self.url), not self.entries
        aside = {node.mem_id for node in tree.css("nav a, header a, footer a, aside a")}
        found, subpages = {}, {link.key for link in self.subpages}
        for node, url in self._anchors:
            path = url.removeprefix(origin)
            if path == url or node.mem_id in aside or archive_link(url) or _NO_ARTICLE.search(path):
                continue
            is_beneath = path.startswith(f"/archive/{self.here.issue}/")
            if (subpage := subpage_link(url)) and subpage.key in subpages:
                continue
            is_title = len(clean(node.text())) >= _SHORTEST_TITLE
            if (
                is_title
                and (is_beneath or is_empty)
                and not (url in self.followed_urls or self.site.locate(url))
            ):
                found[url] = is_beneath
        return list(found) if any(found.values()) or len(found) >= _FEWEST_UNKNOWN_LINKS else []

    @cached_property
    def issue_years(self) -> Mapping[int, int]:
        """The year of each issue that the page dates: many on an index, and one on an issue's own page."""
        if self.here.issue is None:
            issues = [
                (node, to.issue) for node, to in self.link_nodes() if to.kind is Kind.ISSUE and to.issue
            ]
            return years_on_index(self.document, issues)
        year = year_of_issue(self.document) if self.entries else None
        return {self.here.issue: year} if year else {}

    def validate(self) -> None:
        if self.entries:
            return
        if self.here.issue is None:
            # A home page, or a choice of years, only shows the way to the issues.
            leads_on = is_later_page(self.here.key) or any(link.key != self.here.key for link in self.links)
            if not (leads_on or self.followed_urls) or notice_error(self.document):
                self.refuse("it shows no issue or article")
        elif notice_error(self.document) or not (is_subpage(self.here.key) or self._looks_like_an_issue()):
            self.refuse("it lists no article, and does not look like an issue")

    def _looks_like_an_issue(self) -> bool:
        """Return True for an issue that is announced before it has articles."""
        names_an_issue = _NAMES_AN_ISSUE.search(self.title or "")
        return bool(names_an_issue or self.hints or any(link.issue for link in self.links))
