"""The archive's links on a page, in page order, by the shape of their addresses alone."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from moluch_crawler.addresses.base import Address, Kind, origin_of, resolved, site_of
from moluch_crawler.addresses.queries import with_query_in
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.text import clean
from moluch_crawler.sources.moluch import archive
from moluch_crawler.sources.moluch.script_data import paths_in_scripts
from moluch_crawler.sources.reading import MAX_ANCHOR_LENGTH, PageLink
from moluch_crawler.text.folding import letters

_PAGER_TEXT = re.compile(
    r"\d{1,4}|[›»>→…]+|(?:далее|дальше|след|впер[её]д|(?:показать|загрузить) (?:ещ[её]|вс[её]|больше)"
    r"|все статьи|ещ[её]|next|more)\b.{0,20}",
    re.I,
)
_NO_ARTICLE = re.compile(r"/pdf\b|\.pdf\b|/publication/?$|^/(?:authors|orgs|keywords|conf|th|young)/", re.I)
_SHORTEST_TITLE = 20
_FEWEST_STRANGE = 3
# Menus hold most of a page's links, and they are absolute and lead elsewhere.
_CANDIDATES = 'a[href*="archive"], a[href]:not([href^="/"], [href*=":"], [href^="#"]), link[rel="next"][href]'


def links_on(document: Document) -> list[PageLink]:
    """One for each page linked to."""
    links: dict[str, PageLink] = {}
    for node, address in archive_links(document):
        text = clean(node.text())[:MAX_ANCHOR_LENGTH]
        link = links.setdefault(address.key, PageLink(address, text))
        # A picture or «Читать» may come before the title.
        if len(text) > len(link.text):
            link.text = text
    here = archive.locate(document.url)
    if not here or here.kind is not Kind.ISSUE:
        return list(links.values())
    for link in links.values():
        link.listed = link.address.kind is Kind.ARTICLE and link.address.issue == here.issue
    listed = [link.address for link in links.values() if link.listed]
    for address in _articles_in_scripts(document, here, listed):
        links.setdefault(address.key, PageLink(address, listed=True))
    return _without_idle_tabs(document, list(links.values()))


def _articles_in_scripts(document: Document, here: Address, listed: list[Address]) -> Iterator[Address]:
    """An issue's page may show a section's articles only on a click, from data that it carries for its script."""
    by_id = {each.key.rpartition("/")[2]: each.url for each in listed}
    for path in paths_in_scripts(document, here.site, here.issue or 0, by_id):
        address = archive.locate_article(origin_of(document.url), here.site, path)
        if address and address.issue == here.issue:
            yield address


def _without_idle_tabs(document: Document, links: list[PageLink]) -> list[PageLink]:
    """Where every section already stands on the page under its heading, tabs only filter it."""
    tabs = {letters(link.text) for link in links if archive.is_tab(link.address.key)}
    if len(tabs) < 2:
        return links
    headings = {letters(node.text()) for node in document.tree.css("h2, h3, h4") if not node.css_first("a")}
    shows_articles = any(link.address.kind is Kind.ARTICLE for link in links)
    is_whole = shows_articles and tabs <= headings
    return [link for link in links if not (is_whole and archive.is_tab(link.address.key))]


def strange_links(document: Document, here: Address, *, is_empty: bool) -> list[str]:
    """Links on an issue's page that read like articles' titles, and have addresses of no known shape."""
    origin, found = origin_of(document.url), {}
    aside = {node.mem_id for node in document.tree.css("nav a, header a, footer a, aside a")}
    for node in document.tree.css("a[href]"):
        url = _join(document.url, (node.attrs.get("href") or "").strip()).partition("#")[0]
        path = url.removeprefix(origin)
        if path == url or node.mem_id in aside or archive.locate(url) or _NO_ARTICLE.search(path):
            continue
        is_beneath = path.startswith(f"/archive/{here.issue}/")
        if len(clean(node.text())) >= _SHORTEST_TITLE and (is_beneath or is_empty):
            found[url] = is_beneath
    return list(found) if any(found.values()) or len(found) >= _FEWEST_STRANGE else []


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
                address.url = archive.at_origin(origin, address.url)
            yield node, address


def _listing(node: LexborNode, url: str, page_url: str) -> Address | None:
    text = node.text().strip()
    is_pager = node.attrs.get("rel") == "next" or bool(_PAGER_TEXT.fullmatch(text))
    is_in_a_tab_bar = node.attrs.get("role") == "tab"
    address = archive.locate(url, paging=is_pager or is_in_a_tab_bar)
    if address and not is_in_a_tab_bar and archive.may_be_first_page(address.key):
        # Where pages count from 0, `page=1` is the second, and the first page offers it as «2» or «next».
        here = archive.locate(page_url, paging=True)
        offered_as_next = is_pager and text != "1" and not (here and archive.is_later_page(here.key))
        if not offered_as_next or address.key.endswith("0"):
            address.key = archive.listing_key(address.site, address.issue)
    return address


def _join(base: str, href: str) -> str:
    try:
        return resolved(base, href)
    except ValueError:
        return base
