"""The output of the paper's own crawler: a folder with one JSON file for each article."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from moluch_crawler.exporters.identifiers import UniqueNames, digest
from moluch_crawler.files.atomic import explaining_errors, replacing
from moluch_crawler.sources.registry import source_of
from moluch_crawler.text.latin import ascii_words
from moluch_crawler.values.json_text import json_line

_MAX_ADDRESS_LENGTH = 80  # Leaves room for the folder within the 260 characters of a path on Windows.


def write_folder(path: str | os.PathLike[str], records: Iterable[Mapping[str, Any]]) -> int:
    """Write or replace each record's file, and return their number. Other files in the folder stay."""
    folder = Path(path)
    with explaining_errors(folder):
        folder.mkdir(parents=True, exist_ok=True)
    names = UniqueNames()
    written = 0
    for record in records:
        with replacing(folder / f"{names.claim(_stem(record))}_.txt", sync=False) as file:
            file.write(json_line(record))
        written += 1
    return written


def _stem(record: Mapping[str, Any]) -> str:
    """The year and the path, like 2016_archive_133_37263. Other sites' addresses are cut, so get a digest."""
    year = record["year"] if isinstance(record.get("year"), int) else "undated"
    if place := source_of(record).place_of(record):
        return f"{year}_archive_{place[0]}_{place[1]}"
    url = record.get("url") or ""
    address = "_".join(ascii_words(unquote(url.split("://", 1)[-1])))
    return f"{year}_{address[:_MAX_ADDRESS_LENGTH]}_{digest(url)}"
