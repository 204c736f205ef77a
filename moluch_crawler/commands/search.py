"""Defines `scrapy search`, which finds articles by their words."""

import argparse

from moluch_crawler.tools.command import ProjectCommand


class Command(ProjectCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "QUERY [--json] [filters]"

    def short_desc(self) -> str:
        return "Find articles by the words in them"

    def long_desc(self) -> str:
        return (
            "Find the articles that have every word of QUERY in their title, keywords, abstract or "
            "authors, and show the best first. A Russian or English word matches in any of its forms, and "
            "ё matches е.\n\n"
            "To find a phrase, write «берёзовая роща» or '\"берёзовая роща\"'. To find every word that "
            "begins with some letters, write 'нейро*'. Other punctuation is ignored. Use --or and --not "
            "to combine queries.\n\n"
            "You can leave QUERY out if you give a filter. The exit status is 0 even if nothing is found."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        from moluch_crawler.tools import search

        super().add_options(parser)
        search.add_options(parser)

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.tools import search

        search.run(args, opts, self.folder)
