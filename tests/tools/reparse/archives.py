"""WARC files made without a crawl, and a look into the collection that they give."""

from dataclasses import dataclass, field
from itertools import count

from sqlalchemy import insert, select

from moluch_crawler.record import Provenance
from moluch_crawler.store.articles import Articles, complete
from moluch_crawler.store.database import Database
from moluch_crawler.store.lock import open_for_writing
from moluch_crawler.store.tables import pages
from moluch_crawler.store.warc.reader import RunInfo
from moluch_crawler.store.warc.writer import Exchange, WarcWriter
from moluch_crawler.utils.files import DataFolder
from tests.support.collections import save
from tests.support.commands import read_jsonl
from tests.testsite import Journal
from tests.testsite.messages import Request

SITE = "http://127.0.0.1"
BOT_CHECK = "<html><title>Проверка браузера</title><body>Подтвердите, что вы не робот.</body></html>".encode()


def day(number):
    return f"2024-01-{number:02}T00:00:00Z"


def answer(url, on, body=b"", status=200, **headers):
    pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
    return Exchange(url, day(on), status, [(b"Content-Length", b"%d" % len(body)), *pairs], body)


@dataclass
class Archive:
    folder: DataFolder
    journal: Journal = field(default_factory=lambda: Journal(issues=2, articles_per_issue=2, shape="small"))
    _numbers: count = field(default_factory=count)

    @property
    def ids(self):
        return list(self.journal.article_ids())

    def url(self, article):
        return SITE + self.journal.path(article)

    def page(self, article, on):
        return answer(self.url(article), on, self.journal(Request(self.journal.path(article))).body)

    def write(self, *exchanges, spider="moluch", full_text=False, years=None):
        """One more file, whose name sorts after those before."""
        drafts = self.folder.path / "drafts"
        self.folder.warc_folder.mkdir(parents=True, exist_ok=True)
        with WarcWriter(drafts, RunInfo(spider=spider, full_text=full_text, years=years)) as writer:
            for exchange in exchanges:
                writer.write(exchange)
        (draft,) = drafts.iterdir()
        return draft.rename(self.folder.warc_folder / f"{next(self._numbers):02}-{spider}-0.warc.gz")

    def store(self, article, on, disagreements=(), **changes):
        """As a crawl with other rules would have."""
        record = self.journal.record(article, SITE) | {"fetched_at": day(on)} | changes
        return self.store_record(record, disagreements)

    def store_record(self, record, disagreements=()):
        with open_for_writing(self.folder) as database:
            save(Articles(database), complete(record), provenance=Provenance(tuple(disagreements)))
        return complete(record)

    def add_page(self, url, state, key=None, kind="article", **values):
        row = {
            "crawl_id": 1,
            "key": key or url,
            "url": url,
            "site": "127.0.0.1",
            "kind": kind,
            "state": state,
        }
        row |= {"via": "link", "listed": True, "rank": 0, "depth": 1, "strikes": 0, "found_at": 1}
        with open_for_writing(self.folder) as database:
            database.change(insert(pages).values(row | values))

    def rows(self, *columns):
        with Database(self.folder.database) as database:
            return [tuple(row) for row in database.rows(select(*columns).order_by(columns[0].table.c.id))]

    def records(self):
        with Database(self.folder.database) as database:
            return list(Articles(database).as_stored())

    def lines(self):
        return read_jsonl(self.folder.articles_file)
