"""Gives the full text to articles that were stored before it was turned on."""

from contextlib import closing
from dataclasses import dataclass, replace

from moluch_crawler.files.folder import DataFolder
from moluch_crawler.harvest.memory import registry_of
from moluch_crawler.settings import DOWNLOAD_MAXSIZE
from moluch_crawler.sources.contract import Options
from moluch_crawler.store import facts
from moluch_crawler.store.corrections import Corrections
from moluch_crawler.store.database import Database

_SEARCHED = "warc_files_searched_for_full_text"


@dataclass(frozen=True, slots=True)
class Filled:
    filled: int
    lacking: int
    """Those that no WARC record could fill. Their pages are queued again."""


def fill_full_text(
    database: Database, folder: DataFolder, options: Options, max_body_bytes: int = DOWNLOAD_MAXSIZE
) -> Filled:
    """Changes `text` and `references` alone. Outside a transaction, a kill keeps what is done."""
    corrections = Corrections(database)
    if not (lacking := corrections.count_without_full_text()):
        return Filled(0, 0)
    from moluch_crawler.reparse.archives import read_all, warc_files

    # One article whose page has gone must not cost a pass over every file at every start.
    searched = facts.recall(database, _SEARCHED) or {}
    files = {file.path: file for file in warc_files(folder.warc_folder)}
    unsearched = [file for file in files.values() if searched.get(file.path.name) != file.size]
    filled = 0
    registry, options = registry_of(database, {}), replace(options, full_text=True)
    with closing(read_all(unsearched, registry, options, max_body_bytes)) as batches:
        for batch in batches:
            with database.transaction():
                filled += corrections.add_full_text(
                    {
                        each.key: (each.record, each.sequence)
                        for each in batch.results
                        if each.key and each.record
                    }
                )
                if batch.span.end == (size := files[batch.span.path].size):
                    facts.remember(database, _SEARCHED, searched := searched | {batch.span.path.name: size})
            if filled == lacking:
                break
    return Filled(filled, corrections.requeue_without_full_text())
