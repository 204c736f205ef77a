"""Reads one page as a crawl would, and prints the result."""

import shutil
import textwrap
from typing import NoReturn

from moluch_crawler.errors import MoluchError
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.record import ALL_FIELDS
from moluch_crawler.sources.contract import Options
from moluch_crawler.sources.reading import Fetched, PageFailed, PageMissing, PageMoved, PageSkipped, Reading
from moluch_crawler.sources.registry import Registry
from moluch_crawler.terminal.console import say
from moluch_crawler.terminal.output import print_lines
from moluch_crawler.terminal.printable import printable, printable_json

_NAME_WIDTH = max(map(len, ALL_FIELDS)) + 1


def show(
    page: Fetched, registry: Registry, options: Options, *, as_json: bool, fetched_at: str | None = None
) -> None:
    """Raises MoluchError if the page is no article."""
    reading, reason, is_listing = Reading(), "", False
    for source in registry.sources_of_page(page.url):
        try:
            reading = source.read(page, options)
        except PageMoved as error:
            raise MoluchError(f"This is no article: {printable(str(error))}. Inspect that page.") from error
        except (PageFailed, PageMissing, PageSkipped) as error:
            reason, is_listing = str(error), False
            continue
        if reading.extractions:
            return _print_records(reading.extractions, fetched_at, as_json)
        reason, is_listing = reading.why_no_article, reading.is_listing
    if is_listing:
        _refuse_listing(reading, as_json)
    step = " If it is a journal's page, give its address with --url." if page.url.startswith("file:") else ""
    raise MoluchError(f"This is no article: {printable(reason)}.{step}")


def _refuse_listing(reading: Reading, as_json: bool) -> NoReturn:
    for link in reading.links:
        # With --json, standard output holds a record or nothing.
        (say if as_json else print_lines)(f"{link.address.kind:8}{link.url}  {link.text}".rstrip())
    raise MoluchError(
        f"This is {reading.why_no_article}, and no article. A crawl would follow {len(reading.links)} of its links."
    )


def _print_records(extractions: list[Extraction], fetched_at: str | None, as_json: bool) -> None:
    for at, extraction in enumerate(extractions):
        extraction.record["fetched_at"] = fetched_at
        if as_json:
            print(printable_json(extraction.record))
        else:
            print(end="\n" if at else "")
            _print_fields(extraction)


def _print_fields(extraction: Extraction) -> None:
    indent = " " * _NAME_WIDTH
    width = max(60, shutil.get_terminal_size((10_000, 0)).columns)
    for name, value in extraction.record.items():
        text = "; ".join(each or "-" for each in value) if isinstance(value, list) else str(value or "")
        first = name.ljust(_NAME_WIDTH)
        print(
            textwrap.fill(
                text or "(none)",
                width,
                initial_indent=first,
                subsequent_indent=indent,
                break_long_words=False,
                break_on_hyphens=False,
            )
        )
        if rule := extraction.rules.get(name):
            print(f"{indent}  <- {rule}")
    for name in extraction.disagreements:
        print(f"Warning: the page's citation line disagrees about the {name}.")
