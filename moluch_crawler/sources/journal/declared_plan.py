"""The plan of a declared journal, whose addresses say nothing of the order of its issues."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import ColumnElement

from moluch_crawler.addresses import web
from moluch_crawler.addresses.base import Address, Kind
from moluch_crawler.extraction.not_content import is_bot_check_url
from moluch_crawler.sources.journal import paging
from moluch_crawler.sources.journal.plan import JournalPlan
from moluch_crawler.sources.reading import PageLink, Reading
from moluch_crawler.store.pages import Ending, Page
from moluch_crawler.store.scopes import of_crawl, of_site, of_years
from moluch_crawler.store.tables import State, Via

_NUMBER = re.compile(r"\d+")


@dataclass(eq=False)
class DeclaredPlan(JournalPlan):
    def scope(self) -> ColumnElement[bool]:
        return super().scope() & of_years(self.job.arguments.years) & self.matched()

    def history(self, site: str) -> ColumnElement[bool]:
        return of_crawl(self.crawl.id) & of_site(site)

    def listing_test(self) -> Callable[[str], bool]:
        return lambda key: getattr(self.source.locate(f"http://{key}"), "kind", None) is not Kind.ARTICLE

    def requeue_for_update(self) -> None:
        """Every listing, as no address says which are the newest."""
        super().requeue_for_update()
        self.backlog.requeue_listings()

    def may_list_none(self, page: Page, reading: Reading) -> bool:
        """A year's page lists issues. An empty issue links only to its like, and back."""
        if paging.is_further(page.address.key):
            return True
        shape = _NUMBER.sub("", page.address.key)
        others = [link.address.key for link in reading.links if _NUMBER.sub("", link.address.key) != shape]
        known = self.frontier.known(others)
        return any(key not in known or known[key].depth > page.depth for key in others)

    def links_to_follow(self, page: Page, reading: Reading, links: list[PageLink]) -> list[PageLink]:
        """Some pagers always offer a next page, which is empty or repeats the last."""
        if not paging.is_numbered(page.address.key):
            return links
        contents = tuple(
            link.address.key for link in reading.links if not paging.is_numbered(link.address.key)
        )
        if self.is_repeat(page, (paging.first_page_of(page.address.key), *contents)):
            return [link for link in links if not paging.is_numbered(link.address.key)]
        return links

    def locate_redirect(self, page: Page, url: str) -> Address | None:
        if page.via is Via.START and web.locate(url):
            return self.source.locate_start(url)
        return self.source.locate(url)

    def refuses_redirect(self, page: Page, url: str, to: Address | None) -> Ending | None:
        if to is None and not is_bot_check_url(url):
            return Ending(
                State.FAILED, f"it redirects to {url} , which matches neither `listings` nor `articles`"
            )
        return super().refuses_redirect(page, url, to)
