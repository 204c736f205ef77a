"""What `scrapy compare` does: checks all that it was given, crawls, prints and plots."""

import json
import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass

from scrapy.settings import Settings
from scrapy.spiderloader import get_spider_loader
from scrapy.utils.log import configure_logging

from moluch_crawler.addresses.lists import read_labels
from moluch_crawler.compare.contest import ORDERS, Contest
from moluch_crawler.compare.plot import check_plot, save_plot
from moluch_crawler.compare.results import judge
from moluch_crawler.compare.trial import Trial
from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.files.folder import DataFolder, typed_path
from moluch_crawler.harvest.event_loop import run_with_reactor
from moluch_crawler.harvest.launch import check_settings
from moluch_crawler.spiders.base import HarvestSpider
from moluch_crawler.terminal.console import counted, say
from moluch_crawler.terminal.exits import sigterm_as_ctrl_c
from moluch_crawler.terminal.output import print_lines


@dataclass(frozen=True)
class Options:
    spider: str
    arguments: Mapping[str, str]
    pages: str | None
    labels: str | None
    orders: str | None
    plot: str | None
    as_json: bool


def compare(options: Options, settings: Settings) -> None:
    check_settings(settings)
    contest = Contest(
        _spider_class(options.spider, settings), options.arguments, _pages(options, settings), settings
    )
    orders = _orders(options.orders)
    labelled = None if options.labels is None else _labelled_keys(options.labels, contest.spider)
    plot = DataFolder.from_settings(settings).path / "compare.png"
    if options.plot is not None:
        plot = typed_path(options.plot)
    check_plot(plot)

    configure_logging(settings)
    with sigterm_as_ctrl_c():
        run_with_reactor(contest.run(orders, _announce))
    if not contest.contents and (problems := contest.trials[0].problems):
        raise MoluchError(problems[0])
    results = judge(contest, labelled)
    print_lines(json.dumps(results.as_json(), ensure_ascii=False) if options.as_json else results.table())
    title = "Relevance by labels" if results.by_labels else "Relevance by similarity, which favours tfidf"
    save_plot({title: {each.order: each.curve for each in results.harvests}}, plot)
    dead_starts = {url: reason for trial in contest.trials for url, reason in trial.dead_starts.items()}
    for url, reason in dead_starts.items():
        say(f"The start page {url} cannot be used: {reason}.", logging.WARNING)
    say(f"{counted(contest.requests, 'request')} in all. The plot is {plot}")
    if cut_short := next((trial for trial in contest.trials if trial.problems), None):
        raise MoluchError(f"The {cut_short.order} crawl was cut short. {cut_short.problems[0]}")


def _announce(trial: Trial) -> None:
    say(f"Crawling in {trial.order} order, up to {counted(trial.budget, 'page')} beyond the start pages…")


def _spider_class(name: str, settings: Settings) -> type[HarvestSpider]:
    loader = get_spider_loader(settings)
    if name not in loader.list() or not issubclass(spider_class := loader.load(name), HarvestSpider):
        hint = f"Write it as -a start_url={name}" if "/" in name else "Choose web or moluch."
        raise WrongUsage(f"There is no spider {name!r}. {hint}")
    return spider_class


def _pages(options: Options, settings: Settings) -> int | None:
    if options.pages is None:
        return settings.getint("CLOSESPIDER_PAGECOUNT") or None
    if not re.fullmatch(r"[0-9]{1,9}", options.pages.strip()):
        raise WrongUsage(f"--pages {options.pages!r} is not valid. Give a whole number, such as 100.")
    return int(options.pages)


def _orders(text: str | None) -> list[str]:
    orders = list(ORDERS) if text is None else re.findall(r"[^,;\s]+", text.lower())
    if wrong := [order for order in orders or [""] if order not in ORDERS]:
        raise WrongUsage(f"{wrong[0]!r} is no order. Give --orders some of: {','.join(ORDERS)}")
    return list(dict.fromkeys(orders))


def _labelled_keys(path: str, spider: HarvestSpider) -> set[str]:
    urls = read_labels(path, spider.start_urls[0])
    pages = [address for address in map(spider.locate, urls) if address]
    if not any(page.site in spider.harvest_job.sites or spider.arguments.follow == "any" for page in pages):
        raise WrongUsage(
            f"No address in {path}, such as {urls[0]} , is a page of {min(spider.harvest_job.sites)}. "
            "Give the labels of the site that is crawled."
        )
    return {page.key for page in pages}
