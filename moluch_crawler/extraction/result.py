"""What reading a page gives: a record with its provenance, or the reason why there is none."""

from dataclasses import dataclass

from moluch_crawler.record import Record


@dataclass(frozen=True, slots=True)
class Extraction:
    record: Record
    rules: dict[str, str]
    """For each filled field, the rule that gave it."""
    disagreements: tuple[str, ...] = ()
    """Those of title, authors and year on which the page's citation line says something else."""


class NotAnArticle(Exception):
    """The page gives no record. The message says why."""
