"""The page objects of `scrapy crawl journal`: an OAI-PMH response, a sitemap, or a page of an unknown layout."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from moluch_crawler.errors import PageFailed
from moluch_crawler.extraction import publishers
from moluch_crawler.extraction.document import base_of
from moluch_crawler.extraction.hints import EMPTY, ListingHints, hints_on
from moluch_crawler.extraction.layout.records import Role, own_article, printed_articles
from moluch_crawler.extraction.layout.site_pages import SitePages
from moluch_crawler.extraction.oai.additions import Addition, with_additions
from moluch_crawler.extraction.oai.answers import Answer, read_answer
from moluch_crawler.extraction.oai.markup import NotOai
from moluch_crawler.extraction.pages import Download, PageObject, WebPage
from moluch_crawler.extraction.platforms import Home, home_of, is_oai_request, shape_of
from moluch_crawler.extraction.publishers.page import Page as PublisherPage
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.extraction.sitemaps import SitemapPage
from moluch_crawler.extraction.software import Software, software_of
from moluch_crawler.extraction.teasers import checksum_of, teasers_of
from moluch_crawler.extraction.text import read_lines, same_title
from moluch_crawler.record import FULL_TEXT_FIELDS, ISSUE_PAGE
from moluch_crawler.utils.pagers import is_pager
from moluch_crawler.utils.text import letters
from moluch_crawler.utils.urls import PageLink, ojs_as_path, page_link, resolve_link, site_of

_OAI_ROOT = re.compile(rb"<(?:\w+:)?OAI-PMH[\s>]")
_SITEMAP = re.compile(rb"\A\x1f\x8b|\A(?:\xef\xbb\xbf)?\s*https?://|<(?:\w+:)?(?:urlset|sitemapindex)[\s>]")
_OJS_ARTICLE = re.compile(r"/article/view/[^/]+(?:/version/\d+)?/?$")
_LOGIN = re.compile(r"[/-](?:log|sign)[-_]?in(?:\.\w+|/\w*)?$", re.I)
_TITLE_TAGS = "meta[name$=citation_title], meta[name='DC.Title' i], meta[name='eprints.title']"
_AUTHOR_TAGS = "meta[name*=citation_author], meta[name^='DC.Creator' i], meta[name^='eprints.creators']"
_HEAD_BYTES, _LONGEST_LABEL = 4096, 80
_RANGE = re.compile(
    r"(?<![\d.])(?<!\. )(\d{1,6}) ?(?:[-–—]|to|по) ?(\d{1,6}) "
    r"(?:of|из|з|de|von|sur|di|z|dari) (\d{1,6})(?!\d|[.,]\d| \d)",
    re.I,
)
_SCRIPT_CONTAINERS = "#app, #root, #__next, #__nuxt, app-root, ds-app, [ng-view], [data-reactroot]"
_FEWEST_WORDS_OF_AN_ENTRY = 3


def any_journal_page_class(download: Download) -> type[PageObject]:
    """Choose the page object by the start of the body, since servers often send a wrong Content-Type."""
    if is_oai_request(download.url) or _OAI_ROOT.search(download.body, 0, _HEAD_BYTES):
        return OaiPage
    return SitemapPage if _SITEMAP.search(download.body, 0, _HEAD_BYTES) else AnyJournalPage


class OaiPage(PageObject):
    """A response of an OAI-PMH endpoint."""

    why_no_article = "it is an answer of OAI-PMH with no record"

    @cached_property
    def answer(self) -> Answer:
        try:
            return read_answer(self.download.body, self.download.content_type, self.url)
        except NotOai as error:
            raise PageFailed(str(error)) from None

    @property
    def is_read(self) -> bool:
        return "answer" in vars(self)

    @property
    def extractions(self) -> list[Extraction]:
        return [entry.extraction for entry in self.answer.entries if entry.extraction]

    def validate(self) -> None:
        _ = self.answer

    def add(self, additions: Mapping[str, Addition]) -> None:
        """Complete the records with the additions that earlier responses gave."""
        entries = (
            replace(
                each, extraction=with_additions(each.extraction, additions, full_text=self.options.full_text)
            )
            if each.extraction and additions
            else each
            for each in self.answer.entries
        )
        self.answer = replace(self.answer, entries=tuple(entries))


class AnyJournalPage(WebPage):
    """Any HTML page of a journal. By itself it can only be an article. Its role may make it more, or less."""

    role: Role | None = None

    @cached_property
    def software(self) -> Software | None:
        return software_of(self.document)

    @cached_property
    def _has_title_tag(self) -> bool:
        return self.document.tree.css_first(_TITLE_TAGS) is not None

    @cached_property
    def _own_article(self) -> Extraction | None:
        """The record that the rules for a single page give."""
        article = self.article
        if not article and self._has_title_tag and _is_ojs_article(self.url):
            article = self._unsigned_article()
        if article and (url := self._permanent_url()):
            article.record["url"], article.rules["url"] = url, "permanent URL"
        return article

    @cached_property
    def extractions(self) -> list[Extraction]:
        role, article, full_text = self.role, self._own_article, self.options.full_text
        if role and not role.is_article:
            self.why_no_article = (
                self.why_no_article or "the site's other pages show that it is no article's own"
            )
            return printed_articles(self.document, role, full_text=full_text)
        # A journal that has its own spider has its own rules.
        if role and not (
            article and (article.record["source"] != "web" or not role.adds_to(self.found["record"]))
        ):
            selected = self.options.selectors_for(self.url).select(self.document)
            learnt = own_article(self.document, role, selected, full_text=full_text)
            self.refuse_if_garbled(learnt.record)
            # Tags that were copied from another article's page have that page's URL too.
            if article and (self.is_sure or same_title(article.record["title"], learnt.record["title"])):
                learnt.record["url"] = article.record["url"]
                learnt = replace(article, record=learnt.record, rules=learnt.rules)
            return [learnt]
        return [article] if article else []

    def take(self, role: Role) -> None:
        """Read the page in this role from now on."""
        self.role = role
        for name in ("extractions", "hints", "_inspection"):
            vars(self).pop(name, None)

    @cached_property
    def found(self) -> dict[str, Any]:
        """What the learner needs of the record that the page gives by itself, as JSON."""
        record: Mapping[str, Any] = self._own_article.record if self._own_article else {}
        filled = {name: value for name, value in record.items() if value and name not in FULL_TEXT_FIELDS}
        # A template may put the journal's name into a title tag on every page.
        has_tags = self._has_title_tag and self.document.tree.css_first(_AUTHOR_TAGS) is not None
        return {"record": filled, "is_tagged": bool(filled) and (has_tags or filled["source"] != "web")}

    @cached_property
    def is_sure(self) -> bool:
        """Whether tags describe the page's article, and the page shows their title, so that they are not stale."""
        root = self.document.tree.root
        return bool(
            self.found["is_tagged"]
            and root
            and letters(self.found["record"]["title"]) in letters(root.text())
        )

    @property
    def needs_its_role(self) -> bool:
        """Whether the page is read by the site's learnt layout. The URLs and tags of OJS say what its pages are."""
        return not self.home().is_ojs

    def show_to(self, site: SitePages, name: str, found: Mapping[str, Any]) -> None:
        """Add the page to those from which the layout is learnt. `found` is passed so that no rule runs twice."""
        selectors = self.options.selectors_for(self.url)
        site.add(name, self.document, found["record"], is_tagged=found["is_tagged"], selectors=selectors)

    @property
    def is_article(self) -> bool:
        """Whether the page is one article's own."""
        return bool(self.extractions) and self.extractions[0].record["source"] != ISSUE_PAGE

    @property
    def is_login_form(self) -> bool:
        """Whether the page is there only to ask for a password. Many other pages have such a form at their side."""
        return is_login_url(self.url) and self.document.tree.css_first("input[type=password i]") is not None

    @cached_property
    def canonical(self) -> PageLink | None:
        # The journal's routes say which URLs are one page.
        return None

    @property
    def range(self) -> tuple[int, int, int] | None:
        """The part of a longer list that the page says it shows, as in "1-25 of 27"."""
        body = self.document.tree.body
        texts = (line.text for line in read_lines(body) if len(line.text) < _LONGEST_LABEL) if body else ()
        stated = (tuple(map(int, found.groups())) for found in map(_RANGE.search, texts) if found)
        return next(
            ((first, last, total) for first, last, total in stated if 0 < first <= last <= total), None
        )

    def teasers(self, key_of: Callable[[PageLink], str | None]) -> dict[str, int]:
        """Return a checksum of the entry around each link that may be a title, by the key of its page."""
        document, base = self.document, base_of(self.document)
        nodes = (node for node in document.tree.css("a[href]") if " " in node.text().strip())
        links = ((node, resolve_link(base, node.attrs.sget("href"), document.encoding)) for node in nodes)
        keyed = [(node, key) for node, link in links if link and (key := key_of(link))]
        texts = {key: node.text() for node, key in reversed(keyed)}
        return {key: checksum_of(texts[key] + teaser) for key, teaser in teasers_of(keyed).items()}

    def home(self) -> Home:
        """Work out from this page where its journal lies on the host."""
        root = self.document.tree.root
        language = (root.attrs.sget("lang") if root else "")[:2].lower()
        return home_of(self.url, self.software, self.links, is_article=self.is_article, language=language)

    @cached_property
    def _inspection(self) -> ListingHints:
        if self.is_article or self.software is Software.OJS:
            return ListingHints([], None)
        document, base = self.document, base_of(self.document)
        own = [link for link in self.links if link.site == site_of(self.url)]
        entries = set() if self.extractions else _likely_entries(own)
        shown = len(self.extractions) or len(entries)
        if not shown and any(not node.text().strip() for node in document.tree.css(_SCRIPT_CONTAINERS)):
            return ListingHints([EMPTY], None)
        has_pager = any(is_pager(link.key, link.text) for link in own)
        hints, stated = hints_on(
            document,
            shown,
            lambda href: getattr(resolve_link(base, href, document.encoding), "key", None) in entries,
            is_paged=has_pager,
            has_pager=has_pager,
            lists_articles=True,
        )
        # The entries are a guess, so a stated count that is only a little higher is left to the checks.
        states_far_more = stated and 0 < 3 * shown < 2 * stated
        return ListingHints([hint for hint in hints if states_far_more or hint.is_about_a_script], stated)

    def _unsigned_article(self) -> Extraction | None:
        """Read an editorial or an obituary, which OAI-PMH would give too."""
        selected = self.options.selectors_for(self.url).select(self.document)
        page = PublisherPage(self.document, publishers.RULES, selected)
        return Extraction(*page.record("web", full_text=self.options.full_text)) if page.title else None

    def _permanent_url(self) -> str | None:
        """Return the URL that OJS gives by OAI-PMH, so that all strategies lead to one record."""
        tag = self.document.tree.css_first("meta[name=citation_abstract_html_url]")
        named = page_link(tag.attrs.sget("content")) if tag and _is_ojs_article(self.url) else None
        is_own = named and named.site == site_of(self.url) and _is_ojs_article(named.url)
        return re.sub(r"/version/\d+/?$", "", named.url) if named and is_own else None


def is_login_url(url: str) -> bool:
    return bool(_LOGIN.search(ojs_as_path(url).partition("?")[0]))


def _is_ojs_article(url: str) -> bool:
    return bool(_OJS_ARTICLE.search(ojs_as_path(url)))


def _likely_entries(links: Sequence[PageLink]) -> set[str]:
    """Return the keys of the links of that URL shape whose texts have the most words."""
    by_shape: defaultdict[str, list[PageLink]] = defaultdict(list)
    for link in links:
        path = link.key.partition("/")[2]
        if (shape := shape_of(path)) != path:
            by_shape[shape].append(link)

    def words(alike: list[PageLink]) -> int:
        return sum(count for link in alike if (count := len(link.text.split())) >= _FEWEST_WORDS_OF_AN_ENTRY)

    best = max(by_shape.values(), key=words, default=[])
    return {link.key for link in best} if words(best) else set()
