"""robots.txt by RFC 9309. Scrapy's own middleware takes a 503 or no answer as permission."""

import asyncio
import math
import time
from dataclasses import dataclass
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http.request import NO_CALLBACK
from scrapy.robotstxt import RobotParser
from scrapy.settings import Settings
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.misc import build_from_crawler, load_object

from moluch_crawler.addresses.base import site_of
from moluch_crawler.addresses.private import PUBLIC_ONLY
from moluch_crawler.crawl.control import Control, Interrupted
from moluch_crawler.crawl.job import Job
from moluch_crawler.crawl.robots import Robots, sitemaps_in_robots
from moluch_crawler.frontier.advice import connection_step
from moluch_crawler.frontier.failures import Disallowed, describe, describe_status
from moluch_crawler.harvest.component import Component, harvests
from moluch_crawler.sources.reading import PageFailed, PageSkipped
from moluch_crawler.store.tables import Via
from moluch_crawler.terminal.console import say

_OUR_NAME = "moluch-crawler"
_KEPT_SECONDS = 24 * 3600
_PARSED_BYTES = 512 * 1024


def agent_name(settings: Settings) -> str:
    """Return the name under which robots.txt is read."""
    return str(settings["ROBOTSTXT_USER_AGENT"] or _OUR_NAME)


class RobotsUnreachable(PageFailed, IgnoreRequest):
    pass


class _Forbidden(Disallowed, IgnoreRequest):
    pass


@dataclass(slots=True)
class _Rules:
    parser: RobotParser | None = None
    unreachable: str | None = None


@dataclass(eq=False)
class _InHarvest(Component):
    """What robots.txt means for a harvest, beside what it allows."""

    settings: Settings
    job: Job
    robots: Robots
    control: Control

    def note(self, address: str, body: bytes, delay: float) -> None:
        self.robots.sitemaps += [(url, address) for url in sitemaps_in_robots(body, address)]
        if math.isfinite(delay) and delay > self.settings.getfloat("DOWNLOAD_DELAY"):
            self.robots.crawl_delays[site_of(address)] = delay
            if site_of(address) in self.job.sites:
                say(f"{address} asks for {delay:g} s between requests, and gets it.")

    def give_up_site(self, request: Request, reason: str, step: str | None) -> None:
        site, lease = site_of(request.url), request.meta.get("lease")
        if site in self.job.sites:
            step = step or "Check the address and the connection, then run the same command again."
            self.control.abandon(site, f"{reason}, so nothing may be fetched there. {step}")
            if lease and lease.page.via is not Via.START:
                raise Interrupted


class RobotsMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        if not settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        self._crawler = crawler
        self._harvest = _InHarvest.from_crawler(crawler) if harvests(crawler) else None
        self._agent = agent_name(settings)
        self._parser_class = load_object(settings["ROBOTSTXT_PARSER"])
        self._rules: dict[str, asyncio.Future[_Rules]] = {}
        self._expiry: dict[str, float] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        url = urlparse_cached(request)
        if request.meta.get("dont_obey_robotstxt") or url.scheme not in ("http", "https"):
            return
        origin = f"{url.scheme}://{url.netloc}"
        reading = self._rules.get(origin)
        if reading is None or time.time() > self._expiry[origin]:
            reading = self._rules[origin] = asyncio.ensure_future(self._read(origin, request))
            self._expiry[origin] = time.time() + _KEPT_SECONDS
        rules = await reading
        if rules.unreachable:
            self._refuse_site(request, origin, rules.unreachable)
        if rules.parser and not rules.parser.allowed(request.url, self._agent):
            self._crawler.stats.inc_value("robotstxt/forbidden")
            raise _Forbidden("robots.txt disallows it")

    async def _read(self, origin: str, cause: Request) -> _Rules:
        address = f"{origin}/robots.txt"
        meta = {"dont_obey_robotstxt": True, "allow_offsite": True, "on_behalf_of": cause}
        if cause.meta.get(PUBLIC_ONLY):
            meta[PUBLIC_ONLY] = True
        try:
            response = await self._crawler.engine.download_async(Request(address, NO_CALLBACK, meta=meta))
        except (Interrupted, PageSkipped):
            raise
        except IgnoreRequest:
            # Too many redirects: the RFC lets a crawler take that as no file.
            return _Rules()
        except Exception as error:
            return _Rules(unreachable=describe(error))
        if response.status >= 500 or response.status == 429:
            return _Rules(unreachable=describe_status(response))
        if not 200 <= response.status < 300:
            return _Rules()
        body = response.body[:_PARSED_BYTES]
        parser: RobotParser = build_from_crawler(self._parser_class, self._crawler, body)
        await self._crawler.signals.send_catch_log_async(
            signals.robots_parsed, robotparser=parser, request=cause
        )
        if self._harvest:
            self._harvest.note(address, body, parser.crawl_delay(self._agent) or 0)
        return _Rules(parser)

    def _refuse_site(self, request: Request, origin: str, cause: str) -> None:
        reason = f"{origin}/robots.txt cannot be read: {cause}"
        if self._harvest:
            self._harvest.give_up_site(request, reason, connection_step(cause))
        raise RobotsUnreachable(reason)
