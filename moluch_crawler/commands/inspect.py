"""`scrapy inspect`: the record that one page gives, and the rule behind each field."""

import argparse

from moluch_crawler.commands import LOOK_ONLY, refuse_unknown, reporting_errors, settings_of
from moluch_crawler.commands.reading import add_rules
from moluch_crawler.errors import WrongUsage
from moluch_crawler.files.folder import typed_path
from moluch_crawler.terminal.command import CheckedCommand


class Command(CheckedCommand):
    default_settings = LOOK_ONLY

    def syntax(self) -> str:
        return "FILE_OR_URL [--url URL] [--json] [--full-text] [--selectors FILE] [--spider NAME_OR_FILE]"

    def short_desc(self) -> str:
        return "Show the record that one page gives, and where each field came from"

    def long_desc(self) -> str:
        return (
            f"{self.short_desc()}. Nothing is stored. Exit 1 if the page is no article; for an index or an issue "
            "it then lists the links that a crawl would follow. For a file of `scrapy doctor` it shows the "
            "findings, and reads the pages again; --url picks one of them."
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
        add_rules(parser)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.crawl.selectors_file import SelectorsFile
        from moluch_crawler.doctor.case_file import is_case_file
        from moluch_crawler.inspection.case import show_case
        from moluch_crawler.inspection.pages import obtain
        from moluch_crawler.inspection.rules import rules_for
        from moluch_crawler.inspection.show import show

        with reporting_errors(self):
            if not args:
                raise WrongUsage("Name a saved page or an address: scrapy inspect FILE_OR_URL")
            refuse_unknown(args[1:])
            assert self.crawler_process
            selectors = None if opts.selectors is None else SelectorsFile.read(opts.selectors)
            if is_case_file(path := typed_path(args[0])):
                rules = {"spider": opts.spider, "selectors": selectors, "full_text": opts.full_text}
                show_case(path, settings_of(self), url=opts.url, as_json=opts.json, **rules)
                return
            page = obtain(args[0], opts.url, self.crawler_process)
            registry, options = rules_for(
                page.url, settings_of(self), spider=opts.spider, selectors=selectors, full_text=opts.full_text
            )
            show(page, registry, options, as_json=opts.json)
