"""The link extractor of the journal's rule."""

from scrapy.http import Response
from scrapy.linkextractors import LinkExtractor

from moluch_crawler.addresses import archive
from moluch_crawler.addresses.base import Kind
from moluch_crawler.extraction.archive_links import links_on
from moluch_crawler.spiders.pages import PageLink, document_of, meta_of


class ArchiveLinkExtractor(LinkExtractor):
    """Reads the tree that extraction has parsed: the stock extractor would cost more than all the rest."""

    def extract_links(self, response: Response) -> list[PageLink]:  # type: ignore[override]
        ahead = meta_of(response).get("read_ahead")
        here = archive.locate(response.url)
        own_issue = here.issue if here and here.kind is Kind.ISSUE else None
        return [
            PageLink(address, text, listed=address.kind is Kind.ARTICLE and address.issue == own_issue)
            for address, text in (ahead.links if ahead else links_on(document_of(response)))
            if any(pattern.search(address.url) for pattern in self.allow_res)
        ]
