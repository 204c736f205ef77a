"""Defines `scrapy search`, which finds articles by their words."""

import argparse

from moluch_crawler.tools.command import ProjectCommand


class Command(ProjectCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "QUERY [--json] [filters]"

    def short_desc(self) -> str:
        return "Search the collection's titles, keywords, abstracts and authors"

    def long_desc(self) -> str:
        return (
            "Find the articles that have every word of QUERY in their title, keywords, abstract or authors, "
            "best first. Words match in any form, Russian or English, and ё is е. Quotes make a phrase, "
            "and must get past the shell: '\"берёзовая роща\"', or «берёзовая роща». "
            "'нейро*' finds every word that begins so. "
            "Other punctuation means nothing: --or and --not combine queries. With a filter, QUERY may be left out. "
            "Finding nothing is exit 0. "
            "-s MOLUCH_DATA_DIR=FOLDER names the data folder."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        from moluch_crawler.tools import search

        super().add_options(parser)
        search.add_options(parser)

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.tools import search

        search.run(args, opts, self.folder)
