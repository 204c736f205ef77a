"""What the commands that read a collection share: opening it, and the options that filter it. No verb."""

import argparse
import logging
from typing import TYPE_CHECKING, Any, cast

from moluch_crawler.utils.console import say
from moluch_crawler.utils.files import DataFolder

if TYPE_CHECKING:
    from moluch_crawler.store.collection import Collection
    from moluch_crawler.store.search.filters import Filters

_REPEATABLE = {
    "query": ("QUERY", "only what has these words, in any of their forms"),
    "or_": ("QUERY", "also what this query finds"),
    "not_": ("QUERY", "but not what this query finds"),
    "years": ("YEARS", "only these years: 2018, 2016-2019 or 2012,2016-2019"),
    "section": ("NAME", "only this section; if none has that name, those with its words"),
    "author": ("NAME", "only this author: a surname, or the name's words in any order"),
    "journal": ("NAME", "only this journal; if none has that name, those with its words"),
    "type": ("TYPE", "only this type of work: article, conference-paper, chapter, thesis, …"),
    "keyword": ("WORDS", "only those with this whole keyword, in any of its forms"),
    "urls": (
        "FILE",
        "only the addresses and DOIs in this list or sheet (.txt, .csv, .xlsx, .docx, .ris, .bib)",
    ),
}


def collection_in(folder: DataFolder) -> "Collection":
    """Open the collection, and warn if it is incomplete."""
    from moluch_crawler.store.collection import open_collection

    collection = open_collection(folder.database)
    if why := collection.why_incomplete():
        say(
            f"Warning: the collection is incomplete: {why}. `scrapy status` has the details.", logging.WARNING
        )
    return collection


def add_filters(
    parser: argparse.ArgumentParser,
    *,
    limit: str = "at most N articles, the best first where there is a query; 0 is all",
) -> None:
    """`limit` is the help for --limit."""
    group = parser.add_argument_group("Filters (all must hold; one that is repeated means any of its values)")
    for name, (metavar, text) in _REPEATABLE.items():
        flags = [_flag(name), *(["--year"] if name == "years" else [])]
        group.add_argument(*flags, dest=name, action="append", metavar=metavar, help=text)
    group.add_argument("--since", metavar="DATE", help="only what was first stored on that day or later")
    group.add_argument(
        "--in-text", action="store_true", default=None, help="queries search the full text too"
    )
    group.add_argument("--limit", metavar="N", type=int, help=limit)


def filters_of(opts: argparse.Namespace) -> "Filters":
    """Those that were given, for `Collection.filter`."""
    values = {name: getattr(opts, name, None) for name in (*_REPEATABLE, "since", "in_text", "limit")}
    return cast("Filters", {name: value for name, value in values.items() if value is not None})


def in_words(filters: "Filters") -> str:
    given = cast(dict[str, Any], filters)
    return " ".join(
        _flag(name) if each is True else f"{_flag(name)} {each!r}"
        for name, value in given.items()
        for each in (value if isinstance(value, list) else [value])
    )


def say_none_match(filters: "Filters", stored: int) -> None:
    why = f"matches {in_words(filters)}. The collection has {stored:,}" if filters else "is stored"
    say(f"No article {why}.", logging.WARNING)


def _flag(name: str) -> str:
    return f"--{name.rstrip('_').replace('_', '-')}"
