"""Writes items to one feed, as Scrapy's feed options say, a batch at a time.

Scrapy's own loop expects items to come one by one. With all of them at once it keeps every batch open, and it only
logs its errors.
"""

import bz2
import gzip
import io
import lzma
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlparse

from itemadapter import ItemAdapter
from scrapy import signals
from scrapy.exporters import BaseItemExporter
from scrapy.extensions.feedexport import (
    BlockingFeedStorage,
    FeedExporter,
    FeedSlot,
    FileFeedStorage,
    GCSFeedStorage,
    S3FeedStorage,
    StdoutFeedStorage,
    apply_uri_params,
)
from scrapy.extensions.postprocessing import Bz2Plugin, GzipPlugin, LZMAPlugin
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.misc import build_from_crawler, load_object

from moluch_crawler.errors import WrongUsage
from moluch_crawler.exporters.appending import Row, RowReader, missing_numbers
from moluch_crawler.exporters.export import is_same_file, refuse_own_file
from moluch_crawler.exporters.files import export_all, keep_if_edited, postprocessed
from moluch_crawler.exporters.reference import ReferenceExporter
from moluch_crawler.exporters.text_formats import CsvExporter, parse_delimiter
from moluch_crawler.scheduler.hooks import CrawlHooks
from moluch_crawler.utils.files import (
    DataFolder,
    explaining_errors,
    has_content,
    is_stream,
    replacing,
    try_out,
)
from moluch_crawler.utils.formats import FEED_EXPORTERS, format_for

_DECOMPRESSORS: dict[type, Callable[..., Any]] = {
    GzipPlugin: gzip.open,
    Bz2Plugin: bz2.open,
    LZMAPlugin: lzma.open,
}
_ANY_TIME = {"time": "%(time)s", "batch_time": "%(batch_time)s"}


class FeedWriter:
    """Checks and writes one entry of FEEDS, with all its batches."""

    def __init__(self, extension: FeedExporter, template: str) -> None:
        self._extension = extension
        self._crawler = crawler = extension.crawler
        assert crawler.spider
        self._spider = crawler.spider
        self._folder = DataFolder.from_settings(crawler.settings)
        self._template = template
        self._filter = extension.filters[template]
        self._options = options = extension.feeds[template]
        if options["format"] == "json" and template.lower().endswith(".csl.json"):
            options["format"] = "csl"
        self._exporter_class = extension.exporters[options["format"]]
        self._plugins = [load_object(plugin) for plugin in options.get("postprocessing") or ()]
        self._batch_size = max(0, int(options["batch_item_count"] or 0)) or None

        self._last_time = datetime.fromtimestamp(0, UTC)
        self._first = self._batch(1)
        self.name = _name_of(self._first)
        self.stable_name = _name_of(self._batch(1, **_ANY_TIME)) if "time)" in template else self.name
        """This name has no time in it, so a later run can find the items that this one left pending."""
        self.has_fixed_name = self.name == self.stable_name
        path = _path_of(self._first)
        self.is_file = bool(path)
        self.is_articles_file = bool(path and is_same_file(path, self._folder.articles_file))
        self._knows_columns = isinstance(self._spider, CrawlHooks) or bool(options["fields"])
        """The columns of an ordinary spider are known only from its first item."""
        self.batches = 0
        self.filtered_out = 0
        self.left_as_it_was = False
        """This says that `write` had no item, and so did not replace the old file."""

    @property
    def overwrites(self) -> bool:
        """Return whether the old file is replaced. An upload does that by default, and a bucket always does."""
        storage = self._first.storage
        return isinstance(storage, S3FeedStorage | GCSFeedStorage) or bool(
            self._options.get("overwrite", isinstance(storage, BlockingFeedStorage))
        )

    @property
    def may_have_content(self) -> bool:
        """Return whether the target may hold something already. A remote file always may."""
        path = _path_of(self._first)
        return has_content(path) if path else not isinstance(self._first.storage, StdoutFeedStorage)

    @property
    def can_be_read(self) -> bool:
        """Return whether the feed is a file with a fixed name, from which we can tell what it holds."""
        path = _path_of(self._first)
        return bool(
            path
            and self.has_fixed_name
            and self._has_our_exporter
            and format_for(path, self._options["format"]).appendable
            and _DECOMPRESSORS.keys() >= set(self._plugins)
            and self._options.get("lzma_format") != lzma.FORMAT_RAW
            and not is_stream(path)
        )

    @property
    def is_new(self) -> bool:
        """Return whether the feed has a fixed name, and is known to hold nothing. A remote file may hold anything."""
        if isinstance(storage := self._first.storage, StdoutFeedStorage):
            return not _has_content(storage.open(self._spider))
        path = _path_of(self._first)
        return bool(path and self.has_fixed_name and not (path.is_file() and path.stat().st_size))

    @property
    def _has_our_exporter(self) -> bool:
        return f"{self._exporter_class.__module__}.{self._exporter_class.__name__}" in FEED_EXPORTERS.values()

    def check(self) -> None:
        """Raise now what `write` would raise, as far as that can be known with nothing sent or changed."""
        slot, path = self._first, _path_of(self._first)
        if self.is_articles_file:
            return
        self._check_target(slot)
        temp_folder = self._crawler.settings["FEED_TEMPDIR"]
        if isinstance(slot.storage, BlockingFeedStorage) and temp_folder and not Path(temp_folder).is_dir():
            raise WrongUsage(f"FEED_TEMPDIR={temp_folder} is not a folder. Create it, or name another.")
        # A user's own exporter may do more than write, so it is not tried out.
        if self._has_our_exporter:
            if path and self._is_plain(path):
                try_out(path, lambda file: export_all(self._exporter(file), ()), append=not self.overwrites)
            else:
                export_all(self._exporter(io.BytesIO()), ())

    async def write(self, items: Iterable[tuple[int, Any]]) -> int:
        """Write the numbered items that the filter accepts, and return how many."""
        return await self._write(item for _, item in self._accepted(items))

    async def write_missing(self, stored: Callable[[], Iterable[tuple[int, Any]]], at_most: int) -> int:
        """Write those of the `at_most` items that no file of the feed holds, and return how many."""
        if not (files := list(self._old_files(at_most))):
            return await self.write(stored())
        self._knows_columns, knew_columns = True, self._knows_columns
        reader = RowReader(format_for(files[0], self._options["format"]).name, self._exporter_options())

        def row_of(item: Any) -> Row:
            export_all(self._exporter(file := io.BytesIO()), [item])
            file.seek(0)
            return next(reader.rows(file), {})

        old = (row for path in files for row in self._rows_in(path, reader))
        numbers = missing_numbers(self._accepted(stored()), old, row_of, is_table=reader.format == "csv")
        self._knows_columns = knew_columns
        return await self._write(item for number, item in (stored() if numbers else ()) if number in numbers)

    def _old_files(self, most_items: int) -> Iterator[Path]:
        """Yield the file of each batch that an earlier run wrote, even if one in between was deleted."""
        batch_id, previous = 1, None
        while (path := _path_of(self._batch(batch_id))) and path != previous:
            if has_content(path):
                yield path
            elif batch_id * (self._batch_size or most_items) >= most_items:
                return
            batch_id, previous = batch_id + 1, path

    def _rows_in(self, path: Path, reader: RowReader) -> Iterator[Row]:
        with ExitStack() as stack:
            file = stack.enter_context(path.open("rb"))
            for plugin in reversed(self._plugins):
                file = stack.enter_context(_DECOMPRESSORS[plugin](file))
            yield from reader.rows(file)

    async def _write(self, accepted: Iterator[Any]) -> int:
        """Store and close each batch before the next begins."""
        count = 0
        for first in accepted:
            self._knows_columns = True
            slot = self._batch(self.batches + 1) if self.batches else self._first
            await self._store(slot, islice(chain([first], accepted), self._batch_size))
            count += slot.itemcount
        self.left_as_it_was = not count and self.overwrites and self.may_have_content
        if not count and self._options["store_empty"] and not self.left_as_it_was:
            await self._store(self._first, ())
        return count

    def _accepted(self, items: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
        is_bibliography = issubclass(self._exporter_class, ReferenceExporter)
        for number, item in items:
            if self._filter.accepts(item) and (not is_bibliography or ItemAdapter(item).get("title")):
                yield number, item
            else:
                self.filtered_out += 1

    async def _store(self, slot: FeedSlot, items: Iterable[Any]) -> None:
        outcome = "failed"
        try:
            self._check_target(slot)
            if type(slot.storage) is FileFeedStorage and (path := _path_of(slot)):
                with replacing(path, append=not self.overwrites, before_replace=keep_if_edited) as file:
                    self._export(slot, file, items, is_plain=self._is_plain(path))
            else:
                stream = slot.storage.open(self._spider)
                self._export(slot, stream, items, is_plain=False)
                if isinstance(slot.storage, StdoutFeedStorage):
                    with explaining_errors("standard output"):
                        stream.flush()
                await ensure_awaitable(slot.storage.store(stream))
            outcome = "success"
            self.batches += 1
        finally:
            self._crawler.stats.inc_value(f"feedexport/{outcome}_count/{type(slot.storage).__name__}")
            await self._crawler.signals.send_catch_log_async(signals.feed_slot_closed, slot=slot)

    def _export(self, slot: FeedSlot, file: IO[bytes], items: Iterable[Any], *, is_plain: bool) -> None:
        slot.file = file
        if is_plain:
            slot.exporter = self._exporter(file)
            slot.itemcount = export_all(slot.exporter, items)
            return
        at_start = not _has_content(file)
        with postprocessed(file, self._plugins, self._options) as output:
            slot.exporter = self._exporter(output, at_start=at_start)
            slot.itemcount = export_all(slot.exporter, items)

    def _is_plain(self, path: Path) -> bool:
        """Return whether an exporter can read what the file holds, and carry on from there."""
        with explaining_errors(path):
            return not self._plugins and not is_stream(path)

    def _exporter(self, file: Any, *, at_start: bool = True) -> BaseItemExporter:
        return build_from_crawler(
            self._exporter_class, self._crawler, file, **self._exporter_options(at_start)
        )

    def _exporter_options(self, at_start: bool = True) -> dict[str, Any]:
        options, user_kwargs = self._options, self._options["item_export_kwargs"]
        kwargs = {
            "fields_to_export": options["fields"],
            "encoding": options["encoding"],
            "indent": options["indent"],
        }
        if issubclass(self._exporter_class, CsvExporter):
            kwargs["byte_order_mark"] = at_start and self._knows_columns
            kwargs["include_headers_line"] = self._knows_columns
            if "dialect" not in user_kwargs:
                kwargs["delimiter"] = parse_delimiter(self._crawler.settings["MOLUCH_CSV_DELIMITER"])
        return {**kwargs, **user_kwargs}

    def _check_target(self, slot: FeedSlot) -> None:
        if not (path := _path_of(slot)):
            return
        refuse_own_file(path, self._folder)
        if not _can_be_written(path):
            raise WrongUsage(
                f"The feed {path} cannot be written there. Name a file in a folder that you can write to."
            )
        appends = not self.overwrites and has_content(path)
        if appends and slot.format in FEED_EXPORTERS and not format_for(path, slot.format).appendable:
            raise WrongUsage(
                f"-o would append to {path}, and that would break a {slot.format} file. "
                "Use -O to rewrite it with every article, or -o with a .jsonl or .csv file."
            )

    def _batch(self, batch_id: int, **fixed: str) -> FeedSlot:
        """Return the slot of one batch, which is what the `feed_slot_closed` signal passes on."""
        uri, storages = self._uri(self._parameters(batch_id) | fixed), self._extension.storages
        storage_class = storages.get(urlparse(uri).scheme) or storages["file"]
        return FeedSlot(
            storage=build_from_crawler(storage_class, self._crawler, uri, feed_options=self._options),
            uri=uri,
            format=self._options["format"],
            store_empty=self._options["store_empty"],
            batch_id=batch_id,
            uri_template=self._template,
            filter=self._filter,
            feed_options=self._options,
            spider=self._spider,
            exporters=self._extension.exporters,
            settings=self._crawler.settings,
            crawler=self._crawler,
        )

    def _parameters(self, batch_id: int) -> dict[str, Any]:
        """Return the values for the placeholders in the feed's URI."""
        spider = self._spider
        # The time never repeats, so that a coarse clock cannot give two batches one name.
        now = self._last_time = max(datetime.now(UTC), self._last_time + timedelta(microseconds=1))
        parameters: dict[str, Any] = {
            **{name: getattr(spider, name) for name in dir(spider)},
            **getattr(spider, "typed_arguments", {}),
            "time": now.isoformat(timespec="seconds").replace(":", "-"),
            "batch_time": now.isoformat().replace(":", "-"),
            "batch_id": batch_id,
        }
        function = self._options["uri_params"]
        changed = load_object(function)(parameters, spider) if function else None
        return parameters if changed is None else changed

    def _uri(self, parameters: dict[str, Any]) -> str:
        try:
            return apply_uri_params(self._template, parameters)
        except KeyError as error:
            raise WrongUsage(
                f"The feed {_without_password(self._template)} has no value for %({error.args[0]})s. Use name, "
                "time, batch_id, batch_time, or an argument that is given with -a."
            ) from None


def _path_of(slot: FeedSlot) -> Path | None:
    return Path(os.path.abspath(slot.storage.path)) if isinstance(slot.storage, FileFeedStorage) else None  # noqa: PTH100


def _can_be_written(path: Path) -> bool:
    """Return whether the path is a writable file, or its nearest existing parent is a writable folder."""
    nearest = next(place for place in (path, *path.parents) if os.path.exists(place))  # noqa: PTH110
    is_of_right_kind = not nearest.is_dir() if nearest == path else nearest.is_dir()
    return is_of_right_kind and os.access(nearest, os.W_OK)


def _name_of(slot: FeedSlot) -> str:
    return str(_path_of(slot) or _without_password(slot.uri))


def _without_password(uri: str) -> str:
    return re.sub(r"//[^/]*@", "//", uri)


def _has_content(file: IO[bytes]) -> bool:
    with suppress(OSError, AttributeError):
        file.flush()
        return os.fstat(file.fileno()).st_size > 0
    return False
