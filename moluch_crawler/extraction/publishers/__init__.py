"""Reads the article pages of any publisher, by the conventions that they share."""

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.publishers import (
    abstracts,
    affiliations,
    authors,
    body,
    dates,
    identifiers,
    imprint,
    journals,
    keywords,
    languages,
    links,
    orcids,
    supervisors,
    titles,
    work_types,
)
from moluch_crawler.extraction.publishers.page import CITATION_TAGS, Page
from moluch_crawler.extraction.publishers.recognition import require_article
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.extraction.selectors import NO_SELECTORS, Selectors
from moluch_crawler.extraction.text import same_title
from moluch_crawler.extraction.toolkit import common
from moluch_crawler.extraction.toolkit.rules import Rule, Rules, cited, tagged

__all__ = ["extract"]


def _shown(part: str) -> list[Rule[Page]]:
    """A part of the imprint, from the lines that give all of it."""
    return [
        imprint.cited_volume if part == "volume" else cited(part),
        imprint.in_the_source_line(part),
        imprint.in_the_volume_line(part),
        imprint.in_the_bibtex_entry(part),
    ]


RULES: Rules[Page] = {
    **common.RULES,
    "title": [
        titles.tagged,
        titles.line_that_the_citation_line_quotes,
        titles.repeated_line_beside_a_byline,
        titles.labelled,
        titles.only_heading_above_a_byline,
        titles.line_that_the_window_title_repeats,
        titles.only_marked_title_above_a_byline,
        titles.only_main_heading,
    ],
    "title_en": [
        titles.tagged_in_english,
        titles.labelled_in_english,
        titles.english_line_beside_the_title,
        titles.heading_of_the_english_abstract,
        titles.english_citation_line,
    ],
    "authors": [
        authors.tagged,
        authors.visible_byline,
        authors.labelled,
        authors.table_of_authors,
        authors.sure_byline_further_down,
        authors.names_before_the_title,
        authors.confirmed_author_tag,
        common.names_in_the_citation_line,
        authors.lone_schema_author,
    ],
    "author_ids": [orcids.orcids_beside_the_names],
    "supervisors": [
        supervisors.tagged,
        supervisors.labelled_supervisors,
        supervisors.supervisors_in_the_byline,
    ],
    "affiliations": [
        affiliations.tagged,
        affiliations.marked,
        affiliations.under_the_byline,
        affiliations.labelled,
        affiliations.about_the_authors,
    ],
    "section": [tagged("citation_section", "dc.type.articletype", "prism.section"), imprint.labelled_section],
    "abstract": [
        abstracts.stated,
        abstracts.labelled_description,
        abstracts.paragraphs_with_subheadings,
        abstracts.paragraph_that_a_preview_quotes,
        abstracts.paragraphs_under_the_title,
    ],
    "abstract_en": [abstracts.english, abstracts.paragraph_under_the_english_title],
    "keywords": [
        keywords.tagged,
        keywords.shown,
        keywords.marked,
        keywords.subjects,
        keywords.in_any_language,
        keywords.plain_keywords_tag,
    ],
    "keywords_en": [keywords.english, keywords.latin_half_of_the_list],
    "year": [dates.year],
    "published": [dates.published],
    "journal": [
        tagged(*common.JOURNAL_TAGS),
        common.source_with_an_issn,
        journals.labelled_journal,
        journals.journal_in_the_volume_line,
        journals.name_that_the_imprint_abbreviates,
        cited("journal"),
        imprint.in_the_source_line("journal"),
        imprint.in_the_bibtex_entry("journal", "booktitle"),
        journals.labelled_collection,
        journals.container_tag,
        journals.name_above_the_volume_line,
        journals.journal_in_the_window_title,
        journals.only_marked_journal,
        journals.name_beside_the_issn,
        journals.name_at_the_top_and_in_the_copyright,
        journals.conference_above_the_title,
    ],
    "volume": [imprint.tagged_volume, imprint.labelled_volume, *_shown("volume")],
    "issue": [
        imprint.tagged_issue,
        imprint.labelled_number,
        *_shown("number"),
        tagged("citation_technical_report_number"),
    ],
    "number": [lambda page: page.found("issue")],
    "pages": [
        common.tagged_pages,
        imprint.labelled_pages,
        imprint.labelled_first_and_last_page,
        *_shown("pages"),
        imprint.pages_beside_the_title,
        imprint.labelled_lone_page,
    ],
    "doi": [
        common.tagged_doi,
        cited("doi"),
        identifiers.only_labelled_doi,
        identifiers.only_doi_near_the_title,
        identifiers.doi_in_the_source_line,
        identifiers.only_marked_doi,
        identifiers.doi_in_the_bibtex_entry,
    ],
    "language": [
        lambda page: page.stated_language,
        languages.labelled_language,
        languages.page_language_that_the_text_bears_out,
        languages.words_of_a_cyrillic_text,
    ],
    "citation": [tagged(*CITATION_TAGS), cited("text")],
    "text": [body.visible_body],
    "references": [body.citation_reference_tags, body.visible_references],
    "type": [
        work_types.stated,
        work_types.tags_of_one_type,
        work_types.type_of_the_bibtex_entry,
        work_types.kind_of_container,
        work_types.words_of_the_citation_line,
        work_types.preprint_number,
        work_types.place_of_defence,
        work_types.stated_article,
    ],
    "issn": [common.tagged_issn, identifiers.labelled_issn, identifiers.issn_of_the_site],
    "udc": [common.tagged_udc, identifiers.labelled_udc, identifiers.only_udc_of_the_text],
    "edn": [identifiers.labelled_edn],
    "publisher": [
        imprint.awarding_institution,
        imprint.tagged_publisher,
        imprint.labelled_publisher,
        imprint.in_the_bibtex_entry("publisher", "school", "institution"),
        imprint.publisher_in_the_citation_line,
    ],
    "license": [links.tagged_license_address, links.only_license_shown, common.tagged_license],
    "pdf_url": [common.tagged_pdf, links.only_link_to_a_pdf, links.only_picture_that_links_to_a_pdf],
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
    record, rules = page.record("web", full_text=full_text)
    # Styles differ in whom they name and in which year they give, so only the title can contradict the page.
    is_miscited = page.citation and not same_title(page.citation.title, page.title)
    return Extraction(record, rules, ("title",) if is_miscited else ())
