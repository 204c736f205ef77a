"""Applies a CrawlSpider's rules to the links that its source has found."""

from collections.abc import Callable, Iterator
from typing import Any

from scrapy import Request
from scrapy.http import Response
from scrapy.link import Link
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

from moluch_crawler.addresses.base import Address, Kind
from moluch_crawler.errors import WrongUsage
from moluch_crawler.sources.reading import PageLink


class LinkRules:
    """A link belongs to the first rule that takes it. With no rules, all are followed."""

    def __init__(self, spider: CrawlSpider) -> None:
        self._spider = spider
        self._rules = spider.rules or [Rule()]
        for rule in self._rules:
            if rule.callback not in (None, "parse") or rule.errback or rule.cb_kwargs:
                raise WrongUsage(
                    f"A rule of {spider.name} has a callback of its own. Here rules choose links, and `parse` reads "
                    "every page: override that, or write a plain CrawlSpider."
                )

    def allow(self, address: Address) -> bool:
        return address.kind is Kind.SITEMAP or self._rule_for(address.url) is not None

    def requests_for(self, links: list[PageLink], response: Response) -> Iterator[Request]:
        """In page order."""
        if not links or not getattr(self._rule_for(response.url), "follow", True):
            return
        taken: dict[str, Request | None] = {
            link.url: Request(link.url, meta={"link": link})
            for link in links
            if link.address.kind is Kind.SITEMAP
        }
        for rule in self._rules:
            matching = [
                link for link in links if link.url not in taken and rule.link_extractor.matches(link.url)
            ]
            of_page = {Link(link.url, link.text): link for link in _within_limits(rule, matching, response)}
            by_url = {link.url: link for link in matching}
            for link in self._method(rule.process_links)(list(of_page)):
                if original := of_page.get(link) or by_url.get(link.url):
                    request = Request(link.url, meta={"link": original})
                    taken[original.url] = self._method(rule.process_request)(request, response)
                elif request := self._method(rule.process_request)(Request(link.url), response):
                    yield request
        yield from filter(None, (taken.get(link.url) for link in links))

    def _rule_for(self, url: str) -> Rule | None:
        return next((rule for rule in self._rules if rule.link_extractor.matches(url)), None)

    def _method(self, method: Any) -> Callable[..., Any]:
        found: Callable[..., Any] = getattr(self._spider, method) if isinstance(method, str) else method
        return found


def _within_limits(rule: Rule, links: list[PageLink], response: Response) -> list[PageLink]:
    """The extractor itself parses the page again, so it is run only if addresses do not settle its choice."""
    extractor = rule.link_extractor
    if not links or (
        type(extractor) is LinkExtractor and not (extractor.restrict_xpaths or extractor.restrict_text)
    ):
        return links
    extracted = {link.url.partition("#")[0] for link in extractor.extract_links(response)}  # type: ignore[arg-type]
    return [link for link in links if link.url in extracted]
