"""robots.txt by RFC 9309. Scrapy's own middleware takes a 503 or no answer as permission."""

import asyncio
import math
import time
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.useragent import UserAgentMiddleware
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http.request import NO_CALLBACK
from scrapy.robotstxt import RobotParser
from scrapy.settings import Settings
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.misc import build_from_crawler, load_object

from moluch_crawler.errors import Cause, Disallowed, PageFailed, PageSkipped
from moluch_crawler.extensions.run import RunComponent, uses_collection
from moluch_crawler.extraction.sitemaps import sitemaps_in_robots
from moluch_crawler.scheduler.failures import (
    CONNECTION_ADVICE,
    Interrupted,
    status_for,
    status_for_response,
)
from moluch_crawler.store.pages import PageStatus
from moluch_crawler.store.tables import Via
from moluch_crawler.utils.console import say
from moluch_crawler.utils.urls import PUBLIC_ONLY, site_of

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
    unreachable: PageStatus | None = None


class _InHarvest(RunComponent):
    """What robots.txt means for a harvest, beside what it allows."""

    def note(self, address: str, body: bytes, delay: float) -> None:
        self.run.sitemaps += [(url, address) for url in sitemaps_in_robots(body, address)]
        if math.isfinite(delay) and delay > self.run.settings.getfloat("DOWNLOAD_DELAY"):
            self.run.crawl_delays[site_of(address)] = delay
            if site_of(address) in self.run.hooks.sites:
                say(f"{address} asks for {delay:g} s between requests, and gets it.")

    def give_up_site(self, request: Request, reason: str, step: str | None) -> None:
        site, lease = site_of(request.url), request.meta.get("lease")
        if site in self.run.hooks.sites:
            step = step or "Check the address and the connection, then run the same command again."
            self.run.abandon(site, f"{reason}, so nothing may be fetched there. {step}")
            if lease and lease.page.via is not Via.START:
                raise Interrupted


class RobotsMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        if not settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        self._crawler = crawler
        self._harvest = _InHarvest.from_crawler(crawler) if uses_collection(crawler) else None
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
            raise _Forbidden("robots.txt disallows it", Cause.ROBOTS)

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
            return _Rules(unreachable=status_for(error))
        if response.status >= 500 or response.status == 429:
            return _Rules(unreachable=status_for_response(response))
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

    def _refuse_site(self, request: Request, origin: str, status: PageStatus) -> None:
        reason = f"{origin}/robots.txt cannot be read: {status.reason}"
        if self._harvest:
            self._harvest.give_up_site(request, reason, CONNECTION_ADVICE.get(status.cause))
        raise RobotsUnreachable(reason, status.cause)


_HEADER_SAFE = " !#$%&'*+,-./:;<=>?@[]^_~"


class ContactMiddleware(UserAgentMiddleware):
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        agent = crawler.settings["USER_AGENT"]
        # A line break, a bracket or a Cyrillic name must not break the header.
        if contact := quote(" ".join((crawler.settings["MOLUCH_CONTACT"] or "").split()), safe=_HEADER_SAFE):
            agent = f"{agent} (+{contact})"
        return cls(agent)
