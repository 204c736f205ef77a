"""Compares the crawl orders for `scrapy compare`, and prints and plots how many relevant pages each found.

Every order starts from the same pages and has the same budget.
"""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scrapy import Spider
from scrapy.settings import Settings
from scrapy.utils.log import configure_logging

from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.scheduler.topical.graph import relevant_keys
from moluch_crawler.spiders.base import HarvestSpider
from moluch_crawler.tools.compare.crawls import ORDERS, Comparison, OrderCrawl
from moluch_crawler.tools.launch import run_with_reactor
from moluch_crawler.tools.plots import plot_path, saved_figure, style_axes
from moluch_crawler.utils.console import counted, fitted, print_lines, say, warn
from moluch_crawler.utils.exits import sigterm_as_ctrl_c
from moluch_crawler.utils.files import DataFolder
from moluch_crawler.utils.url_lists import read_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NEARLY_ALL = 0.9
# Okabe and Ito's colours, and dashes too, for print and for readers who confuse colours.
_STYLES = {
    "bfs": ("#555555", "-"),
    "dfs": ("#999999", ":"),
    "tfidf": ("#0072B2", "-"),
    "hits": ("#D55E00", "--"),
    "hits-plain": ("#E69F00", "-."),
}


@dataclass(frozen=True)
class Options:
    """Holds the chosen spider and the command's options."""

    spider: type[Spider]
    arguments: Mapping[str, str]
    pages: str | None
    labels: str | None
    orders: str | None
    plot: str | None
    as_json: bool


def compare(options: Options, settings: Settings) -> None:
    """Check the options, run the crawls, print the results and save the plot."""
    if not issubclass(options.spider, HarvestSpider):
        raise WrongUsage(
            f"The spider {options.spider.name} has no crawl orders to compare. Choose web or moluch."
        )
    comparison = Comparison(options.spider, options.arguments, _pages(options, settings), settings)
    orders = _orders(options.orders)
    labelled = None if options.labels is None else _labelled_keys(options.labels, comparison.spider)
    usual_plot = DataFolder.from_settings(settings).path / "compare.png"
    plot = plot_path(usual_plot if options.plot is None else options.plot)

    configure_logging(settings)
    with sigterm_as_ctrl_c():
        run_with_reactor(comparison.run(orders, _announce))
    if not comparison.contents and (problems := comparison.crawls[0].problems):
        raise MoluchError(problems[0])
    results = evaluate(comparison, labelled)
    print_lines(
        json.dumps(results.as_json(), ensure_ascii=False) if options.as_json else fitted(results.table())
    )
    title = "Relevance by labels" if results.by_labels else "Relevance by similarity, which favours tfidf"
    save_plot({title: {each.order: each.curve for each in results.by_order}}, plot)
    failed_starts = {
        url: reason for crawl in comparison.crawls for url, reason in crawl.failed_starts.items()
    }
    for url, reason in failed_starts.items():
        warn(f"The start page {url} cannot be used: {reason}.")
    say(f"{counted(comparison.requests, 'request')} in all. The plot is {plot}")
    if cut_short := next((crawl for crawl in comparison.crawls if crawl.problems), None):
        raise MoluchError(f"The {cut_short.order} crawl was cut short. {cut_short.problems[0]}")


def _announce(crawl: OrderCrawl) -> None:
    say(f"Crawling in {crawl.order} order, up to {counted(crawl.budget, 'page')} beyond the start pages…")


def _pages(options: Options, settings: Settings) -> int | None:
    if options.pages is None:
        return settings.getint("CLOSESPIDER_PAGECOUNT") or None
    if not re.fullmatch(r"[0-9]{1,9}", options.pages.strip()):
        raise WrongUsage(f"--pages {options.pages!r} is not valid. Give a whole number, such as 100.")
    return int(options.pages)


def _orders(text: str | None) -> list[str]:
    orders = list(ORDERS) if text is None else re.findall(r"[^,;\s]+", text.lower())
    if wrong := [order for order in orders or [""] if order not in ORDERS]:
        raise WrongUsage(f"{wrong[0]!r} is not an order. Give --orders some of: {','.join(ORDERS)}")
    return list(dict.fromkeys(orders))


def _labelled_keys(path: str, spider: HarvestSpider) -> set[str]:
    """Return the keys of the pages that a labels file marks as relevant."""
    urls = read_labels(path, spider.start_urls[0])
    pages = [page for page in map(spider.site.locate, urls) if page]
    if not any(page.site in spider.sites or spider.arguments.follow == "any" for page in pages):
        raise WrongUsage(
            f"No URL in {path}, such as {urls[0]} , is a page of {min(spider.sites)}. "
            "Give the labels of the site that is crawled."
        )
    return {page.key for page in pages}


@dataclass(frozen=True)
class OrderResult:
    """Lists the pages that one order fetched, and says which of them are relevant."""

    order: str
    urls: list[str]
    """These are in the order of fetching, without the start pages."""
    is_relevant: list[bool]

    @property
    def rate(self) -> float:
        """Return the harvest rate, which is the share of fetched pages that are relevant."""
        return sum(self.is_relevant) / max(len(self.urls), 1)

    @property
    def curve(self) -> list[float]:
        """Return the harvest rate after each page."""
        return [found / pages for pages, found in enumerate(accumulate(self.is_relevant), 1)]


@dataclass(frozen=True)
class Results:
    """Holds the result of each order, and formats them as a table or as JSON."""

    by_order: list[OrderResult]
    by_labels: bool
    notes: list[str]

    def times_bfs(self, result: OrderResult) -> float | None:
        """Return the order's harvest rate as a multiple of that of BFS, or None if BFS has none."""
        bfs = next((each.rate for each in self.by_order if each.order == "bfs"), 0)
        return result.rate / bfs if bfs else None

    def table(self) -> str:
        lines = [f"{'order':<10}  {'pages':>7}  {'relevant':>8}  {'harvest rate':>12}  {'times bfs':>9}"]
        for each in self.by_order:
            times = "-" if (ratio := self.times_bfs(each)) is None else f"{ratio:.2f}"
            counts = f"{len(each.urls):>7}  {sum(each.is_relevant):>8}"
            lines.append(f"{each.order:<10}  {counts}  {each.rate:>12.2f}  {times:>9}")
        return "\n".join([*lines, "", *self.notes])

    def as_json(self) -> dict[str, Any]:
        return {
            "relevance": "labels" if self.by_labels else "similarity",
            "notes": self.notes,
            "orders": [
                {
                    "order": each.order,
                    "pages": len(each.urls),
                    "relevant": sum(each.is_relevant),
                    "harvest_rate": each.rate,
                    "times_bfs": self.times_bfs(each),
                    "fetched": [
                        {"url": url, "relevant": is_relevant}
                        for url, is_relevant in zip(each.urls, each.is_relevant, strict=True)
                    ],
                }
                for each in self.by_order
            ],
        }


def evaluate(comparison: Comparison, labelled: Collection[str] | None) -> Results:
    """Decide which fetched pages are relevant, by the keys in `labelled` or else by similarity to the topic.

    Raise MoluchError if no page beyond the start pages was fetched.
    """
    contents, spider = comparison.contents, comparison.spider
    _require_pages(comparison)
    if labelled is None:
        evidence = {key: content.evidence for key, content in contents.items()}
        topic = spider.arguments.topic
        relevant = relevant_keys(evidence, [page.key for page in spider.start_pages], topic)
        notes = [
            f"Relevance is TF-IDF similarity to the {'topic' if topic else 'start pages'}, "
            "which favours tfidf. For a fair comparison, give --labels FILE."
        ]
    else:
        relevant = {
            key for key, content in contents.items() if any(name in labelled for name in content.keys)
        }
        notes = [f"Relevance is by the labels: {counted(len(labelled), 'relevant page')}."]
    by_order = [
        OrderResult(
            crawl.order,
            [page.url for page in crawl.fetched],
            [page.key in relevant for page in crawl.fetched],
        )
        for crawl in comparison.crawls
    ]
    notes.append("The start pages are not counted.")
    if not any(each.rate for each in by_order):
        example = next(url for each in by_order for url in each.urls)
        check = f"that the labels name pages such as {example}" if labelled else "the topic"
        notes.append(f"No order found a relevant page. Give a larger --pages, or check {check}")
    elif all(len(each.urls) < comparison.budget for each in by_order):
        notes.append("The site ran out of pages within the budget, so only the plot tells the orders apart.")
    else:
        notes += _notes_on_overlap(
            {crawl.order: {page.key for page in crawl.fetched} for crawl in comparison.crawls}
        )
    return Results(by_order, labelled is not None, notes)


def _notes_on_overlap(pages_by_order: Mapping[str, set[str]]) -> Iterator[str]:
    """Yield a note for each group of orders that fetched nearly the same pages."""
    left = dict(pages_by_order)
    while left:
        group = [next(iter(left))]
        common = left.pop(group[0])
        most = len(common)
        for order, pages in list(left.items()):
            if len(common & pages) >= _NEARLY_ALL * max(most, len(pages), 1):
                group.append(order)
                common, most = common & left.pop(order), max(most, len(pages))
        if group[1:]:
            yield (
                f"The orders {', '.join(group[:-1])} and {group[-1]} fetched "
                f"{'the same' if len(common) == most else 'nearly the same'} pages ({len(common):,} of {most:,}), "
                "so their harvest rates do not show which is better."
            )


def _require_pages(comparison: Comparison) -> None:
    crawls = comparison.crawls
    if any(page.key in comparison.contents for crawl in crawls for page in crawl.fetched):
        return
    if not comparison.contents and crawls[0].failed_starts:
        url, reason = next(iter(crawls[0].failed_starts.items()))
        raise MoluchError(f"The start page {url} cannot be used: {reason}. Check it in a browser.")
    raise MoluchError(
        "The site gave no page beyond the start pages, so there is nothing to compare. "
        f"Look at {comparison.spider.start_urls[0]} and its links in a browser."
    )


def _draw(axes: "Axes", curves: Mapping[str, Sequence[float]], title: str) -> None:
    from matplotlib.ticker import MaxNLocator

    for order, curve in curves.items():
        colour, dashes = _STYLES[order]
        marker = "o" if len(curve) < 20 else ""
        pages = range(1, len(curve) + 1)
        axes.plot(pages, curve, color=colour, linestyle=dashes, marker=marker, markersize=3, label=order)
    axes.set(title=title, xlabel="Pages fetched after the start pages")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    style_axes(axes)


def _y_range(curves: Sequence[Sequence[float]]) -> tuple[float, float]:
    """Return the range of the y axis.

    The first twentieth of each curve is left out of it, because after a page or two the rate is simply 0 or 1.
    """
    rates = [rate for curve in curves for rate in curve[len(curve) // 20 :]]
    low, high = min(rates, default=0), max(rates, default=0)
    margin = 0.05 * (high - low) or 0.05
    return low - margin, high + margin


def save_plot(panels: Mapping[str, Mapping[str, Sequence[float]]], path: Path) -> None:
    """Plot the harvest rate against the pages fetched. `panels` maps each title to each order's curve."""
    with saved_figure(path, 4 + 3 * len(panels), 4.2) as figure:
        row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, (title, curves) in zip(row, panels.items(), strict=True):
            _draw(axes, curves, title)
        row[0].set_ylim(_y_range([curve for curves in panels.values() for curve in curves.values()]))
        row[0].set_ylabel("Harvest rate: the share that is relevant")
        figure.legend(*row[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
