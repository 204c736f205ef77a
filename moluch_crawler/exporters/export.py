"""The work of `scrapy export`: it checks the target and the format, then streams the records there."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote

from scrapy.settings import Settings

from moluch_crawler.errors import WrongUsage
from moluch_crawler.exporters.base import UniqueNames, digest
from moluch_crawler.exporters.files import write_file
from moluch_crawler.exporters.text_formats import parse_delimiter
from moluch_crawler.store.connection import Location
from moluch_crawler.store.identity import place_in_archive
from moluch_crawler.store.visits import PAGE_FIELDS
from moluch_crawler.utils.console import warn
from moluch_crawler.utils.files import DataFolder, explaining_errors, has_content, replacing, typed_path
from moluch_crawler.utils.formats import FEED_EXPORTERS, FORMATS, Format, format_for
from moluch_crawler.utils.text import ascii_words
from moluch_crawler.utils.values import json_line

STDOUT = "-"
_BINARY = ("xlsx", "docx", "parquet")
_SQLITE_SUFFIXES = ("", "-wal", "-shm", "-journal")

_MAX_URL_IN_FILE_NAME = 80  # Leaves room for the folder within the 260 characters of a path on Windows.


class Export:
    """One run of `scrapy export`.

    The constructor raises for a wrong target, format or setting, before anything is read or written.
    """

    has_kept_old_file = False
    """Whether there was nothing to write, so that an existing file was left as it was."""

    def __init__(
        self, target: str, format_name: str | None, settings: Settings, style: str | None = None
    ) -> None:
        name = (format_name or "").lower()
        if not target.strip():
            raise WrongUsage("Name the file to write, such as articles.xlsx, or - for standard output.")
        self._path = None if target == STDOUT else typed_path(target)
        self.place = str(self._path or "standard output")
        self.is_of_pages = name == "pages"
        self._settings = settings
        self._format = self._choose_format(target, name)
        if self._path:
            refuse_own_file(self._path, DataFolder.from_settings(settings))
        self._fields = settings.getdictorlist("FEED_EXPORT_FIELDS") or None
        self._options: dict[str, Any] = self._exporter_options() | self._style_option(style)

    def write(self, rows: Iterable[Mapping[str, Any]]) -> int:
        """Write the rows to the target, and return their number."""
        if self._format is None:
            assert self._path
            if self._fields:
                warn("--format paper ignores FEED_EXPORT_FIELDS, and writes whole records.")
            return write_folder(self._path, rows)
        if self._fields:
            rows = _warning_of_absent_fields(self._fields, rows)
        exporter = self._format.exporter_class()
        if self._path:
            rows = iter(rows)
            first = list(islice(rows, 1))
            if not first and has_content(self._path):
                warn(f"{self._path} is left as it was, as there is nothing to put in its place.")
                self.has_kept_old_file = True
                return 0
            return write_file(self._path, chain(first, rows), exporter, **self._options)
        # A temporary file keeps a failed export from printing a part. It also keeps the exporter from
        # treating `>> old.csv` as a file that it appends to.
        with explaining_errors("a temporary file"):
            scratch = TemporaryDirectory(prefix="moluch-")
        with scratch as folder:
            draft = Path(folder, "export")
            written = write_file(draft, rows, exporter, **self._options)
            with draft.open("rb") as file:
                copyfileobj(file, sys.stdout.buffer)
        return written

    def _choose_format(self, target: str, name: str) -> Format | None:
        """Return the format that `--format` or the target's ending names, or None for `--format paper`."""
        if name == "paper":
            if not self._path:
                raise WrongUsage("The paper format is a folder of files. Name the folder.")
            return None
        if name and name not in FEED_EXPORTERS and not self.is_of_pages:
            names = ", ".join([*(each.name for each in FORMATS), "paper", "pages"])
            raise WrongUsage(f"There is no format {name!r}. Choose one of: {names}.")
        chosen = (
            self._table_format(target)
            if self.is_of_pages
            else format_for(target, name or (None if self._path else "jsonl"))
        )
        chosen.check_installed()
        ending = self._path and self._path.suffix.lower().lstrip(".")
        if chosen.name == "gost" and ending == "docx":
            return format_for(target)
        if ending in _BINARY and ending != chosen.name:
            warn(
                f"The file gets the format {chosen.name}, and a program that opens .{ending} will refuse it. "
                "Leave out --format, or give the name another ending."
            )
        if not self._path and chosen.name in _BINARY and sys.stdout.isatty():
            raise WrongUsage(
                f"A terminal cannot show {chosen.name}. Name a file, such as articles{chosen.ending}"
            )
        return chosen

    def _table_format(self, target: str) -> Format:
        """Return the format for the table of pages, which the target's ending names."""
        with suppress(WrongUsage):
            if (chosen := format_for(target, None if self._path else "jsonl")).any_rows:
                return chosen
        endings = ", ".join(each.ending for each in FORMATS if each.any_rows and each.ending)
        raise WrongUsage(f"The pages are a table. End the file's name with one of {endings}.")

    def _exporter_options(self) -> dict[str, Any]:
        options = {
            # The fields of pages are always named, or an empty table would get an article's columns.
            "fields_to_export": self._fields or (PAGE_FIELDS if self.is_of_pages else None),
            "encoding": self._settings["FEED_EXPORT_ENCODING"],
            "indent": self._indent(),
        }
        if self._format and self._format.name == "csv":
            options["delimiter"] = parse_delimiter(self._settings["MOLUCH_CSV_DELIMITER"])
        return options

    def _style_option(self, style: str | None) -> dict[str, str]:
        if style is None:
            return {}
        from moluch_crawler.exporters.gost import GostExporter, style_named

        if not self._format or not issubclass(self._format.exporter_class(), GostExporter):
            raise WrongUsage("--style is for a bibliography. Name a .docx file, or add --format gost.")
        style_named(style)
        return {"style": style}

    def _indent(self) -> int:
        try:
            return self._settings.getint("FEED_EXPORT_INDENT") if self._settings["FEED_EXPORT_INDENT"] else 0
        except ValueError:
            raise WrongUsage("FEED_EXPORT_INDENT must be a number: the spaces to indent JSON by.") from None


def _warning_of_absent_fields(
    fields: Iterable[str], rows: Iterable[Mapping[str, Any]]
) -> Iterator[Mapping[str, Any]]:
    """Pass the rows through, then warn of each field that none had, as it is probably misspelt."""
    absent, row = list(fields), None
    for row in rows:
        absent = [name for name in absent if name not in row]
        yield row
    if absent and row:
        warn(
            f"No row has the field {', '.join(absent)}, which FEED_EXPORT_FIELDS names. "
            f"The fields are: {', '.join(row)}."
        )


def refuse_own_file(path: Path, folder: DataFolder) -> None:
    """Raise if the path is one of the collection's own files."""
    databases = {DataFolder.at(folder.path).database, Location.parse(folder.database).file}
    own = [Path(f"{file}{ending}") for file in databases if file for ending in _SQLITE_SUFFIXES]
    own += [folder.path / ".lock", folder.articles_file]
    is_warc = Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder.warc_folder))
    if is_warc or any(is_same_file(path, file) for file in own):
        note = " It already holds every stored article." if is_same_file(path, folder.articles_file) else ""
        raise WrongUsage(
            f"{path} belongs to the collection, and writing there would break it.{note} Name another file."
        )


def is_same_file(one: Path, other: Path) -> bool:
    """Whether two paths name one file, also through links and on a disk that ignores case."""
    with suppress(OSError):
        return one.samefile(other)
    return os.path.realpath(one) == os.path.realpath(other)


def write_folder(path: str | os.PathLike[str], records: Iterable[Mapping[str, Any]]) -> int:
    """Write a JSON file for each record, as the paper's own crawler does, and return their number.

    Other files in the folder stay.
    """
    folder = Path(path)
    with explaining_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
    names = UniqueNames()
    written = 0
    for record in records:
        with replacing(folder / f"{names.claim(_paper_file_stem(record))}_.txt", sync=False) as file:
            file.write(json_line(record))
        written += 1
    return written


def _paper_file_stem(record: Mapping[str, Any]) -> str:
    """Return a name made of the year and the URL's path, such as 2016_archive_133_37263.

    The URLs of other sites than moluch.ru are cut short, so a hash is added to them.
    """
    year = record["year"] if isinstance(record.get("year"), int) else "undated"
    if place := place_in_archive(record):
        return f"{year}_archive_{place[0]}_{place[1]}"
    url = record.get("url") or ""
    url_words = "_".join(ascii_words(unquote(url.split("://", 1)[-1])))
    return f"{year}_{url_words[:_MAX_URL_IN_FILE_NAME]}_{digest(url)}"
