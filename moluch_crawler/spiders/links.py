"""A link extractor that takes its links from the page object."""

from typing import Any, cast

from scrapy.http import TextResponse
from scrapy.link import Link
from scrapy.linkextractors import LinkExtractor

from moluch_crawler.extensions.responses import page_objects


class SiteLinkExtractor(LinkExtractor):
    """A LinkExtractor that finds links to the site's own listings and articles, with Scrapy's options.

    It takes them from the page object, which has parsed the page already. That is three times as fast, and also finds
    the links in a script's data, in frames and in `<link rel="next">`. Where an option depends on the markup,
    such as `attrs` or `restrict_css`, Scrapy's own extraction runs too, or alone.
    """

    def extract_links(self, response: TextResponse) -> list[Link]:
        page = page_objects.get(response)
        needs_markup = page is None or looks_at_markup(self)
        links = super().extract_links(response) if needs_markup and isinstance(response, TextResponse) else []
        parser = self.link_extractor
        if page is None or self.restrict_xpaths or not (parser.scan_tag("a") and parser.scan_attr("href")):
            return links
        found = {link.url for link in links}
        urls = map(parser.process_attr, [link.url for link in page.links])
        for url, link in zip(urls, page.links, strict=True):
            if url and url not in found and self.matches(url):
                links.append(Link(url, link.text))
        has_more_filters = (
            self.restrict_text or self.canonicalize or self.deny_extensions != _PLAIN.deny_extensions
        )
        return self._process_links(links) if has_more_filters else links

    def matches(self, url: str) -> bool:
        # Every rule asks this of every link, and a plain loop takes half the time of Scrapy's generators.
        for pattern in self.allow_res:
            if pattern.search(url):
                return not (self.deny_res or self.allow_domains or self.deny_domains) or super().matches(url)
        return not self.allow_res and super().matches(url)


_PLAIN = LinkExtractor()


def looks_at_markup(extractor: Any) -> bool:
    """Return whether an extractor's choice depends on more than the URL and the text of ordinary links."""
    if type(extractor) not in (LinkExtractor, SiteLinkExtractor):
        return True
    own, plain = extractor.link_extractor, cast(Any, _PLAIN.link_extractor)
    return bool(
        extractor.restrict_xpaths
        or own.process_attr is not plain.process_attr
        or (own.scan_tag.args, own.scan_attr.args) != (plain.scan_tag.args, plain.scan_attr.args)
    )


def as_site_extractor(extractor: LinkExtractor) -> LinkExtractor:
    """Return Scrapy's stock extractor as a SiteLinkExtractor with the same options. Any other is returned as it is."""
    if type(extractor) is not LinkExtractor:
        return extractor
    converted = SiteLinkExtractor()
    vars(converted).update(vars(extractor))
    return converted
