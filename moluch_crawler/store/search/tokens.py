"""Turns the words of articles, queries and keywords into the tokens of the search index.

Each token carries the mark of its field, so that the index alone can answer "in the title", and so that names
can stay unstemmed. Tokens hold no ASCII punctuation, which makes them safe in both databases' query
languages. A change to an article's tokens needs a migration that rebuilds the index.

A word's token is its stem. An abbreviation has a token of its own, as «РАС» is not a form of «раса» and «ПО»
is not a preposition. The index recognises one by its capitals alone, because a dictionary is too slow for a
crawl.

Snowball gives the forms of many Russian nouns different stems, such as «рынок» and «рынка». So the dictionary
adds the other forms to a query's word, and also tells whether that word is an abbreviation.
"""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from functools import lru_cache
from itertools import filterfalse, groupby
from typing import Any, NamedTuple

from moluch_crawler.utils.text import WORD, dictionary, fold, normalized, stem

GAP = "¦"
"""This token separates two keywords, authors or abstracts, so that no phrase runs from one into the next."""

INDEXED_FIELDS = ("title", "section", "keywords", "keywords_en", "authors", "abstract", "abstract_en")

# PostgreSQL refuses a token of 2 KB and a document of 1 MB, and counts positions only to 16,383.
_WORD = re.compile(r"[^\W_]{1,30}")  # A longer one is cut into pieces, in a query too.
_MAX_TOKENS = {"title": 200, "keywords": 600, "authors": 1_700, "abstract": 3_000}
_WORDS_PER_PART = 3_000
_MAX_PHRASE_WORDS = 64

IGNORED_CHARACTERS = "\u0301\u00ad\u200b\u200c\u200d\u2060\ufeff"
"""The stress mark and the invisible characters are dropped, and do not end a word."""
_IGNORED = re.compile(f"[{IGNORED_CHARACTERS}]")

ABBREVIATION = "°"
"""This character starts the token of an abbreviation."""
SHORT = 3
"""A word of at most this many letters is all stem. Snowball would turn «ии» into «и», and «доу» into «до»."""
SMALL_WORDS = frozenset(
    _WORD.findall("в во для до за и из или к как на о об от по при с со у an and for in of on or the to")
)
ALSO_ABBREVIATIONS = frozenset(("во", "до", "по", "со"))
"""These small words are common abbreviations too."""
# «ДОУ», or with an ending, «ВУЗов» and "NGOs".
_CAPITALS = re.compile("([A-ZА-ЯЁ]{2,5})s?|([А-ЯЁ]{3,5})(?:[аеуы]|о[вйм]|а(?:м|ми|х))")
_MAX_ABBREVIATION_LETTERS = 5

_UNUSUAL_FORMS = ("Abbr", "Arch", "Dist", "Erro", "Infr", "Slng")
_MIN_SCORE_SHARE = 0.05
_PERSONS = ("Name", "Surn", "Patr")
# Every Russian noun, adjective and verb has a form that is its stem with one of these.
_ENDINGS = ("", "а", "я", "ы", "и", "у", "е", "о", "ь", "й", "ой", "ый", "ий", "ия", "ие", "ть", "ать", "ить")
_ENGLISH_WORDS = frozenset(("all", "am", "are", "as", "at", "be", "can", "is", "it", "me", "no", "us", "who"))

STAR = "*"
"""This ends a query's token that is only the beginning of those to find."""
_MAYBE_STARRED = re.compile(rf"({_WORD.pattern})(\*(?![^\W_]))?")
MIN_PREFIX = 3
_MIN_SURE_STEM = 5
# What may be left of a suffix that the Russian or the English stemmer removes.
_TAILS = [
    sorted({suffix[at:] for suffix in suffixes.split() for at in range(len(suffix) + 1)})
    for suffixes in (
        "ость ами ями ого его ому ыми ый ий ой ая ия ие ов ей ться ющий вший",
        "ization ing ement ness ity ical ive able ance ence ism ous ful ed ies er ly",
    )
]

_KEYWORD_WORD = re.compile(r"[^\W_]+[+#]*")  # C++ is not C.
_RUSSIAN = re.compile("[а-я]{3,30}")
_ENGLISH_PLURAL = re.compile(r"(?<=[a-z]{2})ies$|(?<=ss|sh|ch)es$|(?<=x)es$|(?<=[a-z]{3})(?<![siu])s$")
_NOT_PLURALS = ("ics", "news", "aids", "series", "species")
_NOMINAL = ("NOUN", "ADJF", "PRTF")
_MIN_KEYWORD_SCORE_SHARE = 0.01


class Mark(StrEnum):
    """Names a field by the prefix of its tokens."""

    TITLE = "†"
    KEYWORD = "‡"
    AUTHOR = "©"
    ABSTRACT = ""
    SECTION = "§"


def _visible(text: str) -> str:
    return _IGNORED.sub("", normalized(text))


def words(text: str) -> list[str]:
    """Split a text into words, without stress marks and invisible characters."""
    return _WORD.findall(_visible(text))


@lru_cache(maxsize=100_000)
def word_token(word: str) -> str:
    """Return the token of an ordinary word, which is the same in any case."""
    folded = fold(word)
    return folded if len(folded) <= SHORT and not folded.isascii() else stem(word)


def abbreviation_token(word: str) -> str | None:
    """Return the word's token as an abbreviation, or None if it is not printed like one."""
    found = _CAPITALS.fullmatch(word)
    return ABBREVIATION + fold(found[1] or found[2]) if found else None


def set_in_capitals(text_words: Sequence[str]) -> set[int]:
    """Return the positions of the words in a passage of capitals, where case does not show an abbreviation."""
    positions: set[int] = set()
    in_capitals = [at for at, word in enumerate(text_words) if not word.islower() and word == word.upper()]
    for _, pairs in groupby(enumerate(in_capitals), lambda pair: pair[1] - pair[0]):
        run = [at for _, at in pairs]
        lengths = [len(text_words[at]) for at in run if text_words[at].isalpha()]
        is_whole_text = len(run) == len(text_words) and len(lengths) > 1
        if is_whole_text or max(lengths, default=0) > _MAX_ABBREVIATION_LETTERS:
            positions.update(run)
    return positions


class Tokens(NamedTuple):
    """Holds the tokens of one text."""

    in_order: list[str]
    """This has one token for each word. Phrases are searched for in these."""
    others: dict[int, str]
    """A word that may be either an ordinary word or an abbreviation has a second token here, by position."""

    def flat(self) -> list[str]:
        """Return all of them, with the others at the end, where they form no phrase."""
        tokens = self.in_order.copy()
        for other in dict.fromkeys(self.others.values()):
            tokens += GAP, other
        return tokens


def tokenize(text_words: Sequence[str], mark: Mark = Mark.ABSTRACT) -> Tokens:
    """Turn the words of one text into the tokens of the field that `mark` names."""
    if mark is Mark.AUTHOR:
        return Tokens([mark + fold(word) for word in text_words], {})
    tokens, others = list(map(word_token, text_words)), {}
    candidates, in_capitals = [], set()
    # Most texts have no abbreviation, and this test is much faster than a loop over their words.
    if any(map(_CAPITALS.fullmatch, filterfalse(str.islower, text_words))):
        candidates = [
            (at, token)
            for at, word in enumerate(text_words)
            if not word.islower() and (token := abbreviation_token(word))
        ]
        in_capitals = set_in_capitals(text_words)
    for at, token in candidates:
        folded = fold(text_words[at])
        if folded in SMALL_WORDS - ALSO_ABBREVIATIONS:
            continue
        if folded in ALSO_ABBREVIATIONS:
            # A preposition needs a word to govern: «ОЛИМПИАДА ПО ХИМИИ», but «ЗАЩИТА ПО ОТ КОПИРОВАНИЯ».
            governs = any(fold(word) not in SMALL_WORDS for word in text_words[at + 1 : at + 2])
            if not (at in in_capitals and governs):
                tokens[at] = token
        elif len(folded) <= SHORT and at not in in_capitals:
            tokens[at] = token
        else:
            others[at] = mark + token
    return Tokens(list(map(mark.__add__, tokens)) if mark else tokens, others)


def field_token(mark: Mark, field_words: Iterable[str]) -> str:
    """Return one token for a whole title or section, whatever its case and punctuation."""
    return f"{mark}≡{zlib.crc32(fold(' '.join(field_words)).encode()):x}"


def tokens_of(record: Mapping[str, Any]) -> dict[str, list[str]]:
    """Return a record's tokens for each column of the index."""
    title, section = words(record["title"]), words(record["section"] or "")
    columns = {
        "title": [field_token(Mark.TITLE, title), *tokenize(title, Mark.TITLE).flat()],
        "keywords": [
            *(
                [field_token(Mark.SECTION, section), *tokenize(section, Mark.SECTION).flat()]
                if section
                else ()
            ),
            *_with_gaps(Mark.KEYWORD, record["keywords"] + record["keywords_en"]),
        ],
        "authors": _with_gaps(Mark.AUTHOR, record["authors"]),
        "abstract": _with_gaps(Mark.ABSTRACT, (record["abstract"], record["abstract_en"])),
    }
    return {name: tokens[: _MAX_TOKENS[name]] for name, tokens in columns.items()}


def parts_of_text(text: str) -> Iterator[list[str]]:
    """Yield the tokens of a full text in parts, which overlap so that any phrase is whole in one of them."""
    text_words = words(text)
    for start in range(0, len(text_words), _WORDS_PER_PART):
        yield tokenize(text_words[start : start + _WORDS_PER_PART + _MAX_PHRASE_WORDS]).flat()


def _with_gaps(mark: Mark, texts: Iterable[str | None]) -> list[str]:
    """Return the tokens of several texts, with a `GAP` between each two."""
    tokens: list[str] = []
    for text in filter(None, texts):
        tokens.append(GAP)
        tokens.extend(tokenize(words(text), mark).flat())
    return tokens[1:]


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
        if form.tag.grammemes.isdisjoint(_UNUSUAL_FORMS)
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


def starred(text: str) -> set[int]:
    """Return the positions, among the text's words, of those that a star makes the beginning of a word."""
    found = enumerate(_MAYBE_STARRED.findall(_visible(text)))
    return {at for at, (word, star) in found if star and len(word) >= MIN_PREFIX}


def tokens_starting(prefix: str) -> list[str]:
    """Return the tokens of the words that begin so. One that ends in `STAR` stands for all that begin like it.

    The index holds stems, so a prefix that reaches into an ending, like «активнос», needs the shorter stem too.
    """
    folded = fold(prefix)
    shorter = (
        token
        for form in (folded + tail for tail in _TAILS[folded.isascii()])
        if not (token := word_token(form)).startswith(folded)
        # «полит» must not find «поле» by way of «полить».
        and (len(token) >= _MIN_SURE_STEM or _is_known_noun(form) or (form == folded and form.isascii()))
    )
    in_capitals = [ABBREVIATION + folded] if len(folded) <= SHORT else []
    return list(dict.fromkeys((folded + STAR, *shorter, *in_capitals)))


def _is_known_noun(form: str) -> bool:
    is_known = not form.isascii() and dictionary().word_is_known(form)
    return is_known and any(each.tag.POS == "NOUN" for each in _parses(form)[:1])


def places_of(phrase: Sequence[str], tokens: Sequence[str]) -> list[int]:
    """Return each position at which the tokens have the phrase, whose own tokens may end in `STAR`."""
    places = list(range(len(tokens) - len(phrase) + 1))
    for step, wanted in enumerate(phrase):
        if wanted.endswith(STAR):
            places = [at for at in places if tokens[at + step].startswith(wanted[:-1])]
        else:
            places = [at for at in places if tokens[at + step] == wanted]
    return places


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
    """Return the word and the forms that a byline would print for it, such as «Ёлкина» for «Ёлкиной»."""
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
    least = max((reading.score for reading in readings), default=0) * _MIN_SCORE_SHARE
    return [reading for reading in readings if reading.score >= least]


def _parses(folded: str) -> list[Any]:
    return dictionary().parse(folded) if all("а" <= letter <= "я" for letter in folded) else []


def keyword_words(keyword: str) -> list[str]:
    """Split a keyword into folded words."""
    folded = fold(_visible(keyword))
    return _KEYWORD_WORD.findall(folded) or [folded]


@lru_cache(maxsize=50_000)
def keyword_key(keyword: str) -> str:
    """Return a key that all forms of a keyword share, such as «Нейронные сети» and «нейронная сеть».

    An abbreviation stays as it is, so «РАС» is not «раса».
    """
    printed = _KEYWORD_WORD.findall(_visible(keyword)) or [_visible(keyword)]
    in_capitals = set_in_capitals(printed)
    return " ".join(
        fold(word)
        if word.isupper() and not word.isascii() and at not in in_capitals and is_told_by_capitals(word)
        else dictionary_form(fold(word))
        for at, word in enumerate(printed)
    )


@lru_cache(maxsize=100_000)
def dictionary_form(word: str) -> str:
    """Return the dictionary form of a keyword's folded word.

    Keywords are noun phrases, so «стали» is read as the noun «сталь», and a participle stays a participle.
    """
    if word.isascii():
        if word.endswith(_NOT_PLURALS):
            return word
        return _ENGLISH_PLURAL.sub(lambda ending: "y" if ending[0] == "ies" else "", word)
    if not _RUSSIAN.fullmatch(word):
        return word
    readings = dictionary().parse(word)
    if not readings[0].is_known:
        return word_token(word)
    least = readings[0].score * _MIN_KEYWORD_SCORE_SHARE
    best = next((each for each in readings if each.tag.POS in _NOMINAL and each.score >= least), None)
    if best is None:
        return word
    if best.tag.POS == "NOUN":
        # Without this check, «логика» could be taken for a form of «логик».
        is_own_form = any(each.normal_form == each.word and each.tag.POS == "NOUN" for each in readings[:2])
        return word if is_own_form else fold(best.normal_form)
    return fold((best.inflect({"nomn", "sing", "masc"}) or best).word)
