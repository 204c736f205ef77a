"""This module finds an OAI-PMH entry's URLs, identifiers, publication details and dates."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from moluch_crawler.extraction.citations import LONGEST_CITATION, repository_citation_details
from moluch_crawler.extraction.dates import Dated, parse_date
from moluch_crawler.extraction.identifiers import bare_doi, bare_issn, edn_in, issn_in
from moluch_crawler.extraction.languages import language_code
from moluch_crawler.extraction.name_parts import split_names
from moluch_crawler.extraction.names import AND_OTHERS
from moluch_crawler.extraction.oai.markup import Elements, Value, marked_as
from moluch_crawler.extraction.publication import (
    YEAR,
    PublicationDetails,
    lone_pages,
    read_details,
    read_ojs_source,
    read_repository_details,
)
from moluch_crawler.extraction.tags import Found
from moluch_crawler.utils.text import letters
from moluch_crawler.utils.urls import (
    OjsGalley,
    handle_url,
    is_web_url,
    ojs_as_path,
    ojs_galley,
    page_link,
    site_of,
    split_safely,
)

_HANDLE = re.compile(r"(?:hdl:|info:hdl/) ?(\d[\d.]*/\S+)", re.I)
_BY_HANDLE = re.compile(r"//hdl\.handle\.net/|/handle/\d")
_RESOLVER = re.compile(r"https?://(?:dx\.|www\.)?doi\.org/", re.I)
_FILE = re.compile(
    r"/bitstreams?/|/viewcontent(?:\.cgi|/|$)|/download(?:/|$|\?)|/retrieve/|/datastream/", re.I
)
_PICTURE = re.compile(r"\.(?:jpe?g|png|gif|webp)(?:$|\?)", re.I)
_PDF = re.compile(r"\.pdf(?:$|[?;])", re.I)
_ELIBRARY = re.compile(r"https?://(?:www\.)?elibrary\.ru/([A-Za-z]{6})/?")
_URL_LABEL = re.compile("^ur[il] ?: ?", re.I)
_MOST_LINKS = 200


class _Link(NamedTuple):
    url: str
    value: Value
    galley: OjsGalley | None

    @property
    def is_related(self) -> bool:
        return self.value.element in ("relation", "source")

    @property
    def is_file(self) -> bool:
        return page_link(self.url) is None or bool(_FILE.search(self.url))


class Links:
    """This sorts an entry's URLs and identifiers into its page, its file, and those of other works."""

    def __init__(self, elements: Elements) -> None:
        self._elements = elements
        values = elements.all("identifier", "uri", "relation", "source")[:_MOST_LINKS]
        values.append(Value(elements.identifier, "identifier"))
        self._links = [_Link(url, value, ojs_galley(url)) for value in values if (url := _url_in(value))]
        self._own_id = re.split("[:/]", elements.identifier)[-1].lower()
        self.page = self._page()
        self.is_open_journal_systems = self.page is not None and "/article/view/" in ojs_as_path(
            self.page.value
        )

    def url(self, doi: str | None) -> Found[str] | None:
        """Return the landing page, or else the DOI's URL, a file, or the OAI identifier."""
        if self.page:
            return self.page
        if doi:
            return Found(f"https://doi.org/{quote(doi, safe='/():;')}", "the DOI")
        for link in self._links:
            if not link.is_related and not _RESOLVER.match(link.url) and not _is_a_home_page(link.url):
                return Found(link.url, f"{link.value.rule}, a file")
        name = quote(self._elements.identifier, safe="!#$%&'()*+,/:;=?@[]")
        # An identifier that only looks like a URL must not be taken for one.
        return Found(f"oai:{name}" if is_web_url(name) else name, "OAI identifier") if name else None

    def doi(self) -> Found[str] | None:
        """Return the work's DOI. `dc:source` is never used, because Open Journal Systems gives the issue's
        DOI there.
        """
        own = self._elements.all("doi", "identifier")
        dois = {doi: value for value in own if (doi := bare_doi(value.text))}
        header = self._elements.identifier
        if doi := next((doi for doi in dois if doi.lower() in header.lower()), next(iter(dois), None)):
            return Found(doi, dois[doi].rule)
        if doi := bare_doi(header):
            return Found(doi, "OAI identifier")
        relations = self._elements.texts("relation")
        related = {
            doi.lower(): doi
            for text in relations
            if self._is_about_this_work(text) and (doi := bare_doi(text))
        }
        return Found(related.popitem()[1], "dc:relation") if len(related) == 1 else None

    def edn(self) -> Found[str] | None:
        for value in self._elements.all("identifier"):
            link = _ELIBRARY.fullmatch(value.text)
            is_bare = self.is_open_journal_systems and re.fullmatch("[A-Z]{6}", value.text)
            if edn := (link[1].upper() if link else value.text if is_bare else edn_in(value.text)):
                return Found(edn, value.rule)
        return None

    def pdf(self, language: str | None) -> Found[str] | None:
        formats = [text.lower() for text in self._elements.texts("format") if "/" in text]
        are_all_pdf = bool(formats) and all("pdf" in each for each in formats)
        for link in (link for link in self._links if not link.galley):
            is_ours = not link.is_related or (self.page and site_of(link.url) == site_of(self.page.value))
            is_pdf = _PDF.search(link.url) or (are_all_pdf and _FILE.search(link.url))
            if is_ours and is_pdf and "/issue/" not in link.url:
                return Found(link.url, link.value.rule)
        galleys = list(dict.fromkeys(filter(None, (link.galley for link in self._links))))
        # The formats and the languages are those of the galleys, in the same order.
        kinds = formats if len(formats) == len(galleys) else ["pdf" if are_all_pdf else ""] * len(galleys)
        pdfs = [
            each for each, kind in zip(galleys, kinds, strict=True) if "pdf" in (kind or each.name.lower())
        ]
        languages = list(map(language_code, self._elements.texts("language")))
        if len(pdfs) > 1 and len(languages) == len(galleys):
            pdfs = [each for each in pdfs if languages[galleys.index(each)] == language]
        # Of several PDFs, any may be a supplement.
        return Found(pdfs[0].file_url, "the file behind the galley's viewer") if len(pdfs) == 1 else None

    def _is_about_this_work(self, relation: str) -> bool:
        """Return whether a `dc:relation` identifies this work. Only EPrints gives its own page and DOI that way."""
        is_eprints = self.page and self.page.tag_name == "relation" and not self.is_open_journal_systems
        return bool(is_eprints) or "/altIdentifier/" in relation

    def _page(self) -> Found[str] | None:
        pages = list(self._pages())
        own = [link for link in pages if not link.is_related]
        landing_page = self._elements.landing_page
        if landing_page and not any(self._ends_with_own_id(link.url) for link in own):
            return Found(landing_page, "OAI identifier", "identifier")
        ranked = chain(
            (link for link in own if self._ends_with_own_id(link.url)),
            (link for link in own if _BY_HANDLE.search(link.url)),
            (link for link in pages if self._ends_with_own_id(link.url)),
            (link for link in own if site_of(link.url) in self._elements.identifier.lower()),
            own,
        )
        return next((Found(link.url, link.value.rule, link.value.element) for link in ranked), None)

    def _pages(self) -> Iterator[_Link]:
        seen = set()
        for link in self._links:
            if link.galley and link.galley.page_url in seen:
                continue
            if link.galley:
                link = _Link(link.galley.page_url, link.value, None)
            seen.add(link.url)
            is_elsewhere = _RESOLVER.match(link.url) or _ELIBRARY.fullmatch(link.url)
            is_page = not (link.is_file or is_elsewhere or _is_a_home_page(link.url))
            if is_page and (located := page_link(link.url)):
                # The fragment may be all that tells the articles of one page apart.
                fragment = urlsplit(link.url).fragment
                yield _Link(located.url + (fragment and f"#{fragment}"), link.value, None)

    def _ends_with_own_id(self, url: str) -> bool:
        path = ojs_as_path(url)
        return path.rstrip("/").rpartition("/")[2].lower() == self._own_id and "/issue/" not in path


def _url_in(value: Value) -> str | None:
    if "/" not in value.text:
        return None
    text = value.text
    if not is_web_url(text):
        text = handle_url(handle[1]) if (handle := _HANDLE.fullmatch(text)) else _URL_LABEL.sub("", text)
    is_one_url = is_web_url(text) and (" " not in text or _PDF.search(text))
    if not is_one_url or "thumbnail" in f"{value.role} {text.lower()}" or _PICTURE.search(text):
        return None
    try:
        parts = split_safely(text)
    except ValueError:
        return None
    return parts.geturl() if page_link(f"{parts.scheme}://{parts.netloc}/") else None


def _is_a_home_page(url: str) -> bool:
    parts = urlsplit(url)
    return not (parts.path.strip("/") or parts.query or parts.fragment)


# Publication details.


IN_NO_JOURNAL = ("book", "thesis", "report", "dataset")
_NUMBER = re.compile(r"(?:№ ?)?(.{1,20}?)(?: ?\((\d{1,5})\))?")
_ISSN = re.compile(r"(?:urn:issn:|(?:e-?|p-?)?issn:? ?)?\d{4}-\d{3}[\dXХ](?: \(\w+\))?", re.I)
_YEARS = re.compile(f"{YEAR}-{YEAR}")
_DIGITAL_COMMONS_URL = re.compile(r"/vol(\d{1,4})/iss(\d{1,4})/\d+/?$")
_LINK = re.compile(r" ?<https?://[^<>]*>")
_MOST_VALUES = 30


class Work(NamedTuple):
    """This holds the entry's other fields, which help to interpret its publication details."""

    title: str
    authors: list[str]
    language: str | None
    type: str | None
    issn: str | None
    citation: Found[str] | None


def details_of(elements: Elements, links: Links, work: Work) -> list[Found[PublicationDetails]]:
    """Return the publication details from every element that gives any, the most reliable first."""
    if work.type in IN_NO_JOURNAL and not links.is_open_journal_systems:
        return []
    found = list(_journal_lines(elements, work.language, links.is_open_journal_systems)) or _other_details(
        elements, links, work
    )
    return [Found(_without_zeros(each.value), each.rule) for each in found]


def has_journal_line(elements: Elements) -> bool:
    return any(_journal_lines(elements, None, is_from_ojs=False))


def own_citation(elements: Elements, title: str) -> Found[str] | None:
    """Return the line that cites the work by its title, with its authors before the title."""
    wanted = letters(title)
    for value in _lines(elements, "identifier", "bibliographiccitation", "source"):
        if (
            wanted
            and len(value.text) > len(wanted)
            and letters(value.text).find(wanted) > 0
            and re.search(YEAR, value.text)
        ):
            return Found(value.text, value.rule)
    return None


def issn_of(elements: Elements) -> Found[str] | None:
    for value in elements.all("issn", "source", "eissn", "ispartof", "identifier", "relation"):
        number = issn_in(value.text) or (bare_issn(value.text) if _ISSN.fullmatch(value.text) else None)
        if not number:
            continue
        is_labelled = "issn" in f"{value.element} {value.text.lower()}"
        is_plausible = value.element == "source" and not _YEARS.fullmatch(value.text)
        if is_labelled or is_plausible or _has_check_digit(number):
            return Found(number, value.rule)
    return None


def _has_check_digit(issn: str) -> bool:
    digits = [10 if each == "X" else int(each) for each in issn.replace("-", "")]
    return sum(digit * (8 - at) for at, digit in enumerate(digits)) % 11 == 0 and not _YEARS.fullmatch(issn)


def _other_details(elements: Elements, links: Links, work: Work) -> Iterator[Found[PublicationDetails]]:
    yield _separate_elements(elements)
    if links.page:
        yield from _details_in_url(elements, links.page.value)
    if work.citation:
        yield from _cited_details(work.citation, work.title)
    else:
        yield from _untitled_citations(elements, work.title, work.authors)
    yield from _related_issue(elements, is_article=work.type == "article")
    if work.type == "article" or (work.type is None and work.issn):
        yield from _named_journal(elements, work.language)


def _without_zeros(details: PublicationDetails) -> PublicationDetails:
    """Drop the 0 that databases give for a missing volume, number or last page."""
    journal, year, volume, number, issue, pages = details
    volume, number, pages = (None if each == "0" else each for each in (volume, number, pages))
    return PublicationDetails(journal, year, volume, number, issue, pages and pages.removesuffix("-0"))


def _journal_lines(
    elements: Elements, language: str | None, is_from_ojs: bool
) -> Iterator[Found[PublicationDetails]]:
    """Yield the details in `dc:source`, which OJS gives once for each language, the work's language first."""
    values = [value for value in elements.all("source")[:_MOST_VALUES] if ";" in value.text]
    for value in dict.fromkeys([*marked_as(values, language), *values]):
        if details := read_ojs_source(value.text, is_from_ojs=is_from_ojs):
            yield Found(details, value.rule)


def _separate_elements(elements: Elements) -> Found[PublicationDetails]:
    """Read CyberLeninka's form, where the first citation element is the journal and `bibo` holds the rest."""
    volume, issue, pages = (next(iter(elements.texts(name)), None) for name in ("volume", "issue", "pages"))
    parts = elements.texts("bibliographiccitation")
    is_in_parts = len(parts) > 1 or (parts and (volume or issue or pages) and not read_details(parts[0]).year)
    journal = parts[0] if is_in_parts and re.search(r"[^\W\d]{2}", parts[0]) else None
    number = _NUMBER.fullmatch(issue or "")
    running = number[2] if number and not re.fullmatch(YEAR, number[2] or "") else None
    details = PublicationDetails(
        journal, None, volume, number[1] if number else None, running, lone_pages(pages or "")
    )
    return Found(details, "bibo elements")


def _cited_details(citation: Found[str], title: str) -> Iterator[Found[PublicationDetails]]:
    if details := repository_citation_details(citation.value, title):
        journal = (details.journal or "").lstrip("»”. ")
        yield Found(details._replace(journal=journal or None), f"citation in {citation.rule}")


def _untitled_citations(
    elements: Elements, title: str, authors: list[str]
) -> Iterator[Found[PublicationDetails]]:
    """Yield the details in lines such as `RSC Advances 2015, 5, 55262-55268`, with no title and no author."""
    for value in _lines(elements, "source", "identifier", "bibliographiccitation"):
        details = read_repository_details(value.text)
        name = details.journal or ""
        is_cited = (details.volume and details.pages) or (
            details.year and (details.has_numbering or "doi" in value.text.lower())
        )
        if name and is_cited and " " in value.text and not _has_title_or_author(name, title, authors):
            yield Found(details, f"citation in {value.rule}")


def _has_title_or_author(journal: str, title: str, authors: list[str]) -> bool:
    """Return whether a supposed journal's name holds the title, or a surname too long to occur by chance."""
    if letters(title)[:40] in letters(journal) or AND_OTHERS.search(journal):
        return True
    surnames = (name.family for name in split_names(authors[:10], surname_first=False))
    return any(len(surname) > 2 and surname in journal for surname in surnames)


def _related_issue(elements: Elements, *, is_article: bool) -> Iterator[Found[PublicationDetails]]:
    """Yield the details in a relation such as `Journal ; no. 60 (2015)`. With no year, it may name a series."""
    for value in elements.all("relation")[:_MOST_VALUES]:
        details = read_ojs_source(value.text)
        if details and details.has_numbering and (details.year or (is_article and details.volume)):
            yield Found(details, value.rule)


def _named_journal(elements: Elements, language: str | None) -> Iterator[Found[PublicationDetails]]:
    """Yield an article's journal from `dc:source`. For other works that element names a series or a collection."""
    names = [value for value in elements.all("source") if not re.search(r"\d|https?:|;$", value.text)]
    for value in marked_as(names, language)[:1]:
        yield Found(PublicationDetails(value.text), value.rule)


def _details_in_url(elements: Elements, url: str) -> Iterator[Found[PublicationDetails]]:
    """Yield the volume and number in the URL of a Digital Commons journal, with `dc:source` as its name."""
    if numbering := _DIGITAL_COMMONS_URL.search(url):
        journal = next(iter(elements.texts("source")), None)
        yield Found(
            PublicationDetails(journal, volume=numbering[1], number=numbering[2]), "dc:source and the URL"
        )


def _lines(elements: Elements, *names: str) -> Iterator[Value]:
    for value in elements.all(*names)[:_MOST_VALUES]:
        text = _LINK.sub("", value.text) if "<" in value.text else value.text
        if " " in text and len(text) <= LONGEST_CITATION and not text.startswith("http"):
            yield Value(text, value.element)


# Dates.


_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")
_OF_DSPACE = re.compile(r"oai:[^/]+:\d[\d.]*/[\w.-]+")
_PACIFIC_MIDNIGHT = re.compile(r"-01T0[78]:00:00Z")
_NO_DATE_OF_THE_WORK = re.compile(r"embargo|withheld|^\d{5}-|access|available|digiti[sz]ed|updated", re.I)


def own_dates(elements: Elements) -> list[Dated]:
    """Return the work's own dates, the earliest year first.

    DSpace gives the times of deposit and release in the same element, and those are left out.
    """
    values = elements.all("issued") or elements.all("date") or elements.all("created")
    texts = [value.text for value in values if not _NO_DATE_OF_THE_WORK.search(value.text)]
    moments = [text for text in texts if _MOMENT.match(text)]
    days = [text for text in texts if not _MOMENT.match(text) and _unpadded(text)]
    of_deposit = {moment[:10] for moment in moments}
    # Two moments are those of deposit and release. From version 8, DSpace gives only the first.
    is_deposit = len(moments) == 2 or (len(moments) == 1 and _OF_DSPACE.fullmatch(elements.identifier))
    last_moment = [] if is_deposit else moments[-1:]
    own = [day for day in days if day not in of_deposit] or days or last_moment
    return sorted(filter(None, map(_unpadded, own)), key=lambda dated: dated.year)


def day_published(dates: list[Dated], year: int | None) -> str | None:
    """Return a full date within a year of the issue's `year`. A later one is when back issues went online."""
    near = (each for each in dates if each.year == dates[0].year and year and abs(each.year - year) <= 1)
    return next(filter(None, map(Dated.iso, near)), None)


@lru_cache(maxsize=256)
def _unpadded(text: str) -> Dated | None:
    """Parse a date, dropping a day that is padding: 1 January, or the first of a month in Digital Commons."""
    dated = parse_date(text)
    is_padded = dated and ((dated.month, dated.day) == (1, 1) or _PACIFIC_MIDNIGHT.search(text))
    return Dated(dated.year) if dated and is_padded else dated
