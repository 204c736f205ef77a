"""The names in a byline, apart from the degrees and addresses around them."""

import re
from itertools import pairwise, takewhile

from moluch_crawler.extraction.publishers.facts import opens_with_a_label
from moluch_crawler.extraction.toolkit.bylines import (
    FOOTNOTE_MARKS,
    POSITION,
    is_organisation,
    looks_like_a_person,
    split_names,
)
from moluch_crawler.extraction.toolkit.lines import Line
from moluch_crawler.extraction.toolkit.names import final_name, has_patronymic, sounds_of
from moluch_crawler.text.folding import letters

_LABEL = re.compile(
    r"by\b:?|(?:authors?|author\(s\)|автор(?:ы|\(ы\))?(?: статьи)?"
    r"|соискатель|диссертант|autor(?:es)?|auteurs?) ?(?::|$)",
    re.I,
)
_COPYRIGHT = re.compile(r"^© ?(?:\d{4}(?: ?г\.)?,? )?")
_OTHER_ROLE = re.compile(r"\(?научн\w+ (?:руковод|консульт)|редактор|рецензент|перевод|под ред", re.I)
_BETWEEN_NAMES = (",", ";", "&", "and", ", and", "и")
_LONGEST = 20_000


def is_marked(line: Line) -> bool:
    return line.setting.role == "authors" or bool(_LABEL.match(line.text))


def is_byline(line: Line) -> bool:
    """Sure enough to tell that a title stands beside it: any two capitalised words look like a name."""
    return is_marked(line) or any(map(has_patronymic, names_in(line)))


def byline_names(lines: list[Line]) -> list[str]:
    """A list item names one author, first. An affiliation's address runs on to an e-mail or a gap."""
    names: list[str] = []
    in_address = False
    last: Line | None = None
    for line in lines:
        if names and line.text in _BETWEEN_NAMES:
            continue
        if last and line.setting.heading not in (0, last.setting.heading):
            break
        if last and last.setting.item and line.setting.item == last.setting.item:
            continue
        if names and _OTHER_ROLE.match(line.text):
            if len(names) > 1 and _calls_the_last_a_supervisor(line):
                names.pop()
            break
        found = names_in(line)
        if found and last and bool(line.setting.item) != bool(last.setting.item):
            break
        if found and (not (in_address and line.continues) or all(map(has_patronymic, found))):
            names += found
            last = line
            in_address = is_organisation(line.text)
        elif "@" in line.text or "[at]" in line.text:
            in_address = False
        elif _is_address(line):
            in_address = True
        elif names and not is_marked(line):
            break
    return names


def supervisors_among(lines: list[Line]) -> list[str]:
    """A name may have its role in the line below."""
    called = (line for line, below in pairwise(lines) if _calls_the_last_a_supervisor(below))
    return [name for line in called for name in names_in(line)[-1:]]


def _calls_the_last_a_supervisor(line: Line) -> bool:
    return line.text.startswith("научный руководитель,") and not _names_someone(line)


def _names_someone(line: Line) -> bool:
    return any(
        has_patronymic(name)
        for part in line.text.split(", ")
        if (name := final_name(part)) and not is_organisation(part)
    )


def _is_address(line: Line) -> bool:
    is_about_a_person = (
        is_organisation(line.text) or POSITION.search(line.text) or "orcid" in line.text.lower()
    )
    return bool(is_about_a_person) or line.continues or line.setting.role == "affiliation"


def names_in(line: Line) -> list[str]:
    """The names with which a line opens."""
    if line.setting.role in ("affiliation", "aside", "references") or line.text.endswith(":"):
        return []
    if opens_with_a_label(line) and not _LABEL.match(line.text):
        return []
    parts = line.parts(superscripts=False) if len(line.text) < _LONGEST else []
    if parts and (label := _LABEL.match(parts[0]) or _COPYRIGHT.match(parts[0])):
        parts[0] = parts[0][label.end() :]
    parts = [re.sub(r"^(?:,? ?(?:and|&|и)(?: |$))", "", part.strip(" ,;:")) for part in parts]
    apart = [name for part in parts if len(letters(part)) > 1 for name in _split(part)]
    if line.setting.role == "authors" and not is_organisation(line.text):
        # Between the names stand marks and buttons, such as "Corresponding author".
        apart = [name for name in apart if looks_like_a_person(name)]
    together = _split(" ".join(parts))
    names = list(takewhile(looks_like_a_person, apart))
    whole = list(takewhile(looks_like_a_person, together))
    # A word processor's markup may part a surname from its initials.
    names = whole if not names or (len(whole) > len(names) and all(map(has_patronymic, whole))) else names
    first, _, rest = " ".join(parts).partition(", ")
    if (
        not names
        and looks_like_a_person(first)
        and " " in rest.partition(",")[0]
        and not re.search(r"\d|\.$", rest)
    ):
        names = [first]  # before a workplace that no word marks as one
    return max(names, _among_degrees(" , ".join(parts)), key=len)


def _split(text: str) -> list[str]:
    signed = re.split(" (?:on behalf of|for the) ", text, maxsplit=1)[0]
    sides = signed.strip("/ ").split(" / ") if "/" in signed else []
    # Else the slash may stand between a name and its transliteration.
    if (
        sides
        and all(map(looks_like_a_person, sides))
        and not any(sounds_of(a) & sounds_of(b) for a, b in pairwise(sides))
    ):
        signed = "; ".join(sides)
    return [name.lstrip(FOOTNOTE_MARKS) for name in split_names(signed, is_list=True)]


def _among_degrees(text: str) -> list[str]:
    """«Иванов И. И., д. т. н., профессор; доцент Петров П. П.» An institute may be named after a person too."""
    pieces = [piece.strip(FOOTNOTE_MARKS) for piece in re.split(r"[,;()]| [—–-] ", text[:1000])]
    names = []
    for piece in filter(None, pieces):
        name = final_name(piece) if POSITION.match(piece) and not is_organisation(piece) else piece
        if name and has_patronymic(name) and looks_like_a_person(name):
            names.append(name)
        elif not names and not POSITION.match(piece):
            break
    return names if POSITION.search(text[:1000]) or is_organisation(text[:1000]) else []
