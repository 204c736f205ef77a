"""Scrapy's own `shell`, kept away from the collection."""

from scrapy.commands import shell

from moluch_crawler.commands import LOOK_ONLY
from moluch_crawler.tools.command import CheckedCommand


class Command(CheckedCommand, shell.Command):
    default_settings = shell.Command.default_settings | LOOK_ONLY
