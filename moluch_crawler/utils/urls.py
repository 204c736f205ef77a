"""Parses URLs, gives each page one key however its URL is written, and recognises private IP addresses."""

import hashlib
import re
import socket
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from itertools import permutations
from typing import NamedTuple
from urllib.parse import (
    SplitResult,
    parse_qsl,
    quote,
    quote_from_bytes,
    unquote,
    unquote_to_bytes,
    urlencode,
    urljoin,
    urlsplit,
)

from w3lib.url import safe_url_string

_ALIASES = {"articles.moluch.ru": "moluch.ru"}
"""These hosts are other names of a site, apart from `www.`, which any site may have."""
MAX_ANCHOR_LENGTH = 400
_MAX_KEY_LENGTH = 2_000
# This is PostgreSQL's index entry of 2,704 bytes, less its header.
_MAX_KEY_BYTES = 2_692
_PLAIN_PATH = re.compile(r"(?:/[\w-]+)+/?")
_PLAIN_ORIGIN = re.compile(r"https?://[a-z0-9.:-]+(?=/)")

_DEFAULT_PORTS = {"http": 80, "https": 443}

_FILE_ENDING = re.compile(
    r"\.(?:pdf|djvu?|epub|fb2|mobi|ps|eps|rtf|docx?|xlsx?|pptx?|od[tspg]|csv|tsv|ris|bib|enw|nbib"
    r"|zip|rar|7z|tar|t?gz|bz2|xz|zst|iso|dmg|exe|msi|apk|deb|rpm|jar|bin"
    r"|jpe?g|png|gif|bmp|tiff?|webp|avif|svg|ico|psd|mp[34]|m4[av]|wav|flac|og[gv]|avi|mov|mkv|webm|wm[av]|flv|mpe?g"
    r"|swf|css|woff2?|ttf|otf|eot|rss|ics)$",
    re.I,
)
_NOISE_PARAMETER = re.compile(
    r"(?:utm_\w*|(?:g|d|fb|y|ys|ms|tt|tw)clid|[gw]braid|gad_source|srsltid|_ga|_gl|_openstat|igshid|mc_[ce]id"
    r"|_hs(?:enc|mi)|mkt_tok|(?:pk|mtm)_(?:campaign|source|medium|kwd|content)"
    r"|(?:php|j|asp)?sess(?:ion)?id|aspsessionid\w+|cfid|cftoken|oscsid|zenid)(?:=.*)?"
    # These names also number stories and a conference's sessions, so the value must look like a token.
    r"|(?:sid|session_id)=(?:(?=\d*[a-f])(?=[a-f]*\d)[\da-f]{6,}|(?=\D*\d)[^\W_]{16,}|[\da-f-]{36})"
    r"|(?:session|sess)=(?:(?=\D*\d)[^\W_]{16,}|[\da-f-]{36})",
    re.I,
)
_SESSION_IN_PATH = re.compile(r";(?:j|php)?sess(?:ion)?id=[^/;]*|/\(S\(\w+\)\)(?=/)", re.I)
_PLAIN = re.compile(r"https?://[a-z0-9.-]+(?::\d+)?/[\w./?&=~-]*", re.A)
_HOST = re.compile(r"[\w.:-]+", re.A)
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_NEEDS_NO_ESCAPE = re.compile(r"[\w.~!*'()-]", re.A)

_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_ESCAPED_LETTERS = re.compile(r"(?:%[89A-F][0-9A-F])+")
_OLDER_ENCODINGS = ("cp1251", "koi8-r", "cp866", "cp1252")

WRAPPING = " \t\"'«»“”„‘’<>"
INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u00ad\u200b\u200e\u200f\u2060\x1a"))
_TYPED_HOST = re.compile(r"localhost|(?:[\w-]+\.)+(?:[^\W\d_]{2,}|xn--[\w-]+)\.?")
_TYPED_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.I)

_HANDLE = re.compile(r"(?://hdl\.handle\.net|/handle)/(\d[\d.]*/[\w.-]+)/?(?:[?#]|$)")

_OJS_GALLEY = re.compile(r"(.*/article)/(?:view|download|viewFile)/([^/?]+)/([^/?]+)(?:/\d+)?")
_OJS_SCRIPT = "/index.php"
_OJS_PARTS, _OJS_REST = ("journal", "page", "op"), "path[]"

PUBLIC_ONLY = "public_only"
"""This meta key marks a request that must not reach a private IP address."""
PRIVATE_REASON = "a public page leads to it, and its address is private"

# The last 32 bits of these are an IPv4 address: compatible, mapped, translated and NAT64.
_CARRY_IPV4 = tuple(map(ip_network, ("::/96", "::ffff:0:0/96", "::ffff:0:0:0/96", "64:ff9b::/96")))
# Python 3.11 takes these for global.
_ALSO_PRIVATE = tuple(map(ip_network, ("192.0.0.0/24", "fec0::/10", "64:ff9b:1::/48")))


class Kind(StrEnum):
    """Says what role a page has in a crawl."""

    INDEX = "index"
    ISSUE = "issue"
    ARTICLE = "article"
    SITEMAP = "sitemap"
    PAGE = "page"
    """This is any page of a `web` crawl, where the URL does not show its role."""
    REQUEST = "request"
    """This is a page that a spider's own callback reads."""


@dataclass(slots=True)
class PageLink:
    """Holds a URL, with what is known about its page before that is fetched."""

    url: str
    """This is the URL to request."""
    key: str
    """The key is the same for all URLs of one page."""
    site: str
    kind: Kind
    issue: int | None = None
    listing: str | None = None
    """On a site whose issues have no running numbers, this is the key of the listing that the page is, or is on."""

    text: str = ""
    """This is the text of the link."""
    listed: bool = False
    """This says that the page is expected to exist, like an article that its own issue lists."""
    context: str = ""
    """These are the words around the link."""
    teaser: str = ""
    """This is the rest of the article's entry in a listing."""

    def __post_init__(self) -> None:
        if len(self.key) > _MAX_KEY_LENGTH:
            self.key = bounded(self.key)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Pickle the link as a tuple. A worker process sends dozens for each page, and slots are slow to pickle."""
        return PageLink, (
            self.url,
            self.key,
            self.site,
            self.kind,
            self.issue,
            self.listing,
            self.text,
            self.listed,
            self.context,
            self.teaser,
        )


def bounded(key: str) -> str:
    """Return the key, cut and given a digest if it is too long for PostgreSQL to index.

    The limit in characters is applied first, because stored keys were cut by it.
    """
    if len(key) > _MAX_KEY_LENGTH:
        key = _cut(key, _MAX_KEY_LENGTH)
    if len(key.encode(errors="replace")) > _MAX_KEY_BYTES:
        key = _cut(key, _MAX_KEY_BYTES // 4)
    return key


def _cut(key: str, characters: int) -> str:
    digest = hashlib.sha1(key.encode(), usedforsecurity=False).hexdigest()
    return f"{key[: characters - len(digest) - 1]} {digest}"


def origin_of(url: str) -> str:
    """Return the scheme, host and port of the URL."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def resolved(base: str, href: str) -> str:
    """Return what `urljoin` would, five times as fast for the commonest link, a plain path."""
    if _PLAIN_PATH.fullmatch(href) and (origin := _PLAIN_ORIGIN.match(base)):
        return origin[0] + href
    return urljoin(base, href)


def site_of(url: str) -> str:
    """Return the URL's host without `www.` or an alias, and with its port unless that is the usual one."""
    return site_of_netloc(urlsplit(url).netloc)


@lru_cache(maxsize=1024)
def site_of_netloc(netloc: str) -> str:
    """Return the site of a host and port, as `site_of` does for a URL."""
    parts = urlsplit(f"//{netloc}")
    host = (parts.hostname or "").rstrip(".")
    host = host.removeprefix("www.") if host.count(".") > 1 else host
    host = _ALIASES.get(host, host)
    if ":" in host:
        host = f"[{host}]"
    return host if parts.port in (None, 80, 443) else f"{host}:{parts.port}"


def split_safely(url: str) -> SplitResult:
    """Split a URL after escaping the characters that need it. This raises `ValueError` for a malformed URL."""
    return urlsplit(url if _PLAIN.fullmatch(url) else safe_url_string(url))


@lru_cache(maxsize=4096)
def page_link(url: str) -> PageLink | None:
    """Return the page that `url` names, or None if the URL is not http(s), holds a password, or names a file.

    The link's `url` lacks only the fragment and the tracking and session parameters. Its `key` also ignores the
    scheme, `www.`, the order of parameters and the spelling of escapes, but `/a` differs from `/a/`.
    """
    try:
        parts = split_safely(url)
        host, port = (parts.hostname or "").rstrip("."), parts.port
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS or not _HOST.fullmatch(host) or port == 0 or "@" in parts.netloc:
        return None
    path = _without_dot_segments(_SESSION_IN_PATH.sub("", parts.path) or "/")
    pairs = [pair for pair in parts.query.split("&") if pair and not _NOISE_PARAMETER.fullmatch(pair)]
    if _FILE_ENDING.search(path):
        return None
    netloc = f"[{host}]" if ":" in host else host
    if port not in (None, _DEFAULT_PORTS[parts.scheme]):
        netloc += f":{port}"
    query = f"?{'&'.join(pairs)}" if pairs else ""
    return PageLink(
        f"{parts.scheme}://{netloc}{path}{query}",
        _key(netloc, path, pairs),
        site_of_netloc(netloc),
        Kind.PAGE,
    )


def resolve_link(base: str, href: str, encoding: str = "utf-8") -> PageLink | None:
    """Return the page that a link on the page at `base` leads to, or None."""
    href = with_query_in(encoding, href.strip())
    if "\\" in href:
        # Browsers read a backslash in the path as a slash.
        path, mark, query = href.partition("?")
        href = path.replace("\\", "/") + mark + query
    try:
        is_from_root = href.startswith("/") and not href.startswith("//") and href.isprintable()
        return page_link(origin_of(base) + href if is_from_root else urljoin(base, href))
    except ValueError:
        return None


def _key(netloc: str, path: str, pairs: list[str]) -> str:
    key = (netloc.removeprefix("www.") if netloc.count(".") > 1 else netloc) + _ESCAPE.sub(
        _normal_escape, path
    )
    if pairs:
        spelt = (_ESCAPE.sub(_normal_escape, pair.replace("+", "%20")) for pair in pairs)
        # They are sorted by name alone, as the order of one name's values may matter, as in path[]=12&path[]=7.
        key += "?" + "&".join(sorted(spelt, key=lambda pair: pair.partition("=")[0]))
    return key


def _normal_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if _NEEDS_NO_ESCAPE.match(character) else escape[0].upper()


def _without_dot_segments(path: str) -> str:
    if "/." not in path:
        return path
    kept: list[str] = []
    for segment in path.split("/")[1:]:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    return "/".join(["", *kept, *([""] if path.endswith(("/.", "/..")) else [])])


def with_query_in(encoding: str, href: str) -> str:
    """Escape a link's query in its page's encoding, as browsers do. A letter that it lacks becomes `&#1234;`."""
    if href.isascii() or encoding.startswith("utf"):
        return href

    def escape(letter: re.Match[str]) -> str:
        return quote_from_bytes(letter[0].encode(encoding, "xmlcharrefreplace"), safe="")

    path, mark, query = href.partition("#")[0].partition("?")
    return path + mark + _NOT_ASCII.sub(escape, query)


def spellings(url: str) -> list[str]:
    """Return the URL, then the URLs that the same link would give on a page in UTF-8 or in an older encoding."""
    path, mark, query = url.partition("?")
    found = [url]
    for older in _OLDER_ENCODINGS if _ESCAPED_LETTERS.search(query) else ():
        for source, target in permutations((older, "utf-8")):
            with suppress(UnicodeError):
                found.append(path + mark + _reencoded(query, source, target))
    return list(dict.fromkeys(found))


def is_superseded_by(url: str, other: str) -> bool:
    """Return whether `other` is the same URL in an older encoding, and so the one to keep.

    Only a page in that encoding can have led to it, so it is the form that the site understands.
    """
    return other in spellings(url)[1:] and "\ufffd" not in unquote(url.partition("?")[2])


def _reencoded(query: str, source: str, target: str) -> str:
    return _ESCAPED_LETTERS.sub(
        lambda run: quote_from_bytes(unquote_to_bytes(run[0]).decode(source).encode(target)), query
    )


def parse_url(text: str) -> str | None:
    """Return the http or https URL that the user typed, or None.

    A URL without a scheme gets https, or http if its host is this machine.
    """
    text = text.translate(INVISIBLE).strip().strip(WRAPPING)
    if not text or any(character.isspace() for character in text):
        return None
    has_scheme = bool(_TYPED_SCHEME.match(text))
    try:
        parts = urlsplit(text if has_scheme else f"//{text.removeprefix('//')}")
        host = parts.hostname
        if not host or parts.port == 0 or parts.username is not None:
            return None
        if not has_scheme:
            if not (_TYPED_HOST.fullmatch(host) or _standard_ip(host) or parts.port):
                return None
            is_local = host == "localhost" or bool((ip := _standard_ip(host)) and ip.is_loopback)
            parts = parts._replace(scheme="http" if is_local else "https")
        if parts.scheme not in ("http", "https") or not (
            _standard_ip(host) or re.fullmatch(r"[\w.-]+", host)
        ):
            return None
        return safe_url_string(
            parts._replace(netloc=parts.netloc.lower(), path=parts.path or "/", fragment="").geturl()
        )
    except ValueError:
        return None


def is_web_url(url: str) -> bool:
    """Return whether the text is an http or https URL. A record's `url` may be an OAI identifier instead."""
    return url[:8].lower().startswith(("http://", "https://"))


def with_any_scheme_and_www(url: str) -> list[str]:
    """Return the URL with each scheme, with and without `www.`, since URLs are stored as the site gave them."""
    rest = url.partition("://")[2].removeprefix("www.")
    return [f"https://{rest}", f"https://www.{rest}", f"http://{rest}", f"http://www.{rest}"]


def handle_in(url: str) -> str | None:
    """Return the Handle System identifier in a repository's URL, such as `123456789/42`, or None."""
    return found[1] if "handle" in url and (found := _HANDLE.search(url)) else None


def handle_url(handle: str) -> str:
    """Return the permanent URL of a handle."""
    return f"https://hdl.handle.net/{handle}"


def ojs_as_path(url: str) -> str:
    """Rewrite an OJS URL like `index.php?journal=NAME&page=issue` as a path. Any other URL stays as it is."""
    if "journal=" not in url:
        return url
    parts = urlsplit(url)
    pairs = parse_qsl(parts.query)
    named = dict(pairs)
    if "journal" not in named or not parts.path.endswith((_OJS_SCRIPT, "/")):
        return url
    segments = [named[name] for name in _OJS_PARTS if name in named]
    segments += [value for name, value in pairs if name == _OJS_REST]
    folder = parts.path.removesuffix(_OJS_SCRIPT).rstrip("/")
    path = "/".join([folder + _OJS_SCRIPT, *(quote(each, safe="") for each in segments)])
    others = [pair for pair in pairs if pair[0] not in (*_OJS_PARTS, _OJS_REST)]
    return parts._replace(path=path, query=urlencode(others)).geturl()


def ojs_as_query(url: str) -> str:
    """Rewrite an OJS URL like `index.php/NAME/issue` as a query."""
    parts = urlsplit(url)
    folder, script, rest = parts.path.partition(_OJS_SCRIPT)
    segments = [unquote(each) for each in rest.split("/") if each]
    pairs = [
        *zip(_OJS_PARTS, segments, strict=False),
        *((_OJS_REST, each) for each in segments[len(_OJS_PARTS) :]),
    ]
    query = "&".join(filter(None, [urlencode(pairs), parts.query]))
    return parts._replace(path=folder + script, query=query).geturl()


def ojs_in_form_of(model: str, url: str) -> str:
    """Return an OJS URL that is written as a path in the same form, path or query, as `model`."""
    return url if ojs_as_path(model) == model else ojs_as_query(url)


class OjsGalley(NamedTuple):
    """Describes one file of an OJS article."""

    article: str
    name: str
    page_url: str
    """This is the URL of the article's page."""
    file_url: str


def ojs_galley(url: str) -> OjsGalley | None:
    """Return the galley that the URL of an OJS viewer or file stands for, or None for any other URL."""
    if not (found := _OJS_GALLEY.fullmatch(ojs_as_path(url))):
        return None
    base, article, name = found.groups()
    urls = (f"{base}/view/{article}", f"{base}/download/{article}/{name}")
    return OjsGalley(article, name, *(ojs_in_form_of(url, each) for each in urls))


@lru_cache(maxsize=256)
def is_private(host: str) -> bool:
    """Return whether the host is an IP address that is not public, in any spelling, or a name of this machine."""
    host = host.lower().rstrip(".")
    if (ip := _ip_in_any_spelling(host)) is None:
        return host == "localhost" or host.endswith(".localhost")
    if isinstance(ip, IPv6Address):
        carries_ipv4 = any(ip in network for network in _CARRY_IPV4)
        ip = IPv4Address(ip.packed[-4:]) if carries_ipv4 else ip.sixtofour or ip
    return not ip.is_global or ip.is_multicast or any(ip in network for network in _ALSO_PRIVATE)


def _standard_ip(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def _ip_in_any_spelling(host: str) -> IPv4Address | IPv6Address | None:
    try:
        # 2130706433, 0x7f.1 and 0177.0.0.1 are all 127.0.0.1 to a socket.
        return _standard_ip(host) or IPv4Address(socket.inet_aton(host))
    except (OSError, ValueError):
        return None
