"""Holds what the page's requests share: the catalog, the running jobs, and the time of the last visit."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Lock, Thread

from scrapy.settings import BaseSettings, Settings
from scrapy.spiderloader import get_spider_loader

from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.record import Record
from moluch_crawler.spiders.moluch import MoluchSpider
from moluch_crawler.store.crawls import load_state, save_state
from moluch_crawler.store.database import Database, NoCollection
from moluch_crawler.store.lock import locked, open_for_writing
from moluch_crawler.store.search.catalog import Catalog
from moluch_crawler.store.sources import ANY_JOURNAL, Source, read_activity
from moluch_crawler.tools.browse.jobs import Job, Step
from moluch_crawler.tools.browse.messages import Refusal
from moluch_crawler.tools.download import PDF, TEXT, PaperFolder
from moluch_crawler.tools.processes import typed_settings
from moluch_crawler.utils.files import DataFolder
from moluch_crawler.utils.text import dictionary
from moluch_crawler.utils.urls import parse_url

_MAX_READ_IN_A_REQUEST = 3_000
_LAST_VISIT = "last_visit"
_SECONDS_BETWEEN_VISITS = 3_600
_SECONDS_BETWEEN_SAVES = 60


class Preparing(Exception):
    """The catalog is reading many articles, and cannot be used until it has them all."""

    def __init__(self, progress: float) -> None:
        self.progress = progress


@dataclass
class Harvest:
    """Holds the page's latest crawl, with the number of articles that the collection had before it."""

    job: Job
    articles_before: int
    pasted_url: str
    """If the crawl gives nothing, the form offers this again for correcting."""


@dataclass
class Papers:
    """Holds the page's latest download, with the articles that it is for."""

    job: Job
    records: Sequence[Record]
    folder: Path

    def files(self) -> list[tuple[Record, Path | None]]:
        """Return each article with its file, or with None if it has none yet."""
        folder = PaperFolder(self.folder)
        paths = (
            [self.folder / (folder.name_for(each) + end) for end in (PDF, TEXT)] for each in self.records
        )
        return [
            (each, next(filter(Path.exists, own), None))
            for each, own in zip(self.records, paths, strict=True)
        ]


class Library:
    """Represents one collection for as long as its page is served. Any thread may call its methods."""

    def __init__(self, settings: Settings, moluch_url: str | None = None) -> None:
        """Open the collection, creating it if there is none."""
        if not (url := parse_url(MoluchSpider.start_urls[0] if moluch_url is None else moluch_url)):
            raise WrongUsage(
                f"--moluch-url {moluch_url!r} is not a URL. Write it like https://moluch.ru/archive/"
            )
        self.moluch_url = url
        self.folder = DataFolder.from_settings(settings)
        self.spiders = get_spider_loader(settings).list()
        self.harvest: Harvest | None = None
        self.papers: Papers | None = None
        typed = typed_settings(settings)
        self._options = [
            f"--set={name}={_as_typed(settings, name)}" for name in typed if name != "MOLUCH_DATABASE"
        ]
        # Other users of the machine can read a command line, and the database's URL may have a password.
        self._environment = {
            "MOLUCH_DATA_DIR": str(self.folder.path),
            "MOLUCH_DATABASE": self.folder.database,
        }
        try:
            self.open().close()
        except NoCollection:
            with open_for_writing(self.folder):
                pass
        with self.open() as database:
            self.last_visit: float = load_state(database, _LAST_VISIT) or time.time()
        self._seen_at = self._saved_at = 0.0
        self._jobs_lock, self._catalog_lock = Lock(), Lock()
        self._catalog_file = self.folder.path / "catalog.npz"
        self._catalog = Catalog.load(self._catalog_file)
        self._is_catalog_saved = True
        self._reader: Thread | None = None
        dictionary()

    def open(self) -> Database:
        return Database(self.folder.database)

    def close(self) -> None:
        """Stop the jobs, and save what the next start needs."""
        jobs = [each.job for each in (self.harvest, self.papers) if each]
        for job in jobs:
            job.stop()
        for job in jobs:
            job.wait()
        if self._seen_at:
            self._save_visit()
        with self._catalog_lock:
            if not (self._reader and self._reader.is_alive()):
                self._save_catalog()

    def note_visit(self) -> None:
        """Record that the user is looking at the articles. After a long pause, that begins another visit."""
        now = time.time()
        if self._seen_at and now - self._seen_at > _SECONDS_BETWEEN_VISITS:
            self.last_visit = self._seen_at
        self._seen_at = now
        if now - self._saved_at > _SECONDS_BETWEEN_SAVES:
            self._saved_at = now
            # Reading must not wait for a writer that holds the database.
            Thread(target=self._save_visit, daemon=True).start()

    def _save_visit(self) -> None:
        with suppress(MoluchError), self.open() as database:
            save_state(database, _LAST_VISIT, self._seen_at)

    @contextmanager
    def catalog(self, database: Database) -> Iterator[Catalog]:
        """Lend the catalog, up to date, or raise Preparing while a thread reads many articles into it."""
        with self._catalog_lock:
            if self._reader and self._reader.is_alive():
                raise Preparing(self._catalog.progress)
            if unread := self._catalog.unread(database):
                self._is_catalog_saved = False
            if len(unread) > _MAX_READ_IN_A_REQUEST:
                self._reader = Thread(target=self._read, args=[unread], daemon=True)
                self._reader.start()
                raise Preparing(0)
            self._catalog.read(database, unread)
            yield self._catalog

    def _read(self, ids: list[int]) -> None:
        # The next request meets the same error, and shows it.
        with suppress(MoluchError), self.open() as database:
            self._catalog.read(database, ids)
            self._save_catalog()

    def _save_catalog(self) -> None:
        if not self._is_catalog_saved:
            # Without the file, the next start only takes longer.
            with suppress(MoluchError):
                self._catalog.save(self._catalog_file)
            self._is_catalog_saved = True

    def update(self, database: Database, sources: Sequence[Source], further: dict[str, str]) -> None:
        """Resume or update the sources, with `further` arguments. Journals with the same arguments share one crawl."""
        steps = []
        journals: defaultdict[tuple[tuple[str, str], ...], list[str]] = defaultdict(list)
        for source in sources:
            if source.spider == ANY_JOURNAL:
                journals[tuple(source.arguments.items())] += source.urls
            else:
                steps.append(Step.crawl(source.spider, source.urls, source.arguments | further))
        together = [
            Step.crawl(ANY_JOURNAL, urls, dict(arguments) | further) for arguments, urls in journals.items()
        ]
        self.crawl(database, together + steps)

    def crawl(self, database: Database, steps: Sequence[Step], pasted_url: str = "") -> None:
        """Start the crawls, unless one is running in this folder."""
        with self._jobs_lock:
            if self.harvest and self.harvest.job.is_running:
                raise Refusal("crawl_is_running", 409)
            try:
                with locked(self.folder.path):
                    before = read_activity(database).articles
            except MoluchError as error:
                raise Refusal("folder_is_busy", 409, str(error)) from None
            self.harvest = Harvest(Job(steps, self._options, self._environment), before, pasted_url)

    def download(self, records: Sequence[Record]) -> None:
        """Start fetching the articles' papers, unless a download is running."""
        with self._jobs_lock:
            if self.papers and self.papers.job.is_running:
                raise Refusal("download_is_running", 409)
            folder = self.folder.path / "papers"
            folder.mkdir(parents=True, exist_ok=True)
            step = Step.download(folder, [each["url"] for each in records])
            self.papers = Papers(Job([step], self._options, self._environment), records, folder)


def _as_typed(settings: Settings, name: str) -> str:
    """Return a setting as text. Scrapy has already merged one that is a dictionary with its default."""
    value = settings[name]
    return json.dumps(dict(value)) if isinstance(value, BaseSettings) else str(value)
