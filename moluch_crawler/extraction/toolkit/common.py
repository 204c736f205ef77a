"""The rules that serve every site. A site's own table adds to this one, and may reorder a field's rules."""

import re

from moluch_crawler.extraction.toolkit.identifiers import bare_doi
from moluch_crawler.extraction.toolkit.names import Person
from moluch_crawler.extraction.toolkit.rules import Reading, Rules, cited, tagged
from moluch_crawler.extraction.toolkit.tags import Found

JOURNAL_TAGS = (
    *("citation_journal_title", "prism.publicationname", "eprints.publication", "schema:periodical"),
    *("citation_conference_title", "citation_conference", "citation_inbook_title"),
)
_PAGE_TAGS = (
    ("citation_firstpage", "citation_lastpage"),
    ("prism.startingpage", "prism.endingpage"),
    ("dc.citation.spage", "dc.citation.epage"),
    ("schema:pageStart", "schema:pageEnd"),
)
_PAGE_RANGE_TAGS = (
    *("citation_pages", "prism.pagerange", "eprints.pagerange", "dc.identifier.pagenumber"),
    "schema:pagination",
)
_DOI_TAGS = (
    *("citation_doi", "prism.doi", "dc.identifier.doi", "doi", "eprints.doi", "dc.identifier"),
    *("dcterms.identifier", "dc.identifier.uri", "eprints.id_number", "eprints.official_url"),
    *("schema:doi", "schema:identifier", "schema:sameAs", "schema:@id", "schema:url"),
)
_PAGES = re.compile(r"[\w.]{1,20}(?:-[\w.]{1,20})?")

tagged_volume = tagged(
    *("citation_volume", "prism.volume", "eprints.volume", "dc.source.volume", "dc.citation.volume"),
    "schema:volumeNumber",
)


def source_with_an_issn(page: Reading) -> Found[str] | None:
    return page.tags.first("dc.source") if page.tags.has("dc.source.issn") else None


def tagged_pages(page: Reading) -> Found[str] | None:
    ranges = [
        Found("-".join(dict.fromkeys([first.value, *page.tags.values(last_name)[:1]])), first.rule)
        for first_name, last_name in _PAGE_TAGS
        if (first := page.tags.first(first_name))
    ]
    for found in (*ranges, *page.tags.each(*_PAGE_RANGE_TAGS)):
        if _PAGES.fullmatch(pages := re.sub(r" ?[-–—]{1,2} ?", "-", found.value)):
            return Found(pages, found.rule)
    return None


def tagged_doi(page: Reading) -> Found[str] | None:
    return next(
        (Found(doi, tag.rule) for tag in page.tags.each(*_DOI_TAGS) if (doi := bare_doi(tag.value))), None
    )


def names_in_the_citation_line(page: Reading) -> list[Person]:
    return list(map(Person, page.citation.authors)) if page.citation else []


RULES: Rules[Reading] = {
    "journal": [tagged(*JOURNAL_TAGS), source_with_an_issn, cited("journal")],
    "pages": [tagged_pages, cited("pages")],
    "citation": [cited("text")],
}
