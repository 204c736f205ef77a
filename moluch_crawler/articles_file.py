"""articles.jsonl: one line for each stored article. The database is the truth, and this its live copy."""

import os
import zlib
from io import FileIO
from pathlib import Path

from moluch_crawler.atomic import explaining_errors, replacing
from moluch_crawler.exporters.jsonl import json_line
from moluch_crawler.record import Record
from moluch_crawler.store.articles import Articles

_BLOCK = 2**16


class ArticlesFile:
    def __init__(self, path: Path, articles: Articles) -> None:
        self._path = path
        self._articles = articles
        self._file: FileIO | None = None

    def open(self) -> None:
        with explaining_errors(self._path):
            for draft in self._path.parent.glob(f".{self._path.name}.*.part"):
                draft.unlink()
            if not self._path.exists():
                self.make_current()
            try:
                self._file = FileIO(self._path, "a+")
            except PermissionError:
                # Excel holds it. The crawl need not wait for that: the end brings the file up to date.
                return
            _cut_torn_line(self._file)

    def append(self, record: Record) -> None:
        line = memoryview(json_line(record))
        with explaining_errors(self._path):
            while self._file and line:
                line = line[self._file.write(line) :]

    def close(self) -> None:
        if self._file:
            with explaining_errors(self._path), self._file as file:
                self._file = None
                _cut_torn_line(file)
        self.make_current()

    def make_current(self) -> None:
        """Rebuilds the file, atomically, unless it holds just the stored articles' lines, in any order."""
        if self._checksum() != self._articles.checksum():
            with replacing(self._path) as file:
                file.writelines(map(json_line, self._articles.as_stored()))

    def _checksum(self) -> tuple[int, int] | None:
        count = total = 0
        try:
            with self._path.open("rb", buffering=2**20) as file:
                for line in file:
                    count += 1
                    total += zlib.crc32(line)
        except OSError:
            return None
        return count, total


def _cut_torn_line(file: FileIO) -> None:
    size = end = file.seek(0, os.SEEK_END)
    while end:
        start = file.seek(max(0, end - _BLOCK))
        if (last_break := file.read(end - start).rfind(b"\n")) >= 0:
            end = start + last_break + 1
            break
        end = start
    if end < size:
        file.truncate(end)
