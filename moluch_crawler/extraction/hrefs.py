"""Where a page's links lead."""

import re
from urllib.parse import urljoin

from w3lib.url import safe_url_string

from moluch_crawler.extraction.document import Document


def base_of(document: Document) -> str:
    """What the page's relative links start from."""
    node = document.tree.css_first("base[href]")
    try:
        base = urljoin(document.url, node.attrs.sget("href").strip()) if node else document.url
    except ValueError:
        return document.url
    return base if base.startswith(("http://", "https://")) else document.url


def absolute_address(document: Document, href: str) -> str | None:
    """Where a link leads, as a browser would ask for it; None unless that is on the web."""
    try:
        address = safe_url_string(urljoin(base_of(document), href.strip()), document.encoding)
    except ValueError:
        return None
    return address if re.fullmatch(r"https?://\S+", address) else None
