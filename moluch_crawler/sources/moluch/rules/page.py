"""One page of the site as lines of text, and where its title and its citation line stand among them."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import count, filterfalse, islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.text import same_title
from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.citation import Citation
from moluch_crawler.extraction.toolkit.gost import read_gost
from moluch_crawler.extraction.toolkit.lines import Line, read_lines, with_ancestors
from moluch_crawler.sources.moluch.rules import wording
from moluch_crawler.sources.moluch.rules.tags import SiteTags, links_to_an_article, value_of
from moluch_crawler.text.folding import letters

_MOST_CITATIONS = 20
_LINES_FROM_LABEL = 5
_LINES_IN_A_CARD = 12


class CitationLine(NamedTuple):
    at: int
    citation: Citation
    is_labelled: bool


def read_page(document: Document, tags: SiteTags) -> "Page":
    """Skips the menus above the heading, where the citation line shows that the heading is the title."""
    if tags.headings:
        page = Page(document, tags, start=tags.headings[0][0])
        if page.confirmed_citation and page.title_at is not None:
            return page
    return Page(document, tags)


class Page:
    """Every property is worked out on first use, so a page is read no further than its fields need."""

    def __init__(self, document: Document, tags: SiteTags, start: LexborNode | None = None) -> None:
        self.document = document
        self.tags = tags
        self.address = wording.ARTICLE_ADDRESS.search(document.url)
        self.article_body = next(iter(tags.with_itemprop("articleBody")), None)
        body = document.tree.body
        self._unread = read_lines(body, start) if body else iter(())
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

    def itemprop(self, name: str) -> list[str]:
        """The property's values, less those in the cards of other articles."""
        own = (element for element in self.tags.with_itemprop(name) if self.is_own(element))
        return [value for element in own if (value := value_of(element))]

    def is_own(self, element: LexborNode) -> bool:
        return not _is_in_a_card(element, self._own_elements)

    def citation_lines(self) -> Iterator[CitationLine]:
        label_at = None
        for index, line in self.lines():
            if labels.CITATION.match(line.text):
                label_at = index
            if "//" in line.text and (citation := read_gost(line.text, self.tags.titles)):
                labelled = label_at is not None and index - label_at <= _LINES_FROM_LABEL
                if labelled or wording.SITE_NAME.search(citation.journal):
                    yield CitationLine(index, citation, labelled)
                label_at = None

    @cached_property
    def confirmed_citation(self) -> CitationLine | None:
        """The citation line that gives the title that the page states."""
        titles = self.tags.titles
        lines = islice(self.citation_lines(), _MOST_CITATIONS if titles else 0)
        return next(
            (line for line in lines if any(same_title(line.citation.title, one) for one in titles)), None
        )

    @cached_property
    def citation_line(self) -> CitationLine | None:
        """The article's own, as against those in its references and in other articles' cards."""
        lines = filterfalse(self._cites_another_article, islice(self.citation_lines(), _MOST_CITATIONS))
        return self.confirmed_citation or next(lines, None)

    @cached_property
    def citation(self) -> Citation | None:
        return self.citation_line.citation if self.citation_line else None

    @cached_property
    def title_at(self) -> int | None:
        """Which line shows the title. Breadcrumbs may show it first, and the body again."""
        end = self.citation_line.at if self.citation_line else None
        for title in ([self.citation.title] if self.citation else []) + self.tags.titles:
            shown = []
            for index, line in islice(self.lines(), end):
                if same_title(line.text, title):
                    if line.block.tag == "h1":
                        return index
                    shown.append(index)
            if shown:
                return shown[-1 if self.citation_line else 0]
        return None

    @cached_property
    def around(self) -> tuple[list[int], list[int]]:
        """The ids of the elements that hold the title, and of those that hold the citation line, innermost first."""
        places = (self.title_at, self.citation_line.at if self.citation_line else None)
        title, citation = ([] if at is None else list(with_ancestors(self._lines[at].block)) for at in places)
        return [node.mem_id for node in title], [node.mem_id for node in citation]

    @cached_property
    def _own_elements(self) -> set[int]:
        return set().union(*self.around, [self.article_body.mem_id] if self.article_body else [])

    def _cites_another_article(self, line: CitationLine) -> bool:
        before = self._lines[: line.at]
        card = before[-_LINES_IN_A_CARD:]
        if any(wording.OTHER_ARTICLES_LABEL.match(other.text) for other in card):
            return True
        if line.is_labelled and self.address and cited_address(line.citation)[1] == self.address[2]:
            return False
        title = letters(line.citation.title)
        showing_title = [other for other in card if letters(other.text).startswith(title)]
        if showing_title and all(other.setting.link for other in showing_title):
            return True
        if line.is_labelled:
            return False
        around_headings = {
            node.mem_id for element, _ in self.tags.headings for node in with_ancestors(element)
        }
        return any(wording.REFERENCES_LABEL.match(other.text) for other in before) or bool(
            around_headings and _is_in_a_card(self._lines[line.at].block, around_headings)
        )


def cited_address(citation: Citation) -> tuple[str, ...]:
    """The issue and the article's id in its URL, or two empty strings."""
    found = re.search(r"/archive/(\d+)/(\d+)", citation.tail)
    return found.groups() if found else ("", "")


def _is_in_a_card(element: LexborNode, own_elements: set[int]) -> bool:
    """The branch of the page that holds it, apart from the article's own, links to an article."""
    branch = None
    for node in with_ancestors(element):
        if node.mem_id in own_elements or node.tag in ("body", "head"):
            break
        branch = node
    return branch is not None and links_to_an_article(branch)
