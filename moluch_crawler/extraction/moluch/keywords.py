"""The line of keywords."""

import re

from moluch_crawler.extraction.moluch import wording
from moluch_crawler.extraction.moluch.cells import cells_of
from moluch_crawler.extraction.toolkit.keywords import split_keywords
from moluch_crawler.extraction.toolkit.languages import is_latin
from moluch_crawler.extraction.toolkit.lines import Line

_MOST_WORDS_IN_A_TERM = 7
_GOES_ON_AS_A_SENTENCE = re.compile(r"(?:,|(?:в|на|и|для|при|это|как|не|are|in|of|is|\w+(?:ют|ются|ятся))\b)")


def without_label(text: str) -> str:
    label = wording.KEYWORDS_LABEL.match(text)
    return text[label.end() :] if label else text


def keywords_in(line: Line) -> tuple[bool, list[str]] | None:
    """Whether the line's label is English, and its keywords. None for any other line."""
    label = wording.KEYWORDS_LABEL.match(line.text)
    if not label:
        return None
    listed = line.text[label.end() :]
    terms = split_keywords(listed)
    if len(terms) == 1 and len(chips := _chips(line, listed)) > 1:
        terms = chips
    if not terms or listed.startswith("это "):
        return None
    if not label["mark"] and (
        _GOES_ON_AS_A_SENTENCE.match(listed) or listed.count(" ") >= _MOST_WORDS_IN_A_TERM * len(terms)
    ):
        return None
    return "key" in label[0].lower() and is_latin(listed), terms


def _chips(line: Line, listed: str) -> list[str]:
    """Terms that are each a link or a span of its own, with nothing but a style sheet between them."""
    cells = [cell for cell in cells_of(line) if not wording.KEYWORDS_LABEL.match(cell.text)]
    are_apart = all(cell.href for cell in cells) or "".join(cell.text for cell in cells) == listed
    return [cell.text for cell in cells] if are_apart and not line.is_italic else []
