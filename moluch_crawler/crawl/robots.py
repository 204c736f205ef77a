"""What the sites' robots.txt files have said in this run, beside what they allow."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass, field

from scrapy.utils.sitemap import sitemap_urls_from_robots


@dataclass(eq=False)
class Robots:
    sitemaps: list[tuple[str, str]] = field(default_factory=list)
    """Each with the address of the robots.txt that names it."""
    crawl_delays: dict[str, float] = field(default_factory=dict)


def sitemaps_in_robots(body: bytes, url: str) -> Iterator[str]:
    for line in body.removeprefix(codecs.BOM_UTF8).splitlines():
        try:
            yield from sitemap_urls_from_robots(line.partition(b" #")[0], url)
        except ValueError:
            continue
