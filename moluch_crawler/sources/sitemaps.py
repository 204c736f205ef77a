"""The addresses in a sitemap."""

from w3lib.encoding import html_to_unicode

from moluch_crawler.extraction.bodies import BrokenBody, TooLarge, decompress
from moluch_crawler.sources.reading import Fetched, PageFailed, PageSkipped

MAX_SITEMAP_BYTES = 50 * 2**20
"""The sitemap protocol's own limit."""


def sitemap_entries(page: Fetched) -> tuple[bool, list[str]]:
    """Whether they are sitemaps in their turn, and their addresses."""
    try:
        body = (
            decompress(page.body, "gzip", MAX_SITEMAP_BYTES)
            if page.body.startswith(b"\x1f\x8b")
            else page.body
        )
    except (BrokenBody, TooLarge) as error:
        raise PageFailed(str(error)) from error
    if b"<" not in body[:1024]:
        lines = map(str.strip, html_to_unicode(None, body)[1].splitlines())
        if urls := [line for line in lines if line.lower().startswith(("http://", "https://"))]:
            return False, urls
    # A worker process does without Scrapy until it meets a sitemap.
    from scrapy.utils.sitemap import Sitemap

    try:
        sitemap = Sitemap(body.lstrip())
        if sitemap.type in ("sitemapindex", "urlset"):
            return sitemap.type == "sitemapindex", [entry["loc"] for entry in sitemap]
    except (SyntaxError, StopIteration):
        pass
    raise PageSkipped("not a sitemap")
