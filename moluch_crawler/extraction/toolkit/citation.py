"""What a citation line gives, whichever style it is read in."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from moluch_crawler.extraction.toolkit.imprints import Imprint
from moluch_crawler.extraction.toolkit.names import same_person

LONGEST_CITATION = 2_000
_COPY_LINK = re.compile(r" ?(?:Ск|К)опировать(?: \w+)?$")
AND_OTHERS = re.compile(r",? ?\[?\b(?:и др|et al)\b\.?\]?\.?")


@dataclass(frozen=True, slots=True)
class Citation:
    text: str
    title: str
    authors: tuple[str, ...]
    names_everyone: bool
    """False where the list ends with «[и др.]»."""
    journal: str
    year: int | None
    number: str | None
    issue: str | None
    """The running number, which follows the number in brackets."""
    volume: str | None
    pages: str | None
    doi: str | None
    tail: str
    """What follows the journal and the year in GOST, and the title in other styles."""

    @classmethod
    def of(
        cls,
        text: str,
        title: str,
        authors: Iterable[str],
        *,
        credits: str,
        place: Imprint,
        doi: str | None,
        tail: str,
    ) -> Self:
        """`credits` is the text that holds the names."""
        return cls(
            text=text,
            title=title,
            authors=tuple(authors),
            names_everyone=not AND_OTHERS.search(credits),
            journal=place.journal or "",
            year=place.year,
            number=place.number,
            issue=place.issue,
            volume=place.volume,
            pages=place.pages,
            doi=doi,
            tail=tail,
        )

    def names(self, person: str) -> bool:
        return any(same_person(person, author) for author in self.authors)


def without_copy_link(line: str) -> str:
    """The search is slow, and most lines need none."""
    return _COPY_LINK.sub("", line) if "опировать" in line else line
