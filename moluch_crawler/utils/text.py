"""Normalises, transliterates and stems text, so that it can be compared."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import groupby, islice
from typing import Any, Literal

import Stemmer

MAX_MARKS = 30
"""This limits the combining marks on one letter, as Unicode's stream-safe text does. No language comes near it."""

# Marks are not word characters, except for the two half-width Japanese ones.
_MAY_BE_MARKS = re.compile(rf"[\W\uff9e\uff9f]{{{MAX_MARKS + 1},}}")

_LATIN = str.maketrans(
    dict(zip("абвгдезийклмнопрстуфыэіәғқңөүұһўҳłøđı", "abvgdeziiklmnoprstufyeiagknouuhuhlodi", strict=True))
    | {"ё": "e", "ж": "zh", "х": "kh", "ц": "ts", "ч": "ch", "ш": "sh", "щ": "shch", "ю": "yu", "я": "ya"}
    | {"ъ": "", "ь": "", "є": "ye", "ї": "yi", "ß": "ss", "æ": "ae"}
)

WORD = re.compile(r"[^\W_]+")
_NOT_IN_A_WORD = re.compile(r"[\W_]")
_RUSSIAN = Stemmer.Stemmer("russian", 0)
_ENGLISH = Stemmer.Stemmer("english", 0)

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def normalized(text: str, form: Literal["NFC", "NFKC", "NFKD"] = "NFC") -> str:
    """Return the text in a Unicode normal form. If it has to change, overlong runs of combining marks are cut."""
    if unicodedata.is_normalized(form, text):
        return text
    return unicodedata.normalize(form, _MAY_BE_MARKS.sub(_with_fewer_marks, text))


def _with_fewer_marks(characters: re.Match[str]) -> str:
    runs = groupby(characters[0], key=lambda character: unicodedata.category(character) in ("Mn", "Mc", "Lm"))
    return "".join("".join(islice(run, MAX_MARKS if are_marks else None)) for are_marks, run in runs)


def fold(text: str) -> str:
    """Return the text in lower case, with ё written as е."""
    return text.casefold().replace("ё", "е")


@lru_cache(maxsize=32)
def letters(text: str) -> str:
    """Return only the letters and digits of the folded text."""
    # Most of what goes is spaces, which `replace` removes far faster than a pattern does.
    return _NOT_IN_A_WORD.sub("", fold(text).replace(" ", ""))


def each_once(texts: Iterable[str], key: Callable[[str], str] = letters) -> list[str]:
    """Return the texts without repeats, keeping the first spelling of each."""
    kept: dict[str, str] = {}
    for text in texts:
        kept.setdefault(key(text), text)
    return list(kept.values())


def ascii_words(text: str) -> list[str]:
    """Return the words in lower-case ASCII, with Cyrillic transliterated and accents dropped."""
    plain = normalized(text.lower().translate(_LATIN), "NFKD")
    return re.findall("[a-z0-9]+", "".join(each for each in plain if not unicodedata.combining(each)))


def stem(word: str) -> str:
    """Return the stem of an English or a Russian word."""
    folded = fold(word)
    stemmer = _ENGLISH if folded.isascii() else _RUSSIAN
    return str(stemmer.stemWord(folded))


# The search index has its own cache, so one on `stem` itself would hold each of its words a second time.
_cached_stem = lru_cache(maxsize=100_000)(stem)


def stems(text: str) -> list[str]:
    """Return the stem of each word of the text."""
    return list(map(_cached_stem, WORD.findall(normalized(text))))


@cache
def dictionary() -> Any:
    """Return the morphological analyser for Russian, which is slow to load."""
    from pymorphy3 import MorphAnalyzer

    return MorphAnalyzer()


def fit_for_xml(text: str) -> str:
    """Replace the characters that XML does not allow."""
    return NOT_IN_XML.sub("\ufffd", text)


def separator_of(names: Iterable[str]) -> str:
    """Return what to put between these names: a semicolon if one is written like "Doe, Jane", and else a comma."""
    return "; " if any("," in name for name in names) else ", "
