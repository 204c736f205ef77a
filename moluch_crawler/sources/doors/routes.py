"""Which addresses are a journal's own pages, and which lead nowhere new."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from moluch_crawler.addresses import ojs, web
from moluch_crawler.addresses.base import Address, origin_of, site_of
from moluch_crawler.sources.doors.homes import Home, Software, unscripted

ARCHIVE, ISSUE, ARTICLE = "issue/archive", "issue/view", "article/view"

_OJS_ROUTE = (
    r"(?P<locale>(?:/[a-z]{2}(?:[_@-]\w{2,8})?)?)/(?:article/(?:view|download|viewFile|viewArticle)/(?P<article>[^/]+)(?:/.*)?"
    r"|issue/view/(?P<issue>[^/]+(?:/showToc)?)/?|issue/archive(?P<page>/\d+)?/?)"
)
_OF_JOURNAL, _OF_PORTAL = re.compile(f"(?P<name>){_OJS_ROUTE}"), re.compile(f"(?P<name>/[^/]+){_OJS_ROUTE}")
_CURRENT_IN_PORTAL = re.compile(r"(/[^/]+)/issue/current/?")
_OLD_PAGER = re.compile(r"issuesPage=(\d+)")
_DEAD_END = re.compile(
    r"/(?:log-?(?:in|out)|sign-?(?:in|up)|register|wp-login|password-login|user|search|simple-search|discover"
    r"|set-?(?:locale|lang\w*)|citationstylelanguage|cite|export|bibtex|ris|print|feed|rss|atom|gateway|cart|share"
    r"|download|bitstreams?|galley|pdf|viewer|viewcontent|statistics|cgi|oai)(?:\.\w+)?(?:[/?]|$)"
    r"|[?&]q=(?![^&]*(?:/|%2F))"
    r"|[?&](?:query|search|print|replytocom|share|verb|format=(?:ris|bib\w*|pdf|rss|feed|endnote))(?:[=&]|$)",
    re.I,
)
_LOCALE_PARAMETER = re.compile(r"(?:lang|language|locale|locale-attribute|hl)=.*", re.I)
_LANGUAGE_NAME = re.compile(
    "en|eng|english|ru|rus|рус|русский|russian|deutsch|français|español|português|українська|қазақша|中文",
    re.I,
)
_INDEX_FILE = re.compile(r"/(?:index\.(?:html?|php))?$")
_REPOSITORY_ITEM = {
    Software.DSPACE: re.compile(r"/(?:handle/[\d.]+/\w+|items/[\w-]+)$"),
    Software.INVENIO: re.compile(r"/records?/[\w-]+$"),
}
_PAGER = re.compile(r"(?:page\w*|start|offset)[=/-]\d", re.I)
_NEXT = re.compile("next|older|далее|следующ", re.I)
_SLUG = re.compile(r"[^/?]*(?:[-_][^/?]*){2}$")


class Route(NamedTuple):
    url: str
    name: str
    """The same for all of the page's addresses, within its journal."""
    role: str | None = None
    """`ARCHIVE`, `ISSUE` or `ARTICLE`, where the address tells."""


def route_of(home: Home, address: Address, anchor: str = "") -> Route | None:
    """None for a page that is not the journal's, or leads nowhere new."""
    if address.site != site_of(home.url):
        return None
    if home.is_ojs:
        return ojs_route(home, address.url)
    name, root = _name_of(address.key), front_of(home).name
    if not f"{name}/".startswith((f"{root}/", f"{root}?")) or _DEAD_END.search(name[len(root) :]):
        return None
    return None if _LANGUAGE_NAME.fullmatch(anchor) else Route(address.url, name)


def item_route(home: Home, address: Address) -> Route | None:
    """An item that a part of a repository lists. Its address is not under that part's."""
    pattern = _REPOSITORY_ITEM.get(Software(home.software)) if home.software else None
    is_item = pattern and address.site == site_of(home.url) and pattern.search(address.key)
    return Route(address.url, _name_of(address.key)) if is_item else None


def record_route(home: Home, url: str) -> Route | None:
    """The page of a record that the journal's repository has given, if it is on the journal's site."""
    if home.is_ojs:
        return ojs_route(home, url)
    handle = re.fullmatch(r"https?://hdl\.handle\.net(/.+)", url)
    address = web.locate(f"{origin_of(home.url)}/handle{handle[1]}" if handle else url)
    return (
        Route(address.url, _name_of(address.key)) if address and address.site == site_of(home.url) else None
    )


def front_of(home: Home, url: str | None = None) -> Route:
    address = web.locate(f"{home.url}/")
    assert address
    return Route(url or home.at("" if urlsplit(home.url).path else "/"), _name_of(address.key))


def ojs_route(home: Home, url: str) -> Route | None:
    """By the path alone, as a sitemap or a record may name the host wrongly. A galley stands for its article."""
    parts, root = urlsplit(ojs.as_path(url)), unscripted(urlsplit(home.url).path)
    path = unscripted(parts.path)
    if not path.startswith(f"{root}/"):
        return None
    rest = path[len(root) :]
    if home.is_portal and (current := _CURRENT_IN_PORTAL.fullmatch(rest)):
        rest = f"{current[1]}/{ARCHIVE}"
    if not (found := (_OF_PORTAL if home.is_portal else _OF_JOURNAL).fullmatch(rest)):
        return None
    if found["article"] or found["issue"]:
        role = ARTICLE if found["article"] else ISSUE
        own = f"/{role}/{found['article'] or found['issue']}"
    else:
        old = _OLD_PAGER.search(parts.query)
        page = f"?{old[0]}" if old else found["page"] or ""
        role, own = ARCHIVE, f"/{ARCHIVE}{'' if page in ('/1', '?issuesPage=1') else page}"
    # Without its locale, each address would cost a redirect.
    return Route(home.at(found["name"] + found["locale"] + own), found["name"] + own, role)


def is_pager(name: str, anchor: str) -> bool:
    return bool(_PAGER.search(name) or _NEXT.match(anchor))


def shape_of(name: str) -> str:
    """The same for the addresses of one kind of page."""
    return re.sub(r"\d+", "#", name if "?" in name else _SLUG.sub("*", name))


def _name_of(key: str) -> str:
    path, _, query = key.partition("?")
    kept = "&".join(pair for pair in query.split("&") if pair and not _LOCALE_PARAMETER.fullmatch(pair))
    return _INDEX_FILE.sub("", path) + (f"?{kept}" if kept else "")
