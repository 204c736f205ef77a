"""A page's citation of itself, in any style. Its title shows where the names end and the imprint begins."""

import re

from moluch_crawler.extraction.toolkit.bylines import looks_like_a_person, split_names
from moluch_crawler.extraction.toolkit.citation import (
    AND_OTHERS,
    LONGEST_CITATION,
    Citation,
    without_copy_link,
)
from moluch_crawler.extraction.toolkit.gost import read_gost
from moluch_crawler.extraction.toolkit.identifiers import doi_in
from moluch_crawler.extraction.toolkit.imprints import read_imprint
from moluch_crawler.text.folding import letters

_QUOTED_TITLE = re.compile(r"[,.] [“\"«](.{8,1000}?)[,.]?[”\"»][,.]? ")
_YEAR_AFTER_THE_NAMES = re.compile(
    r"[ ,.]*?\(((?:1[6-9]|20)\d\d)[^()]{0,20}\)[.,:]?$|,? ((?:19|20)\d\d)[a-z]?[.,]?$"
)
_ENDS_THE_TITLE = re.compile(
    r"[$)\]]{0,3}(?:[.,?!]?[”\"»’]{1,2}[.,]?| »,|[.?!]| \||,(?= [A-Z])|(?= ?[/\[:]))"
)
_BEFORE_THE_SOURCE = re.compile(r" ?(?:$|[/\[:]|[—–-] (?:Текст|DOI))")
_NO_CONTAINER = re.compile(
    r"[:\[(]|.*\b(?:(?:авто)?реф|дис+)(?:\.|ерт)|.*(?:thesis|dissertation|working paper|arxiv)", re.I
)
_A_THESIS = re.compile(r" ?[\w'’]{2,10} thesis, ")
_TRANSLATION = re.compile(r"(?<=\d); (?=[A-Z][a-z])")
"""Another journal's name, and not "; DOI"."""
_WORD = re.compile(r"[^\W_]+")


def title_in(line: str) -> str | None:
    """Only GOST and quotation marks show where a title begins."""
    if cited := read_gost(line):
        return cited.title
    quoted = _QUOTED_TITLE.search(line[:LONGEST_CITATION])
    return quoted[1] if quoted else None


def read_citation(line: str, title: str, *, is_labelled: bool) -> Citation | None:
    """None unless the line cites the work of this title. With no label, it must name people and a place."""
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
    names = _names(head[: len(head) - len(dated[0])] if dated else head)
    if names is None or not _BEFORE_THE_SOURCE.match(between):
        return None
    imprint = read_imprint(source.strip())
    is_placed = imprint.has_a_place or (dated and _A_THESIS.match(source))
    if not is_labelled and not (is_placed and (names or slashes or "|" in ending[0])):
        return None
    has_container = slashes or (
        (imprint.has_a_place or "”" in ending[0]) and not _NO_CONTAINER.match(source.strip())
    )
    # GOST 7.0.100 names the first author before the title, and all of them after it.
    credited = re.split(r" ;|\.? [—–-] ", between.partition("/ ")[2])[0]
    names = max(names, _names(credited) or [], key=len)
    place = imprint._replace(
        journal=imprint.journal if has_container else None,
        year=int(dated[1] or dated[2]) if dated else imprint.year or _last_year(source),
    )
    doi = doi_in(_TRANSLATION.split(source)[0]) or doi_in(between)
    return Citation.of(
        line, line[slice(*span)], names, credits=head + between, place=place, doi=doi, tail=tail
    )


def _last_year(source: str) -> int | None:
    """Some styles set it after the DOI."""
    found = re.search(r", ((?:19|20)\d\d)\.?$", source[-9:])
    return int(found[1]) if found else None


def _span_of(title: str, line: str) -> tuple[int, int] | None:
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
    """The line's own title, if it has nearly the same words."""
    cited = title_in(line) or ""
    ours, theirs = (set(_WORD.findall(text.casefold())) for text in (title, cited))
    return cited if len(ours & theirs) >= 0.7 * len(ours | theirs) else ""


def _names(text: str) -> list[str] | None:
    """Empty if only some are names, and None if the text does not even end in one."""
    text = re.sub(r",? (?:&|and|и) ", ", ", AND_OTHERS.sub("", text)).strip(" ,:")
    text = re.sub(r"(?<=[^\W\d_]{3})\.$", "", text)
    names = split_names(text, is_list=True)
    if all(map(looks_like_a_person, names)):
        return names
    return [] if looks_like_a_person(names[-1]) else None
