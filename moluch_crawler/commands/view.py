"""Runs Scrapy's own `view` without storing anything, and exits 1 if no response comes."""

from scrapy.commands import view

from moluch_crawler.commands import fetch


class Command(fetch.Command, view.Command):
    pass
