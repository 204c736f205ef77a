"""Normalises, transliterates and stems text, so that it can be compared."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import groupby, islice
from typing import Any, Literal

import Stemmer

MOST_MARKS = 30
"""On one letter. It is the limit of Unicode's stream-safe text, which no language comes near."""

# Marks are no word characters, but for the two half-width Japanese ones.
_MAY_BE_MARKS = re.compile(rf"[\W\uff9e\uff9f]{{{MOST_MARKS + 1},}}")


def normalized(text: str, form: Literal["NFC", "NFKC", "NFKD"] = "NFC") -> str:
    """Text that has to change loses the marks past `MOST_MARKS` in a row."""
    if unicodedata.is_normalized(form, text):
        return text
    return unicodedata.normalize(form, _MAY_BE_MARKS.sub(_with_fewer_marks, text))


def _with_fewer_marks(signs: re.Match[str]) -> str:
    runs = groupby(signs[0], key=lambda sign: unicodedata.category(sign) in ("Mn", "Mc", "Lm"))
    return "".join("".join(islice(run, MOST_MARKS if are_marks else None)) for are_marks, run in runs)


_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def fold(text: str) -> str:
    """Case and ё."""
    return text.casefold().replace("ё", "е")


def letters(text: str) -> str:
    """Spaces and punctuation too."""
    return _NOT_ALPHANUMERIC.sub("", fold(text))


def each_once(texts: Iterable[str], key: Callable[[str], str] = letters) -> list[str]:
    """The first spelling of each."""
    kept: dict[str, str] = {}
    for text in texts:
        kept.setdefault(key(text), text)
    return list(kept.values())


_LATIN = str.maketrans(
    dict(zip("абвгдезийклмнопрстуфыэіәғқңөүұһўҳłøđı", "abvgdeziiklmnoprstufyeiagknouuhuhlodi", strict=True))
    | {"ё": "e", "ж": "zh", "х": "kh", "ц": "ts", "ч": "ch", "ш": "sh", "щ": "shch", "ю": "yu", "я": "ya"}
    | {"ъ": "", "ь": "", "є": "ye", "ї": "yi", "ß": "ss", "æ": "ae"}
)


def ascii_words(text: str) -> list[str]:
    """The words in lower-case ASCII, with Cyrillic transliterated and accents dropped."""
    plain = normalized(text.lower().translate(_LATIN), "NFKD")
    return re.findall("[a-z0-9]+", "".join(each for each in plain if not unicodedata.combining(each)))


WORD = re.compile(r"[^\W_]+")
_RUSSIAN = Stemmer.Stemmer("russian", 0)
_ENGLISH = Stemmer.Stemmer("english", 0)


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    folded = fold(word)
    stemmer = _ENGLISH if folded.isascii() else _RUSSIAN
    return str(stemmer.stemWord(folded))


def stems(text: str) -> list[str]:
    return list(map(stem, WORD.findall(normalized(text))))


@cache
def dictionary() -> Any:
    from pymorphy3 import MorphAnalyzer

    return MorphAnalyzer()


NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def fit_for_xml(text: str) -> str:
    return NOT_IN_XML.sub("\ufffd", text)
