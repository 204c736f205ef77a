"""A real `scrapy crawl journal` in this process."""

from moluch_crawler.spiders.any_journal import AnyJournalSpider
from moluch_crawler.store.database import Database
from moluch_crawler.store.status import read_status
from tests.spiders.web.crawling import seeds_file
from tests.support.commands import read_jsonl
from tests.support.runs import run_spider


class Harvest:
    """A keyword in capitals is a setting, and any other an argument."""

    def __init__(self, folder, server, *paths, **values):
        server.requests.clear()
        urls = [path if "://" in path else server.url + path for path in paths]
        parts = run_spider(AnyJournalSpider, folder / "data", seeds=seeds_file(folder, *urls), **values)
        self.paths, self.problems, self.new = server.paths, parts.problems, parts.stored
        self.corrected = parts.corrected
        self.records = read_jsonl(parts.folder.articles_file)
        with Database(values.get("MOLUCH_DATABASE", parts.folder.database)) as database:
            self.rows = read_status(database).journals
        self.row = self.rows[0]

    @property
    def counts(self):
        return [(row.door, row.stored, row.expected) for row in self.rows]
