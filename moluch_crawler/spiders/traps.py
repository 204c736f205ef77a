"""Detects crawler traps, such as endless calendars and pagers, on sites whose URLs are not declared.

A URL that is too long or too repetitive is refused at once. Other suspicious URLs are grouped into families, and a
family is cut off after too many pages in a row that bring nothing new.
"""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from urllib.parse import parse_qsl, unquote

from moluch_crawler.errors import Cause, PageSkipped
from moluch_crawler.extensions.run import Run
from moluch_crawler.extraction.pages import PageObject
from moluch_crawler.store.crawls import CrawlState
from moluch_crawler.store.pages import Page
from moluch_crawler.utils.pagers import COUNTER_PARAMETER
from moluch_crawler.utils.urls import PageLink

MAX_CHARACTERS = 2_000
MAX_SEGMENTS = 20
MAX_REPEATS = 3
MAX_PARAMETERS = 12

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
_ID_NAME = re.compile(
    r"\w*id|id\w*|[inpt]|no|nr|num|number|art|article|doc|doi|item|name|node|paper|path\W*|post|record|title"
)
_TOKEN_VALUE = re.compile(r"(?=.*\d)(?=.*[a-z])[\w-]{8,}|0\.\d{6,}|\d{10,}")
_LIST_SEPARATOR = re.compile(r"[,;| ]+")
MAX_CALENDAR_PAGES = 5_000
"""This limits a calendar's pages without an article, since every day of it may have a new link."""
_MIN_NEW_WORDS = 2
_MAX_READ_CHARACTERS = 20_000
_MAX_REMEMBERED = 50_000
"""With more values, words or families than this in memory, they are forgotten, as between two runs."""


class Risk(Enum):
    """Names a kind of trap. Its value describes it in messages."""

    CALENDAR = "an endless calendar"
    PAGER = "an endless pager"
    COPIES = "one page under ever new parameters"
    COMBINATIONS = "ever new combinations of the same parameters"
    VALUES = "ever new values of parameters that name no page"


MAX_USELESS_IN_A_ROW = {
    Risk.CALENDAR: 200,
    Risk.COPIES: 100,
    Risk.COMBINATIONS: 300,
    Risk.PAGER: 1_200,
    Risk.VALUES: 1_200,
}


@dataclass(frozen=True, slots=True)
class Family:
    """Stands for the URLs that differ only in the part that may be endless, such as the date."""

    risk: Risk
    name: str


class Traps:
    """Counts the useless pages of each family in the database, and refuses a family that has too many."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._counts = CrawlState(run.database, run.crawl.id, "trap")
        """For each family, this stores the useless pages in a row, all pages without an article, and a hash of the
        last text.
        """
        self._seen_values: set[tuple[str, str, str]] = set()
        """These were seen, each with its path. A new run starts without them, so it lets each through once more."""
        self._words: set[str] = set()
        self._families_seen: set[Family] = set()

    def reset(self) -> None:
        """Forget the stored counts, so that every family gets a new chance."""
        self._counts.clear()

    def refuse_trap(self, page: Page) -> None:
        """Raise PageSkipped if the page is in a trap."""
        if reason := self._trap_reason(page):
            raise PageSkipped(f"a trap: {reason}", Cause.TRAP)

    def _trap_reason(self, page: Page) -> str | None:
        if limit := exceeded_limit(page.key, page.url):
            return limit
        for family in self._families(page.key):
            useless, total, _ = self._counts_of(family)
            is_exhausted = useless >= MAX_USELESS_IN_A_ROW[family.risk] or (
                family.risk is Risk.CALENDAR and total >= MAX_CALENDAR_PAGES
            )
            if is_exhausted and not self._run.pages.was_answered_before(page):
                return family.risk.value
        return None

    def learn(self, page: Page, content: PageObject, links: Sequence[PageLink], *, is_article: bool) -> None:
        """Update the counts of the page's families. Call this before the page's links are queued."""
        for remembered in (self._seen_values, self._words, self._families_seen):
            if len(remembered) > _MAX_REMEMBERED:
                remembered.clear()
        key = page.key
        families = self._families(key)
        if len(values := _parameter_values(key)) > 1:
            self._seen_values |= values
        # A page that is read again has no new link, however good it is.
        if not families or self._run.pages.was_answered_before(page):
            return
        is_useful = is_article or self._brings_something_new(content, links, families)
        for family in families:
            useless, total, last_text = self._counts_of(family)
            text = zlib.crc32(f"{content.title} {content.text}".encode()) if family.risk is Risk.COPIES else 0
            in_a_row = useless + 1 if text == last_text else 1
            self._counts.set(
                {_state_key(family): [0 if is_useful else in_a_row, total + (not is_article), text]}
            )

    def _families(self, key: str) -> list[Family]:
        """Return the key's families. A page with an unseen value, such as an id, is not just a new combination."""
        return [
            family
            for family in families_of(key)
            if family.risk is not Risk.COMBINATIONS or _parameter_values(key) <= self._seen_values
        ]

    def _brings_something_new(
        self, content: PageObject, links: Sequence[PageLink], families: list[Family]
    ) -> bool:
        """Return whether the page has new words, or a new link that leads out of its kinds of trap."""
        known = self._run.queue.known([link.key for link in links])
        new = [link for link in links if link.key not in known]
        text = " ".join([content.text[:_MAX_READ_CHARACTERS], *(link.text for link in new)])
        new_words = set(filter(str.isalpha, text.split())) - self._words
        self._words |= new_words
        # A family's first page in a run does not count, or "next month" would be new after every resumption.
        has_new_words = len(new_words) >= _MIN_NEW_WORDS and not self._families_seen.isdisjoint(families)
        self._families_seen.update(families)
        risks = {family.risk for family in families}
        return has_new_words or any(
            risks.isdisjoint(family.risk for family in self._families(link.key)) for link in new
        )

    def _counts_of(self, family: Family) -> list[int]:
        return self._counts.get(_state_key(family))[0] or [0, 0, 0]


def exceeded_limit(key: str, url: str) -> str | None:
    """Return the description of a limit on length or repetition that the URL exceeds, or None."""
    if len(url) > MAX_CHARACTERS:
        return f"a URL of over {MAX_CHARACTERS:,} characters"
    path, _, query = key.partition("?")
    segments = [segment for segment in path.split("/")[1:] if segment]
    # /1/1/1/1 is a volume, an issue, an article and a version.
    repeats = Counter(segment for segment in segments if not segment.isdigit())
    if max(repeats.values(), default=0) > MAX_REPEATS:
        return f"a path that has one segment over {MAX_REPEATS} times"
    if path.count("/") > MAX_SEGMENTS:
        return f"a path of over {MAX_SEGMENTS} segments"
    pairs = query.split("&")
    if len(pairs) > MAX_PARAMETERS:
        return f"over {MAX_PARAMETERS} parameters"
    if query and max(Counter(pairs).values()) > MAX_REPEATS:
        return f"one parameter and value over {MAX_REPEATS} times"
    return None


def families_of(key: str) -> list[Family]:
    """Return the families that a page's key belongs to.

    `/p/123` and `?id=123` belong to none, as nothing distinguishes them from the real pages of a large site.
    """
    path, _, query = key.partition("?")
    site, _, route = unquote(path).lower().partition("/")
    pairs = [(name.lower(), value.lower()) for name, value in parse_qsl(query, keep_blank_values=True)]
    families = []
    if _is_dated(f"/{route}", pairs):
        names = "&".join(sorted({name for name, _ in pairs}))
        families.append(Family(Risk.CALENDAR, f"{site}/{_VARYING.sub('#', route)}?{names}"))
    others = [f"{name}={value}" for name, value in pairs if not COUNTER_PARAMETER.fullmatch(name)]
    if len(others) < len(pairs):
        families.append(Family(Risk.PAGER, f"{path}?{'&'.join(others)}"))
    if any(_TOKEN_VALUE.fullmatch(value[:200]) for _, value in pairs):
        families.append(Family(Risk.COPIES, path))
    if len(_parameter_values(key)) > 1:
        families.append(Family(Risk.COMBINATIONS, path))
    if pairs and not any(_ID_NAME.fullmatch(name) for name, _ in pairs):
        families.append(Family(Risk.VALUES, path))
    return families


def _parameter_values(key: str) -> set[tuple[str, str, str]]:
    """Return the path with each parameter and each of its values, so that `tags=a,b` gives two items."""
    path, _, query = key.partition("?")
    pairs = parse_qsl(query, keep_blank_values=True)
    return {(path, name, part) for name, value in pairs for part in _LIST_SEPARATOR.split(value)}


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


def _state_key(family: Family) -> str:
    return f"{family.risk.name} {family.name}"
