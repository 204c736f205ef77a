"""Personal names: telling them from other text, and one spelling from another."""

import re
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple

from moluch_crawler.text.latin import ascii_words

# Any letter but a small one, so that scripts with no capitals have names too.
_CAPITAL = r"[^\W\d_a-zß-ÿğışа-џґғқңүұҳҷһәөӣӯά-ώ]"
WORD = rf"{_CAPITAL}[^\W\d_]*(?:[-‐'’‘ʻ`\u200c][^\W\d_]+)*"
INITIAL = rf"(?:{_CAPITAL}(?:[жh'‘ʻ])?|Y[uao]|Kh)\.(?:-[^\W\d_]\.)?"
PATRONYMIC_SUFFIX = r"(?i:[оу]глы|[уў][гғ]ли|[кгқ][ыи]з[ыи]|уулу|[уұ]лы|o\W?g\W?li|ugli|[qk]izi)\b"
PARTICLE = (
    r"(?:аль|эль|ал|ибн|бин|бен|де|ван|фон|дер"
    r"|v[ao]n|de[lrn]?|della|d[aiou]s?|l[ae]|te[rn]|bin|ibn|[ae]l|[dye])\b"
)
_PART = (
    rf"(?:{INITIAL}|(?:{PARTICLE}[ '’-]){{0,2}}{WORD}|\({WORD}\)|{PATRONYMIC_SUFFIX}|(?:[JS]r|St|Th|Ch|Ph)\.)"
)
_NAME = re.compile(rf"{_PART}(?:(?: |(?<=\.)-?){_PART}){{1,6}}")
_LEADING_INITIALS = re.compile(rf"((?:{INITIAL} ?)+(?:{PATRONYMIC_SUFFIX} )?)(.+?)( {PATRONYMIC_SUFFIX})?")
_SUFFIX = re.compile(PATRONYMIC_SUFFIX)
_PATRONYMIC = re.compile(rf"\b{INITIAL}|(?i:ич|вна|чна)\b| {PATRONYMIC_SUFFIX}")
_SPELLINGS = re.compile(
    "(?P<kv>qu)|(?P<ks>x)|(?P<s>shch|sch)|(?P<k>t[sz]|[cq])|(?P<v>w|ff)|(?P<f>ph)|kh|[aeiouyjh]"
)
_LONGEST = 90
_MOST_WORDS = 8
_LETTERS = re.compile(r"[^\W\d_]+")


class Person(NamedTuple):
    name: str
    id: str | None = None


def looks_like_name(text: str) -> bool:
    """Two or more capitalised words or initials, and nothing else."""
    return len(text) < _LONGEST and _is_name(text)


@lru_cache(maxsize=256)
def _is_name(text: str) -> bool:
    """Several rules ask about each line of a header."""
    return _NAME.fullmatch(text) is not None


def has_patronymic(name: str) -> bool:
    """Or initials, which stand for one."""
    return _PATRONYMIC.search(name) is not None


def final_name(text: str) -> str | None:
    """The name that ends a phrase such as «доцент Фамилия И. О.»."""
    words = text.split(" ")[-_MOST_WORDS:]
    endings = (" ".join(words[start:]) for start in range(len(words)))
    return next(
        (name for name in endings if looks_like_name(name) and (name == text or has_patronymic(name))), None
    )


def surname_first(name: str) -> str:
    """«И. О. Фамилия» and «Фамилия, И. О.» both become «Фамилия И. О.»."""
    if len(name) < _LONGEST and (parts := _LEADING_INITIALS.fullmatch(name)):
        return f"{parts[2]} {parts[1].strip()}{parts[3] or ''}"
    return name.replace(", ", " ")


def same_person(one: str, other: str) -> bool:
    """They share a whole word, and each other word of the shorter name begins a word of the longer."""
    shorter, longer = sorted((_words(one[:_LONGEST]), _words(other[:_LONGEST])), key=len)
    shared = {word for word in shorter if len(word) > 1 and word in longer}
    rest = [word for word in longer if word not in shared]
    return bool(shared) and all(
        word in shared or any(word.startswith(full) or full.startswith(word) for full in rest)
        for word in shorter
    )


def name_key(name: str) -> tuple[str, ...]:
    """The same for "Doe, Jane" and "Jane Doe"."""
    return tuple(sorted(_LETTERS.findall(name.casefold())))


def sounds_of(name: str) -> set[str]:
    """The consonants of each whole word, on which «Ельцов», "Eltsov" and "El'cov" agree."""
    words = ascii_words(re.sub("['’ʹ]", "", name[:_LONGEST]))
    spelt = (_SPELLINGS.sub(lambda found: found.lastgroup or "", word) for word in words if len(word) > 2)
    return {re.sub(r"(.)\1+", r"\1", word) for word in spelt} - {""}


@lru_cache(maxsize=256)
def _words(name: str) -> tuple[str, ...]:
    return tuple(filterfalse(_SUFFIX.match, _LETTERS.findall(name.lower().replace("ё", "е"))))
