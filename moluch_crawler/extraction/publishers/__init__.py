"""Reads the article pages of any publisher, by the conventions that they share."""

from typing import Any, cast

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.publishers.abstracts import find_abstract, find_english_abstract
from moluch_crawler.extraction.publishers.authors import find_authors, find_orcids, find_supervisors
from moluch_crawler.extraction.publishers.dates import find_dates
from moluch_crawler.extraction.publishers.full_text import find_references, find_text
from moluch_crawler.extraction.publishers.identifiers import find_doi, tagged_doi
from moluch_crawler.extraction.publishers.imprint import find_imprint
from moluch_crawler.extraction.publishers.keywords import find_english_keywords, find_keywords
from moluch_crawler.extraction.publishers.languages import language_code, reads_as
from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.publishers.recognition import require_article
from moluch_crawler.extraction.publishers.tags import Found
from moluch_crawler.extraction.result import Extraction, NotAnArticle
from moluch_crawler.record import ALL_FIELDS, FIELDS, LIST_FIELDS, Record

__all__ = ["extract"]


def extract(document: Document, *, full_text: bool = False) -> Extraction:
    """Raises ``NotAnArticle`` unless the page is one scholarly article."""
    page = Page(document)
    require_article(page)
    fields = _find_fields(page)
    if full_text:
        fields |= {"text": find_text(page), "references": find_references(page)}
    found = {name: field for name in ALL_FIELDS if (field := fields.get(name))}
    record: dict[str, Any] = {
        name: found[name].value if name in found else [] if name in LIST_FIELDS else None
        for name in (ALL_FIELDS if full_text else FIELDS)
    }
    record |= {"url": document.url, "source": "web"}
    record["author_ids"] = record["author_ids"] or [None] * len(record["authors"])
    return Extraction(cast(Record, record), {name: field.rule for name, field in found.items()})


def _find_fields(page: Page) -> dict[str, Found[Any] | None]:
    authors = find_authors(page)
    imprint = find_imprint(page)
    if not (authors or imprint["citation"] or tagged_doi(page.tags)):
        raise NotAnArticle("it has no authors, no citation line and no DOI of its own")
    names = [author.value for author in authors.value] if authors else []
    orcids = find_orcids(page, authors.value) if authors else []
    abstract = find_abstract(page, names)
    abstract_text = abstract.value if abstract else None
    keywords = find_keywords(page, names, abstract_text)
    year, published = find_dates(page)
    return {
        "title": page.title,
        "authors": Found(names, authors.rule) if authors else None,
        "author_ids": Found(orcids, "ORCID given with the name") if any(orcids) else None,
        "supervisors": find_supervisors(page),
        "abstract": abstract,
        "abstract_en": find_english_abstract(page, abstract_text),
        "keywords": keywords,
        "keywords_en": find_english_keywords(page, keywords.value if keywords else []),
        "year": year,
        "published": published,
        "doi": find_doi(page),
        "language": page.stated_language or _confirmed_page_language(page, abstract_text),
        **imprint,
    }


def _confirmed_page_language(page: Page, abstract: str | None) -> Found[str] | None:
    """The ``lang`` attribute is the language of the menus, which need not be the article's."""
    root = page.document.tree.root
    code = language_code(root.attributes.get("lang") or "") if root else None
    readings = {reads_as(page.title.value if page.title else ""), reads_as(abstract or "")} - {None}
    return (
        Found(code, "the page's language, which the text bears out") if code and readings == {code} else None
    )
