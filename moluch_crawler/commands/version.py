"""Scrapy's own `version`, which refuses a misspelt setting as every verb does."""

from scrapy.commands.version import Command as ScrapysCommand

from moluch_crawler.tools.command import CheckedCommand


class Command(CheckedCommand, ScrapysCommand):
    pass
