"""`reparse`, from the folder's lock to the summary."""

from collections import Counter
from contextlib import closing

from moluch_crawler.articles_file import ArticlesFile
from moluch_crawler.bodies import MAX_BODY_BYTES
from moluch_crawler.console import counted, say
from moluch_crawler.errors import MoluchError
from moluch_crawler.folder import DataFolder
from moluch_crawler.record import ALL_FIELDS
from moluch_crawler.reparse.replay import Replay
from moluch_crawler.reparse.sources import read_all, warc_files
from moluch_crawler.reparse.summary import Refusals, Summary
from moluch_crawler.store import facts
from moluch_crawler.store.articles import Articles
from moluch_crawler.store.corrections import Corrections
from moluch_crawler.store.ledger import open_ledger
from moluch_crawler.store.lock import open_for_writing
from moluch_crawler.warc.reader import Damage


def reparse(folder: DataFolder, *, full_text: bool = False, max_body_bytes: int = MAX_BODY_BYTES) -> Summary:
    """Safe to kill: what is saved stays, and another run does the rest."""
    if not warc_files(folder.warc_folder):
        raise MoluchError(
            f"There are no WARC files in {folder.warc_folder}. `scrapy crawl moluch` writes them, unless "
            "MOLUCH_WARC is 0. If they are in another data folder, name it with -s MOLUCH_DATA_DIR=…"
        )
    with open_for_writing(folder) as database:
        # Again, as a crawl may have been writing until we got the lock.
        files = warc_files(folder.warc_folder)
        megabytes = sum(file.size for file in files) / 10**6
        say(f"Reading {counted(len(files), 'WARC file')} ({megabytes:,.1f} MB) in {folder.warc_folder}")
        if full_text or any(file.full_text for file in files):
            facts.remember(database, facts.FULL_TEXT, True)
        full_text = bool(facts.recall(database, facts.FULL_TEXT))
        articles, corrections = Articles(database), Corrections(database)
        damage: list[Damage] = []
        with (
            open_ledger(corrections.addresses(), corrections.dropped()) as ledger,
            closing(read_all(files, full_text=full_text, max_body_bytes=max_body_bytes)) as batches,
        ):
            replay = Replay(database, ledger)
            for batch in batches:
                replay.apply(batch.readings)
                _extend(damage, batch.damage)
            mended = replay.finish()
            outcomes = ledger.outcomes()
            regressed, unreadable = (Refusals.of(ledger.refusals(own=own)) for own in (True, False))
        by_field: Counter[str] = Counter()
        for fields, count in outcomes.items():
            by_field.update(dict.fromkeys(fields or (), count))
        summary = Summary(
            new=outcomes[None],
            changed=outcomes.total() - outcomes[None] - outcomes[()],
            unchanged=outcomes[()],
            by_field={name: (by_field[name], replay.samples[name]) for name in ALL_FIELDS if by_field[name]},
            not_archived=articles.count() - outcomes.total() - regressed.count,
            regressed=regressed,
            unreadable=unreadable,
            mended=mended,
            without_full_text=corrections.requeue_without_full_text() if full_text else 0,
            damage=damage,
        )
        ArticlesFile(folder.articles_file, articles).make_current()
    return summary


def _extend(damage: list[Damage], more: list[Damage]) -> None:
    """One damaged place may lie across several spans."""
    for place in more:
        if damage and (damage[-1].path, damage[-1].end) == (place.path, place.start):
            damage[-1] = Damage(place.path, damage[-1].start, place.end)
        else:
            damage.append(place)
