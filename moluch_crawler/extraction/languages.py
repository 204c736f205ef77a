"""This module identifies the language and the script of a text. Languages are ISO 639-1 codes."""

import re
from collections import Counter
from functools import lru_cache
from itertools import repeat

_OTHER_NAMES = """
af afr afrikaans, ar ara arabic, az aze azerbaijani, be bel belarusian белорусский, bg bul bulgarian, bn ben bengali,
bs bos bosnian, ca cat catalan, cs ces cze czech, cy cym wel welsh, da dan danish, de deu ger german deutsch немецкий,
el ell gre greek, en eng english английский, eo epo, es spa spanish español, et est estonian,
eu eus baq basque, fa fas per persian farsi فارسی, fi fin finnish, fr fra fre french français французский, ga gle irish,
gl glg galician, he heb hebrew, hi hin hindi, hr hrv croatian, hu hun hungarian, hy hye arm armenian,
id ind indonesian, is isl ice icelandic, it ita italian italiano, ja jpn japanese, ka kat geo georgian,
kk kaz kazakh казахский, ko kor korean, ku kur kurdish, ky kir kyrgyz, la lat latin, lt lit lithuanian, lv lav latvian,
mk mkd mac macedonian, mn mon mongolian, ms msa may malay, nb nob, nl nld dut dutch, nn nno,
no nor norwegian, pl pol polish polski, pt por portuguese português, ro ron rum romanian,
ru rus russian русский, sk slk slo slovak, sl slv slovenian, sq sqi alb albanian, sr srp serbian,
sv swe swedish, sw swa swahili, ta tam tamil, tg tgk tajik, th tha thai, tk tuk turkmen, tl tgl tagalog,
tr tur turkish, tt tat tatar, uk ukr ukrainian украинский, ur urd urdu, uz uzb uzbek, vi vie vietnamese,
zh zho chi chinese
"""
_CODES = {name: names[0] for names in map(str.split, _OTHER_NAMES.split(",")) for name in names}
_COMMON_WORDS = {
    "en": "the of and with that for is are this we",
    "de": "der die und von mit für ist wird eine zur",
    "es": "el los las del y una con sus fue",
    "fr": "le les et du dans une est pour sur nous",
    "it": "il della di che per delle gli è nel",
    "pt": "da em uma com os não ao foi são dos",
    "ru": "и что это как статье его или также были",
    "uk": "і та що як статті його або також",
    "fa": "از که این را است به برای",
}
_LANGUAGE_OF_WORD = {word: code for code, words in _COMMON_WORDS.items() for word in words.split()}
# These patterns match whole words. They can mislead in a short text, so only a clear lead counts.
_CYRILLIC_SIGNS = re.compile(
    r"(?P<ru>[вскоу]|на|по|для|при|об|из|от|не|[а-яё]+(?:ого|ых|ые|ая|ое|ый|ии|ие|ий|ой|ую|ости|ся|ть|ет|ют))"
    r"|(?P<uz>\w*[ўҳ]\w*|ва|билан|учун|\w+(?:нинг|лари|ларни|даги))"
    r"|(?P<uk>\w*[їє]\w*|\w+(?:ння|ості))"
    r"|(?P<kk>\w*[әұһ]\w*|\w+(?:[ыі][ңқ]|[ғқ]а|лері|лары|дегі|дағы)|мен|үшін|бойынша)"
)
_LATIN_SIGNS = re.compile(
    r"(?P<en>in|to|on|by|as|from)|(?P<de>das|im|\w+ung(?:en)?)|(?P<fr>la|des)"
    r"|(?P<uz>va|bilan|uchun|ushbu|\w*[og]['’‘ʻ`][a-rt-z]\w*|\w+(?:lari|larni|larning|dagi|lash|lik))"
)
_WORD = re.compile(r"[^\W\d_]+(?:['’‘ʻ`][^\W\d_]+)*")
_CYRILLIC_WORD = re.compile("[а-яёА-ЯЁ]+")
# With `+` alone, the search would try a match at every position.
_LATIN_WORD = re.compile("[a-zA-Z][a-zA-Z]*")
_NOT_RUSSIAN = re.compile("[Ђ-Џђ-џѠ-ӿ]")
IN_CYRILLIC = frozenset({"ru", "uk", "be", "bg", "mk", "ky", "tg", "tt", "mn"})
_IN_EITHER_SCRIPT = frozenset({"kk", "uz", "sr"})
_SAMPLE = 1_000
_LONGEST_WORD = 30


@lru_cache(maxsize=256)
def language_code(name: str) -> str | None:
    """Return the code for a name such as ``en-US``, ``pt_BR``, ``por`` or ``Russian``."""
    return _CODES.get(re.split(r"[-_ ;,]", name.strip().lower(), maxsplit=1)[0]) if name else None


def reads_as(text: str) -> str | None:
    """Guess the language of a text, however short, from its common words.

    The guess is good enough to confirm or reject a stated language. Use `language_of` to fill a field.
    """
    if is_cyrillic(text):
        return language_of(text) or (None if _NOT_RUSSIAN.search(text) else "ru")
    votes = Counter(_LANGUAGE_OF_WORD[word] for word in text.lower().split() if word in _LANGUAGE_OF_WORD)
    return votes.most_common(1)[0][0] if votes else None


def language_of(text: str) -> str | None:
    """Return the language of the text, or None unless one language clearly leads the others."""
    sample = text[:_SAMPLE].lower()
    in_latin = is_latin(sample)
    words = [word for word in _WORD.findall(sample) if len(word) <= _LONGEST_WORD]
    votes = list(filter(None, map(_vote_of, words, repeat(in_latin))))
    best = max(set(votes), key=votes.count, default="")
    count = votes.count(best)
    return best if count > 2 * (len(votes) - count) and count >= max(2, len(words) / 10) else None


@lru_cache(maxsize=50_000)
def _vote_of(word: str, in_latin: bool) -> str | None:
    if word in _LANGUAGE_OF_WORD and (word < "\u0400") == in_latin:
        return _LANGUAGE_OF_WORD[word]
    sign = (_LATIN_SIGNS if in_latin else _CYRILLIC_SIGNS).fullmatch(word)
    return sign.lastgroup if sign else None


def is_latin(text: str) -> bool:
    """Return whether the text is mainly in Latin letters.

    Latin words must lead by far, because Russian titles are often full of the names of products and methods.
    """
    return _starts_in_latin(text[:300])


# Several rules ask this of the same lines.
@lru_cache(maxsize=32)
def _starts_in_latin(sample: str) -> bool:
    if not _LATIN_WORD.search(sample):
        return False
    cyrillic = 0 if sample.isascii() else len(_CYRILLIC_WORD.findall(sample))
    return not cyrillic or len(_LATIN_WORD.findall(sample)) > 3 * cyrillic


def is_cyrillic(text: str) -> bool:
    """Return whether the text has Cyrillic words and is not mainly in Latin letters."""
    return _CYRILLIC_WORD.search(text, 0, 300) is not None and not is_latin(text)


def is_english(text: str) -> bool:
    """Return whether the text is in Latin letters, and not clearly in a language other than English."""
    return is_latin(text) and language_of(text) in ("en", None)


def fits_script(language: str, text: str) -> bool:
    """Return whether the text is in a script that the language uses."""
    if language in _IN_EITHER_SCRIPT:
        return True
    return not is_latin(text) if language in IN_CYRILLIC else not is_cyrillic(text)


def is_cjk(text: str) -> bool:
    """Return whether the text has Chinese, Japanese or Korean characters."""
    return re.search("[\u3040-\u9fff\uac00-\ud7af]", text) is not None
