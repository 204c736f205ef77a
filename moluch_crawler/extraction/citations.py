"""This module parses the citation that a page gives for itself: a citation line in any style, or a BibTeX entry."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from moluch_crawler.extraction import labels
from moluch_crawler.extraction.identifiers import doi_in
from moluch_crawler.extraction.names import (
    AND_OTHERS,
    INITIAL,
    PATRONYMIC_SUFFIX,
    WORD,
    cited_names,
    looks_like_name,
    name_key,
    same_person,
    surname_first,
)
from moluch_crawler.extraction.publication import (
    YEAR,
    PublicationDetails,
    labelled_numbering,
    read_details,
    read_repository_details,
)
from moluch_crawler.extraction.text import Line, same_title
from moluch_crawler.utils.text import letters

LONGEST_CITATION = 2_000
_COPY_LINK = re.compile(r" ?(?:Ск|К)опировать(?: \w+)?$")


@dataclass(frozen=True, slots=True)
class Citation:
    """A citation holds the parts of a citation line."""

    text: str
    title: str
    authors: tuple[str, ...]
    names_everyone: bool
    """This is false if the list of authors ends with «[и др.]» or "et al"."""
    details: PublicationDetails
    doi: str | None
    tail: str
    """This is the text after the journal and the year in GOST, and after the title in other styles."""

    def names(self, person: str) -> bool:
        """Return whether the person is one of the cited authors."""
        return any(same_person(person, author) for author in self.authors)


def without_copy_link(line: str) -> str:
    """Remove a trailing «Скопировать» link. The pattern is slow, so a substring test comes first."""
    return _COPY_LINK.sub("", line) if "опировать" in line else line


# GOST, which can be parsed without knowing the title.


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
    """Parse a GOST line such as «Фамилия И. О. Название // Журнал. — 2018. — № 5. — С. 1-9».

    The punctuation shows where the title is. Initials in a title can blur where the names end, and
    `known_titles` settle that.
    """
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
    details = labelled_numbering(tail)._replace(
        journal=source["journal"].strip(" ."), year=int(source["year"])
    )
    names_everyone = not AND_OTHERS.search(head.replace(title, "", 1))
    return Citation(line, title, tuple(names), names_everyone, details, doi, tail)


def _split_head(head: str, known_titles: Iterable[str]) -> tuple[list[str], str]:
    """Split the text before «//» into the authors and the title."""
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
    """Split off the first author, «Фамилия, И. О.», who opens a GOST 7.0.100 line with up to three authors."""
    wanted = name_key(first_author)
    words = text.split(" ")
    lengths = range(1, min(len(words), 9))
    exact = (count for count in lengths if name_key(" ".join(words[:count])) == wanted)
    if count := next(exact, None):
        heading = surname_first(" ".join(words[:count]))
        return _without_full_stop(heading), " ".join(words[count:])
    heading_with_initials = re.match(rf"({_NAME_WITH_INITIALS}) ", text)
    if heading_with_initials and same_person(heading_with_initials[1], first_author):
        return surname_first(first_author), text[heading_with_initials.end() :]
    return None, text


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
    """Remove the full stop that ends a list of names, unless it belongs to an initial."""
    return name if re.search(rf"(?:\b{INITIAL}|\b[оук]\.)$", name) else name.rstrip(".")


# Any style, given the title.


_QUOTED_TITLE = re.compile(r"[,.] [“\"«](.{8,1000}?)[,.]?[”\"»][,.]? ")
_UNQUOTED_TITLE = re.compile(
    r"(?>[A-Z][\w'’-]+,? (?:[A-Z][a-z]{0,3}\. ?){1,2},? ?){1,20}(?<= )([A-Z][^.]{15,})\. [^.]{3,150}[.,] \d{4}\b"
)
_CITES = re.compile(rf"(?<!:)//|”,|^(?:{WORD},? )?{INITIAL} ?(?:{INITIAL}|{WORD},)")
_YEAR_AFTER_THE_NAMES = re.compile(
    r"[ ,.]*?\(((?:1[6-9]|20)\d\d)[^()]{0,20}\)[.,:]?$|,? ((?:19|20)\d\d)[a-z]?[.,]?$"
)
_ENDS_THE_TITLE = re.compile(
    r"(?:\.?[$)\]]){0,3}(?:[.,?!]?[”\"»’]{1,2}[.,]?| »,|[.?!]| \||,(?= [A-Z])|(?= ?[/\[:]))"
)
_BEFORE_THE_SOURCE = re.compile(r" ?(?:$|[/\[:]|[—–-] (?:Текст|DOI))")
_NO_CONTAINER = re.compile(
    r"[:\[(]|.*\b(?:(?:авто)?реф|дис+)(?:\.|ерт)|.*(?:thesis|dissertation|working paper|arxiv)", re.I
)
_A_THESIS = re.compile(r" ?[\w'’]{2,10} thesis, ")
_TRANSLATION = re.compile(r"(?<=\d); (?=[A-Z][a-z])")
"""This matches where the name of a translated journal begins, but not "; DOI"."""
_WORD = re.compile(r"[^\W_]+")


def title_in(line: str) -> str | None:
    """Return the title that a line cites, if GOST punctuation or quotation marks show where it is."""
    if cited := read_gost(line):
        return cited.title
    quoted = _QUOTED_TITLE.search(line[:LONGEST_CITATION])
    return quoted[1] if quoted else None


def likely_title_in(line: str) -> str | None:
    """Return the title that a line cites, or else the sentence between its names and its journal."""
    unquoted = _UNQUOTED_TITLE.match(line[:LONGEST_CITATION])
    return title_in(line) or (unquoted[1] if unquoted else None)


def looks_like_a_citation(line: str) -> bool:
    """Return whether the line has the punctuation of a citation, or starts with a name with initials."""
    return _CITES.search(line) is not None


def read_citation(line: str, title: str, *, is_labelled: bool) -> Citation | None:
    """Parse a line in any style that cites the work with this title, or return None.

    The title shows where the names end and the publication details begin. A line with no label must also name
    people and a volume, a number or pages.
    """
    if len(line) > LONGEST_CITATION:
        return None
    line = without_copy_link(line)
    span = _span_of(title, line) or (_span_of(_misprinted(title, line), line) if is_labelled else None)
    if span is None or not (ending := _ENDS_THE_TITLE.match(line, span[1])):
        return None
    head, tail = line[: span[0]].rstrip(' “"«‘$([—–'), line[ending.end() :]
    parts = re.split("(?<!:)(//)", tail, maxsplit=1)
    between, slashes, source = parts if len(parts) > 1 else ("", "", tail)
    dated = _YEAR_AFTER_THE_NAMES.search(head[-40:])
    names = cited_names(head[: len(head) - len(dated[0])] if dated else head)
    if names is None or not _BEFORE_THE_SOURCE.match(between):
        return None
    details = read_details(source.strip())
    has_numbering = details.has_numbering or (dated and _A_THESIS.match(source))
    if not is_labelled and not (has_numbering and (names or slashes or "|" in ending[0])):
        return None
    has_container = slashes or (
        (details.has_numbering or "”" in ending[0]) and not _NO_CONTAINER.match(source.strip())
    )
    # GOST 7.0.100 names the first author before the title, and all of them after it.
    credited = re.split(r" ;|\.? [—–-] ", between.partition("/ ")[2])[0]
    names = max(names, cited_names(credited) or [], key=len)
    details = details._replace(
        journal=details.journal if has_container else None,
        year=int(dated[1] or dated[2]) if dated else details.year or _last_year(source),
    )
    doi = doi_in(_TRANSLATION.split(source)[0]) or doi_in(between)
    names_everyone = not AND_OTHERS.search(head + between)
    return Citation(line, line[slice(*span)], tuple(names), names_everyone, details, doi, tail)


def repository_citation_details(line: str, title: str) -> PublicationDetails | None:
    """Return the publication details in a repository's citation of the work with this title."""
    head, _, tail = line.partition(title.rstrip(". "))
    if (dated := re.search(rf"\(({YEAR})\) $", head)) and tail.startswith((".", "?", " ")):
        # This is the style of EPrints. With no numbering and no ISSN, what follows the title is a publisher.
        details = read_repository_details(tail.lstrip(".? "))._replace(year=int(dated[1]))
        return details if details.has_numbering or "ISSN" in tail else details._replace(journal=None)
    cited = read_citation(line, title, is_labelled=True)
    return cited.details if cited else None


def _last_year(source: str) -> int | None:
    """Return a year at the very end of the line, where some styles put it after the DOI."""
    found = re.search(r", ((?:19|20)\d\d)\.?$", source[-9:])
    return int(found[1]) if found else None


def _span_of(title: str, line: str) -> tuple[int, int] | None:
    """Return where the title stands in the line, ignoring case and punctuation."""
    wanted = letters(title)
    start = letters(line).find(wanted) if wanted else -1
    if start < 0:
        return None
    starts, ends, count = {}, {}, 0
    for word in _WORD.finditer(line):
        starts[count] = word.start()
        count += len(letters(word[0]))
        ends[count] = word.end()
    return (
        (starts[start], ends[start + len(wanted)])
        if start in starts and start + len(wanted) in ends
        else None
    )


def _misprinted(title: str, line: str) -> str:
    """Return the title that the line cites, if it has nearly the same words as the page's title."""
    cited = title_in(line) or ""
    ours, theirs = (set(_WORD.findall(text.casefold())) for text in (title, cited))
    return cited if len(ours & theirs) >= 0.7 * len(ours | theirs) else ""


# BibTeX.


_OPENING = re.compile(r"@([A-Za-z]{4,13}) ?\{[^\s,{}]{0,200},")
_FIELD = re.compile(
    r" ?(\w{1,30}) ?= ?(?:\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}|\"([^\"]*+)\"|(\w+)) ?,?"
)
_MOST_ENTRIES = 3
_MOST_LINES = 40
_LONGEST = 20_000


def bibtex_entry(lines: Sequence[Line], title: str) -> dict[str, str]:
    """Return the fields of the page's BibTeX entry for this title, with the entry's type under ``@``.

    Values that contain TeX commands are left out.
    """
    places = (at for at, line in enumerate(lines) if "@" in line.text and _OPENING.search(line.text))
    for at in islice(places, _MOST_ENTRIES):
        entry = _read(" ".join(line.text[:_LONGEST] for line in lines[at : at + _MOST_LINES])[:_LONGEST])
        if same_title(entry.get("title", ""), title):
            return entry
    return {}


def _read(text: str) -> dict[str, str]:
    opening = _OPENING.search(text)
    entry, at = ({"@": opening[1].lower()}, opening.end()) if opening else ({}, len(text))
    while field := _FIELD.match(text, at):
        value = re.sub(r"[{}]|\\(?=[&_%#])", "", field[field.lastindex or 0]).replace("--", "-").strip()
        if "\\" not in value:
            entry[field[1].lower()] = value
        at = field.end()
    return entry
