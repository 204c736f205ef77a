"""Crawls once in each order, with the real spider and frontier, in a scratch folder."""

import asyncio
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from scrapy.crawler import AsyncCrawlerRunner
from scrapy.settings import Settings

from moluch_crawler import topical
from moluch_crawler.compare.answers import Answers
from moluch_crawler.compare.trial import Content, Trial, enter
from moluch_crawler.errors import WrongUsage
from moluch_crawler.files.folder import DataFolder
from moluch_crawler.harvest.component import opened_parts
from moluch_crawler.spiders.base import HarvestSpider
from moluch_crawler.store.hosts import RATE_LIMIT_DATABASE, read_pace, write_pace
from moluch_crawler.store.lock import open_for_writing

ORDERS = ("bfs", "dfs", *topical.ORDERS)
DEFAULT_BUDGET = 100

_SETTINGS: dict[str, object] = {
    # With more, the order would depend on which answer came first.
    "CONCURRENT_REQUESTS": 1,
    "RETRY_ENABLED": False,
    "MOLUCH_DATABASE": None,
    "MOLUCH_WARC": False,
    "ITEM_PIPELINES": {},
}
_COMPONENTS: dict[str, dict[str, int | None]] = {
    "DOWNLOADER_MIDDLEWARES": {
        "moluch_crawler.compare.cache.CacheMiddleware": 945,
        "moluch_crawler.middlewares.outage.OutageMiddleware": None,
    },
    "SPIDER_MIDDLEWARES": {"moluch_crawler.compare.trial.TrialMiddleware": 30},
    "EXTENSIONS": {
        "scrapy.extensions.closespider.CloseSpider": None,
        "moluch_crawler.extensions.feeds.StoredFeedExporter": None,
        "moluch_crawler.extensions.evidence.Evidence": None,
        "moluch_crawler.extensions.progress.Progress": None,
        "moluch_crawler.extensions.verdict.Verdict": None,
    },
}


class Contest:
    def __init__(
        self,
        spider_class: type[HarvestSpider],
        arguments: Mapping[str, str],
        pages: int | None,
        settings: Settings,
    ) -> None:
        """`pages` is each order's budget, the start pages included. Raises WrongUsage before any request."""
        if "order" in arguments:
            raise WrongUsage("A comparison runs several orders. Name them as in --orders bfs,tfidf.")
        self._spider_class: Any = type(spider_class.__name__, (spider_class,), {"orders": ORDERS})
        self._arguments = arguments
        self._settings = settings
        self.spider: HarvestSpider = self._spider_class(**self._arguments_for("tfidf"))
        """It does not crawl: it knows the start pages, the topic, and which page an address names."""
        if not self.spider.starts:
            raise WrongUsage("A comparison needs -a start_url=ADDRESS or -a seeds=FILE.")
        self.budget = DEFAULT_BUDGET if pages is None else pages - len(self.spider.starts)
        if self.budget < 1:
            raise WrongUsage(
                f"A budget of {pages} leaves no page beyond the start pages ({len(self.spider.starts):,}). "
                "Give a larger --pages."
            )
        self.trials: list[Trial] = []
        self.contents: dict[str, Content] = {}
        self.requests = 0
        self._pace: list[dict[str, Any]] = []

    async def run(
        self, orders: Sequence[str], on_start: Callable[[Trial], object] = lambda trial: None
    ) -> None:
        with tempfile.TemporaryDirectory(prefix="moluch-compare-", ignore_cleanup_errors=True) as scratch:
            answers = Answers(Path(scratch))
            for order in orders:
                self.trials.append(trial := Trial(order, self.budget, answers, self.contents))
                on_start(trial)
                await self._crawl(trial, DataFolder.at(Path(scratch, order)))
                self.requests = answers.requests
                if not self.contents:
                    break

    async def _crawl(self, trial: Trial, folder: DataFolder) -> None:
        with open_for_writing(folder) as database:
            write_pace(database, self._pace)
        settings = self._settings.copy()
        settings.frozen = False
        settings.set(RATE_LIMIT_DATABASE, DataFolder.from_settings(settings).database, "cmdline")
        settings.setdict(_SETTINGS | {"MOLUCH_DATA_DIR": folder.path}, "cmdline")
        for name, components in _COMPONENTS.items():
            settings.set(name, settings.getdict(name) | components, "cmdline")
        runner = AsyncCrawlerRunner(settings)
        crawler = runner.create_crawler(self._spider_class)
        enter(crawler, trial)
        crawling = runner.crawl(crawler, **self._arguments_for(trial.order))
        try:
            # On Ctrl-C, Scrapy would swallow the cancellation and leave its engine running.
            await asyncio.shield(crawling)
        except asyncio.CancelledError:
            await runner.stop()
            await crawling
            raise
        finally:
            if parts := opened_parts(crawler):
                with parts.resources:
                    trial.problems = parts.outcome.problems
                    self._pace = read_pace(parts.database)

    def _arguments_for(self, order: str) -> dict[str, str]:
        arguments = {**self._arguments, "order": order}
        if order not in topical.ORDERS:
            arguments.pop("topic", None)
        return arguments
