"""An honest user agent, which names whom to write to."""

from typing import Self
from urllib.parse import quote

from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.useragent import UserAgentMiddleware

_HEADER_SAFE = " !#$%&'*+,-./:;<=>?@[]^_~"


class ContactMiddleware(UserAgentMiddleware):
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        agent = crawler.settings["USER_AGENT"]
        # A line break, a bracket or a Cyrillic name must not break the header.
        if contact := quote(" ".join((crawler.settings["MOLUCH_CONTACT"] or "").split()), safe=_HEADER_SAFE):
            agent = f"{agent} (+{contact})"
        return cls(agent)
