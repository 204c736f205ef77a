"""What a journal's harvest is judged by: articles at all, whole issues, and drift."""

from collections import Counter
from dataclasses import dataclass

from moluch_crawler.addresses.base import Kind
from moluch_crawler.crawl.job import Job
from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.sources.audit import Audit
from moluch_crawler.sources.journal import drift
from moluch_crawler.sources.journal.plan import JournalPlan
from moluch_crawler.store import issues
from moluch_crawler.store.backlog import Backlog
from moluch_crawler.store.crawls import Crawl
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import State
from moluch_crawler.terminal.console import counted

_SAMPLES = 5


@dataclass(eq=False)
class JournalAudit(Audit):
    early_articles = drift.FIRST_HARVEST_ARTICLES

    job: Job
    outcome: Outcome
    database: Database
    crawl: Crawl
    backlog: Backlog
    plan: JournalPlan

    def early_warnings(self) -> list[str]:
        sites = sorted(self.job.sites)
        return [line for site in sites for line in drift.never_seen(self.database, self.plan.history(site))]

    def judge(self, tally: Counter[State], is_finished: bool) -> list[str]:
        incomplete = self._incomplete_issues()
        has_answer = self.outcome.problems or self.backlog.has_read(Kind.ARTICLE)
        lines = [] if has_answer else self._no_article(tally, is_finished, bool(incomplete))
        for site in sorted(self.job.sites):
            for alarm in drift.alarms(self.database, self.plan.history(site)):
                self.outcome.fail(alarm)
        return [*lines, *incomplete, *self._unread_listings(), *self.early_warnings()]

    def _no_article(self, tally: Counter[State], is_finished: bool, has_incomplete_issues: bool) -> list[str]:
        if not is_finished:
            return [f"No article yet: {self.plan.advice_for_a_quick_look}"]
        is_narrowed = self.job.arguments.years or self.job.arguments.issues or tally[State.HELD]
        # An issue in scope that gave nothing is a fault, however narrow the scope.
        if not tally[State.DISALLOWED] and (not is_narrowed or has_incomplete_issues):
            start = self.job.start_urls[0]
            self.outcome.fail(f"The archive shows no article. Look at {start} with `scrapy inspect`.")
            return []
        return ["No article is within the years, issues or depth that were asked for."] if is_narrowed else []

    def _incomplete_issues(self) -> list[str]:
        short = [
            f"{each.listing or each.issue} ({each.stored} of {each.listed})"
            for each in issues.completeness(self.database, self.crawl.id)
            if each.is_incomplete
        ]
        if not short:
            return []
        named = ", ".join(short[:_SAMPLES]) + (", …" if short[_SAMPLES:] else "")
        return [f"{counted(len(short), 'incomplete issue')} (articles stored of those listed): {named}."]

    def _unread_listings(self) -> list[str]:
        unread = self.backlog.unread_listings()
        lines = [
            f"Warning: {url} was not read, and may hold articles: {why}" for url, why in unread[:_SAMPLES]
        ]
        if unread[_SAMPLES:]:
            lines.append(f"Warning: nor were {len(unread) - _SAMPLES:,} more such pages.")
        return lines
