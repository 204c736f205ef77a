"""Works out where a journal is on its host, and which URLs are its pages or endpoints."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from posixpath import splitext
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from moluch_crawler.extraction.oai.requests import endpoint_of, set_of
from moluch_crawler.extraction.software import Platform, Software
from moluch_crawler.utils.urls import (
    PageLink,
    handle_in,
    ojs_as_path,
    ojs_as_query,
    ojs_in_form_of,
    origin_of,
    page_link,
    site_of,
)

_OJS_PAGES = "about|announcement|article|gateway|index|information|issue|login|oai|search|sitemap|user"
_OJS_BY_SCRIPT = re.compile(r".*?/index\.php/[^/]+")
_OJS_ISSUES = re.compile(r"(.*)/issue/(?:archive|current|view/[^/]+)/?")
_OJS_CONTENT = re.compile(r"([^?]*)/(?:article|issue)/(?:view\w*|download)/")
_COPIED_OJS = re.compile(r"/(?:issue/(?:archive|current)|(?:issue|article)/view/\d+)\.html$")
_OJS_OWN_PAGE = re.compile(rf"/(?:{_OJS_PAGES})(?:/.*)?$")
_PART_OF_A_JOURNAL = re.compile(
    r"(?:ar[ck]?hi[vw]\w*|issues?|articles?|papers?|volumes?|contents?|current|about|contacts?|authors?|abstracts?"
    r"|editorial[\w-]*|nomera?|vypusk\w*|stat[iy]\w*|toc|(?:vol|volume|issue|iss|no|tom)[-_]?\d.*|(?:19|20)\d\d(?:\D.*)?)"
    r"|.*\.(?:s?html?|php|aspx?|jsp)",
    re.I,
)
_ISSUE_WORDS = re.compile("ar[ck]?hi[vw]|issue|volume|nomer|vypusk|архив|выпуск|номер", re.I)
_LONGEST_LABEL = 30

ARCHIVE, ISSUE, ARTICLE = "issue/archive", "issue/view", "article/view"

_OJS_ROUTE = (
    r"(?P<locale>(?:/[a-z]{2}(?:[_@-]\w{2,8})?)?)/(?:article/(?:view|download|viewFile|viewArticle)/(?P<article>[^/]+)(?:/.*)?"
    r"|issue/view/(?P<issue>[^/]+(?:/showToc)?)/?|issue/archive(?P<page>/\d+)?/?)"
)
_JOURNAL_ROUTE, _PORTAL_ROUTE = (
    re.compile(f"(?P<name>){_OJS_ROUTE}"),
    re.compile(f"(?P<name>/[^/]+){_OJS_ROUTE}"),
)
_CURRENT_IN_PORTAL = re.compile(r"(/[^/]+)/issue/current/?")
_OLD_PAGER = re.compile(r"issuesPage=(\d+)")
_DEAD_END = re.compile(
    r"/(?:log-?(?:in|out)|sign-?(?:in|up)|register|wp-login|password-login|user|simple-search|discover"
    # Blogger keeps its listings under /search.
    r"|search(?!/label/|\?updated-max=)"
    r"|set-?(?:locale|lang\w*)|citationstylelanguage|cite|export|bibtex|ris|feed|rss|atom|gateway|cart|share"
    r"|download|bitstreams?|galley|pdf|viewer|viewcontent|statistics|cgi|oai)(?:\.\w+)?(?:[/?]|$)"
    # Law reviews keep their issues under /print.
    r"|[^/]/print(?:\.\w+)?/?(?:\?|$)|/print/\d+/?$"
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
_SLUG = re.compile(r"[^/?]*(?:[-_][^/?]*){2}$")
_ANY_ENDPOINT = tuple(path for each in Software for path in each.platform.endpoints)
_ENDPOINT_ENDING = re.compile(rf"(?:{'|'.join(path.rstrip('/') for path in _ANY_ENDPOINT)})/?$")


@dataclass(frozen=True, slots=True)
class Home:
    """Describes where a journal is. It is stored as JSON, so its field names cannot change."""

    url: str
    """This has no trailing slash. The journal is everything under it."""
    software: str | None = None
    is_portal: bool = False
    """This says that the URL is the front page of an OJS host, all of whose journals are harvested."""
    endpoints: Sequence[str] = ()
    """These are the possible OAI-PMH endpoints, the likeliest first."""
    sets: Sequence[str] = ()
    """If the journal is one part of its repository, these are the possible names of its OAI-PMH set."""
    has_queries: bool = False
    """This says whether OJS writes its URLs as `index.php?journal=NAME`. `url` is a path even so."""

    @property
    def is_ojs(self) -> bool:
        return self.software == Software.OJS

    @property
    def platform(self) -> Platform:
        return Software(self.software).platform if self.software else Platform()

    @property
    def is_part(self) -> bool:
        """Whether the journal is one collection of a repository that holds others too."""
        return bool(self.platform.part and urlsplit(self.url).path)

    def at(self, path: str) -> str:
        """Return the URL of a path within the journal."""
        return ojs_as_query(self.url + path) if self.has_queries else self.url + path


class Route(NamedTuple):
    """Identifies a page of the journal."""

    url: str
    name: str
    """The name is the same for all URLs of the page, and unique within the journal."""
    role: str | None = None
    """This is `ARCHIVE`, `ISSUE` or `ARTICLE`, if the URL shows which."""


def home_of(
    url: str,
    software: Software | None = None,
    links: Sequence[PageLink] = (),
    *,
    is_article: bool = False,
    language: str = "",
) -> Home:
    """Return the journal that a page belongs to, from its URL and, if they are known, its software and links."""
    origin, path = origin_of(url), urlsplit(url).path
    own = dict.fromkeys(link.url for link in links if link.site == site_of(url))
    here, *paths = (urlsplit(ojs_as_path(each)).path for each in (url, *own))
    is_laid_out_as_ojs = any(each.endswith("/issue/archive") for each in paths) and any(
        "/article/view/" in each or "/issue/view/" in each for each in (here, *paths)
    )
    if software is Software.OJS and any(map(_COPIED_OJS.search, (here, *paths))):
        # A static copy of OJS has neither its URLs nor its endpoint.
        software = None
    elif software is Software.OJS or (not software and is_laid_out_as_ojs):
        return _ojs_home(url, own, *_place_in_ojs(here, paths, language))
    if software:
        return _repository_home(url, software, links, is_article)
    home = origin + _root_by_links(path, [link for link in links if link.url in own], is_article)
    linked = [endpoint_of(each) for each in own if _is_endpoint(each) and each.startswith(f"{home}/")]
    # The endpoint of a whole host would bring its other journals too.
    usual = [origin + each for each in _ANY_ENDPOINT] if home == origin else []
    return Home(home, endpoints=list(dict.fromkeys([*linked[:2], f"{home}/oai", *usual])))


def site_behind(endpoint: str) -> str | None:
    """Return the URL of the home page that an endpoint belongs to, or None if the URL is not an endpoint's."""
    path = urlsplit(ojs_as_path(endpoint)).path
    found = _ENDPOINT_ENDING.search(path)
    return found and ojs_in_form_of(endpoint, f"{origin_of(endpoint)}{path[: found.start()] or '/'}")


def home_behind(url: str) -> Home:
    """Return the journal for a URL that gave no page, because it is an endpoint or cannot be read."""
    site = site_behind(url)
    return home_of(site or url, Software.OJS if site and _is_query_form(site) else None)


def journal_above(url: str) -> str | None:
    """Return the URL of the journal's home page, if `url` is that of an OJS article or issue."""
    found = _OJS_CONTENT.match(ojs_as_path(url))
    return found and ojs_in_form_of(url, found[1])


def names_issues(words: str) -> bool:
    """Return whether a path or a link's text speaks of issues or an archive."""
    return bool(_ISSUE_WORDS.search(words))


def is_oai_request(url: str) -> bool:
    """Return whether the URL has the `verb` parameter of OAI-PMH."""
    return "?verb=" in url or "&verb=" in url


def may_be_an_endpoint(url: str) -> bool:
    """Return whether the URL's path suggests an OAI-PMH endpoint."""
    return "oai" in urlsplit(ojs_as_path(url)).path.lower()


def set_in(url: str) -> str | None:
    """Return the OAI-PMH set that an endpoint's URL names, or None."""
    return set_of(url) if "verb" in parse_qs(urlsplit(url).query) or site_behind(url) else None


def _without_index_php(path: str) -> str:
    """Remove `index.php` from a path, since OJS serves each page both with it and without."""
    return path.replace("/index.php", "", 1)


def _is_within(path: str, root: str) -> bool:
    return f"{path}/".startswith(f"{root}/")


def _is_endpoint(url: str) -> bool:
    return "verb=identify" in url.lower() or bool(_ENDPOINT_ENDING.search(url))


def _is_query_form(url: str) -> bool:
    return ojs_as_path(url) != url


def _ojs_home(url: str, linked: Collection[str], root: str, is_portal: bool) -> Home:
    has_queries = _is_query_form(url) or 2 * sum(map(_is_query_form, linked)) > len(linked)
    home = Home(origin_of(url) + root, Software.OJS, is_portal, has_queries=has_queries)
    paths = ["/index/oai" if is_portal else "/oai"]
    if not (is_portal or root):
        # A host's front page may not show whether it belongs to one journal or to all of them.
        paths += ["/index.php/index/oai", "/index/oai"]
    return replace(home, endpoints=[home.at(path) for path in paths])


def _place_in_ojs(path: str, linked: Sequence[str], language: str) -> tuple[str, bool]:
    """Return the journal's path and False, or the path under which the host has all its journals and True."""
    roots = Counter(_ojs_root(found[1], language) for found in map(_OJS_ISSUES.fullmatch, linked) if found)
    here = _ojs_root(_OJS_OWN_PAGE.sub("", path), language)
    above = [root for root in roots if _is_within(_without_index_php(path), _without_index_php(root))]
    below = [root for root in roots if _without_index_php(root).startswith(f"{_without_index_php(here)}/")]
    if above:
        here = max(above, key=len)
    elif len(below) == 1:
        here = below[0]
    elif below or here.endswith(("/index.php", "/index.php/index")):
        return below[0].rpartition("/")[0] if below else here.removesuffix("/index"), True
    return here, False


def _ojs_root(path: str, language: str) -> str:
    if scripted := _OJS_BY_SCRIPT.match(path):
        return scripted[0]
    # From version 3.5 the locale follows the journal's name, which may itself have two letters.
    before, _, last = path.rstrip("/").rpartition("/")
    return before if before and language and re.split("[-_]", last)[0] == language else path.rstrip("/")


def _repository_home(url: str, software: Software, links: Sequence[PageLink], is_article: bool) -> Home:
    origin, platform = origin_of(url), software.platform
    home = Home(origin, software, endpoints=[origin + each for each in platform.endpoints])
    part = re.match(platform.part, urlsplit(url).path)
    # The page of an item may have the URL of a part, as in DSpace.
    if not part or (is_article and platform.item and re.search(f"{platform.item}$", part[0])):
        return home
    # From DSpace 7 the URL has a UUID, and the page shows its handle.
    handle = next(filter(None, map(handle_in, (origin + part[0], *(link.url for link in links)))), "")
    names = {"handle": handle.replace("/", "_"), **part.groupdict()}
    sets = [each.format(**names) for each in platform.sets if handle or "{handle}" not in each]
    return replace(home, url=origin + part[0], sets=sets)


def _root_by_links(path: str, links: Sequence[PageLink], is_article: bool) -> str:
    """Return the journal's path on an unknown platform.

    A page that links to nothing under its own path belongs to the nearest journal above it whose issues it links to.
    """
    root = _plain_root(path, is_article)
    linked = [(urlsplit(link.url).path, link.text) for link in links]
    folder, suffix = splitext(path)
    has_a_folder = any(
        each.startswith(f"{folder}/") and names_issues(each[len(folder) :]) for each, _ in linked
    )
    if suffix and has_a_folder and not _PART_OF_A_JOURNAL.fullmatch(folder.rpartition("/")[2]):
        return folder
    others = [each.rstrip("/") for each, _ in linked if each.rstrip("/") != path.rstrip("/")]
    leads_further = root in others if is_article else any(_is_within(each, root) for each in others)
    if leads_further:
        return root
    roots = {
        _plain_root(each, is_article=True)
        for each, text in linked
        if names_issues(f"{each} {text[:_LONGEST_LABEL]}")
    }
    return max((each for each in roots if _is_within(root, each)), key=len, default=root)


def _plain_root(path: str, is_article: bool) -> str:
    """Return the path up to the first segment that names a part of a journal, such as `archive` or a year."""
    segments = [each for each in path.split("/") if each]
    is_scripted = segments[:1] == ["index.php"] and len(segments) > 1
    parts = (
        at for at, each in enumerate(segments) if at >= is_scripted and _PART_OF_A_JOURNAL.fullmatch(each)
    )
    end = next(parts, len(segments) - is_article)
    return "".join(f"/{each}" for each in segments[:end])


def route_of(home: Home, link: PageLink, link_text: str = "") -> Route | None:
    """Return the route of a link, or None if the page is outside the journal or is a dead end such as a login form."""
    if link.site != site_of(home.url):
        return None
    if home.is_ojs:
        return ojs_route(home, link.url)
    name, root = _name_of(link.key), front_of(home).name
    if not f"{name}/".startswith((f"{root}/", f"{root}?", f"{root}.htm")) or _DEAD_END.search(
        name[len(root) :]
    ):
        return None
    return None if _LANGUAGE_NAME.fullmatch(link_text) else Route(link.url, name)


def name_in(home: Home, url: str) -> str | None:
    """Return the name of the journal's page at this URL, or None if a crawl would not request it."""
    link = page_link(url)
    route = link and (route_of(home, link) or item_route(home, link))
    return route.name if route else None


def item_route(home: Home, link: PageLink) -> Route | None:
    """Return the route of an item that a part of a repository lists. Its URL is not under that part's URL."""
    pattern = home.platform.item
    is_item = pattern and link.site == site_of(home.url) and re.search(f"{pattern}$", _name_of(link.key))
    return Route(link.url, _name_of(link.key)) if is_item else None


def record_route(home: Home, url: str) -> Route | None:
    """Return the route of an OAI-PMH record's page, or None if that is not on the journal's site."""
    if home.is_ojs:
        return ojs_route(home, url)
    handle = re.fullmatch(r"https?://hdl\.handle\.net(/.+)", url)
    link = page_link(f"{origin_of(home.url)}/handle{handle[1]}" if handle else url)
    return Route(link.url, _name_of(link.key)) if link and link.site == site_of(home.url) else None


def front_of(home: Home, url: str | None = None) -> Route:
    """Return the route of the journal's front page."""
    link = page_link(f"{home.url}/")
    assert link
    return Route(url or home.at("" if urlsplit(home.url).path else "/"), _name_of(link.key))


def ojs_route(home: Home, url: str) -> Route | None:
    """Return the route of an OJS archive, issue or article, or None. A galley stands for its article.

    Only the path is read, as a sitemap or a record may name the host wrongly.
    """
    parts, root = urlsplit(ojs_as_path(url)), _without_index_php(urlsplit(home.url).path)
    path = _without_index_php(parts.path)
    if not path.startswith(f"{root}/"):
        return None
    rest = path[len(root) :]
    if home.is_portal and (current := _CURRENT_IN_PORTAL.fullmatch(rest)):
        rest = f"{current[1]}/{ARCHIVE}"
    if not (found := (_PORTAL_ROUTE if home.is_portal else _JOURNAL_ROUTE).fullmatch(rest)):
        return None
    if found["article"] or found["issue"]:
        role = ARTICLE if found["article"] else ISSUE
        own = f"/{role}/{found['article'] or found['issue']}"
    else:
        old = _OLD_PAGER.search(parts.query)
        page = f"?{old[0]}" if old else found["page"] or ""
        role, own = ARCHIVE, f"/{ARCHIVE}{'' if page in ('/1', '?issuesPage=1') else page}"
    # Without its locale, each URL would cost a redirect.
    return Route(home.at(found["name"] + found["locale"] + own), found["name"] + own, role)


def shape_of(name: str) -> str:
    """Return a route's name with its numbers and slug masked, which is the same for all pages of one kind."""
    return re.sub(r"\d+", "#", name if "?" in name else _SLUG.sub("*", name))


def _name_of(key: str) -> str:
    path, _, query = key.partition("?")
    kept = "&".join(pair for pair in query.split("&") if pair and not _LOCALE_PARAMETER.fullmatch(pair))
    return _INDEX_FILE.sub("", path) + (f"?{kept}" if kept else "")
