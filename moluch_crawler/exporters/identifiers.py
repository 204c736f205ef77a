"""Names for an article that depend on nothing but the article, so that every export gives the same."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

_ARCHIVE_PATH = re.compile(r"/archive/([0-9]{1,12})/([0-9]{1,12})(?=$|[/?#])")
_LATIN = str.maketrans(
    dict(zip("абвгдезийклмнопрстуфыэіәғқңөүұһўҳłøđı", "abvgdeziiklmnoprstufyeiagknouuhuhlodi", strict=True))
    | {"ё": "e", "ж": "zh", "х": "kh", "ц": "ts", "ч": "ch", "ш": "sh", "щ": "shch", "ю": "yu", "я": "ya"}
    | {"ъ": "", "ь": "", "є": "ye", "ї": "yi", "ß": "ss", "æ": "ae"}
)


def archive_place(record: Mapping[str, Any]) -> tuple[str, str] | None:
    """The issue and the id in the address of an article of the journal."""
    match = _ARCHIVE_PATH.search(record.get("url") or "")
    return (match[1], match[2]) if match and record.get("source") != "web" else None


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
