"""The gaps between the page numbers of an issue's articles."""

import re
from collections.abc import Iterable
from itertools import pairwise
from statistics import median
from typing import NamedTuple

FRONT_MATTER = 2
"""The pages of a section's title, or blank ones, that may stand between any two articles."""
OPENING_MATTER = 8
"""A cover and a table of contents, before an issue or a part of it."""
SHORTEST_PART = 60
"""Parts are seldom named, so an issue may have one small gap in so many pages."""

_SPAN = re.compile(r"(\d{1,5})(?:\s*[-–—]\s*(\d{1,5}))?")


class Span(NamedTuple):
    first: int
    last: int
    volume: str = ""


class Gap(NamedTuple):
    first: int
    last: int
    articles: int
    """The fewest that would fill it."""


def span_of(pages: str | None, volume: str | None = None) -> Span | None:
    match = _SPAN.fullmatch(pages or "")
    if not match:
        return None
    first = int(match[1])
    last = int(match[2] or first)
    if last < first:
        # As in «123-9».
        last = int(match[1][: -len(match[2])] + match[2])
    return Span(first, max(first, last), volume or "")


def gaps_in(articles: Iterable[Span], *, starts_at_one: bool) -> list[Gap]:
    """Parts that are each numbered from 1 overlap, which may hide a gap and never makes one."""
    spans = sorted(set(articles))
    if all(span.first == span.last for span in spans):
        # Only first pages are given, or articles' numbers.
        return []
    lengths = [span.last - span.first + 1 for span in spans]
    steps = [after.first - before.first for before, after in pairwise(spans)]
    blanks = [after.first - before.last - 1 for before, after in pairwise(spans)]
    small = sorted(max(0, blank) for blank in blanks if blank <= FRONT_MATTER)
    usual_blank = small[3 * len(small) // 4] if small else 0
    one_article = max(*lengths, 4) + usual_blank + 1
    usual_length, usual_step = median(lengths), median(steps or [0])
    gaps = []
    before = Span(0, 0 if starts_at_one else spans[0].first)
    for span in spans:
        size = span.first - before.last - 1
        if not before.first or (before.volume and span.volume and before.volume != span.volume):
            size -= OPENING_MATTER
        is_wide = size > usual_blank + FRONT_MATTER or span.first - before.first >= 2 * usual_step
        if size > FRONT_MATTER and size >= usual_length / 2 and is_wide:
            gaps.append(Gap(before.last + 1, span.first - 1, -(-size // one_article)))
        before = span if span.last >= before.last else before
    return gaps


def most_gaps_between_parts(spans: Iterable[Span]) -> int:
    """How many gaps of one article's size an issue of this length may have."""
    return max(1, max(span.last for span in spans) // SHORTEST_PART)
