"""What a page states in its meta tags, its microdata and its headings."""

import re
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode

from moluch_crawler.extraction.text import clean
from moluch_crawler.extraction.toolkit.lines import text_of
from moluch_crawler.extraction.toolkit.tags import Tags
from moluch_crawler.sources.moluch.rules import wording

_MOST_HEADINGS = 20
_MOST_VALUES = 200
_SITE = (
    r"(?:(?:научн\w+ |международн\w+ ){0,2}(?:статья (?:в журнале|из журнала) |журнал |издательство )?"
    r"\W?молодой уч[её]ный\W?|moluch\.ru)"
)
_SITE_NAME_AT_AN_END = re.compile(
    rf"^{_SITE} ?[|—–·:-] | (?:[|—–·•/-]|::) (?:{_SITE}(?:$| ?[|—–·№,-])|статья в журнале).*", re.IGNORECASE
)
_LOGO = re.compile(
    rf"{_SITE}(?:\W*(?:международный |научный )+журнал)?\W*|(?:международный |научный )+журнал", re.IGNORECASE
)


class SiteTags(Tags):
    def __init__(self, tree: LexborHTMLParser, selected_title: str | None) -> None:
        super().__init__(tree)
        self.selected_title = selected_title

    def with_itemprop(self, name: str) -> list[LexborNode]:
        return self._itemprops.get(name, [])[:_MOST_VALUES]

    @cached_property
    def headings(self) -> list[tuple[LexborNode, str]]:
        """Each ``h1`` that is not the site's logo, with its text."""
        found = ((element, text_of(element)) for element in self._tree.tags("h1")[:_MOST_HEADINGS])
        return [(element, text) for element, text in found if text and not _LOGO.fullmatch(text)]

    @cached_property
    def headline(self) -> str | None:
        """Cards of other articles may have one too, but not as the page's heading."""
        for element in self.with_itemprop("headline"):
            parent = element.parent or element
            if "h1" in (element.tag, parent.tag) or not (self.headings or links_to_an_article(parent)):
                text = value_of(element)
                return text if text and not _LOGO.fullmatch(text) else None
        return None

    @cached_property
    def window_titles(self) -> list[str]:
        """What the page is called in a link's preview and in the browser's tab, without the site's name."""
        titles = [self.text("og:title", "twitter:title"), self.window_title]
        bare = (_SITE_NAME_AT_AN_END.sub("", title) for title in titles if not _LOGO.fullmatch(title))
        return [title for title in bare if title]

    @cached_property
    def titles(self) -> list[str]:
        headings = (text for _, text in self.headings)
        titles = (
            self.selected_title,
            self.headline,
            *headings,
            self.text("citation_title"),
            *self.window_titles,
        )
        return list(dict.fromkeys(filter(None, titles)))

    @cached_property
    def _itemprops(self) -> dict[str, list[LexborNode]]:
        elements: dict[str, list[LexborNode]] = {}
        for element in self._tree.css("[itemprop]"):
            for name in element.attrs.sget("itemprop").split():
                elements.setdefault(name, []).append(element)
        return elements


def value_of(element: LexborNode) -> str:
    """The value of a microdata property."""
    attributes = element.attrs
    return clean(attributes.sget("content") or attributes.sget("datetime")) or text_of(element)


def links_to_an_article(element: LexborNode) -> bool:
    links = element.css("a[href*='/archive/']")
    return any(wording.ARTICLE_ADDRESS.search(link.attrs.sget("href")) for link in links)
