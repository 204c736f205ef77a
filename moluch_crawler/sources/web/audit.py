"""Nothing says how much a site holds. The run fails if a page of the start sites could not be read."""

from collections import Counter
from dataclasses import dataclass

from moluch_crawler.addresses.private import PRIVATE_REASON
from moluch_crawler.crawl.job import Job
from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.extraction.not_content import BOT_CHECK
from moluch_crawler.sources.audit import Audit
from moluch_crawler.sources.web.plan import LOST_ARTICLE
from moluch_crawler.sources.web.traps import TRAP
from moluch_crawler.store import history
from moluch_crawler.store.crawls import Crawl
from moluch_crawler.store.database import Database
from moluch_crawler.store.scopes import of_crawl
from moluch_crawler.store.tables import State
from moluch_crawler.store.web_pages import failed_as, skipped_by_reason
from moluch_crawler.terminal.console import counted

_SHORTFALLS = {
    BOT_CHECK: "Wait, or ask the site's owners, then run the same command again.",
    LOST_ARTICLE: "Look at it with `scrapy inspect`; once the site is well, run the same command again.",
}
_AFTER_AN_ERROR = (
    "If it opens in a browser, the site may be blocking crawlers. Wait, then run the same command again."
)


@dataclass(eq=False)
class WebAudit(Audit):
    needs_every_page = False

    job: Job
    outcome: Outcome
    database: Database
    crawl: Crawl

    def judge(self, tally: Counter[State], is_finished: bool) -> list[str]:
        self.outcome.notes += [
            f"{counted(count, 'link')} left alone, such as {url[:200]} : {reason}."
            for reason, count, url in skipped_by_reason(self.database, self.crawl.id)
            if reason.startswith(TRAP) or reason == PRIVATE_REASON
        ]
        sites = sorted(self.job.sites)
        for words, step in _SHORTFALLS.items():
            count, url, reason = failed_as(self.database, self.crawl.id, sites, words)
            if count:
                self.outcome.fail(
                    f"{counted(count, 'page')} may hold articles, such as {url} : {reason}. {step}"
                )
        if is_finished and not self.outcome.problems:
            count, url, reason = failed_as(self.database, self.crawl.id, sites, "")
            if count:
                self.outcome.fail(
                    f"{counted(count, 'page')} may hold articles, such as {url} : {reason}. {_AFTER_AN_ERROR}"
                )
        if worse := list(history.losses(self.database, of_crawl(self.crawl.id))):
            url, fields = worse[0]
            return [
                f"Warning: {counted(len(worse), 'article')} gave fewer fields than before, such as {url} "
                f"({', '.join(fields)}). The WARC files have the earlier pages."
            ]
        return []
