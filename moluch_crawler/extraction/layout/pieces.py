"""Defines the pieces of which a line is made, such as the authors, the title and the pages."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from moluch_crawler.extraction.layout.lines import SlottedLine

SAME_LINE = 10_000.0
LONGEST_TITLE = 400


class Kind(Enum):
    TEXT = auto()
    PROSE = auto()
    NAMES = auto()
    ABSTRACT = auto()
    KEYWORDS = auto()
    UDC = auto()
    DOI = auto()
    PAGES = auto()
    NUMBER = auto()
    DETAILS = auto()
    """A year, a volume or an issue's number."""
    SOURCE = auto()
    """What follows the title in a citation."""
    DATE = auto()
    TIME = auto()
    LINK = auto()
    """A link such as "PDF" or "Read more"."""
    OTHER_WORKS = auto()
    """The heading of references or of related articles."""
    OTHER = auto()


@dataclass(slots=True, eq=False)
class Piece:
    """A part of a line that has one meaning."""

    kind: Kind
    text: str
    slot: str = ""
    url: str = ""
    closeness: float = SAME_LINE
    """How tightly the markup binds it to the piece before."""
    heading: int = 0
    in_frame: bool = False
    names: list[str] = field(default_factory=list)
    is_sure: bool = False
    """Whether a label, or the initials of its names, prove its kind."""
    is_boilerplate: bool = False
    cut: str = ""
    """For names that share their line with a title, how the two are set apart."""
    mark: str = ""
    """The colon or the comma that ends its line, which is not a part of its text."""

    @property
    def style(self) -> list[str]:
        return self.slot.rpartition("|")[2].split()

    @property
    def continues_its_block(self) -> bool:
        """Whether only a line break parts it from the piece before."""
        return self.closeness % 1 == 0.5

    @property
    def is_prominent(self) -> bool:
        return bool(self.heading) or "bold" in self.style or "title" in self.style


class Reading(NamedTuple):
    """The pieces of one line."""

    pieces: list[Piece]
    without_names: list[Piece]
    """These are the pieces if what looks like names is not. It is the same list where there is no doubt."""
    line: SlottedLine


Form = tuple[Kind, ...]
"""This is the order of a line's names and its title."""
NAMES_FIRST, NAMES_LAST, ONLY_NAMES = (Kind.NAMES, Kind.TEXT), (Kind.TEXT, Kind.NAMES), (Kind.NAMES,)
