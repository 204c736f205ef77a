"""Names for an article that depend on nothing but the article, so that every export gives the same."""

import hashlib
import re
import unicodedata

_LATIN = str.maketrans(
    dict(zip("абвгдезийклмнопрстуфыэіәғқңөүұһўҳłøđı", "abvgdeziiklmnoprstufyeiagknouuhuhlodi", strict=True))
    | {"ё": "e", "ж": "zh", "х": "kh", "ц": "ts", "ч": "ch", "ш": "sh", "щ": "shch", "ю": "yu", "я": "ya"}
    | {"ъ": "", "ь": "", "є": "ye", "ї": "yi", "ß": "ss", "æ": "ae"}
)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


def ascii_words(text: str) -> list[str]:
    """The words in lower-case ASCII, with Cyrillic transliterated and accents dropped."""
    plain = unicodedata.normalize("NFKD", text.lower().translate(_LATIN))
    return re.findall("[a-z0-9]+", "".join(each for each in plain if not unicodedata.combining(each)))


class UniqueNames:
    """Tells apart the rare articles that claim one name, such as an article and its copy on a mirror."""

    def __init__(self) -> None:
        self._claims: dict[str, int] = {}

    def claim(self, name: str) -> str:
        claims = self._claims[name] = self._claims.get(name, 0) + 1
        return name if claims == 1 else f"{name}-{claims}"
