"""Gets one article's file, through all that a crawl's requests go through."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError

from moluch_crawler.addresses.base import site_of
from moluch_crawler.addresses.identity import is_web_address
from moluch_crawler.addresses.private import PUBLIC_ONLY
from moluch_crawler.download.connections import is_private_host
from moluch_crawler.harvest.parts import Parts
from moluch_crawler.harvest.responses import fetched_of
from moluch_crawler.papers.contents import checked_pdf, readable_text
from moluch_crawler.papers.folder import PDF, TEXT, PaperFolder
from moluch_crawler.papers.pages import Pages
from moluch_crawler.settings import DOWNLOAD_MAXSIZE
from moluch_crawler.sources.reading import PageFailed


@dataclass(eq=False)
class Saver:
    parts: Parts
    folder: PaperFolder
    pages: Pages
    start_urls: Sequence[str]
    """Of the crawls that made the collection."""
    pdfs_of_many: Container[str]
    _private_hosts: dict[str, bool] = field(default_factory=dict)

    async def save(self, stored: Mapping[str, Any], name: str) -> str:
        """Returns the ending of the file."""
        found: Mapping[str, Any] = stored
        if not self._has_content(found):
            found = self.pages.archived(stored) or stored
        if not self._has_content(found):
            limit = min(self.parts.settings.getint("DOWNLOAD_MAXSIZE") or DOWNLOAD_MAXSIZE, DOWNLOAD_MAXSIZE)
            page = await self._fetch(stored["url"], stored, meta={"download_maxsize": limit})
            found = self.pages.read(fetched_of(page), stored)
        if url := own_pdf(found, self.pdfs_of_many):
            answer = await self._fetch(url, stored, headers={"Accept": "application/pdf,*/*;q=0.8"})
            self.folder.save(name + PDF, checked_pdf(answer.body))
            return PDF
        if not found.get("text"):
            if of_many := found.get("pdf_url"):
                raise PageFailed(f"its page has no text, and its PDF is that of several articles: {of_many}")
            raise PageFailed("its page has neither a PDF nor the text")
        text = {"text": found["text"], "references": found.get("references")}
        self.folder.save(name + TEXT, readable_text({**stored, **text}))
        return TEXT

    def _has_content(self, record: Mapping[str, Any]) -> bool:
        return bool(own_pdf(record, self.pdfs_of_many) or record.get("text"))

    async def _fetch(
        self,
        url: str,
        record: Mapping[str, Any],
        *,
        meta: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Response:
        if not is_web_address(url):
            raise PageFailed("it has no web address")
        if (site := site_of(url)) in self.parts.control.abandoned:
            raise PageFailed(f"{site} is not asked again in this run")
        # So that a lost connection is waited for, and not taken for a fault of each file in turn.
        self.parts.job.sites.add(site)
        guard = {PUBLIC_ONLY: not await self._may_lead_to_private(record)}
        request = Request(url, headers=dict(headers or {}), meta={**(meta or {}), **guard})
        # An engine that is closing waits only for the requests that it already has.
        await self.parts.control.sleep(0)
        response = await self.parts.crawler.engine.download_async(request)
        if response.status != 200:
            raise HttpError(response)
        return response

    async def _may_lead_to_private(self, record: Mapping[str, Any]) -> bool:
        """Its own address is not enough: a public repository may give its entries one like http://localhost/."""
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


def own_pdf(record: Mapping[str, Any], pdfs_of_many: Container[str]) -> str | None:
    url: str | None = record.get("pdf_url")
    return None if url in pdfs_of_many else url
