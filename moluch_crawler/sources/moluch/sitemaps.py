"""The archive's pages that a sitemap names."""

from typing import Any
from urllib.parse import urlsplit

from moluch_crawler.addresses.base import Address, Kind, origin_of, site_of
from moluch_crawler.addresses.private import PUBLIC_ONLY, is_private
from moluch_crawler.crawl.robots import Robots, sitemaps_in_robots
from moluch_crawler.sources.moluch import archive
from moluch_crawler.sources.reading import Fetched, PageLink
from moluch_crawler.sources.sitemaps import MAX_SITEMAP_BYTES, sitemap_entries


def robots_as_sitemap(origin: str) -> Address:
    """robots.txt, to be read for its `Sitemap:` lines alone."""
    return Address(
        f"{origin}/robots.txt", f"{site_of(origin)}/sitemap/robots.txt", site_of(origin), Kind.SITEMAP
    )


def is_robots(sitemap: Address) -> bool:
    return sitemap.key == f"{sitemap.site}/sitemap/robots.txt"


def sitemaps_named_in(robots: Robots) -> list[Address]:
    named = (
        locate_sitemap(url, robots_as_sitemap(origin_of(robots_url)), on_any_host=True)
        for url, robots_url in robots.sitemaps
    )
    return list(filter(None, named))


def locate_sitemap(url: str, named_by: Address, *, on_any_host: bool = False) -> Address | None:
    """It counts as a page of the journal's site, wherever it lies. Only robots.txt may name a new host."""
    try:
        parts, host = urlsplit(url), site_of(url)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not host:
        return None
    site, path = named_by.site, url[len(origin_of(url)) :]
    is_same_host = host == site_of(named_by.url)
    # A copy of a site on this machine still names the original's sitemaps.
    is_vouched_for = on_any_host and (is_private(parts.hostname or "") or not _is_local(site))
    if not (is_same_host or host == site or is_vouched_for):
        return None
    origin = (
        origin_of(named_by.url) if is_same_host else f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    )
    key = f"{site}/sitemap{path}" if host == site else f"{site}/sitemap//{host}{path}"
    return Address(origin + path, key, site, Kind.SITEMAP)


def sitemap_meta(sitemap: Address, home: str) -> dict[str, Any]:
    """For its request. `home` is where the journal is served."""
    return {
        "sitemap_of_journal": (sitemap, home),
        "download_maxsize": MAX_SITEMAP_BYTES,
        # A site's robots.txt must not lead into the user's own network.
        PUBLIC_ONLY: site_of(sitemap.url) != sitemap.site and not _is_local(sitemap.site),
    }


def sitemap_links(page: Fetched, here: Address, home: str) -> list[PageLink]:
    """`home` is where the journal is served, for a sitemap that lies on another host."""
    is_index, urls = (
        (True, list(sitemaps_in_robots(page.body, page.url))) if is_robots(here) else sitemap_entries(page)
    )
    if is_index:
        return [
            PageLink(address)
            for url in urls
            if (address := locate_sitemap(url, here, on_any_host=is_robots(here)))
        ]
    origin = origin_of(page.url) if site_of(page.url) == here.site else home
    addresses = [address for url in urls if (address := archive.locate(url)) and address.site == here.site]
    for address in addresses:
        address.url = archive.at_origin(origin, address.url)
    return [PageLink(address) for address in addresses]


def _is_local(site: str) -> bool:
    return is_private(urlsplit(f"//{site}").hostname or "")
