"""Languages, as ISO 639-1 codes."""

import re
from collections import Counter

_OTHER_NAMES = """
af afr afrikaans, ar ara arabic, az aze azerbaijani, be bel belarusian, bg bul bulgarian, bn ben bengali,
bs bos bosnian, ca cat catalan, cs ces cze czech, cy cym wel welsh, da dan danish, de deu ger german deutsch,
el ell gre greek, en eng english английский, eo epo, es spa spanish español, et est estonian,
eu eus baq basque, fa fas per persian farsi فارسی, fi fin finnish, fr fra fre french français, ga gle irish,
gl glg galician, he heb hebrew, hi hin hindi, hr hrv croatian, hu hun hungarian, hy hye arm armenian,
id ind indonesian, is isl ice icelandic, it ita italian italiano, ja jpn japanese, ka kat geo georgian,
kk kaz kazakh, ko kor korean, ku kur kurdish, ky kir kyrgyz, la lat latin, lt lit lithuanian, lv lav latvian,
mk mkd mac macedonian, mn mon mongolian, ms msa may malay, nb nob, nl nld dut dutch, nn nno,
no nor norwegian, pl pol polish polski, pt por portuguese português, ro ron rum romanian,
ru rus russian русский, sk slk slo slovak, sl slv slovenian, sq sqi alb albanian, sr srp serbian,
sv swe swedish, sw swa swahili, ta tam tamil, tg tgk tajik, th tha thai, tk tuk turkmen, tl tgl tagalog,
tr tur turkish, tt tat tatar, uk ukr ukrainian, ur urd urdu, uz uzb uzbek, vi vie vietnamese,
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


def language_code(name: str) -> str | None:
    """From ``en-US``, ``pt_BR``, ``por`` or ``Russian``."""
    return _CODES.get(re.split(r"[-_ ;,]", name.strip().lower(), maxsplit=1)[0]) if name else None


def reads_as(text: str) -> str | None:
    """The language whose common words prevail. Enough to confirm or refute a claim, not to make one."""
    votes = Counter(_LANGUAGE_OF_WORD[word] for word in text.lower().split() if word in _LANGUAGE_OF_WORD)
    return votes.most_common(1)[0][0] if votes else None
