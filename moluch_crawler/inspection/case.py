"""`inspect` on a file of `scrapy doctor`: its findings, and what today's rules make of its pages."""

from pathlib import Path

from scrapy.settings import Settings

from moluch_crawler.addresses.base import site_of
from moluch_crawler.doctor.again import Reread, read_again
from moluch_crawler.doctor.case_file import read_case
from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.inspection.rules import Choices, rules_for_case
from moluch_crawler.inspection.show import show
from moluch_crawler.sources.registry import Registry
from moluch_crawler.terminal.console import counted
from moluch_crawler.terminal.output import print_lines
from moluch_crawler.terminal.printable import printable, printable_json


def show_case(path: Path, settings: Settings, choices: Choices, *, url: str | None, as_json: bool) -> None:
    """Raises MoluchError if a page gives nothing."""
    case = read_case(path)
    source, options = rules_for_case(case, settings, choices)
    if url:
        page = next((each for each in case.pages if each.url.rstrip("/") == url.rstrip("/")), None)
        if not page:
            raise WrongUsage(f"{path} has no page {url} . Its findings.json lists those that it has.")
        show(page.fetched, Registry({}).giving(site_of(page.url), source), options, as_json=as_json)
    else:
        _show_all(case.report, read_again(case, source, options), as_json)


def _show_all(report: list[str], pages: list[Reread], as_json: bool) -> None:
    records = [extraction.record for each in pages for extraction in each.reading.extractions]
    if as_json:
        print_lines(*map(printable_json, records))
    else:
        differences = [f"  {line}" for each in pages for line in each.differences()]
        heading = f"Read again now, its {counted(len(pages), 'page')} give {counted(len(records), 'record')}"
        ending = ":" if differences else ", and differ in nothing that the file holds."
        print_lines(*map(printable, [*report, "", heading + ending, *differences]))
    if failed := [each for each in pages if each.failure]:
        raise MoluchError(
            f"{counted(len(failed), 'page')} of the file cannot be read. See one with --url {failed[0].page.url}"
        )
