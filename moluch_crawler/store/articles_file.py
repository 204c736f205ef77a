"""articles.jsonl: one line for each stored article. The database is the truth, and this its live copy.

It may also be the last copy, if the database is lost or is not the one that was meant. Then it is set aside.
"""

import json
import logging
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from io import FileIO
from itertools import count
from pathlib import Path
from typing import Any

from moluch_crawler.record import Record
from moluch_crawler.store.articles import Articles
from moluch_crawler.store.identity import identify
from moluch_crawler.utils.console import say
from moluch_crawler.utils.files import explaining_errors, replacing
from moluch_crawler.utils.keys import is_site_id
from moluch_crawler.utils.values import json_line, utc_now

_BLOCK = 2**16


class ArticlesFile:
    def __init__(self, path: Path, articles: Articles) -> None:
        self._path = path
        self._articles = articles
        self._file: FileIO | None = None
        self._agreed_at_start = False
        self.warning: str | None = None
        """What the user was told, if the file was set aside."""
        if articles.has_stale_checksums():
            articles.mend_checksums()

    def open(self) -> None:
        with explaining_errors(self._path):
            for draft in self._path.parent.glob(f".{self._path.name}.*.part"):
                draft.unlink()
            # If Excel holds it, the crawl need not wait: the end brings the file up to date.
            with suppress(PermissionError):
                self._compare_at_start()
                self._file = FileIO(self._path, "a+")
                _mend_last_line(self._file)

    def append(self, record: Record) -> None:
        line = memoryview(json_line(record))
        with explaining_errors(self._path):
            while self._file and line:
                line = line[self._file.write(line) :]

    def close(self) -> None:
        if self._file:
            with explaining_errors(self._path), self._file as file:
                self._file = None
                _mend_last_line(file)
        self.make_current()

    def make_current(self) -> None:
        """Rebuilds the file, atomically, unless it holds just the stored articles' lines, in any order."""
        with explaining_errors(self._path):
            if (ours := self._checksum()) != self._articles.checksum():
                # If they agreed at the start, all that differs now is this run's corrections.
                if ours and not self._agreed_at_start:
                    self._set_aside_if_it_holds_more()
                self._rebuild()

    def _compare_at_start(self) -> None:
        """A file that merely lags, as after a kill, is not worth a closer look before the end."""
        ours, stored = self._checksum(), self._articles.checksum()
        if ours is None or (ours[0] > stored[0] and self._set_aside_if_it_holds_more()):
            self._rebuild()
            ours = stored
        self._agreed_at_start = ours == stored

    def _rebuild(self) -> None:
        with replacing(self._path) as file:
            file.writelines(map(json_line, self._articles.as_stored()))
        if self._checksum() != self._articles.checksum():
            self._articles.mend_checksums()

    def _set_aside_if_it_holds_more(self) -> bool:
        with self._path.open("rb", buffering=2**20) as file:
            if all(map(StoredLines(self._articles).cover, file)):
                return False
        stem = f"{self._path.stem}-kept-{utc_now()[:10]}"
        names = (self._path.with_stem(stem if number == 1 else f"{stem}-{number}") for number in count(1))
        spare = self._path.rename(next(name for name in names if not os.path.lexists(name)))
        self.warning = (
            f"{self._path} held records that the database lacks, so it is kept as {spare}. "
            "If the collection is in another database, name that in MOLUCH_DATABASE. "
            "What the WARC files hold comes back with `scrapy reparse`, if that has not run yet."
        )
        say(self.warning, logging.WARNING)
        return True

    def _checksum(self) -> tuple[int, int] | None:
        lines = total = 0
        try:
            with self._path.open("rb", buffering=2**20) as file:
                for line in file:
                    lines += 1
                    total += zlib.crc32(line)
        except FileNotFoundError:
            return None
        return lines, total


def _mend_last_line(file: FileIO) -> None:
    """A kill may have torn it, or an editor saved it whole with no line break."""
    size = end = file.seek(0, os.SEEK_END)
    while end:
        start = file.seek(max(0, end - _BLOCK))
        if (last_break := file.read(end - start).rfind(b"\n")) >= 0:
            end = start + last_break + 1
            break
        end = start
    if end < size:
        file.seek(end)
        if is_torn(file.readall()):
            file.truncate(end)
        else:
            file.write(b"\n")


_OPENING = b'{"url"'


class StoredLines:
    def __init__(self, articles: Articles) -> None:
        self._articles = articles
        self._lines: set[int] = set()
        self._marks: set[int] = set()
        for record in articles.as_stored():
            self._lines.add(hash(json_line(record)))
            self._marks.update(_marks_of(record))

    def cover(self, line: bytes) -> bool:
        """True for a stored article, an earlier version of one, and a torn line. False for what cannot be read."""
        if hash(line) in self._lines or is_torn(line):
            return True
        try:
            record = json.loads(line.decode("utf-8-sig"))
            if stored := self._articles.get(self._articles.identify(record).key):
                return not _tells_more(record, stored.record)
            return not self._marks.isdisjoint(_marks_of(record))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return False


def is_torn(line: bytes) -> bool:
    """Whether it is the start of a record, or nothing. A power cut may leave zeros."""
    line = line.strip(b"\0 \t\r\n")
    if not _OPENING.startswith(line[: len(_OPENING)]):
        return False
    try:
        json.JSONDecoder().raw_decode(line.decode(errors="replace"))
    except ValueError:
        return True
    except RecursionError:
        pass
    return False


def _tells_more(record: Mapping[str, Any], stored: Mapping[str, Any]) -> bool:
    """It has the full text or a pipeline's field, or is a correction that the database is too old to know."""
    if record.keys() - stored.keys():
        return True
    is_later = (record.get("fetched_at") or "") > (stored["fetched_at"] or "")
    return is_later and any(stored[name] != value for name, value in record.items() if name != "fetched_at")


def _marks_of(record: Mapping[str, Any]) -> tuple[int, ...]:
    """What stays when an article gets another key, as it gains a DOI or is joined with its copy."""
    if is_site_id(identify(record).key):
        return ()
    return hash(record["url"]), hash((record["title"], record.get("abstract"), *record["authors"]))
