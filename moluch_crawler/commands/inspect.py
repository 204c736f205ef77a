"""Defines `scrapy inspect`, which shows the record that one page gives."""

import argparse

from moluch_crawler.errors import WrongUsage
from moluch_crawler.tools.command import LookOnlyCommand, ProjectCommand
from moluch_crawler.tools.options import add_extraction_options, refuse_unknown


class Command(ProjectCommand, LookOnlyCommand):
    def syntax(self) -> str:
        return "FILE_OR_URL [--url URL] [--json] [--full-text] [--selectors FILE] [--spider NAME_OR_FILE]"

    def short_desc(self) -> str:
        return "Show the record that one page gives"

    def long_desc(self) -> str:
        return (
            "Read one page from a URL or a saved file, and show its record and the rule that found each "
            "field. Nothing is stored. If the page is not an article, the command exits with status 1. "
            "For an archive or an issue, it first lists the links that a crawl would follow.\n\n"
            "It also reads the zip file that `scrapy doctor` saves. It then shows the findings and "
            "extracts the saved pages again, or only the one that --url names."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--url",
            help=(
                "Treat a saved page as if it came from this URL. The default is the URL that the page gives "
                "for itself."
            ),
        )
        parser.add_argument("--json", action="store_true", help="Print only the record, as one line of JSON.")
        parser.add_argument(
            "--full-text", action="store_true", help="Also extract the article's text and references."
        )
        add_extraction_options(parser)

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.spiders.arguments import SelectorsFile
        from moluch_crawler.tools.inspect import InspectOptions, inspect

        if not args:
            raise WrongUsage("Name a saved page or a URL: scrapy inspect FILE_OR_URL")
        refuse_unknown(args[1:])
        selectors = None if opts.selectors is None else SelectorsFile.read(opts.selectors)
        options = InspectOptions(opts.spider, selectors, opts.full_text)
        inspect(args[0], self.crawler_process, options, url=opts.url, as_json=opts.json)
