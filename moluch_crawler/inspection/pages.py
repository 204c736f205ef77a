"""Gets the page to inspect, from a file or from its site."""

import re
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcessBase
from scrapy.http import Response
from twisted.python.failure import Failure

from moluch_crawler.addresses.base import Kind
from moluch_crawler.addresses.typed import parse_address
from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.extraction.document import Document, PageTooComplex
from moluch_crawler.files.folder import typed_path
from moluch_crawler.harvest.responses import fetched_of
from moluch_crawler.settings import DOWNLOAD_MAXSIZE
from moluch_crawler.sources.reading import Fetched
from moluch_crawler.sources.registry import Registry
from moluch_crawler.values.clock import utc_now

_SAVED_FROM = re.compile(r"<!--\s*saved from url=\(\d+\)(\S+)")
_OWN_ADDRESS = (
    ('link[rel="canonical"]', "href"),
    ('meta[property="og:url"]', "content"),
    ('meta[name="citation_abstract_html_url"]', "content"),
)
_CITED_ADDRESS = re.compile(r"URL:?\s{0,9}(https?://[\w./:%-]{1,300}[\w/])", re.ASCII)
_PAGE_ENDINGS = (".html", ".htm", ".xhtml", ".txt")
# PDF, Safari's web archive, zip, gzip, and two beginnings of MHTML.
_NOT_HTML = (b"%PDF", b"bplist", b"PK\x03\x04", b"\x1f\x8b", b"From: <Saved by", b"MIME-Version:")


def obtain(target: str, url: str | None, process: CrawlerProcessBase) -> tuple[Fetched, str | None]:
    """The page, and when it was fetched, which a file does not tell. `url` stands in for its address."""
    address = url and parse_address(url)
    if url and not address:
        raise WrongUsage(
            f"--url {url!r} is not a web address. Write it like https://moluch.ru/archive/237/54944/"
        )
    if _names_a_file(target):
        return _read(typed_path(target), address), None
    if not (asked := parse_address(target)):
        raise WrongUsage(f"{target!r} is neither a file nor a web address. Check its spelling.")
    response = _fetch(asked, process)
    return fetched_of(response)._replace(url=address or response.url), response.meta.get("fetched_at")


def _names_a_file(target: str) -> bool:
    """A mistyped file name must not be taken for a host."""
    if target.lower().startswith(("http://", "https://")):
        return False
    return typed_path(target).exists() or "/" not in target or target.lower().endswith(_PAGE_ENDINGS)


def _read(path: Path, url: str | None) -> Fetched:
    try:
        with path.open("rb") as file:
            body = file.read(DOWNLOAD_MAXSIZE + 1)
    except OSError as error:
        raise WrongUsage(
            f"{path} cannot be read: {error.strerror}. Name a saved HTML page, or an address that starts with https://"
        ) from error
    if len(body) > DOWNLOAD_MAXSIZE:
        raise MoluchError(
            f"{path} is over the limit of {DOWNLOAD_MAXSIZE >> 20} MB. Save the page as HTML only."
        )
    if body.startswith(_NOT_HTML):
        raise MoluchError(f"{path} is not an HTML file. In the browser, save the page as «HTML only».")
    return Fetched(url or _address_named_in(body) or path.resolve().as_uri(), body)


def _address_named_in(body: bytes) -> str | None:
    try:
        document = Document.of(body, None, "")
    except PageTooComplex:
        return None
    named = [
        node.attributes.get(name) or ""
        for selector, name in _OWN_ADDRESS
        for node in document.tree.css(selector)
    ]
    named += _SAVED_FROM.findall(document.html[:2000])
    if not named and document.tree.body:
        # An article cites itself; an author's page cites many.
        cited = set(filter(_is_an_articles, _CITED_ADDRESS.findall(document.tree.body.text())))
        named += cited if len(cited) == 1 else []
    return next(
        (address for url in named if url.startswith("http") and (address := parse_address(url))), None
    )


def _is_an_articles(url: str) -> bool:
    addresses = (source.locate(url) for source in Registry({}).sources)
    return any(address and address.kind is Kind.ARTICLE for address in addresses)


def _fetch(url: str, process: CrawlerProcessBase) -> Response:
    """Through the crawl's own downloader, so robots.txt and the limits hold."""
    from moluch_crawler.frontier.failures import ending_for

    results: list[Any] = []

    class OnePage(Spider):
        name = "inspect"

        async def start(self) -> AsyncIterator[Request]:
            yield Request(url, self.keep, errback=self.keep, dont_filter=True, meta={"fetched_at": utc_now()})

        def keep(self, result: Response | Failure) -> None:
            results.append(result)

    process.crawl(OnePage)
    process.start()
    if results and isinstance(results[0], Response):
        return results[0]
    reason = ending_for(results[0].value).reason if results else "the request was dropped"
    raise MoluchError(
        f"{url} cannot be fetched: {reason}. Check the address, or save the page from a browser and inspect the file."
    )
