"""This package extracts an article from any publisher's page, by the conventions that publishers share.

`RULES` lists the rules of each field in the order in which they are tried. The first rule that has a value
gives the whole field, so two vocabularies of tags never double an author. No rule names a site. Nothing is taken from
the body, the references, or a box such as «Похожие статьи».

No script runs, so a page that fetches its metadata with JavaScript gives no record. A byline is less sure than a tag:
it can miss a one-word name, or take a capitalised phrase for a person. Text that a page prints in capitals stays in
capitals, unless the window's title spells it otherwise.
"""

from moluch_crawler.extraction import rules as common
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.publishers import abstracts, details, fields, keywords, people, titles
from moluch_crawler.extraction.publishers.page import CITATION_TAGS, Page
from moluch_crawler.extraction.publishers.recognition import require_article
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.extraction.rules import Rule, Rules, cited, tagged
from moluch_crawler.extraction.selectors import NO_SELECTORS, Selectors
from moluch_crawler.extraction.text import same_title

__all__ = ["extract"]


def _shown(part: str) -> list[Rule[Page]]:
    """Return the rules that take one publication detail from the lines that give all of them together."""
    return [
        details.cited_volume if part == "volume" else cited(part),
        details.in_the_source_line(part),
        details.in_the_volume_line(part),
        details.in_the_bibtex_entry(part),
        details.in_the_category(part),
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
        people.tagged_authors,
        people.visible_byline,
        people.labelled_authors,
        people.table_of_authors,
        people.sure_byline_further_down,
        people.names_before_the_title,
        people.confirmed_author_tag,
        common.names_in_the_citation_line,
        people.lone_schema_author,
    ],
    "author_ids": [people.orcids_beside_the_names],
    "supervisors": [
        people.tagged_supervisors,
        people.labelled_supervisors,
        people.supervisors_in_the_byline,
    ],
    "affiliations": [
        people.tagged_affiliations,
        people.marked_affiliations,
        people.under_the_byline,
        people.labelled_affiliations,
        people.about_the_authors,
    ],
    "section": [tagged("citation_section", "dc.type.articletype", "prism.section"), details.labelled_section],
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
    "year": [details.year],
    "published": [details.published],
    "journal": [
        tagged(*common.JOURNAL_TAGS),
        common.source_with_an_issn,
        details.labelled_journal,
        details.journal_in_the_volume_line,
        details.site_name_that_the_citation_abbreviates,
        cited("journal"),
        details.in_the_source_line("journal"),
        details.in_the_bibtex_entry("journal", "booktitle"),
        details.labelled_collection,
        details.container_tag,
        details.name_above_the_volume_line,
        details.journal_in_the_window_title,
        details.only_marked_journal,
        details.name_beside_the_issn,
        details.name_at_the_top_and_in_the_copyright,
        details.conference_above_the_title,
    ],
    "volume": [details.tagged_volume, details.labelled_volume, *_shown("volume")],
    "number": [
        details.selected_issue,
        details.tagged_number,
        details.labelled_number,
        *_shown("number"),
        tagged("citation_technical_report_number"),
    ],
    "issue": [details.running_number, lambda page: page.found("number")],
    "pages": [
        common.tagged_pages,
        details.labelled_pages,
        details.labelled_first_and_last_page,
        *_shown("pages"),
        details.pages_beside_the_title,
        details.labelled_lone_page,
    ],
    "doi": [
        common.tagged_doi,
        cited("doi"),
        fields.only_labelled_doi,
        fields.only_doi_near_the_title,
        fields.doi_in_the_source_line,
        fields.only_marked_doi,
        fields.doi_in_the_bibtex_entry,
    ],
    "language": [
        lambda page: page.stated_language,
        fields.labelled_language,
        fields.lang_attribute_confirmed_by_the_text,
        fields.words_of_a_cyrillic_text,
    ],
    "citation": [tagged(*CITATION_TAGS), cited("text")],
    "text": [fields.visible_body],
    "references": [fields.citation_reference_tags, fields.visible_references],
    "type": [
        fields.stated,
        fields.tags_of_one_type,
        fields.type_of_the_bibtex_entry,
        fields.kind_of_container,
        fields.words_of_the_citation_line,
        fields.preprint_number,
        fields.place_of_defence,
        fields.stated_article,
    ],
    "issn": [common.tagged_issn, fields.labelled_issn, fields.issn_of_the_site],
    "udc": [
        common.tagged_udc,
        fields.labelled_udc,
    ],
    "edn": [fields.labelled_edn],
    "publisher": [
        details.awarding_institution,
        details.tagged_publisher,
        details.labelled_publisher,
        details.in_the_bibtex_entry("publisher", "school", "institution"),
        details.publisher_in_the_citation_line,
    ],
    "license": [fields.tagged_license_url, fields.only_license_shown, common.tagged_license],
    "pdf_url": [
        fields.main_galley,
        common.tagged_pdf,
        fields.only_link_to_a_pdf,
    ],
}


def extract(
    document: Document,
    *,
    full_text: bool = False,
    selectors: Selectors = NO_SELECTORS,
    is_expected: bool = False,
    needs_authors: bool = True,
) -> Extraction:
    """Return the page's record, or raise `NotAnArticle` unless the page is one scholarly article.

    `is_expected` says that the page's URL is known to be an article's. Without `needs_authors`, a page that has no
    authors, citation line or DOI gives a record too, which the caller must complete.
    """
    page = Page(document, RULES, selectors.select(document))
    require_article(page, is_expected=is_expected, needs_authors=needs_authors)
    record, rules = page.record("web", full_text=full_text)
    # Styles differ in whom they name and in which year they give, so only the title can contradict the page.
    is_miscited = page.citation and not same_title(page.citation.title, page.title)
    return Extraction(record, rules, ("title",) if is_miscited else ())
