"""What the commands that read a collection share: opening it, and the options that filter it. No verb."""

import argparse
from typing import TYPE_CHECKING

from moluch_crawler.files.folder import DataFolder

if TYPE_CHECKING:
    from moluch_crawler.collection import Collection


def collection_in(folder: DataFolder) -> "Collection":
    from moluch_crawler.collection import open_collection

    return open_collection(folder.database)


def add_filters(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--years", "--year", help="only these years: 2018, 2016-2019 or 2012,2016-2019")
    parser.add_argument("--section", help="only this section; if none has that name, those with its words")
    parser.add_argument("--author", help="only this author: a surname, or the name's words in any order")


def filters_of(opts: argparse.Namespace) -> dict[str, str]:
    """Those that were given."""
    values = {name: getattr(opts, name, None) for name in ("years", "section", "author", "query")}
    return {name: value for name, value in values.items() if value is not None}


def in_words(filters: dict[str, str]) -> str:
    return " ".join(f"--{name} {value!r}" for name, value in filters.items())


def add_rules(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--selectors", metavar="FILE", help='a TOML file of lines like section = "span.rubric"'
    )
    parser.add_argument("--spider", metavar="NAME_OR_FILE", help="read by this journal's declaration")
