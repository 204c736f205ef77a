"""Defines `scrapy trends`, which counts the articles that match each term by year."""

import argparse
import logging

from moluch_crawler.errors import WrongUsage
from moluch_crawler.tools.command import ProjectCommand
from moluch_crawler.tools.options import add_filters, collection_in, filters_of, in_words, refuse_unknown
from moluch_crawler.tools.plots import plot_path
from moluch_crawler.utils.console import counted, print_lines, say


class Command(ProjectCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "TERM [TERM ...] [--csv] [--plot FILE] [filters]"

    def short_desc(self) -> str:
        return "Count the articles that match each term, year by year"

    def long_desc(self) -> str:
        return (
            "Show how many of each year's articles `scrapy search TERM` finds, and their share of that "
            "year's articles. Put quotes around a TERM that has several words. A year is marked if its "
            "harvest is incomplete.\n\n"
            "The options --or and --not apply to each TERM. The other filters choose the articles that "
            "are counted."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--csv", action="store_true", help="Print CSV with the columns term, year, articles and share."
        )
        parser.add_argument(
            "--plot", metavar="FILE", help="Also draw the trends in this .png, .svg or .pdf file."
        )
        add_filters(parser)

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.tools.report.terms import count_terms, plot_terms

        refuse_unknown([each for each in args if each.startswith("-")])
        if not args or not all(any(map(str.isalnum, term)) for term in args):
            raise WrongUsage('Give the terms to count: scrapy trends "нейронная сеть" блокчейн')
        plot = None if opts.plot is None else plot_path(opts.plot)
        filters = filters_of(opts)
        with collection_in(self.folder) as collection:
            trends = count_terms(collection.selection, args, filters)
        if opts.csv:
            print_lines(trends.as_csv().removesuffix("\n"))
        if not trends.totals:
            say(f"No article with a year {f'matches {in_words(filters)}' if filters else 'is stored'}.")
            return
        if not opts.csv:
            print_lines(trends.as_chart())
        if trends.incomplete:
            say(
                f"* The harvest of {', '.join(map(str, sorted(trends.incomplete)))} is incomplete, so the "
                "figures are only of what is stored. `scrapy status` says why.",
                logging.WARNING,
            )
        if trends.undated:
            say(f"Left out: {counted(trends.undated, 'article')} with no year.")
        if plot:
            plot_terms(trends, plot)
            say(f"The plot is {plot}")
