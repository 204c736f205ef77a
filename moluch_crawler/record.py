"""Declares the fields of an article's record, from which its JSON Schema, item fields and columns are derived."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    NamedTuple,
    NotRequired,
    TypedDict,
    cast,
    get_args,
    get_origin,
    get_type_hints,
)

WORK_TYPES = ("article", "conference-paper", "chapter", "book", "thesis", "report", "preprint", "dataset")
OWN_SPIDER = "spider"
"""This is the `source` of a record that a user's own callback yielded."""
ISSUE_PAGE = "issue-page"
"""This is the `source` of a record that was read from its issue's page and has no page of its own."""
OAI = "oai"
"""This is the `source` of a record that came by OAI-PMH."""


class Record(TypedDict):
    """Describes one article. A field that the page lacks is `None` or `[]`.

    `text` and `references` are present only with `full_text=1`. `url` is a web URL, unless a repository gave none.
    An annotation holds further JSON Schema keywords for its field.
    """

    url: Annotated[str, {"pattern": r"^\S+$"}]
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
    type: Annotated[str | None, {"enum": [*WORK_TYPES, None]}]
    affiliations: list[str]
    issn: str | None
    udc: str | None
    edn: str | None
    publisher: str | None
    license: str | None
    title_en: str | None
    pdf_url: Annotated[str | None, {"pattern": r"^https?://\S+$"}]


class Provenance(NamedTuple):
    """Says where a record came from and what happened to it on the way. It is stored but not exported."""

    disagreements: tuple[str, ...] = ()
    """These are the fields that the page's citation line contradicts, which may mean that the layout has changed."""
    claimed_url: str | None = None
    """This is the page's rel=canonical if that differs from the record's `url`, which suggests a copy."""
    own_fields: tuple[str, ...] = ()
    """These are the `LATER_FIELDS` whose values came from a user's code and not from the page."""
    entry_key: str | None = None
    """This identifies the OAI-PMH repository and the record in it."""
    edited_fields: tuple[str, ...] = ()
    """The fields that a user's code changed or emptied after the page was read."""
    sequence: int | None = None
    """This tick orders the versions of one article."""


class Listed(NamedTuple):
    """Holds what an entry of a listing says of an article."""

    title: str
    """This is the text of its link or its heading. It is empty if that is only a label, or too short to tell."""
    lines: list[str]
    """These are the short lines in the entry's own element, one of which may name the authors."""
    section: str | None


_TYPES = get_type_hints(Record)
NO_PROVENANCE = Provenance()
ALL_FIELDS = tuple(_TYPES)
FULL_TEXT_FIELDS = ("text", "references")
FIELDS = tuple(name for name in ALL_FIELDS if name not in FULL_TEXT_FIELDS)
LATER_FIELDS = ALL_FIELDS[ALL_FIELDS.index("type") :]
"""These were added after the first release. If a user's pipeline already uses such a name, its value is kept."""
PAPER_FIELDS = ("url", "title", "authors", "section", "abstract", "keywords", "year")
LIST_FIELDS = frozenset(name for name, hint in _TYPES.items() if get_origin(hint) is list)
INTEGER_FIELDS = frozenset(name for name, hint in _TYPES.items() if int in (hint, *get_args(hint)))
NULLABLE_FIELDS = frozenset(
    name
    for name, hint in _TYPES.items()
    if name in FULL_TEXT_FIELDS or (name not in LIST_FIELDS and type(None) in get_args(hint))
)


def without_nulls(record: Mapping[str, Any]) -> dict[str, Any]:
    """Return the record without the nulls that its optional fields may hold."""
    return {name: value for name, value in record.items() if value is not None or name not in NULLABLE_FIELDS}


_TYPE_NAMES = {str: "string", int: "integer", NoneType: "null"}
_FROM_A_REPOSITORY = {"properties": {"source": {"enum": [OAI, f"{OAI}+web"]}}}


def _schema_of(hint: Any) -> dict[str, Any]:
    """Return the JSON Schema of a field from its type hint."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is NotRequired:
        return _schema_of(arguments[0])
    if origin is Annotated:
        return _schema_of(arguments[0]) | dict(arguments[1])
    if origin is list:
        return {"type": "array", "items": _schema_of(arguments[0])}
    names = [_TYPE_NAMES[each] for each in (arguments if origin is UnionType else [hint])]
    return {"type": names if names[1:] else names[0]} | ({"minLength": 1} if "string" in names else {})


def _having(name: str) -> dict[str, Any]:
    return {"required": [name], "properties": {name: {"type": "string"}}}


SCHEMA: dict[str, Any] = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "title": "Article",
    "type": "object",
    "required": ["url", "title", "authors", "source"],
    # A repository's entry is known to be a work, and its identifier is used if it has no URL.
    "if": _FROM_A_REPOSITORY,
    "else": {"properties": {"url": {"pattern": r"^https?://"}}},
    "anyOf": [
        {"properties": {"authors": {"minItems": 1}}},
        *map(_having, ("citation", "doi")),
        _FROM_A_REPOSITORY,
        # Some journals' listings name no authors.
        {"properties": {"source": {"const": ISSUE_PAGE}}},
        {
            "properties": {"source": {"const": "web"}},
            "anyOf": list(map(_having, ("abstract", "pdf_url", "pages", "number", "volume"))),
        },
    ],
    "properties": {
        name: _schema_of(hint) for name, hint in get_type_hints(Record, include_extras=True).items()
    },
}


class RecordValidator:
    """Checks a record against `SCHEMA`, which is compiled to Python since every article of every crawl needs this."""

    def iter_errors(self, record: Mapping[str, Any]) -> Iterator[Any]:
        """Yield nothing for a valid record, or else its faults in the form that scrapy-jsonschema reports."""
        from fastjsonschema import JsonSchemaValueException

        try:
            _compiled_schema()(without_nulls(record))
        except JsonSchemaValueException as error:
            # The compiled schema stops at the first fault, and its message does not show the value.
            from jsonschema import Draft7Validator, ValidationError

            faults = list(Draft7Validator(SCHEMA).iter_errors(without_nulls(record)))
            yield from faults or [ValidationError(error.message, path=error.path[1:])]


@cache
def _compiled_schema() -> Callable[[Any], object]:
    import fastjsonschema

    return cast(Callable[[Any], object], fastjsonschema.compile(SCHEMA, use_default=False))


def blank(field: str) -> list[str] | None:
    """Return the value that a field has when the page lacks it."""
    return [] if field in LIST_FIELDS else None
