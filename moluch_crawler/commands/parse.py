"""Scrapy's own `parse`, kept away from the collection."""

from scrapy.commands import parse

from moluch_crawler.commands import LOOK_ONLY
from moluch_crawler.tools.command import CheckedCommand


class Command(CheckedCommand, parse.Command):
    default_settings = LOOK_ONLY
