"""Scrapy's own `check`, kept away from the collection."""

from scrapy.commands import check

from moluch_crawler.commands import LOOK_ONLY
from moluch_crawler.tools.command import CheckedCommand


class Command(CheckedCommand, check.Command):
    default_settings = check.Command.default_settings | LOOK_ONLY
