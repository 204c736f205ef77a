"""Scrapy's own `shell`, kept away from the collection."""

from scrapy.commands import shell

from moluch_crawler.commands import LOOK_ONLY


class Command(shell.Command):
    default_settings = shell.Command.default_settings | LOOK_ONLY
