"""The rules that read an article of moluch.ru, in the old layout and the new."""

from dataclasses import replace

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.moluch import content, imprint, people, titles
from moluch_crawler.extraction.moluch.article import Article
from moluch_crawler.extraction.moluch.recognition import require_article
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.extraction.selectors import NO_SELECTORS, Selectors
from moluch_crawler.extraction.text import same_title
from moluch_crawler.extraction.toolkit import common
from moluch_crawler.extraction.toolkit.citation import Citation
from moluch_crawler.extraction.toolkit.names import same_person
from moluch_crawler.extraction.toolkit.rules import Rules, cited, tagged
from moluch_crawler.record import Record

__all__ = ["extract"]

RULES: Rules[Article] = {
    **common.RULES,
    "title": [titles.headline, titles.confirmed, titles.shown, cited("title"), titles.named],
    "authors": [
        people.in_the_header,
        people.linked,
        people.tagged_and_cited,
        common.cited_authors,
        people.tagged,
    ],
    "author_ids": [people.ids],
    "supervisors": [
        people.supervisors_in_the_header,
        people.supervisors_in_the_lead,
        people.supervisors_elsewhere,
    ],
    "section": [
        content.marked_section,
        content.labelled_section,
        tagged("article:section", "citation_section"),
        content.unlabelled_section,
        content.linked_section,
    ],
    "abstract": [content.tagged_abstract, content.shown_abstract, content.described_abstract],
    "abstract_en": [content.english_abstract],
    "keywords": [content.marked_keywords, content.tagged_keywords, content.shown_keywords],
    "keywords_en": [content.english_keywords],
    "auto_terms": [content.auto_terms],
    "year": [imprint.in_the_issue_line("year"), imprint.tagged_year, cited("year"), imprint.year_of_the_date],
    "published": [imprint.shown_date, imprint.marked_date, imprint.tagged_date],
    "issue": [
        imprint.in_the_issue_line("issue"),
        cited("issue"),
        imprint.issue_in_the_address,
        tagged("citation_issue"),
    ],
    "number": [imprint.in_the_issue_line("number"), cited("number")],
    "volume": [cited("volume"), common.tagged_volume],
    "pages": [cited("pages"), common.tagged_pages],
    "doi": [imprint.tagged_doi, cited("doi"), imprint.shown_doi],
    "language": [content.language],
    "text": [content.text],
    "references": [content.references],
}


def extract(
    document: Document, *, full_text: bool = False, selectors: Selectors = NO_SELECTORS
) -> Extraction:
    """The page's record, with ``fetched_at`` left for the caller. Raises NotAnArticle if it has none."""
    article = Article(document, RULES, selectors.select(document))
    require_article(article)
    extraction = article.extraction("moluch", full_text=full_text)
    extraction.rules["url"] = "address"
    return replace(
        extraction,
        disagreements=_disagreements(extraction.record, article.citation) if article.citation else (),
    )


def _disagreements(record: Record, citation: Citation) -> tuple[str, ...]:
    agrees = {
        "title": same_title(record["title"], citation.title),
        "authors": not citation.authors or _names_agree(record["authors"], citation),
        "year": record["year"] == citation.year,
    }
    return tuple(name for name, agreed in agrees.items() if not agreed)


def _names_agree(authors: list[str], citation: Citation) -> bool:
    all_found = all(any(same_person(cited, name) for name in authors) for cited in citation.authors)
    return all_found and (not citation.names_everyone or len(authors) == len(citation.authors))
