"""Scrapy's own `view`, kept away from the collection."""

from scrapy.commands import view

from moluch_crawler.commands import LOOK_ONLY
from moluch_crawler.tools.command import CheckedCommand


class Command(CheckedCommand, view.Command):
    default_settings = LOOK_ONLY
