"""What a journal's harvest is judged by: the site's evidence of more, articles at all, and drift."""

from collections import Counter
from dataclasses import dataclass

from moluch_crawler.addresses.base import Kind
from moluch_crawler.crawl.job import Job
from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.extraction.not_content import BOT_CHECK
from moluch_crawler.sources.audit import Audit
from moluch_crawler.sources.journal import drift
from moluch_crawler.sources.journal.examiner import MAY_BE_HIDDEN
from moluch_crawler.sources.journal.plan import JournalPlan
from moluch_crawler.store import issues
from moluch_crawler.store.articles import Articles
from moluch_crawler.store.audits import HIDDEN, AuditResult, Finding, Grade
from moluch_crawler.store.backlog import Backlog
from moluch_crawler.store.crawls import Crawl
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import State
from moluch_crawler.terminal.console import counted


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

    def examine(self) -> AuditResult:
        examiner, accounts = self.plan.examine()
        findings = [account.finding for account in accounts]
        return AuditResult("issue", examiner.checked, findings, self._next_step(findings))

    def _next_step(self, findings: list[Finding]) -> str:
        evidence = [each for finding in findings for each in finding.evidence]
        shortfalls = {each.kind for each in evidence if each.grade is Grade.SHORTFALL}
        may_try_browser = not self.job.arguments.browser
        if any(BOT_CHECK in each.text for each in evidence):
            step = "The site shows a bot check: wait, or ask its owners, then run the same command again"
        elif may_try_browser and HIDDEN in shortfalls:
            return "A script hides articles: run again with -a browser=1"
        else:
            step = "Once the site is well, run the same command again"
        if may_try_browser and shortfalls & {*MAY_BE_HIDDEN, HIDDEN}:
            step += ", or with -a browser=1 if a script hides articles"
        return step

    def judge(self, tally: Counter[State], is_finished: bool) -> list[str]:
        has_answer = self.outcome.problems or self.backlog.has_read(Kind.ARTICLE)
        lines = [] if has_answer else self._no_article(tally, is_finished)
        for site in sorted(self.job.sites):
            for alarm in drift.alarms(self.database, self.plan.history(site), self.plan.may_be_open(site)):
                self.outcome.fail(alarm)
        return [*lines, *self.early_warnings(), *self._of_match()]

    def _of_match(self) -> list[str]:
        if not self.job.arguments.match:
            return []
        held, wordless = self.backlog.count_held_articles()
        matched = Articles(self.database).count(self.plan.scope())
        line = (
            "Only the listings' words were searched (titles and teasers), not the articles' own abstracts, "
            f"keywords or texts. Stored, with every word of the match: {counted(matched, 'article')}. "
            f"Left for a wider run: {counted(held, 'article')}"
        )
        return [f"{line}, of which {wordless:,} had no listed title to search." if wordless else f"{line}."]

    def _no_article(self, tally: Counter[State], is_finished: bool) -> list[str]:
        if not is_finished:
            return [f"No article yet: {self.plan.advice_for_a_quick_look}"]
        is_narrowed = self.job.arguments.years or self.job.arguments.issues or tally[State.HELD]
        # An issue in scope that gave nothing is a fault, however narrow the scope.
        if is_narrowed and not any(
            each.is_incomplete for each in issues.completeness(self.database, self.crawl.id)
        ):
            if self.job.arguments.match:
                return ["No listed title or teaser matches. Try fewer or other words: the listings are kept."]
            return ["No article is within the years, issues or depth that were asked for."]
        start = self.job.start_urls[0]
        self.outcome.fail(f"The archive shows no article. Look at {start} with `scrapy inspect`.")
        return []
