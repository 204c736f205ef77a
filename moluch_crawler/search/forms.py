"""The other forms of a query's word.

Snowball gives the forms of many Russian nouns different stems: «система» and «систем», «рынок» and «рынка»,
«кредит» and «кредита». A dictionary is too slow for a crawl, so it widens the query, not the index.
It also tells whether a query's word is an abbreviation, which has no other forms.
"""

from typing import Any

from moluch_crawler.search.tokens import (
    ABBREVIATION,
    ALSO_ABBREVIATIONS,
    SHORT,
    SMALL_WORDS,
    abbreviation_token,
    word_token,
)
from moluch_crawler.text.dictionary import dictionary
from moluch_crawler.text.folding import fold
from moluch_crawler.text.stemming import WORD, stem

_ODD_FORMS = ("Abbr", "Arch", "Dist", "Erro", "Infr", "Slng")
_LEAST_SHARE_OF_BEST_SCORE = 0.05
_PERSONS = ("Name", "Surn", "Patr")
# Every Russian noun, adjective and verb has a form that is its stem with one of these.
_ENDINGS = ("", "а", "я", "ы", "и", "у", "е", "о", "ь", "й", "ой", "ый", "ий", "ия", "ие", "ть", "ать", "ить")
_ENGLISH_WORDS = frozenset(("all", "am", "are", "as", "at", "be", "can", "is", "it", "me", "no", "us", "who"))


def tokens_for(word: str, *, in_phrase: bool = False) -> list[str]:
    """Return the tokens that a query's word matches, the one for the word as typed first."""
    own, folded = word_token(word), fold(word)
    if exact := _as_abbreviation(word):
        # The ordinary token finds it in lower case, which is how «сут» and «млн» are printed.
        # In a phrase, the other words rule out a wrong match.
        is_ambiguous = folded in ALSO_ABBREVIATIONS if in_phrase else is_told_by_capitals(word)
        if is_ambiguous:
            return [exact]
        return [exact, own] if len(folded) <= SHORT else [own, exact]
    readings = _readings(word)
    forms = (
        form.word
        for reading in readings
        for form in reading.lexeme
        if form.tag.grammemes.isdisjoint(_ODD_FORMS)
        and WORD.fullmatch(form.word)
        and (reading.tag.POS == "NOUN" or stem(form.word) == stem(word))
    )
    # Such a word is an abbreviation to the index wherever it is printed in capitals: «ВУЗ», «ЛЕС», "MAP".
    singular = folded.removesuffix("s") if folded.isascii() and len(folded) > SHORT else folded
    short = (singular, *(fold(each.normal_form) for each in readings if each.tag.POS == "NOUN"))
    in_capitals = (
        ABBREVIATION + each
        for each in short
        if 1 < len(each) <= SHORT and each.isalpha() and each not in SMALL_WORDS - ALSO_ABBREVIATIONS
    )
    return list(dict.fromkeys((own, *map(word_token, forms), *in_capitals)))


def is_told_by_capitals(word: str) -> bool:
    """Tell whether this is an abbreviation that would be taken for another word in lower case, like «РАС»."""
    token = None if word.islower() else _as_abbreviation(word)
    return token is not None and _is_token_of_a_word(word_token(word), token.removeprefix(ABBREVIATION))


def is_abbreviation_alone(word: str) -> bool:
    """Tell whether a query of this one word means an abbreviation in any case, as «по» and «ран» do."""
    best, *others = _parses(folded := fold(word)) or [None]
    is_organisation = best is not None and best.is_known and {"Abbr", "Orgn"} in best.tag
    return folded in ALSO_ABBREVIATIONS or (is_organisation and not _is_noun(folded, others))


def names_of(word: str) -> list[str]:
    """The word itself, and what a byline would print for it: «Ёлкина» for «Ёлкиной»."""
    names = (noun.inflect({"nomn", "sing"}) for noun in _readings(word) if noun.tag.POS == "NOUN")
    printed = (name.word for name in names if name and WORD.fullmatch(name.word))
    return list(dict.fromkeys(map(fold, (word, *printed))))


def _as_abbreviation(word: str) -> str | None:
    """Return the word's token if it is an abbreviation, by its capitals or by the dictionary."""
    folded, token = fold(word), abbreviation_token(word)
    if folded in SMALL_WORDS:
        return token if folded in ALSO_ABBREVIATIONS else None
    known = [reading for reading in _parses(folded) if reading.is_known]
    if token is None:
        is_listed = any("Abbr" in each.tag and fold(each.normal_form) == folded for each in known)
        is_nothing_else = all(not each.tag.grammemes.isdisjoint(("Abbr", *_PERSONS)) for each in known)
        # A name such as «Ася» is typed with one capital.
        return abbreviation_token(word.upper()) if is_listed and is_nothing_else and word.islower() else None
    if not word.isupper():
        return token
    if len(folded) > SHORT:
        return token if all("Abbr" in each.tag for each in known) else None
    return None if _is_noun(folded, known) and "Abbr" not in known[0].tag else token


def _is_noun(folded: str, readings: list[Any]) -> bool:
    """Tell whether this is the dictionary form of an ordinary noun."""
    return any(
        each.tag.POS == "NOUN" and "Abbr" not in each.tag and fold(each.normal_form) == folded
        for each in readings
    )


def _is_token_of_a_word(token: str, abbreviation: str) -> bool:
    """Tell whether an ordinary word has this token too, as «гости» has that of «гост»."""
    if token.isascii():
        return abbreviation in _ENGLISH_WORDS or token != abbreviation
    # «ии» is also a form of the name Ия, but hardly ever in an article.
    rare = ("Abbr", *_PERSONS) if token == abbreviation else ("Abbr",)
    return any(
        reading.is_known and reading.tag.grammemes.isdisjoint(rare)
        for ending in _ENDINGS
        if word_token(form := token + ending) == token and dictionary().word_is_known(form)
        for reading in _parses(form)
    )


def _readings(word: str) -> list[Any]:
    """Return the likely readings. Those that the dictionary guesses for a short word are useless."""
    readings = [each for each in _parses(fold(word)) if each.is_known or len(word) > SHORT]
    least = max((reading.score for reading in readings), default=0) * _LEAST_SHARE_OF_BEST_SCORE
    return [reading for reading in readings if reading.score >= least]


def _parses(folded: str) -> list[Any]:
    return dictionary().parse(folded) if all("а" <= letter <= "я" for letter in folded) else []
