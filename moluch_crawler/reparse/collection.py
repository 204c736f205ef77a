"""`reparse`, from the folder's lock to the summary."""

from collections import Counter
from collections.abc import Mapping
from contextlib import closing

from moluch_crawler.crawl.selectors_file import SelectorsFile
from moluch_crawler.errors import MoluchError
from moluch_crawler.files.folder import DataFolder
from moluch_crawler.harvest.articles_file import ArticlesFile
from moluch_crawler.harvest.memory import options_of, remember_selectors
from moluch_crawler.record import ALL_FIELDS
from moluch_crawler.reparse.archives import WarcFile, read_all, warc_files
from moluch_crawler.reparse.replay import Replay
from moluch_crawler.reparse.summary import Refusals, Sample, Summary
from moluch_crawler.settings import DOWNLOAD_MAXSIZE
from moluch_crawler.sources.contract import Source
from moluch_crawler.sources.registry import Registry
from moluch_crawler.store import facts
from moluch_crawler.store.articles import Articles
from moluch_crawler.store.corrections import Corrections
from moluch_crawler.store.crawls import declarations, start_urls
from moluch_crawler.store.database import Database
from moluch_crawler.store.ledger import open_ledger
from moluch_crawler.store.lock import open_for_writing
from moluch_crawler.store.tallies import keep_tallies
from moluch_crawler.terminal.console import counted, say
from moluch_crawler.warc.reader import Damage


def reparse(
    folder: DataFolder,
    *,
    full_text: bool = False,
    max_body_bytes: int = DOWNLOAD_MAXSIZE,
    today: Mapping[str, Source] | None = None,
    selectors: SelectorsFile | None = None,
) -> Summary:
    """Safe to kill: what is saved stays, and another run does the rest. `today`: the spiders' sources, by name."""
    if not warc_files(folder.warc_folder):
        raise MoluchError(
            f"There are no WARC files in {folder.warc_folder}. `scrapy crawl moluch` writes them, unless "
            "MOLUCH_WARC is 0. If they are in another data folder, name it with -s MOLUCH_DATA_DIR=…"
        )
    with open_for_writing(folder) as database:
        # Again, as a crawl may have been writing until we got the lock.
        files = warc_files(folder.warc_folder)
        saved = [(file.info.spider, file.info.source) for file in files if file.info.source]
        runs = [*saved, *declarations(database)]
        with database.transaction():
            _remember(database, files, full_text)
            if selectors:
                sites = Articles(database).sites().union(*(source["sites"] for _, source in runs))
                remember_selectors(database, selectors.site_among(sites), selectors.selectors)
        registry = Registry(today or {}, runs)
        options = options_of(database, registry)
        megabytes = sum(file.size for file in files) / 10**6
        say(f"Reading {counted(len(files), 'WARC file')} ({megabytes:,.1f} MB) in {folder.warc_folder}")
        articles, corrections = Articles(database), Corrections(database)
        damage: list[Damage] = []
        with (
            open_ledger(corrections.addresses(), corrections.dropped()) as ledger,
            closing(read_all(files, registry, options, max_body_bytes, start_urls(database))) as batches,
        ):
            replay = Replay(database, ledger)
            for batch in batches:
                replay.apply(batch.results)
                _add_damage(damage, batch.damage)
            mended = replay.finish()
            outcomes = ledger.outcomes()
            regressed, unreadable = (Refusals.of(ledger.refusals(own=own)) for own in (True, False))
        summary = Summary(
            new=outcomes[None],
            changed=outcomes.total() - outcomes[None] - outcomes[()],
            unchanged=outcomes[()],
            by_field=_by_field(outcomes, replay.samples),
            not_archived=articles.count() - outcomes.total() - regressed.count,
            regressed=regressed,
            unreadable=unreadable,
            mended=mended,
            without_full_text=corrections.requeue_without_full_text() if options.full_text else 0,
            damage=damage,
        )
        ArticlesFile(folder.articles_file, articles).make_current()
        keep_tallies(database)
    return summary


def _remember(database: Database, files: list[WarcFile], full_text: bool) -> None:
    """A collection that is being rebuilt learns from its files what the lost one knew."""
    if full_text or any(file.info.full_text for file in files):
        facts.remember(database, facts.FULL_TEXT, True)
    if facts.recall(database, facts.SELECTORS) is None and files[-1].info.selectors:
        facts.remember(database, facts.SELECTORS, files[-1].info.selectors)


def _by_field(
    outcomes: Mapping[tuple[str, ...] | None, int], samples: Mapping[str, Sample]
) -> dict[str, tuple[int, Sample]]:
    """`outcomes` counts the articles by the fields that changed in them; None stands for a new one."""
    changes: Counter[str] = Counter()
    for fields, count in outcomes.items():
        changes.update(dict.fromkeys(fields or (), count))
    return {name: (changes[name], samples[name]) for name in ALL_FIELDS if changes[name]}


def _add_damage(damage: list[Damage], more: list[Damage]) -> None:
    """One damaged place may lie across several spans."""
    for place in more:
        if damage and (damage[-1].path, damage[-1].end) == (place.path, place.start):
            damage[-1] = Damage(place.path, damage[-1].start, place.end)
        else:
            damage.append(place)
