"""The BibTeX entry that a page shows for copying."""

import re
from collections.abc import Sequence
from itertools import islice

from moluch_crawler.extraction.text import same_title
from moluch_crawler.extraction.toolkit.lines import Line

_OPENING = re.compile(r"@([A-Za-z]{4,13}) ?\{[^\s,{}]{0,200},")
_FIELD = re.compile(
    r" ?(\w{1,30}) ?= ?(?:\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}|\"([^\"]*+)\"|(\w+)) ?,?"
)
_MOST_ENTRIES = 3
_MOST_LINES = 40
_LONGEST = 20_000


def bibtex_entry(lines: Sequence[Line], title: str) -> dict[str, str]:
    """Its fields, and its type under ``@``. A value that only TeX can read is left out."""
    places = (at for at, line in enumerate(lines) if "@" in line.text and _OPENING.search(line.text))
    for at in islice(places, _MOST_ENTRIES):
        entry = _read(" ".join(line.text[:_LONGEST] for line in lines[at : at + _MOST_LINES])[:_LONGEST])
        if same_title(entry.get("title", ""), title):
            return entry
    return {}


def _read(text: str) -> dict[str, str]:
    opening = _OPENING.search(text)
    entry, at = ({"@": opening[1].lower()}, opening.end()) if opening else ({}, len(text))
    while field := _FIELD.match(text, at):
        value = re.sub(r"[{}]|\\(?=[&_%#])", "", field[field.lastindex or 0]).replace("--", "-").strip()
        if "\\" not in value:
            entry[field[1].lower()] = value
        at = field.end()
    return entry
