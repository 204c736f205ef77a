"""Any site: follows every link, and keeps the scholarly articles that it meets."""

from collections.abc import Iterator

from scrapy.http import Response
from scrapy.spiders import Rule

from moluch_crawler.addresses import web
from moluch_crawler.addresses.base import Address, site_of
from moluch_crawler.extraction import any_page
from moluch_crawler.extraction.canonical import believable_canonical
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.not_content import says_not_found, why_not_content
from moluch_crawler.extraction.result import NotAnArticle
from moluch_crawler.items import ArticleItem
from moluch_crawler.spiders.base import HarvestSpider
from moluch_crawler.spiders.pages import (
    Notes,
    PageFailed,
    PageMissing,
    PageSkipped,
    notes_on,
    whole_document_of,
)
from moluch_crawler.spiders.web_links import PageLinkExtractor, title_of, visible_text

_FILE_SIGNATURES = (
    b"%PDF",
    b"PK\x03\x04",
    b"\x89PNG",
    b"GIF8",
    b"\xff\xd8\xff",
    b"\x1f\x8b",
    b"\xd0\xcf\x11",
)
_MOST_LINKS_OF_A_BOT_CHECK = 3


class WebSpider(HarvestSpider):
    name = "web"
    argument_names = ("start_url", "seeds", "order", "topic", "refresh", "full_text", "follow")
    plan = "moluch_crawler.frontier.web_plan.WebPlan"
    rules = (Rule(PageLinkExtractor(), callback="parse", follow=True),)
    components = {
        "DOWNLOAD_HANDLERS": dict.fromkeys(("http", "https"), "moluch_crawler.web_download.WebHandler"),
        # After redirects, so that it sees their responses first.
        "DOWNLOADER_MIDDLEWARES": {"moluch_crawler.middlewares.private.PublicOnlyMiddleware": 610},
        "SPIDER_MIDDLEWARES": {
            "moluch_crawler.middlewares.private.LinkOriginMiddleware": 20,
            # It drops long addresses in silence. As traps, they are counted.
            "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware": None,
        },
    }

    def locate(self, url: str) -> Address | None:
        return web.locate(url)

    def parse_page(self, response: Response) -> Iterator[ArticleItem]:
        if response.body.startswith(_FILE_SIGNATURES):
            raise PageSkipped("not an HTML page, whatever its Content-Type says")
        document, notes = whole_document_of(response), notes_on(response)
        notes.links = self.links_by_rules(response)
        notes.title = title_of(document)
        notes.text = lambda: visible_text(document)
        try:
            extraction = any_page.extract(document, full_text=self.full_text)
        except NotAnArticle:
            _refuse_a_notice(document, notes)
            notes.canonical = believable_canonical(document)
            return
        record = extraction.record
        notes.title = record["title"]
        notes.text = lambda: " ".join([record["abstract"] or visible_text(document), *record["keywords"]])
        notes.canonical = web.locate(record["url"])
        yield self.item_of(response, extraction)


def _refuse_a_notice(document: Document, notes: Notes) -> None:
    """A page that leads on into its site is an ordinary one, whatever its words or its feedback form."""
    site = site_of(document.url)
    onward = sum(link.address.site == site for link in notes.links)
    if onward > _MOST_LINKS_OF_A_BOT_CHECK or not (notice := why_not_content(document)):
        return
    if notice == "a bot check":
        raise PageFailed(notice)
    # A title such as "404" or "502" may be an issue's number.
    if not onward and not (notes.title or "").isdigit():
        raise PageMissing(notice) if says_not_found(document) else PageFailed(notice)
