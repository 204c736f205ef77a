"""The spider for any site: it follows every link, and keeps the scholarly articles that it meets."""

from collections.abc import Iterable, Iterator
from typing import Any

from scrapy import Request
from scrapy.http import Response
from scrapy.spiders import Rule

from moluch_crawler.errors import Cause, PageFailed, PageSkipped
from moluch_crawler.extensions.checks import GIVEN_UP, Finding, Harvest, failed_start_pages
from moluch_crawler.extensions.responses import names_the_way_back
from moluch_crawler.extensions.run import Run
from moluch_crawler.extraction.canonical import is_same_view
from moluch_crawler.extraction.not_content import is_bot_check_url
from moluch_crawler.extraction.pages import PageObject, WebPage
from moluch_crawler.scheduler.failures import next_step
from moluch_crawler.spiders.base import HarvestSpider, refuse_redirect_to_bot_check
from moluch_crawler.spiders.links import SiteLinkExtractor
from moluch_crawler.spiders.traps import Traps
from moluch_crawler.store.articles import articles_with_lost_fields, of_crawl
from moluch_crawler.store.audits import Subject
from moluch_crawler.store.crawls import Mode
from moluch_crawler.store.pages import Page, PageStatus
from moluch_crawler.store.tables import State, Via
from moluch_crawler.store.visits import hub_ids
from moluch_crawler.utils.console import counted, such_as
from moluch_crawler.utils.urls import PageLink


def unreadable_pages(harvest: Harvest) -> Iterator[Finding]:
    """Fail the run if a page of the start sites could not be read, since it may hold articles."""
    sites = sorted(harvest.spider.sites)
    # A bot check or a lost article is reported even if the run was stopped early.
    causes: list[Cause | None] = [Cause.BOT_CHECK, Cause.LOST_ARTICLE, None]
    for cause in causes:
        is_due = cause or (harvest.is_finished and not harvest.has_failed)
        if is_due and (failed := harvest.pages.failed_on(sites, cause)):
            text = f"{counted(failed.pages, 'page')} may hold articles{such_as(failed.pages)} {failed.url}"
            yield Finding(f"{text} : {failed.reason}. {next_step(failed.cause)}")


def given_up_pages(harvest: Harvest) -> Iterator[Finding]:
    """Fail the run if a start site has pages that are no longer requested, until the user accepts that."""
    for site in sorted(harvest.spider.sites) if harvest.is_finished else ():
        if lost := harvest.pages.failed_on([site], None, State.GIVEN_UP):
            example = f"{such_as(lost.pages)} {lost.url} ({lost.reason})"
            text = f"{counted(lost.pages, 'page')} given up may hold articles{example}"
            yield Finding(text, Subject(site, site), GIVEN_UP, lost.pages)


def dead_links(harvest: Harvest) -> Iterator[Finding]:
    """Warn of the links to pages that the start sites do not have."""
    if dead := harvest.pages.failed_on(sorted(harvest.spider.sites), None, State.MISSING):
        text = f"Warning: {counted(dead.pages, 'dead link')}{such_as(dead.pages)} {dead.url} : {dead.reason}."
        yield Finding(text, is_warning=True)


def skipped_links(harvest: Harvest) -> Iterator[Finding]:
    """Report the links that were left out as traps, or because they lead into a private network."""
    for reason, count, url in harvest.pages.skipped_for(Cause.TRAP, Cause.PRIVATE):
        yield Finding(
            f"{counted(count, 'link')} left alone{such_as(count)} {url[:200]} : {reason}.", is_note=True
        )


def poorer_records(harvest: Harvest) -> Iterator[Finding]:
    """Warn of articles that were read again and gave fewer fields than before."""
    if poorer := list(articles_with_lost_fields(harvest.database, of_crawl(harvest.run.crawl.id))):
        url, fields = poorer[0]
        yield Finding(
            f"Warning: {counted(len(poorer), 'article')} gave fewer fields than before{such_as(len(poorer))} {url} "
            f"({', '.join(fields)}). The WARC files have the earlier pages.",
            is_warning=True,
        )


class WebSpider(HarvestSpider):
    name = "web"
    rules = (Rule(SiteLinkExtractor(), callback="parse_page", follow=True),)
    checks = (failed_start_pages, unreadable_pages, given_up_pages, poorer_records, skipped_links, dead_links)

    argument_names = (
        "start_url",
        "seeds",
        "order",
        "topic",
        "refresh",
        "full_text",
        "follow",
        "selectors",
        "accept_shortfall",
    )
    components = {
        "DOWNLOAD_HANDLERS": dict.fromkeys(
            ("http", "https"), "moluch_crawler.middlewares.handler.WebHandler"
        ),
        # It comes after the redirect middleware, so that it sees the responses first.
        "DOWNLOADER_MIDDLEWARES": {"moluch_crawler.middlewares.private.PublicOnlyMiddleware": 610},
        "SPIDER_MIDDLEWARES": {
            "moluch_crawler.middlewares.private.LinkOriginMiddleware": 20,
            # It drops long URLs silently. We count them as traps.
            "scrapy.spidermiddlewares.urllength.UrlLengthMiddleware": None,
        },
    }
    keeps_visits = True

    def parse_page(self, response: Response) -> Iterator[Any]:
        """Yield the page's item if it is an article. A bot check or an error page fails."""
        yield from self.read(response, WebPage).to_items()

    # --- What the scheduler asks (see CrawlHooks)

    def open_queue(self) -> None:
        self._traps = Traps(self.run)
        if self.run.mode in (Mode.UPDATES, Mode.REFRESHES):
            # Otherwise next year's issue would be refused as one more page of a calendar.
            self._traps.reset()
        super().open_queue()

    def requeue_for_update(self) -> None:
        self.run.pages.requeue(hub_ids(self.run.database, self.run.crawl.id))

    def request_meta(self, page: Page) -> dict[str, Any]:
        if page.via is not Via.START:
            self._traps.refuse_trap(page)
        return {}

    def idle_requests(self) -> Iterable[Request]:
        self.run.pages.fail_redirects_to_bot_checks()
        return ()

    def redirect_target(self, page: Page, url: str) -> PageLink:
        if not is_bot_check_url(page.url):
            refuse_redirect_to_bot_check(url)
        if not (target := self.site.locate(url)):
            raise PageSkipped(f"it redirects to {url} , which is no HTML page")
        if self.in_scope(Page.of(target)):
            return target
        reason = f"it redirects out of the crawl, to {url}"
        if page.via is Via.START:
            raise PageSkipped(f"{reason} (start from there, or add -a follow=any)")
        # A target that is told the way back is a login or a gate, and not the page's new home.
        raise (PageFailed if names_the_way_back(url, page.url) else PageSkipped)(reason)

    def page_finished(self, page: Page, status: PageStatus, content: PageObject | None) -> None:
        super().page_finished(page, status, content)
        if status.state is not State.DONE or not isinstance(content, WebPage):
            return
        if fail_if_article_is_lost(self.run, page, status, content):
            return
        is_article = status.article_key is not None
        self._traps.learn(page, content, content.links, is_article=is_article)
        if (canonical := content.canonical) and canonical.key != page.key and not is_article:
            known = self.run.queue.known([canonical.key]).get(canonical.key)
            if known and known.state == State.DONE and page.via is not Via.START:
                status.state, status.alias_of = State.ALIAS, canonical.key
            elif not is_same_view(page, canonical):
                # Another view of a page may lack its article or its links, so it cannot stand in for that page.
                content.canonical = None
                rank = 0.0 if page.via is Via.START else page.rank
                self.run.queue.add([Page.of(canonical, depth=page.depth, rank=rank)])


def fail_if_article_is_lost(run: Run, page: Page, status: PageStatus, content: PageObject) -> bool:
    """Make a page fail if it gave an article before and gives none now. Return whether it did."""
    if content.extractions or not run.pages.gave_an_article(page):
        return False
    reason = f"no article, though the page gave one before, whose record is kept ({content.why_no_article})"
    status.fail(reason, Cause.LOST_ARTICLE)
    status.forget_validators()
    return True
