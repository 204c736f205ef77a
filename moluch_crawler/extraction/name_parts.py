"""This module splits a printed name into family and given names, for the bibliographic export formats.

No word is dropped or respelt. Where the order is not obvious, each word gets a score that is positive for a
surname and negative for a given name.

The evidence is tried in this order: a comma, initials or a patronymic; the record's citation line; the words' endings
and the dictionary; the order of the record's other names; and last the site's usual order.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from moluch_crawler.extraction.names import PATRONYMIC_SUFFIX, is_corporate_author, without_placeholder
from moluch_crawler.utils.text import dictionary

SURE, LIKELY, FAINT = 3, 2, 1
CYRILLIC = re.compile("[а-яё]", re.IGNORECASE)

_AS_RUSSIAN = str.maketrans("ёіїєʼ’әғқңөүұўһҳ", "еииеььагкноууухх")
_LONGEST_WORD = 24
_MOST_SPELLINGS = 48
_SURNAME_ENDING = re.compile(
    r".{3}([оеёє]ва?|[иы]на?|[сц]ь?к(ий|ая|ой)|[нч]ко|[уюч]к|дзе|швили"
    r"|[oe]va?|sk(y|iy|ij|ii|yi|aya|aia|aja)|enko|chuk|[yi]uk|dze|shvili)$"
)
# Given names with a surname's ending, which the dictionary lacks or also lists as surnames.
_GIVEN_LIKE_SURNAME = re.compile(
    r"(альб|ангел|антон|валент|гал|екатер|зар|кар|карол|констант|крист|мад|мар|пол|рег|саб|эвел)ина?|.*дд?ин"
    r"|.*(jeev|[aeiouhklmr]dev|deva)|geneva|genoveva|detlev|любов|yaa?[ck]ov|iakov|jakov|lyubov|liubov|lubov|ljubov"
)
_FEMININE = re.compile("[^c]ina$")
_FAINT_ENDING = re.compile(r".{3}(ич|ых|их|ян|янц|ко|ец|ман|берг|штейн|vich|kin|kina|khin|khina|shin|shina)$")
# The dictionary also knows Мартин, Томас and Роза, which in Latin letters are surnames as often. These are not.
_ONLY_GIVEN = frozenset(
    """алевтина александра алексей алена анастасия анатолий андрей анна аркадий артем богдан борис вадим валентина
    валерий варвара василий виталий владимир владислав всеволод вячеслав галина геннадий георгий глеб григорий
    дарья дмитрий евгений евгения егор екатерина елена елизавета иван игорь илья ирина кирилл константин
    ксения лариса леонид лидия любовь людмила максим маргарита михаил надежда наталия наталья никита николай
    оксана олег ольга павел петр полина руслан светлана сергей станислав тамара татьяна тимофей федор юлия
    юрий ярослав володимир дмитро евген микита микола михайло олександр олена свитлана тетяна""".split()  # noqa: SIM905
)
# Chinese, Korean and Vietnamese, as Russian spells them.
_EASTERN_SURNAMES = frozenset(
    """ван ву гао го данг ким ле ли линь лю ма нгуен пак сунь сюй фам хан хоанг ху хуан цой чан чен чжан чжао
    чжоу чжу чэнь""".split()  # noqa: SIM905
)
# How Latin letters may stand for Cyrillic ones. The longest match is taken, and its likeliest reading is first.
_READINGS = {
    latin: cyrillic.split("|")
    for spellings, cyrillic in (
        pair.split("=")
        for pair in """shch=щ sch=ш|щ tch=ч zh,ž=ж kh=х ch=ч|х sh,š=ш č=ч ts,tz=ц|тс ph=ф ck=к ks,x=кс ff$=в
        ya,ja=я|ья|ия ia=ия|я|ья|иа iya,ija,iia=ия yu,ju=ю|ью iu=ю|иу yo,jo=е|йо ye,je=е|ье ie=ие|ье
        iy,ij,ii,yi=ий|ый y$=ий|й|ы i$=и|й|ий y=ы|й|и i=и|й j=й|дж ^e=е|э e,ë=е l=л|ль r$=р|рь v$=в|вь
        a=а b=б c=к|ц d=д f=ф g=г h=х|г k=к m=м n=н o=о p=п r=р s=с t=т u=у v,w=в z=з ',’,ʹ=ь""".split()  # noqa: SIM905
    )
    for latin in spellings.split(",")
}
_LATIN_SPELLING = re.compile("|".join(map(re.escape, sorted(_READINGS, key=len, reverse=True))) + r"|\w")

# Anything longer is not one person's name.
_MAX_WORDS = 12
_MAX_LENGTH = 300
# This is higher than the scores of any two words together.
_PROOF = 4 * SURE
_MOST_NAMES_FOR_ONE_SIGN = 4
_CITATION_HEAD = 1000
_BEFORE_INITIALS = re.compile(r"(?<![\w-])([\w-]{2,40}),? (\w)\.")
_AFTER_INITIALS = re.compile(r"\b(\w)\. ?(?:\w\. ?)?([\w-]{2,40})")
_SUFFIX = re.compile(r"[JS]r\.?|II|III|мл\.|ст\.")
# These belong to the word before them. Those after `PATRONYMIC_SUFFIX` can also be surnames.
_KINSHIP = re.compile(f"{PATRONYMIC_SUFFIX}|заде|ul[uy]|filho|j[uú]nior|neto|sobrinho", re.IGNORECASE)
# These follow the surname, and so are no patronymics.
_PORTUGUESE_KINSHIP = ("filho", "nior", "neto", "sobrinho")
_PATRONYMIC = re.compile(
    r"([оеє]вич|ьич|кузьмич|лукич|никитич|фомич|[оеії]вна|ична|[oe]vich|[oei]vna|ichna|[уұ]лы|[кқ]ызы)$",
    re.IGNORECASE,
)
_RUSSIAN_LOOK = re.compile(r"[а-яё]|kh|zh|sh[kmnptv]|ts[aeiou]|y[au]|(iy|oy|ii|[oe]v)\b", re.IGNORECASE)
_ONE_CYRILLIC_LETTER = re.compile("y[ua]|zh|kh|shch|sh|ts", re.IGNORECASE)
_SPANISH_SURNAME = re.compile(r"(ес|ez)$", re.IGNORECASE)
# Capitalised, the second kind are also whole surnames in China and Vietnam: Ван Юй, Le Thi Hoa.
_PARTICLE = re.compile(r"abu|al|el|de|del|della|de[nr]|dos|st\.|te[nr]|von|абу|аль?|эль|бен|дер?|фон", re.I)
_PARTICLE_OR_SURNAME = re.compile(r"van|d[aiou]|das|l[ae]|ван|д[аи]|дю|л[ае]", re.IGNORECASE)
_WORD = re.compile(r"\([^()]*\)|[^\s(]+|\(")


class Name(NamedTuple):
    """A name is split into the parts that a reference manager needs."""

    family: str
    """This is the whole name of an organisation, or of a person who has only one name."""
    given: str = ""
    suffix: str = ""

    @property
    def initials(self) -> str:
        """The initials of the given names, with the words that are never shortened, as in «А. Г. оглы»."""
        words = [word for word in self.given.split() if word[0].isalpha()]
        has_capitals = any(not word[0].islower() for word in words)
        is_russian = has_surname_ending(self.family) or any(map(_PATRONYMIC.search, words))

        def shortened(word: str) -> str:
            if has_capitals and word.islower() and _is_particle(word):
                return word
            return "-".join(_initial(part, is_russian=is_russian) for part in word.split("-") if part)

        return " ".join(map(shortened, words))


class _Printed(NamedTuple):
    """This is a name split into units. If its form alone shows the surname, it is `settled` and has no units."""

    units: list[str]
    maiden_name: list[str]
    suffix: str
    settled: Name | None = None


def split_names(
    printed: Sequence[str], *, surname_first: bool, others: Sequence[str] = (), citation: str = ""
) -> list[Name]:
    """Split the names of one work's authors.

    `surname_first` is the site's usual order, which clear evidence in a name overrides. Weak evidence is
    helped by the citation line, and by the order that these names and the page's `others` share.
    """
    names = list(map(_take_apart, printed))
    shared = 0 if surname_first else _shared_order([*names, *map(_take_apart, others)])
    return [name.settled or _split(name, surname_first, shared, citation) for name in names]


def _split(name: _Printed, is_site_surname_first: bool, shared: int, citation: str) -> Name:
    """Split one name. `shared` is the result of `_shared_order` for the page."""
    family, given = name.units, list[str]()
    if len(name.units) > 1:
        family, given = _divide(
            name.units,
            is_site_surname_first,
            _is_surname_first(name.units, is_site_surname_first, shared, citation),
        )
    return Name(" ".join(family + name.maiden_name), " ".join(given), name.suffix)


def _take_apart(printed: str) -> _Printed:
    text = without_placeholder(" ".join(printed.split()))
    words = text.split()
    if len(text) > _MAX_LENGTH or len(words) > _MAX_WORDS or "and" in words or is_corporate_author(text):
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
    """Return the words, joining to the previous word those that cannot stand alone: «оглы», or a name in brackets."""
    units: list[str] = []
    for word in words:
        stands_alone = not (word.startswith("(") or _KINSHIP.fullmatch(word))
        if stands_alone or not units or (len(words) == 2 and word.istitle()):
            units.append(word)
        else:
            units[-1] += f" {word}"
    return units


def _divide(
    units: list[str], is_site_surname_first: bool, surname_first: bool
) -> tuple[list[str], list[str]]:
    """Divide the units into the family name and the given names."""
    initials_at = len(units)
    while initials_at > 1 and _is_initials(units[initials_at - 1], units[0]):
        initials_at -= 1
    if initials_at < len(units) and not _is_dotted(units[0]):
        initials = [_with_dots(unit) for unit in units[initials_at:]]
        # One initial after two words is more often a patronymic than the only given name: Иванов Иван И.
        end = _family_end(units) if surname_first and len(" ".join(initials).split()) == 1 else initials_at
        end = min(end, initials_at)
        return units[:end], units[end:initials_at] + initials
    if _is_dotted(units[0]) and is_site_surname_first:
        start = next((at for at, unit in enumerate(units) if not _is_dotted(unit)), len(units) - 1)
    elif surname_first:
        end = _family_end(units)
        return units[:end], units[end:]
    else:
        start = next((at for at in range(1, len(units) - 1) if _is_particle(units[at])), len(units) - 1)
    return units[start:], units[:start]


def _is_surname_first(units: list[str], is_site_surname_first: bool, shared: int, citation: str) -> bool:
    score = _order_score(units)
    if citation and abs(score) < _PROOF:
        cited = _cited_surnames(citation)
        first, second, last = (units[at].lower() for at in (0, 1, -1))
        score += _PROOF * (((first, second[0]) in cited) - ((last, first[0]) in cited))
    if is_site_surname_first:
        # Of several words, the dictionary misreads one too easily: Гарсия Лопес Хуан Карлос.
        return score >= -SURE if len(units) == 2 else score > -_PROOF
    if shared:
        return score > -SURE if shared > 0 else score >= SURE
    return score >= _threshold(units)


def _threshold(units: list[str]) -> int:
    """Return the score needed to put the surname first, which is common in Cyrillic and rare in Latin letters."""
    return FAINT if CYRILLIC.search(units[0]) else SURE


def _order_score(units: list[str]) -> int:
    """Return how strongly the name shows that its surname is first or, if negative, that it is last."""
    first, second, last = units[0], units[1], units[-1]
    if _is_dotted(first):
        return -_PROOF
    if _is_initials(last, first):
        return _order_score(units[:2]) if len(units) == 3 and not _is_initials(second, first) else 0
    if len(units) > 2:
        if not _is_surname(first) and (_is_patronymic(second) or (_is_dotted(second) and len(units) < 5)):
            return -_PROOF
        if _is_patronymic(last) and not last.lower().endswith(_PORTUGUESE_KINSHIP):
            # Abramovich is as likely a surname.
            is_doubtful = last.lower().endswith("vich") and not _is_surname(first)
            return _unit_score(first) - _unit_score(second) if is_doubtful else _PROOF
    scores = _unit_score(first), -_unit_score(last)
    # To a Russian dictionary, Parker Joseph is a surname and a given name.
    is_western = SURE not in scores and not _RUSSIAN_LOOK.search(f"{first} {last}")
    return min(sum(scores), LIKELY) if is_western else sum(scores)


def _unit_score(unit: str) -> int:
    """Return the score of a unit. Beside a single given name, «Асан уулу» or «Болатұлы» serves as the surname."""
    words = re.split("[ -]", unit)
    if (words[1:] and _KINSHIP.fullmatch(words[-1])) or unit.lower().endswith(("ұлы", "улы", "қызы", "кызы")):
        return LIKELY
    return _word_score(unit.split()[0])


def _shared_order(names: list[_Printed]) -> int:
    """Return 1 if a page puts surnames first, -1 if last, and 0 if its names disagree or too few show the order."""
    first = last = 0
    for units in (name.units for name in names if len(name.units) > 1):
        is_cyrillic = bool(CYRILLIC.search(units[0]))
        score = _order_score(units) or SURE * (is_cyrillic and _is_dotted(units[-1]))
        first += score >= SURE
        last += score <= -LIKELY
    if first and not last and first * _MOST_NAMES_FOR_ONE_SIGN >= len(names):
        return 1
    return -1 if last and not first else 0


@lru_cache(maxsize=1)
def _cited_surnames(citation: str) -> set[tuple[str, str]]:
    """Return each word that stands beside initials in the citation, with the first of those initials."""
    head = citation[:_CITATION_HEAD]
    pairs = [*_BEFORE_INITIALS.findall(head), *(pair[::-1] for pair in _AFTER_INITIALS.findall(head))]
    return {(word.lower(), initial.lower()) for word, initial in pairs if initial.isupper()}


def _family_end(units: list[str]) -> int:
    """Return how many units belong to the surname, in a name that starts with it."""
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
    """Return whether the unit is an initial with its dot, such as И., Дж. or J.-P."""
    word = unit.split()[0]
    return word.endswith(".") and all(0 < len(part.strip(".")) <= 3 for part in word.split("-"))


def _is_initials(unit: str, first: str) -> bool:
    """Return whether the unit is initials, even without dots as in "Smith JA". In "WEI LI" capitals prove nothing."""
    letters = unit.replace("-", "")
    if letters.isalpha() and letters.isupper() and len(letters) <= 3:
        return len(letters) == 1 or not first.isupper() or not re.search("[AEIOUYАЕИОУЫЭЮЯ]", letters)
    return _is_dotted(unit)


def _with_dots(initials: str) -> str:
    """Rewrite JA as J. A., because a reference manager would take JA for one name and shorten it to J."""
    if "." in initials:
        return initials
    return "-".join(" ".join(f"{letter}." for letter in part) for part in initials.split("-"))


def _initial(word: str, *, is_russian: bool) -> str:
    """Return the initial of a given name. A transliterated name keeps all the letters that stand for its first."""
    if word.endswith(".") or _KINSHIP.fullmatch(word):
        return word
    digraph = _ONE_CYRILLIC_LETTER.match(word) if is_russian else None
    return f"{(digraph[0] if digraph else word[0]).capitalize()}."


# Whether one word is a surname or a given name, in Cyrillic or in any usual transliteration.


@lru_cache(maxsize=2**14)
def has_surname_ending(word: str) -> bool:
    word = word.lower()
    if not _SURNAME_ENDING.search(word[-_LONGEST_WORD:]) or _GIVEN_LIKE_SURNAME.fullmatch(word):
        return False
    # Эльвина and Мартин are given names, and Ильина and Мартынов surnames.
    return not word.endswith(("ин", "ина", "ын")) or _in_dictionary(word[-_LONGEST_WORD:]) >= 0


def _word_score(word: str) -> int:
    """Return a score from `SURE` for a surname to `-SURE` for a given name, or 0 if there is no evidence."""
    return max(
        (_part_score(part) for part in word.lower().split("-") if len(part) <= _LONGEST_WORD),
        key=abs,
        default=0,
    )


@lru_cache(maxsize=2**14)
def _part_score(word: str) -> int:
    if has_surname_ending(word):
        return SURE
    if word in _EASTERN_SURNAMES:
        return LIKELY
    spellings = [word.translate(_AS_RUSSIAN)] if CYRILLIC.search(word) else list(_in_cyrillic(word))
    if not _ONLY_GIVEN.isdisjoint(spellings):
        return -SURE
    if known := next(filter(None, map(_in_dictionary, spellings)), 0):
        # A feminine ending as in Nikitina confirms a surname. The bare -in, as in Franklin, does not.
        return SURE if known == LIKELY and _FEMININE.search(word) else known
    if _GIVEN_LIKE_SURNAME.fullmatch(word):
        return -FAINT
    return FAINT if _FAINT_ENDING.search(word) else 0


def _in_dictionary(word: str) -> int:
    """Return the dictionary's score for the word in the nominative case, so that «Романа» is not a name."""
    if not dictionary().word_is_known(word):
        return 0
    readings = [each for each in dictionary().parse(word) if {"nomn", "sing"} in each.tag]
    surname, given = (
        max((each.score for each in readings if kind in each.tag), default=0) for kind in ("Surn", "Name")
    )
    weight = FAINT if surname and given else LIKELY
    return weight * ((surname > given) - (surname < given))


def _in_cyrillic(word: str) -> Iterator[str]:
    """Yield the Cyrillic spellings of a Latin word. Sergey, Sergei and Sergej each give «сергей», among others."""
    choices = [_READINGS.get(letters, []) for letters in _LATIN_SPELLING.findall(f"^{word}$")]
    return map("".join, islice(product(*choices), _MOST_SPELLINGS))
