"""Keeps every response from a site in the WARC files, before anything else can act on it."""

from contextlib import ExitStack
from dataclasses import dataclass

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.settings import Settings
from scrapy.signalmanager import SignalManager

from moluch_crawler.crawl.control import Control, Interrupted
from moluch_crawler.crawl.job import Job
from moluch_crawler.crawl.signals import page_rendered
from moluch_crawler.files.folder import DataFolder
from moluch_crawler.harvest.component import Component
from moluch_crawler.harvest.responses import OF_BROWSER
from moluch_crawler.middlewares.warc_masking import Masker
from moluch_crawler.sources.contract import Options, Source
from moluch_crawler.values.clock import tick, utc_now
from moluch_crawler.warc.reader import RunInfo
from moluch_crawler.warc.writer import Exchange, WarcWriter


@dataclass(eq=False)
class WarcMiddleware(Component):
    """A middleware, and no extension: a page whose record cannot be written must go no further."""

    settings: Settings
    signals: SignalManager
    job: Job
    source: Source
    options: Options
    folder: DataFolder
    resources: ExitStack
    control: Control

    def __post_init__(self) -> None:
        if not self.settings.getbool("MOLUCH_WARC"):
            raise NotConfigured
        info = RunInfo(
            self.job.spider,
            self.options.full_text,
            str(self.job.arguments.years or "") or None,
            self.source.declaration(),
            {site: selectors.as_dict() for site, selectors in self.options.selectors.items()},
        )
        self._writer = self.resources.enter_context(WarcWriter(self.folder.warc_folder, info))
        self._masker = Masker(self.job.start_urls, is_reparsed=self.source.reads_pages)
        self.signals.connect(self._keep_rendered, page_rendered)

    def process_response(self, request: Request, response: Response) -> Response:
        if "cached" in response.flags:
            return response
        request.meta["fetched_at"] = fetched_at = utc_now()
        headers = [(name, value) for name, values in response.headers.items() for value in values]
        exchange = Exchange(
            response.url,
            fetched_at,
            response.status,
            headers,
            response.body,
            "download_stopped" in response.flags,
            OF_BROWSER in request.meta,
            tick(),
        )
        with self.control.stopping_on_error():
            self._writer.write(self._masker.masked_exchange(request, exchange))
            return response
        raise Interrupted

    def _keep_rendered(self, request: Request, response: Response) -> None:
        request.meta["fetched_at"] = rendered_at = utc_now()
        with self.control.stopping_on_error():
            url, html = self._masker.masked_page(request, response.url, response.body)
            self._writer.write_rendered(url, rendered_at, html)
