"""Runs Scrapy's own `shell` without storing anything in the collection."""

from scrapy.commands import shell

from moluch_crawler.tools.command import LookOnlyCommand


class Command(LookOnlyCommand, shell.Command):
    pass
