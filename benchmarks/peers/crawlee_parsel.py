"""Crawlee for Python with its Parsel crawler, at its fastest: queue in memory, no sessions, links of listings only."""

import asyncio
import json
import logging
import sys
from pathlib import Path
from urllib.parse import urljoin

from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler
from crawlee.storage_clients import MemoryStorageClient

from benchmarks.peers import ARCHIVE, ARTICLE, CONCURRENCY, record_by_parsel


async def main(start_url, output):
    crawler = ParselCrawler(
        concurrency_settings=ConcurrencySettings(CONCURRENCY, CONCURRENCY, desired_concurrency=CONCURRENCY),
        storage_client=MemoryStorageClient(),
        use_session_pool=False,
        configure_logging=False,
    )
    logging.disable(logging.INFO)
    with Path(output).open("w", encoding="utf-8") as file:

        @crawler.router.default_handler
        async def handle(context):
            url = context.request.url
            if ARTICLE.search(url):
                print(json.dumps(record_by_parsel(url, context.selector), ensure_ascii=False), file=file)
                # The listings name every article.
                return
            # enqueue_links would build a Request for every menu link, and look up the public suffix list.
            links = (
                urljoin(url, href)
                for href in context.selector.xpath("//a/@href").getall()
                if ARCHIVE.search(href)
            )
            await context.add_requests([link for link in links if link.startswith(start_url)])

        await crawler.run([start_url])


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
