"""A row for each journal. One that gave no article, or fewer than it shows, fails the run."""

from collections import Counter
from dataclasses import dataclass

from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.sources.audit import Audit
from moluch_crawler.sources.doors.plan import DoorsPlan
from moluch_crawler.sources.doors.table import table_of
from moluch_crawler.store.crawls import Crawl
from moluch_crawler.store.database import Database
from moluch_crawler.store.journals import Journals, status_of
from moluch_crawler.store.tables import State

_HOW_TO_ACCEPT = " To accept a lasting shortfall, crawl once with -a accept_shortfall=all"


@dataclass(eq=False)
class DoorsAudit(Audit):
    needs_every_page = False

    outcome: Outcome
    database: Database
    crawl: Crawl
    plan: DoorsPlan

    def judge(self, tally: Counter[State], is_finished: bool) -> list[str]:
        journals = Journals(self.database, self.crawl.id)
        rows = [status_of(self.database, journals.take(journal_id)) for journal_id in self.plan.sets]
        if short := [row for row in rows if row.shortfalls]:
            which = f"{len(short):,} of {len(rows):,} journals fell short, such as " if len(rows) > 1 else ""
            can_accept = any(row.stored and row.is_finished for row in short)
            accept = _HOW_TO_ACCEPT if can_accept else ""
            self.outcome.fail(
                f"{which}{short[0].address} : {short[0].shortfalls[0]}. Check that in a browser; "
                f"the same command asks again for what is lacking.{accept}"
            )
        return table_of(rows)
