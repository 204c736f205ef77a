"""Any site: follows every link, and keeps the scholarly articles that it meets."""

from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule

from moluch_crawler.sources.contract import Source
from moluch_crawler.sources.registry import WEB
from moluch_crawler.spiders.base import HarvestSpider


class WebSpider(HarvestSpider):
    name = "web"
    argument_names = ("start_url", "seeds", "order", "topic", "refresh", "full_text", "follow", "selectors")
    rules = (Rule(LinkExtractor(), callback="parse", follow=True),)
    components = {
        "DOWNLOAD_HANDLERS": dict.fromkeys(("http", "https"), "moluch_crawler.web_download.WebHandler"),
        # After redirects, so that it sees their responses first.
        "DOWNLOADER_MIDDLEWARES": {"moluch_crawler.middlewares.private.PublicOnlyMiddleware": 610},
        "SPIDER_MIDDLEWARES": {
            "moluch_crawler.middlewares.private.LinkOriginMiddleware": 20,
            # It drops long addresses in silence. As traps, they are counted.
            "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware": None,
        },
    }

    @classmethod
    def declared_source(cls) -> Source:
        return WEB
