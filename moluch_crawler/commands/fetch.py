"""Runs Scrapy's own `fetch` without storing anything, and exits 1 if no response comes."""

import argparse

from scrapy.commands import fetch
from scrapy.http import Response

from moluch_crawler.tools.command import LookOnlyCommand


class Command(LookOnlyCommand, fetch.Command):
    _has_response = False

    def has_failed(self) -> bool:
        return not self._has_response

    def _print_response(self, response: Response, opts: argparse.Namespace) -> None:
        self._has_response = True
        super()._print_response(response, opts)
