"""Defines and checks the options that several commands share: spiders, their arguments, and filters.

`status` and `search` use this module, so it imports Scrapy only inside functions.
"""

import argparse
import logging
from typing import TYPE_CHECKING, Any, cast

from moluch_crawler.errors import WrongUsage
from moluch_crawler.utils.console import say, warn
from moluch_crawler.utils.files import DataFolder

if TYPE_CHECKING:
    from scrapy import Spider
    from scrapy.settings import BaseSettings

    from moluch_crawler.store.collection import Collection
    from moluch_crawler.store.search.filters import Filters

_REPEATABLE_FILTERS = {
    "query": ("QUERY", "Keep the articles that have all these words, in any of their forms."),
    "or_": ("QUERY", "Also keep the articles that this query finds."),
    "not_": ("QUERY", "Leave out the articles that this query finds."),
    "years": ("YEARS", "Keep the articles of these years, such as 2018, 2016-2019 or 2012,2016-2019."),
    "section": ("NAME", "Keep the articles of this section. Some of the words of its name are enough."),
    "author": ("NAME", "Keep the articles by this author. Give a surname, a fuller name, an id or an ORCID."),
    "journal": ("NAME", "Keep the articles of this journal. Some of the words of its name are enough."),
    "type": ("TYPE", "Keep the works of this type, such as article, conference-paper, chapter or thesis."),
    "keyword": ("WORDS", "Keep the articles that have this whole keyword, in any of its forms."),
    "list": ("NAME", "Keep the articles that you kept in this list in `scrapy browse`."),
    "urls": (
        "FILE",
        "Keep the articles whose URLs or DOIs are in this .txt, .csv, .xlsx, .docx, .ris or .bib file.",
    ),
}


def refuse_unknown(args: list[str]) -> None:
    """Raise WrongUsage if any arguments are left over. Scrapy passes a misspelt option on as one."""
    if args:
        raise WrongUsage(f"{args[0]!r} is not understood here. --help lists the options.")


def refuse_all_but_a_spider(args: list[str]) -> None:
    """Raise WrongUsage if anything follows the spider's name."""
    if args[1:] and "=" in args[1]:
        raise WrongUsage(f"Write -a before each argument: -a {args[1]}")
    refuse_unknown(args[1:])


def chosen_spider(args: list[str], default: str, settings: "BaseSettings") -> "type[Spider]":
    """Return the spider that the command line names, or the default one if it names none."""
    from moluch_crawler.spiders.loading import spider_named

    if not args or "=" in args[0] or args[0].startswith("-"):
        args = [default, *args]
    refuse_all_but_a_spider(args)
    return spider_named(args[0], settings)


def add_spider_arguments(parser: argparse.ArgumentParser, names: str) -> None:
    """Add the option -a, whose help lists `names`."""
    parser.add_argument(
        "-a",
        dest="arguments",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help=f"Give the spider an argument, such as {names}. `scrapy crawl --help` describes them.",
    )


def spider_arguments(opts: argparse.Namespace, spider: "type[Spider]") -> dict[str, str]:
    """Return the -a arguments. A repeated `match` means any of its values, and of others the last counts."""
    from moluch_crawler.store.search.query import ANY_OF

    if bare := [pair for pair in opts.arguments if "=" not in pair]:
        raise WrongUsage(f"-a {bare[0]} has no value. Write it as -a NAME=VALUE")
    pairs = [pair.split("=", 1) for pair in opts.arguments]
    arguments = dict(pairs)
    if "match" in arguments and "match" in getattr(spider, "argument_names", ()):
        arguments["match"] = ANY_OF.join(value for name, value in pairs if name == "match")
    return arguments


def add_extraction_options(parser: argparse.ArgumentParser) -> None:
    """Add --selectors and --spider, which change how pages are read."""
    parser.add_argument(
        "--selectors",
        metavar="FILE",
        help=(
            "Correct fields with the CSS selectors in this TOML file. Its lines look like section = "
            '"span.rubric".'
        ),
    )
    parser.add_argument("--spider", metavar="NAME_OR_FILE", help="Read the pages as this spider does.")


def collection_in(folder: DataFolder) -> "Collection":
    """Open the collection, and warn if it is incomplete."""
    from moluch_crawler.store.collection import open_collection

    collection = open_collection(folder.database)
    if why := collection.why_incomplete():
        warn(f"the collection is incomplete: {why}. `scrapy status` has the details.")
    return collection


def add_filters(
    parser: argparse.ArgumentParser,
    *,
    limit: str = "Keep at most N articles, or all if N is 0. With a query, the best ones are kept.",
) -> None:
    """Add the options that select articles. `limit` is the help text of --limit."""
    group = parser.add_argument_group(
        "Filters", "An article must pass every filter. If you repeat a filter, any of its values will do."
    )
    for name, (metavar, text) in _REPEATABLE_FILTERS.items():
        flags = [_flag(name), *(["--year"] if name == "years" else [])]
        group.add_argument(*flags, dest=name, action="append", metavar=metavar, help=text)
    group.add_argument(
        "--since",
        metavar="DATE",
        help="Keep the articles that were first stored on this day or later, such as 2025-03-31.",
    )
    group.add_argument(
        "--in-text",
        action="store_true",
        default=None,
        help="Make queries search the articles' full text too.",
    )
    group.add_argument("--limit", metavar="N", type=int, help=limit)


def filters_of(opts: argparse.Namespace) -> "Filters":
    """Return the filters on the command line, as keywords for `Collection.filter`."""
    values = {name: getattr(opts, name, None) for name in (*_REPEATABLE_FILTERS, "since", "in_text", "limit")}
    return cast("Filters", {name: value for name, value in values.items() if value is not None})


def in_words(filters: "Filters") -> str:
    """Format the filters as the user typed them."""
    values = cast(dict[str, Any], filters)
    return " ".join(
        _flag(name) if each is True else f"{_flag(name)} {each!r}"
        for name, value in values.items()
        for each in (value if isinstance(value, list) else [value])
    )


def say_none_match(filters: "Filters", stored: int) -> None:
    """Warn that the filters select none of the `stored` articles."""
    why = f"matches {in_words(filters)}. The collection has {stored:,}" if filters else "is stored"
    say(f"No article {why}.", logging.WARNING)


def _flag(name: str) -> str:
    return f"--{name.rstrip('_').replace('_', '-')}"
