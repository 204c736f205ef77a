"""The archive's links on a page, in page order, by the shape of their addresses alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urljoin

from selectolax.lexbor import LexborNode

from moluch_crawler.addresses.base import Address, Kind, origin_of, site_of
from moluch_crawler.addresses.queries import with_query_in
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.text import clean
from moluch_crawler.sources.moluch import archive
from moluch_crawler.sources.reading import MAX_ANCHOR_LENGTH

_PAGER_TEXT = re.compile(
    r"\d{1,4}|[›»>→…]+|(?:далее|дальше|след|впер[её]д|показать ещ[её]|ещ[её]|next|more)\b.{0,20}", re.I
)
_QUOTED_PATH = re.compile(r"""["'](/archive/\d+/\d+/?)\\?["']""")
# Menus hold most of a page's links, and they are absolute and lead elsewhere.
_CANDIDATES = 'a[href*="archive"], a[href]:not([href^="/"], [href*=":"], [href^="#"]), link[rel="next"][href]'


class ArchiveLink(NamedTuple):
    address: Address
    text: str


def links_on(document: Document) -> list[ArchiveLink]:
    """One for each page linked to."""
    links: dict[str, ArchiveLink] = {}
    for node, address in archive_links(document):
        text = clean(node.text())[:MAX_ANCHOR_LENGTH]
        first = links.setdefault(address.key, ArchiveLink(address, text))
        # A picture or «Читать» may come before the title.
        if len(text) > len(first.text):
            links[address.key] = ArchiveLink(first.address, text)
    for address in _articles_in_scripts(document):
        links.setdefault(address.key, ArchiveLink(address, ""))
    return list(links.values())


def _articles_in_scripts(document: Document) -> Iterator[Address]:
    """An issue's page may show a section's articles only on a click, from data that it carries for its script."""
    here = archive.locate(document.url)
    if here and here.kind is Kind.ISSUE:
        origin = origin_of(document.url)
        for script in document.tree.css("script"):
            for path in _QUOTED_PATH.findall(script.text().replace("\\/", "/")):
                address = archive.locate_article(origin, here.site, path)
                if address and address.issue == here.issue:
                    yield address


def archive_links(document: Document) -> Iterator[tuple[LexborNode, Address]]:
    """Links to an alias of the host are asked of the page's own; the path is left as the page gives it."""
    origin, site = origin_of(document.url), site_of(document.url)
    base_node = document.tree.css_first("head base[href]")
    base = _join(document.url, base_node.attributes["href"] or "") if base_node else document.url
    base_origin = origin if base == document.url else origin_of(base)
    for node in document.tree.css(_CANDIDATES):
        href = (node.attrs.get("href") or "").strip()
        if base_origin == origin and (article := archive.locate_article(origin, site, href)):
            yield node, article
            continue
        url = _join(base, with_query_in(document.encoding, href))
        address = archive.locate(url)
        if address and address.kind is not Kind.ARTICLE:
            address = _listing(node, url, document.url)
        if address and address.site == site:
            if not address.url.startswith(f"{origin}/"):
                address.url = origin + address.url.removeprefix(origin_of(address.url))
            yield node, address


def _listing(node: LexborNode, url: str, page_url: str) -> Address | None:
    text = node.text().strip()
    is_pager = node.attrs.get("rel") == "next" or bool(_PAGER_TEXT.fullmatch(text))
    address = archive.locate(url, paging=is_pager)
    if address and archive.may_be_first_page(address.key):
        # Where pages count from 0, `page=1` is the second, and the first page offers it as «2» or «next».
        here = archive.locate(page_url, paging=True)
        offered_as_next = is_pager and text != "1" and not (here and archive.is_later_page(here.key))
        if not offered_as_next or address.key.endswith("0"):
            address.key = archive.listing_key(address.site, address.issue)
    return address


def _join(base: str, href: str) -> str:
    try:
        return urljoin(base, href)
    except ValueError:
        return base
