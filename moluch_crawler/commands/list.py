"""Scrapy's own `list`, which refuses a misspelt setting as every verb does."""

from scrapy.commands.list import Command as ScrapysCommand

from moluch_crawler.tools.command import CheckedCommand


class Command(CheckedCommand, ScrapysCommand):
    pass
