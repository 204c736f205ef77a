"""Where the article was published: journal, section, volume, issue and pages."""

import re
from itertools import takewhile

from moluch_crawler.extraction.publishers.lines import Line
from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.publishers.tags import Found

JOURNAL_TAGS = (
    *("citation_journal_title", "prism.publicationname", "eprints.publication", "schema:periodical"),
    *("citation_conference_title", "citation_conference", "citation_inbook_title"),
)
_SECTION_TAGS = ("citation_section", "dc.type.articletype", "prism.section")
_VOLUME_TAGS = (
    *("citation_volume", "prism.volume", "eprints.volume", "dc.source.volume", "dc.citation.volume"),
    "schema:volumeNumber",
)
_ISSUE_TAGS = (
    *("citation_issue", "prism.number", "eprints.number", "dc.source.issue", "dc.citation.issue"),
    "schema:issueNumber",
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
_PAGES = re.compile(r"[\w.]{1,20}(?:-[\w.]{1,20})?")
_VOLUME = re.compile(r"\b(?:vol(?:ume)?|том)\b\.? ?(\d{1,4})\b", re.I)
_ISSUE = re.compile(r"(?:\b(?:number|no|issue|выпуск)\b\.?|№) ?(\d{1,4}(?:[/-]\d\d?\b)?)", re.I)
_MASTHEAD_LINES = 12


def find_imprint(page: Page) -> dict[str, Found[str] | None]:
    tags = page.tags
    issue = tags.first(*_ISSUE_TAGS) or _from_masthead(page, _ISSUE)
    return {
        "journal": tags.first(*JOURNAL_TAGS)
        or (tags.first("dc.source") if tags.has("dc.source.issn") else None),
        "section": tags.first(*_SECTION_TAGS),
        "volume": tags.first(*_VOLUME_TAGS) or _from_masthead(page, _VOLUME),
        "issue": issue,
        "number": issue,
        "pages": _pages(page),
        "citation": tags.first("dcterms.bibliographiccitation", "dc.identifier.citation", "eprints.citation"),
    }


def masthead(page: Page) -> list[Line]:
    """The short lines on either side of the title."""
    if page.title_at is None:
        return []
    before = page.lines[max(page.title_at - _MASTHEAD_LINES, 0) : page.title_at]
    after = page.lines[page.title_at + 1 : min(page.title_at + 1 + _MASTHEAD_LINES, page.references_at)]
    lines = [*takewhile(lambda line: not line.is_prose, after), *reversed(before)]
    return [line for line in lines if len(line.text) < 100 and line.setting.role != "aside"]


def _from_masthead(page: Page, pattern: re.Pattern[str]) -> Found[str] | None:
    lines = [line.text for line in masthead(page) if _VOLUME.search(line.text)]
    values = {match[1] for line in lines if (match := pattern.search(line))}
    return Found(values.pop(), "volume line shown with the title") if len(values) == 1 else None


def _pages(page: Page) -> Found[str] | None:
    candidates = []
    for first_name, last_name in _PAGE_TAGS:
        if first := page.tags.first(first_name):
            ends = dict.fromkeys([first.value, *page.tags.values(last_name)[:1]])
            candidates.append(Found("-".join(ends), first.rule))
    for found in (*candidates, *page.tags.each(*_PAGE_RANGE_TAGS)):
        pages = re.sub(r" ?[-–—]{1,2} ?", "-", found.value)
        if _PAGES.fullmatch(pages):
            return Found(pages, found.rule)
    return None
