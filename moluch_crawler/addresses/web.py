"""The canonical form of any web address."""

import re
from functools import lru_cache
from urllib.parse import urljoin, urlsplit

from w3lib.url import safe_url_string

from moluch_crawler.addresses.base import Address, Kind, origin_of, site_of_netloc
from moluch_crawler.addresses.queries import with_query_in

_DEFAULT_PORTS = {"http": 80, "https": 443}

_NO_PAGE = re.compile(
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


@lru_cache(maxsize=4096)
def locate(url: str) -> Address | None:
    """The page that `url` names, or None if it is no http(s) address, holds a password, or names a file.

    Its `url` is as given, less the fragment and the tracking and session parameters. Its `key` also
    ignores the scheme, `www.`, the order of parameters and the spelling of escapes. `/a` is not `/a/`.
    """
    try:
        parts = urlsplit(url if _PLAIN.fullmatch(url) else safe_url_string(url))
        host, port = (parts.hostname or "").rstrip("."), parts.port
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS or not _HOST.fullmatch(host) or port == 0 or "@" in parts.netloc:
        return None
    path = _without_dot_segments(_SESSION_IN_PATH.sub("", parts.path) or "/")
    pairs = [pair for pair in parts.query.split("&") if pair and not _NOISE_PARAMETER.fullmatch(pair)]
    if _NO_PAGE.search(path):
        return None
    netloc = f"[{host}]" if ":" in host else host
    if port not in (None, _DEFAULT_PORTS[parts.scheme]):
        netloc += f":{port}"
    query = f"?{'&'.join(pairs)}" if pairs else ""
    return Address(
        f"{parts.scheme}://{netloc}{path}{query}",
        _key(netloc, path, pairs),
        site_of_netloc(netloc),
        Kind.PAGE,
    )


def resolve(base: str, href: str, encoding: str = "utf-8") -> Address | None:
    """The page that a link on the page at `base` names."""
    href = with_query_in(encoding, href.strip())
    if "\\" in href:
        # Browsers read a backslash in the path as a slash.
        path, mark, query = href.partition("?")
        href = path.replace("\\", "/") + mark + query
    try:
        is_from_root = href.startswith("/") and not href.startswith("//") and href.isprintable()
        return locate(origin_of(base) + href if is_from_root else urljoin(base, href))
    except ValueError:
        return None


def _key(netloc: str, path: str, pairs: list[str]) -> str:
    key = (netloc.removeprefix("www.") if netloc.count(".") > 1 else netloc) + _ESCAPE.sub(_respell, path)
    if pairs:
        spelt = (_ESCAPE.sub(_respell, pair.replace("+", "%20")) for pair in pairs)
        # By name alone: the order of one name's values may matter, as in path[]=12&path[]=7.
        key += "?" + "&".join(sorted(spelt, key=lambda pair: pair.partition("=")[0]))
    return key


def _respell(escape: re.Match[str]) -> str:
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
