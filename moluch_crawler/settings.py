"""Sets Scrapy's settings and ours, each with its reason.

`-s NAME=VALUE` overrides any of them, and the MOLUCH_ ones are also read from the environment.
"""

import os

from moluch_crawler import __version__
from moluch_crawler.utils import formats

BOT_NAME = "moluch_crawler"
SPIDER_MODULES = ["moluch_crawler.spiders"]
COMMANDS_MODULE = "moluch_crawler.commands"

# --- The project's own settings. docs/reference.md describes them.

MOLUCH_DATA_DIR = os.environ.get("MOLUCH_DATA_DIR") or "data"
MOLUCH_DATABASE = os.environ.get("MOLUCH_DATABASE") or None
MOLUCH_WARC = os.environ.get("MOLUCH_WARC") or "1"
MOLUCH_CONTACT = os.environ.get("MOLUCH_CONTACT") or None
MOLUCH_CSV_DELIMITER = os.environ.get("MOLUCH_CSV_DELIMITER") or ","
MOLUCH_BROWSER = os.environ.get("MOLUCH_BROWSER") or None
MOLUCH_OUTAGE_SECONDS = os.environ.get("MOLUCH_OUTAGE_SECONDS") or "3600"

# --- Politeness

USER_AGENT = f"moluch-crawler/{__version__} (scholarly metadata harvester; Scrapy)"
ROBOTSTXT_OBEY = True
# A host gets at most two requests a second. Jitter would send some of them sooner.
DOWNLOAD_DELAY = 0.5
DOWNLOAD_DELAY_JITTER = 0
CONCURRENT_REQUESTS_PER_DOMAIN = 2
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}

# --- Limits, far above real pages. Past one, that page fails and the crawl goes on.

# This is over 30 times the journal's largest known page.
DOWNLOAD_MAXSIZE = 10 * 2**20
DOWNLOAD_WARNSIZE = 0
# A page may time out twice, which together takes under a minute.
DOWNLOAD_TIMEOUT = 20
REDIRECT_MAX_TIMES = 10
RETRY_TIMES = 4

# --- Safety

DOWNLOAD_VERIFY_CERTIFICATES = True
# Both would listen on a port.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

# --- Connections

# The default resolver knows no IPv6, and a cache would keep a hotel's false answers for the whole crawl.
TWISTED_DNS_RESOLVER = "scrapy.resolver.CachingHostnameResolver"
DNSCACHE_ENABLED = False
# In the default, Latin-1, a Cyrillic password makes Scrapy bypass the proxy silently.
HTTPPROXY_AUTH_ENCODING = "utf-8"
# If the cache is turned on, it must not keep a temporary error or a block for ever, or a 304 in place of its page.
HTTPCACHE_IGNORE_HTTP_CODES = [304, 401, 403, 408, 429, *range(500, 600)]

# --- Output: our own progress and summary replace Scrapy's log, which `-L INFO` brings back.

LOG_LEVEL = "WARNING"
RETRY_GIVE_UP_LOG_LEVEL = "INFO"
FEED_EXPORTERS = formats.FEED_EXPORTERS
# `-s FEED_EXPORTERS=…` replaces that dictionary, and `-o` looks its format up before any add-on runs.
FEED_EXPORTERS_BASE = FEED_EXPORTERS | {
    "marshal": "scrapy.exporters.MarshalItemExporter",
    "pickle": "scrapy.exporters.PickleItemExporter",
}
FEED_EXPORT_ENCODING = "utf-8"

# --- Components

ADDONS = {
    "moluch_crawler.extensions.addon.KeepComponents": 1000,
}
STATS_CLASS = "moluch_crawler.extensions.stats.PlainStatsCollector"
SCHEDULER = "moluch_crawler.scheduler.scheduler.DatabaseScheduler"
DOWNLOAD_HANDLERS = {
    "http": "moluch_crawler.middlewares.handler.HttpHandler",
    "https": "moluch_crawler.middlewares.handler.HttpHandler",
    # No page is fetched through these, and loading them slows every start.
    "ftp": None,
    "s3": None,
}
# Items keep their order, and each unit of this costs a task for every response.
CONCURRENT_ITEMS = 1
# It reads the callback's source for every response.
WARN_ON_GENERATOR_RETURN_VALUE = False

_SCRAPY = "scrapy.downloadermiddlewares"
DOWNLOADER_MIDDLEWARES = {
    # The scheduler checks the scope: a redirect that this one drops would vanish with no errback.
    f"{_SCRAPY}.offsite.OffsiteMiddleware": None,
    f"{_SCRAPY}.robotstxt.RobotsTxtMiddleware": None,
    "moluch_crawler.middlewares.robots.RobotsMiddleware": 100,
    # It comes before the default headers are added, at 400.
    "moluch_crawler.middlewares.accept.OaiAcceptMiddleware": 390,
    f"{_SCRAPY}.useragent.UserAgentMiddleware": None,
    "moluch_crawler.middlewares.robots.ContactMiddleware": 500,
    f"{_SCRAPY}.retry.RetryMiddleware": None,
    "moluch_crawler.middlewares.retry.BackoffRetryMiddleware": 550,
    "moluch_crawler.middlewares.retry.OutageMiddleware": 560,
    # It decodes every page a second time, and would follow a bot check's refresh.
    f"{_SCRAPY}.redirect.MetaRefreshMiddleware": None,
    f"{_SCRAPY}.httpcompression.HttpCompressionMiddleware": None,
    # It sees a response before the redirect middleware, at 600: a streamed body may hold a redirect.
    "moluch_crawler.middlewares.bodies.WholeBodyMiddleware": 630,
    # It sees a redirect before it is followed.
    "moluch_crawler.middlewares.cookies.CookieGateMiddleware": 605,
    f"{_SCRAPY}.cookies.CookiesMiddleware": None,
    "moluch_crawler.middlewares.cookies.StoredCookiesMiddleware": 695,
    "moluch_crawler.middlewares.cookies.OfflineCookiesMiddleware": 700,
    f"{_SCRAPY}.httpcache.HttpCacheMiddleware": None,
    "moluch_crawler.middlewares.bodies.CacheMiddleware": 900,
    "moluch_crawler.middlewares.warc.WarcMiddleware": 940,
    # This comes last, so that a turn is claimed just before the request is sent.
    "moluch_crawler.middlewares.rate_limit.RateLimitMiddleware": 950,
}

SPIDER_MIDDLEWARES = {
    "moluch_crawler.scheduler.leases.LeaseMiddleware": 10,
    # The scheduler applies DEPTH_LIMIT, and holds the deeper pages for a run with a higher one.
    "scrapy.spidermiddlewares.depth.DepthMiddleware": None,
}

ITEM_PROCESSOR = "moluch_crawler.pipelines.ItemProcessor"
# These come late, so that a user's own pipelines, at the usual 300, change or drop an item before it is stored.
ITEM_PIPELINES = {
    "moluch_crawler.pipelines.ValidatePipeline": 910,
    "moluch_crawler.pipelines.DeduplicateAndStorePipeline": 930,
    "moluch_crawler.pipelines.JsonLinesPipeline": 940,
}

EXTENSIONS = {
    # The database is the crawl's state, so JOBDIR is not used.
    "scrapy.extensions.spiderstate.SpiderState": None,
    "scrapy.extensions.feedexport.FeedExporter": None,
    # This comes first, so that a wrong feed is refused before the collection is opened.
    "moluch_crawler.extensions.feeds.StoredFeedExporter": 10,
    "moluch_crawler.extensions.progress.Progress": 20,
    "moluch_crawler.tools.reparse.full_text.WarcMaintenance": 25,
    "moluch_crawler.extensions.breaker.Breaker": 30,
    "moluch_crawler.extensions.summary.Summary": 40,
}
