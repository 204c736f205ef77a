"""Judges the fetched pages, and says what each order harvested."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from moluch_crawler.compare.contest import Contest
from moluch_crawler.errors import MoluchError
from moluch_crawler.terminal.console import counted
from moluch_crawler.topical.graph import relevant_keys


@dataclass(frozen=True)
class Harvest:
    order: str
    urls: list[str]
    """In the order fetched, without the start pages."""
    is_relevant: list[bool]

    @property
    def rate(self) -> float:
        return sum(self.is_relevant) / max(len(self.urls), 1)

    @property
    def curve(self) -> list[float]:
        """The rate after each page."""
        return [found / pages for pages, found in enumerate(accumulate(self.is_relevant), 1)]


@dataclass(frozen=True)
class Results:
    harvests: list[Harvest]
    by_labels: bool
    notes: list[str]

    def times_bfs(self, harvest: Harvest) -> float | None:
        bfs = next((each.rate for each in self.harvests if each.order == "bfs"), 0)
        return harvest.rate / bfs if bfs else None

    def table(self) -> str:
        lines = [f"{'order':<10}  {'pages':>7}  {'relevant':>8}  {'harvest rate':>12}  {'times bfs':>9}"]
        for each in self.harvests:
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
                for each in self.harvests
            ],
        }


def judge(contest: Contest, labelled: Collection[str] | None) -> Results:
    """`labelled` holds the keys of the relevant pages. Raises MoluchError if there is nothing to judge."""
    contents, spider = contest.contents, contest.spider
    _require_pages(contest)
    if labelled is None:
        evidence = {key: content.evidence for key, content in contents.items()}
        topic = spider.arguments.topic
        relevant = relevant_keys(evidence, [address.key for address in spider.starts], topic)
        notes = [
            f"Relevance is TF-IDF similarity to the {'topic' if topic else 'start pages'}, "
            "which favours tfidf. For a fair comparison, give --labels FILE."
        ]
    else:
        relevant = {
            key for key, content in contents.items() if any(name in labelled for name in content.keys)
        }
        notes = [f"Relevance is by the labels: {counted(len(labelled), 'relevant page')}."]
    harvests = [
        Harvest(
            trial.order,
            [page.url for page in trial.fetched],
            [page.key in relevant for page in trial.fetched],
        )
        for trial in contest.trials
    ]
    notes.append("The start pages are not counted.")
    if not any(each.rate for each in harvests):
        example = next(url for each in harvests for url in each.urls)
        check = f"that the labels name pages such as {example}" if labelled else "the topic"
        notes.append(f"No order met a relevant page. Give a larger --pages, or check {check}")
    elif all(len(each.urls) < contest.budget for each in harvests):
        notes.append("The site ran out of pages within the budget, so only the plot tells the orders apart.")
    return Results(harvests, labelled is not None, notes)


def _require_pages(contest: Contest) -> None:
    trials = contest.trials
    if any(page.key in contest.contents for trial in trials for page in trial.fetched):
        return
    if not contest.contents and trials[0].dead_starts:
        url, reason = next(iter(trials[0].dead_starts.items()))
        raise MoluchError(f"The start page {url} cannot be used: {reason}. Check it in a browser.")
    raise MoluchError(
        "The site gave no page beyond the start pages, so there is nothing to compare. "
        f"Look at {contest.spider.start_urls[0]} and its links in a browser."
    )
