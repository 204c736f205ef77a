"""A run that uses the crawl's downloader and nothing else, in a collection that is thrown away."""

from contextlib import ExitStack
from dataclasses import dataclass

from scrapy import Request
from scrapy.core.scheduler import BaseScheduler
from scrapy.settings import Settings

from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.files.folder import DataFolder
from moluch_crawler.harvest.component import Component
from moluch_crawler.store.hosts import RATE_LIMIT_DATABASE


@dataclass(eq=False)
class NoQueue(Component, BaseScheduler):
    """The spider asks for each page itself."""

    resources: ExitStack
    outcome: Outcome

    def has_pending_requests(self) -> bool:
        return False

    def enqueue_request(self, request: Request) -> bool:
        return False

    def next_request(self) -> None:
        return None

    def close(self, reason: str) -> None:
        self.resources.close()
        self.outcome.is_concluded = True


def keep_to_downloading(settings: Settings, scratch: str) -> None:
    """No pipeline, feed or extension runs, the user's own neither: they may write elsewhere."""
    for name in ("EXTENSIONS", "ITEM_PIPELINES", "SPIDER_MIDDLEWARES"):
        settings.set(name, dict.fromkeys(settings.getdict(name)), "cmdline")
    own = {
        RATE_LIMIT_DATABASE: DataFolder.from_settings(settings).database,
        "MOLUCH_DATA_DIR": scratch,
        "MOLUCH_DATABASE": None,
        "MOLUCH_WARC": False,
        "HTTPCACHE_ENABLED": False,
        "SCHEDULER": f"{__name__}.NoQueue",
    }
    settings.setdict(own, "cmdline")
