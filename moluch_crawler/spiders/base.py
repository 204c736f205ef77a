"""What both spiders share: checked arguments, and links followed in page order."""

from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spiders import CrawlSpider

from moluch_crawler import settings as project_settings
from moluch_crawler.addresses.base import Address
from moluch_crawler.clock import utc_now
from moluch_crawler.errors import WrongUsage
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.items import ArticleItem
from moluch_crawler.spiders.arguments import ORDERS, Arguments
from moluch_crawler.spiders.pages import PageLink, meta_of, notes_on

_COMPONENTS = (
    "DOWNLOAD_HANDLERS",
    "DOWNLOADER_MIDDLEWARES",
    "EXTENSIONS",
    "ITEM_PIPELINES",
    "SPIDER_MIDDLEWARES",
)


class HarvestSpider(CrawlSpider):
    argument_names: ClassVar[Sequence[str]]
    orders: ClassVar[Sequence[str]] = ORDERS
    default_start_url: ClassVar[str | None] = None
    plan: ClassVar[str] = "moluch_crawler.frontier.plan.Plan"
    """Decides the crawl's scope, and what it fetches that no page links to."""
    components: ClassVar[Mapping[str, Mapping[str, object]]] = {}
    """Its own, by setting. Unlike `custom_settings`, they join the project's and the user's."""

    def __init__(self, name: str | None = None, **given: Any) -> None:
        # Scrapyd passes _job and _version.
        super().__init__(name, **{key: given.pop(key) for key in list(given) if key.startswith("_")})
        self.given = {key: str(value) for key, value in given.items() if value is not None}
        self.arguments = Arguments.parse(self.given, self.argument_names, self.orders)
        self.start_urls = list(self.arguments.start_urls or filter(None, [self.default_start_url]))
        self.full_text = self.arguments.full_text
        starts = {address.key: address for address in map(self.locate_start, reversed(self.start_urls))}
        self.starts = list(reversed(starts.values()))
        self.sites = frozenset(address.site for address in self.starts)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        # `-s ITEM_PIPELINES=…` replaces the whole dictionary, and a crawl without ours would store nothing.
        settings = crawler.settings
        for name in () if settings.frozen else _COMPONENTS:
            project, given = getattr(project_settings, name), settings.getdict(name)
            users = {key: value for key, value in given.items() if (key, value) not in project.items()}
            settings.set(
                name, {**project, **cls.components.get(name, {}), **users}, settings.getpriority(name) or 0
            )
        return super().from_crawler(crawler, *args, **kwargs)

    def locate(self, url: str) -> Address | None:
        """The page that `url` names, or None if this spider has no use for it."""
        raise NotImplementedError

    def locate_start(self, url: str) -> Address:
        if not (address := self.locate(url)):
            raise WrongUsage(f"{url} cannot start this crawl. Give the address of an HTML page.")
        return address

    def parse_page(self, response: Response) -> Iterator[ArticleItem]:
        """Yields the page's article, if any, and puts its links in `notes_on(response)`."""
        raise NotImplementedError

    async def start(self) -> AsyncIterator[Request]:
        for address in self.starts:
            yield Request(address.url, dont_filter=True)

    def parse(self, response: Response, **kwargs: Any) -> Iterator[ArticleItem | Request]:
        """The one callback. It goes by the response's address, so a queued page needs no rule stored."""
        yield from self.parse_page(response)
        # The frontier's filter, so that no Request is built for a page that it knows.
        unseen = meta_of(response).get("unseen", list)
        for link in unseen(notes_on(response).links):
            yield Request(link.url, meta={"link": link})

    def _parse(self, response: Response, **kwargs: Any) -> Any:
        # CrawlSpider's own would parse the page again for its links, and skip those with no Content-Type.
        return self.parse(response, **kwargs)

    def links_by_rules(self, response: Response) -> list[PageLink]:
        return [
            link for rule in self._rules for link in cast(Any, rule.link_extractor).extract_links(response)
        ]

    def item_of(self, response: Response, extraction: Extraction) -> ArticleItem:
        return ArticleItem.of(extraction, meta_of(response).get("fetched_at") or utc_now())
