"""What an address alone says of a trap: that it is one, or that it is of a family which may be endless."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import Enum
from urllib.parse import parse_qsl, unquote

MOST_CHARACTERS = 2_000
MOST_SEGMENTS = 20
MOST_REPEATS = 3
MOST_PARAMETERS = 12

_MONTHS = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_VARYING = re.compile(rf"-?\d+|(?<![a-z]){_MONTHS}(?![a-z])")
_YEAR, _MONTH, _DAY = r"(?:1[89]|2[01])\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_DATE = re.compile(
    rf"(?<![\d.])(?:{_YEAR}(?:[-/_]|\.(?=\d\d\.))(?:{_MONTH}|{_MONTHS}|w\d\d?)(?:[-/._]{_DAY})?"
    rf"|(?:{_DAY}[-/.])?(?:{_MONTH}|{_MONTHS})[-/.]{_YEAR}"
    rf"|(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])|(?:events?|archives?|news)/{_YEAR})"
    r"(?:\.[a-z]+|/(?:index\.[a-z]+|list/?)?)?$"
)
_CALENDAR_WORD = re.compile(
    r"[ck]alend[ae]r|календар|(?<![a-z])(?:cal|agenda|schedule)(?![a-z])|/(?:year|month|week|day|date)[/-]-?\d"
)
_DATE_NAME = re.compile(r"(?:.*[\W_]|cal|start|end)?(?:year|month|week|day|date)s?\]?|yr|mo|mon|ym")
_PAGER_NAME = re.compile(r"page|paged|pagen_\d+|page_?(?:no|num|number)|offset|start|limitstart|skip")
_ID_NAME = re.compile(
    r"\w*id|id\w*|[inpt]|no|nr|num|number|art|article|doc|doi|item|name|node|paper|path\W*|post|record|title"
)
_TOKEN_VALUE = re.compile(r"(?=.*\d)(?=.*[a-z])[\w-]{8,}|0\.\d{6,}|\d{10,}")
_LIST_SEPARATOR = re.compile(r"[,;| ]+")


class Risk(Enum):
    CALENDAR = "an endless calendar"
    PAGER = "an endless pager"
    COPIES = "one page under ever new parameters"
    COMBINATIONS = "ever new combinations of the same parameters"
    VALUES = "ever new values of parameters that name no page"


@dataclass(frozen=True, slots=True)
class Family:
    risk: Risk
    name: str


def past_a_limit(key: str, url: str) -> str | None:
    """Which limit the address is past, if any."""
    if len(url) > MOST_CHARACTERS:
        return f"an address of over {MOST_CHARACTERS:,} characters"
    path, _, query = key.partition("?")
    segments = [segment for segment in path.split("/")[1:] if segment]
    # /1/1/1/1 is a volume, an issue, an article and a version.
    repeats = Counter(segment for segment in segments if not segment.isdigit())
    if max(repeats.values(), default=0) > MOST_REPEATS:
        return f"a path that has one segment over {MOST_REPEATS} times"
    if path.count("/") > MOST_SEGMENTS:
        return f"a path of over {MOST_SEGMENTS} segments"
    pairs = query.split("&")
    if len(pairs) > MOST_PARAMETERS:
        return f"over {MOST_PARAMETERS} parameters"
    if query and max(Counter(pairs).values()) > MOST_REPEATS:
        return f"one parameter and value over {MOST_REPEATS} times"
    return None


def families_of(key: str) -> list[Family]:
    """None for `/p/123` or `?id=123`: nothing tells those from a large site's own pages."""
    path, _, query = key.partition("?")
    site, _, route = unquote(path).lower().partition("/")
    pairs = [(name.lower(), value.lower()) for name, value in parse_qsl(query, keep_blank_values=True)]
    families = []
    if _is_dated(f"/{route}", pairs):
        names = "&".join(sorted({name for name, _ in pairs}))
        families.append(Family(Risk.CALENDAR, f"{site}/{_VARYING.sub('#', route)}?{names}"))
    others = [f"{name}={value}" for name, value in pairs if not _PAGER_NAME.fullmatch(name)]
    if len(others) < len(pairs):
        families.append(Family(Risk.PAGER, f"{path}?{'&'.join(others)}"))
    if any(_TOKEN_VALUE.fullmatch(value[:200]) for _, value in pairs):
        families.append(Family(Risk.COPIES, path))
    if len(choices_in(key)) > 1:
        families.append(Family(Risk.COMBINATIONS, path))
    if pairs and not any(_ID_NAME.fullmatch(name) for name, _ in pairs):
        families.append(Family(Risk.VALUES, path))
    return families


def choices_in(key: str) -> set[tuple[str, str]]:
    """Each parameter with each of its values; `tags=a,b` is two."""
    pairs = parse_qsl(key.partition("?")[2], keep_blank_values=True)
    return {(name, part) for name, value in pairs for part in _LIST_SEPARATOR.split(value)}


def _is_dated(route: str, pairs: list[tuple[str, str]]) -> bool:
    values = dict(pairs)
    if _DATE.search(route) or any(_DATE.match(value) for value in values.values()):
        return True
    if {"y", "m"} <= values.keys() or re.fullmatch(rf"{_YEAR}\d\d", values.get("m", "")):
        return True
    if any(_DATE_NAME.fullmatch(name) and _VARYING.search(value) for name, value in pairs):
        return True
    whole = " ".join([route, *values.values()])
    return bool(_CALENDAR_WORD.search(whole) and _VARYING.search(whole))
