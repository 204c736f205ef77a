"""Scrapy's own `bench`, kept away from the collection."""

from scrapy.commands import bench

from moluch_crawler.commands import LOOK_ONLY
from moluch_crawler.tools.command import CheckedCommand


class Command(CheckedCommand, bench.Command):
    default_settings = bench.Command.default_settings | LOOK_ONLY
