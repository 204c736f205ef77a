"""Runs Scrapy's own `bench` without storing anything in the collection."""

from scrapy.commands import bench

from moluch_crawler.tools.command import LookOnlyCommand


class Command(LookOnlyCommand, bench.Command):
    pass
