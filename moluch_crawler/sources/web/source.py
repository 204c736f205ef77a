"""Follows every link, and keeps the scholarly articles that it meets."""

from dataclasses import dataclass

from moluch_crawler.addresses import web
from moluch_crawler.addresses.base import site_of
from moluch_crawler.extraction import publishers
from moluch_crawler.extraction.canonical import believable_canonical, with_canonical_url
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.not_content import BOT_CHECK, is_bot_check, says_not_found, why_not_content
from moluch_crawler.extraction.result import Extraction, NotAnArticle
from moluch_crawler.sources.contract import Options, Source
from moluch_crawler.sources.reading import Fetched, PageFailed, PageMissing, PageSkipped, Reading
from moluch_crawler.sources.web.links import Outline, says_nofollow, title_of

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


@dataclass(frozen=True)
class Web(Source):
    name = "web"
    plan = "moluch_crawler.sources.web.plan.WebPlan"
    audit = "moluch_crawler.sources.web.audit.WebAudit"

    def owns(self, url: str) -> bool:
        return site_of(url) in self.sites

    def read(self, page: Fetched, options: Options) -> Reading:
        if page.body.startswith(_FILE_SIGNATURES):
            raise PageSkipped("not an HTML page, whatever its Content-Type says")
        return super().read(page, options)

    def read_document(self, document: Document, page: Fetched, options: Options) -> Reading:
        reading = Reading(title=title_of(document))
        try:
            reading.extraction = _extract(document, options)
        except NotAnArticle as error:
            reading.why_no_article = str(error)
        if not options.wants_links:
            return reading
        outline = Outline(document)
        reading.links = [] if says_nofollow(document, page.robots_tags) else outline.links(obey_nofollow=True)
        if reading.extraction:
            record = reading.extraction.record
            reading.title, reading.canonical = record["title"], web.locate(record["url"])
            reading.text = " ".join([record["abstract"] or outline.text(), *record["keywords"]])
        else:
            _refuse_a_notice(document, reading)
            reading.text, reading.canonical = outline.text(), believable_canonical(document)
        return reading


def _extract(document: Document, options: Options) -> Extraction:
    for journal in options.journals:
        if extraction := journal.own_article(document, options):
            return extraction
    selectors = options.selectors_for(document.url)
    extraction = publishers.extract(document, full_text=options.full_text, selectors=selectors)
    return with_canonical_url(extraction, document)


def _refuse_a_notice(document: Document, reading: Reading) -> None:
    """Unless it is surely a bot check, a page that leads on into its site is an ordinary one, whatever its words."""
    if is_bot_check(document):
        raise PageFailed(BOT_CHECK)
    site = site_of(document.url)
    onward = sum(link.address.site == site for link in reading.links)
    if onward > _MOST_LINKS_OF_A_BOT_CHECK or not (notice := why_not_content(document)):
        return
    if notice == BOT_CHECK:
        raise PageFailed(notice)
    # A title such as "404" or "502" may be an issue's number.
    if not onward and not (reading.title or "").isdigit():
        raise PageMissing(notice) if says_not_found(document) else PageFailed(notice)
