"""Scrapy's own `parse`, kept away from the collection."""

from scrapy.commands import parse

from moluch_crawler.commands import LOOK_ONLY


class Command(parse.Command):
    default_settings = LOOK_ONLY
