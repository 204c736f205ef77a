"""A page, parsed once for all who read it."""

from selectolax.lexbor import LexborHTMLParser

from moluch_crawler.extraction.nesting import exceeded_limit


class PageTooComplex(Exception):
    """The page is past a stated limit. The message names it."""


class Document:
    """Readers share the tree, so none may change it."""

    def __init__(self, html: str, url: str) -> None:
        if limit := exceeded_limit(html):
            raise PageTooComplex(f"the page is too complex: {limit}")
        self.html = html
        self.url = url
        self.tree = LexborHTMLParser(html)
