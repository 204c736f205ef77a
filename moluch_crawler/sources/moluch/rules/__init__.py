"""The rules that read an article of moluch.ru, in the old layout and the new."""

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.extraction.selectors import NO_SELECTORS, Selectors
from moluch_crawler.extraction.text import same_title
from moluch_crawler.extraction.toolkit import common
from moluch_crawler.extraction.toolkit.citation import Citation
from moluch_crawler.extraction.toolkit.identifiers import doi_in, edn_in, issn_in, udc_in
from moluch_crawler.extraction.toolkit.names import same_person
from moluch_crawler.extraction.toolkit.rules import Rules, cited, tagged
from moluch_crawler.record import Record
from moluch_crawler.sources.moluch.rules import content, imprint, people, titles
from moluch_crawler.sources.moluch.rules.article import Article
from moluch_crawler.sources.moluch.rules.recognition import require_article

__all__ = ["extract"]

RULES: Rules[Article] = {
    **common.RULES,
    "title": [titles.marked_headline, titles.confirmed_or_shown, cited("title"), titles.window_title],
    "authors": [
        people.names_under_the_title,
        people.links_and_tags_of_the_cited_authors,
        common.names_in_the_citation_line,
        people.author_tags,
    ],
    "author_ids": [people.links_to_their_pages],
    "supervisors": [people.header_supervisors, people.lead_supervisors, people.linked_supervisors],
    "section": [
        content.marked_section,
        content.labelled_section,
        tagged("article:section", "citation_section"),
        content.unlabelled_text_under_the_title,
        content.section_link_beside_the_title,
    ],
    "abstract": [content.tagged_abstract, content.shown_abstract, content.description_tag],
    "abstract_en": [content.english_abstract],
    "keywords": [content.keyword_tags, content.keywords_line],
    "keywords_en": [content.english_keywords_line],
    "auto_terms": [content.automatic_terms_line],
    "year": [imprint.in_the_issue_line("year"), imprint.tagged_year, cited("year"), imprint.year_of_the_date],
    "published": [imprint.date_under_the_title, imprint.tagged_date],
    "issue": [imprint.in_the_issue_line("issue"), cited("issue"), imprint.issue_in_the_address],
    "number": [imprint.in_the_issue_line("number"), cited("number")],
    "volume": [cited("volume"), tagged(*common.VOLUME_TAGS)],
    "pages": [cited("pages"), common.tagged_pages],
    "doi": [common.tagged_doi, cited("doi"), imprint.above_the_text(doi_in)],
    "language": [content.words_of_the_text],
    "text": [content.paragraphs_of_the_body],
    "references": [content.list_of_references],
    "type": [imprint.kind_of_the_journal],
    "affiliations": [people.places_in_the_lead, people.places_under_the_title],
    "issn": [common.tagged_issn, imprint.above_the_text(issn_in)],
    "udc": [imprint.above_the_text(udc_in), common.tagged_udc],
    "edn": [imprint.above_the_text(edn_in)],
    "license": [common.tagged_license, imprint.above_the_text(common.license_in)],
    "title_en": [content.line_above_the_english_abstract],
    "pdf_url": [common.tagged_pdf, imprint.pdf_link_with_the_articles_id],
}


def extract(
    document: Document, *, full_text: bool = False, selectors: Selectors = NO_SELECTORS
) -> Extraction:
    """The page's record, with ``fetched_at`` left for the caller. Raises NotAnArticle if it has none."""
    article = Article(document, RULES, selectors.select(document))
    require_article(article)
    record, rules = article.record("moluch", full_text=full_text)
    return Extraction(record, rules | {"url": "address"}, _disagreements(record, article.citation))


def _disagreements(record: Record, citation: Citation | None) -> tuple[str, ...]:
    if citation is None:
        return ()
    authors = record["authors"]
    all_found = all(any(same_person(one, other) for other in authors) for one in citation.authors)
    has_others = citation.names_everyone and len(authors) != len(citation.authors)
    agrees = {
        "title": same_title(record["title"], citation.title),
        "authors": not citation.authors or (all_found and not has_others),
        "year": record["year"] == citation.year,
    }
    return tuple(name for name, agreed in agrees.items() if not agreed)
