"""`scrapy inspect`: the record that one page gives, and the rule behind each field."""

import argparse

from scrapy.commands import ScrapyCommand

from moluch_crawler.commands import LOOK_ONLY, refuse_unknown, reporting_errors
from moluch_crawler.errors import WrongUsage


class Command(ScrapyCommand):
    default_settings = LOOK_ONLY

    def syntax(self) -> str:
        return "FILE_OR_URL [--url URL] [--json] [--full-text]"

    def short_desc(self) -> str:
        return "Show the record that one page gives, and where each field came from"

    def long_desc(self) -> str:
        return (
            f"{self.short_desc()}. Nothing is stored. Exit 1 if the page is no article; for an index or an issue "
            "it then lists the links that a crawl would follow."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--url", help="the address of a saved page (default: the one that the page names)"
        )
        parser.add_argument("--json", action="store_true", help="print the record alone, as one line of JSON")
        parser.add_argument(
            "--full-text", action="store_true", help="also extract the text and the references"
        )

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.inspection.pages import obtain
        from moluch_crawler.inspection.show import show

        with reporting_errors(self):
            if not args:
                raise WrongUsage("Name a saved page or an address: scrapy inspect FILE_OR_URL")
            refuse_unknown(args[1:])
            assert self.crawler_process
            show(obtain(args[0], opts.url, self.crawler_process), as_json=opts.json, full_text=opts.full_text)
