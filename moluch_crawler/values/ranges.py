"""Parses years and issue numbers as people type them: `2018`, `2016-2019`, `2012, 2016-2019`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from moluch_crawler.errors import WrongUsage

_PART = re.compile(r"([0-9]{1,9})(?:\s*(?:[-‐‑–—−]|\.\.)\s*([0-9]{1,9}))?")


@dataclass(frozen=True, slots=True)
class Ranges:
    """Holds a set of whole numbers as ranges."""

    spans: tuple[tuple[int, int], ...]
    """Each span is a first and a last number, and the spans are sorted."""

    @classmethod
    def of_years(cls, text: str | int) -> Self:
        return cls._parse("years", str(text), 1000, 2999, "2018, 2016-2019 or 2012,2016-2019")

    @classmethod
    def of_issues(cls, text: str | int) -> Self:
        return cls._parse("issues", str(text), 1, 999_999, "237, 230-240 or 132,237")

    @classmethod
    def _parse(cls, name: str, text: str, lowest: int, highest: int, forms: str) -> Self:
        error = WrongUsage(f"{name}={text!r} cannot be read. Write it as {forms}, with the lower end first.")
        spans = []
        for part in filter(None, map(str.strip, re.split("[,;]", text.strip("\"' ")))):
            match = _PART.fullmatch(part)
            if not match:
                raise error
            first, last = int(match[1]), int(match[2] or match[1])
            if not lowest <= first <= last <= highest:
                raise error
            spans.append((first, last))
        if not spans:
            raise error
        return cls(tuple(sorted(spans)))

    def __contains__(self, number: int) -> bool:
        return self.overlaps(number, number)

    def __iter__(self) -> Iterator[int]:
        for first, last in self.spans:
            yield from range(first, last + 1)

    def __str__(self) -> str:
        return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in self.spans)

    def overlaps(self, low: int, high: int) -> bool:
        """Return whether any number from `low` to `high` is in the set."""
        return any(first <= high and low <= last for first, last in self.spans)
