"""What a reparse changed, and how that is told."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from operator import eq
from typing import Self

from moluch_crawler.store.ledger import Refusal
from moluch_crawler.terminal.console import counted
from moluch_crawler.terminal.printable import printable, printable_json
from moluch_crawler.warc.reader import Damage

_LISTED = 5
_SAMPLE_WIDTH = 70


@dataclass(frozen=True, slots=True)
class Sample:
    url: str
    old: object
    new: object


@dataclass(frozen=True, slots=True)
class Refusals:
    count: int
    first: Sequence[Refusal]

    @classmethod
    def of(cls, refusals: Iterator[Refusal]) -> Self:
        first = list(islice(refusals, _LISTED))
        return cls(len(first) + sum(1 for _ in refusals), first)


@dataclass(frozen=True, slots=True)
class Summary:
    new: int
    changed: int
    unchanged: int
    by_field: Mapping[str, tuple[int, Sample]]
    not_archived: int
    """Stored articles whose response is in no WARC file."""
    regressed: Refusals
    """Stored articles whose own response gives no record any more."""
    unreadable: Refusals
    """Other pages that should give a record, and do not."""
    mended: int
    """Pages that had failed, and now give a record."""
    without_full_text: int
    damage: Sequence[Damage]

    def lines(self) -> Iterator[str]:
        yield (
            f"{self.new:,} new, {self.changed:,} changed, {self.unchanged:,} unchanged, "
            f"{self.regressed.count + self.unreadable.count:,} unreadable."
        )
        for field, (count, sample) in self.by_field.items():
            old, new = _excerpts(sample)
            yield f"{field} changed in {counted(count, 'article')}, such as {printable(sample.url)}"
            yield f"  was: {old}"
            yield f"  now: {new}"
        for refusals, heading in (
            (self.regressed, "Stored articles whose response no longer gives a record, kept as they were"),
            (self.unreadable, "Pages that give no record"),
        ):
            yield from _listing(heading, refusals.count, (f"{url}: {why}" for url, why in refusals.first))
        places = (f"{each.path.name}, bytes {each.start:,} to {each.end:,}" for each in self.damage)
        yield from _listing("Damaged places, which were passed over", len(self.damage), places)
        for count, note in (
            (self.not_archived, "Articles whose response is in no WARC file, kept as they were"),
            (self.mended, "Failed pages that now give a record, queued for the next crawl to follow links"),
            (self.without_full_text, "Articles still without full text, for the next crawl to fetch again"),
        ):
            if count:
                yield f"{note}: {count:,}"

    def problem(self) -> str | None:
        """Why the command fails, with the next step."""
        problems = []
        if self.damage:
            files = counted(len({each.path for each in self.damage}), "WARC file")
            problems.append(
                f"There is damage in {files}; all else was read. Restore from a copy, or fetch the pages "
                "again with `scrapy crawl … -a refresh=all`."
            )
        if self.regressed.count:
            problems.append(
                f"Today's rules cannot read {counted(self.regressed.count, 'stored article')}; nothing was "
                f"erased. `scrapy inspect {self.regressed.first[0].url}` shows what they make of one."
            )
        return " ".join(problems) or None


def _listing(heading: str, count: int, entries: Iterable[str]) -> Iterator[str]:
    if count:
        yield f"{heading}: {count:,}"
        yield from (f"  {printable(entry)}" for entry in islice(entries, _LISTED))
    if count > _LISTED:
        yield f"  and {count - _LISTED:,} more"


def _excerpts(sample: Sample) -> list[str]:
    """Both values from just before where they part, which may be deep in an abstract."""
    texts = [printable_json(value) for value in (sample.old, sample.new)]
    shared = sum(1 for _ in takewhile(bool, map(eq, *texts)))
    start = shared - 20 if shared > _SAMPLE_WIDTH - 20 else 0
    end = start + _SAMPLE_WIDTH
    return [f"{'…' if start else ''}{text[start:end]}{'…' if len(text) > end else ''}" for text in texts]
