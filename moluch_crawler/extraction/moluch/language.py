"""The language of a text, among those that the journal prints."""

import re

_SAMPLE = 1_500
_WORD = re.compile(r"[^\W\d_]+(?:['’‘ʻ`][^\W\d_]+)*")
_CYRILLIC_WORD = re.compile("[а-яё]+", re.IGNORECASE)
_LATIN_WORD = re.compile("[a-z]+", re.IGNORECASE)
# Each pattern matches whole words that are common in its language and rare in the others.
_CYRILLIC_SIGNS = {
    "ru": r"и|в|на|с|по|для|как|что|при|к|о|об|из|от|это|\w+(?:ого|ых|ые|ая|ое|ый|ии|ие|ия|ий|ой|ости|ся|ов)",
    "kk": r"\w*[әұһ]\w*|\w*[ңөүқғ]\w*і\w*|\w*і\w*[ңөүқғ]\w*|\w+[ыі]ң|\w+[ыі]қ|мен|бойынша",
    "uz": r"\w*[ўҳ]\w*|ва|билан|учун|\w+(?:нинг|лари|ларни|даги)",
    "uk": r"\w*[їє]\w*|що|та|\w+(?:ння|ості)",
}
_LATIN_SIGNS = {
    "en": r"the|of|and|in|to|is|for|are|on|with|this|that|by|as|from|\w+tions?",
    "uz": r"va|bilan|uchun|ushbu|\w*[og]['’‘ʻ`][a-rt-z]\w*|\w+(?:lari|larni|larning|dagi|lash|lik)",
    "de": r"der|die|das|und|von|mit|für|ist|im|\w+ung(?:en)?",
    "fr": r"le|la|les|des|et|du|dans|est|une|pour",
}
_CYRILLIC, _LATIN = (
    {code: re.compile(rf"\b(?:{words})\b") for code, words in signs.items()}
    for signs in (_CYRILLIC_SIGNS, _LATIN_SIGNS)
)


def is_latin(text: str) -> bool:
    sample = text[:300]
    return len(_LATIN_WORD.findall(sample)) > 2 * len(_CYRILLIC_WORD.findall(sample))


def language_of(text: str) -> str | None:
    """An ISO 639-1 code, or None unless one language leads the others clearly."""
    sample = text[:_SAMPLE].lower()
    signs = _LATIN if is_latin(sample) else _CYRILLIC
    (best, code), (second, _), *_ = sorted(
        ((len(words.findall(sample)), code) for code, words in signs.items()), reverse=True
    )
    return code if best > 2 * second and best >= max(2, sample.count(" ") / 12) else None


def is_english(text: str) -> bool:
    return is_latin(text) and language_of(text) in ("en", None)
