"""Keeps articles.jsonl, which has one line for each stored article, in step with the database.

The file is rebuilt from the database when the two differ. If it holds records that the database lacks, as when the
database was lost or the wrong one was named, the old file is first kept under another name.
"""

import json
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Any

from moluch_crawler.store.articles import Articles
from moluch_crawler.store.claims import identify
from moluch_crawler.utils.console import as_warning, warn
from moluch_crawler.utils.files import explaining_errors, replacing, unused_name
from moluch_crawler.utils.keys import is_site_id
from moluch_crawler.utils.values import json_line, utc_now

_BLOCK = 2**16

_RECORD_START = b'{"url"'


class ArticlesFile:
    """Appends to articles.jsonl during a run, and checks it against the database at the start and the end."""

    def __init__(self, path: Path, articles: Articles) -> None:
        self._path = path
        self._articles = articles
        self._file: FileIO | None = None
        self._agreed_at_start = False
        self.warning: str | None = None
        """This is the warning that was printed if the file was set aside."""
        if articles.has_stale_checksums():
            articles.update_checksums()

    def open(self) -> None:
        """Remove unfinished temporary files, check the file, and open it for appending."""
        with explaining_errors(self._path):
            for draft in self._path.parent.glob(f".{self._path.name}.*.part"):
                draft.unlink()
            # If Excel holds it, the crawl need not wait: the end brings the file up to date.
            with suppress(PermissionError):
                self._compare_at_start()
                self._file = FileIO(self._path, "a+")
                _repair_last_line(self._file)

    def append(self, record_line: bytes) -> None:
        """Write one record's line. This does nothing if another program kept the file from being opened."""
        line = memoryview(record_line)
        with explaining_errors(self._path):
            while self._file and line:
                line = line[self._file.write(line) :]

    def close(self) -> None:
        """Close the file and bring it up to date."""
        if self._file:
            with explaining_errors(self._path), self._file as file:
                self._file = None
                _repair_last_line(file)
        self.make_current()

    def make_current(self) -> None:
        """Rebuild the file atomically, unless it holds exactly the stored articles' lines in some order."""
        with explaining_errors(self._path):
            if (ours := self._checksum()) != self._articles.checksum():
                # If they agreed at the start, all that differs now is this run's corrections.
                if ours and not self._agreed_at_start:
                    self._set_aside_if_it_holds_more()
                self._rebuild()

    def _compare_at_start(self) -> None:
        """Rebuild a missing or foreign file now. One that merely lags, as after a kill, can wait until the end."""
        ours, stored = self._checksum(), self._articles.checksum()
        if ours is None or (ours[0] > stored[0] and self._set_aside_if_it_holds_more()):
            self._rebuild()
            ours = stored
        self._agreed_at_start = ours == stored

    def _rebuild(self) -> None:
        with replacing(self._path) as file:
            file.writelines(map(json_line, self._articles.as_stored()))
        if self._checksum() != self._articles.checksum():
            self._articles.update_checksums()

    def _set_aside_if_it_holds_more(self) -> bool:
        with self._path.open("rb", buffering=2**20) as file:
            if all(map(_StoredLines(self._articles).cover, file)):
                return False
        spare = self._path.rename(unused_name(self._path, f"-kept-{utc_now()[:10]}"))
        self.warning = as_warning(
            f"{self._path} held records that the database lacks, so it is kept as {spare}. "
            "If the collection is in another database, name that in MOLUCH_DATABASE. "
            "What the WARC files hold comes back with `scrapy reparse`, if that has not run yet."
        )
        warn(self.warning)
        return True

    def _checksum(self) -> tuple[int, int] | None:
        """Return the number of lines and the sum of their CRCs, or None if there is no file."""
        lines = total = 0
        try:
            with self._path.open("rb", buffering=2**20) as file:
                for line in file:
                    lines += 1
                    total += zlib.crc32(line)
        except FileNotFoundError:
            return None
        return lines, total


class _StoredLines:
    """Tells which lines of articles.jsonl can be dropped without losing anything."""

    def __init__(self, articles: Articles) -> None:
        self._articles = articles
        self._lines: set[int] = set()
        self._fingerprints: set[int] = set()
        for record in articles.as_stored():
            self._lines.add(hash(json_line(record)))
            self._fingerprints.update(_fingerprints(record))

    def cover(self, line: bytes) -> bool:
        """Return whether the line is a stored article, an earlier version of one, or cut short.

        A line that cannot be read is not covered.
        """
        if hash(line) in self._lines or _is_cut_short(line):
            return True
        try:
            record = json.loads(line.decode("utf-8-sig"))
            if stored := self._articles.get(self._articles.identify(record).key):
                return not _holds_more(record, stored.record)
            return not self._fingerprints.isdisjoint(_fingerprints(record))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return False


def _repair_last_line(file: FileIO) -> None:
    """Remove a last line that a kill cut short, or add the line break that an editor left out."""
    size = end = file.seek(0, os.SEEK_END)
    while end:
        start = file.seek(max(0, end - _BLOCK))
        if (last_break := file.read(end - start).rfind(b"\n")) >= 0:
            end = start + last_break + 1
            break
        end = start
    if end < size:
        file.seek(end)
        if _is_cut_short(file.readall()):
            file.truncate(end)
        else:
            file.write(b"\n")


def _is_cut_short(line: bytes) -> bool:
    """Return whether the line is empty or only the start of a record. A power cut may leave zeros in it."""
    line = line.strip(b"\0 \t\r\n")
    if not _RECORD_START.startswith(line[: len(_RECORD_START)]):
        return False
    try:
        json.JSONDecoder().raw_decode(line.decode(errors="replace"))
    except ValueError:
        return True
    except RecursionError:
        pass
    return False


def _holds_more(record: Mapping[str, Any], stored: Mapping[str, Any]) -> bool:
    """Return whether the record has fields that the stored one lacks, or is a later version with other values."""
    if record.keys() - stored.keys():
        return True
    is_later = (record.get("fetched_at") or "") > (stored["fetched_at"] or "")
    return is_later and any(stored[name] != value for name, value in record.items() if name != "fetched_at")


def _fingerprints(record: Mapping[str, Any]) -> tuple[int, ...]:
    """Return hashes that stay the same when an article changes its key by gaining a DOI or merging with a copy."""
    if is_site_id(identify(record).key):
        return ()
    return hash(record["url"]), hash((record["title"], record.get("abstract"), *record["authors"]))
