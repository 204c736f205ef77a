"""Options and checks of the command line that several verbs share. No verb."""

import argparse
from collections.abc import Iterable

from moluch_crawler.errors import WrongUsage


def refuse_unknown(arguments: list[str]) -> None:
    """Scrapy passes a misspelt option on as if it were an argument."""
    if arguments:
        raise WrongUsage(f"{arguments[0]!r} is not understood here. --help lists the options.")


def refuse_all_but_a_spider(arguments: list[str]) -> None:
    if arguments[1:] and "=" in arguments[1]:
        raise WrongUsage(f"Write -a before each argument: -a {arguments[1]}")
    refuse_unknown(arguments[1:])


def spider_named(arguments: list[str], default: str) -> str:
    """For a verb whose spider may be left out."""
    if not arguments or "=" in arguments[0] or arguments[0].startswith("-"):
        arguments = [default, *arguments]
    refuse_all_but_a_spider(arguments)
    return arguments[0]


def add_spider_arguments(parser: argparse.ArgumentParser, names: str) -> None:
    parser.add_argument(
        "-a",
        dest="arguments",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help=f"an argument of the spider, as for crawl: {names}",
    )


def spider_arguments(opts: argparse.Namespace) -> dict[str, str]:
    if bare := [pair for pair in opts.arguments if "=" not in pair]:
        raise WrongUsage(f"-a {bare[0]} has no value. Write it as -a NAME=VALUE")
    return dict(pair.split("=", 1) for pair in opts.arguments)


def with_every_match(pairs: Iterable[str], spider: type) -> dict[str, str]:
    """Return the `-a` arguments. Scrapy keeps the last of a repeated one, but our `match` keeps them all."""
    from moluch_crawler.store.search.query import ANY_OF

    split = [pair.partition("=")[::2] for pair in pairs]
    arguments = dict(split)
    if "match" in arguments and "match" in getattr(spider, "argument_names", ()):
        arguments["match"] = ANY_OF.join(value for name, value in split if name == "match")
    return arguments


def add_rules(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--selectors", metavar="FILE", help='a TOML file of lines like section = "span.rubric"'
    )
    parser.add_argument("--spider", metavar="NAME_OR_FILE", help="read by this journal's declaration")
