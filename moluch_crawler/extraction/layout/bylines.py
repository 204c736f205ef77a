"""Reads a text that may hold only the names of people, and tells a workplace from a title."""

import re
from functools import lru_cache

from moluch_crawler.extraction.languages import is_cyrillic
from moluch_crawler.extraction.layout import words
from moluch_crawler.extraction.names import (
    AND_OTHERS,
    POSITION,
    has_patronymic,
    is_organisation,
    is_workplace,
    leading_names,
    looks_like_a_person,
    names_among_degrees,
    sounds_of,
    split_byline,
    without_full_stop,
)

LONGEST_BYLINE, LONGEST_WORKPLACE = 1_500, 70
BY = re.compile(r"\W*(?:(?:reviewed|written) )?(?:by|von|p[oa]r|oleh):? (?=(?-i:[^\Wa-z]))", re.I)
SEPARATORS = " ,;:|/·•—–-−\\"
WORD = re.compile(r"[^\W\d_]{2,}")
_TWO_CAPITALS = re.compile(r"\b[^\W\d_a-zа-я][\w'‘’-]*(?:[.,]{1,2} ?| )(?:\w{1,3}[ -]){0,2}[^\W\d_a-zа-я]")
_ACRONYM = re.compile(r"^[A-Z]{3,} [A-Z][^\WA-Z]+$")
_NO_PERSON = re.compile(r"(?:Part|Chapter|Book|Teil|Часть) [IVX]+|.*['’]s", re.I)
_TRIBUTE = re.compile(r"^памяти |летию|со дня рождения|\bbirthday|in memor(?:iam|y of)", re.I)
_CLASS_YEAR = re.compile(r",? \(?(?:['’‘]|[Cc]lass of (?:20)?)\d\d\b\)?")
_SHORTENED_NAME = re.compile(r"(?<=\b[A-Z][a-z])([a-z]{0,2})\.(?= )")
_SENTENCE = re.compile(r"\w{5}[.:?] \w|[\d\"“«]")


@lru_cache(maxsize=4096)
def names_in(text: str, *, is_expected: bool = False) -> list[str]:
    """Return the names of a text that holds only people, perhaps with their degrees and workplaces.

    With `is_expected`, a label or the slot says that it does, so that unusual names are taken too.
    """
    text = AND_OTHERS.sub("", text[by.end() :] if (by := BY.match(text)) else text).strip(SEPARATORS)
    if text[:1] == "(" and text[-1:] == ")" and text.count("(") == 1:
        text = text[1:-1]
    if not text or len(text) > LONGEST_BYLINE or not (is_expected or any(map(str.isupper, text[:9]))):
        return []
    text = re.sub(r" [·•/] | [ye] (?=\w+ \w)| dan | та | және | va ", ", ", without_full_stop(text))
    if not (is_expected or _TWO_CAPITALS.search(text, 0, 120)):
        return []
    if _TRIBUTE.search(text):
        return []
    if len(text) < LONGEST_WORKPLACE and (words.ABOUT_THE_SITE.match(text) or words.COLLECTION.match(text)):
        return []
    text = _CLASS_YEAR.sub("", text)
    if re.search(" (?:for the|on behalf of) ", text) and not is_organisation(text):
        return []
    names = [without_full_stop(name.strip("* ")) for name in split_byline(text)]
    # An acronym after a name is its owner's workplace.
    names = [name for name in names if not _ACRONYM.search(name) or _ACRONYM.search(names[0])]
    people = sum(map(_is_a_person, names))
    are_short = all(
        len(name.split()) < 6 and WORD.search(name) and not _SENTENCE.search(name) for name in names
    )
    # One name of several may be typed in lower case, or be too unusual to be recognised.
    if people == len(names) or (are_short and people > len(names) / 2 and all(map(_may_be_a_person, names))):
        return names
    # In Indonesia, for one, a person may have a single name.
    if (
        people
        and ";" in text
        and all(_is_a_person(name) or (name.isalpha() and name.istitle()) for name in names)
    ):
        return names
    parts = [leading_names(each.strip()) for each in text.split(";")]
    if all(leading and is_affiliation(rest) and len(rest) < LONGEST_WORKPLACE for leading, rest in parts):
        return max([name for leading, _ in parts for name in leading], names_among_degrees(text), key=len)
    return names_among_degrees(text) or (
        names if is_expected and are_short and not is_workplace(text) else []
    )


def _is_a_person(name: str) -> bool:
    """Return whether the text is a name. In capitals, any title of a few words would pass for one."""
    most_words = 2 if name.isupper() and not name.isascii() else 3 if name.isupper() else 6
    is_short = len(re.findall(r"[\w‘’'-]{2,}|\b\w\b(?!\.)", name)) <= most_words + has_patronymic(name)
    return (
        is_short and not _NO_PERSON.fullmatch(name) and looks_like_a_person(_SHORTENED_NAME.sub(r"\1", name))
    )


def _may_be_a_person(name: str) -> bool:
    """Return whether the text is a name, or has the shape of one. Three words in capitals may be a title."""
    parts = name.split()
    if _is_a_person(name):
        return True
    if len(parts) < 2 or (name.isupper() and len(parts) > 2):
        return False
    return len(parts) < 4 or all(each[0].isupper() for each in parts)


def is_affiliation(text: str) -> bool:
    """Return whether the text starts as the name of a workplace or a position does."""
    start = " ".join(text.split()[:5])
    return bool(POSITION.match(text) or "@" in text) or (
        is_workplace(start) and not re.search(r" (?:in|on|at|for|в|на|при|как|для) |:", f"{start} ", re.I)
    )


def without_translations(names: list[str]) -> list[str]:
    """Return each name once, leaving out the Latin spellings of Cyrillic ones."""
    cyrillic = {sound for name in names if is_cyrillic(name) for sound in sounds_of(name)}
    return list(dict.fromkeys(name for name in names if is_cyrillic(name) or not sounds_of(name) & cyrillic))
