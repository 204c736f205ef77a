"""Saves a PDF or a text file for each selected article into a folder, for `scrapy download`."""

import json
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import AsyncIterator, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self
from urllib.parse import parse_qs, urljoin, urlsplit

from filelock import FileLock, Timeout
from pathvalidate import sanitize_filename
from scrapy import Request, Spider
from scrapy.crawler import Crawler, CrawlerProcessBase
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError

from moluch_crawler.errors import MoluchError, PageError, PageFailed
from moluch_crawler.exporters.base import digest, encodable
from moluch_crawler.exporters.reference import reference_to
from moluch_crawler.extensions.addon import join_components
from moluch_crawler.extensions.responses import download_of
from moluch_crawler.extensions.run import Run, opened_run
from moluch_crawler.extraction.bodies import BrokenBody, TooLarge, whole_body
from moluch_crawler.extraction.document import Document, absolute_url
from moluch_crawler.extraction.pages import Download
from moluch_crawler.extraction.sites import Site
from moluch_crawler.middlewares.connections import is_private_host
from moluch_crawler.record import Record
from moluch_crawler.scheduler.failures import CONNECTION_ADVICE, Interrupted, status_for
from moluch_crawler.settings import DOWNLOAD_MAXSIZE
from moluch_crawler.spiders.loading import declared_sites
from moluch_crawler.store.claims import identify
from moluch_crawler.store.crawls import start_urls
from moluch_crawler.store.database import Database
from moluch_crawler.store.options import stored_options, stored_sites
from moluch_crawler.store.pages import PageStatus
from moluch_crawler.store.search.lookup import whole_issue_pdfs
from moluch_crawler.store.warc.reader import Archived, WarcFile, responses_at, warc_files
from moluch_crawler.tools.launch import run_crawl, use_only_the_downloader
from moluch_crawler.utils.console import counted, print_lines, printable, say, track
from moluch_crawler.utils.credentials import ARCHIVE_MASK, masked
from moluch_crawler.utils.files import DataFolder, explaining_errors, replacing
from moluch_crawler.utils.text import letters, separator_of
from moluch_crawler.utils.urls import PUBLIC_ONLY, is_web_url, site_of

PDF, TEXT = ".pdf", ".txt"
_NAMES_FILE = ".names.json"
# With a digest and an extension, a name has under 255 bytes and half of Windows's 260 characters.
_MAX_NAME_CHARACTERS = 100
_MAX_NAME_BYTES = 200

# PDF readers accept some bytes before the file's first marker and after its last.
_PDF_HEAD_BYTES = 2**10
_PDF_TAIL_BYTES = 2**16

_MOST_VIEWER_WORDS = 150
_MOST_VIEWED_FILES = 3
_VIEWED_FILE = (
    "iframe[src], frame[src], embed[src], object[data], meta[http-equiv=refresh i], a[download], a.download"
)

_ACCEPT_PDF = {"Accept": "application/pdf,*/*;q=0.8"}
_FILE_SETTINGS = {"DOWNLOAD_MAXSIZE": 100 * 2**20, "DOWNLOAD_TIMEOUT": 120, "MOLUCH_OUTAGE_SECONDS": 60}
_GUARD_SETTINGS = {"DOWNLOADER_MIDDLEWARES": {"moluch_crawler.middlewares.private.PublicOnlyMiddleware": 610}}


class PaperFolder:
    """Names the files in the user's folder, and records the names so that none is reused for another article."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._names = self._read_names()
        present = [file.stem for file in path.iterdir() if file.suffix.lower() in (PDF, TEXT)]
        self._taken = set(map(_comparable, [*self._names.values(), *present]))

    def name_for(self, record: Mapping[str, Any]) -> str:
        """Return the article's file name, without an extension. Call `write_names` before saving the file."""
        key = identify(record).key
        if key not in self._names:
            name = plain_name(record)
            if _comparable(name) in self._taken:
                name = f"{name} ({digest(key)})"
            self._names[key] = name
            self._taken.add(_comparable(name))
        return self._names[key]

    def write_names(self) -> None:
        """Save the names that have been given out, so that the next download uses the same ones."""
        with replacing(self.path / _NAMES_FILE) as file:
            file.write(json.dumps(self._names, indent=0).encode())

    def has(self, file_name: str) -> bool:
        return (self.path / file_name).exists()

    def save(self, file_name: str, content: bytes) -> None:
        with replacing(self.path / file_name) as file:
            file.write(content)

    def _read_names(self) -> dict[str, str]:
        file = self.path / _NAMES_FILE
        try:
            names: dict[str, str] = json.loads(file.read_bytes())
            if all(name and name == sanitize_filename(name) for name in names.values()):
                return names
        except FileNotFoundError:
            return {}
        except (AttributeError, TypeError, ValueError):
            pass
        raise MoluchError(
            f"{file} is damaged, so the files cannot be matched to their articles. Name a new folder."
        )


@contextmanager
def opened_folder(path: Path) -> Iterator[PaperFolder]:
    """Create and lock the folder, so that only one download writes to it at a time."""
    lock = FileLock(path / ".names.lock", timeout=0)
    with explaining_errors(path):
        path.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise MoluchError(f"Another download is writing to {path}. Wait for it to end.") from None
    try:
        with explaining_errors(path):
            folder = PaperFolder(path)
        yield folder
    finally:
        # It is removed while it is held, so that it cannot be another download's. Windows removes it on release.
        with suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()


def plain_name(record: Mapping[str, Any]) -> str:
    """Return a name like «Дубова 2020 Рост сосны» that is valid on Windows, macOS and Linux."""
    reference = reference_to(record)
    surnames = [name.family[:40] for name in reference.authors[:1]]
    whole = " ".join(filter(None, [*surnames, reference.year, reference.title[:1000]]))
    whole = unicodedata.normalize("NFC", printable(whole).encode(errors="ignore").decode())
    name = " ".join(sanitize_filename(whole, replacement_text=" ").split()).lstrip(".- ")
    return sanitize_filename(_shortened(name).rstrip(".,; ")) or "article"


def _shortened(name: str) -> str:
    """Shorten a name to the limit, between words unless that would lose half of what fits."""
    fitting = name[:_MAX_NAME_CHARACTERS].encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
    whole_words = name[: len(fitting) + 1].rpartition(" ")[0]
    return whole_words if fitting != name and len(whole_words) > len(fitting) / 2 else fitting


def _comparable(name: str) -> str:
    """Return the name as a file system compares it, without regard to case or Unicode form."""
    return unicodedata.normalize("NFD", name).upper().casefold()


class _NoPdfThere(PageFailed):
    """The URL gives something other than a PDF."""


def _checked_pdf(body: bytes) -> bytes:
    """Return the body if it is a whole PDF, or raise PageFailed. Content-Type is too often wrong to use."""
    if b"%PDF-" not in body[:_PDF_HEAD_BYTES]:
        is_page = body[:_PDF_HEAD_BYTES].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
        raise _NoPdfThere("the response is a web page, not a PDF" if is_page else "the response is not a PDF")
    if b"%%EOF" not in body.rstrip(b"\0")[-_PDF_TAIL_BYTES:]:
        raise PageFailed("the PDF is cut short")
    return body


def _viewed_files(response: Response) -> list[str]:
    """Return the URLs of the files that a viewer page frames, forwards to or offers for download.

    A page with much text of its own is no viewer, and its files may be anything, such as the rules for authors.
    """
    page = download_of(response)
    if len(page.body) > DOWNLOAD_MAXSIZE:
        return []
    document = Document.of(page.body, page.content_type, page.url)
    document.tree.strip_tags(["script", "style", "noscript"])
    if len(document.tree.text(separator=" ").split()) > _MOST_VIEWER_WORDS:
        return []
    urls = []
    for node in document.tree.css(_VIEWED_FILE):
        forward = re.search(r"(?i)url *= *['\"]?([^'\"]+)", node.attrs.sget("content"))
        written = forward[1] if forward else "".join(map(node.attrs.sget, ("src", "data", "href")))
        if url := absolute_url(document, written):
            # PDF.js and Google's viewer are given the file as a parameter.
            query = parse_qs(urlsplit(url).query)
            inner = [
                each for name in ("file", "url") for each in query.get(name, ()) if "viewer" in url.lower()
            ]
            urls.append(absolute_url(document, urljoin(url, inner[0])) or url if inner else url)
    own = (
        url for url in urls if site_of(url) == site_of(page.url) or urlsplit(url).path.lower().endswith(PDF)
    )
    return [url for url in dict.fromkeys(own) if url != page.url][:_MOST_VIEWED_FILES]


def _is_stale(error: Exception) -> bool:
    """Return whether a PDF's URL no longer leads to it, as opposed to being refused or failing for a while."""
    is_gone = isinstance(error, HttpError) and error.response.status in (404, 410)
    return is_gone or isinstance(error, _NoPdfThere)


def _readable_text(record: Mapping[str, Any]) -> bytes:
    """Return a text file with the article's title, authors, abstract, keywords, text and references."""
    reference = reference_to(record)
    number = reference.cited_number and f"№ {reference.cited_number}"
    place = ", ".join(filter(None, [reference.journal, reference.year, number]))
    keywords, literature = (
        ("Ключевые слова", "Литература") if reference.is_russian else ("Keywords", "References")
    )
    head = [reference.title, separator_of(record["authors"]).join(record["authors"]), place, reference.url]
    listed = [f"{number}. {entry}" for number, entry in enumerate(reference.references, 1)]
    parts = [
        "\n".join(filter(None, head)),
        reference.abstract,
        f"{keywords}: {', '.join(reference.keywords)}" if reference.keywords else "",
        record["text"],
        "\n".join([f"{literature}:", *listed]) if listed else "",
    ]
    return encodable("\n\n".join(filter(None, parts)) + "\n").encode()


class PageReader:
    """Extracts an article again from its page, with the full text, by the rules that the crawl used."""

    def __init__(self, folder: DataFolder, database: Database, declared: Mapping[str, Site]) -> None:
        self._folder = folder
        self._sites = stored_sites(database, declared)
        self._options = replace(stored_options(database, self._sites), full_text=True)

    def read(self, page: Download, stored: Mapping[str, Any]) -> Record:
        """Return the stored article's record from the page. Raise PageFailed if the page does not show it."""
        for record in self._records_on(page):
            if _is_same(record, stored) or letters(record["title"]) == letters(stored["title"]):
                return record
        raise PageFailed("its page does not show this article")

    def archived(self, stored: Mapping[str, Any]) -> Record | None:
        """Return the record from the response that it was first made from, if the WARC files have it."""
        for response in self._responses_at(stored["fetched_at"], stored["url"]):
            with suppress(PageError, BrokenBody, TooLarge):
                body = whole_body(response.body, response.header, DOWNLOAD_MAXSIZE)
                for record in self._records_on(Download(response.url, body, response.header("Content-Type"))):
                    # A link whose key was masked leads nowhere, so the page has to be fetched again.
                    if _is_same(record, stored) and ARCHIVE_MASK.decode() not in (
                        record.get("pdf_url") or ""
                    ):
                        return record
        return None

    @cached_property
    def _files(self) -> list[WarcFile]:
        return warc_files(self._folder.warc_folder)

    def _responses_at(self, moment: str | None, likely_url: str) -> Iterator[Archived]:
        if not moment:
            return
        for file in reversed(self._files):
            found = responses_at(file.path, moment, DOWNLOAD_MAXSIZE)
            # The rendered page follows the downloaded one in the file, and is preferred.
            whole = [each for each in found if each.status == 200 and not each.is_truncated][::-1]
            yield from sorted(whole, key=lambda each: each.url != likely_url)

    def _records_on(self, page: Download) -> Iterator[Record]:
        for site in self._sites.for_url(page.url):
            content = site.page_object(page, self._options)
            yield from (each.record for each in content.extractions)


def _is_same(record: Record, stored: Mapping[str, Any]) -> bool:
    return bool(record["url"] == stored["url"] or identify(record).key == identify(stored).key)


@dataclass(eq=False)
class Saver:
    """Saves one article's file. Its requests pass through the same middlewares as those of a crawl."""

    run: Run
    folder: PaperFolder
    pages: PageReader
    start_urls: Sequence[str]
    """These are the start URLs of the crawls that made the collection."""
    shared_pdfs: Container[str]
    _private_hosts: dict[str, bool] = field(default_factory=dict)

    async def save(self, stored: Mapping[str, Any], name: str) -> str:
        """Save the article's PDF, or else its text, and return the file's extension.

        It looks first in the stored record, then in the WARC files, and only then requests the article's
        page. It also asks that page if the stored link to the PDF is stale.
        """
        found: Mapping[str, Any] = stored
        if not self._has_content(found):
            found = self.pages.archived(stored) or stored
        is_current = not self._has_content(found)
        if is_current:
            found = await self._read_page(stored)
        if url := _own_pdf(found, self.shared_pdfs):
            try:
                pdf = await self._pdf_at(url, stored)
            except (PageError, HttpError) as error:
                moved = None if is_current or not _is_stale(error) else await self._current_pdf(stored)
                if not moved or moved == url:
                    raise
                pdf = await self._pdf_at(moved, stored)
            self.folder.save(name + PDF, pdf)
            return PDF
        if not found.get("text"):
            if shared_pdf := found.get("pdf_url"):
                raise PageFailed(
                    f"its page has no text, and its PDF is that of several articles: {shared_pdf}"
                )
            raise PageFailed("its page has neither a PDF nor the text")
        text = {"text": found["text"], "references": found.get("references")}
        self.folder.save(name + TEXT, _readable_text({**stored, **text}))
        return TEXT

    async def _read_page(self, stored: Mapping[str, Any]) -> Record:
        limit = min(self.run.settings.getint("DOWNLOAD_MAXSIZE") or DOWNLOAD_MAXSIZE, DOWNLOAD_MAXSIZE)
        page = await self._fetch(stored["url"], stored, meta={"download_maxsize": limit})
        return self.pages.read(download_of(page), stored)

    async def _current_pdf(self, stored: Mapping[str, Any]) -> str | None:
        """Return the URL of the PDF that the article's page names today, if the page can be read."""
        with suppress(PageError, HttpError):
            return _own_pdf(await self._read_page(stored), self.shared_pdfs)
        return None

    async def _pdf_at(self, url: str, stored: Mapping[str, Any]) -> bytes:
        """Return the PDF at the URL, or the one that a viewer page at the URL shows."""
        response = await self._fetch(url, stored, headers=_ACCEPT_PDF)
        try:
            return _checked_pdf(response.body)
        except _NoPdfThere:
            for file in _viewed_files(response):
                if file not in self.shared_pdfs:
                    with suppress(_NoPdfThere):
                        return _checked_pdf((await self._fetch(file, stored, headers=_ACCEPT_PDF)).body)
            raise

    def _has_content(self, record: Mapping[str, Any]) -> bool:
        return bool(_own_pdf(record, self.shared_pdfs) or record.get("text"))

    async def _fetch(
        self,
        url: str,
        record: Mapping[str, Any],
        *,
        meta: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Response:
        if not is_web_url(url):
            raise PageFailed("it has no URL")
        if (site := site_of(url)) in self.run.abandoned:
            raise PageFailed(f"{site} is not requested again in this run")
        # This makes the run wait for a lost connection, instead of failing each file in turn.
        self.run.hooks.sites.add(site)
        guard = {PUBLIC_ONLY: not await self._may_reach_private(record)}
        request = Request(url, headers=dict(headers or {}), meta={**(meta or {}), **guard})
        # An engine that is closing waits only for the requests that it already has.
        await self.run.sleep(0)
        response = await self.run.crawler.engine.download_async(request)
        if response.status != 200:
            raise HttpError(response)
        return response

    async def _may_reach_private(self, record: Mapping[str, Any]) -> bool:
        """Return whether both the article and a crawl's start URL are on private hosts.

        The article's URL is not enough, since a public repository may give its entries one like
        http://localhost/.
        """
        if not await self._is_private(record["url"]):
            return False
        for url in self.start_urls:
            if await self._is_private(url):
                return True
        return not self.start_urls

    async def _is_private(self, url: str) -> bool:
        if not (host := urlsplit(url).hostname):
            return False
        if host not in self._private_hosts:
            self._private_hosts[host] = await is_private_host(host, look_up=True)
        return self._private_hosts[host]


def _own_pdf(record: Mapping[str, Any], shared_pdfs: Container[str]) -> str | None:
    """Return the URL of the article's PDF, unless several articles share that file."""
    url: str | None = record.get("pdf_url")
    return None if url in shared_pdfs else url


@dataclass
class PaperDownload:
    """Saves the selected articles one by one, and reports the result."""

    folder: PaperFolder
    database: Database
    present: int = 0
    wanted: int = 0
    saved: Counter[str] = field(default_factory=Counter)
    """This counts the saved files by extension."""
    failed: int = 0
    advice: set[str] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)
    _shared_pdfs: set[str] = field(default_factory=set)

    def run(self, records: Iterable[Record], process: CrawlerProcessBase) -> bool:
        """Save the files that the folder lacks, and return whether every article now has one."""
        self._shared_pdfs = whole_issue_pdfs(self.database)
        with TemporaryDirectory(prefix="moluch-download-", ignore_cleanup_errors=True) as scratch:
            # The queue is kept on disk, so that neither memory nor a database read is held for hours.
            queue = Path(scratch, "queue.jsonl")
            with explaining_errors(queue), queue.open("w", encoding="ascii") as file:
                file.writelines(f"{json.dumps(each)}\n" for each in self._missing(records))
            self.folder.write_names()
            if self.wanted:
                with queue.open(encoding="ascii") as file:
                    run_crawl(process, self._spider(process, map(json.loads, file), scratch), {})
        return self._print_summary()

    def _missing(self, records: Iterable[Record]) -> Iterator[tuple[Record, str]]:
        """Yield each article that has no file yet, with the name for its file."""
        for record in records:
            name = self.folder.name_for(record)
            has_pdf = _own_pdf(record, self._shared_pdfs)
            if self.folder.has(name + PDF) or (not has_pdf and self.folder.has(name + TEXT)):
                self.present += 1
            else:
                self.wanted += 1
                yield record, name

    def _spider(
        self, process: CrawlerProcessBase, queue: Iterable[tuple[Record, str]], scratch: str
    ) -> type[Spider]:
        """Return a spider class that saves the queued articles."""
        data, download = DataFolder.from_settings(process.settings), self
        pages = PageReader(data, self.database, declared_sites(process.settings))
        starts = start_urls(self.database)

        class DownloadSpider(Spider):
            name = "download"

            @classmethod
            def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
                join_components(crawler.settings, _GUARD_SETTINGS)
                use_only_the_downloader(crawler.settings, scratch)
                crawler.settings.setdict(_FILE_SETTINGS, "spider")
                return super().from_crawler(crawler, *args, **kwargs)

            async def start(self) -> AsyncIterator[Request]:
                run = opened_run(self.crawler)
                assert run
                await download._save_all(
                    Saver(run, download.folder, pages, starts, download._shared_pdfs), queue
                )
                return
                yield  # Scrapy requires a generator.

        return DownloadSpider

    async def _save_all(self, saver: Saver, queue: Iterable[tuple[Record, str]]) -> None:
        for record, name in track(queue, self.wanted, "Articles"):
            try:
                await saver.run.sleep(0.001)
            except Interrupted:
                break
            try:
                self.saved[await saver.save(record, name)] += 1
            except MoluchError as error:
                self.problems.append(str(error))
                break
            except Interrupted:
                continue  # Its site may have been given up while others still answer.
            except Exception as error:
                self._report_failure(record, name, status_for(error))
        self.problems[:0] = saver.run.problems

    def _report_failure(self, record: Record, name: str, status: PageStatus) -> None:
        self.failed += 1
        self.advice.update(filter(None, [CONNECTION_ADVICE.get(status.cause)]))
        cells = (record["url"], name, status.reason or "the site sent nothing")
        print_lines("\t".join(masked(printable(cell)) for cell in cells))

    def _print_summary(self) -> bool:
        """Print what was saved and what failed, and return whether every article has its file."""
        earlier = f"; {self.present:,} already there" if self.present else ""
        saved = f"{counted(self.saved[PDF], 'PDF')} and {counted(self.saved[TEXT], 'text')}"
        say(f"{saved} saved in {self.folder.path}{earlier}")
        untried = self.wanted - self.saved.total() - self.failed
        if not (untried or self.failed):
            return True
        for line in (*self.problems, *sorted(self.advice)):
            say(line, logging.ERROR)
        missing = [
            f"{counted(number, 'article')} {what}"
            for number, what in (
                (self.failed, "could not be downloaded, as listed"),
                (untried, "left for later"),
            )
            if number
        ]
        say(f"Failed: {', and '.join(missing)}. The same command tries only those again.", logging.ERROR)
        return False
