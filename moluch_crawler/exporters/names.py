"""Split a name as it was printed into family and given names. No word is dropped or respelt."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from moluch_crawler.exporters.name_words import CYRILLIC, FAINT, LIKELY, SURE, has_surname_ending, leaning

# Anything longer is not one person's name.
_MAX_WORDS = 12
_MAX_LENGTH = 300
# More than any two words can lean.
_PROOF = 4 * SURE
_MOST_NAMES_FOR_ONE_SIGN = 4
_CITATION_HEAD = 1000
_BEFORE_INITIALS = re.compile(r"(?<![\w-])([\w-]{2,40}),? (\w)\.")
_AFTER_INITIALS = re.compile(r"\b(\w)\. ?(?:\w\. ?)?([\w-]{2,40})")
_OF_ORGANISATIONS = frozenset(
    """and association center centre collaboration committee consortium council department foundation group
    initiative institute investigators laboratory network organisation organization project society team university
    академия группа институт коллегия коллектив общество редакция университет центр""".split()  # noqa: SIM905
)
_SUFFIX = re.compile(r"[JS]r\.?|II|III|мл\.|ст\.")
_APOSTROPHE = "['ʻʼ‘’`]"
# «Son of», «daughter of» and the like, which belong to the word before them.
_KINSHIP = re.compile(
    r"о[гғ]л[ыиу]|[уў][гғ]ли|уулу|[уұ]лы|[кқг][ыи]з[ыи]|заде"
    rf"|[ou]{_APOSTROPHE}?[gğ]{_APOSTROPHE}?l[iuyı]|u?ul[uy]|[kqg][iyı]z[iyı]|filho|j[uú]nior|neto|sobrinho",
    re.IGNORECASE,
)
# These follow the surname, and so are no patronymics.
_PORTUGUESE_KINSHIP = ("filho", "nior", "neto", "sobrinho")
_PATRONYMIC = re.compile(
    r"([оеє]вич|ьич|кузьмич|лукич|никитич|фомич|[оеії]вна|ична|[oe]vich|[oei]vna|ichna|[уұ]лы|[кқ]ызы)$",
    re.IGNORECASE,
)
_RUSSIAN_LOOK = re.compile(r"[а-яё]|kh|zh|sh[kmnptv]|ts[aeiou]|y[au]|(iy|oy|ii|[oe]v)\b", re.IGNORECASE)
_SPANISH_SURNAME = re.compile(r"(ес|ez)$", re.IGNORECASE)
# Capitalised, the second kind are also whole surnames in China and Vietnam: Ван Юй, Le Thi Hoa.
_PARTICLE = re.compile(r"abu|al|el|de|del|della|de[nr]|dos|st\.|te[nr]|von|абу|аль?|эль|бен|дер?|фон", re.I)
_PARTICLE_OR_SURNAME = re.compile(r"van|d[aiou]|das|l[ae]|ван|д[аи]|дю|л[ае]", re.IGNORECASE)
_LETTERS = re.compile(r"\w+")
_WORD = re.compile(r"\([^()]*\)|[^\s(]+|\(")


class Name(NamedTuple):
    family: str
    """The whole name of an organisation, or of a person who has only one."""
    given: str = ""
    suffix: str = ""

    @property
    def initials(self) -> str:
        words = [word for word in self.given.split() if word[0].isalpha() and not _KINSHIP.fullmatch(word)]
        capitalised = [word for word in words if not word[0].islower()] or words
        return " ".join(
            "-".join(part if part.endswith(".") else f"{part[0].upper()}." for part in _name_parts(word))
            for word in capitalised
        )


class _Printed(NamedTuple):
    """A name taken apart. If its form alone shows the surname, that is `settled`, and it has no `units`."""

    units: list[str]
    maiden_name: list[str]
    suffix: str
    settled: Name | None = None


def split_names(
    printed: Sequence[str], *, surname_first: bool, others: Sequence[str] = (), citation: str = ""
) -> list[Name]:
    """The authors of one work. ``surname_first`` is the site's custom, which a name's own signs overrule.

    Where those are weak, the page helps: by its citation line, and by the order of these and its ``others``.
    """
    names = list(map(_take_apart, printed))
    shared = 0 if surname_first else _shared_order([*names, *map(_take_apart, others)])
    return [name.settled or _split(name, surname_first, shared, citation) for name in names]


def _split(name: _Printed, custom: bool, shared: int, citation: str) -> Name:
    """`custom`: whether the site puts surnames first. `shared` is what `_shared_order` gives for the page."""
    family, given = name.units, list[str]()
    if len(name.units) > 1:
        family, given = _divide(name.units, custom, _is_surname_first(name.units, custom, shared, citation))
    return Name(" ".join(family + name.maiden_name), " ".join(given), name.suffix)


def _take_apart(printed: str) -> _Printed:
    words = printed.split()
    text = " ".join(words)
    if (
        len(text) > _MAX_LENGTH
        or len(words) > _MAX_WORDS
        or _OF_ORGANISATIONS.intersection(_LETTERS.findall(text.lower()))
    ):
        return _Printed([], [], "", Name(text))
    if "".join(words).isalpha() and not _SUFFIX.fullmatch(words[-1]):
        return _Printed(_units(words), [], "")
    text = re.sub(r"\.(?=[^\W\d_])", ". ", re.sub(r" ?([-‐‑]) ?", r"\1", text))
    parts = [part.strip() for part in re.split("[,،]", text) if part.strip()]
    suffix = ""
    if len(parts) > 1:
        suffix = next((part for part in parts[1:] if _SUFFIX.fullmatch(part)), "")
        parts = [parts[0], *(part for part in parts[1:] if part != suffix)]
    if len(parts) > 1:
        return _Printed([], [], "", Name(parts[0], " ".join(parts[1:]), suffix))
    words = _WORD.findall(parts[0]) if parts else []
    if len(words) > 2 and not suffix and _SUFFIX.fullmatch(words[-1]):
        suffix = words.pop()
    maiden_name = [words.pop()] if len(words) > 1 and words[-1].startswith("(") else []
    return _Printed(_units(words), maiden_name, suffix)


def _units(words: list[str]) -> list[str]:
    """Join to the word before them those that cannot stand alone: «оглы», or a name in brackets."""
    units: list[str] = []
    for word in words:
        stands_alone = not (word.startswith("(") or _KINSHIP.fullmatch(word))
        if stands_alone or not units or (len(words) == 2 and word.istitle()):
            units.append(word)
        else:
            units[-1] += f" {word}"
    return units


def _divide(units: list[str], custom: bool, surname_first: bool) -> tuple[list[str], list[str]]:
    """Into the family name and the given names."""
    initials_at = len(units)
    while initials_at > 1 and _is_initials(units[initials_at - 1], units[0]):
        initials_at -= 1
    if initials_at < len(units) and not _is_dotted(units[0]):
        initials = [_spelt_out(unit) for unit in units[initials_at:]]
        # One initial after two words is more often a patronymic than the only given name: Иванов Иван И.
        end = _family_end(units) if surname_first and len(" ".join(initials).split()) == 1 else initials_at
        end = min(end, initials_at)
        return units[:end], units[end:initials_at] + initials
    if _is_dotted(units[0]) and custom:
        start = next((at for at, unit in enumerate(units) if not _is_dotted(unit)), len(units) - 1)
    elif surname_first:
        end = _family_end(units)
        return units[:end], units[end:]
    else:
        start = next((at for at in range(1, len(units) - 1) if _is_particle(units[at])), len(units) - 1)
    return units[start:], units[:start]


def _is_surname_first(units: list[str], custom: bool, shared: int, citation: str) -> bool:
    signs = _signs(units)
    if citation and abs(signs) < _PROOF:
        cited = _cited_surnames(citation)
        first, second, last = (units[at].lower() for at in (0, 1, -1))
        signs += _PROOF * (((first, second[0]) in cited) - ((last, first[0]) in cited))
    if custom:
        # Of several words, the dictionary misreads one too easily: Гарсия Лопес Хуан Карлос.
        return signs >= -SURE if len(units) == 2 else signs > -_PROOF
    if shared:
        return signs > -SURE if shared > 0 else signs >= SURE
    return signs >= _enough(units)


def _enough(units: list[str]) -> int:
    """The signs that put the surname first. In Cyrillic that order is common, and in Latin letters rare."""
    return FAINT if CYRILLIC.search(units[0]) else SURE


def _signs(units: list[str]) -> int:
    """How strongly the name itself shows that its surname is first, or if negative, that it is last."""
    first, second, last = units[0], units[1], units[-1]
    if _is_dotted(first):
        return -_PROOF
    if _is_initials(last, first):
        return _signs(units[:2]) if len(units) == 3 and not _is_initials(second, first) else 0
    if len(units) > 2:
        if not _is_surname(first) and (_is_patronymic(second) or (_is_dotted(second) and len(units) < 5)):
            return -_PROOF
        if _is_patronymic(last) and not last.lower().endswith(_PORTUGUESE_KINSHIP):
            # Abramovich is as likely a surname.
            is_doubtful = last.lower().endswith("vich") and not _is_surname(first)
            return _leaning(first) - _leaning(second) if is_doubtful else _PROOF
    leanings = _leaning(first), -_leaning(last)
    # To a Russian dictionary, Parker Joseph is a surname and a given name.
    is_western = SURE not in leanings and not _RUSSIAN_LOOK.search(f"{first} {last}")
    return min(sum(leanings), LIKELY) if is_western else sum(leanings)


def _leaning(unit: str) -> int:
    """Beside a given name alone, «Асан уулу» or «Болатұлы» serves as the surname."""
    words = re.split("[ -]", unit)
    if (words[1:] and _KINSHIP.fullmatch(words[-1])) or unit.lower().endswith(("ұлы", "улы", "қызы", "кызы")):
        return LIKELY
    return leaning(unit.split()[0])


def _shared_order(names: list[_Printed]) -> int:
    """1 if a page puts surnames first, -1 if last, and 0 if its names disagree or too few of them tell."""
    first = last = 0
    for units in (name.units for name in names if len(name.units) > 1):
        is_cyrillic = bool(CYRILLIC.search(units[0]))
        signs = _signs(units) or SURE * (is_cyrillic and _is_dotted(units[-1]))
        first += signs >= SURE
        last += signs <= -LIKELY
    if first and not last and first * _MOST_NAMES_FOR_ONE_SIGN >= len(names):
        return 1
    return -1 if last and not first else 0


@lru_cache(maxsize=1)
def _cited_surnames(citation: str) -> set[tuple[str, str]]:
    """Each word that stands beside initials, with the first of them."""
    head = citation[:_CITATION_HEAD]
    pairs = [*_BEFORE_INITIALS.findall(head), *(pair[::-1] for pair in _AFTER_INITIALS.findall(head))]
    return {(word.lower(), initial.lower()) for word, initial in pairs if initial.isupper()}


def _family_end(units: list[str]) -> int:
    """How many of the units of a name that starts with the surname are the surname."""
    end = 1
    while end < len(units) - 1 and _opens_surname(units[end - 1], units[end]):
        end += 1
    rest = units[end:]
    if len(rest) > 2 and _is_patronymic(rest[-1]):
        is_double = _is_surname(rest[0]) or not _is_surname(units[end - 1])
    elif len(rest) > 1 and not _is_patronymic(rest[-1]):
        is_double = _is_surname(rest[0]) or bool(len(rest) > 2 and _SPANISH_SURNAME.search(rest[0]))
    else:
        is_double = False
    return end + is_double


def _opens_surname(word: str, following: str) -> bool:
    if _PARTICLE_OR_SURNAME.fullmatch(word):
        return word.islower() or bool(_PARTICLE.fullmatch(following))
    return bool(_PARTICLE.fullmatch(word))


def _is_particle(word: str) -> bool:
    return bool(_PARTICLE.fullmatch(word) or _PARTICLE_OR_SURNAME.fullmatch(word))


def _is_surname(unit: str) -> bool:
    return has_surname_ending(unit.split()[0])


@lru_cache(maxsize=2**12)
def _is_patronymic(unit: str) -> bool:
    return bool(_PATRONYMIC.search(unit) or _KINSHIP.fullmatch(unit.replace("-", " ").rpartition(" ")[2]))


def _is_dotted(unit: str) -> bool:
    """Whether it is an initial with its dot: И., Дж., J.-P."""
    word = unit.split()[0]
    return word.endswith(".") and all(0 < len(part.strip(".")) <= 3 for part in word.split("-"))


def _is_initials(unit: str, first: str) -> bool:
    """Also without dots, as in «Smith JA». In «WEI LI» the capitals prove nothing."""
    letters = unit.replace("-", "")
    if letters.isalpha() and letters.isupper() and len(letters) <= 3:
        return len(letters) == 1 or not first.isupper() or not re.search("[AEIOUYАЕИОУЫЭЮЯ]", letters)
    return _is_dotted(unit)


def _spelt_out(initials: str) -> str:
    """A reference manager would take JA for one name, and shorten it to J."""
    if "." in initials:
        return initials
    return "-".join(" ".join(f"{letter}." for letter in part) for part in initials.split("-"))


def _name_parts(word: str) -> list[str]:
    return [part for part in word.split("-") if part and not _KINSHIP.fullmatch(part)]
