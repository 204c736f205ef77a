"""Nothing says how much a site holds. The summary tells what was left alone."""

from collections import Counter
from dataclasses import dataclass

from moluch_crawler.addresses.private import PRIVATE_REASON
from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.sources.audit import Audit
from moluch_crawler.sources.web.traps import TRAP
from moluch_crawler.store.crawls import Crawl
from moluch_crawler.store.database import Database
from moluch_crawler.store.marks import skipped_by_reason
from moluch_crawler.store.tables import State
from moluch_crawler.terminal.console import counted


@dataclass(eq=False)
class WebAudit(Audit):
    needs_every_page = False

    outcome: Outcome
    database: Database
    crawl: Crawl

    def judge(self, tally: Counter[State], is_finished: bool) -> list[str]:
        self.outcome.notes += [
            f"{counted(count, 'link')} left alone, such as {url[:200]} : {reason}."
            for reason, count, url in skipped_by_reason(self.database, self.crawl.id)
            if reason.startswith(TRAP) or reason == PRIVATE_REASON
        ]
        return []
