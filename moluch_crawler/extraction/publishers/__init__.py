"""Reads the article pages of any publisher, by the conventions that they share."""

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.publishers import (
    abstracts,
    authors,
    body,
    dates,
    imprint,
    keywords,
    language,
    titles,
)
from moluch_crawler.extraction.publishers.page import CITATION_TAGS, Page
from moluch_crawler.extraction.publishers.recognition import require_article
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.extraction.selectors import NO_SELECTORS, Selectors
from moluch_crawler.extraction.toolkit import common
from moluch_crawler.extraction.toolkit.rules import Rules, cited, tagged

__all__ = ["extract"]

RULES: Rules[Page] = {
    **common.RULES,
    "title": [titles.tagged, titles.repeated_by_the_window, titles.only_heading],
    "authors": [authors.tagged, authors.byline, authors.confirmed_author_tag, common.cited_authors],
    "author_ids": [authors.orcids],
    "supervisors": [authors.supervisors],
    "section": [tagged("citation_section", "dc.type.articletype", "prism.section")],
    "abstract": [abstracts.stated, abstracts.previewed_paragraph, abstracts.lone_paragraph],
    "abstract_en": [abstracts.english],
    "keywords": [keywords.tagged, keywords.shown, keywords.subjects, keywords.for_search_engines],
    "keywords_en": [keywords.english],
    "year": [dates.year],
    "published": [dates.published],
    "volume": [common.tagged_volume, imprint.shown_volume, cited("volume")],
    "issue": [imprint.tagged_issue, imprint.shown_issue, cited("number")],
    "number": [lambda page: page.found("issue")],
    "doi": [imprint.tagged_doi, imprint.shown_doi, cited("doi")],
    "language": [lambda page: page.stated_language, language.confirmed],
    "citation": [tagged(*CITATION_TAGS), cited("text")],
    "text": [body.text],
    "references": [body.tagged_references, body.shown_references],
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
    return page.extraction("web", full_text=full_text)
