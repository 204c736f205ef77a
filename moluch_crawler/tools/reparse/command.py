"""Runs `scrapy reparse` on a data folder, and summarises what it changed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice, takewhile
from operator import eq
from typing import Self

from moluch_crawler.errors import MoluchError
from moluch_crawler.extraction.sites import KnownSites, Site
from moluch_crawler.record import ALL_FIELDS
from moluch_crawler.settings import DOWNLOAD_MAXSIZE
from moluch_crawler.spiders.arguments import SelectorsFile
from moluch_crawler.store.articles import Articles
from moluch_crawler.store.articles_file import ArticlesFile
from moluch_crawler.store.crawls import FULL_TEXT, SELECTORS, declarations, load_state, save_state, start_urls
from moluch_crawler.store.database import Database
from moluch_crawler.store.lock import open_for_writing
from moluch_crawler.store.options import stored_options
from moluch_crawler.store.reparse import Corrections, Refusal, open_reparse_state
from moluch_crawler.store.saved_pages import scratch_tables
from moluch_crawler.store.statistics import cache_counts
from moluch_crawler.store.warc.reader import Damage, WarcFile, warc_files
from moluch_crawler.tools.reparse.archives import read_all
from moluch_crawler.tools.reparse.deferred import DeferredPages
from moluch_crawler.tools.reparse.listed import ListedPages
from moluch_crawler.tools.reparse.readers import Readers
from moluch_crawler.tools.reparse.replay import FieldChange, Replay
from moluch_crawler.utils.console import counted, printable, printable_json, say, such_as
from moluch_crawler.utils.files import DataFolder

_BATCH = 100
_MAX_LISTED = 5
_SAMPLE_WIDTH = 70


@dataclass(frozen=True, slots=True)
class NotedPages:
    """Counts the pages that have some fault, and keeps the first few as examples."""

    count: int
    first: Sequence[Refusal]

    @classmethod
    def of(cls, refusals: Iterator[Refusal]) -> Self:
        first = list(islice(refusals, _MAX_LISTED))
        return cls(len(first) + sum(1 for _ in refusals), first)


@dataclass(frozen=True, slots=True)
class Summary:
    """Holds what a reparse changed, and what it could not read."""

    new: int
    changed: int
    unchanged: int
    by_field: Mapping[str, tuple[int, FieldChange]]
    not_archived: int
    """This counts the stored articles whose response is in no WARC file."""
    regressed: NotedPages
    """These are stored articles whose own response no longer gives a record."""
    unreadable: NotedPages
    """These are other pages that should give a record, and do not."""
    other_titles: NotedPages
    """These are the articles whose title is not the one in their listing."""
    fixed: int
    """This counts the pages that had failed and now give a record."""
    without_full_text: int
    damage: Sequence[Damage]

    def lines(self) -> Iterator[str]:
        """Yield the lines of the summary that the command prints."""
        yield (
            f"{self.new:,} new, {self.changed:,} changed, {self.unchanged:,} unchanged, "
            f"{self.regressed.count + self.unreadable.count:,} unreadable."
        )
        for field, (count, sample) in self.by_field.items():
            old, new = _excerpts(sample)
            yield f"{field} changed in {counted(count, 'article')}{such_as(count)} {printable(sample.url)}"
            yield f"  was: {old}"
            yield f"  now: {new}"
        for refusals, heading in (
            (self.regressed, "Stored articles whose response no longer gives a record, kept as they were"),
            (self.unreadable, "Pages that give no record"),
            (self.other_titles, "Articles whose title is not the one in their listing"),
        ):
            yield from _listing(heading, refusals.count, (f"{url}: {why}" for url, why in refusals.first))
        places = (f"{each.path.name}, bytes {each.start:,} to {each.end:,}" for each in self.damage)
        yield from _listing("Damaged parts of files, which were skipped", len(self.damage), places)
        for count, note in (
            (self.not_archived, "Articles whose response is in no WARC file, kept as they were"),
            (self.fixed, "Failed pages that now give a record, queued for the next crawl to follow links"),
            (self.without_full_text, "Articles still without full text, for the next crawl to fetch again"),
        ):
            if count:
                yield f"{note}: {count:,}"

    def problem(self) -> str | None:
        """Return why the command fails and what to do next, or None if it succeeds."""
        problems = []
        if self.damage:
            files = counted(len({each.path for each in self.damage}), "WARC file")
            problems.append(
                f"There is damage in {files}; all else was read. Restore from a copy, or fetch the pages "
                "again with `scrapy crawl … -a refresh=all`."
            )
        if self.regressed.count:
            problems.append(
                f"The current rules cannot read {counted(self.regressed.count, 'stored article')}; nothing was "
                f"erased. `scrapy inspect {self.regressed.first[0].url}` shows what they make of one."
            )
        return " ".join(problems) or None


def _listing(heading: str, count: int, entries: Iterable[str]) -> Iterator[str]:
    if count:
        yield f"{heading}: {count:,}"
        yield from (f"  {printable(entry)}" for entry in islice(entries, _MAX_LISTED))
    if count > _MAX_LISTED:
        yield f"  and {count - _MAX_LISTED:,} more"


def _excerpts(sample: FieldChange) -> list[str]:
    """Return both values from just before their first difference, which may be deep in an abstract."""
    texts = [printable_json(value) for value in (sample.old, sample.new)]
    shared = sum(1 for _ in takewhile(bool, map(eq, *texts)))
    start = shared - 20 if shared > _SAMPLE_WIDTH - 20 else 0
    end = start + _SAMPLE_WIDTH
    return [f"{'…' if start else ''}{text[start:end]}{'…' if len(text) > end else ''}" for text in texts]


def reparse(
    folder: DataFolder,
    *,
    full_text: bool = False,
    max_body_bytes: int = DOWNLOAD_MAXSIZE,
    declared: Mapping[str, Site] | None = None,
    selectors: SelectorsFile | None = None,
    readers: Readers | None = None,
) -> Summary:
    """Extract the folder's WARC files again, store the changes, and return a summary.

    `declared` has the current spiders' sites by name, and `readers` are those that the caller has started already.
    After a kill, another run does what is left.
    """
    if not warc_files(folder.warc_folder):
        raise MoluchError(
            f"There are no WARC files in {folder.warc_folder}. A crawl writes them, unless "
            "MOLUCH_WARC is 0. If they are in another data folder, name it with -s MOLUCH_DATA_DIR=…"
        )
    with open_for_writing(folder) as database:
        # List them again, as a crawl may have been writing until we got the lock.
        files = warc_files(folder.warc_folder)
        saved = [(file.info.spider, file.info.source) for file in files if file.info.source]
        runs = [*saved, *declarations(database)]
        with database.transaction():
            _restore_options(database, files, full_text)
            if selectors:
                sites = Articles(database).sites().union(*(source["sites"] for _, source in runs))
                selectors.remember(database, sites)
        known = KnownSites(declared or {}, runs)
        options = stored_options(database, known)
        megabytes = sum(file.size for file in files) / 10**6
        say(f"Reading {counted(len(files), 'WARC file')} ({megabytes:,.1f} MB) in {folder.warc_folder}")
        articles, corrections = Articles(database), Corrections(database)
        damage: list[Damage] = []
        with (
            open_reparse_state(corrections.known_urls(), corrections.dropped()) as state,
            scratch_tables() as new_table,
        ):
            replay, deferred = Replay(database, state), DeferredPages(database, options, new_table)
            listed = ListedPages(database, new_table)
            with closing(readers or Readers(files)) as readers:
                for batch in read_all(files, readers, known, options, max_body_bytes, start_urls(database)):
                    replay.apply(listed.hold_back(deferred.hold_back(batch.results)))
                    _add_damage(damage, batch.damage)
            held = chain(deferred.results(), listed.results())
            while results := list(islice(held, _BATCH)):
                replay.apply(results)
            fixed = replay.finish()
            outcomes, other_titles = state.outcomes(), NotedPages.of(listed.other_titles())
            regressed, unreadable = (NotedPages.of(state.refusals(own=own)) for own in (True, False))
        summary = Summary(
            new=outcomes[None],
            changed=outcomes.total() - outcomes[None] - outcomes[()],
            unchanged=outcomes[()],
            by_field=_by_field(outcomes, replay.samples),
            not_archived=articles.count() - outcomes.total() - regressed.count,
            regressed=regressed,
            unreadable=unreadable,
            other_titles=other_titles,
            fixed=fixed,
            without_full_text=corrections.requeue_without_full_text() if options.full_text else 0,
            damage=damage,
        )
        ArticlesFile(folder.articles_file, articles).make_current()
        cache_counts(database)
    return summary


def _restore_options(database: Database, files: list[WarcFile], full_text: bool) -> None:
    """Turn on the full text if it is asked for, and give a rebuilt collection the options saved in its files."""
    if full_text or any(file.info.full_text for file in files):
        save_state(database, FULL_TEXT, True)
    if load_state(database, SELECTORS) is None and files[-1].info.selectors:
        save_state(database, SELECTORS, files[-1].info.selectors)


def _by_field(
    outcomes: Mapping[tuple[str, ...] | None, int], samples: Mapping[str, FieldChange]
) -> dict[str, tuple[int, FieldChange]]:
    """Return, for each field, the number of articles in which it changed and an example.

    `outcomes` counts the articles by the fields that changed in them, with None for a new article.
    """
    changes: Counter[str] = Counter()
    for fields, count in outcomes.items():
        changes.update(dict.fromkeys(fields or (), count))
    return {name: (changes[name], samples[name]) for name in ALL_FIELDS if changes[name]}


def _add_damage(damage: list[Damage], more: list[Damage]) -> None:
    """Add damaged ranges to the list, and join a range that continues from one span into the next."""
    for place in more:
        if damage and (damage[-1].path, damage[-1].end) == (place.path, place.start):
            damage[-1] = Damage(place.path, damage[-1].start, place.end)
        else:
            damage.append(place)
