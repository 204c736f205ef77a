"""The archive's pages that a sitemap names."""

from scrapy.http import Response
from scrapy.utils.gz import gzip_magic_number
from scrapy.utils.sitemap import Sitemap

from moluch_crawler.addresses import archive
from moluch_crawler.addresses.base import Address, Kind, origin_of, site_of
from moluch_crawler.bodies import BrokenBody, TooLarge, decompress
from moluch_crawler.spiders.pages import PageFailed, PageLink, PageSkipped

MAX_SITEMAP_BYTES = 50 * 2**20
"""The sitemap protocol's own limit."""


def locate_sitemap(url: str, page_url: str) -> Address | None:
    """None unless it is on the site of the page that names it."""
    try:
        site = site_of(url)
    except ValueError:
        return None
    if site != site_of(page_url) or not url.startswith(("http://", "https://")):
        return None
    path = url[len(origin_of(url)) :]
    return Address(origin_of(page_url) + path, f"{site}/sitemap{path}", site, Kind.SITEMAP)


def sitemap_links(response: Response) -> list[PageLink]:
    try:
        body = (
            decompress(response.body, "gzip", MAX_SITEMAP_BYTES)
            if gzip_magic_number(response)
            else response.body
        )
        sitemap = Sitemap(body.lstrip())
        urls = [entry["loc"] for entry in sitemap]
    except (BrokenBody, TooLarge) as error:
        raise PageFailed(str(error)) from error
    except (SyntaxError, StopIteration):
        raise PageSkipped("not a sitemap") from None
    if sitemap.type == "sitemapindex":
        return [PageLink(address) for url in urls if (address := locate_sitemap(url, response.url))]
    if sitemap.type != "urlset":
        raise PageSkipped("not a sitemap")
    origin, site = origin_of(response.url), site_of(response.url)
    addresses = [address for url in urls if (address := archive.locate(url)) and address.site == site]
    for address in addresses:
        address.url = origin + address.url[len(origin_of(address.url)) :]
    return [PageLink(address) for address in addresses]
