"""`scrapy search`."""

import argparse
import logging
import re
from collections.abc import Iterable

from moluch_crawler.commands import reporting_errors, settings_of
from moluch_crawler.commands.reading import add_filters, collection_of, filters_of, in_words
from moluch_crawler.errors import WrongUsage
from moluch_crawler.terminal.command import CheckedCommand
from moluch_crawler.terminal.console import counted, say
from moluch_crawler.terminal.printable import printable_json

_LISTED = 20
# Only these are Scrapy's short options. Left alone, argparse would read -science as -s cience.
_SHORT_OPTION = re.compile(r"-[hsL]|-s=?[A-Z_]+=.*|-L=?(DEBUG|INFO|WARNING|ERROR|CRITICAL)", re.DOTALL)
_LONG_OPTION = re.compile("--[a-z]{2,}")


class Command(CheckedCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "QUERY [--json] [--limit N] [--years Y] [--section S] [--author A]"

    def short_desc(self) -> str:
        return "Search the collection's titles, keywords, abstracts and authors"

    def long_desc(self) -> str:
        return (
            "Find the articles that have every word of QUERY in their title, keywords, abstract or authors, "
            "best first. Words match in any form, Russian or English, and ё is е. Quotes make a phrase, "
            "and must get past the shell: '\"берёзовая роща\"', or «берёзовая роща». "
            "Other signs mean nothing. Finding nothing is exit 0. "
            "-s MOLUCH_DATA_DIR=FOLDER names the data folder."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--json", action="store_true", help="print one record a line, best first")
        parser.add_argument(
            "--limit",
            metavar="N",
            type=int,
            help=f"at most N; 0 is all (default: {_LISTED}, and all with --json)",
        )
        add_filters(parser)
        parser.allow_abbrev = False
        parse = parser.parse_known_args
        parser.parse_known_args = lambda args: parse(_shielded(args))  # type: ignore[assignment,method-assign]

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        with reporting_errors(self):
            if not args:
                raise WrongUsage("Give the words to look for: scrapy search берёзовая роща")
            for word in filter(_LONG_OPTION.match, args):
                say(f"{word} is no option, so it is searched for. --help lists the options.", logging.WARNING)
            query, filters = " ".join(args), filters_of(opts)
            limit = (None if opts.json else _LISTED) if opts.limit is None else opts.limit or None
            with collection_of(settings_of(self)) as collection:
                chosen = collection.filter(**filters)
                records = chosen.search(query, limit=limit)
                shown = 0
                if opts.json:
                    for shown, record in enumerate(records, 1):  # noqa: B007
                        print(printable_json(record))
                else:
                    from moluch_crawler.search.listing import print_hits

                    shown = print_hits(records, query)
                found = len(chosen.filter(query=query)) if shown == limit else shown
            if not found:
                say(f"Nothing found{f' with {in_words(filters)}' if filters else ''}.")
            elif found > shown:
                say(f"The best {shown:,} of {counted(found, 'article')}. --limit 0 shows all.")
            elif not opts.json:
                say(f"{counted(found, 'article')} found.")


def _shielded(arguments: Iterable[str]) -> list[str]:
    """With a space before each word that only looks like a short option."""
    return [
        f" {each}" if re.match("-[^-0-9]", each) and not _SHORT_OPTION.fullmatch(each) else each
        for each in arguments
    ]
