"""The parts of one run. A component, a plan or an audit gets one by declaring a field of its name."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import fields
from functools import cached_property
from typing import Any, TypeVar

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy.signalmanager import SignalManager
from scrapy.utils.misc import load_object

from moluch_crawler.crawl.control import Control
from moluch_crawler.crawl.job import Job
from moluch_crawler.crawl.orders import Order, order_for
from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.crawl.robots import Robots
from moluch_crawler.errors import WrongUsage
from moluch_crawler.files.folder import DataFolder
from moluch_crawler.harvest.memory import options_of, registry_of, remember_selectors
from moluch_crawler.harvest.spiders import Declaring, declared_sources, job_of, source_of_spider
from moluch_crawler.sources.audit import Audit
from moluch_crawler.sources.contract import Options, Source
from moluch_crawler.sources.plan import Plan
from moluch_crawler.store import facts
from moluch_crawler.store.articles import Articles
from moluch_crawler.store.backlog import Backlog
from moluch_crawler.store.crawls import Crawl, Mode, Phase, RunRow, find_or_add_crawl
from moluch_crawler.store.database import Database
from moluch_crawler.store.frontier import Frontier
from moluch_crawler.store.hosts import RATE_LIMIT_DATABASE, Hosts, hosts_of_collection
from moluch_crawler.store.items import Items
from moluch_crawler.store.lock import open_for_writing

_Built = TypeVar("_Built")


class Parts:
    crawler: Crawler
    settings: Settings
    signals: SignalManager
    spider: Spider
    job: Job
    source: Source
    options: Options
    outcome: Outcome
    control: Control
    robots: Robots
    folder: DataFolder
    resources: ExitStack
    """What is to be closed when the run has been judged."""
    database: Database
    articles: Articles
    items: Items
    crawl: Crawl
    backlog: Backlog
    mode: Mode
    run: RunRow

    def __init__(self, crawler: Crawler, given: Mapping[str, str]) -> None:
        """Opens the collection, and enrols the run in it. `given` are the spider's arguments."""
        assert crawler.spider
        self.crawler, self.settings, self.signals = crawler, crawler.settings, crawler.signals
        self.spider = spider = crawler.spider
        self.job, self.source = job_of(spider, given), source_of_spider(spider)
        if self.source.reads_pages and not self.job.starts:
            raise WrongUsage(f"The {spider.name} spider needs -a start_url=ADDRESS or -a seeds=FILE.")
        self.outcome, self.robots = Outcome(), Robots()
        self.control = Control(crawler, self.job, self.outcome)
        self.folder = DataFolder.from_settings(crawler.settings)
        today = declared_sources(crawler.settings) | {spider.name: self.source}
        with ExitStack() as resources:
            self.database = database = resources.enter_context(open_for_writing(self.folder))
            with database.transaction():
                self._enrol()
                self._remember_arguments()
                self.options = options_of(database, registry_of(database, today))
            self.resources = resources.pop_all()
        if isinstance(spider, Declaring):
            spider.harvest_options = self.options

    def build(self, kind: type[_Built]) -> _Built:
        needs: Any = kind
        return kind(**{need.name: getattr(self, need.name) for need in fields(needs)})

    @cached_property
    def order(self) -> Order:
        return self.build(order_for(self.job.arguments, self.settings))

    @cached_property
    def frontier(self) -> Frontier:
        return Frontier(self.database, self.crawl.id, self.run.id, is_stack=self.order.is_stack)

    @cached_property
    def hosts(self) -> Hosts:
        if address := self.settings[RATE_LIMIT_DATABASE]:
            return hosts_of_collection(address, self.resources, lambda: self.database)
        return Hosts(self.database)

    @cached_property
    def plan(self) -> Plan:
        kind: type[Plan] = load_object(self.source.plan)
        return self.build(kind)

    @cached_property
    def audit(self) -> Audit:
        kind: type[Audit] = load_object(self.source.audit)
        return self.build(kind)

    def _enrol(self) -> None:
        database, job = self.database, self.job
        self.crawl = crawl = find_or_add_crawl(
            database, job.spider, job.start_keys, job.start_urls, self.source.declaration()
        )
        if crawl.is_new:
            self.mode = Mode.STARTS
        elif job.arguments.refresh == "all" and crawl.phase is not Phase.REFRESHING:
            self.mode = Mode.REFRESHES
        else:
            self.mode = Mode.UPDATES if crawl.phase is Phase.FINISHED else Mode.RESUMES
        self.run = RunRow(database, crawl.id, self.mode, job.given)
        self.articles = Articles(database)
        self.items = Items(database, crawl.id, self.run.id)
        self.backlog = Backlog(database, crawl.id)

    def _remember_arguments(self) -> None:
        database, arguments = self.database, self.job.arguments
        if arguments.full_text:
            facts.remember(database, facts.FULL_TEXT, True)
        if arguments.accept_drift:
            accepted = {*(facts.recall(database, facts.ACCEPTED_DRIFT) or ()), *arguments.accept_drift}
            facts.remember(database, facts.ACCEPTED_DRIFT, sorted(accepted))
        if file := arguments.selectors:
            is_change = remember_selectors(database, file.site_among(self.job.sites), file.selectors)
            if is_change and self.articles.count():
                self.outcome.notes.append(
                    "The selectors have changed: `scrapy reparse` applies them to earlier pages."
                )
