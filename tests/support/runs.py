"""A real crawl of any spider in this process, which costs far less than a new one."""

import asyncio

from scrapy.crawler import AsyncCrawlerRunner
from scrapy.settings import Settings

from moluch_crawler.extensions.run import opened_run
from moluch_crawler.scheduler.hooks import command_arguments
from moluch_crawler.tools.launch import run_with_reactor


def run_spider(spider, data, **values):
    """A keyword in capitals is a setting, and any other an argument. Returns the Run."""
    fast = {"MOLUCH_DATA_DIR": data, "DOWNLOAD_DELAY": 0, "RETRY_TIMES": 0, "MOLUCH_WARC": 0}
    chosen = {name: values.pop(name) for name in list(values) if name.isupper()}
    settings = Settings(fast | chosen, "cmdline")
    settings.setmodule("moluch_crawler.settings", "project")

    async def run():
        runner = AsyncCrawlerRunner(settings)
        crawler = runner.create_crawler(spider)
        if not hasattr(spider, "declared_site"):
            command_arguments[crawler] = values
        await asyncio.wait_for(runner.crawl(crawler, **values), 150)
        return opened_run(crawler)

    return run_with_reactor(run())
