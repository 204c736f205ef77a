"""Runs Scrapy's own `check` without storing anything in the collection."""

from scrapy.commands import check

from moluch_crawler.tools.command import LookOnlyCommand


class Command(LookOnlyCommand, check.Command):
    pass
