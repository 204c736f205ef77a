"""Compares an article's record with its entries in the journal's listings, and fills the record's gaps from them."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from moluch_crawler.extraction import labels
from moluch_crawler.extraction.languages import is_cyrillic
from moluch_crawler.extraction.layout.bylines import names_in
from moluch_crawler.extraction.layout.papers import likeness
from moluch_crawler.extraction.names import has_patronymic
from moluch_crawler.record import Listed, Record
from moluch_crawler.utils.text import letters

_FEWEST_TELLING_WORDS = 4
_MOST_QUOTED = 150
_NOT_JUST_THE_AUTHORS = re.compile(rf"\bи др\b|\bet al\b|…|\.\.\.|{labels.SUPERVISOR_WORDS}", re.I)
_AUTHORS_LABEL = re.compile(rf"^(?:{labels.AUTHOR_WORDS}) ?: ?", re.I)


def contradiction(entries: Sequence[Listed], title: str) -> str | None:
    """Quote both titles, if an entry gives another and none shows this one.

    A title in another script may be a translation, and so contradicts nothing.
    """
    for each in () if any(_shows(each, title) for each in entries) else entries:
        if each.title and is_cyrillic(each.title) == is_cyrillic(title) and not _names_in(each.title):
            return f"«{title[:_MOST_QUOTED]}», listed as «{each.title[:_MOST_QUOTED]}»"
    return None


def gaps_in(record: Record) -> list[str]:
    """Return the fields that the record lacks, and that an entry may give."""
    return [name for name in ("authors", "section") if not record.get(name)]


def values_from(entries: Sequence[Listed], title: str, fields: Iterable[str]) -> dict[str, Any]:
    """Return for each field the value on which the entries that show this title agree, if there is one."""
    same = [each for each in entries if _shows(each, title)]
    values = {}
    for name in fields:
        given = [_authors_in(each, title) if name == "authors" else each.section for each in same]
        if (given := list(filter(None, given))) and given.count(given[0]) == len(given):
            values[name] = given[0]
    return values


def _shows(entry: Listed, title: str) -> bool:
    is_telling = len(title.split()) >= _FEWEST_TELLING_WORDS
    texts = filter(None, (entry.title, *entry.lines))
    return any(likeness(text, title) or (is_telling and letters(title) in letters(text)) for text in texts)


def _authors_in(entry: Listed, title: str) -> list[str]:
    """Return the names on the entry's only line of names, unless it is cut short or has a supervisor among them."""
    lines = [line for line in entry.lines if not likeness(line, title)]
    bylines = [line for line in lines if names_in(_AUTHORS_LABEL.sub("", line))]
    if len(bylines) != 1 or _NOT_JUST_THE_AUTHORS.search(" ".join(lines[: lines.index(bylines[0]) + 1])):
        return []
    return _names_in(bylines[0])


def _names_in(line: str) -> list[str]:
    """Return the people of a line that has only names. Two capitalised words alone may as well be a subtitle."""
    text = _AUTHORS_LABEL.sub("", line)
    names = names_in(text)
    is_sure = text != line or len(names) > 2 or any(map(has_patronymic, names))
    return list(names) if is_sure else []
