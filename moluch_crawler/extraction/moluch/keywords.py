"""Lists of keywords, as authors type them."""

import re
from itertools import pairwise

from moluch_crawler.extraction.lines import Line
from moluch_crawler.extraction.moluch import wording
from moluch_crawler.extraction.moluch.cells import cells_of
from moluch_crawler.extraction.moluch.language import is_latin

_MOST_WORDS_IN_A_TERM = 7
_ENCLOSED = re.compile(
    r"\([^()]{0,200}\)|«[^«»]{0,200}»|\[[^\[\]]{0,200}\]|“[^“”]{0,200}”|\"[^\"]{0,200}\"|\d,\d"
)
_ABBREVIATION = re.compile(r"(?:\b(?:гг?|вв?|др|пр|т\. ?[дп]|н\. ?э|etc)|\b[А-ЯЁA-Z]\. ?[А-ЯЁA-Z])\.$")
_GOES_ON_AS_A_SENTENCE = re.compile(r"(?:,|(?:в|на|и|для|при|это|как|не|are|in|of|is|\w+(?:ют|ются|ятся))\b)")


def split_keywords(text: str) -> list[str]:
    """A comma inside brackets, quotes or a number separates nothing, nor does one in a list that uses «;»."""
    masked = _ENCLOSED.sub(lambda enclosed: "_" * len(enclosed[0]), text).rstrip(" .;")
    semicolons, commas = masked.count(";"), masked.count(",")
    separator = ";" if semicolons and 2 * semicolons >= commas else "[,;]"
    cuts = [-1, *(found.start() for found in re.finditer(separator, masked)), len(text)]
    terms = [text[start + 1 : end].strip(" ,;") for start, end in pairwise(cuts)]
    if not _ABBREVIATION.search(terms[-1][-12:]):
        terms[-1] = terms[-1].rstrip(" .;")
    return list(dict.fromkeys(term for term in terms if any(map(str.isalnum, term))))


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
    if not label["colon"] and (
        _GOES_ON_AS_A_SENTENCE.match(listed) or listed.count(" ") >= _MOST_WORDS_IN_A_TERM * len(terms)
    ):
        return None
    return label["english"] is not None and is_latin(listed), terms


def _chips(line: Line, listed: str) -> list[str]:
    """Terms that are each a link or a span of its own, with nothing but a style sheet between them."""
    cells = [cell for cell in cells_of(line) if not wording.KEYWORDS_LABEL.match(cell.text)]
    are_apart = all(cell.href for cell in cells) or "".join(cell.text for cell in cells) == listed
    return [cell.text for cell in cells] if are_apart and not line.is_italic else []
