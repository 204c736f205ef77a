"""The rules that serve every site. A site's own table adds to this one, and may reorder a field's rules."""

import re

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.hrefs import absolute_address
from moluch_crawler.extraction.toolkit.identifiers import bare_doi, bare_issn, udc_in
from moluch_crawler.extraction.toolkit.names import Person
from moluch_crawler.extraction.toolkit.rules import Reading, Rules, cited, tagged
from moluch_crawler.extraction.toolkit.tags import Found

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
_LICENSE_ADDRESS = re.compile(r"https?://[\w.-]{1,60}/(?:licen[cs]es|publicdomain)/[\w./-]{1,80}")
_LICENSE_NAME = re.compile(
    r"\bCC(?:0|[ -]BY(?:[ -](?:NC|ND|SA)){0,2})\b(?:[ -]\d\.\d)?|Creative Commons [«\"]?Attribution"
    r"(?:[ –-]{1,3}(?:Non-?Commercial|No ?Deriv\w{1,6}|Share ?Alike)){0,2}(?:[»\"]? \d\.\d)?"
)
_ISSUES_PDF = re.compile(r"/issue/(?:view|download)|/archive/\d+/pdf|(?:full|whole)[-_]?issue|#page=", re.I)
# With more stops, it is a preprint's number.
_PAGES = re.compile(r"\w{1,20}(?:\.\w{1,9})?(?:-\w{1,20}(?:\.\w{1,9})?)?")

VOLUME_TAGS = (
    *("citation_volume", "prism.volume", "eprints.volume", "dc.source.volume", "dc.citation.volume"),
    *("bibo.volume", "schema:volumeNumber", "script:volume"),
)
PUBLISHER_TAGS = (
    *("citation_publisher", "eprints.publisher", "dc.publisher", "dcterms.publisher"),
    *("schema:publisher", "script:publisher"),
)


def source_with_an_issn(page: Reading) -> Found[str] | None:
    return page.tags.first("dc.source") if page.tags.has("dc.source.issn") else None


def tagged_pages(page: Reading) -> Found[str] | None:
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
    """Either tag may hold the whole range."""
    whole = next((text for text in (first, last) if re.search(r"\d ?[-–—]+ ?\w", text)), None)
    return whole or "-".join(dict.fromkeys(filter(None, (first, last))))


def tagged_issn(page: Reading) -> Found[str] | None:
    return page.tags.first_read_as(bare_issn, *_ISSN_TAGS)


def tagged_udc(page: Reading) -> Found[str | None] | None:
    tag = page.tags.first("citation_udc", "dc.subject.udc", "dc.identifier.udc", "eprints.udc")
    return tag and Found(udc_in(tag.value) or udc_in(f"UDC {tag.value}"), tag.rule)


def tagged_license(page: Reading) -> Found[str] | None:
    """The same tags hold notices of copyright and of access, which are no licence."""
    return page.tags.first_read_as(license_in, *_LICENSE_TAGS)


def license_in(text: str) -> str | None:
    found = _LICENSE_ADDRESS.search(text) or _LICENSE_NAME.search(text)
    return found[0].rstrip(".") if found else None


def tagged_pdf(page: Reading) -> Found[str] | None:
    for tag in page.tags.each("citation_pdf_url", "eprints.document_url"):
        is_pdf = "pdf" in tag.rule or tag.value.lower().endswith(".pdf")
        if is_pdf and (address := own_pdf(page.document, tag.value)):
            return Found(address, tag.rule)
    return None


def own_pdf(document: Document, href: str) -> str | None:
    """The absolute address, unless it is that of a whole issue."""
    address = None if href.strip()[:1] in ("", "#") else absolute_address(document, href)
    return address if address and not _ISSUES_PDF.search(address) else None


def tagged_doi(page: Reading) -> Found[str] | None:
    return page.tags.first_read_as(bare_doi, *_DOI_TAGS)


def names_in_the_citation_line(page: Reading) -> list[Person]:
    return list(map(Person, page.citation.authors)) if page.citation else []


RULES: Rules[Reading] = {
    "journal": [tagged(*JOURNAL_TAGS), source_with_an_issn, cited("journal")],
    "pages": [tagged_pages, cited("pages")],
    "citation": [cited("text")],
    "publisher": [tagged(*PUBLISHER_TAGS)],
    "license": [tagged_license],
}
