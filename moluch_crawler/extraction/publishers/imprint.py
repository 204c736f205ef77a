"""The rules for where the article was published, its DOI and its language."""

import re

from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.toolkit.identifiers import bare_doi
from moluch_crawler.extraction.toolkit.languages import language_code, reads_as
from moluch_crawler.extraction.toolkit.rules import Rule, tagged

_VOLUME = re.compile(r"\b(?:vol(?:ume)?|том)\b\.? ?(\d{1,4})\b", re.I)
_ISSUE = re.compile(r"(?:\b(?:number|no|issue|выпуск)\b\.?|№) ?(\d{1,4}(?:[/-]\d\d?\b)?)", re.I)
_HEADER_LINES = 80


def _in_the_volume_line(pattern: re.Pattern[str]) -> Rule[Page]:
    def volume_line(page: Page) -> str | None:
        lines = [line.text for line in page.masthead if _VOLUME.search(line.text)]
        values = {match[1] for line in lines if (match := pattern.search(line))}
        return values.pop() if len(values) == 1 else None

    return volume_line


shown_volume = _in_the_volume_line(_VOLUME)
shown_issue = _in_the_volume_line(_ISSUE)
tagged_issue = tagged(
    *("citation_issue", "prism.number", "eprints.number", "dc.source.issue", "dc.citation.issue"),
    "schema:issueNumber",
)


def only_doi_near_the_title(page: Page) -> str | None:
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


def page_language_that_the_text_bears_out(page: Page) -> str | None:
    """The ``lang`` attribute is the language of the menus, which need not be the article's."""
    root = page.document.tree.root
    code = language_code(root.attributes.get("lang") or "") if root else None
    return code if {reads_as(page.title), reads_as(page["abstract"] or "")} - {None} == {code} else None
