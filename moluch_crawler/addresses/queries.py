"""A browser sends a link's path in UTF-8, but its query in the encoding of the page that it stands on."""

import re
from contextlib import suppress
from itertools import permutations
from urllib.parse import quote_from_bytes, unquote, unquote_to_bytes

_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_ESCAPED_LETTERS = re.compile(r"(?:%[89A-F][0-9A-F])+")
_OLDER_ENCODINGS = ("cp1251", "koi8-r", "cp866", "cp1252")


def with_query_in(encoding: str, href: str) -> str:
    """A letter that the encoding lacks is sent as `&#1234;`, escaped."""
    if href.isascii() or encoding.startswith("utf"):
        return href

    def escape(letter: re.Match[str]) -> str:
        return quote_from_bytes(letter[0].encode(encoding, "xmlcharrefreplace"), safe="")

    path, mark, query = href.partition("#")[0].partition("?")
    return path + mark + _NOT_ASCII.sub(escape, query)


def spellings(address: str) -> list[str]:
    """The address, then what the same link would be on a page in UTF-8, or in an older encoding."""
    path, mark, query = address.partition("?")
    found = [address]
    for older in _OLDER_ENCODINGS if _ESCAPED_LETTERS.search(query) else ():
        for source, target in permutations((older, "utf-8")):
            with suppress(UnicodeError):
                found.append(path + mark + _respelt(query, source, target))
    return list(dict.fromkeys(found))


def gives_way_to(address: str, other: str) -> bool:
    """Of two spellings, that in UTF-8 does: only a page in an older encoding leads to the other."""
    return other in spellings(address)[1:] and "\ufffd" not in unquote(address.partition("?")[2])


def _respelt(query: str, source: str, target: str) -> str:
    return _ESCAPED_LETTERS.sub(
        lambda run: quote_from_bytes(unquote_to_bytes(run[0]).decode(source).encode(target)), query
    )
