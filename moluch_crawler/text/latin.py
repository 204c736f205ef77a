"""Words in plain Latin letters."""

import re
import unicodedata

from moluch_crawler.text.normal_forms import normalized

_LATIN = str.maketrans(
    dict(zip("абвгдезийклмнопрстуфыэіәғқңөүұһўҳłøđı", "abvgdeziiklmnoprstufyeiagknouuhuhlodi", strict=True))
    | {"ё": "e", "ж": "zh", "х": "kh", "ц": "ts", "ч": "ch", "ш": "sh", "щ": "shch", "ю": "yu", "я": "ya"}
    | {"ъ": "", "ь": "", "є": "ye", "ї": "yi", "ß": "ss", "æ": "ae"}
)


def ascii_words(text: str) -> list[str]:
    """The words in lower-case ASCII, with Cyrillic transliterated and accents dropped."""
    plain = normalized(text.lower().translate(_LATIN), "NFKD")
    return re.findall("[a-z0-9]+", "".join(each for each in plain if not unicodedata.combining(each)))
