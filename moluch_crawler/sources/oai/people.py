"""The authors, the supervisors and their institutions."""

import re
from collections import defaultdict

from moluch_crawler.extraction.toolkit.bylines import is_organisation, is_workplace, split_names
from moluch_crawler.extraction.toolkit.identifiers import orcid_in
from moluch_crawler.extraction.toolkit.languages import is_cyrillic
from moluch_crawler.extraction.toolkit.names import Person, sounds_of
from moluch_crawler.sources.oai.elements import Elements, Value, fits_script

_ROLE = re.compile(r"(?: \(|, | \[)([A-Za-z][a-z]+(?: [A-Za-z][a-z]+){0,2})[)\].]?$")
_AUTHOR = re.compile("author|creator|composer|lyricist|photographer|artist|(?:featured )?performer", re.I)
_SUPERVISOR = re.compile("(?:thesis |dissertation |faculty )?(?:advis[eo]r|supervisor|director)", re.I)
_PUBLISHER = re.compile("publisher", re.I)
_BODY = re.compile(r"\b(?:service|survey|commission|bureau|office|board|program|project|company)\b", re.I)
_LIFE_DATES = re.compile(r",? \(?(?:[bd]\. \d{4}|\d{4}\??-(?:\d{4})?)\)?\.?$")
_NOBODY = re.compile(
    r"et\.? al\.?|и др\.?|anon(?:ymous|\.)?|admin\w*|unknown(?: author)?|no author|[\W\d]*", re.I
)
_ORCID = re.compile(
    r"[ ,;(\[]{0,3}(?:orcid:? ?|https?://orcid\.org/){0,2}(?:\d{4}-){3}\d{3}[\dX][)\]]?", re.I
)
_LONGEST_NAME = 1_000


def creators(elements: Elements, language: str | None) -> list[Value]:
    """A list that comes once for each language counts once: in the work's own, unless another is longer."""
    values = elements.all("creator") or _in_role(elements, _AUTHOR)
    by_mark: dict[str | None, list[Value]] = defaultdict(list)
    for value in values:
        by_mark[value.mark].append(value)
    lists = list(by_mark.values()) if len(by_mark) > 1 and None not in by_mark else _by_script(values)

    def merit(names: list[Value]) -> tuple[int, bool, bool]:
        return len(names), fits_script(language or "en", names[0].text), names[0].mark == language

    return max(lists, key=merit) if values else []


def people_in(values: list[Value], *, has_affiliations: bool) -> list[Person]:
    """`has_affiliations`: as in Open Journal Systems, a semicolon parts a name from its institution."""
    people = []
    for value in values:
        text = _first_part(value.text) if has_affiliations else value.text
        names = _names_in(_ORCID.sub("", text), may_be_a_list=len(values) == 1 and not has_affiliations)
        people += [Person(name, orcid_in(value.text) if len(names) == 1 else None) for name in names]
    return people


def affiliations_in(values: list[Value], *, has_affiliations: bool) -> list[str]:
    parts = (part.strip() for value in values for part in value.text.split(";")[1:])
    named = (part for part in parts if is_workplace(part) or (has_affiliations and part.isupper()))
    return list(dict.fromkeys(part for part in named if not orcid_in(part)))


def supervisors(elements: Elements) -> list[str]:
    """A contributor of no stated role may as well be an editor or a member of the committee."""
    values = elements.all("advisor") + _in_role(elements, _SUPERVISOR)
    return [person.name for person in people_in(values, has_affiliations=False)]


def publishers(elements: Elements) -> list[Value]:
    return elements.all("publisher") or _in_role(elements, _PUBLISHER)


def _in_role(elements: Elements, wanted: re.Pattern[str]) -> list[Value]:
    return [
        Value(value.text[: role.start()], value.element, value.mark)
        for value in elements.all("contributor")
        if (role := _ROLE.search(value.text)) and wanted.fullmatch(role[1])
    ]


def _by_script(values: list[Value]) -> list[list[Value]]:
    """Two lists if the names in Latin letters only spell the Cyrillic ones again."""
    cyrillic = [value for value in values if is_cyrillic(_first_part(value.text))]
    latin = [value for value in values if not is_cyrillic(_first_part(value.text))]
    is_repeated = len(cyrillic) == len(latin) and all(
        sounds_of(_first_part(one.text)) & sounds_of(_first_part(other.text))
        for one, other in zip(cyrillic, latin, strict=True)
    )
    return [cyrillic, latin] if is_repeated else [values]


def _first_part(text: str) -> str:
    """A semicolon may be followed by an institution, or by more names."""
    return text.partition(";")[0]


def _names_in(text: str, *, may_be_a_list: bool) -> list[str]:
    """An element names one person or body, unless it is the only one."""
    first = _first_part(text)
    if (may_be_a_list or ";" in text) and not (_BODY.search(first) or is_organisation(first)):
        names = split_names(text, is_list=False)
    else:
        names = [each for each in text.split(";") if each == first or not is_workplace(each)]
    bare = (_without_notes(name.strip(" ,")) for name in names if len(name) <= _LONGEST_NAME)
    return [name for name in bare if not _NOBODY.fullmatch(name)]


def _without_notes(name: str) -> str:
    role = _ROLE.search(name)
    if role and (_AUTHOR.fullmatch(role[1]) or _SUPERVISOR.fullmatch(role[1])):
        name = name[: role.start()]
    return _LIFE_DATES.sub("", name).strip(" ,")
