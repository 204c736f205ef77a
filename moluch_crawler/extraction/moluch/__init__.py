"""This package extracts an article from a page of moluch.ru, in the old layout or the new one.

`RULES` lists the rules of each field in the order in which they are tried. A page has a *header*, between the
title and the citation line, and a body, which opens with the *lead*: the byline, abstracts and keywords.

JSON-LD, the data of scripts and `meta[name=keywords]` are not read. Where only the citation line names the authors,
they have initials, and «[и др.]» hides the rest. An epigraph in italics of 100 characters or more is taken for an
abstract, unless its quotation marks, its signature or its position show what it is.
"""

import re
from itertools import islice

from moluch_crawler.extraction import rules as common
from moluch_crawler.extraction.citations import Citation
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.identifiers import doi_in, edn_in, issn_in, udc_in
from moluch_crawler.extraction.moluch import fields
from moluch_crawler.extraction.moluch.fields import Article
from moluch_crawler.extraction.moluch.page import (
    ARTICLE_URL,
    OTHER_ARTICLES_LABEL,
    REFERENCES_LABEL,
    SITE_NAME,
    Page,
)
from moluch_crawler.extraction.names import looks_like_name, same_person
from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.extraction.result import Extraction, NotAnArticle
from moluch_crawler.extraction.rules import Rules, cited, tagged
from moluch_crawler.extraction.selectors import NO_SELECTORS, Selectors
from moluch_crawler.extraction.text import same_title
from moluch_crawler.record import Record
from moluch_crawler.utils.text import letters

__all__ = ["extract"]

RULES: Rules[Article] = {
    **common.RULES,
    "title": [fields.marked_headline, fields.confirmed_or_shown, cited("title"), fields.window_title],
    "authors": [
        fields.names_under_the_title,
        fields.links_and_tags_of_the_cited_authors,
        common.names_in_the_citation_line,
        fields.author_tags,
    ],
    "author_ids": [fields.links_to_their_pages],
    "supervisors": [fields.header_supervisors, fields.lead_supervisors, fields.linked_supervisors],
    "section": [
        fields.marked_section,
        fields.labelled_section,
        tagged("article:section", "citation_section"),
        fields.unlabelled_text_under_the_title,
        fields.section_link_beside_the_title,
    ],
    "abstract": [fields.tagged_abstract, fields.shown_abstract, fields.description_tag],
    "abstract_en": [fields.english_abstract],
    "keywords": [fields.keyword_tags, fields.keywords_line],
    "keywords_en": [fields.english_keywords_line],
    "auto_terms": [fields.automatic_terms_line],
    "year": [fields.in_the_issue_line("year"), fields.tagged_year, cited("year"), fields.year_of_the_date],
    "published": [fields.date_under_the_title, fields.tagged_date],
    "issue": [fields.in_the_issue_line("issue"), cited("issue"), fields.issue_in_the_url],
    "number": [fields.in_the_issue_line("number"), cited("number")],
    "volume": [cited("volume"), tagged(*common.VOLUME_TAGS)],
    "pages": [cited("pages"), common.tagged_pages],
    "doi": [common.tagged_doi, cited("doi"), fields.above_the_text(doi_in)],
    "language": [fields.words_of_the_text],
    "text": [fields.paragraphs_of_the_body],
    "references": [fields.list_of_references],
    "type": [fields.kind_of_the_journal],
    "affiliations": [fields.affiliations_in_the_lead, fields.affiliations_under_the_title],
    "issn": [common.tagged_issn, fields.above_the_text(issn_in)],
    "udc": [fields.above_the_text(udc_in), common.tagged_udc],
    "edn": [fields.above_the_text(edn_in)],
    "license": [common.tagged_license, fields.above_the_text(common.license_in)],
    "title_en": [fields.line_above_the_english_abstract],
    "pdf_url": [common.tagged_pdf, fields.pdf_link_with_the_articles_id],
}


def extract(
    document: Document,
    *,
    full_text: bool = False,
    selectors: Selectors = NO_SELECTORS,
    needs_authors: bool = True,
) -> Extraction:
    """Return the page's record, or raise `NotAnArticle`. The caller fills in `fetched_at`."""
    article = Article(document, RULES, selectors.select(document))
    require_article(article)
    if needs_authors and not (article["authors"] or article["citation"] or "doi" in article.selected):
        raise NotAnArticle("it has neither authors nor a citation line")
    record, rules = article.record("moluch", full_text=full_text)
    return Extraction(record, rules | {"url": "page URL"}, _disagreements(record, article.citation))


def _disagreements(record: Record, citation: Citation | None) -> tuple[str, ...]:
    """Return which of title, authors and year the citation line contradicts."""
    if citation is None:
        return ()
    authors = record["authors"]
    all_found = all(any(same_person(one, other) for other in authors) for one in citation.authors)
    has_others = citation.names_everyone and len(authors) != len(citation.authors)
    agrees = {
        "title": same_title(record["title"], citation.title),
        "authors": not citation.authors or (all_found and not has_others),
        "year": record["year"] == citation.details.year,
    }
    return tuple(name for name, agreed in agrees.items() if not agreed)


# Telling an article from other pages.


_SHORTEST_PARAGRAPH = 150
_LIST_HEADING = re.compile(
    r"(?:(?:журнал )?\W?молодой уч[её]ный\W{0,9} )?"
    r"(?:(?:выпуск|номер|содержание)\W{0,9}(?:выпуска|номера|журнала)?\W{0,9})?"
    r"(?:[№#] ?\d.{0,50}|\d+|)$|архив(?: (?:номеров|выпусков|журнала|статей|научного|за)\b.{0,50})?$"
    r"|(?:результаты поиска|поиск|(?:статьи|публикации) автора"
    r"|(?:все )?(?:статьи|выпуски|номера|авторы))(?:$|:)",
    re.IGNORECASE,
)
_LIST_URL = re.compile(r"(?:/authors/\d+|/archive(?:/\d+)?)/?(?:[?#]|$)")
_PARTS_OF_AN_ARTICLE = (OTHER_ARTICLES_LABEL, REFERENCES_LABEL)
_FIELDS_THAT_PROVE_AN_ARTICLE = {"authors", "citation", "doi"}


def require_article(article: Article) -> None:
    """Raise `NotAnArticle` for a notice, an author's page, a list of articles, or another site's page."""
    page = article.page
    if not page.confirmed_citation:
        if not article.tags.has("citation_title") and (
            kind := why_not_content(page.document) or _kind_of_list(page)
        ):
            raise NotAnArticle(f"it is {kind}")
        if not (
            page.citation
            or page.url_match
            or article.selected.keys() & _FIELDS_THAT_PROVE_AN_ARTICLE
            or _names_the_journal(page)
        ):
            raise NotAnArticle("nothing shows that it is an article of «Молодой учёный»")
    if not article.title:
        raise NotAnArticle("it has no title")


def _names_the_journal(page: Page) -> bool:
    names = (page.tags.text("citation_journal_title", "og:site_name"), page.tags.window_title)
    return any(map(SITE_NAME.search, names))


def _kind_of_list(page: Page) -> str | None:
    selected = page.tags.selected_title
    headings = [selected] if selected else [text for _, text in page.tags.headings] or page.tags.window_titles
    if headings and looks_like_name(headings[0]) and _is_an_author(page, headings[0]):
        return "an author's page"
    is_list = (
        (headings and _LIST_HEADING.match(headings[0]))
        or _LIST_URL.search(page.document.url)
        or (page.article_body is None and _lists_articles(page))
    )
    return "a list of articles or issues" if is_list else None


def _is_an_author(page: Page, name: str) -> bool:
    """Return whether a heading that looks like a name is an author's. An article may be titled after a person too."""
    links = page.document.tree.css("a[href*='/authors/']")
    return (
        page.citation is None
        or page.citation.names(name)
        or any(letters(name) in letters(link.text()) for link in links)
    )


def _lists_articles(page: Page) -> bool:
    """Return whether another article's link or citation line comes before any text of the page's own."""
    own = page.citation_line.at if page.citation_line else None
    cited = {line.at for line in islice(page.citation_lines(), 50) if line.is_labelled} - {own}
    for index, line in page.lines(0 if page.title_at is None else page.title_at + 1):
        if index in cited or (own is None and any(ARTICLE_URL.search(run.href) for run in line.runs)):
            return True
        is_text = len(line.text) > _SHORTEST_PARAGRAPH and "//" not in line.text and not line.is_link
        if is_text or any(label.match(line.text) for label in _PARTS_OF_AN_ARTICLE):
            return False
    return False
