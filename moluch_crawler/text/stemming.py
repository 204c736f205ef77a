"""Words reduced to their stems, the same way for search and for topical crawling."""

import re
from functools import lru_cache

import Stemmer

from moluch_crawler.text.folding import fold
from moluch_crawler.text.normal_forms import normalized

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
