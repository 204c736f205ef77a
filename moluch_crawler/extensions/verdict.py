"""Judges a run when it ends, records the outcome, and prints the closing summary."""

import logging
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass

from scrapy import signals
from scrapy.signalmanager import SignalManager

from moluch_crawler.crawl.control import Control
from moluch_crawler.crawl.job import Job
from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.errors import MoluchError
from moluch_crawler.files.folder import DataFolder
from moluch_crawler.frontier.advice import next_step
from moluch_crawler.harvest.component import Component
from moluch_crawler.sources.audit import Audit
from moluch_crawler.store import audits
from moluch_crawler.store.articles import Articles
from moluch_crawler.store.audits import Finding, Grade
from moluch_crawler.store.backlog import STRIKES_TO_GIVE_UP, Backlog
from moluch_crawler.store.crawls import Crawl, Phase, RunRow, save_crawl
from moluch_crawler.store.credentials import erase_credentials
from moluch_crawler.store.database import Database
from moluch_crawler.store.items import Items
from moluch_crawler.store.tables import State, Via
from moluch_crawler.store.tallies import keep_tallies
from moluch_crawler.terminal.console import counted, duration, say

_SAMPLES = 5


@dataclass(eq=False)
class Verdict(Component):
    signals: SignalManager
    job: Job
    outcome: Outcome
    control: Control
    resources: ExitStack
    folder: DataFolder
    database: Database
    articles: Articles
    items: Items
    crawl: Crawl
    run: RunRow
    backlog: Backlog
    audit: Audit

    def __post_init__(self) -> None:
        self._started = time.monotonic()
        self._reason = "failed"
        self.signals.connect(self._spider_closed, signals.spider_closed)
        # After the feeds, which are written when the spider closes.
        self.signals.connect(self.conclude, signals.engine_stopped)

    def _spider_closed(self, reason: str) -> None:
        self._reason = reason

    def conclude(self) -> None:
        with self.resources:
            lines: list[str] = []
            try:
                lines = self._judge()
                self._record(headline=lines[0])
            except MoluchError as error:
                self.outcome.fail(str(error))
        for line in (*lines, *self.outcome.notes):
            say(line)
        for problem in reversed(self.outcome.problems):
            say(f"Failed: {problem}", logging.ERROR)
        self.outcome.is_concluded = True

    def _record(self, headline: str) -> None:
        outcome, has_run_dry = self.outcome, self._reason == "finished"
        if outcome.problems:
            self.run.end("failed", outcome.problems[0], outcome.fetched, outcome.stored)
        else:
            self.run.end("finished" if has_run_dry else "stopped", headline, outcome.fetched, outcome.stored)
        erase_credentials(self.database)
        if has_run_dry:
            keep_tallies(self.database)

    def _judge(self) -> list[str]:
        is_finished = self._reason == "finished" and not self.control.is_stopping
        tally = self.backlog.tally()
        is_asked_for = self._reason == "shutdown" or self._reason.startswith("closespider")
        if not (is_finished or is_asked_for or self.outcome.closed_by_spider or self.control.is_stopping):
            self.outcome.fail(
                f"Scrapy closed the crawl early ({self._reason}). Run the same command again: it resumes."
            )
        failures = self._judge_failures(tally, is_finished)
        findings = [*(self._audit() if is_finished else ()), *self.audit.judge(tally, is_finished)]
        if (is_finished or self.outcome.closed_by_spider) and not self.control.abandoned & self.job.sites:
            self.crawl.phase = Phase.FINISHED
            save_crawl(self.database, self.crawl)
        return [self._headline(tally, is_finished), *failures, *findings, *self._results()]

    def _audit(self) -> list[str]:
        if not (result := self.audit.examine()):
            return []
        if named := self.job.arguments.accept_shortfall:
            chosen = [each for each in result.graded(Grade.SHORTFALL) if _is_named(each, named)]
            audits.accept(self.database, self.crawl.id, chosen)
            if not chosen:
                self.outcome.notes.append("accept_shortfall names no shortfall, so nothing was accepted.")
        accepted = audits.accepted(self.database, self.crawl.id)
        for finding in result.findings:
            finding.judge(accepted)
        audits.save(self.database, self.crawl.id, result)
        lines = [f"Audit: {result.verdict}."]
        for grade in (Grade.SHORTFALL, Grade.WARNING):
            findings = result.graded(grade)
            lines += [f"  {grade}: {each}" for each in findings[:_SAMPLES]]
            if findings[_SAMPLES:]:
                lines.append(f"  and {len(findings) - _SAMPLES:,} more, which `scrapy status` lists")
        if short := result.graded(Grade.SHORTFALL):
            others = ", ".join(each.subject for each in short[1:_SAMPLES])
            others += ", …" if short[_SAMPLES:] else ""
            problem = (
                f"The harvest is incomplete: {short[0]}{others and '. Also '}{others}. {result.next_step}. "
                "To accept a lasting shortfall, crawl once with -a accept_shortfall=all"
            )
            # A page that failed is the plainer cause, and keeps the last line, unless a script hides more.
            is_first = any(each.kind == audits.HIDDEN for one in short for each in one.evidence)
            self.outcome.problems.insert(0 if is_first else len(self.outcome.problems), problem)
        return lines

    def _headline(self, tally: Counter[State], is_finished: bool) -> str:
        outcome, taken = self.outcome, duration(time.monotonic() - self._started)
        work = (
            f"{counted(outcome.fetched, 'page')} fetched in {taken}, {counted(outcome.stored, 'new article')}"
        )
        if outcome.replaced:
            work += f", {outcome.replaced:,} corrected"
        if is_finished:
            return f"{'Ended' if outcome.problems else 'Finished'}: {work}."
        how = "Stopped"
        if self._reason.startswith("closespider"):
            how = f"Stopped at the limit {self._reason.upper()}"
        elif self._reason == "shutdown":
            how = "Stopped on request"
        elif outcome.closed_by_spider:
            how = f"Stopped by the spider ({self._reason})"
        return (
            f"{how}: {work}; {tally[State.QUEUED] + tally[State.LEASED]:,} queued. The same command resumes."
        )

    def _judge_failures(self, tally: Counter[State], is_finished: bool) -> list[str]:
        failures = self.backlog.failures(_SAMPLES)
        lines = [f"  failed: {url} : {reason}" for url, reason, _ in failures]
        if tally[State.FAILED] > len(failures):
            lines.append(f"  and {tally[State.FAILED] - len(failures):,} more, which `scrapy status` lists")
        if failures and not self.control.is_stopping and (is_finished or self.outcome.failed):
            url, reason, via = failures[0]
            if via == Via.START:
                self.outcome.fail(f"The start page {url} cannot be used: {reason}. {next_step(reason)}")
            elif self.audit.needs_every_page:
                self.outcome.fail(
                    f"{counted(tally[State.FAILED], 'page')} failed, such as {url} : {reason}. {next_step(reason)}"
                )
        given_up = tally[State.GIVEN_UP]
        if is_finished and self.outcome.site_worked:
            given_up += self.backlog.strike_failed(self.run.id, but_not_of=sorted(self.control.abandoned))
        if given_up:
            lines.append(
                f"{counted(given_up, 'page')} given up after failing in {STRIKES_TO_GIVE_UP} runs: "
                "`scrapy status` lists them, and -a refresh=failed tries them again."
            )
        if tally[State.DISALLOWED]:
            lines.append(
                f"{counted(tally[State.DISALLOWED], 'page')} not fetched, as robots.txt disallows them."
            )
        return lines

    def _results(self) -> list[str]:
        articles, items = self.articles.count(), self.items.count()
        lines, location = [], self.database.location
        if items:
            lines.append(f"{counted(items, 'item')} of the spider's own in {location} : -O FILE writes them.")
        if articles or not items:
            lines.append(f"{counted(articles, 'article')} in {self.folder.articles_file} and in {location}")
        return lines


def _is_named(finding: Finding, names: tuple[str, ...]) -> bool:
    return not {"all", finding.subject, finding.url, str(finding.issue)}.isdisjoint(names)
