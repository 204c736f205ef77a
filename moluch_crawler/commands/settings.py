"""Runs Scrapy's own `settings`, and refuses a misspelt setting as every command does."""

from scrapy.commands.settings import Command as ScrapysCommand

from moluch_crawler.tools.command import CheckedCommand


class Command(CheckedCommand, ScrapysCommand):
    pass
