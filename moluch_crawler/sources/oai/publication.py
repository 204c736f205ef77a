"""Where and when a work appeared, from the many places where repositories say it."""

import re
from collections.abc import Iterator

from moluch_crawler.extraction.publishers.citations import LONGEST, read_citation
from moluch_crawler.extraction.toolkit.dates import Dated, parse_date
from moluch_crawler.extraction.toolkit.identifiers import bare_issn, issn_in
from moluch_crawler.extraction.toolkit.imprints import RANGE, Imprint, marked_place, page_range, read_imprint
from moluch_crawler.extraction.toolkit.tags import Found
from moluch_crawler.sources.oai.elements import Elements, Value, marked_as
from moluch_crawler.text.folding import letters

_YEAR = r"(?:1[6-9]|20)\d\d"
_ISSUES_YEAR = re.compile(rf"\(({_YEAR})(?:[-–/]\d{{2,4}})?\)|^({_YEAR})(?=:|$)")
_OTHER_WORDS = re.compile(
    r"(?i)\b(?:(?P<Vol>cilt|svazek|köt|jg|año|ano)|(?P<No>n[úu]m|sayı|číslo|szám|br|heft|n\.º))\b"
)
_PAGES = re.compile(rf"(?:(?i:pp?|с|стр)\.? ?)?{RANGE}\.?|[ivxlc]+-[ivxlc]+")
_NUMBER = re.compile(r"(?:№ ?)?(.{1,20}?)(?: ?\((\d{1,5})\))?")
_ISSN = re.compile(r"(?:urn:issn:|(?:e-?|p-?)?issn:? ?)?\d{4}-\d{3}[\dXХ](?: \(\w+\))?", re.I)
_YEARS = re.compile(f"{_YEAR}-{_YEAR}")
_BY_ADDRESS = re.compile(r"/vol(\d{1,4})/iss(\d{1,4})/\d+/?$")
_LINK = re.compile(r" ?<https?://[^<>]*>")
_AFTER_THE_PLACE = re.compile(r"(?i)[ .,]{1,3}(?:issn|doi\b|https?:)")
_NAME = r"(?P<journal>[^\W\d][^\d]{1,200}?)"
_ISSUE = rf"(?: ?\((?!{_YEAR}\))(?P<number>\d{{1,4}}(?:[-–/]\d{{1,2}})?)[^()]{{0,12}}\))?"
_RANGE = r"(?P<pages>[a-zA-Z]?\d{1,7}(?:[-–][a-zA-Z]?\d{1,7})?)"
# The styles of repositories, in which only its position tells what a number is.
_STYLES = (
    re.compile(rf"{_NAME},? (?P<year>{_YEAR}), ?(?P<volume>\d{{1,4}}){_ISSUE}, {_RANGE}"),
    re.compile(rf"{_NAME},? (?P<year>{_YEAR}), ?(?:(?P<volume>\d{{1,4}})\(\w+\)|\d+-\d+)"),
    re.compile(rf"{_NAME}(?: ?, (?P<volume>\d{{1,4}}[A-Z]?))?{_ISSUE}\. (?:pp?\. )?{_RANGE}"),
    re.compile(
        rf"{_NAME}: (?P<volume>\d{{1,4}}) \((?P<year>{_YEAR})\)(?: no\. (?P<number>\d+),)? pp\. {_RANGE}"
    ),
)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")
_PACIFIC_MIDNIGHT = re.compile(r"-01T0[78]:00:00Z")
_NO_DATE_OF_THE_WORK = re.compile(r"embargo|withheld|^\d{5}-|access|available|digiti[sz]ed|updated", re.I)
_MOST = 30


def journal_lines(elements: Elements, language: str | None) -> Iterator[Found[Imprint]]:
    """`Journal; Vol 93, No 11 (2023); 1095-1100`, once for each language: the work's own first."""
    values = elements.all("source")[:_MOST]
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
        is_one_line = not marked_place(parts[0]).has_a_place and not re.search(rf"{_YEAR}$", parts[0])
        if is_one_line and (dated or place.volume or place.number):
            pages = _PAGES.fullmatch(parts[-1]) if len(parts) > at + 1 else None
            return place._replace(
                journal="; ".join(parts[:at]) or None,
                year=int(dated[1] or dated[2]) if dated else None,
                pages=(page_range(pages) or pages[0]) if pages else place.pages,
            )
    return None


def separate_elements(elements: Elements) -> Iterator[Found[Imprint]]:
    """CyberLeninka's: the journal is the first of several citations, and the rest is in `bibo`."""
    volume, issue, pages = (next(iter(elements.texts(name)), None) for name in ("volume", "issue", "pages"))
    parts = elements.texts("bibliographiccitation")
    is_in_parts = len(parts) > 1 or (parts and (volume or issue or pages) and not read_imprint(parts[0]).year)
    journal = parts[0] if is_in_parts and re.search(r"[^\W\d]{2}", parts[0]) else None
    number = _NUMBER.fullmatch(issue or "")
    running = number[2] if number and not re.fullmatch(_YEAR, number[2] or "") else None
    imprint = Imprint(journal, None, volume, number[1] if number else None, running, _page_range(pages))
    yield Found(imprint, "bibo elements")


def _page_range(text: str | None) -> str | None:
    return page_range(re.fullmatch(RANGE, text or ""))


def own_citation(elements: Elements, title: str) -> Found[str] | None:
    """A line that cites the work by its title, with its authors before that."""
    wanted = letters(title)
    for value in _lines(elements, "identifier", "bibliographiccitation", "source"):
        if wanted and letters(value.text).find(wanted) > 0 and re.search(_YEAR, value.text):
            return Found(value.text, value.rule)
    return None


def cited_place(citation: Found[str] | None, title: str) -> Iterator[Found[Imprint]]:
    if citation is None:
        return
    line = citation.value
    head, _, tail = line.partition(title.rstrip(". "))
    imprint = None
    if (dated := re.search(rf"\(({_YEAR})\) $", head)) and tail.startswith((".", "?", " ")):
        # As EPrints cites. With no place and no ISSN, what follows the title is a publisher.
        imprint = _imprint(tail.lstrip(".? "))._replace(year=int(dated[1]))
        imprint = imprint if imprint.has_a_place or "ISSN" in tail else imprint._replace(journal=None)
    elif cited := read_citation(line, title, is_labelled=True):
        imprint = Imprint(
            cited.journal or None, cited.year, cited.volume, cited.number, cited.issue, cited.pages
        )
    if imprint:
        journal = (imprint.journal or "").lstrip("»”. ")
        yield Found(imprint._replace(journal=journal or None), f"citation in {citation.rule}")


def _imprint(text: str) -> Imprint:
    place = _AFTER_THE_PLACE.split(text)[0].rstrip(" .")
    found = next((match for style in _STYLES if (match := style.fullmatch(place))), None)
    if found is None or marked_place(found["journal"] + " 1").has_a_place:
        imprint = read_imprint(place)
        return imprint._replace(journal=None) if re.search(r", \d", imprint.journal or "") else imprint
    parts = found.groupdict()
    year = int(parts["year"]) if "year" in parts else None
    pages = _page_range(parts.get("pages"))
    return Imprint(parts["journal"].strip(), year, parts["volume"], parts.get("number"), None, pages)


def untitled_citations(elements: Elements, title: str, surnames: list[str]) -> Iterator[Found[Imprint]]:
    """`RSC Advances 2015, 5, 55262-55268`. A name in it shows that it holds more than the journal's."""
    for value in _lines(elements, "source", "identifier", "bibliographiccitation"):
        imprint = _imprint(value.text)
        name = imprint.journal or ""
        is_more = (
            letters(title)[:40] in letters(name) or any(each in name for each in surnames) or "et al" in name
        )
        is_cited = (imprint.volume and imprint.pages) or (
            imprint.year and (imprint.has_a_place or "doi" in value.text.lower())
        )
        if name and is_cited and not is_more and " " in value.text:
            yield Found(imprint, f"citation in {value.rule}")


def related_issue(elements: Elements, *, is_article: bool) -> Iterator[Found[Imprint]]:
    """`Journal ; no. 60 (2015)`. DSpace names a series in the same way, but with no year."""
    for value in elements.all("relation")[:_MOST]:
        imprint = _journal_line(value.text)
        if imprint and imprint.has_a_place and (imprint.year or (is_article and imprint.volume)):
            yield Found(imprint, value.rule)


def named_journal(elements: Elements, language: str | None) -> Iterator[Found[Imprint]]:
    """For an article only: of any other work, `dc:source` names a series or a collection."""
    names = [value for value in elements.all("source") if not re.search(r"\d|https?:|;$", value.text)]
    for value in marked_as(names, language)[:1]:
        yield Found(Imprint(value.text), value.rule)


def place_in_address(elements: Elements, url: str) -> Iterator[Found[Imprint]]:
    """A journal of Digital Commons. Its other addresses have a collection for their source."""
    if place := _BY_ADDRESS.search(url):
        journal = next(iter(elements.texts("source")), None)
        yield Found(Imprint(journal, volume=place[1], number=place[2]), "dc:source and the address")


def issn(elements: Elements) -> Found[str] | None:
    for value in elements.all("issn", "source", "eissn", "ispartof", "identifier", "relation"):
        number = issn_in(value.text) or (bare_issn(value.text) if _ISSN.fullmatch(value.text) else None)
        is_labelled = "issn" in f"{value.element} {value.text.lower()}"
        is_plausible = value.element == "source" and not _YEARS.fullmatch(value.text)
        if number and (is_labelled or is_plausible or _has_check_digit(number)):
            return Found(number, value.rule)
    return None


def dates(elements: Elements) -> list[Dated]:
    """The work's, earliest first. DSpace gives the moments of its deposit and release under the same name."""
    values = elements.all("issued") or elements.all("date") or elements.all("created")
    texts = [value.text for value in values if not _NO_DATE_OF_THE_WORK.search(value.text)]
    moments = [text for text in texts if _MOMENT.match(text)]
    days = [text for text in texts if not _MOMENT.match(text) and parse_date(text)]
    of_deposit = {moment[:10] for moment in moments}
    own = (
        [day for day in days if day not in of_deposit] or days or (moments[-1:] if len(moments) != 2 else [])
    )
    return sorted(filter(None, map(_unpadded, own)), key=lambda dated: dated.year)


def _unpadded(text: str) -> Dated | None:
    """A bare year is often written as 1 January, and in Digital Commons a month as its first day."""
    dated = parse_date(text)
    is_padded = dated and ((dated.month, dated.day) == (1, 1) or _PACIFIC_MIDNIGHT.search(text))
    return Dated(dated.year) if dated and is_padded else dated


def _lines(elements: Elements, *names: str) -> Iterator[Value]:
    for value in elements.all(*names)[:_MOST]:
        text = _LINK.sub("", value.text)
        if " " in text and len(text) <= LONGEST and not text.startswith("http"):
            yield Value(text, value.element)


def _has_check_digit(issn: str) -> bool:
    digits = [10 if each == "X" else int(each) for each in issn.replace("-", "")]
    return sum(digit * (8 - at) for at, digit in enumerate(digits)) % 11 == 0 and not _YEARS.fullmatch(issn)
