"""Lists the export formats and chooses one for a file, without importing any of their libraries."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from moluch_crawler.errors import ExtraMissing, WrongUsage

if TYPE_CHECKING:
    from scrapy.exporters import BaseItemExporter

_EXPORTERS = "moluch_crawler.exporters"


@dataclass(frozen=True)
class Format:
    """Describes one export format."""

    name: str
    ending: str | None
    """This is the file name's ending, or None if the format can be chosen only by name."""
    exporter: str
    """This is the import path of the format's Scrapy item exporter."""
    appendable: bool = False
    any_rows: bool = False
    """This says whether the format can also hold rows that are not articles."""
    library: str | None = None
    """This library comes with the extra that has the format's name."""
    aliases: tuple[str, ...] = ()
    """These are other names of the format, each of which is a file ending too."""

    def check_installed(self) -> None:
        """Raise ExtraMissing if the format needs a library that is not installed."""
        if self.library and find_spec(self.library) is None:
            raise ExtraMissing(
                f"The {self.name} format needs {self.library}, which is not installed.", self.name
            )

    def exporter_class(self) -> type["BaseItemExporter"]:
        """Import and return the format's exporter."""
        self.check_installed()
        exporter: type[BaseItemExporter] = resolve_name(self.exporter)
        return exporter


FORMATS = (
    Format(
        "jsonl",
        ".jsonl",
        f"{_EXPORTERS}.text_formats.JsonLinesExporter",
        appendable=True,
        any_rows=True,
        aliases=("jsonlines", "jl"),
    ),
    Format("json", ".json", f"{_EXPORTERS}.text_formats.JsonExporter", any_rows=True),
    Format("csv", ".csv", f"{_EXPORTERS}.text_formats.CsvExporter", appendable=True, any_rows=True),
    Format("xlsx", ".xlsx", f"{_EXPORTERS}.workbook.XlsxExporter", any_rows=True),
    Format("parquet", ".parquet", f"{_EXPORTERS}.parquet.ParquetExporter", any_rows=True, library="pyarrow"),
    Format("xml", ".xml", f"{_EXPORTERS}.text_formats.XmlExporter", any_rows=True),
    Format("ris", ".ris", f"{_EXPORTERS}.reference_formats.RisExporter", appendable=True),
    Format("bib", ".bib", f"{_EXPORTERS}.reference_formats.BibExporter", appendable=True),
    Format("csl", ".csl.json", f"{_EXPORTERS}.reference_formats.CslExporter"),
    Format("gost", None, f"{_EXPORTERS}.gost.GostExporter"),
    Format("docx", ".docx", f"{_EXPORTERS}.gost.DocxExporter"),
    Format("scopus", None, f"{_EXPORTERS}.reference_formats.ScopusExporter"),
)
_BY_NAME = {name: each for each in FORMATS for name in (each.name, *each.aliases)}
_BY_ENDING = {each.ending: each for each in FORMATS if each.ending} | {
    f".{alias}": each for each in FORMATS for alias in each.aliases
}

FEED_EXPORTERS = {name: each.exporter for name, each in _BY_NAME.items()}


def format_for(path: str | os.PathLike[str], name: str | None = None) -> Format:
    """Return the format called ``name``, or else the one that the ending of ``path`` stands for."""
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
