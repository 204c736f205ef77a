"""The order of a Russian bibliography: word by word, Cyrillic before Latin, ё as е."""

import re
import unicodedata

from moluch_crawler.exporters.name_words import CYRILLIC
from moluch_crawler.text.latin import ascii_words

# With the letters of Russian's neighbours, which Unicode puts after я.
_CYRILLIC_ORDER = "аәбвгґғдђеєжзиӣіїйјкқлљмнњңоөпрстћуўӯұүфхҳһцчҷџшщъыьэюя"
_RANKS = {letter: chr(ord("!") + rank) for rank, letter in enumerate(_CYRILLIC_ORDER)}
_TYPED_IN_LATIN = str.maketrans("ABCEHKMOPTXËaceopxyë", "АВСЕНКМОРТХЁасеорхуё")
_WORD = re.compile(r"[0-9]+|[^\W0-9_]+")
_SILENT = re.compile("['’ʻʼ\u00ad\u0301]")
_NUMBER, _CYRILLIC, _LATIN, _OTHER = "0123"


def alphabetical(*parts: str) -> str:
    """A key to sort by. An author's works stand together if the name and the title are separate `parts`."""
    ranked = [
        [_ranked(word) for word in _WORD.findall(_SILENT.sub("", unicodedata.normalize("NFC", part)))]
        for part in parts
        if part
    ]
    script = next((word[0] for part in ranked for word in part if word[0] != _NUMBER), _OTHER)
    return script + "\n".join(" ".join(part) for part in ranked)


def _ranked(word: str) -> str:
    if word.isdecimal():
        return _NUMBER + word.zfill(12)
    if CYRILLIC.search(word):
        letters = word.translate(_TYPED_IN_LATIN).lower().replace("ё", "е")
        return _CYRILLIC + "".join(_RANKS.get(letter, chr(0x100) + letter) for letter in letters)
    latin = "".join(ascii_words(word))
    return _LATIN + latin if latin else _OTHER + word.casefold()
