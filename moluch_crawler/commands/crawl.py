"""Defines `scrapy crawl`, which harvests a site into the collection. Scrapyd runs it too."""

import argparse

from scrapy.commands import crawl

from moluch_crawler.errors import WrongUsage
from moluch_crawler.tools.command import CrawlCommand
from moluch_crawler.tools.options import refuse_all_but_a_spider, spider_arguments

_ARGUMENTS = {
    "Arguments of every spider": {
        "start_url=URL": "Start at this page. The spider moluch starts at its journal's archive by default.",
        "seeds=FILE": "Start at each URL in this text, CSV, Excel or Word file.",
        "refresh=all": "Fetch the stored pages again. With refresh=failed, retry only the pages that were given up.",
        "full_text=1": "Also store each article's text and references.",
        "selectors=FILE": "Correct fields with the CSS selectors in this TOML file.",
        "accept_shortfall=all": "Do not fail because of the articles that are missing now. In place of all, you can "
        "list issues for moluch, or URLs for journal.",
    },
    "Arguments of moluch and web": {
        "order=bfs": "Fetch pages breadth-first (bfs, the default), depth-first (dfs), or by their relevance to the "
        "topic (tfidf or hits).",
        "topic=WORDS": "Look for these words with the order tfidf or hits. By default, the start pages are the topic.",
    },
    "Arguments of moluch": {
        "years=2016-2019": "Harvest only these years. You can also give one year, or a list with commas.",
        "issues=120-125": "Harvest only these issues, by the numbers in their URLs.",
        "match=QUERY": "Fetch only the articles whose title or teaser in the issue's contents matches this query.",
        "browser=1": "Open the pages in a browser, if the site shows its articles only with JavaScript.",
        "accept_drift=all": "Stop warning that fields which were usually filled are now empty. In place of all, you "
        "can list the fields.",
    },
    "Arguments of journal": {
        "via=oai": "Find the articles only by OAI-PMH (oai), by the sitemap (sitemap) or by following links (links). "
        "By default, they are tried in that order.",
        "set=NAME": "Harvest only this OAI-PMH set.",
        "enrich=1": "Also fetch each article's page, to fill the fields that OAI-PMH does not give.",
    },
    "Arguments of web": {
        "follow=any": "Follow links to other sites too. The default, follow=site, stays on the start URLs' hosts.",
    },
}


class Command(CrawlCommand, crawl.Command):
    def syntax(self) -> str:
        return "[options] SPIDER [-a NAME=VALUE ...]"

    def short_desc(self) -> str:
        return "Harvest a journal or a site, or resume or update a harvest"

    def long_desc(self) -> str:
        return (
            "Harvest articles into the collection. The spider `moluch` harvests «Молодой учёный», "
            "`journal` harvests any other journal or repository, and `web` crawls any site and keeps the "
            "articles that it finds. Run the same command again to resume a crawl, or to fetch what is "
            "new.\n\n"
            "The exit status is 0 if the harvest is complete or has reached your limit, 1 if it failed or "
            "articles are missing, and 2 if the command line is wrong. It is 130 after Ctrl-C, and 143 "
            "after SIGTERM."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        for title, arguments in _ARGUMENTS.items():
            parser.add_argument_group(
                title, "\n".join(f"{name:<22}{text}" for name, text in arguments.items())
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
