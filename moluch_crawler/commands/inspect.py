"""Defines `scrapy inspect`, which shows the record that one page gives."""

import argparse

from moluch_crawler.errors import WrongUsage
from moluch_crawler.tools.command import LookOnlyCommand, ProjectCommand
from moluch_crawler.tools.options import add_extraction_options, refuse_unknown


class Command(ProjectCommand, LookOnlyCommand):
    def syntax(self) -> str:
        return "FILE_OR_URL [--url URL] [--json] [--full-text] [--selectors FILE] [--spider NAME_OR_FILE]"

    def short_desc(self) -> str:
        return "Show the record that one page gives, and where each field came from"

    def long_desc(self) -> str:
        return (
            f"{self.short_desc()}. Nothing is stored. Exit 1 if the page is not an article; for an index or an issue "
            "it then lists the links that a crawl would follow. For a file of `scrapy doctor` it shows the "
            "findings, and reads the pages again; --url picks one of them."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--url", help="the URL of a saved page (default: the one that the page names)")
        parser.add_argument("--json", action="store_true", help="print the record alone, as one line of JSON")
        parser.add_argument(
            "--full-text", action="store_true", help="also extract the text and the references"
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
