"""Leaves a family of addresses alone once its pages have long led nowhere.

A page leads somewhere if it has an article, a new link that does not run the page's own risk, or words not
met before: a table of contents has those, and an empty month has not.
"""

import zlib
from collections import defaultdict

from moluch_crawler.addresses.traps import Family, Risk, choices_in, families_of, past_a_limit
from moluch_crawler.sources.reading import Reading
from moluch_crawler.store.database import Database
from moluch_crawler.store.frontier import Frontier
from moluch_crawler.store.marks import Marks
from moluch_crawler.store.pages import Page
from moluch_crawler.store.web_pages import was_answered_before

TRAP = "a trap: "
"""Begins the reason of a page that is left alone."""
MOST_BARREN_IN_A_ROW = {
    Risk.CALENDAR: 200,
    Risk.COPIES: 100,
    Risk.COMBINATIONS: 300,
    Risk.PAGER: 1_200,
    Risk.VALUES: 1_200,
}
MOST_CALENDAR_PAGES = 5_000
"""With no article. Every day of an endless calendar may have a new link."""
_FEWEST_NEW_WORDS = 2
_READ_CHARACTERS = 20_000


class Traps:
    def __init__(self, database: Database, crawl_id: int, frontier: Frontier) -> None:
        self._database = database
        self._frontier = frontier
        self._counts = Marks(database, crawl_id, "trap")
        """For each family: barren pages in a row, all pages with no article, and the last one's text."""
        self._choices: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
        """The parameters read at each path. A new run learns them again, so lets each through once more."""
        self._words: set[str] = set()
        self._families_met: set[Family] = set()

    def reset(self) -> None:
        self._counts.clear()

    def reason_against(self, page: Page) -> str | None:
        if limit := past_a_limit(page.address.key, page.address.url):
            return limit
        for family in self._suspicions(page.address.key):
            barren, total, _ = self._count(family)
            is_spent = barren >= MOST_BARREN_IN_A_ROW[family.risk] or (
                family.risk is Risk.CALENDAR and total >= MOST_CALENDAR_PAGES
            )
            if is_spent and not was_answered_before(self._database, page.id):
                return family.risk.value
        return None

    def learn(self, page: Page, reading: Reading, is_article: bool) -> None:
        """Call it before the page's links are queued."""
        key = page.address.key
        families = self._suspicions(key)
        if len(choices := choices_in(key)) > 1:
            self._choices[key.partition("?")[0]] |= choices
        # A page that is read again has no new link, however good it is.
        if not families or was_answered_before(self._database, page.id):
            return
        leads_on = is_article or self._leads_on(reading, families)
        for family in families:
            barren, total, last_text = self._count(family)
            text = zlib.crc32(f"{reading.title} {reading.text}".encode()) if family.risk is Risk.COPIES else 0
            in_a_row = barren + 1 if text == last_text else 1
            self._counts.set({_name(family): [0 if leads_on else in_a_row, total + (not is_article), text]})

    def _suspicions(self, key: str) -> list[Family]:
        """A page with a value of its own, such as an id, is no mere combination."""
        return [
            family
            for family in families_of(key)
            if family.risk is not Risk.COMBINATIONS
            or choices_in(key) <= self._choices.get(family.name, set())
        ]

    def _leads_on(self, reading: Reading, families: list[Family]) -> bool:
        known = self._frontier.known([link.address.key for link in reading.links])
        new = [link for link in reading.links if link.address.key not in known]
        text = " ".join([reading.text[:_READ_CHARACTERS], *(link.text for link in new)])
        fresh = set(filter(str.isalpha, text.split())) - self._words
        self._words |= fresh
        # A run's first page only teaches, or each resumption would make "next month" news again.
        has_news = len(fresh) >= _FEWEST_NEW_WORDS and not self._families_met.isdisjoint(families)
        self._families_met.update(families)
        risks = {family.risk for family in families}
        return has_news or any(
            risks.isdisjoint(family.risk for family in self._suspicions(link.address.key)) for link in new
        )

    def _count(self, family: Family) -> list[int]:
        return self._counts.get(_name(family))[0] or [0, 0, 0]


def _name(family: Family) -> str:
    return f"{family.risk.name} {family.name}"
