"""A citation line in the manner of GOST: «Фамилия И. О. Название // Журнал. — 2018. — № 5. — С. 1-9».

Its punctuation shows where the title stands, so the title need not be known.
"""

import re
from collections.abc import Iterable

from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.citation import (
    AND_OTHERS,
    LONGEST_CITATION,
    Citation,
    without_copy_link,
)
from moluch_crawler.extraction.toolkit.identifiers import doi_in
from moluch_crawler.extraction.toolkit.imprints import marked_place
from moluch_crawler.extraction.toolkit.names import (
    INITIAL,
    PATRONYMIC_SUFFIX,
    WORD,
    looks_like_name,
    same_person,
    surname_first,
)
from moluch_crawler.text.folding import letters

_SOURCE = re.compile(r"// ?(?P<journal>[^\W\d_][^/\d]{3,60}?)\.? ?[—–,-]? ?(?P<year>(?:19|20)\d\d)\b")
_END = re.compile(r"URL:? ?\S+(?: \(дата обращения[^)]*\)\.?)?")
_MEDIUM = re.compile(r"\.? ?[—–-] ?Текст ?: ?\w+\.?$")
_EARLY_DOI = re.compile(r"\.? [—–-] DOI:? \S*[^\s.]")
_SURNAME = rf"(?:[a-zа-я]{{2,3}}[ -])?{WORD}(?: \(?{WORD}\)?){{0,2}}?"
_NAME_WITH_INITIALS = rf"{_SURNAME},? {INITIAL}(?: ?{INITIAL}){{0,3}}(?: {PATRONYMIC_SUFFIX}\.?| [оук]\.)?"
_BARE_NAME = rf"{WORD}(?: {WORD}){{0,3}}(?: {PATRONYMIC_SUFFIX})?"
_NEXT_NAME = re.compile(
    rf"({_NAME_WITH_INITIALS})(, | )|({_BARE_NAME})(, (?={_NAME_WITH_INITIALS}|{WORD} {WORD})|\. )"
)
_LAST_BARE_NAME = re.compile(rf"{WORD}(?: {WORD}){{1,4}}(?= {WORD})")


def read_gost(line: str, known_titles: Iterable[str] = ()) -> Citation | None:
    """The page's own titles settle where the names end, which initials in a title can leave in doubt."""
    if "//" not in line or len(line) > LONGEST_CITATION:
        return None
    if label := labels.CITATION.search(line, 0, line.index("//")):
        line = line[label.end() :]
    line = without_copy_link(line)
    sources = list(_SOURCE.finditer(line))
    if not sources:
        return None
    source = sources[-1]
    doi = doi_in(line[source.end() :])
    if end := _END.search(line, source.end()):
        line = line[: end.end()]
    head, tail = line[: source.start()].strip(), line[source.end() :]
    if early := _EARLY_DOI.search(head):
        doi, head = doi or doi_in(early[0]), head[: early.start()] + head[early.end() :]
    names, title = _split_head(head, map(letters, known_titles))
    if not title:
        return None
    place = marked_place(tail)._replace(journal=source["journal"].strip(" ."), year=int(source["year"]))
    return Citation.of(
        line, title, names, credits=head.replace(title, "", 1), place=place, doi=doi, tail=tail
    )


def _split_head(head: str, known_titles: Iterable[str]) -> tuple[list[str], str]:
    head, has_medium = _MEDIUM.subn("", head)
    before, slash, after = head.rpartition(" / ")
    if slash:
        names = _listed(after)
        heading, title = _without_heading(before, names[0]) if names else (None, before)
        for name in names[1:]:
            if heading and heading.endswith(","):  # All of them stand before the title too.
                following, title = _without_heading(title, name)
                heading = heading if following and following.endswith(",") else heading.rstrip(",")
        if heading or (has_medium and names and not names[0].islower()):
            return [heading or surname_first(names[0]), *map(surname_first, names[1:])], title
    return _split_at_known_title(head, known_titles) or _split_after_names(head)


def _listed(names: str) -> list[str]:
    return [name for name in map(str.strip, AND_OTHERS.sub("", names).split(",")) if name]


def _without_heading(text: str, first_author: str) -> tuple[str | None, str]:
    """In GOST 7.0.100 the line opens with its first author, «Фамилия, И. О.», unless there are four or more."""
    wanted = sorted(_name_parts(first_author))
    words = text.split(" ")
    lengths = range(1, min(len(words), 9))
    exact = (count for count in lengths if sorted(_name_parts(" ".join(words[:count]))) == wanted)
    if count := next(exact, None):
        heading = surname_first(" ".join(words[:count]))
        return _without_full_stop(heading), " ".join(words[count:])
    heading_with_initials = re.match(rf"({_NAME_WITH_INITIALS}) ", text)
    if heading_with_initials and same_person(heading_with_initials[1], first_author):
        return surname_first(first_author), text[heading_with_initials.end() :]
    return None, text


def _name_parts(name: str) -> list[str]:
    return re.findall(r"\w+", name)


def _split_at_known_title(head: str, known_titles: Iterable[str]) -> tuple[list[str], str] | None:
    whole = letters(head)
    for title in known_titles:
        if title and whole.endswith(title):
            skipped = 0
            for word in re.finditer(r"\S+", head):
                if skipped == len(whole) - len(title) and word[0] not in (".", ","):
                    names = _rejoin_initials(_listed(head[: word.start()].rstrip(" .") + "."))
                    if all(looks_like_name(name) or " " not in name for name in names):
                        return names, head[word.start() :]
                    break
                skipped += len(letters(word[0]))
    return None


def _rejoin_initials(parts: list[str]) -> list[str]:
    names: list[str] = []
    for part in parts:
        if names and re.fullmatch(rf"(?:{INITIAL} ?)+", part):
            names[-1] += f" {part}"
        elif name := _without_full_stop(part):
            names.append(name)
    return names


def _split_after_names(head: str) -> tuple[list[str], str]:
    names, at = [], 0
    while name := _NEXT_NAME.match(head, at):
        names.append(_without_full_stop(surname_first(name[1] or name[3])))
        at = name.end()
        if not name[0].endswith(", "):
            break
    else:
        if name := _LAST_BARE_NAME.match(head, at):
            names.append(name[0])
            at = name.end()
    others = AND_OTHERS.match(head, at)
    return names, head[others.end() if others else at :].strip()


def _without_full_stop(name: str) -> str:
    """The stop that ends the list of names, unless it is an initial's."""
    return name if re.search(rf"(?:\b{INITIAL}|\b[оук]\.)$", name) else name.rstrip(".")
