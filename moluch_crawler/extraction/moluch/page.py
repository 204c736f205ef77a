"""One page of the site: its meta tags and lines, and where its title and citation stand among them."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import count, islice

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.lines import Line, read_lines, text_of
from moluch_crawler.extraction.moluch import wording
from moluch_crawler.extraction.moluch.citation import Citation, parse_citation
from moluch_crawler.extraction.moluch.wording import comparable
from moluch_crawler.extraction.text import clean

_SITE = r"(?:(?:научн\w+ |международн\w+ )*(?:статья (?:в журнале|из журнала) |журнал |издательство )?\W?молодой уч[её]ный\W?|moluch\.ru)"
_SITE_SUFFIX = re.compile(
    rf" (?:[|—–·•/-]|::) (?:{_SITE}(?:$| ?[|—–·№,-].*)|статья в журнале.*)", re.IGNORECASE
)
_SITE_PREFIX = re.compile(rf"{_SITE}(?:$| ?[|—–·:-] )", re.IGNORECASE)
_LOGO = re.compile(rf"{_SITE}(?:\W*(?:международный |научный )+журнал)?\W*", re.IGNORECASE)
_MOST_CANDIDATES = 20


class Page:
    """Every property is worked out on first use, so a page is read no further than its fields need."""

    def __init__(self, document: Document) -> None:
        self.document = document
        body = document.tree.body
        self._unread = read_lines(body) if body else iter(())
        self._lines: list[Line] = []

    def lines(self, start: int = 0) -> Iterator[tuple[int, Line]]:
        for index in count(start):
            while index >= len(self._lines):
                line = next(self._unread, None)
                if line is None:
                    return
                self._lines.append(line)
            yield index, self._lines[index]

    def line(self, index: int) -> Line:
        return self._lines[index]

    def meta(self, *names: str) -> str | None:
        """The first of these tags that is not blank."""
        return next((value for name in names for value in self.all_meta(name)), None)

    def all_meta(self, name: str) -> list[str]:
        contents = (clean(tag.attrs.sget("content")) for tag in self._meta_tags.get(name, ()))
        return [content for content in contents if content]

    def has_meta(self, name: str) -> bool:
        return name in self._meta_tags

    def itemprop(self, name: str) -> list[str]:
        """The property's values, less those in the cards of other articles."""
        elements = self._itemprops.get(name, [])[: _MOST_CANDIDATES * 5]
        return [value for element in elements if self.is_own(element) and (value := _value_of(element))]

    @cached_property
    def article_body(self) -> LexborNode | None:
        return next(iter(self._itemprops.get("articleBody", ())), None)

    @cached_property
    def headline(self) -> str | None:
        """Cards of other articles may have one too, but theirs are links."""
        for element in self._itemprops.get("headline", [])[:_MOST_CANDIDATES]:
            if element.tag == "h1" or not _links_to_article(element.parent or element):
                return _value_of(element) or None
        return None

    @cached_property
    def headings(self) -> list[str]:
        """The text of each ``h1`` that is not the site's logo."""
        texts = map(text_of, self.document.tree.tags("h1")[:_MOST_CANDIDATES])
        return [text for text in texts if text and not _LOGO.fullmatch(text)]

    @cached_property
    def scholarly_title(self) -> str | None:
        return self.meta("citation_title", "eprints.title", "dc.title")

    @cached_property
    def window_titles(self) -> list[str]:
        """What the page is called in a link preview and in the browser's tab, without the site's name."""
        element = self.document.tree.css_first("title:not(svg title)")
        titles = [self.meta("og:title", "twitter:title") or "", clean(element.text()) if element else ""]
        bare = (_without_site_name(title) for title in titles)
        return [title for title in bare if title and not _LOGO.fullmatch(title)]

    @cached_property
    def stated_titles(self) -> list[str]:
        titles = (self.headline, *self.headings, self.scholarly_title, *self.window_titles)
        return list(dict.fromkeys(filter(None, titles)))

    @cached_property
    def address(self) -> re.Match[str] | None:
        """The issue and the id in the page's address."""
        return wording.ARTICLE_ADDRESS.search(self.document.url)

    def citations(self) -> Iterator[tuple[int, Citation, bool]]:
        """Each citation line, with its position and whether the site labels it as one."""
        label_at = None
        for index, line in self.lines():
            if wording.CITATION_LABEL.match(line.text):
                label_at = index
            if citation := parse_citation(line.text, self.stated_titles):
                labelled = label_at is not None and index - label_at <= 5
                if labelled or wording.SITE_NAME.search(citation.journal):
                    yield index, citation, labelled
                label_at = None

    @cached_property
    def confirmed_citation(self) -> tuple[int, Citation] | None:
        """The citation line that gives the page's own title."""
        titles = set(map(comparable, self.stated_titles))
        found = (
            (at, citation) for at, citation, _ in self.citations() if comparable(citation.title) in titles
        )
        return next(found, None)

    @cached_property
    def placed_citation(self) -> tuple[int, Citation] | None:
        """The article's own citation line, as against those in its references and in other articles' cards."""
        if self.confirmed_citation:
            return self.confirmed_citation
        for index, citation, labelled in self.citations():
            if self.address and citation.article_id == self.address[2] and labelled:
                return index, citation
        for index, citation, labelled in islice(self.citations(), _MOST_CANDIDATES):
            if not self._is_in_a_list(index, citation, labelled):
                return index, citation
        return None

    @cached_property
    def citation(self) -> Citation | None:
        if self.placed_citation:
            return self.placed_citation[1]
        return parse_citation(self.meta("eprints.citation") or "", self.stated_titles)

    @cached_property
    def title_at(self) -> int | None:
        """The position of the line that shows the title: a heading, else the last before the citation."""
        end = self.placed_citation[0] if self.placed_citation else None
        cited = [self.citation.title] if self.citation else []
        for title in (*cited, *self.stated_titles):
            wanted = comparable(title)
            found = None
            for index, line in islice(self.lines(), end):
                if (
                    len(line.text) >= len(wanted)
                    and len(line.text) < 2 * len(title)
                    and comparable(line.text) == wanted
                ):
                    if line.block.tag == "h1":
                        return index
                    if found is None or not self._has_byline_between(found, index):
                        found = index
            if found is not None:
                return found
        return None

    def _has_byline_between(self, start: int, end: int) -> bool:
        """A title is shown first in the breadcrumbs, and again where the body opens."""
        return end - start > 2

    def _is_in_a_list(self, index: int, citation: Citation, labelled: bool) -> bool:
        before = self._lines[:index]
        title = comparable(citation.title)
        if any(line.link is not None and comparable(line.text) == title for line in before[-12:]):
            return True
        if not labelled and any(wording.REFERENCES_LABEL.match(line.text) for line in before):
            return True
        return (
            not self.is_own(self._lines[index].block, beside=self._heading_ancestors)
            if not labelled
            else any(wording.OTHER_ARTICLES_LABEL.match(line.text) for line in before[-12:])
        )

    @cached_property
    def _meta_tags(self) -> dict[str, list[LexborNode]]:
        tags: dict[str, list[LexborNode]] = {}
        for tag in self.document.tree.tags("meta"):
            attributes = tag.attrs
            tags.setdefault((attributes.get("name") or attributes.sget("property")).lower(), []).append(tag)
        return tags

    @cached_property
    def _itemprops(self) -> dict[str, list[LexborNode]]:
        elements: dict[str, list[LexborNode]] = {}
        for element in self.document.tree.css("[itemprop]"):
            for name in element.attrs.sget("itemprop").split():
                elements.setdefault(name, []).append(element)
        return elements

    @cached_property
    def _heading_ancestors(self) -> set[int]:
        return {
            node.mem_id
            for heading in self.document.tree.tags("h1")[:_MOST_CANDIDATES]
            for node in ancestors(heading)
        }

    @cached_property
    def spine(self) -> set[int]:
        """The elements that hold the title or the citation line."""
        places = (self.title_at, self.placed_citation[0] if self.placed_citation else None)
        return {node.mem_id for at in places if at is not None for node in ancestors(self._lines[at].block)}

    def is_own(self, element: LexborNode, beside: set[int] | None = None) -> bool:
        spine = self.spine if beside is None else beside
        branch = None
        for node in ancestors(element):
            if node.mem_id in spine or node.tag in ("body", "head"):
                break
            if self.article_body is not None and node.mem_id == self.article_body.mem_id:
                return True
            branch = node
        return branch is None or not _links_to_article(branch)


def ancestors(element: LexborNode) -> Iterator[LexborNode]:
    """The element itself, then each one around it."""
    node: LexborNode | None = element
    while node is not None and node.is_element_node:
        yield node
        node = node.parent


def _links_to_article(element: LexborNode) -> bool:
    links = element.css("a[href*='/archive/']")
    return any(wording.ARTICLE_ADDRESS.search(link.attrs.sget("href")) for link in links)


def _value_of(element: LexborNode) -> str:
    attributes = element.attrs
    return clean(attributes.sget("content") or attributes.sget("datetime")) or text_of(element)


def _without_site_name(title: str) -> str:
    if prefix := _SITE_PREFIX.match(title):
        title = title[prefix.end() :]
    suffix = _SITE_SUFFIX.search(title)
    return title[: suffix.start()] if suffix else title
