"""Obeys robots.txt by RFC 9309, and tells sites who is crawling.

Scrapy's own middleware takes a 503 or a failed download as permission to crawl.
"""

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
from moluch_crawler.extensions.run import Run, uses_collection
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
_CACHE_SECONDS = 24 * 3600
_MAX_PARSED_BYTES = 512 * 1024
_DEFAULT_ADVICE = "Check the URL and the connection, then run the same command again."
_HEADER_SAFE = " !#$%&'*+,-./:;<=>?@[]^_~"


def agent_name(settings: Settings) -> str:
    """Return the name under which robots.txt is read."""
    return str(settings["ROBOTSTXT_USER_AGENT"] or _OUR_NAME)


class RobotsUnreachable(PageFailed, IgnoreRequest):
    """The site's robots.txt cannot be read, so no page of the site may be fetched."""


class _Forbidden(Disallowed, IgnoreRequest):
    """The site's robots.txt disallows the page."""


@dataclass(slots=True)
class _Rules:
    """Holds a parsed robots.txt, or the reason why it cannot be read. With neither, everything is allowed."""

    parser: RobotParser | None = None
    unreachable: PageStatus | None = None


class RobotsMiddleware:
    """Downloads each origin's robots.txt once a day, and refuses the requests that it disallows."""

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        if not settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        self._crawler = crawler
        self._run = Run.from_crawler(crawler) if uses_collection(crawler) else None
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
        download = self._rules.get(origin)
        if download is None or time.time() > self._expiry[origin]:
            download = self._rules[origin] = asyncio.ensure_future(self._read(origin, request))
            self._expiry[origin] = time.time() + _CACHE_SECONDS
        rules = await download
        if rules.unreachable:
            self._refuse_site(request, origin, rules.unreachable)
        if rules.parser and not rules.parser.allowed(request.url, self._agent):
            self._crawler.stats.inc_value("robotstxt/forbidden")
            raise _Forbidden("robots.txt disallows it", Cause.ROBOTS)

    async def _read(self, origin: str, request: Request) -> _Rules:
        url = f"{origin}/robots.txt"
        meta = {"dont_obey_robotstxt": True, "allow_offsite": True, "on_behalf_of": request}
        if request.meta.get(PUBLIC_ONLY):
            meta[PUBLIC_ONLY] = True
        try:
            response = await self._crawler.engine.download_async(Request(url, NO_CALLBACK, meta=meta))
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
        body = response.body[:_MAX_PARSED_BYTES]
        parser: RobotParser = build_from_crawler(self._parser_class, self._crawler, body)
        await self._crawler.signals.send_catch_log_async(
            signals.robots_parsed, robotparser=parser, request=request
        )
        if self._run:
            self._run.sitemaps += [(sitemap, url) for sitemap in sitemaps_in_robots(body, url)]
            _apply_crawl_delay(self._run, url, parser.crawl_delay(self._agent) or 0)
        return _Rules(parser)

    def _refuse_site(self, request: Request, origin: str, status: PageStatus) -> None:
        """Fail a request whose robots.txt cannot be read, and abandon its site if that is a start site."""
        reason = f"{origin}/robots.txt cannot be read: {status.reason}"
        site, lease = site_of(request.url), request.meta.get("lease")
        if self._run and site in self._run.hooks.sites:
            advice = CONNECTION_ADVICE.get(status.cause) or _DEFAULT_ADVICE
            self._run.abandon(site, f"{reason}, so nothing may be fetched there. {advice}")
            if lease and lease.page.via is not Via.START:
                raise Interrupted
        raise RobotsUnreachable(reason, status.cause)


def _apply_crawl_delay(run: Run, robots_url: str, delay: float) -> None:
    """Slow the run down for a site whose Crawl-delay is longer than DOWNLOAD_DELAY."""
    if math.isfinite(delay) and delay > run.settings.getfloat("DOWNLOAD_DELAY"):
        site = site_of(robots_url)
        run.crawl_delays[site] = delay
        if site in run.hooks.sites:
            say(f"{robots_url} asks for {delay:g} s between requests, so the crawl waits that long.")


class ContactMiddleware(UserAgentMiddleware):
    """Sets the User-Agent header, with the user's MOLUCH_CONTACT added to it."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        agent = crawler.settings["USER_AGENT"]
        # A line break, a bracket or a Cyrillic name must not break the header.
        if contact := quote(" ".join((crawler.settings["MOLUCH_CONTACT"] or "").split()), safe=_HEADER_SAFE):
            agent = f"{agent} (+{contact})"
        return cls(agent)
