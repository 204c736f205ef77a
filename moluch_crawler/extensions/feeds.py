"""`-o` and `-O`, written from the database when the run ends, so that a second run gives a whole file too."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.feedexport import FeedExporter, FeedSlot, FileFeedStorage, ItemFilter
from scrapy.utils.misc import build_from_crawler
from sqlalchemy import ColumnElement

from moluch_crawler.console import counted
from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.exporters.csv import CsvExporter, parse_delimiter
from moluch_crawler.exporters.files import check_file, write_file
from moluch_crawler.exporters.formats import FEED_EXPORTERS, format_for
from moluch_crawler.items import ArticleItem
from moluch_crawler.record import Record
from moluch_crawler.run import harvests, run_of
from moluch_crawler.store.articles import of_runs

_NOT_APPENDABLE = ("xml",)


class StoredFeedExporter(FeedExporter):
    """Overrides `open_spider`, `item_scraped` and `close_spider`, which Scrapy does not document."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not harvests(crawler):
            return FeedExporter.from_crawler(crawler)  # type: ignore[return-value]
        try:
            return super().from_crawler(crawler)
        except NotConfigured:
            if crawler.settings.getdict("FEEDS"):
                raise WrongUsage(
                    "A feed cannot be written, as the error above says. Correct -o, -O or FEEDS."
                ) from None
            raise

    def __init__(self, crawler: Crawler) -> None:
        """Checks every feed now: a harvest must not end, hours later, in a file that cannot be written."""
        super().__init__(crawler)
        for uri, options in self.feeds.items():
            if options["format"] == "json" and uri.lower().endswith(".csl.json"):
                options["format"] = "csl"
            if options["format"] in FEED_EXPORTERS:
                format_for(uri, options["format"]).check_installed()
            if issubclass(self.exporters[options["format"]], CsvExporter):
                delimiter = parse_delimiter(crawler.settings["MOLUCH_CSV_DELIMITER"])
                options["item_export_kwargs"] = {"delimiter": delimiter} | options["item_export_kwargs"]
        assert crawler.spider
        super().open_spider(crawler.spider)
        for slot in self.slots:
            if path := _path_of(slot):
                _check_target(path, slot)
                if _is_plain(slot):
                    check_file(path, **self._writing_options(slot))

    def open_spider(self, spider: Spider) -> None:
        run = run_of(self.crawler)
        with run.stopping_on_error():
            run.row.owe_feeds(
                [_name_of(slot) for slot in self.slots if not slot.feed_options.get("overwrite")]
            )

    def item_scraped(self, item: Any, spider: Spider) -> None:
        """Nothing is written before the end."""

    async def close_spider(self, spider: Spider) -> None:
        run = run_of(self.crawler)
        for slot in list(self.slots):
            name = _name_of(slot)
            try:
                run.notes.append(f"{name}: {await self._deliver(slot, spider)}.")
            except MoluchError as error:
                run.fail(str(error))
            except Exception as error:
                run.fail(
                    f"The feed {name} was not written: {error!r}. `scrapy export` writes the stored articles."
                )

    async def _deliver(self, slot: FeedSlot, spider: Spider) -> str:
        run, path, name = run_of(self.crawler), _path_of(slot), _name_of(slot)
        if path and path.resolve() == run.folder.articles_file.resolve():
            return "the crawl keeps this file itself, with every stored article"
        if slot.feed_options.get("overwrite"):
            if path and path.exists() and not run.articles.count(run.scope) and not run.site_worked:
                return "left as it was, as there is no article to put in its place"
            count = await self._write(slot, spider, run.scope)
            return f"{counted(count, 'article')}, all that are stored in this crawl's scope"
        owing = run.row.runs_owing(name)
        count = await self._write(slot, spider, of_runs(owing))
        run.row.settle_feed(name, owing)
        which = (
            "this run"
            if len(owing) <= 1
            else "this run, or in one that was killed before it could append them"
        )
        return f"{counted(count, 'article')} appended, those that are new in {which} (-O writes all)"

    async def _write(self, slot: FeedSlot, spider: Spider, condition: ColumnElement[bool]) -> int:
        articles = run_of(self.crawler).articles
        records = _accepted(articles.records(condition), slot.filter)
        if (path := _path_of(slot)) and _is_plain(slot):
            if not slot.store_empty and not articles.count(condition):
                return 0
            return write_file(path, records, **self._writing_options(slot))
        # Standard output, remote storages, batches and post-processing go Scrapy's own way.
        self.slots, count = [slot], 0
        failures = self._storage_failures()
        for record in records:
            super().item_scraped(record, spider)
            count += 1
        await super().close_spider(spider)
        if self._storage_failures() > failures:
            raise MoluchError(f"The feed {_name_of(slot)} could not be stored; the log says why.")
        return count

    def _writing_options(self, slot: FeedSlot) -> dict[str, Any]:
        options = slot.feed_options
        return {
            "exporter_class": partial(build_from_crawler, self.exporters[slot.format], self.crawler),
            "append": not options.get("overwrite"),
            "fields_to_export": options["fields"],
            "encoding": options["encoding"],
            "indent": options["indent"],
            **options["item_export_kwargs"],
        }

    def _storage_failures(self) -> int:
        stats = self.crawler.stats.get_stats()
        return sum(count for name, count in stats.items() if name.startswith("feedexport/failed_count"))


def _path_of(slot: FeedSlot) -> Path | None:
    return Path(os.path.abspath(slot.storage.path)) if isinstance(slot.storage, FileFeedStorage) else None  # noqa: PTH100


def _name_of(slot: FeedSlot) -> str:
    """Without the password that an ftp:// or s3:// address may hold."""
    return str(_path_of(slot) or re.sub(r"//[^/]*@", "//", slot.uri))


def _is_plain(slot: FeedSlot) -> bool:
    return not slot.feed_options["batch_item_count"] and "postprocessing" not in slot.feed_options


def _appends_to_content(path: Path, slot: FeedSlot) -> bool:
    return not slot.feed_options.get("overwrite") and path.is_file() and path.stat().st_size > 0


def _check_target(path: Path, slot: FeedSlot) -> None:
    existing = next(place for place in (path, *path.parents) if place.exists())
    if path.is_dir() or (existing != path and not existing.is_dir()) or not os.access(existing, os.W_OK):
        raise WrongUsage(
            f"The feed {path} cannot be written there. Name a file in a folder that you can write to."
        )
    if not _appends_to_content(path, slot):
        return
    if slot.format in _NOT_APPENDABLE or (
        slot.format in FEED_EXPORTERS and not format_for(path, slot.format).appendable
    ):
        raise WrongUsage(
            f"-o would append to {path}, and that would break a {slot.format} file. "
            "Use -O to write it anew with every article, or -o with a .jsonl or .csv file."
        )


def _accepted(records: Iterator[Record], item_filter: ItemFilter) -> Iterator[Record]:
    if type(item_filter) is ItemFilter and not item_filter.item_classes:
        return records
    return (record for record in records if item_filter.accepts(ArticleItem.of_known_fields(record)))
