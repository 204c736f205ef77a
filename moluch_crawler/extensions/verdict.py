"""Judges a run when it ends, records the outcome, and prints the closing summary."""

import logging
import time
from collections import Counter
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler

from moluch_crawler.console import counted, duration, say
from moluch_crawler.errors import MoluchError
from moluch_crawler.extensions.breaker import next_step
from moluch_crawler.extensions.journal_verdict import judge_journal
from moluch_crawler.run import Run, run_of
from moluch_crawler.spiders.moluch import MoluchSpider
from moluch_crawler.store.backlog import STRIKES_TO_GIVE_UP
from moluch_crawler.store.crawls import Phase, save_crawl
from moluch_crawler.store.tables import State, Via

_SAMPLES = 5


class Verdict:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._is_journal = isinstance(run.spider, MoluchSpider)
        self._started = time.monotonic()
        self._reason = "failed"

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        verdict = cls(run_of(crawler))
        crawler.signals.connect(verdict._spider_closed, signals.spider_closed)
        # After the feeds, which are written when the spider closes.
        crawler.signals.connect(verdict.conclude, signals.engine_stopped)
        return verdict

    def _spider_closed(self, reason: str) -> None:
        self._reason = reason

    def conclude(self) -> None:
        run = self._run
        with run.resources:
            lines: list[str] = []
            try:
                lines = self._judge()
                outcome = (
                    "failed" if run.problems else "finished" if self._reason == "finished" else "stopped"
                )
                run.row.end(outcome, (run.problems or lines)[0], run.fetched, run.stored)
            except MoluchError as error:
                run.fail(str(error))
        for line in (*lines, *run.notes):
            say(line)
        for problem in reversed(run.problems):
            say(f"Failed: {problem}", logging.ERROR)
        run.is_concluded = True

    def _judge(self) -> list[str]:
        run = self._run
        is_finished = self._reason == "finished" and not run.is_stopping
        tally = run.backlog.tally()
        is_asked_for = self._reason == "shutdown" or self._reason.startswith("closespider")
        if not (is_finished or is_asked_for or run.is_stopping):
            run.fail(
                f"Scrapy closed the crawl early ({self._reason}). Run the same command again: it resumes."
            )
        failures = self._judge_failures(tally, is_finished)
        journal = judge_journal(run, tally, is_finished) if self._is_journal else []
        if is_finished and not run.abandoned & run.spider.sites:
            run.crawl.phase = Phase.FINISHED
            save_crawl(run.database, run.crawl)
        return [self._headline(tally, is_finished), *failures, *journal, *self._results()]

    def _headline(self, tally: Counter[State], is_finished: bool) -> str:
        run = self._run
        work = f"{counted(run.fetched, 'page')} fetched in {duration(time.monotonic() - self._started)}"
        work += f", {counted(run.stored, 'new article')}" + (
            f", {run.replaced:,} corrected" if run.replaced else ""
        )
        if is_finished:
            return f"{'Ended' if run.problems else 'Finished'}: {work}."
        how = "Stopped"
        if self._reason.startswith("closespider"):
            how = f"Stopped at the limit {self._reason.upper()}"
        elif self._reason == "shutdown":
            how = "Stopped on request"
        return (
            f"{how}: {work}; {tally[State.QUEUED] + tally[State.LEASED]:,} queued. The same command resumes."
        )

    def _judge_failures(self, tally: Counter[State], is_finished: bool) -> list[str]:
        run = self._run
        failures = run.backlog.failures(_SAMPLES)
        lines = [f"  failed: {url} : {reason}" for url, reason, _ in failures]
        if tally[State.FAILED] > len(failures):
            lines.append(f"  and {tally[State.FAILED] - len(failures):,} more, which `scrapy status` lists")
        if failures and not run.is_stopping and (is_finished or run.failed):
            url, reason, via = failures[0]
            if via == Via.START:
                run.fail(f"The start page {url} cannot be used: {reason}. {next_step(reason)}")
            elif self._is_journal:
                run.fail(
                    f"{counted(tally[State.FAILED], 'page')} failed, such as {url} : {reason}. {next_step(reason)}"
                )
        given_up = tally[State.GIVEN_UP]
        if is_finished and run.site_worked:
            given_up += run.backlog.strike_failed(run.row.id, but_not_of=sorted(run.abandoned))
        if given_up:
            lines.append(
                f"{counted(given_up, 'page')} given up after failing in {STRIKES_TO_GIVE_UP} runs, and "
                "will fail no more: `scrapy status` lists them, and -a refresh=failed tries them again."
            )
        if tally[State.DISALLOWED]:
            lines.append(
                f"{counted(tally[State.DISALLOWED], 'page')} not fetched, as robots.txt disallows them."
            )
        return lines

    def _results(self) -> list[str]:
        run = self._run
        return [
            f"{counted(run.articles.count(), 'article')} in {run.folder.articles_file} and in {run.database.location}"
        ]
