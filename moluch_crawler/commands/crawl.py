"""Defines `scrapy crawl`, which harvests a site into the collection. Scrapyd runs it too."""

import argparse

from scrapy.commands import crawl

from moluch_crawler.errors import WrongUsage
from moluch_crawler.tools.command import CrawlCommand
from moluch_crawler.tools.options import refuse_all_but_a_spider, spider_arguments


class Command(CrawlCommand, crawl.Command):
    def short_desc(self) -> str:
        return "Harvest the journal (moluch), any other (journal) or any site (web); resumes or updates"

    def long_desc(self) -> str:
        return (
            "Harvest the journal (`scrapy crawl moluch`), any other (`scrapy crawl journal`) or any site "
            "(`scrapy crawl web`). Run again, it resumes, "
            "or fetches what is new. Arguments, each as -a NAME=VALUE: start_url, seeds (a file of URLs), "
            "order (bfs, dfs, tfidf, hits), topic, refresh (all, failed), full_text (1), selectors (a TOML file); "
            "for moluch: years, issues "
            "(2018, 2016-2019 or a list), browser (1), accept_drift, accept_shortfall; for web: follow (site, any); "
            "for journal: via (oai, sitemap, links), set, enrich (1), accept_shortfall. "
            "-s MOLUCH_DATA_DIR=FOLDER names the data folder. -O FILE gets every stored article in scope, "
            "and -o FILE those that it lacks. Exit status: 0 done, 1 failed, 2 wrong usage, "
            "130 stopped by Ctrl-C, 143 stopped by SIGTERM."
        )

    def work(self, args: list[str], opts: argparse.Namespace) -> bool:
        from moluch_crawler.spiders.loading import spider_named
        from moluch_crawler.tools.launch import run_crawl

        if not args:
            names = ", ".join(sorted(self.crawler_process.spider_loader.list()))
            raise WrongUsage(f"Name a spider. Choose one of: {names}.")
        if args[0].endswith((".py", ".pyw")):
            raise WrongUsage(f"{args[0]} is a spider's file. Run it with `scrapy runspider {args[0]}`.")
        spider = spider_named(args[0], self.settings)
        refuse_all_but_a_spider(args)
        return run_crawl(self.crawler_process, spider, spider_arguments(opts, spider))
