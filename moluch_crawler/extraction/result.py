"""Extracting a page gives a record with its provenance, or an error that says why there is none."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, cast

from moluch_crawler.record import Provenance, Record

MAX_DEPTH = 5_000
"""A page whose elements nest deeper than this is too complex to parse."""


@dataclass(frozen=True, slots=True)
class Extraction:
    """An extraction holds a record and says where its values came from."""

    record: Record
    rules: dict[str, str]
    """This maps each filled field to the name of the rule that gave its value."""
    disagreements: tuple[str, ...] = ()
    """These are the fields, of title, authors and year, that the page's citation line contradicts."""
    claimed_url: str | None = None
    """This is the page's Handle URL, or a rel=canonical that the page alone does not confirm."""
    entry_key: str | None = None
    addition_keys: tuple[str, ...] = ()
    """Other OAI-PMH responses give additions to the record under these keys: those of its sets, and then its own."""
    in_other_languages: Mapping[str, "Extraction"] = field(default_factory=dict)
    """If an OAI-PMH entry states several languages, this has its record as a work in each of the others."""

    def with_listed(self, values: Mapping[str, Any]) -> Self:
        """Return a copy that has these values from the article's entry in a listing."""
        ids = {"author_ids": [None] * len(values["authors"])} if "authors" in values else {}
        return replace(
            self,
            record=cast(Record, {**self.record, **values, **ids}),
            rules=self.rules | dict.fromkeys(values, "entry in the listing"),
        )

    @property
    def provenance(self) -> Provenance:
        return Provenance(self.disagreements, self.claimed_url, entry_key=self.entry_key)


class NotAnArticle(Exception):
    """The page gives no record. The message says why."""


class PageTooComplex(Exception):
    """The page exceeds a limit on its complexity. The message names the limit."""

    def __str__(self) -> str:
        return f"the page is too complex: {self.args[0]}"
