"""This module defines how fields get their values, and holds the rules that all sites share.

A rule is a function from a page object to one field's value. A site gives each field a list of rules, and the
first that returns a value wins. `scrapy inspect` shows the name of that function. A rule that can say more,
such as which tag it read, returns `Found`.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any, TypeVar, cast

from moluch_crawler.extraction.citations import Citation
from moluch_crawler.extraction.document import Document, absolute_url
from moluch_crawler.extraction.identifiers import bare_doi, bare_issn, udc_in
from moluch_crawler.extraction.names import Person
from moluch_crawler.extraction.publication import PublicationDetails
from moluch_crawler.extraction.tags import Found, Tags
from moluch_crawler.record import ALL_FIELDS, FIELDS, LIST_FIELDS, Record

T = TypeVar("T")
R = TypeVar("R", bound="FieldReader")
Rule = Callable[[R], object]
Rules = Mapping[str, Sequence[Rule[R]]]
Selected = Mapping[str, Found[Any]]
"""These are the values that the user's selectors gave. No rule is tried for these fields."""


class FieldReader:
    """A page object gives rules access to one page, and computes each field once, on first use.

    `page["title"]` returns a field's value. The rules for `authors` return `Person` objects, and all other
    rules return values as the record holds them.
    """

    def __init__(self, document: Document, tags: Tags, rules: Rules[Any], selected: Selected) -> None:
        self.document = document
        self.tags = tags
        self.selected = selected
        self._rules = rules
        self._found: dict[str, Found[Any] | None] = dict(selected)

    @property
    def citation(self) -> Citation | None:
        """Return the citation line that the page gives for itself."""
        raise NotImplementedError

    @property
    def title(self) -> str:
        return self["title"] or ""

    def found(self, field: str) -> Found[Any] | None:
        """Return the field's value with the name of its rule, or None if no rule gives one."""
        if field not in self._found:
            self._found[field] = self._find(field)
        return self._found[field]

    def _find(self, field: str) -> Found[Any] | None:
        for rule in self._rules.get(field, ()):
            if value := rule(self):
                found = value if isinstance(value, Found) else Found(value, rule.__name__.replace("_", " "))
                if found.value:
                    return found
        return None

    def __getitem__(self, field: str) -> Any:
        found = self.found(field)
        return found.value if found else [] if field in LIST_FIELDS else None

    def record(self, source: str, *, full_text: bool) -> tuple[Record, dict[str, str]]:
        """Return the record, and the name of the rule behind each filled field."""
        if "author_ids" in self.selected and len(self["author_ids"]) != len(self["authors"]):
            # A selector matched for some of the authors only, and nothing says for which.
            self._found["author_ids"] = self._find("author_ids")
        record: dict[str, Any] = {}
        rules = {}
        for field in ALL_FIELDS if full_text else FIELDS:
            if found := self.found(field):
                record[field], rules[field] = found.value, found.rule
            else:
                record[field] = [] if field in LIST_FIELDS else None
        ids = record["author_ids"] or [None] * len(record["authors"])
        names = [person.name for person in record["authors"]]
        record |= {"url": self.document.url, "source": source, "authors": names, "author_ids": ids}
        return cast(Record, record), rules


def only(values: Iterable[T | None]) -> T | None:
    """Return the one distinct value other than None, or None if the values disagree."""
    found = set(values) - {None}
    return found.pop() if len(found) == 1 else None


def tagged(*names: str) -> Rule[FieldReader]:
    """Make a rule that returns the first of these meta tags that has a value."""
    return lambda page: page.tags.first(*names)


def cited(part: str) -> Rule[FieldReader]:
    """Make a rule that returns one part of the page's citation line."""
    get = attrgetter(f"details.{part}" if part in PublicationDetails._fields else part)
    return lambda page: Found(get(page.citation), "citation line") if page.citation else None


# The shared rules.


JOURNAL_TAGS = (
    *("citation_journal_title", "prism.publicationname", "eprints.publication", "schema:periodical"),
    *("citation_inbook_title", "citation_book_title", "citation_conference_title", "citation_conference"),
    *("eprints.book_title", "eprints.event_title", "bibo.journal", "script:journal"),
)
_PAGE_TAGS = (
    ("citation_firstpage", "citation_lastpage"),
    ("prism.startingpage", "prism.endingpage"),
    ("dc.citation.spage", "dc.citation.epage"),
    ("bibo.pagestart", "bibo.pageend"),
    ("schema:pageStart", "schema:pageEnd"),
    ("script:firstpage", "script:lastpage"),
)
_PAGE_RANGE_TAGS = (
    *("citation_pages", "prism.pagerange", "eprints.pagerange", "dc.identifier.pagenumber"),
    *("bibo.pages", "schema:pagination"),
)
_DOI_TAGS = (
    *("citation_doi", "prism.doi", "dc.identifier.doi", "doi", "eprints.doi", "dc.identifier"),
    *("dcterms.identifier", "dc.identifier.uri", "eprints.id_number", "eprints.official_url", "bibo.doi"),
    *("schema:doi", "schema:identifier", "schema:sameAs", "schema:@id", "schema:url", "script:doi"),
)
_ISSN_TAGS = (
    *("citation_issn", "prism.issn", "eprints.issn", "dc.source.issn", "dc.identifier.issn", "bibo.issn"),
    *("schema:issn", "citation_eissn", "prism.eissn", "bibo.eissn"),
)
_LICENSE_TAGS = (
    *("citation_license", "dcterms.license", "dc.rights.license", "dc.rights.uri", "schema:license"),
    *("dc.rights", "dcterms.rights"),
)
_LICENSE_URL = re.compile(r"https?://[\w.-]{1,60}/(?:licen[cs]es|publicdomain)/[\w./-]{1,80}")
_LICENSE_NAME = re.compile(
    r"\bCC(?:0|[ -]BY(?:[ -](?:NC|ND|SA)){0,2})\b(?:[ -]\d\.\d)?|Creative Commons [«\"]?Attribution"
    r"(?:[ –-]{1,3}(?:Non-?Commercial|No ?Deriv\w{1,6}|Share ?Alike)){0,2}(?:[»\"]? \d\.\d)?"
)
_ISSUES_PDF = re.compile(r"/issue/(?:view|download)|/archive/\d+/pdf|(?:full|whole)[-_]?issue|#page=", re.I)
# A value with more full stops is a preprint's number.
_PAGES = re.compile(r"\w{1,20}(?:\.\w{1,9})?(?:-\w{1,20}(?:\.\w{1,9})?)?")

VOLUME_TAGS = (
    *("citation_volume", "prism.volume", "eprints.volume", "dc.source.volume", "dc.citation.volume"),
    *("bibo.volume", "schema:volumeNumber", "script:volume"),
)
PUBLISHER_TAGS = (
    *("citation_publisher", "eprints.publisher", "dc.publisher", "dcterms.publisher"),
    *("schema:publisher", "script:publisher"),
)


def source_with_an_issn(page: FieldReader) -> Found[str] | None:
    return page.tags.first("dc.source") if page.tags.has("dc.source.issn") else None


def tagged_pages(page: FieldReader) -> Found[str] | None:
    ranges = [
        Found(_range(first.value, page.tags.text(last_name)), first.rule)
        for first_name, last_name in _PAGE_TAGS
        if (first := page.tags.first(first_name))
    ]
    for found in (*ranges, *page.tags.each(*_PAGE_RANGE_TAGS)):
        if _PAGES.fullmatch(pages := re.sub(r" ?[-–—]{1,2} ?", "-", found.value)):
            return Found(pages, found.rule)
    return None


def _range(first: str, last: str) -> str:
    """Join the first and last page. Either tag may already hold the whole range."""
    whole = next((text for text in (first, last) if re.search(r"\d ?[-–—]+ ?\w", text)), None)
    return whole or "-".join(dict.fromkeys(filter(None, (first, last))))


def tagged_issn(page: FieldReader) -> Found[str] | None:
    return page.tags.first_read_as(bare_issn, *_ISSN_TAGS)


def tagged_udc(page: FieldReader) -> Found[str | None] | None:
    tag = page.tags.first("citation_udc", "dc.subject.udc", "dc.identifier.udc", "eprints.udc")
    return tag and Found(udc_in(tag.value) or udc_in(f"UDC {tag.value}"), tag.rule)


def tagged_license(page: FieldReader) -> Found[str] | None:
    """Return the licence from the rights tags, ignoring the copyright and access notices that they also hold."""
    return page.tags.first_read_as(license_in, *_LICENSE_TAGS)


def license_in(text: str) -> str | None:
    """Return the URL or the name of a licence in the text."""
    found = _LICENSE_URL.search(text) or (_LICENSE_NAME.search(text) if "C" in text else None)
    return found[0].rstrip(".") if found else None


def tagged_pdf(page: FieldReader) -> Found[str] | None:
    for tag in page.tags.each("citation_pdf_url", "eprints.document_url"):
        is_pdf = tag.tag_name == "citation_pdf_url" or tag.value.lower().endswith(".pdf")
        if is_pdf and (url := own_pdf(page.document, tag.value)):
            return Found(url, tag.rule)
    return None


def own_pdf(document: Document, href: str) -> str | None:
    """Return the absolute URL of a link to a PDF, unless it is the PDF of a whole issue."""
    url = None if href.strip()[:1] in ("", "#") else absolute_url(document, href)
    return url if url and not _ISSUES_PDF.search(url) else None


def tagged_doi(page: FieldReader) -> Found[str] | None:
    return page.tags.first_read_as(bare_doi, *_DOI_TAGS)


def names_in_the_citation_line(page: FieldReader) -> list[Person]:
    return list(map(Person, page.citation.authors)) if page.citation else []


RULES: Rules[FieldReader] = {
    "journal": [tagged(*JOURNAL_TAGS), source_with_an_issn, cited("journal")],
    "pages": [tagged_pages, cited("pages")],
    "citation": [cited("text")],
    "publisher": [tagged(*PUBLISHER_TAGS)],
    "license": [tagged_license],
}
"""These rules apply to every site. A site's own table extends this one, and may replace a field's list."""
