"""DOIs and ORCIDs."""

import re
from urllib.parse import unquote

from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.publishers.tags import Found, Tags

_DOI_TAGS = (
    *(
        "citation_doi",
        "prism.doi",
        "dc.identifier.doi",
        "doi",
        "eprints.doi",
        "dc.identifier",
        "dcterms.identifier",
    ),
    *("dc.identifier.uri", "eprints.id_number", "eprints.official_url", "schema:doi", "schema:identifier"),
    *("schema:sameAs", "schema:@id", "schema:url"),
)
_DOI = re.compile(
    r"(?:(?:info:)?doi ?[:/]? ?)?(?P<resolver>(?:https?://)?(?:dx\.|www\.)?doi\.org/)?(?P<doi>10\.\d{4,9}(?:\.\d+)*/\S+)",
    re.I,
)
_ORCID = re.compile(r"(?<!\d)(?:\d{4}-){3}\d{3}[\dX]")
_HEADER_LINES = 80


def find_doi(page: Page) -> Found[str] | None:
    return tagged_doi(page.tags) or _labelled_doi(page)


def tagged_doi(tags: Tags) -> Found[str] | None:
    return next(
        (Found(doi, found.rule) for found in tags.each(*_DOI_TAGS) if (doi := _bare_doi(found.value))), None
    )


def _labelled_doi(page: Page) -> Found[str] | None:
    """A DOI among other words, in a footer or beside another DOI may well be some other work's."""
    if page.title_at is None:
        return None
    near = page.lines[max(page.title_at - 10, 0) : min(page.title_at + _HEADER_LINES, page.references_at)]
    dois = set()
    past_header = False
    for before, line in zip([None, *near], near, strict=False):
        past_header = past_header or line.is_prose
        labelled = line.text[:3].lower() == "doi" or (
            before is not None and before.text.lower().strip(" :") == "doi"
        )
        if (labelled or not past_header) and line.setting.role not in ("aside", "references"):
            dois.add(_bare_doi(line.text))
    found = [doi for doi in dois if doi]
    return Found(found[0], "the only DOI shown with the title") if len(found) == 1 else None


def _bare_doi(text: str) -> str | None:
    match = _DOI.fullmatch(text)
    if match is None or "(issn)" in text.lower():
        return None
    return (unquote(match["doi"].partition("#")[0]) if match["resolver"] else match["doi"]).rstrip(".,;")


def bare_orcid(text: str) -> str | None:
    match = _ORCID.search(text.upper())
    return match[0] if match else None
