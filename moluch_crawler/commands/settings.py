"""Scrapy's own `settings`, which refuses a misspelt setting as every verb does."""

from scrapy.commands.settings import Command as ScrapysCommand

from moluch_crawler.tools.command import CheckedCommand


class Command(CheckedCommand, ScrapysCommand):
    pass
