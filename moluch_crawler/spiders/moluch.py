"""The journal «Молодой учёный»: its index, issues and articles."""

from dataclasses import replace

from scrapy import Request
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule

from moluch_crawler.sources.contract import Source
from moluch_crawler.sources.moluch.source import MOLUCH
from moluch_crawler.spiders.journal import JournalSpider

_END = r"(?:/(?:page|year)[/-]?\d+|/(?:section|rubric|category|part)/[\w%-]+)?/?(?:[?#]|$)"


class MoluchSpider(JournalSpider):
    name = "moluch"
    start_urls = ["https://moluch.ru/archive/"]
    listings = rf"/archive(?:/\d+)?{_END}"
    articles = rf"/archive/\d+/\d+{_END}"
    rules = (
        Rule(LinkExtractor(allow=listings), follow=True),
        Rule(LinkExtractor(allow=articles), callback="parse", follow=True),
    )
    argument_names = (*JournalSpider.argument_names, "issues")

    @classmethod
    def declared_source(cls) -> Source:
        return replace(MOLUCH, selectors=cls.declared_selectors())

    @classmethod
    def handles_request(cls, request: Request) -> bool:
        return MOLUCH.locate(request.url) is not None
