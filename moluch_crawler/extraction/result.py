"""What reading a page gives: a record with its provenance, or the reason why there is none."""

from dataclasses import dataclass

from moluch_crawler.record import Clues, Record

MAX_DEPTH = 5_000


@dataclass(frozen=True, slots=True)
class Extraction:
    record: Record
    rules: dict[str, str]
    """For each filled field, the rule that gave it."""
    disagreements: tuple[str, ...] = ()
    """Those of title, authors and year on which the page's citation line says something else."""
    claimed_url: str | None = None
    """The page's handle, or a rel=canonical that the page alone gives no reason to believe."""
    entry_key: str | None = None

    @property
    def clues(self) -> Clues:
        return Clues(self.disagreements, self.claimed_url, entry_key=self.entry_key)


class NotAnArticle(Exception):
    """The page gives no record. The message says why."""


class PageTooComplex(Exception):
    """The page is past a stated limit. The message names it."""

    def __str__(self) -> str:
        return f"the page is too complex: {self.args[0]}"
