"""`scrapy crawl`, with an exit status that tells the truth. Scrapyd runs this one too."""

import argparse

from scrapy.commands import crawl

from moluch_crawler.commands.options import refuse_all_but_a_spider, with_every_match
from moluch_crawler.errors import WrongUsage
from moluch_crawler.tools.command import Verb


class Command(Verb, crawl.Command):
    def short_desc(self) -> str:
        return "Harvest the journal (moluch), any other (journal) or any site (web); resumes or updates"

    def long_desc(self) -> str:
        return (
            "Harvest the journal (`scrapy crawl moluch`), any other (`scrapy crawl journal`) or any site "
            "(`scrapy crawl web`). Run again, it resumes, "
            "or fetches what is new. Arguments, each as -a NAME=VALUE: start_url, seeds (a file of addresses), "
            "order (bfs, dfs, tfidf, hits), topic, refresh (all, failed), full_text (1), selectors (a TOML file); "
            "for moluch: years, issues "
            "(2018, 2016-2019 or a list), browser (1), accept_drift, accept_shortfall; for web: follow (site, any); "
            "for journal: via (oai, sitemap, links), set, enrich (1), accept_shortfall. "
            "-s MOLUCH_DATA_DIR=FOLDER names the data folder. -O FILE gets every stored article in scope, "
            "and -o FILE those that are new. Exit status: 0 done, 1 failed, 2 wrong usage, "
            "130 stopped by Ctrl-C, 143 stopped by SIGTERM."
        )

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        # Scrapy replaces the list with a dictionary.
        opts.typed_arguments = opts.spargs
        super().process_options(args, opts)

    def work(self, args: list[str], opts: argparse.Namespace) -> bool:
        from moluch_crawler.tools.launch import run_crawl

        names = self.crawler_process.spider_loader.list()
        if not args or args[0] not in names:
            if args and args[0].endswith(".py"):
                raise WrongUsage(f"{args[0]} is a spider's file. Run it with `scrapy runspider {args[0]}`.")
            wrong = f"There is no spider {args[0]!r}." if args else "Name a spider."
            raise WrongUsage(f"{wrong} Choose one of: {', '.join(sorted(names))}.")
        refuse_all_but_a_spider(args)
        spider = self.crawler_process.spider_loader.load(args[0])
        return run_crawl(self.crawler_process, spider, with_every_match(opts.typed_arguments, spider))
