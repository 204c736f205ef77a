"""Runs Scrapy's own `version`, and refuses a misspelt setting as every command does."""

from scrapy.commands.version import Command as ScrapysCommand

from moluch_crawler.tools.command import CheckedCommand


class Command(CheckedCommand, ScrapysCommand):
    pass
