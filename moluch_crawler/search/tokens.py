"""An article as the search index holds it. A change here needs a migration that rebuilds the index.

Each token carries the mark of its field, so that an index alone can answer "in the title", and so that names
can stay unstemmed. Tokens hold no ASCII sign, which makes them safe in both databases' query languages.
"""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import Any

from moluch_crawler.text.folding import fold
from moluch_crawler.text.normal_forms import normalized
from moluch_crawler.text.stemming import stem

GAP = "¦"
"""Stands between two keywords, authors or abstracts, so that no phrase runs from one into the next."""

# PostgreSQL refuses a token of 2 KB and a document of 1 MB, and counts positions only to 16,383.
_WORD = re.compile(r"[^\W_]{1,30}")  # A longer one is cut into pieces, in a query too.
_MOST_TOKENS = {"title": 200, "keywords": 600, "authors": 1_700, "abstract": 3_000}
_PART_OF_TEXT = 3_000
_LONGEST_PHRASE = 64

SILENT_SIGNS = "\u0301\u00ad\u200b\u200c\u200d\u2060\ufeff"
"""The stress mark and the invisible characters. They do not end a word."""
_SILENT = re.compile(f"[{SILENT_SIGNS}]")


class Mark(StrEnum):
    TITLE = "†"
    KEYWORD = "‡"
    AUTHOR = "©"
    ABSTRACT = ""
    SECTION = "§"


def spoken(text: str) -> str:
    return _SILENT.sub("", normalized(text))


def words(text: str) -> list[str]:
    return _WORD.findall(spoken(text))


def whole(mark: Mark, field_words: Iterable[str]) -> str:
    """One token for a whole title or section, whatever its case and punctuation."""
    return f"{mark}≡{zlib.crc32(fold(' '.join(field_words)).encode()):x}"


def tokens_of(record: Mapping[str, Any]) -> dict[str, list[str]]:
    """By the index's columns."""
    title, section = words(record["title"]), words(record["section"] or "")
    columns = {
        "title": [whole(Mark.TITLE, title), *_marked(Mark.TITLE, title, stem)],
        "keywords": [
            *([whole(Mark.SECTION, section), *_marked(Mark.SECTION, section, stem)] if section else ()),
            *_apart(Mark.KEYWORD, record["keywords"] + record["keywords_en"], stem),
        ],
        "authors": _apart(Mark.AUTHOR, record["authors"], fold),
        "abstract": _apart(Mark.ABSTRACT, (record["abstract"], record["abstract_en"]), stem),
    }
    return {name: tokens[: _MOST_TOKENS[name]] for name, tokens in columns.items()}


def parts_of_text(text: str) -> Iterator[list[str]]:
    """They overlap, so that any phrase is whole in one of them."""
    tokens = list(map(stem, words(text)))
    for start in range(0, len(tokens), _PART_OF_TEXT):
        yield tokens[start : start + _PART_OF_TEXT + _LONGEST_PHRASE]


def _marked(mark: Mark, field_words: Sequence[str], reduce: Callable[[str], str]) -> Iterable[str]:
    reduced = map(reduce, field_words)
    return map(mark.__add__, reduced) if mark else reduced


def _apart(mark: Mark, texts: Iterable[str | None], reduce: Callable[[str], str]) -> list[str]:
    tokens: list[str] = []
    for text in filter(None, texts):
        tokens.append(GAP)
        tokens.extend(_marked(mark, words(text), reduce))
    return tokens[1:]
