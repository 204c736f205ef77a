"""Searches the collection for `scrapy search`. It does not import Scrapy, so that it starts quickly."""

import argparse
import re
from collections.abc import Callable, Iterable

from moluch_crawler.errors import WrongUsage
from moluch_crawler.store.search.filters import NO_LIMIT
from moluch_crawler.tools.options import add_filters, collection_in, filters_of, in_words
from moluch_crawler.utils.console import counted, printable_json, say
from moluch_crawler.utils.files import DataFolder

_DEFAULT_LIMIT = 20
# Only these are Scrapy's short options. Left alone, argparse would read -science as -s cience.
_SHORT_OPTION = re.compile(r"-[hsL]|-s=?[A-Z_]+=.*|-L=?(DEBUG|INFO|WARNING|ERROR|CRITICAL)", re.DOTALL)
_LIKE_AN_OPTION = re.compile(r"--[^\W\d].*|-[^\W\d]\S*", re.DOTALL)


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the command's options, and make the parser tell them from words of the query that start with a dash."""
    parser.add_argument(
        "--json", action="store_true", help="Print each record as one line of JSON, best first."
    )
    add_filters(
        parser,
        limit=f"Show at most N articles, or all if N is 0. The default is {_DEFAULT_LIMIT}, or all with --json.",
    )
    parser.allow_abbrev = False
    parse = parser.parse_known_args
    parser.parse_known_args = lambda args: _parse(parse, args)  # type: ignore[assignment,method-assign]


def run(args: list[str], opts: argparse.Namespace, folder: DataFolder) -> None:
    """Print the articles that match the query and the filters, best first."""
    if opts.unknown:
        raise WrongUsage(
            f"search has no option {opts.unknown[0]}. To write the hits to a file, run "
            "`scrapy export FILE --query QUERY`. --help lists the options, and all that follows -- is searched for."
        )
    filters = filters_of(opts)
    filters.pop("limit", None)
    filters.pop("query", None)
    queries = [*([" ".join(args)] if args else ()), *(opts.query or ())]
    if not queries and not filters.keys() - {"in_text"}:
        raise WrongUsage("Give the words to look for: scrapy search берёзовая роща")
    limit = (None if opts.json else _DEFAULT_LIMIT) if opts.limit is None else opts.limit or None
    with collection_in(folder) as collection:
        chosen = collection.filter(**filters | {"query": queries or None})
        records = chosen.filter(limit=limit or NO_LIMIT)
        queries += opts.or_ or ()
        shown = 0
        if opts.json:
            for shown, record in enumerate(records, 1):  # noqa: B007
                print(printable_json(record))
        else:
            from moluch_crawler.store.search.highlight import print_hits

            shown = print_hits(records, *queries, in_text=bool(opts.in_text))
        found = len(chosen) if shown == limit else shown
    if not found:
        say(f"Nothing found{f' with {in_words(filters)}' if filters else ''}.")
    elif found > shown:
        say(
            f"The {'best' if queries else 'first'} {shown:,} of {counted(found, 'article')}. --limit 0 shows all."
        )
    elif not opts.json:
        say(f"{counted(found, 'article')} found.")


def _parse(
    parse: Callable[[list[str]], tuple[argparse.Namespace, list[str]]], arguments: list[str]
) -> tuple[argparse.Namespace, list[str]]:
    """Return the options, with `unknown` for those before `--` that search lacks, and the query's words."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    opts, rest = parse(_escaped(arguments[:end]))
    opts.unknown = list(filter(_LIKE_AN_OPTION.fullmatch, map(str.strip, rest)))
    return opts, rest + arguments[end + 1 :]


def _escaped(arguments: Iterable[str]) -> list[str]:
    """Put a space before each word that only looks like a short option, so that argparse leaves it alone."""
    return [
        f" {each}" if re.match("-[^-0-9]", each) and not _SHORT_OPTION.fullmatch(each) else each
        for each in arguments
    ]
