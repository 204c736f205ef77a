"""The paper's experiment at its own size, and how time and memory grow at ten times that."""

import argparse
import json
import tempfile
from itertools import islice
from pathlib import Path

from sqlalchemy import text

from benchmarks.processes import crawl, measure, print_table, running_site, scrapy
from moluch_crawler.store.articles import Articles, complete
from moluch_crawler.store.articles_file import ArticlesFile
from moluch_crawler.store.claims import identify
from moluch_crawler.store.database import Database
from moluch_crawler.store.lock import open_for_writing
from moluch_crawler.store.visits import read_growth
from moluch_crawler.utils.files import DataFolder
from tests.testsite import Journal

PAPER_SIZE = 65_835
EXPORTS = ("a.jsonl", "a.json", "a.csv", "a.xlsx", "a.parquet", "a.ris", "a.bib", "a.csl.json")


def count_right(folder, journal, start_url):
    """The stored records that equal the test site's own in every field; stops at one that comes twice."""
    site, seen, right = start_url.removesuffix("/archive/"), set(), 0
    with (folder / "articles.jsonl").open(encoding="utf-8") as file:
        for record in map(json.loads, file):
            article_id = int(record["url"].rstrip("/").rpartition("/")[2])
            assert article_id not in seen, record["url"]
            seen.add(article_id)
            del record["fetched_at"]
            right += record == journal.record(article_id, site)
    return right


def pages_fetched(measured):
    return int(measured.err.partition("Finished: ")[2].split()[0].replace(",", ""))


def later_commands(start_url, folder):
    commands = {
        "A weekly update with nothing new": crawl(start_url, folder, "-s", "MOLUCH_WARC=0"),
        "`status`": scrapy("status", folder),
        "`report`": scrapy("report", folder),
        **{f"`export {name}`": scrapy("export", folder, folder / name) for name in EXPORTS},
        **{
            f"`export --format {name}`": scrapy("export", folder, folder / name, "--format", name)
            for name in ("gost", "paper")
        },
    }
    for name, command in commands.items():
        result = measure(command)
        requests = f" ({pages_fetched(result)} pages)" if "update" in name else ""
        yield [name + requests, f"{result.cpu_seconds:.1f}", f"{result.peak_megabytes:.0f}"]


def time_a_resume(start_url, folder):
    """With the last tenth of the crawl put back in the queue: start, one page, and a clean stop."""
    with Database(DataFolder.at(folder).database) as database:
        database.change(
            text("UPDATE pages SET state = 'queued' WHERE id > (SELECT max(id) * 0.9 FROM pages)")
        )
        database.change(text("UPDATE crawls SET phase = 'unfinished'"))
    result = measure(crawl(start_url, folder, "-s", "MOLUCH_WARC=0", "-s", "CLOSESPIDER_PAGECOUNT=2"))
    return ["Resuming, one page, and stopping", f"{result.cpu_seconds:.1f}", f"{result.peak_megabytes:.0f}"]


def crawl_the_end(command, folder, journal, start_url, share):
    """Crawls the issues' pages and the last `share` of the articles; those between are stored with no crawl.

    Returns ms an article, and peak memory. The last articles meet the largest tables, so this is an upper bound.
    """
    listings = measure([*command, "-s", "CLOSESPIDER_ITEMCOUNT=1"])
    site, skipped = start_url.removesuffix("/archive/"), int(len(journal) * (1 - share))
    with open_for_writing(DataFolder.at(folder)) as database:
        articles = Articles(database)
        with database.transaction():
            for article_id in islice(journal.article_ids(), skipped):
                record = complete(journal.record(article_id, site))
                articles.save(record, identify(record))
            database.change(text("UPDATE pages SET state = 'done' WHERE key IN (SELECT key FROM articles)"))
        ArticlesFile(folder / "articles.jsonl", articles).make_current()
    end = measure(command)
    seconds_each = listings.seconds / len(journal) + end.seconds / (len(journal) - skipped)
    return 1000 * seconds_each, max(listings.peak_megabytes, end.peak_megabytes)


def plot(growths, path):
    from matplotlib.figure import Figure

    from moluch_crawler.tools.report import plot_growth

    figure = Figure((10, 3.6), layout="constrained")
    for axes, (order, growth) in zip(
        figure.subplots(1, len(growths), squeeze=False)[0], growths.items(), strict=True
    ):
        plot_growth(axes, growth)
        axes.set_title(f"order={order}")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, default=PAPER_SIZE)
    parser.add_argument("--orders", nargs="+", default=["bfs", "dfs"])
    parser.add_argument("--commands", action="store_true", help="also time the commands that follow a crawl")
    parser.add_argument(
        "--last", type=float, help="crawl only this share of the articles, breadth-first: 0.1"
    )
    parser.add_argument("--plot", type=Path, help="where to draw Figure 5")
    options = parser.parse_args()
    issues = max(1, options.articles // 240)
    journal = Journal(total=options.articles, issues=issues, shape="small")

    crawls, commands, growths = [], [], {}
    with running_site("--total", options.articles, "--issues", issues, "--shape", "small") as [start_url]:
        if options.last:
            with tempfile.TemporaryDirectory() as scratch:
                command = crawl(start_url, scratch, "-s", "MOLUCH_WARC=0")
                each, peak = crawl_the_end(command, Path(scratch), journal, start_url, options.last)
            print(f"{options.articles:,} articles: {each:.2f} ms an article, {peak:.0f} MB at the peak")
            return
        for order in options.orders:
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch)
                result = measure(crawl(start_url, folder, "-a", f"order={order}", "-s", "MOLUCH_WARC=0"))
                crawls.append(
                    [
                        f"{options.articles:,}, {order}",
                        f"{count_right(folder, journal, start_url):,}",
                        f"{pages_fetched(result) / options.articles:.4f}",
                        f"{1000 * result.cpu_seconds / options.articles:.2f}",
                        f"{result.peak_megabytes:.0f}",
                    ]
                )
                with Database(DataFolder.at(folder).database) as database:
                    growths[order] = read_growth(database, crawl_id=1)
                if options.commands and not commands:
                    commands = [*later_commands(start_url, folder), time_a_resume(start_url, folder)]
    print_table(
        ["Articles", "Right in every field", "Pages an article", "CPU ms an article", "Peak memory, MB"],
        crawls,
    )
    if commands:
        print_table(["Command", "CPU time, s", "Peak memory, MB"], commands)
    if options.plot:
        plot(growths, options.plot)


if __name__ == "__main__":
    main()
