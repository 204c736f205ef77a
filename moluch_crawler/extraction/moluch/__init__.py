"""The rules that read an article of moluch.ru, in the old layout and the new."""

from typing import TypeVar

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.moluch import content, imprint, people
from moluch_crawler.extraction.moluch.article import Article, Rules
from moluch_crawler.extraction.moluch.citation import Citation
from moluch_crawler.extraction.moluch.names import same_person
from moluch_crawler.extraction.moluch.page import read_page
from moluch_crawler.extraction.moluch.recognition import find_title, require_article
from moluch_crawler.extraction.moluch.wording import same_title
from moluch_crawler.extraction.result import Extraction, NotAnArticle
from moluch_crawler.record import Record

__all__ = ["extract"]

T = TypeVar("T")


def extract(document: Document, *, full_text: bool = False) -> Extraction:
    """The page's record, with ``fetched_at`` left for the caller. Raises NotAnArticle if it has none."""
    page = read_page(document)
    require_article(page)
    title, title_rule = find_title(page)
    article = Article(page, title)
    rules = {"url": "address", "title": title_rule}

    def first(name: str, candidates: Rules[T]) -> T | None:
        for value, rule in candidates:
            if value:
                rules[name] = rule
                return value
        return None

    authors = first("authors", people.authors(article)) or []
    if not authors and not page.citation:
        raise NotAnArticle("it has neither authors nor a citation line")
    if any(person.id for person in authors):
        rules["author_ids"] = "links to the authors' pages"
    record = Record(
        url=document.url,
        title=title,
        authors=[person.name for person in authors],
        section=first("section", content.section(article)),
        abstract=first("abstract", content.abstract(article)),
        keywords=first("keywords", content.keywords(article)) or [],
        year=first("year", imprint.year(article)),
        supervisors=[person.name for person in first("supervisors", people.supervisors(article)) or []],
        author_ids=[person.id for person in authors],
        auto_terms=first("auto_terms", content.auto_terms(article)) or [],
        abstract_en=first("abstract_en", content.abstract_en(article)),
        keywords_en=first("keywords_en", content.keywords_en(article)) or [],
        journal=first("journal", imprint.journal(article)),
        issue=first("issue", imprint.issue(article)),
        number=first("number", imprint.number(article)),
        volume=first("volume", imprint.volume(article)),
        pages=first("pages", imprint.pages(article)),
        published=first("published", imprint.published(article)),
        doi=first("doi", imprint.doi(article)),
        language=first("language", content.language(article)),
        citation=first("citation", imprint.citation(article)),
        source="moluch",
        fetched_at=None,
    )
    if full_text:
        record["text"] = first("text", content.text(article))
        record["references"] = first("references", content.references(article)) or []
    return Extraction(record, rules, _disagreements(record, page.citation) if page.citation else ())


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
