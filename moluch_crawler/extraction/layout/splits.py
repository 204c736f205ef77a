"""Chooses where a line's names end and its title begins, by weighing each place at which they may."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from moluch_crawler.extraction.layout import words
from moluch_crawler.extraction.layout.bylines import BY, WORD, is_affiliation, names_in
from moluch_crawler.extraction.layout.pieces import Kind, Piece
from moluch_crawler.extraction.layout.weights import Signs, fitted_weights, scaled, score_of, signs_of
from moluch_crawler.extraction.name_parts import has_surname_ending
from moluch_crawler.extraction.names import (
    INITIAL,
    has_patronymic,
    is_workplace,
    leading_names,
    looks_like_a_person,
)
from moluch_crawler.utils.text import dictionary

_SURE, _DOUBTFUL, _UNLIKELY = -1.0, -3.0, -5.0
"""Below the first score the other lines in the slot must agree, and below the second most of them must."""
_USUAL = 4.0
"""This is added for a cut that most lines in the slot have."""
_MARKS = {
    "a dash": re.compile(r".*[—–|/-] $"),
    "a colon": re.compile(r".*: ?$"),
    "a comma": re.compile(r".*[,;] ?$"),
    "a bracket": re.compile(r".*\)\W*$"),
    "a quote": re.compile(r".*[”\"»’]\W*$"),
    "an initial": re.compile(rf".*\b{INITIAL} ?$"),
    "a full stop": re.compile(r".*[.?!] ?$"),
}
_PARTS = re.compile(r"[,;:(]| [—–&и-] | and |(?<=\w{3})\. ")
_INITIAL = re.compile(rf"\b{INITIAL}")
_TWO_INITIALS = re.compile(rf"\w\w,? {INITIAL} ?{INITIAL}$")
_RUSSIAN_WORD = re.compile(r"[А-ЯЁ][А-ЯЁа-яё]{2,}")
_OTHER_WORDS = re.compile(r"\.?(?: \([^()]*\)\.?| [—–-])? (?!и др|et al)[^\W\d]{2}")
_CONJUNCTION = re.compile(r"(?:and|und|[и&]) ")


class Run(NamedTuple):
    """A text in one style."""

    text: str
    style: str


class Choice(NamedTuple):
    """One way to read a part of a line."""

    pieces: list[Piece]
    signs: Signs
    cut: str | None = None
    """The mark and the change of style between the names and the title, if it has both."""


def best_of(choices: Sequence[Choice], *, is_expected: bool, usual_cut: str) -> list[Piece]:
    """Return the pieces of the likeliest reading, or none if the text more likely has no names."""
    scores = [
        score_of(each.signs, fitted_weights().splits) + _USUAL * (each.cut == usual_cut) for each in choices
    ]
    score = max(scores, default=_UNLIKELY)
    if score <= (_UNLIKELY if is_expected else _DOUBTFUL):
        return []
    best = choices[scores.index(score)]
    # Doubtful names are kept only if the other lines in their slot agree.
    for piece in best.pieces:
        piece.is_sure &= score > _SURE
        piece.cut = best.cut or ""
    return best.pieces


def as_names(people: Piece, runs: Sequence[Run]) -> Choice:
    """Return the choice that a part holds only names, with their owners' positions and workplaces."""
    favouring = {"is all names": True}
    opposing = {
        "goes on after its last name's bracket": re.match(r"\W*\(.*\)\.? [^\W\d]", _after_the_names(people)),
        "has a sentence after its names": re.search(r"[.:)] [«“\"A-ZА-Я]\w+ [a-zа-я]+ [a-zа-я]", people.text),
    }
    names = _of_names(people, runs)
    alone = {f"with no title, {name}": each for name, each in names.items() if each < 0}
    return Choice([people], signs_of("the part", favouring, opposing) | names | alone)


def as_split(split: list[Piece], gap: str, sides: Sequence[Sequence[Run]], *, is_cited: bool) -> Choice:
    """Return the choice that two pieces are names and a title. `gap` is the text between them."""
    first, second = split
    people, title = (first, second) if first.names else (second, first)
    mark = next((name for name, each in _MARKS.items() if each.match(first.text[-4:] + gap)), "no mark")
    before, after = map(_looks, sides)
    is_restyled = _looks(sides[0][-1:]) != _looks(sides[1][:1])
    near = _PARTS.split(title.text)[0 if first.names else -1].strip()
    favouring = {
        f"follows {mark}, with the names {'first' if first.names else 'last'}": True,
        "precedes a quote": first.names and second.text[0] in '«“"‘',
        "precedes a bracket": second.names and second.text[0] == "(",
        "changes the style": is_restyled,
        "changes more than italics": ({*first.style} ^ {*second.style}) - {"italic"},
        "leaves each style on one side": not before & after,
        "parts two links": first.url != second.url,
        "is in a citation": is_cited,
    }
    opposing = {
        "is made": True,
        "takes a title's first word for a surname": first.names
        and not is_restyled
        and _is_within_a_title(first, second, mark),
        "is at a comma before a workplace": mark == "a comma" and is_workplace(second.text),
        "puts the names last": second.names,
        "passes over a change of style": not is_restyled and len(before | after) > 1,
        "is within quotes": _is_open(first.text),
        "is within capitals": f"{first.text[-9:]}{second.text[:9]}".isupper() and not is_restyled,
    }
    signs = _of_names(people, sides[people is second]) | _of_title(title, near, people)
    return Choice(
        split, signs_of("the cut", favouring, opposing) | signs, mark + " and a style" * is_restyled
    )


def _of_names(people: Piece, runs: Sequence[Run]) -> Signs:
    names = people.names
    initials = [len(_INITIAL.findall(text)) for text in (people.text.partition("(")[0], " ".join(names))]
    styles = _looks([each for each in runs if any(name[:9] in each.text for name in names)])
    grammar = [_grammar_of(each) for each in _RUSSIAN_WORD.findall(" ".join(names))]
    favouring = {
        "are sure": people.is_sure,
        "are several": scaled(len(names) - 1, 3),
        "have initials or patronymics": all(map(has_patronymic, names)),
        "are credited": BY.match(people.text),
        "are in italics": "italic" in people.style,
    }
    opposing = {
        "run on into other words": _OTHER_WORDS.match(_after_the_names(people)),
        "leave an initial": initials[0] > initials[1],
        "differ in style": len(styles) > 1,
        "differ in form": len({*map(_form_of, names)}) > 1,
        "include an odd one": not all(map(looks_like_a_person, names)),
        "include a common word": "common" in grammar,
        "include several common words": grammar.count("common") > 1,
        "lack a surname": not all(map(WORD.search, names)),
        "include an inflected one": "inflected" in grammar,
        "include one of one word": any(len(re.findall(r"\w+", name)) == 1 for name in names),
        "are in capitals": people.text.isupper(),
        "include a very long one": any(len(_INITIAL.sub("", name).split()) > 3 for name in names),
        "are a heading": people.heading,
        "are a link": people.url,
    }
    return signs_of("the names", favouring, opposing)


def _of_title(title: Piece, near: str, people: Piece) -> Signs:
    """Return the signs of a title. `near` is its phrase that stands next to the names."""
    text, (leading, rest) = title.text, leading_names(near)
    # A title may be about a person, as «А. С. Пушкин и театр» is.
    is_a_name = names_in(near) or (leading and not rest[:1].islower())
    start = [_grammar_of(each) for each in _RUSSIAN_WORD.findall(text.split()[0])[:1]]
    favouring = {
        "has many words": scaled(len(text.split()) - 1, 5),
        "has words in lower case": re.search(r" [a-zа-я]{3}", text),
        "is a link": title.url,
        "starts with a common word": start == ["common"],
        "has a colon": ": " in text,
    }
    opposing = {
        "starts in lower case": text[0].islower(),
        "has one word": " " not in text,
        "starts with a conjunction": _CONJUNCTION.match(text),
        "starts with an initial": _INITIAL.match(text) and not _TWO_INITIALS.search(people.text),
        "starts with a surname": start in (["name"], ["inflected"]),
        "starts with an inflected surname": start == ["inflected"],
        "borders on the names with one word": " " not in near and near != text,
        "borders on the names with a name": is_a_name,
        "is names": names_in(text),
        "is a workplace": is_affiliation(text),
        "is a short workplace": is_workplace(text) and len(text.split()) < 8,
        "ends as a phrase does not": words.OPEN_END.search(text),
        "is a date or a number": title.kind is not Kind.TEXT,
    }
    return signs_of("the title", favouring, opposing)


def _is_within_a_title(people: Piece, title: Piece, mark: str) -> bool:
    """Return whether the last name only starts a title, as in «Идеи К. Д. Ушинского»."""
    if not people.names:
        return False
    surname, following = (_grammar_of(text.split()[0]) for text in (people.names[-1], title.text))
    return surname == "common" and (mark == "no mark" or (mark == "an initial" and following != "common"))


def _after_the_names(people: Piece) -> str:
    return people.text.rpartition(people.names[-1].split()[-1])[2]


def _looks(runs: Sequence[Run]) -> set[str]:
    return {each.style for each in runs}


def _is_open(text: str) -> bool:
    return text.count('"') % 2 == 1 or any(
        text.count(one) != text.count(other) for one, other in ("«»", "“”")
    )


def _form_of(name: str) -> tuple[bool, ...]:
    """Return how a name is written: whether it has a comma, and whether it starts or ends with an initial."""
    return "," in name, bool(re.search(rf"\b{INITIAL}$", name)), bool(_INITIAL.match(name))


@lru_cache(maxsize=4096)
def _grammar_of(word: str) -> str:
    """Return whether the dictionary has a word as a name, as an inflected name, or only as a common word."""
    if not _RUSSIAN_WORD.fullmatch(word):
        return "foreign"
    tags = [each.tag for each in dictionary().parse(word)]
    names = [tag for tag in tags if tag.grammemes & {"Surn", "Name", "Patr"}]
    if any({"nomn", "sing"} in tag for tag in names) or has_surname_ending(word):
        return "name"
    return "inflected" if names else "common" if dictionary().word_is_known(word.lower()) else "unknown"
