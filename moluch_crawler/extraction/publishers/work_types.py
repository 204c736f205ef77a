"""The rules for what kind of work a page describes."""

import re

from moluch_crawler.extraction.publishers.page import PERIODICAL_TAGS, Page
from moluch_crawler.extraction.toolkit.containers import COLLECTION
from moluch_crawler.extraction.toolkit.kinds import CONFERENCE, PREPRINT, type_named
from moluch_crawler.extraction.toolkit.tags import Found

_TYPE_TAGS = ("eprints.type", "dc.type", "dcterms.type", "citation_article_type")
_PROCEEDINGS = re.compile(r"(?:\bсб(?:орник|\.)|материалы|тезисы).{0,200}конф", re.I)
_BADGE = re.compile(
    r"глава(?: в книге| книги)?|статья|книга|монография|препринт|диссертация|(?:book )?chapter|conference paper"
    r"|dataset|preprint|working paper|(?:doctoral |master's |phd )?thesis",
    re.I,
)
_BIBTEX_TYPES = {"techreport": "report", "inbook": "chapter"}
_TELLING_TAGS = (
    ("conference-paper", ("citation_conference_title", "citation_conference", "eprints.event_title")),
    ("chapter", ("citation_inbook_title", "citation_book_title")),
    ("thesis", ("citation_dissertation_institution", "citation_dissertation_name")),
    ("report", ("citation_technical_report_institution", "citation_technical_report_number")),
)


def stated(page: Page) -> Found[str] | None:
    """Platforms call any work an article, so that word is left for last."""
    return next(
        (found for found in _stated(page) if found.value != "article" and _fits(page, found.value)), None
    )


def stated_article(page: Page) -> Found[str] | None:
    return next((found for found in _stated(page) if found.value == "article"), None)


def _stated(page: Page) -> list[Found[str]]:
    tags = page.tags
    # To EPrints, a monograph is a report or a working paper.
    names = list(tags.each("eprints.monograph_type", *_TYPE_TAGS))
    names += [Found(fact.text, "label") for fact in page.facts("type")[:1]]
    badges = (line.text for line in page.masthead if not line.is_link and _BADGE.fullmatch(line.text))
    names += [Found(text, "word beside the title") for text in badges]
    names += [name for name in tags.each("schema:type") if name.value != "article"]
    return [Found(kind, name.rule) for name in names if (kind := type_named(name.value))]


def _fits(page: Page, kind: str) -> bool:
    """A journal may have a section of reports, or of books."""
    return kind not in ("report", "book", "dataset") or not page.tags.first("citation_journal_title")


def tags_of_one_type(page: Page) -> Found[str] | None:
    """Some repositories name their university as the awarding institution of every work."""
    for kind, names in _TELLING_TAGS:
        if (tag := page.tags.first(*names)) and not (kind in ("thesis", "report") and stated_article(page)):
            return Found(kind, tag.rule)
    return None


def kind_of_container(page: Page) -> str | None:
    name = page["journal"] or ""
    if re.search(PREPRINT, name, re.I):
        return "preprint"
    is_numbered = (page["issue"] or page.tags.has("citation_issn")) and not _PROCEEDINGS.search(name)
    if COLLECTION.search(name) and not is_numbered:
        return (
            "conference-paper" if re.search(CONFERENCE, name, re.I) or page.facts("conference") else "chapter"
        )
    is_a_journal = page["issue"] or page["volume"] or page.facts("journal")
    return "article" if name and (is_a_journal or page.tags.first(*PERIODICAL_TAGS)) else None


def words_of_the_citation_line(page: Page) -> str | None:
    genre = page.citation.tail.partition("//")[0][:200] if page.citation and not page.citation.journal else ""
    return kind if (kind := type_named(genre)) != "article" else None


def type_of_the_bibtex_entry(page: Page) -> str | None:
    """Sites call whatever they have an article."""
    name = page.entry.get("@", "")
    return kind if (kind := _BIBTEX_TYPES.get(name) or type_named(name)) != "article" else None


def place_of_defence(page: Page) -> str | None:
    return "thesis" if page.facts("institution") else None


def preprint_number(page: Page) -> str | None:
    return "preprint" if page.tags.has("citation_arxiv_id") else None
