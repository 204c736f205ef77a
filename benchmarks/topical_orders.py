"""The topical experiment, with the real spiders over loopback.

    python -m benchmarks.topical_orders wikispeedia [--topics tuning|held-out] [--draws N] [--plot FILE]
    python -m benchmarks.topical_orders moluch [--pages N]

docs/performance.md gives the results. No crawler sees the labels. A Wikispeedia page is served as its title and text,
followed by its links in a shuffled order, with their titles as anchors. The orders were tuned on IT, Music and
Business_Studies. In the journal, an article is relevant if its title, abstract or a keyword has the topic's phrase.
"""

import argparse
import gzip
import json
import random
import statistics
import tempfile
from html import escape
from itertools import islice
from pathlib import Path
from urllib.parse import quote, unquote

from scrapy.settings import Settings

from benchmarks import wikispeedia
from moluch_crawler.spiders.moluch import MoluchSpider
from moluch_crawler.spiders.web import WebSpider
from moluch_crawler.tools.compare import OrderResult, evaluate, save_plot
from moluch_crawler.tools.compare.crawls import ORDERS, Comparison
from moluch_crawler.tools.launch import run_with_reactor
from moluch_crawler.utils.text import stems
from tests.testsite import Journal, Request, Response, serve

JOURNAL_TOPICS = ("машинное обучение", "нейронные сети", "русский язык", "социальные сети")
JOURNAL_ORDERS = ("bfs", "tfidf", "hits")
RU_ARTICLES = wikispeedia.CORPUS.with_name("ru_articles.jsonl.gz")


def compare(spider_class, arguments, pages, orders, relevant_urls) -> dict[str, OrderResult]:
    """What `scrapy compare --labels` does, in this process."""
    settings = Settings({"DOWNLOAD_DELAY": 0}, "cmdline")
    settings.setmodule("moluch_crawler.settings", "project")
    comparison = Comparison(spider_class, arguments, pages, settings)
    run_with_reactor(comparison.run(orders))
    results = evaluate(comparison, {comparison.spider.locate(url).key for url in relevant_urls})
    return {harvest.order: harvest for harvest in results.by_order}


def print_table(head: list[str], rows: list[list[str]]) -> None:
    for cells in (head, ["---"] * len(head), *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def spread(rates: list[float]) -> str:
    return f"{statistics.mean(rates):.2f} ± {statistics.stdev(rates):.2f}"


def wiki_path(key: str) -> str:
    return f"/wiki/{quote(key, safe='')}/"


def wiki_site(request: Request) -> Response:
    corpus = wikispeedia.corpus()
    if not (page := corpus.get(unquote(request.path.removeprefix("/wiki/").removesuffix("/")))):
        return Response(404)
    title = escape(page.title)
    links = "".join(f'<li><a href="{wiki_path(to)}">{escape(corpus[to].title)}</a>' for to in page.links)
    return Response(body=f"<title>{title}</title><h1>{title}</h1><p>{escape(page.text)}</p><ul>{links}</ul>")


def crawl_wiki(base: str, topic: str, draw: int) -> dict[str, OrderResult]:
    with tempfile.TemporaryDirectory() as folder:
        seeds = Path(folder, "seeds.txt")
        urls = [base + wiki_path(key) for key in wikispeedia.draw_seeds(topic, draw)]
        seeds.write_text("\n".join(urls), encoding="utf-8")
        relevant = [base + wiki_path(key) for key in wikispeedia.members(topic)]
        return compare(WebSpider, {"seeds": seeds}, len(urls) + wikispeedia.budget(topic), ORDERS, relevant)


def simulated(base: str, order: str, topic: str, draw: int) -> list[str]:
    keys = islice(wikispeedia.crawl(order, wikispeedia.draw_seeds(topic, draw)), wikispeedia.SEEDS, None)
    return [base + wiki_path(key) for key in islice(keys, wikispeedia.budget(topic))]


def on_wikispeedia(topics: tuple[str, ...], draws: int, plot: Path | None) -> None:
    with serve(wiki_site, log=False) as server:
        crawls = {topic: [crawl_wiki(server.url, topic, draw) for draw in range(draws)] for topic in topics}
    rows = [
        [topic, *(spread([each[order].rate for each in crawls[topic]]) for order in ORDERS)]
        for topic in topics
    ]
    means = {
        order: [statistics.mean(crawls[topic][draw][order].rate for topic in topics) for draw in range(draws)]
        for order in ORDERS
    }
    rows.append(["Mean", *map(spread, means.values())])
    rows.append(["Times BFS", *(f"{sum(rates) / sum(means['bfs']):.2f}" for rates in means.values())])
    runs = [(topic, draw) for topic in topics for draw in range(draws)]
    offline = {
        order: statistics.mean(wikispeedia.harvest_rate(order, *run) for run in runs) for order in ORDERS
    }
    rows.append(["Mean in the simulation", *(f"{rate:.2f}" for rate in offline.values())])
    same = (
        sum(
            crawls[topic][draw][order].urls == simulated(server.url, order, topic, draw)
            for topic, draw in runs
        )
        for order in ORDERS
    )
    rows.append(["Crawls that match it page for page", *(f"{count} of {len(runs)}" for count in same)])
    print_table(["Topic", *ORDERS], rows)
    if plot:
        panels = {
            topic.replace("_", " "): {
                order: mean_curve([each[order] for each in crawls[topic]]) for order in ORDERS
            }
            for topic in topics
        }
        save_plot(panels, plot)


def mean_curve(harvests: list[OrderResult]) -> list[float]:
    return list(map(statistics.mean, zip(*(harvest.curve for harvest in harvests), strict=False)))


def on_moluch(pages: int) -> None:
    """An article is relevant if its title, its abstract or one of its keywords has the topic's phrase."""
    with gzip.open(RU_ARTICLES, "rt", encoding="utf-8") as lines:
        records = list(map(json.loads, lines))
    random.Random(0).shuffle(records)
    contents = [{name: record[name] for name in ("title", "abstract", "keywords")} for record in records]
    journal = Journal(issues=10, contents=contents, quirks=False)
    rows = []
    with serve(journal, log=False) as server:
        articles = journal.records(server.url)
        for topic in JOURNAL_TOPICS:
            in_title = {each["url"] for each in articles if has_phrase(topic, each["title"])}
            relevant = in_title | {
                each["url"]
                for each in articles
                if has_phrase(topic, each["abstract"] or "", *each["keywords"])
            }
            arguments = {"start_url": server.start_url, "topic": topic}
            harvests = compare(MoluchSpider, arguments, pages, JOURNAL_ORDERS, relevant)
            found = [relevant, *(set(harvest.urls) for harvest in harvests.values())]
            rows.append([topic, *(f"{len(urls & relevant)} ({len(urls & in_title)})" for urls in found)])
    print(
        f"Relevant articles in {pages} pages, of {len(articles):,}; in brackets, those whose title shows it."
    )
    print_table(["Topic", "In the journal", *JOURNAL_ORDERS], rows)


def has_phrase(phrase: str, *texts: str) -> bool:
    wanted = f" {' '.join(stems(phrase))} "
    return any(wanted in f" {' '.join(stems(text))} " for text in texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("site", choices=["wikispeedia", "moluch"])
    parser.add_argument("--topics", choices=["tuning", "held-out"], default="held-out")
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--pages", type=int, default=100)
    options = parser.parse_args()
    if options.draws < 2:
        parser.error("a spread takes at least 2 draws")
    if not wikispeedia.CORPUS.parent.is_dir():
        parser.exit(message=f"Skipped: the corpora in {wikispeedia.CORPUS.parent} are absent.\n")
    if options.site == "moluch":
        on_moluch(options.pages)
    else:
        topics = wikispeedia.TUNING if options.topics == "tuning" else wikispeedia.HELD_OUT
        on_wikispeedia(topics, options.draws, options.plot)


if __name__ == "__main__":
    main()
