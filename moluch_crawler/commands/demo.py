"""`scrapy demo`: the real crawl, of a generated journal on loopback."""

import argparse

from scrapy.commands import BaseRunSpiderCommand

from moluch_crawler.commands import refuse_unknown, reporting_errors, settings_of
from moluch_crawler.terminal.command import CheckedCommand


class Command(CheckedCommand, BaseRunSpiderCommand):
    requires_project = True

    def syntax(self) -> str:
        return "[options]"

    def short_desc(self) -> str:
        return "Harvest a generated journal on this machine, in seconds and with no network"

    def long_desc(self) -> str:
        return (
            f"{self.short_desc()}. It starts afresh each time in the folder `demo` inside the data folder, "
            "leaves your own collection alone, and ends by writing report.html. It takes the arguments of "
            "`crawl moluch`, such as -a order=dfs."
        )

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.demo.run import run_demo
        from moluch_crawler.harvest.launch import check_settings

        with reporting_errors(self):
            refuse_unknown(args)
            check_settings(settings_of(self))
            assert self.crawler_process
            self.exitcode = 0 if run_demo(self.crawler_process, opts.spargs) else 1
