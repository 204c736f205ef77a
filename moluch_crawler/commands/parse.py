"""Runs Scrapy's own `parse` without storing anything, and exits 1 if no response comes."""

from scrapy.commands import parse

from moluch_crawler.tools.command import LookOnlyCommand


class Command(LookOnlyCommand, parse.Command):
    def has_failed(self) -> bool:
        return self.first_response is None
