"""The export formats, and the choice of one for a file. Imports none of their libraries."""

import os
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from moluch_crawler.errors import ExtraMissing, WrongUsage

if TYPE_CHECKING:
    from scrapy.exporters import BaseItemExporter

_LIBRARY_OF_EXTRA = {"parquet": "pyarrow"}


@dataclass(frozen=True)
class Format:
    name: str
    ending: str | None
    """``None`` where only the name chooses the format."""
    exporter: str
    """The import path of its Scrapy item exporter."""
    appendable: bool = False
    any_rows: bool = False
    """Whether it also serves for rows that are not articles."""
    extra: str | None = None
    aliases: tuple[str, ...] = ()
    """Other names, each of which is an ending too."""

    def check_installed(self) -> None:
        if self.extra and find_spec(_LIBRARY_OF_EXTRA[self.extra]) is None:
            raise ExtraMissing(
                f"The {self.name} format needs {_LIBRARY_OF_EXTRA[self.extra]}, which is not installed.",
                self.extra,
            )

    def exporter_class(self) -> type["BaseItemExporter"]:
        self.check_installed()
        module, _, name = self.exporter.rpartition(".")
        exporter: type[BaseItemExporter] = getattr(import_module(module), name)
        return exporter


_HERE = "moluch_crawler.exporters"
FORMATS = (
    Format(
        "jsonl",
        ".jsonl",
        f"{_HERE}.text_formats.JsonLinesExporter",
        appendable=True,
        any_rows=True,
        aliases=("jsonlines", "jl"),
    ),
    Format("json", ".json", f"{_HERE}.text_formats.JsonExporter", any_rows=True),
    Format("csv", ".csv", f"{_HERE}.text_formats.CsvExporter", appendable=True, any_rows=True),
    Format("xlsx", ".xlsx", f"{_HERE}.binary_formats.XlsxExporter", any_rows=True),
    Format("parquet", ".parquet", f"{_HERE}.binary_formats.ParquetExporter", any_rows=True, extra="parquet"),
    Format("xml", ".xml", f"{_HERE}.text_formats.XmlExporter", any_rows=True),
    Format("ris", ".ris", f"{_HERE}.reference_formats.RisExporter", appendable=True),
    Format("bib", ".bib", f"{_HERE}.reference_formats.BibExporter", appendable=True),
    Format("csl", ".csl.json", f"{_HERE}.reference_formats.CslExporter"),
    Format("gost", None, f"{_HERE}.gost.GostExporter"),
    Format("docx", ".docx", f"{_HERE}.gost.DocxExporter"),
    Format("scopus", None, f"{_HERE}.reference_formats.ScopusExporter"),
)
_BY_NAME = {name: each for each in FORMATS for name in (each.name, *each.aliases)}
_BY_ENDING = {each.ending: each for each in FORMATS if each.ending} | {
    f".{alias}": each for each in FORMATS for alias in each.aliases
}

FEED_EXPORTERS = {name: each.exporter for name, each in _BY_NAME.items()}


def format_for(path: str | os.PathLike[str], name: str | None = None) -> Format:
    """The format called ``name``, or else the one that the ending of ``path`` stands for."""
    names = ", ".join(each.name for each in FORMATS)
    if name:
        if name.lower() not in _BY_NAME:
            raise WrongUsage(f"There is no format {name!r}. Choose one of: {names}.")
        return _BY_NAME[name.lower()]
    matches = [ending for ending in _BY_ENDING if os.fspath(path).lower().endswith(ending)]
    if not matches:
        endings = ", ".join(each.ending for each in FORMATS if each.ending)
        raise WrongUsage(
            f"Cannot tell the format from the ending of {os.fspath(path)!r}. "
            f"Use one of {endings}, or name the format: {names}."
        )
    return _BY_ENDING[max(matches, key=len)]
