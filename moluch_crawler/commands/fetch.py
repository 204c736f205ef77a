"""Scrapy's own `fetch`, kept away from the collection."""

from scrapy.commands import fetch

from moluch_crawler.commands import LOOK_ONLY
from moluch_crawler.tools.command import CheckedCommand


class Command(CheckedCommand, fetch.Command):
    default_settings = LOOK_ONLY
