"""What a user of feeds may write, after the examples in Scrapy's docs."""

import json
from pathlib import Path

from scrapy import Item, signals
from scrapy.exporters import JsonLinesItemExporter
from scrapy.extensions.feedexport import BlockingFeedStorage

from moluch_crawler.items import ArticleItem


class Book(Item):
    pass


class Shelver:
    def process_item(self, item):
        return {**item, "shelf": "A" if len(item["title"]) % 2 else "B"}


class OnShelf:
    def __init__(self, feed_options):
        self._shelf = feed_options["shelf"]

    def accepts(self, item):
        return "shelf" in item and item["shelf"] == self._shelf


class Shouting:
    def __init__(self, file, feed_options):
        self._file = file

    def write(self, data):
        return self._file.write(bytes(data).upper())

    def close(self):
        pass


class TitlesExporter(JsonLinesItemExporter):
    @classmethod
    def from_crawler(cls, crawler, file, **options):
        exporter = cls(file, **options)
        exporter.heading = crawler.spider.name
        return exporter

    def start_exporting(self):
        self.file.write(f"{self.heading}\n".encode())

    def export_item(self, item):
        assert isinstance(item, ArticleItem)
        self.file.write(f"{item['title']}\n".encode())


class UnfinishedExporter(JsonLinesItemExporter):
    def finish_exporting(self):
        raise RuntimeError("out of ink")


class Vault(BlockingFeedStorage):
    def __init__(self, uri, *, feed_options=None):
        self._path = Path(uri.removeprefix("vault://"))

    def _store_in_thread(self, file):
        with file:
            file.seek(0)
            self._path.write_bytes(file.read())


def uri_params(params, spider):
    return {**params, "loud_name": spider.name.upper()}


class Witness:
    """Writes down the feeds' signals and statistics."""

    @classmethod
    def from_crawler(cls, crawler):
        witness = cls()
        witness.crawler, witness.slots = crawler, []
        crawler.signals.connect(witness.slot_closed, signals.feed_slot_closed)
        crawler.signals.connect(witness.exporter_closed, signals.feed_exporter_closed)
        return witness

    def slot_closed(self, slot):
        self.slots.append([slot.uri, slot.batch_id, slot.itemcount])

    def exporter_closed(self):
        with Path(self.crawler.settings["WITNESS_FILE"]).open("a", encoding="utf-8") as file:
            print(
                json.dumps({"slots": self.slots, "stats": self.crawler.stats.get_stats()}, default=str),
                file=file,
            )
