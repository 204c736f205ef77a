"""A link extractor that takes its links from the page object, and the rules' view of a response."""

import re
from collections.abc import Sequence
from copy import copy
from typing import Any, cast

from scrapy.http import TextResponse
from scrapy.link import Link
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule

from moluch_crawler.extensions.responses import page_objects


class SiteLinkExtractor(LinkExtractor):
    """A LinkExtractor that finds links to the site's own listings and articles, with Scrapy's options.

    It takes them from the page object, which has parsed the page already. That is three times as fast, and also finds
    the links in a script's data, in frames and in `<link rel="next">`. If `tags`, `attrs`, `process_value` or a
    restriction to a part of the page is given, Scrapy's own extraction is used.
    """

    def extract_links(self, response: TextResponse) -> list[Link]:
        page = page_objects.get(response)
        if page is None or looks_at_markup(self):
            return super().extract_links(response)
        links = [Link(link.url, link.text) for link in page.links if self.matches(link.url)]
        has_more_filters = (
            self.restrict_text or self.canonicalize or self.deny_extensions != _PLAIN.deny_extensions
        )
        return self._process_links(links) if has_more_filters else links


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


def with_patterns(rule: Rule, old: Sequence[str], new: Sequence[str]) -> Rule:
    """Return the rule with the `allow` patterns `new`, if it was built from the patterns `old`."""
    if [each.pattern for each in getattr(rule.link_extractor, "allow_res", ())] != list(old):
        return rule
    changed = copy(rule)
    changed.link_extractor = copy(rule.link_extractor)
    changed.link_extractor.allow_res = list(map(re.compile, new))
    return changed
