"""Refuses `-a browser=1` that cannot work, before the collection is opened and the crawl announces itself."""

from dataclasses import dataclass
from typing import Self

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from moluch_crawler.browser.program import installed_browser, require_playwright
from moluch_crawler.harvest.component import harvests
from moluch_crawler.harvest.spiders import Declaring


@dataclass(eq=False)
class BrowserCheck:
    crawler: Crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def update_settings(self, settings: BaseSettings) -> None:
        spider = self.crawler.spider
        if isinstance(spider, Declaring) and spider.harvest_job.arguments.browser and harvests(self.crawler):
            require_playwright()
            installed_browser(settings["MOLUCH_BROWSER"])
