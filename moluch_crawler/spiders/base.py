"""A spider whose pages a source reads: checked arguments, one callback, and links followed in page order."""

from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spiders import CrawlSpider

from moluch_crawler.addresses.base import Address
from moluch_crawler.addresses.typed import parse_address
from moluch_crawler.crawl.arguments import ORDERS, Arguments
from moluch_crawler.crawl.job import Job
from moluch_crawler.errors import WrongUsage
from moluch_crawler.harvest.addon import join_components
from moluch_crawler.harvest.responses import fetched_of, meta_of
from moluch_crawler.items import ArticleItem
from moluch_crawler.sources.contract import Options, Source
from moluch_crawler.sources.registry import Registry
from moluch_crawler.spiders.rules import LinkRules
from moluch_crawler.values.clock import utc_now


class HarvestSpider(CrawlSpider):
    """It keeps the contract `harvest.spiders.Declaring`."""

    argument_names: ClassVar[Sequence[str]]
    orders: ClassVar[Sequence[str]] = ORDERS
    components: ClassVar[Mapping[str, Mapping[str, object]]] = {}
    """Its own, by setting. They join the project's and the user's."""

    def __init__(self, name: str | None = None, **given: Any) -> None:
        # Scrapyd passes _job and _version.
        super().__init__(name, **{key: given.pop(key) for key in list(given) if key.startswith("_")})
        self.given = {key: str(value) for key, value in given.items() if value is not None}
        self.arguments = Arguments.parse(self.given, self.argument_names, self.orders)
        self.start_urls = list(self.arguments.start_urls or self.declared_start_urls())
        self.harvest_source = self.declared_source().starting_at(self.start_urls)
        starts: dict[str, Address] = {}
        for address in map(self.harvest_source.locate_start, self.start_urls):
            starts.setdefault(address.key, address)
        self.starts = list(starts.values())
        self._link_rules = LinkRules(self)
        self.harvest_job = Job(
            spider=self.name,
            start_keys=list(starts),
            arguments=self.arguments,
            given=self.given,
            start_urls=self.start_urls,
            starts=self.starts,
            sites={address.site for address in self.starts},
            follows=self._link_rules.allow,
        )
        file = self.arguments.selectors
        self.harvest_options = Options(
            full_text=self.arguments.full_text,
            selectors={file.site_among(self.harvest_job.sites): file.selectors} if file and starts else {},
            journals=Registry({}).sources,
        )

    @classmethod
    def declared_source(cls) -> Source:
        raise NotImplementedError

    @classmethod
    def declared_start_urls(cls) -> list[str]:
        declared = getattr(cls, "start_urls", ())
        urls = [parse_address(str(url)) for url in ([declared] if isinstance(declared, str) else declared)]
        if None in urls:
            raise WrongUsage(f"{cls.__name__}.start_urls holds what is no web address. Correct it.")
        return list(filter(None, urls))

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        if not crawler.settings.frozen:
            join_components(crawler.settings, cls.components)
        return super().from_crawler(crawler, *args, **kwargs)

    def locate(self, url: str) -> Address | None:
        return self.harvest_source.locate(url)

    async def start(self) -> AsyncIterator[Request]:
        for address in self.starts:
            yield Request(address.url, dont_filter=True)

    def parse(self, response: Response, **kwargs: Any) -> Iterator[ArticleItem | Request]:
        """The one callback. It goes by the response's address, so a queued page needs no rule stored."""
        meta = meta_of(response)
        # A worker process may have read it already.
        reading = meta.get("reading") or self.harvest_source.read(fetched_of(response), self.harvest_options)
        meta["reading"] = reading
        for each in reading.extractions:
            if not self.arguments.excludes(each.record["year"]):
                yield ArticleItem.of(each.record, each.clues, meta.get("fetched_at") or utc_now())
        # The frontier's filter comes first, so that no Request is built for a page that it knows.
        links = meta["lease"].unseen(reading.links) if "lease" in meta else reading.links
        yield from self._link_rules.requests_for(links, response)

    def parse_with_rules(self, response: Response, *arguments: Any, **keywords: Any) -> Any:
        """CrawlSpider's own would parse the page again for its links, and group them by rule."""
        return self.parse(response)
