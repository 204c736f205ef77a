"""A page as a browser ends up showing it, parsed once for all who read it."""

from selectolax.lexbor import LexborHTMLParser

from moluch_crawler.extraction.nesting import PageTooComplex, exceeded_limit
from moluch_crawler.extraction.streaming import assemble

__all__ = ["Document", "PageTooComplex"]


class Document:
    """Readers share the tree, so none may change it."""

    def __init__(self, html: str, url: str) -> None:
        if limit := exceeded_limit(html):
            raise PageTooComplex(limit)
        self.html = html
        """As it came: only the tree has a streamed page's parts in their places."""
        self.url = url
        self.tree = LexborHTMLParser(html)
        self.interruption = assemble(self.tree, html)
        """If there is one, the page must give neither a record nor links."""
