"""The doctor's file, a zip of findings.json and the pages: writes it, opens it, and reads its pages again."""

import json
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from moluch_crawler import __version__
from moluch_crawler.errors import MoluchError, PageError, PageFailed
from moluch_crawler.extensions.responses import content_type_of
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.extraction.pages import Download, ExtractionOptions, PageObject
from moluch_crawler.extraction.result import Extraction, PageTooComplex
from moluch_crawler.extraction.selectors import Selectors
from moluch_crawler.extraction.sites import Site
from moluch_crawler.store.tables import State
from moluch_crawler.tools.doctor.sample import Visit
from moluch_crawler.tools.doctor.secrets import Secrets
from moluch_crawler.utils.files import replacing
from moluch_crawler.utils.urls import Kind
from moluch_crawler.utils.values import json_text, utc_now

if TYPE_CHECKING:
    from moluch_crawler.tools.doctor.sample import Sample, Visit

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
    def download(self) -> Download:
        return Download(self.url, self.body, self.content_type)


@dataclass(frozen=True)
class Case:
    spider: str
    source: Mapping[str, Any]
    """Its declaration."""
    options: ExtractionOptions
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
            options = ExtractionOptions(bool(found["full_text"]), selectors)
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


def save_sample(sample: "Sample", report: list[str], path: Path) -> None:
    spider, visits = sample.spider, sample.visits.values()
    entries = [_entry(visit, number) for number, visit in enumerate(visits, 1)]
    findings = {
        "format": FORMAT,
        "version": __version__,
        "made_at": utc_now(),
        "spider": spider.name,
        "source": spider.declaration(),
        "browser": spider.arguments.browser,
        "full_text": spider.options.full_text,
        "selectors": {site: each.as_dict() for site, each in spider.options.selectors.items()},
        "report": report,
        "pages": entries,
    }
    words = sample.secrets
    with replacing(path) as file, ZipFile(file, "w", ZIP_DEFLATED) as archive:
        text = json.dumps(_blanked(findings, words), ensure_ascii=False, indent=1)
        archive.writestr(FINDINGS, text.encode(errors="replace"))
        for robots in sample.robots_files[:1]:
            archive.writestr("robots.txt", words.blanked(robots.body))
        for entry, visit in zip(entries, visits, strict=True):
            if entry["file"] and visit.response:
                archive.writestr(entry["file"], words.blanked(visit.response.body))


def _blanked(value: Any, words: Secrets) -> Any:
    if isinstance(value, dict):
        return {name: each if name == "file" else _blanked(each, words) for name, each in value.items()}
    if isinstance(value, list):
        return [_blanked(each, words) for each in value]
    if isinstance(value, str):
        return words.blanked(value.encode(errors="replace")).decode(errors="replace")
    return value


def _entry(visit: "Visit", number: int) -> dict[str, Any]:
    page, response, content = visit.page, visit.response, visit.content
    is_sitemap = page.kind is Kind.SITEMAP
    is_kept = response and not is_sitemap and visit.status.state is not State.SKIPPED
    is_listing = content and not is_sitemap and not visit.extractions
    return {
        "url": response.url if response else page.url,
        "kind": page.kind,
        "file": f"pages/{number:03}-{page.kind}.html" if is_kept else None,
        "status": response and response.status,
        "content_type": response and content_type_of(response),
        "failure": None if content else visit.status.reason,
        "records": [
            {**each.record, "fetched_at": content and content.fetched_at} for each in visit.extractions
        ],
        "rules": [each.rules for each in visit.extractions],
        "signs_of_more": [hint.text for hint in content.hints] if content else [],
        "links": [link.url for link in content.links] if content and is_listing else [],
    }


@dataclass(frozen=True)
class Reread:
    page: SavedPage
    content: PageObject | None
    failure: str | None = None
    """Why it gives nothing, unless the site is to blame, as with a bot check."""

    @property
    def extractions(self) -> list[Extraction]:
        return self.content.extractions if self.content else []

    def differences(self) -> Iterator[str]:
        url, saved, found = self.page.url, self.page.records, self.extractions
        if self.failure or (saved and not found):
            yield f"{url} gives nothing: {self.failure or (self.content and self.content.why_no_article)}"
            return
        if saved and len(found) != len(saved):
            yield f"{url} gives {len(found)} records, and the file has {len(saved)}"
        for record, extraction in zip(saved, found, strict=False):
            for name, value in record.items():
                if name != "fetched_at" and (today := extraction.record.get(name)) != value:
                    yield f"{url} : {name} is {json_text(today)}, and the file has {json_text(value)}"
        if lost := sorted(
            set(self.page.links) - {link.url for link in (self.content.links if self.content else ())}
        ):
            yield f"{url} does not lead to {len(lost)} of the file's links, such as {lost[0]}"


def _is_notice(page: SavedPage) -> bool:
    try:
        return bool(why_not_content(Document.of(page.body, page.content_type, page.url)))
    except PageTooComplex:
        return False


def read_again(case: Case, site: Site, options: ExtractionOptions) -> list[Reread]:
    """Read the pages of a doctor's file by today's rules."""
    return [_reread(page, site, options) for page in case.pages if 200 <= page.status < 300]


def _reread(page: SavedPage, site: Site, options: ExtractionOptions) -> Reread:
    content = site.page_object(page.download, options)
    try:
        content.validate()
    except PageError as error:
        is_of_the_site = page.failure and (not isinstance(error, PageFailed) or _is_notice(page))
        return Reread(page, None, None if is_of_the_site else str(error))
    return Reread(page, content)
