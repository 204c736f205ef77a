"""Fills in, from the WARC files, the full text of articles that were stored before it was turned on."""

from contextlib import closing
from dataclasses import dataclass, replace

from moluch_crawler.extensions.run import Run, RunComponent
from moluch_crawler.settings import DOWNLOAD_MAXSIZE
from moluch_crawler.store.crawls import FULL_TEXT, load_state, save_state
from moluch_crawler.store.database import Database
from moluch_crawler.store.options import stored_options, stored_sites
from moluch_crawler.store.reparse import Corrections
from moluch_crawler.store.warc.reader import warc_files
from moluch_crawler.store.warc.writer import repair_files
from moluch_crawler.tools.reparse.readers import Readers
from moluch_crawler.utils.console import counted, say
from moluch_crawler.utils.files import DataFolder

_SEARCHED = "warc_files_searched_for_full_text"


@dataclass(frozen=True, slots=True)
class Filled:
    """Counts the articles that got their full text, and those that still lack it."""

    filled: int
    lacking: int
    """This counts the articles that no WARC record could fill. Their pages are queued again."""


def fill_full_text(database: Database, folder: DataFolder, max_body_bytes: int = DOWNLOAD_MAXSIZE) -> Filled:
    """Fill in `text` and `references` from the WARC files, and change no other field.

    It commits as it goes, so a kill loses nothing that is done.
    """
    corrections = Corrections(database)
    if not (lacking := corrections.count_without_full_text()):
        return Filled(0, 0)
    from moluch_crawler.tools.reparse.archives import read_all

    # One article whose page has gone must not cost a pass over every file at every start.
    searched = load_state(database, _SEARCHED) or {}
    files = {file.path: file for file in warc_files(folder.warc_folder)}
    unsearched = [file for file in files.values() if searched.get(file.path.name) != file.size]
    filled = 0
    sites = stored_sites(database, {})
    options = replace(stored_options(database, sites), full_text=True)
    with closing(Readers(unsearched)) as readers:
        for batch in read_all(unsearched, readers, sites, options, max_body_bytes):
            with database.transaction():
                filled += corrections.add_full_text(
                    {
                        each.key: (each.record, each.sequence)
                        for each in batch.results
                        if each.key and each.record
                    }
                )
                if batch.span.end == (size := files[batch.span.path].size):
                    save_state(database, _SEARCHED, searched := searched | {batch.span.path.name: size})
            if filled == lacking:
                break
    return Filled(filled, corrections.requeue_without_full_text())


class WarcMaintenance(RunComponent):
    """Repairs WARC files that a kill has cut short, and fills in the full text from them once it is turned on."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        repair_files(run.folder.warc_folder)
        if not load_state(run.database, FULL_TEXT):
            return
        text = fill_full_text(run.database, run.folder, run.settings.getint("DOWNLOAD_MAXSIZE"))
        if text.filled:
            say(f"Filled in the full text of {counted(text.filled, 'stored article')} from the WARC files.")
        if text.lacking:
            lacking = counted(text.lacking, "stored article")
            say(f"No WARC file holds {lacking}: those in scope are fetched again.")
