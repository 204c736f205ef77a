"""At the end of a run, runs the spider's checks, records the result, and prints the summary."""

import logging
import time
from collections import Counter

from scrapy import signals

from moluch_crawler.errors import MoluchError
from moluch_crawler.extensions.checks import HIDDEN, CheckResults, Harvest, run_checks
from moluch_crawler.extensions.run import Run, RunComponent
from moluch_crawler.store.audits import Grade, save_audit
from moluch_crawler.store.crawls import Phase, save_crawl
from moluch_crawler.store.credentials import erase_credentials
from moluch_crawler.store.pages import STRIKES_TO_GIVE_UP
from moluch_crawler.store.statistics import cache_counts
from moluch_crawler.store.tables import State
from moluch_crawler.utils.console import counted, duration, first_lines, say

_SAMPLES = 5
_SEE_STATUS = ", which `scrapy status` lists"


class Summary(RunComponent):
    """Decides whether the run has succeeded. The command's exit status follows from `run.problems`."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._started = time.monotonic()
        self._reason = "failed"
        run.crawler.signals.connect(self._spider_closed, signals.spider_closed)
        # This comes after the feeds, which are written when the spider closes.
        run.crawler.signals.connect(self._engine_stopped, signals.engine_stopped)

    def _spider_closed(self, reason: str) -> None:
        self._reason = reason

    def _engine_stopped(self) -> None:
        run, lines = self.run, []
        with run.resources:
            try:
                lines = self._conclude()
                self._record(headline=lines[0])
            except MoluchError as error:
                run.fail(str(error))
        for line in (*lines, *run.notes):
            say(line)
        for problem in reversed(run.problems):
            say(f"Failed: {problem}", logging.ERROR)
        run.is_concluded = True

    def _conclude(self) -> list[str]:
        """Run the checks, and return the lines of the summary."""
        run = self.run
        is_finished = self._reason == "finished" and not run.is_stopping
        is_asked_for = self._reason == "shutdown" or self._reason.startswith("closespider")
        if not (is_finished or is_asked_for or run.closed_by_spider or run.is_stopping):
            run.fail(
                f"Scrapy closed the crawl early ({self._reason}). Run the same command again: it resumes."
            )
        counts = run.pages.count_by_state()
        failures = self._failed_pages(counts)
        harvest = Harvest(run, is_finished=is_finished)
        results = run_checks(harvest, run.hooks.checks, accept=run.hooks.accept_shortfall)
        for problem in results.problems:
            run.fail(problem)
        run.notes += results.warnings
        audit = self._audit(results) if is_finished else []
        # This comes after the checks, so that a page still fails the run in which it is given up.
        failures += self._given_up_pages(counts, is_finished)
        if (is_finished or run.closed_by_spider) and not run.abandoned & run.hooks.sites:
            run.crawl.phase = Phase.FINISHED
            save_crawl(run.database, run.crawl)
        return [self._headline(counts, is_finished), *failures, *audit, *self._totals()]

    def _record(self, headline: str) -> None:
        run, is_queue_empty = self.run, self._reason == "finished"
        if run.problems:
            run.row.end("failed", run.problems[0], run.fetched, run.stored)
        else:
            run.row.end("finished" if is_queue_empty else "stopped", headline, run.fetched, run.stored)
        erase_credentials(run.database)
        if is_queue_empty:
            cache_counts(run.database)

    def _audit(self, results: CheckResults) -> list[str]:
        """Store the findings about issues, fail the run if articles are missing, and return the lines about that."""
        run = self.run
        if not (audit := results.audit):
            return []
        if run.hooks.accept_shortfall and not results.has_accepted_any:
            run.notes.append("accept_shortfall names no shortfall, so nothing was accepted.")
        save_audit(run.database, run.crawl.id, audit)
        lines = [f"Audit: {audit.summary(is_complete=not run.problems)}."]
        for grade in (Grade.SHORTFALL, Grade.WARNING):
            lines += first_lines(
                [f"  {grade}: {each}" for each in audit.graded(grade)], _SAMPLES, _SEE_STATUS
            )
        if short := audit.graded(Grade.SHORTFALL):
            others = ", ".join(each.subject for each in short[1:_SAMPLES]) + (
                ", …" if short[_SAMPLES:] else ""
            )
            problem = (
                f"The harvest is incomplete: {short[0]}{others and '. Also '}{others}. {audit.next_step}. "
                "To accept that articles are missing, crawl once with -a accept_shortfall=all"
            )
            # A page that failed is the plainer cause, so it stays the last line unless a script hides articles.
            is_first = any(each.kind == HIDDEN for subject in short for each in subject.evidence)
            run.problems.insert(0 if is_first else len(run.problems), problem)
        return lines

    def _headline(self, counts: Counter[State], is_finished: bool) -> str:
        run, taken = self.run, duration(time.monotonic() - self._started)
        work = f"{counted(run.fetched, 'page')} fetched in {taken}, {counted(run.stored, 'new article')}"
        if run.corrected:
            work += f", {run.corrected:,} corrected"
        if is_finished:
            return f"{'Ended' if run.problems else 'Finished'}: {work}."
        how = "Stopped"
        if self._reason.startswith("closespider"):
            how = f"Stopped at the limit {self._reason.upper()}"
        elif self._reason == "shutdown":
            how = "Stopped on request"
        elif run.closed_by_spider:
            how = f"Stopped by the spider ({self._reason})"
        return f"{how}: {work}; {counts[State.QUEUED] + counts[State.LEASED]:,} queued. The same command resumes."

    def _failed_pages(self, counts: Counter[State]) -> list[str]:
        lines = [f"  failed: {page.url} : {page.reason}" for page in self.run.pages.failures(_SAMPLES)]
        return first_lines(lines, _SAMPLES, _SEE_STATUS, counts[State.FAILED])

    def _given_up_pages(self, counts: Counter[State], is_finished: bool) -> list[str]:
        run, lines, given_up = self.run, [], counts[State.GIVEN_UP]
        if is_finished and run.site_worked:
            given_up += run.pages.strike_failed(run.row.id, but_not_of=sorted(run.abandoned))
        if given_up:
            lines.append(
                f"{counted(given_up, 'page')} given up after failing in {STRIKES_TO_GIVE_UP} runs: "
                "`scrapy status` lists them, and -a refresh=failed tries them again."
            )
        if counts[State.DISALLOWED]:
            lines.append(
                f"{counted(counts[State.DISALLOWED], 'page')} not fetched, as robots.txt disallows them."
            )
        return lines

    def _totals(self) -> list[str]:
        run, lines = self.run, []
        articles, items, location = run.articles.count(), run.items.count(), run.database.location
        if items:
            lines.append(f"{counted(items, 'item')} of the spider's own in {location} : -O FILE writes them.")
        if articles or not items:
            lines.append(f"{counted(articles, 'article')} in {run.folder.articles_file} and in {location}")
        return lines
