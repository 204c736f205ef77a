"""`scrapy export`: checks where and how to write, then streams a collection there."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import Any

from scrapy.settings import Settings

from moluch_crawler.errors import WrongUsage
from moluch_crawler.exporters.csv import parse_delimiter
from moluch_crawler.exporters.files import write_file
from moluch_crawler.exporters.paper import write_folder
from moluch_crawler.files.atomic import has_content
from moluch_crawler.files.folder import DataFolder, typed_path
from moluch_crawler.files.formats import FEED_EXPORTERS, FORMATS, Format, format_for
from moluch_crawler.store.fetched import PAGE_FIELDS
from moluch_crawler.store.location import Location
from moluch_crawler.terminal.console import say

STDOUT = "-"
_BINARY = ("xlsx", "docx", "parquet")
_BESIDE_SQLITE = ("", "-wal", "-shm", "-journal")


class Export:
    """Making one raises for a wrong target, format or setting, before anything is read or written."""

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
        if self._format is None:
            assert self._path
            if self._fields:
                say(
                    "The paper's folder holds whole records, whatever FEED_EXPORT_FIELDS says.",
                    logging.WARNING,
                )
            return write_folder(self._path, rows)
        if self._fields:
            rows = _noting_absent(self._fields, rows)
        exporter = self._format.exporter_class()
        if self._path:
            rows = iter(rows)
            first = list(islice(rows, 1))
            if not first and has_content(self._path):
                say(
                    f"{self._path} is left as it was, as there is nothing to put in its place.",
                    logging.WARNING,
                )
                return 0
            return write_file(self._path, chain(first, rows), exporter, **self._options)
        # Whole or not at all, as for a file. Besides, an exporter would take `>> old.csv` for its own.
        with TemporaryDirectory(prefix="moluch-") as folder:
            draft = Path(folder, "export")
            written = write_file(draft, rows, exporter, **self._options)
            with draft.open("rb") as file:
                copyfileobj(file, sys.stdout.buffer)
        return written

    def _choose_format(self, target: str, name: str) -> Format | None:
        """None for the paper's folder."""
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
        promised = self._path and self._path.suffix.lower().lstrip(".")
        if chosen.name == "gost" and promised == "docx":
            return format_for(target)
        if promised in _BINARY and promised != chosen.name:
            say(
                f"The file gets the format {chosen.name}, and a program that opens .{promised} will refuse it. "
                "Leave out --format, or give the name another ending.",
                logging.WARNING,
            )
        if not self._path and chosen.name in _BINARY and sys.stdout.isatty():
            raise WrongUsage(
                f"A terminal cannot show {chosen.name}. Name a file, such as articles{chosen.ending}"
            )
        return chosen

    def _table_format(self, target: str) -> Format:
        with suppress(WrongUsage):
            if (chosen := format_for(target, None if self._path else "jsonl")).any_rows:
                return chosen
        endings = ", ".join(each.ending for each in FORMATS if each.any_rows and each.ending)
        raise WrongUsage(f"The pages are a table. End the file's name with one of {endings}.")

    def _exporter_options(self) -> dict[str, Any]:
        options = {
            # Named even by default, as a table with no rows would get an article's columns.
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
            raise WrongUsage("FEED_EXPORT_INDENT is no number. Give the spaces to indent JSON by.") from None


def _noting_absent(fields: Iterable[str], rows: Iterable[Mapping[str, Any]]) -> Iterator[Mapping[str, Any]]:
    """A misspelt field would be an empty column, and no more."""
    absent, row = list(fields), None
    for row in rows:
        absent = [name for name in absent if name not in row]
        yield row
    if absent and row:
        say(
            f"No row has the field {', '.join(absent)}, which FEED_EXPORT_FIELDS names. "
            f"The fields are: {', '.join(row)}.",
            logging.WARNING,
        )


def refuse_own_file(path: Path, folder: DataFolder) -> None:
    databases = {DataFolder.at(folder.path).database, Location.parse(folder.database).file}
    own = [Path(f"{file}{ending}") for file in databases if file for ending in _BESIDE_SQLITE]
    own += [folder.path / ".lock", folder.articles_file]
    is_warc = Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder.warc_folder))
    if is_warc or any(is_same_file(path, file) for file in own):
        note = " It already holds every stored article." if is_same_file(path, folder.articles_file) else ""
        raise WrongUsage(
            f"{path} belongs to the collection, and writing there would break it.{note} Name another file."
        )


def is_same_file(one: Path, other: Path) -> bool:
    """Also through links, and on a disk that ignores case."""
    with suppress(OSError):
        return one.samefile(other)
    return os.path.realpath(one) == os.path.realpath(other)
