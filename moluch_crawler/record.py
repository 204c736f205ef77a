"""The record of one article, as every layer and every export sees it."""

from typing import NamedTuple, NotRequired, TypedDict


class Record(TypedDict):
    """What the page lacks is ``None`` or ``[]``. ``text`` and ``references`` come with ``full_text=1``."""

    url: str
    title: str
    authors: list[str]
    section: str | None
    abstract: str | None
    keywords: list[str]
    year: int | None
    supervisors: list[str]
    author_ids: list[str | None]
    auto_terms: list[str]
    abstract_en: str | None
    keywords_en: list[str]
    journal: str | None
    issue: str | None
    number: str | None
    volume: str | None
    pages: str | None
    published: str | None
    doi: str | None
    language: str | None
    citation: str | None
    source: str
    fetched_at: str | None
    text: NotRequired[str | None]
    references: NotRequired[list[str]]


class Clues(NamedTuple):
    """What a page tells the store beside its record."""

    disagreements: tuple[str, ...] = ()
    """The fields that its citation line contradicts: evidence for the drift alarm."""
    claimed_url: str | None = None
    """Its rel=canonical, where that is not the record's `url`: evidence that it is a copy."""


NO_CLUES = Clues()
ALL_FIELDS = tuple(Record.__annotations__)
FULL_TEXT_FIELDS = ("text", "references")
FIELDS = tuple(name for name in ALL_FIELDS if name not in FULL_TEXT_FIELDS)
PAPER_FIELDS = ("url", "title", "authors", "section", "abstract", "keywords", "year")
LIST_FIELDS = frozenset(
    {"authors", "keywords", "supervisors", "author_ids", "auto_terms", "keywords_en", "references"}
)
