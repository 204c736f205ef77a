"""A line cut into the pieces that a style sheet can set apart, though no space or break lies between them."""

import re
from itertools import groupby
from typing import NamedTuple

from moluch_crawler.extraction.toolkit.bylines import POSITION
from moluch_crawler.extraction.toolkit.dates import DATE
from moluch_crawler.extraction.toolkit.lines import Line, Run, joined
from moluch_crawler.sources.moluch.rules import wording

# The look at the first character spares most places the four alternatives.
_SEPARATOR = re.compile(
    rf"(?=[·•|\d(Н])(?:[·•|]|({DATE.pattern})|(?=\([Нн]аучны[йе] руковод)|(?<!\()(?=Научны[йе] руковод))"
)
_BETWEEN_CELLS = " \t\r\n,;:"
_BADGE = re.compile(r"badge|ribbon|sticker|award", re.I)


class Cell(NamedTuple):
    text: str
    href: str
    author_id: str | None
    is_author: bool
    """Its link or its microdata says so."""
    is_badge: bool
    """By its class, unless it is a link. A section may be styled as one too."""


def cells_of(line: Line) -> list[Cell]:
    cells = []
    for _, group in groupby(line.runs, key=lambda run: (run.setting.link or run.element).mem_id):
        runs = list(group)
        # Half of a header's text nodes only part its elements.
        if len(runs) == 1 and not runs[0].text.strip(_BETWEEN_CELLS):
            continue
        href = runs[0].href
        profile = wording.AUTHOR_ADDRESS.search(href) if href else None
        is_author = profile is not None or any(run.setting.itemprop == "author" for run in runs)
        style = None if href else runs[0].element.attributes.get("class")
        is_badge = bool(style and _BADGE.search(style))
        whole = (
            _name_in_a_link(runs) if profile else line.text if len(runs) == len(line.runs) else joined(runs)
        )
        for part in _SEPARATOR.split(whole):
            if part and (text := part.lstrip(" ,;:/—–-›»→").rstrip(" ,;/—–-›→")):
                cells.append(Cell(text, href, profile[1] if profile else None, is_author, is_badge))
    return cells


def _name_in_a_link(runs: list[Run]) -> str:
    """A link to a profile may also hold an avatar's letters, a footnote mark or a position."""
    parts = [joined(list(group)) for _, group in groupby(runs, key=lambda run: run.element.mem_id)]
    first, *rest = [part for part in parts if part] or [""]
    is_avatar = rest and len(first) <= 2 and first.isalpha() and first.isupper()
    kept = [part for part in rest if not (part.isdigit() or POSITION.match(part))]
    return " ".join(kept if is_avatar else [first, *kept])
