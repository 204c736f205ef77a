"""The language of a text, among those that the journal prints."""

import re
from functools import lru_cache
from itertools import repeat

_SAMPLE = 1_000
_LONGEST_WORD = 30
_WORD = re.compile(r"[^\W\d_]+(?:['’‘ʻ`][^\W\d_]+)*")
_CYRILLIC_WORD = re.compile("[а-яёА-ЯЁ]+")
_LATIN_WORD = re.compile("[a-zA-Z]+")
# Each group matches whole words that are common in its language and rare in the others.
_CYRILLIC_SIGNS = re.compile(
    r"(?P<ru>[ивскоу]|на|по|для|как|что|при|об|из|от|не|это"
    r"|[а-яё]+(?:ого|ых|ые|ая|ое|ый|ии|ие|ий|ой|ых|ую|ости|ся|ть|ет|ют))"
    r"|(?P<uz>\w*[ўҳ]\w*|ва|билан|учун|\w+(?:нинг|лари|ларни|даги))"
    r"|(?P<uk>\w*[їє]\w*|що|\w+(?:ння|ості))"
    r"|(?P<kk>\w*[әұһ]\w*|\w+(?:[ыі][ңқ]|[ғқ]а|лері|лары|дегі|дағы)|мен|үшін|бойынша)"
)
_LATIN_SIGNS = re.compile(
    r"(?P<en>the|of|and|in|to|is|for|are|on|with|this|that|by|as|from)"
    r"|(?P<uz>va|bilan|uchun|ushbu|\w*[og]['’‘ʻ`][a-rt-z]\w*|\w+(?:lari|larni|larning|dagi|lash|lik))"
    r"|(?P<de>der|die|das|und|von|mit|für|ist|im|\w+ung(?:en)?)"
    r"|(?P<fr>le|la|les|des|et|du|dans|est|une|pour)"
)


def is_latin(text: str) -> bool:
    """Names of products and methods fill a Russian title with Latin words, so those must lead by far."""
    sample = text[:300]
    latin = len(_LATIN_WORD.findall(sample)) if _LATIN_WORD.search(sample) else 0
    return latin > 0 and latin > 3 * len(_CYRILLIC_WORD.findall(sample))


def language_of(text: str) -> str | None:
    """An ISO 639-1 code, or None unless one language leads the others clearly."""
    sample = text[:_SAMPLE].lower()
    signs = _LATIN_SIGNS if is_latin(sample) else _CYRILLIC_SIGNS
    words = [word for word in _WORD.findall(sample) if len(word) <= _LONGEST_WORD]
    votes = list(filter(None, map(_vote_of, repeat(signs is _LATIN_SIGNS), words)))
    best = max(signs.groupindex, key=votes.count)
    count = votes.count(best)
    return best if count > 2 * (len(votes) - count) and count >= max(2, len(words) / 10) else None


@lru_cache(maxsize=50_000)
def _vote_of(is_latin_text: bool, word: str) -> str | None:
    sign = (_LATIN_SIGNS if is_latin_text else _CYRILLIC_SIGNS).fullmatch(word)
    return sign.lastgroup if sign else None


def is_english(text: str) -> bool:
    return is_latin(text) and language_of(text) in ("en", None)
