"""Reads the article pages of any publisher, by the conventions that they share."""

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.publishers import abstracts, authors, body, dates, imprint, keywords, titles
from moluch_crawler.extraction.publishers.page import CITATION_TAGS, Page
from moluch_crawler.extraction.publishers.recognition import require_article
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.extraction.selectors import NO_SELECTORS, Selectors
from moluch_crawler.extraction.toolkit import common
from moluch_crawler.extraction.toolkit.rules import Rules, cited, tagged

__all__ = ["extract"]

RULES: Rules[Page] = {
    **common.RULES,
    "title": [titles.tagged, titles.line_that_the_window_title_repeats, titles.only_main_heading],
    "authors": [
        authors.tagged,
        authors.visible_byline,
        authors.confirmed_author_tag,
        common.names_in_the_citation_line,
    ],
    "author_ids": [authors.orcids_beside_the_names],
    "supervisors": [authors.supervisors],
    "section": [tagged("citation_section", "dc.type.articletype", "prism.section")],
    "abstract": [
        abstracts.stated,
        abstracts.paragraph_that_a_preview_quotes,
        abstracts.lone_paragraph_under_the_title,
    ],
    "abstract_en": [abstracts.english],
    "keywords": [keywords.tagged, keywords.shown, keywords.subjects, keywords.plain_keywords_tag],
    "keywords_en": [keywords.english],
    "year": [dates.year],
    "published": [dates.published],
    "volume": [common.tagged_volume, imprint.shown_volume, cited("volume")],
    "issue": [imprint.tagged_issue, imprint.shown_issue, cited("number")],
    "number": [lambda page: page.found("issue")],
    "doi": [common.tagged_doi, imprint.only_doi_near_the_title, cited("doi")],
    "language": [lambda page: page.stated_language, imprint.page_language_that_the_text_bears_out],
    "citation": [tagged(*CITATION_TAGS), cited("text")],
    "text": [body.visible_body],
    "references": [body.citation_reference_tags, body.visible_references],
}


def extract(
    document: Document,
    *,
    full_text: bool = False,
    selectors: Selectors = NO_SELECTORS,
    is_expected: bool = False,
) -> Extraction:
    """Raises NotAnArticle unless the page is one scholarly article. `is_expected`: its address says that it is."""
    page = Page(document, RULES, selectors.select(document))
    require_article(page, is_expected=is_expected)
    return Extraction(*page.record("web", full_text=full_text))
