"""An article as the search index holds it. A change here needs a migration that rebuilds the index.

Each token carries the mark of its field, so that an index alone can answer "in the title", and so that names
can stay unstemmed. Tokens hold no ASCII sign, which makes them safe in both databases' query languages.

A word's token is its stem. An abbreviation has a token of its own, as «РАС» is no form of «раса» and «ПО» is no
preposition. The index tells one by its capitals alone, because a dictionary is too slow for a crawl.
"""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from moluch_crawler.text.folding import fold
from moluch_crawler.text.normal_forms import normalized
from moluch_crawler.text.stemming import stem

GAP = "¦"
"""Stands between two keywords, authors or abstracts, so that no phrase runs from one into the next."""

INDEXED_FIELDS = ("title", "section", "keywords", "keywords_en", "authors", "abstract", "abstract_en")

# PostgreSQL refuses a token of 2 KB and a document of 1 MB, and counts positions only to 16,383.
_WORD = re.compile(r"[^\W_]{1,30}")  # A longer one is cut into pieces, in a query too.
_MOST_TOKENS = {"title": 200, "keywords": 600, "authors": 1_700, "abstract": 3_000}
_PART_OF_TEXT = 3_000
_LONGEST_PHRASE = 64

SILENT_SIGNS = "\u0301\u00ad\u200b\u200c\u200d\u2060\ufeff"
"""The stress mark and the invisible characters. They do not end a word."""
_SILENT = re.compile(f"[{SILENT_SIGNS}]")

ABBREVIATION = "°"
"""Starts the token of an abbreviation."""
SHORT = 3
"""A word of at most this many letters is all stem. Snowball would turn «ии» into «и», and «доу» into «до»."""
SMALL_WORDS = frozenset(
    _WORD.findall("в во для до за и из или к как на о об от по при с со у an and for in of on or the to")
)
ALSO_ABBREVIATIONS = frozenset(("во", "до", "по", "со"))
"""The small words that are common abbreviations too."""
# «ДОУ», or with an ending, «ВУЗов» and "NGOs".
_CAPITALS = re.compile("([A-ZА-ЯЁ]{2,5})s?|([А-ЯЁ]{3,5})(?:[аеуы]|о[вйм]|а(?:м|ми|х))")
_LONGEST_ABBREVIATION = 5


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


@lru_cache(maxsize=100_000)
def word_token(word: str) -> str:
    """Return the token of an ordinary word, which is the same in any case."""
    folded = fold(word)
    return folded if len(folded) <= SHORT and not folded.isascii() else stem(word)


def abbreviation_token(word: str) -> str | None:
    """Return the word's token as an abbreviation, or None if it is not printed like one."""
    found = _CAPITALS.fullmatch(word)
    return ABBREVIATION + fold(found[1] or found[2]) if found else None


def set_in_capitals(text_words: Sequence[str]) -> set[int]:
    """Return the positions of the words in a passage of capitals, where case does not show an abbreviation."""
    positions: set[int] = set()
    in_capitals = [at for at, word in enumerate(text_words) if not word.islower() and word == word.upper()]
    for _, pairs in groupby(enumerate(in_capitals), lambda pair: pair[1] - pair[0]):
        run = [at for _, at in pairs]
        lengths = [len(text_words[at]) for at in run if text_words[at].isalpha()]
        is_whole_text = len(run) == len(text_words) and len(lengths) > 1
        if is_whole_text or max(lengths, default=0) > _LONGEST_ABBREVIATION:
            positions.update(run)
    return positions


class Tokens(NamedTuple):
    in_order: list[str]
    """One for each word. Phrases are looked for in these."""
    others: dict[int, str]
    """By position, the second token of a word that may be either an ordinary word or an abbreviation."""

    def flat(self) -> list[str]:
        """Return all of them, with the others at the end, where they form no phrase."""
        return self.in_order + [
            each for other in dict.fromkeys(self.others.values()) for each in (GAP, other)
        ]


def tokenize(text_words: Sequence[str], mark: Mark = Mark.ABSTRACT) -> Tokens:
    """Turn the words of one text into the tokens of the field that `mark` names."""
    if mark is Mark.AUTHOR:
        return Tokens([mark + fold(word) for word in text_words], {})
    tokens, others = list(map(word_token, text_words)), {}
    capitalized = [at for at, word in enumerate(text_words) if not word.islower()]
    candidates = [(at, token) for at in capitalized if (token := abbreviation_token(text_words[at]))]
    shouted = set_in_capitals(text_words) if candidates else set()
    for at, token in candidates:
        folded = fold(text_words[at])
        if folded in SMALL_WORDS - ALSO_ABBREVIATIONS:
            continue
        if folded in ALSO_ABBREVIATIONS:
            # A preposition needs a word to govern: «ОЛИМПИАДА ПО ХИМИИ», but «ЗАЩИТА ПО ОТ КОПИРОВАНИЯ».
            governs = any(fold(word) not in SMALL_WORDS for word in text_words[at + 1 : at + 2])
            if not (at in shouted and governs):
                tokens[at] = token
        elif len(folded) <= SHORT and at not in shouted:
            tokens[at] = token
        else:
            others[at] = mark + token
    return Tokens(list(map(mark.__add__, tokens)) if mark else tokens, others)


def whole(mark: Mark, field_words: Iterable[str]) -> str:
    """One token for a whole title or section, whatever its case and punctuation."""
    return f"{mark}≡{zlib.crc32(fold(' '.join(field_words)).encode()):x}"


def tokens_of(record: Mapping[str, Any]) -> dict[str, list[str]]:
    """By the index's columns."""
    title, section = words(record["title"]), words(record["section"] or "")
    columns = {
        "title": [whole(Mark.TITLE, title), *tokenize(title, Mark.TITLE).flat()],
        "keywords": [
            *([whole(Mark.SECTION, section), *tokenize(section, Mark.SECTION).flat()] if section else ()),
            *_apart(Mark.KEYWORD, record["keywords"] + record["keywords_en"]),
        ],
        "authors": _apart(Mark.AUTHOR, record["authors"]),
        "abstract": _apart(Mark.ABSTRACT, (record["abstract"], record["abstract_en"])),
    }
    return {name: tokens[: _MOST_TOKENS[name]] for name, tokens in columns.items()}


def parts_of_text(text: str) -> Iterator[list[str]]:
    """They overlap, so that any phrase is whole in one of them."""
    text_words = words(text)
    for start in range(0, len(text_words), _PART_OF_TEXT):
        yield tokenize(text_words[start : start + _PART_OF_TEXT + _LONGEST_PHRASE]).flat()


def _apart(mark: Mark, texts: Iterable[str | None]) -> list[str]:
    tokens: list[str] = []
    for text in filter(None, texts):
        tokens.append(GAP)
        tokens.extend(tokenize(words(text), mark).flat())
    return tokens[1:]
