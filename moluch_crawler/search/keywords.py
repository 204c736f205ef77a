"""A keyword apart from its spelling: «Нейронные сети» and «нейронная сеть» have one key."""

import re
from functools import lru_cache

from moluch_crawler.search.forms import is_told_by_capitals
from moluch_crawler.search.tokens import set_in_capitals, spoken, word_token
from moluch_crawler.text.dictionary import dictionary
from moluch_crawler.text.folding import fold

_WORD = re.compile(r"[^\W_]+[+#]*")  # C++ is not C.
_RUSSIAN = re.compile("[а-я]{3,30}")
_ENGLISH_PLURAL = re.compile(r"(?<=[a-z]{2})ies$|(?<=ss|sh|ch)es$|(?<=x)es$|(?<=[a-z]{3})(?<![siu])s$")
_NOT_PLURALS = ("ics", "news", "aids", "series", "species")
_NOMINAL = ("NOUN", "ADJF", "PRTF")
_LEAST_SHARE_OF_BEST_SCORE = 0.01


def keyword_words(keyword: str) -> list[str]:
    folded = fold(spoken(keyword))
    return _WORD.findall(folded) or [folded]


@lru_cache(maxsize=50_000)
def keyword_key(keyword: str) -> str:
    """Join the dictionary forms of the keyword's words. An abbreviation stays as it is: «РАС» is not «раса»."""
    printed = _WORD.findall(spoken(keyword)) or [spoken(keyword)]
    shouted = set_in_capitals(printed)
    return " ".join(
        fold(word)
        if word.isupper() and not word.isascii() and at not in shouted and is_told_by_capitals(word)
        else dictionary_form(fold(word))
        for at, word in enumerate(printed)
    )


@lru_cache(maxsize=100_000)
def dictionary_form(word: str) -> str:
    """Of a folded word. Keywords are noun phrases, so «стали» is steel, and a participle stays one."""
    if word.isascii():
        if word.endswith(_NOT_PLURALS):
            return word
        return _ENGLISH_PLURAL.sub(lambda ending: "y" if ending[0] == "ies" else "", word)
    if not _RUSSIAN.fullmatch(word):
        return word
    readings = dictionary().parse(word)
    if not readings[0].is_known:
        return word_token(word)
    least = readings[0].score * _LEAST_SHARE_OF_BEST_SCORE
    best = next((each for each in readings if each.tag.POS in _NOMINAL and each.score >= least), None)
    if best is None:
        return word
    if best.tag.POS == "NOUN":
        # Or «логика» might be a form of «логик».
        is_own_form = any(each.normal_form == each.word and each.tag.POS == "NOUN" for each in readings[:2])
        return word if is_own_form else fold(best.normal_form)
    return fold((best.inflect({"nomn", "sing", "masc"}) or best).word)
