"""The doctor's file: a zip of findings.json and the pages. Of a page's headers it keeps the type alone."""

import json
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from moluch_crawler.errors import MoluchError
from moluch_crawler.extraction.selectors import Selectors
from moluch_crawler.sources.contract import Options
from moluch_crawler.sources.reading import Fetched

FINDINGS = "findings.json"
FORMAT = 1
MAX_BYTES = 500 * 2**20
"""Unpacked."""
# What a torn zip raises, or findings that were edited into another shape.
_DAMAGE = (OSError, BadZipFile, zlib.error, ValueError, LookupError, TypeError, AttributeError, RuntimeError)


@dataclass(frozen=True)
class SavedPage:
    url: str
    status: int
    content_type: str
    body: bytes
    failure: str | None
    records: list[Mapping[str, Any]]
    links: list[str]

    @property
    def fetched(self) -> Fetched:
        return Fetched(self.url, self.body, self.content_type)


@dataclass(frozen=True)
class Case:
    spider: str
    source: Mapping[str, Any]
    """Its declaration."""
    options: Options
    report: list[str]
    pages: list[SavedPage]


def is_case_file(path: Path) -> bool:
    """It may have been unpacked, to correct a value."""
    with suppress(OSError):
        return (path / FINDINGS).is_file() or (path.suffix.lower() == ".zip" and path.is_file())
    return False


def read_case(path: Path) -> Case:
    try:
        with _opened(path) as read:
            found = json.loads(read(FINDINGS))
            if found["format"] > FORMAT:
                raise MoluchError(f"{path} is from a later release, {found['version']}. Install that one.")
            selectors = {site: Selectors.parse(fields) for site, fields in found["selectors"].items()}
            pages = [_page(each, read(each["file"])) for each in found["pages"] if each["file"]]
            options = Options(bool(found["full_text"]), selectors)
            source = {**found["source"], "name": str(found["source"]["name"])}
            return Case(str(found["spider"]), source, options, list(map(str, found["report"])), pages)
    except _DAMAGE as error:
        raise MoluchError(
            f"{path} is no whole file of `scrapy doctor` ({error}). Name one that is, or a saved HTML page."
        ) from None


def _page(entry: Mapping[str, Any], body: bytes) -> SavedPage:
    records: list[Mapping[str, Any]] = [dict(each) for each in entry["records"]]
    url, content_type = str(entry["url"]), str(entry["content_type"])
    return SavedPage(
        url, entry["status"], content_type, body, entry["failure"], records, list(entry["links"])
    )


@contextmanager
def _opened(path: Path) -> Iterator[Callable[[str], bytes]]:
    if path.is_dir():
        files = {each.relative_to(path).as_posix(): each for each in path.rglob("*")}
        yield lambda name: files[name].read_bytes()
        return
    with ZipFile(path) as archive:
        if sum(each.file_size for each in archive.infolist()) > MAX_BYTES:
            raise ValueError(f"it unpacks to over {MAX_BYTES >> 20} MB")
        yield cache(archive.read)
