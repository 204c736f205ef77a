"""Writes the feeds of `-o`, `-O` and FEEDS from the database when the run ends, so that every run's file is whole."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property
from typing import Any, Self

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.feedexport import FeedExporter
from sqlalchemy import true

from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.extensions.feed_writer import FeedWriter
from moluch_crawler.extensions.run import Run, uses_collection
from moluch_crawler.items import ArticleItem
from moluch_crawler.store.articles import of_runs
from moluch_crawler.utils.console import counted
from moluch_crawler.utils.files import explaining_errors
from moluch_crawler.utils.typed_json import unpack

_ADVICE = "Correct -o, -O or FEEDS."
_ALL = ", all that are stored in this crawl's scope"
_RECEIPT = ".feed.written"


class StoredFeedExporter(FeedExporter):
    """Extends Scrapy's feed exporter to write stored items at the end, instead of each item as it is scraped.

    Scrapy still reads the settings, and loads the storages, exporters and filters.
    """

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not uses_collection(crawler):
            return FeedExporter.from_crawler(crawler)  # type: ignore[return-value]
        try:
            return super().from_crawler(crawler)
        except NotConfigured:
            if crawler.settings.getdict("FEEDS") or crawler.settings["FEED_URI"]:
                raise WrongUsage(f"A feed cannot be written, as the error above says. {_ADVICE}") from None
            raise
        except MoluchError:
            raise
        except Exception as error:
            raise WrongUsage(f"A feed cannot be set up: {_cause(error)}. {_ADVICE}") from error

    def __init__(self, crawler: Crawler) -> None:
        """Check every feed now, so that a harvest does not end, hours later, in a file that cannot be written."""
        super().__init__(crawler)
        self._feeds = [FeedWriter(self, template) for template in self.feeds]
        for feed in self._feeds:
            feed.check()

    @cached_property
    def run(self) -> Run:
        """Return the run. It is opened on first use, after the feeds have been checked."""
        return Run.from_crawler(self.crawler)

    def open_spider(self, spider: Spider) -> None:
        """Record the feeds that cannot be read back as pending, so that a later run writes them after a kill."""
        with self.run.stopping_on_error():
            self._store_receipt()
            unreadable = [feed for feed in self._feeds if not (feed.overwrites or feed.can_be_read)]
            self.run.row.mark_feeds_pending([feed.stable_name for feed in unreadable])
            for feed in unreadable:
                if feed.has_fixed_name:
                    self.run.row.mark_pending_since_last_use(feed.name)

    def item_scraped(self, item: Any, spider: Spider) -> None:
        """Do nothing, since the feeds are written at the end."""

    async def close_spider(self, spider: Spider) -> None:
        """Write every feed. One that fails makes the run fail, but does not stop the others."""
        for feed in self._feeds:
            try:
                self.run.notes.append(f"{feed.name}: {await self._write(feed)}.")
            except MoluchError as error:
                self.run.fail(str(error))
            except Exception as error:
                self.run.fail(
                    f"The feed {feed.name} was not written: {_cause(error)}. The articles are stored: "
                    "correct that, and run the same command again."
                )
        await self.crawler.signals.send_catch_log_async(signals.feed_exporter_closed)

    def _stored(
        self, new_in: Sequence[int] | None = None, *, in_scope: bool = True
    ) -> Iterator[tuple[int, Any]]:
        """Yield each item in the crawl's scope with a unique number; with `new_in`, only those new in these runs."""
        is_new = [] if new_in is None else [of_runs(new_in)]
        for number, record in self.run.articles.numbered(
            self.run.hooks.article_scope() if in_scope else true(), *is_new
        ):
            yield number, ArticleItem(record)
        for number, item in self.run.items.own(new_in):
            yield -number, unpack(item)

    async def _write(self, feed: FeedWriter) -> str:
        """Write one feed, and return the summary's description of what was written."""
        if feed.is_articles_file:
            return "the crawl keeps this file itself, with every stored article"
        noun = "item" if self.run.items.count() else "article"
        if feed.overwrites:
            count = await feed.write(self._stored())
            if feed.left_as_it_was:
                return "left as it was, as there is no article to put in its place"
            which = _ALL
        elif feed.can_be_read:
            with self.run.row.appending_alone():
                count = await feed.write_missing(
                    self._stored, self.run.articles.count() + self.run.items.count()
                )
            which = " appended, all in this crawl's scope that it lacked"
        else:
            count, which = await self._write_pending(feed)
        return f"{counted(count, noun)}{which}{_details(feed)}"

    async def _write_pending(self, feed: FeedWriter) -> tuple[int, str]:
        """Write a feed that cannot be read back, going by which runs have not yet appended to it."""
        self._store_receipt()
        with self.run.row.appending_alone() if feed.is_file else nullcontext():
            runs, is_new = self.run.row.runs_pending_for(feed.stable_name), feed.is_new
            items = self._stored(None if is_new else runs, in_scope=feed.has_fixed_name)
            if (
                is_new
                and feed.is_file
                and (others := self.run.row.runs_pending_for(feed.stable_name, of_others=True))
            ):
                # Other workers will append their own.
                left_to_others = {number for number, _ in self._stored(others)}
                items = (each for each in items if each[0] not in left_to_others)
            with self._receipt(feed, runs):
                count = await feed.write(items)
        self._store_receipt()
        which = "this run" if len(runs) <= 1 else "this run, or in an earlier one that did not append them"
        return count, _ALL if is_new else f" appended, those that are new in {which} (-O writes all)"

    @contextmanager
    def _receipt(self, feed: FeedWriter, runs: Sequence[int]) -> Iterator[None]:
        """Record in the data folder that the block wrote the feed. That is a rename, which works on a full disk."""
        receipt = self.run.folder.path / _RECEIPT
        draft = receipt.with_suffix(".draft")
        with explaining_errors(draft):
            draft.write_text(json.dumps([feed.stable_name, runs]), encoding="utf-8")
        try:
            yield
            draft.replace(receipt)
        finally:
            draft.unlink(missing_ok=True)

    def _store_receipt(self) -> None:
        """Move the record of a written feed from the data folder into the database."""
        if (receipt := self.run.folder.path / _RECEIPT).exists():
            # A power cut may have left it empty.
            with suppress(json.JSONDecodeError):
                self.run.row.mark_feed_written(*json.loads(receipt.read_bytes()))
            receipt.unlink()


def _details(feed: FeedWriter) -> str:
    """Return the summary's remarks on filtered items and on batches."""
    text = (
        f", apart from {feed.filtered_out:,} that its filter or its format left out"
        if feed.filtered_out
        else ""
    )
    if not feed.batches:
        return f"{text}; nothing was written, as store_empty is off"
    return f"{text}; this is the first of {feed.batches:,} batches" if feed.batches > 1 else text


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".rstrip(". :")
