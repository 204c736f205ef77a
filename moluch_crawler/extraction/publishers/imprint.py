"""The rules for where the article was published, and for its DOI."""

import re

from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.toolkit.identifiers import bare_doi
from moluch_crawler.extraction.toolkit.rules import Rule, rule, tagged
from moluch_crawler.extraction.toolkit.tags import Found

_DOI_TAGS = (
    *("citation_doi", "prism.doi", "dc.identifier.doi", "doi", "eprints.doi", "dc.identifier"),
    *("dcterms.identifier", "dc.identifier.uri", "eprints.id_number", "eprints.official_url"),
    *("schema:doi", "schema:identifier", "schema:sameAs", "schema:@id", "schema:url"),
)
_VOLUME = re.compile(r"\b(?:vol(?:ume)?|том)\b\.? ?(\d{1,4})\b", re.I)
_ISSUE = re.compile(r"(?:\b(?:number|no|issue|выпуск)\b\.?|№) ?(\d{1,4}(?:[/-]\d\d?\b)?)", re.I)
_HEADER_LINES = 80


def _in_the_volume_line(pattern: re.Pattern[str]) -> Rule[Page]:
    @rule("volume line shown with the title")
    def find(page: Page) -> str | None:
        lines = [line.text for line in page.masthead if _VOLUME.search(line.text)]
        values = {match[1] for line in lines if (match := pattern.search(line))}
        return values.pop() if len(values) == 1 else None

    return find


shown_volume = _in_the_volume_line(_VOLUME)
shown_issue = _in_the_volume_line(_ISSUE)
tagged_issue = tagged(
    *("citation_issue", "prism.number", "eprints.number", "dc.source.issue", "dc.citation.issue"),
    "schema:issueNumber",
)


def tagged_doi(page: Page) -> Found[str] | None:
    return next(
        (Found(doi, tag.rule) for tag in page.tags.each(*_DOI_TAGS) if (doi := bare_doi(tag.value))), None
    )


@rule("the only DOI shown with the title")
def shown_doi(page: Page) -> str | None:
    """A DOI among other words, in a footer or beside another DOI may well be some other work's."""
    if page.title_at is None:
        return None
    near = page.lines[max(page.title_at - 10, 0) : min(page.title_at + _HEADER_LINES, page.references_at)]
    dois = set()
    past_header = follows_label = False
    for line in near:
        past_header = past_header or line.is_prose
        is_labelled = follows_label or line.text[:3].lower() == "doi"
        if (is_labelled or not past_header) and line.setting.role not in ("aside", "references"):
            dois.add(bare_doi(line.text))
        follows_label = line.text.lower().strip(" :") == "doi"
    dois.discard(None)
    return dois.pop() if len(dois) == 1 else None
