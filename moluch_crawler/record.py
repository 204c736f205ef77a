"""The record of one article. A field is declared here alone: its schema, item field and column follow."""

from typing import Annotated, NamedTuple, NotRequired, TypedDict, get_args, get_origin, get_type_hints


class Record(TypedDict):
    """What the page lacks is ``None`` or ``[]``. ``text`` and ``references`` come with ``full_text=1``.

    An annotation holds further keywords of JSON Schema.
    """

    url: Annotated[str, {"pattern": r"^https?://\S+$"}]
    title: str
    authors: list[str]
    section: str | None
    abstract: str | None
    keywords: list[str]
    year: Annotated[int | None, {"minimum": 1000, "maximum": 2200}]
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
    published: Annotated[str | None, {"pattern": r"^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$"}]
    doi: Annotated[str | None, {"pattern": r"^10\.\d+(\.\d+)*/\S+$"}]
    language: Annotated[str | None, {"minLength": 2}]
    citation: str | None
    source: str
    fetched_at: Annotated[str | None, {"pattern": r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$"}]
    text: NotRequired[str | None]
    references: NotRequired[list[str]]


class Clues(NamedTuple):
    """What a page tells the store beside its record."""

    disagreements: tuple[str, ...] = ()
    """The fields that its citation line contradicts: evidence for the drift alarm."""
    claimed_url: str | None = None
    """Its rel=canonical, where that is not the record's `url`: evidence that it is a copy."""


_TYPES = get_type_hints(Record)
NO_CLUES = Clues()
ALL_FIELDS = tuple(_TYPES)
FULL_TEXT_FIELDS = ("text", "references")
FIELDS = tuple(name for name in ALL_FIELDS if name not in FULL_TEXT_FIELDS)
PAPER_FIELDS = ("url", "title", "authors", "section", "abstract", "keywords", "year")
LIST_FIELDS = frozenset(name for name, hint in _TYPES.items() if get_origin(hint) is list)
INTEGER_FIELDS = frozenset(name for name, hint in _TYPES.items() if int in (hint, *get_args(hint)))
NULLABLE_FIELDS = frozenset(
    name
    for name, hint in _TYPES.items()
    if name in FULL_TEXT_FIELDS or (name not in LIST_FIELDS and type(None) in get_args(hint))
)
