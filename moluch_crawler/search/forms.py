"""The other forms of a query's word.

Snowball gives the forms of many Russian nouns different stems: «система» and «систем», «рынок» and «рынка»,
«кредит» and «кредита». A dictionary is too slow for a crawl, so it widens the query, not the index.
"""

from typing import Any

from moluch_crawler.text.dictionary import dictionary
from moluch_crawler.text.folding import fold
from moluch_crawler.text.stemming import WORD, stem

_ODD_FORMS = ("Abbr", "Arch", "Dist", "Erro", "Infr", "Slng")
_LEAST_SHARE_OF_BEST_SCORE = 0.05


def stems_of(word: str) -> list[str]:
    """The word's own stem first."""
    forms = (
        form.word
        for noun in _nouns(word)
        for form in noun.lexeme
        if form.tag.grammemes.isdisjoint(_ODD_FORMS) and WORD.fullmatch(form.word)
    )
    return list(dict.fromkeys(map(stem, (word, *forms))))


def names_of(word: str) -> list[str]:
    """The word itself, and what a byline would print for it: «Ёлкина» for «Ёлкиной»."""
    names = (noun.inflect({"nomn", "sing"}) for noun in _nouns(word))
    printed = (name.word for name in names if name and WORD.fullmatch(name.word))
    return list(dict.fromkeys(map(fold, (word, *printed))))


def _nouns(word: str) -> list[Any]:
    folded = fold(word)
    if not all("а" <= letter <= "я" for letter in folded):
        return []
    readings = dictionary().parse(folded)
    least = max((reading.score for reading in readings), default=0) * _LEAST_SHARE_OF_BEST_SCORE
    return [reading for reading in readings if reading.tag.POS == "NOUN" and reading.score >= least]
