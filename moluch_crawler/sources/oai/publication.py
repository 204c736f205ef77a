"""Where a work appeared, from the many places where repositories say it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from moluch_crawler.extraction.publishers.citations import read_citation
from moluch_crawler.extraction.toolkit.citation import LONGEST_CITATION
from moluch_crawler.extraction.toolkit.identifiers import bare_issn, issn_in
from moluch_crawler.extraction.toolkit.imprints import (
    RANGE,
    YEAR,
    Imprint,
    marked_place,
    page_range,
    read_imprint,
)
from moluch_crawler.extraction.toolkit.tags import Found
from moluch_crawler.sources.oai.elements import Elements, Value, marked_as
from moluch_crawler.sources.oai.links import Links
from moluch_crawler.text.folding import letters

IN_NO_JOURNAL = ("book", "thesis", "report", "dataset")
_ISSUES_YEAR = re.compile(rf"\(({YEAR})(?:[-–/]\d{{2,4}})?\)|^({YEAR})(?=:|$)")
_OTHER_WORDS = re.compile(
    r"(?i)\b(?:(?P<Vol>cilt|svazek|köt|jg|año|ano)|(?P<No>n[úu]m|sayı|číslo|szám|br|heft|n\.º))\b"
)
_PAGES = re.compile(rf"(?:(?i:pp?|с|стр)\.? ?)?{RANGE}\.?|[ivxlc]+-[ivxlc]+")
_NUMBER = re.compile(r"(?:№ ?)?(.{1,20}?)(?: ?\((\d{1,5})\))?")
_ISSN = re.compile(r"(?:urn:issn:|(?:e-?|p-?)?issn:? ?)?\d{4}-\d{3}[\dXХ](?: \(\w+\))?", re.I)
_YEARS = re.compile(f"{YEAR}-{YEAR}")
_BY_ADDRESS = re.compile(r"/vol(\d{1,4})/iss(\d{1,4})/\d+/?$")
_LINK = re.compile(r" ?<https?://[^<>]*>")
_AFTER_THE_PLACE = re.compile(r"(?i)[ .,]{1,3}(?:issn|doi\b|https?:)")
_NAME = r"(?P<journal>[^\W\d][^\d]{1,200}?)"
_ISSUE = rf"(?: ?\((?!{YEAR}\))(?P<number>\d{{1,4}}(?:[-–/]\d{{1,2}})?)[^()]{{0,12}}\))?"
_RANGE = r"(?P<pages>[a-zA-Z]?\d{1,7}(?:[-–][a-zA-Z]?\d{1,7})?)"
# The styles of repositories, in which only its position tells what a number is.
_STYLES = (
    re.compile(rf"{_NAME},? (?P<year>{YEAR}), ?(?P<volume>\d{{1,4}}){_ISSUE}, {_RANGE}"),
    re.compile(rf"{_NAME},? (?P<year>{YEAR}), ?(?:(?P<volume>\d{{1,4}})\(\w+\)|\d+-\d+)"),
    re.compile(rf"{_NAME}(?: ?, (?P<volume>\d{{1,4}}[A-Z]?))?{_ISSUE}\. (?:pp?\. )?{_RANGE}"),
    re.compile(
        rf"{_NAME}: (?P<volume>\d{{1,4}}) \((?P<year>{YEAR})\)(?: no\. (?P<number>\d+),)? pp\. {_RANGE}"
    ),
)
_MOST_VALUES = 30


class Work(NamedTuple):
    """What the entry's other fields say."""

    title: str
    authors: list[str]
    language: str | None
    type: str | None
    issn: str | None
    citation: Found[str] | None


def imprints(elements: Elements, links: Links, work: Work) -> list[Found[Imprint]]:
    """Best first."""
    if work.type in IN_NO_JOURNAL and not links.is_open_journal_systems:
        return []
    found = list(_journal_lines(elements, work.language)) or _other_imprints(elements, links, work)
    return [Found(_without_noughts(each.value), each.rule) for each in found]


def has_journal_line(elements: Elements) -> bool:
    return any(_journal_lines(elements, None))


def own_citation(elements: Elements, title: str) -> Found[str] | None:
    """A line that cites the work by its title, with its authors before that."""
    wanted = letters(title)
    for value in _lines(elements, "identifier", "bibliographiccitation", "source"):
        if wanted and letters(value.text).find(wanted) > 0 and re.search(YEAR, value.text):
            return Found(value.text, value.rule)
    return None


def issn(elements: Elements) -> Found[str] | None:
    for value in elements.all("issn", "source", "eissn", "ispartof", "identifier", "relation"):
        number = issn_in(value.text) or (bare_issn(value.text) if _ISSN.fullmatch(value.text) else None)
        is_labelled = "issn" in f"{value.element} {value.text.lower()}"
        is_plausible = value.element == "source" and not _YEARS.fullmatch(value.text)
        if number and (is_labelled or is_plausible or _has_check_digit(number)):
            return Found(number, value.rule)
    return None


def _has_check_digit(issn: str) -> bool:
    digits = [10 if each == "X" else int(each) for each in issn.replace("-", "")]
    return sum(digit * (8 - at) for at, digit in enumerate(digits)) % 11 == 0 and not _YEARS.fullmatch(issn)


def _other_imprints(elements: Elements, links: Links, work: Work) -> Iterator[Found[Imprint]]:
    yield _separate_elements(elements)
    if links.page:
        yield from _place_in_address(elements, links.page.value)
    if work.citation:
        yield from _cited_place(work.citation, work.title)
    else:
        yield from _untitled_citations(elements, work.title, _surnames(work.authors))
    yield from _related_issue(elements, is_article=work.type == "article")
    if work.type == "article" or (work.type is None and work.issn):
        yield from _named_journal(elements, work.language)


def _without_noughts(imprint: Imprint) -> Imprint:
    """Databases hold 0 for a volume, a number or a last page that there is not."""
    volume, number, pages = (
        None if each == "0" else each for each in (imprint.volume, imprint.number, imprint.pages)
    )
    return imprint._replace(volume=volume, number=number, pages=pages and pages.removesuffix("-0"))


def _journal_lines(elements: Elements, language: str | None) -> Iterator[Found[Imprint]]:
    """`Journal; Vol 93, No 11 (2023); 1095-1100`, once for each language: the work's own first."""
    values = elements.all("source")[:_MOST_VALUES]
    for value in dict.fromkeys([*marked_as(values, language), *values]):
        if imprint := _journal_line(value.text):
            yield Found(imprint, value.rule)


def _journal_line(text: str) -> Imprint | None:
    parts = [part.strip() for part in text.split(";")]
    for at, part in enumerate(parts[1:4], 1):
        dated = _ISSUES_YEAR.search(part)
        # After the year comes the issue's own title.
        label = part[: dated.start()] if dated else part.partition(": ")[0]
        place = marked_place(_OTHER_WORDS.sub(lambda word: word.lastgroup or "", label))
        is_one_line = not marked_place(parts[0]).has_a_place and not re.search(rf"{YEAR}$", parts[0])
        if is_one_line and (dated or place.volume or place.number):
            pages = _PAGES.fullmatch(parts[-1]) if len(parts) > at + 1 else None
            return place._replace(
                journal="; ".join(parts[:at]) or None,
                year=int(dated[1] or dated[2]) if dated else None,
                pages=(page_range(pages) or pages[0]) if pages else place.pages,
            )
    return None


def _separate_elements(elements: Elements) -> Found[Imprint]:
    """CyberLeninka's: the journal is the first of several citations, and the rest is in `bibo`."""
    volume, issue, pages = (next(iter(elements.texts(name)), None) for name in ("volume", "issue", "pages"))
    parts = elements.texts("bibliographiccitation")
    is_in_parts = len(parts) > 1 or (parts and (volume or issue or pages) and not read_imprint(parts[0]).year)
    journal = parts[0] if is_in_parts and re.search(r"[^\W\d]{2}", parts[0]) else None
    number = _NUMBER.fullmatch(issue or "")
    running = number[2] if number and not re.fullmatch(YEAR, number[2] or "") else None
    imprint = Imprint(journal, None, volume, number[1] if number else None, running, _page_range(pages))
    return Found(imprint, "bibo elements")


def _page_range(text: str | None) -> str | None:
    return page_range(re.fullmatch(RANGE, text or ""))


def _cited_place(citation: Found[str], title: str) -> Iterator[Found[Imprint]]:
    line = citation.value
    head, _, tail = line.partition(title.rstrip(". "))
    imprint = None
    if (dated := re.search(rf"\(({YEAR})\) $", head)) and tail.startswith((".", "?", " ")):
        # As EPrints cites. With no place and no ISSN, what follows the title is a publisher.
        imprint = _read_in_any_style(tail.lstrip(".? "))._replace(year=int(dated[1]))
        imprint = imprint if imprint.has_a_place or "ISSN" in tail else imprint._replace(journal=None)
    elif cited := read_citation(line, title, is_labelled=True):
        imprint = Imprint(
            cited.journal or None, cited.year, cited.volume, cited.number, cited.issue, cited.pages
        )
    if imprint:
        journal = (imprint.journal or "").lstrip("»”. ")
        yield Found(imprint._replace(journal=journal or None), f"citation in {citation.rule}")


def _read_in_any_style(text: str) -> Imprint:
    place = _AFTER_THE_PLACE.split(text)[0].rstrip(" .")
    found = next((match for style in _STYLES if (match := style.fullmatch(place))), None)
    if found is None or marked_place(found["journal"] + " 1").has_a_place:
        imprint = read_imprint(place)
        return imprint._replace(journal=None) if re.search(r", \d", imprint.journal or "") else imprint
    parts = found.groupdict()
    year = int(parts["year"]) if "year" in parts else None
    pages = _page_range(parts.get("pages"))
    return Imprint(parts["journal"].strip(), year, parts["volume"], parts.get("number"), None, pages)


def _untitled_citations(elements: Elements, title: str, surnames: list[str]) -> Iterator[Found[Imprint]]:
    """`RSC Advances 2015, 5, 55262-55268`. What holds the title or an author is no journal's name."""
    for value in _lines(elements, "source", "identifier", "bibliographiccitation"):
        imprint = _read_in_any_style(value.text)
        name = imprint.journal or ""
        is_more = (
            letters(title)[:40] in letters(name) or any(each in name for each in surnames) or "et al" in name
        )
        is_cited = (imprint.volume and imprint.pages) or (
            imprint.year and (imprint.has_a_place or "doi" in value.text.lower())
        )
        if name and is_cited and not is_more and " " in value.text:
            yield Found(imprint, f"citation in {value.rule}")


def _surnames(authors: list[str]) -> list[str]:
    """Those that are too long to turn up in a journal's name by chance."""
    surnames = (name.partition(",")[0] if "," in name else name.rpartition(" ")[2] for name in authors[:10])
    return [surname for surname in surnames if len(surname) > 2]


def _related_issue(elements: Elements, *, is_article: bool) -> Iterator[Found[Imprint]]:
    """`Journal ; no. 60 (2015)`. DSpace names a series in the same way, but with no year."""
    for value in elements.all("relation")[:_MOST_VALUES]:
        imprint = _journal_line(value.text)
        if imprint and imprint.has_a_place and (imprint.year or (is_article and imprint.volume)):
            yield Found(imprint, value.rule)


def _named_journal(elements: Elements, language: str | None) -> Iterator[Found[Imprint]]:
    """For an article only: of any other work, `dc:source` names a series or a collection."""
    names = [value for value in elements.all("source") if not re.search(r"\d|https?:|;$", value.text)]
    for value in marked_as(names, language)[:1]:
        yield Found(Imprint(value.text), value.rule)


def _place_in_address(elements: Elements, url: str) -> Iterator[Found[Imprint]]:
    """A journal of Digital Commons. Its other addresses have a collection for their source."""
    if place := _BY_ADDRESS.search(url):
        journal = next(iter(elements.texts("source")), None)
        yield Found(Imprint(journal, volume=place[1], number=place[2]), "dc:source and the address")


def _lines(elements: Elements, *names: str) -> Iterator[Value]:
    for value in elements.all(*names)[:_MOST_VALUES]:
        text = _LINK.sub("", value.text)
        if " " in text and len(text) <= LONGEST_CITATION and not text.startswith("http"):
            yield Value(text, value.element)
