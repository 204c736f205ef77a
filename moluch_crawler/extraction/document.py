"""A page as a browser ends up showing it, parsed once for all who read it."""

from typing import Self

from selectolax.lexbor import LexborHTMLParser

from moluch_crawler.extraction.encoding import decode_page
from moluch_crawler.extraction.nesting import PageTooComplex, exceeded_limit
from moluch_crawler.extraction.streaming import assemble

__all__ = ["Document", "PageTooComplex"]


class Document:
    """Readers share the tree, so none may change it."""

    def __init__(self, html: str, url: str, encoding: str = "utf-8", *, in_utf8: bytes = b"") -> None:
        """`in_utf8` is the same text, if it is at hand: the parser need not then encode it."""
        if limit := exceeded_limit(html):
            raise PageTooComplex(limit)
        self.html = html
        """As it came: only the tree has a streamed page's parts in their places."""
        self.url = url
        self.encoding = encoding
        """That of its links' queries too."""
        self.tree = LexborHTMLParser(in_utf8 or html)
        self.interruption = assemble(self.tree, html)
        """If there is one, the page must give neither a record nor links."""

    @classmethod
    def of(cls, body: bytes, content_type: str | None, url: str) -> Self:
        html, encoding = decode_page(body, content_type)
        is_utf8 = encoding == "utf-8" and "\ufffd" not in html
        return cls(html, url, encoding, in_utf8=body if is_utf8 else b"")
