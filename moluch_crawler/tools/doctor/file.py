"""Writes and reads the file of `scrapy doctor`, which is a zip of findings.json and the sampled pages.

Users attach it to bug reports, so credentials are masked in it. `scrapy inspect` and the tests extract its
pages again, and compare the results with the saved ones.
"""

import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from scrapy import Request
from scrapy.http import Response

from moluch_crawler import __version__
from moluch_crawler.errors import MoluchError, PageError, PageFailed
from moluch_crawler.extensions.responses import content_type_of
from moluch_crawler.extraction.any_journal import AnyJournalPage
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.extraction.pages import Download, ExtractionOptions, PageObject
from moluch_crawler.extraction.result import Extraction, PageTooComplex
from moluch_crawler.extraction.selectors import Selectors
from moluch_crawler.extraction.sites import Site
from moluch_crawler.store.tables import State
from moluch_crawler.tools.layouts import give_roles
from moluch_crawler.utils.console import such_as
from moluch_crawler.utils.credentials import (
    credentials_in,
    is_secret,
    masks_of_value,
    replaced,
    secret_parameters,
)
from moluch_crawler.utils.files import replacing
from moluch_crawler.utils.urls import Kind
from moluch_crawler.utils.values import json_text, utc_now

if TYPE_CHECKING:
    from moluch_crawler.tools.doctor.sample import Sample, Visit

FINDINGS = "findings.json"
FORMAT = 1
MAX_BYTES = 500 * 2**20
"""This limits the unpacked size."""
# These come from a truncated zip, or from findings that were edited into another shape.
_DAMAGE = (OSError, BadZipFile, zlib.error, ValueError, LookupError, TypeError, AttributeError, RuntimeError)

_MASK = b"xxxx"
_MIN_SECRET_LENGTH = 4
"""Masking a shorter word would spoil the pages."""
_PASSWORD_IN_URL = re.compile(rb"(?<=://)([^\s:/@\"'<>]{1,200}:)[^\s/@\"'<>]{1,200}(?=@)")
_SESSION_COOKIE = re.compile(r"key|auth|sess|sid|csrf", re.I)
_LIKE_A_TOKEN = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[^\s/]{8,}|[^\s/]{16,}")


class Secrets:
    """Collects the credentials of a run, and masks them wherever a page or a URL repeats one.

    It masks more than the WARC files do, such as any cookie that looks like a token, as this file is sent on.
    """

    def __init__(self, start_urls: Iterable[str]) -> None:
        self._masks: dict[bytes, bytes] = {}
        for url in start_urls:
            for _, value in secret_parameters(url):
                self._add(value)

    def note(self, request: Request, response: Response) -> None:
        """Remember the credentials in the headers of a request and of its response."""
        cookies = [each.partition(b";")[0] for each in response.headers.getlist("Set-Cookie")]
        cookies += b";".join(request.headers.getlist("Cookie")).split(b";")
        for cookie in cookies:
            name, _, value = cookie.decode(errors="replace").strip().partition("=")
            # Other cookies may hold a language or a year, which appears all over the page.
            if is_secret(name, value) or _SESSION_COOKIE.search(name) or _LIKE_A_TOKEN.fullmatch(value):
                self._add(value.strip('"'))
        for header, values in request.headers.items():
            for value in (each.decode(errors="replace") for each in values):
                if header != b"Cookie" and is_secret(header.decode(errors="replace"), value):
                    for secret in credentials_in(value):
                        self._add(secret)

    def masked(self, data: bytes) -> bytes:
        """Return the data without the credentials seen so far, and without the password of any URL."""
        return _PASSWORD_IN_URL.sub(rb"\1" + _MASK, replaced(data, self._masks))

    def _add(self, value: str) -> None:
        if len(value) >= _MIN_SECRET_LENGTH:
            self._masks |= dict.fromkeys([value.encode(), *masks_of_value(value)], _MASK)


def save_sample(sample: "Sample", report: list[str], path: Path) -> None:
    """Write the sample's pages and findings to a zip file, with credentials masked."""
    spider, visits = sample.spider, sample.visits.values()
    entries = [_page_entry(visit, number) for number, visit in enumerate(visits, 1)]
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
    secrets = sample.secrets
    with replacing(path) as file, ZipFile(file, "w", ZIP_DEFLATED) as archive:
        text = json.dumps(_masked_json(findings, secrets), ensure_ascii=False, indent=1)
        archive.writestr(FINDINGS, text.encode(errors="replace"))
        for robots in sample.robots_files[:1]:
            archive.writestr("robots.txt", secrets.masked(robots.body))
        for entry, visit in zip(entries, visits, strict=True):
            if entry["file"] and visit.response:
                archive.writestr(entry["file"], secrets.masked(visit.response.body))


def _masked_json(value: Any, secrets: Secrets) -> Any:
    if isinstance(value, dict):
        return {name: each if name == "file" else _masked_json(each, secrets) for name, each in value.items()}
    if isinstance(value, list):
        return [_masked_json(each, secrets) for each in value]
    if isinstance(value, str):
        return secrets.masked(value.encode(errors="replace")).decode(errors="replace")
    return value


def _page_entry(visit: "Visit", number: int) -> dict[str, Any]:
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
class SavedPage:
    """Holds a response from the file, with the records and links that it gave when it was saved."""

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
class DoctorFile:
    """Holds the contents of a file of `scrapy doctor`."""

    spider: str
    source: Mapping[str, Any]
    """This is the declaration of the spider's site."""
    options: ExtractionOptions
    report: list[str]
    pages: list[SavedPage]


def is_doctor_file(path: Path) -> bool:
    """Return whether the path is a zip file, or a folder into which one was unpacked to correct a value."""
    with suppress(OSError):
        return (path / FINDINGS).is_file() or (path.suffix.lower() == ".zip" and path.is_file())
    return False


def read_doctor_file(path: Path) -> DoctorFile:
    """Read the file, and raise MoluchError if it is damaged or from a later release."""
    try:
        with _opened(path) as read:
            found = json.loads(read(FINDINGS))
            if found["format"] > FORMAT:
                raise MoluchError(f"{path} is from a later release, {found['version']}. Install that one.")
            selectors = {site: Selectors.parse(fields) for site, fields in found["selectors"].items()}
            pages = [_saved_page(each, read(each["file"])) for each in found["pages"] if each["file"]]
            options = ExtractionOptions(bool(found["full_text"]), selectors)
            source = {**found["source"], "name": str(found["source"]["name"])}
            return DoctorFile(str(found["spider"]), source, options, list(map(str, found["report"])), pages)
    except _DAMAGE as error:
        raise MoluchError(
            f"{path} is not an intact file of `scrapy doctor` ({error}). Name one that is, or a saved HTML page."
        ) from None


def _saved_page(entry: Mapping[str, Any], body: bytes) -> SavedPage:
    records: list[Mapping[str, Any]] = [dict(each) for each in entry["records"]]
    url, content_type = str(entry["url"]), str(entry["content_type"])
    return SavedPage(
        url, entry["status"], content_type, body, entry["failure"], records, list(entry["links"])
    )


@contextmanager
def _opened(path: Path) -> Iterator[Callable[[str], bytes]]:
    """Yield a function that reads a member of the zip file or the folder by its name."""
    if path.is_dir():
        files = {each.relative_to(path).as_posix(): each for each in path.rglob("*")}
        yield lambda name: files[name].read_bytes()
        return
    with ZipFile(path) as archive:
        if sum(each.file_size for each in archive.infolist()) > MAX_BYTES:
            raise ValueError(f"it unpacks to over {MAX_BYTES >> 20} MB")
        yield cache(archive.read)


@dataclass(frozen=True)
class ExtractedPage:
    """Holds what the current rules extract from a saved page."""

    page: SavedPage
    content: PageObject | None
    failure: str | None = None
    """This says why the page gives nothing. It is None if the site is to blame, as with a bot check."""

    @property
    def extractions(self) -> list[Extraction]:
        return self.content.extractions if self.content else []

    def differences(self) -> Iterator[str]:
        """Describe each way in which the result differs from the saved one."""
        url, saved, found = self.page.url, self.page.records, self.extractions
        if self.failure or (saved and not found):
            yield f"{url} gives nothing: {self.failure or (self.content and self.content.why_no_article)}"
            return
        if saved and len(found) != len(saved):
            yield f"{url} gives {len(found)} records, and the file has {len(saved)}"
        for record, extraction in zip(saved, found, strict=False):
            for name, value in record.items():
                if name != "fetched_at" and (now := extraction.record.get(name)) != value:
                    yield f"{url} : {name} is {json_text(now)}, and the file has {json_text(value)}"
        if lost := sorted(
            set(self.page.links) - {link.url for link in (self.content.links if self.content else ())}
        ):
            yield f"{url} does not lead to {len(lost)} of the file's links{such_as(len(lost))} {lost[0]}"


def _is_notice(page: SavedPage) -> bool:
    try:
        return bool(why_not_content(Document.of(page.body, page.content_type, page.url)))
    except PageTooComplex:
        return False


def extract_again(file: DoctorFile, site: Site, options: ExtractionOptions) -> list[ExtractedPage]:
    """Extract the file's successful responses again, by the current rules."""
    pages = [_extract(page, site, options) for page in file.pages if 200 <= page.status < 300]
    dead = [(page.url, None) for page in file.pages if page.status in (404, 410)]
    give_roles([each.content for each in pages if isinstance(each.content, AnyJournalPage)], dead, None)
    return pages


def _extract(page: SavedPage, site: Site, options: ExtractionOptions) -> ExtractedPage:
    content = site.page_object(page.download, options)
    try:
        content.validate()
    except PageError as error:
        is_sites_fault = page.failure and (not isinstance(error, PageFailed) or _is_notice(page))
        return ExtractedPage(page, None, None if is_sites_fault else str(error))
    return ExtractedPage(page, content)
