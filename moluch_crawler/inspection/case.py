"""`inspect` on a file of `scrapy doctor`: its findings, and what today's rules make of its pages."""

from dataclasses import replace
from pathlib import Path

from scrapy.http import HtmlResponse
from scrapy.settings import Settings

from moluch_crawler.addresses.base import site_of
from moluch_crawler.crawl.selectors_file import SelectorsFile
from moluch_crawler.doctor.again import read_again
from moluch_crawler.doctor.case_file import Case, read_case
from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.harvest.spiders import declared_sources, source_named
from moluch_crawler.inspection.show import show
from moluch_crawler.sources.contract import Options, Source
from moluch_crawler.sources.registry import Registry
from moluch_crawler.terminal.console import counted
from moluch_crawler.terminal.printable import printable, printable_json


def rules_of(
    case: Case, settings: Settings, spider: str | None = None, selectors: SelectorsFile | None = None
) -> tuple[Source, Options]:
    """Today's, for the file's site. It was made elsewhere, so this machine's collection has no say."""
    today = declared_sources(settings)
    if spider:
        today[case.spider] = source_named(spider, settings)[1]
    registry = Registry(today)
    source = registry.source_of_run(case.spider, case.source)
    by_site = dict(case.options.selectors)
    if selectors:
        by_site[selectors.site_among(source.sites)] = selectors.selectors
    return source, replace(case.options, selectors=by_site, journals=registry.sources)


def show_case(
    path: Path,
    settings: Settings,
    *,
    url: str | None,
    spider: str | None,
    selectors: SelectorsFile | None,
    full_text: bool,
    as_json: bool,
) -> None:
    """Raises MoluchError if a page gives nothing."""
    case = read_case(path)
    source, options = rules_of(case, settings, spider, selectors)
    options = replace(options, full_text=options.full_text or full_text)
    if url:
        page = next((each for each in case.pages if each.url.rstrip("/") == url.rstrip("/")), None)
        if not page:
            raise WrongUsage(f"{path} has no page {url} . Its findings.json lists those that it has.")
        response = HtmlResponse(page.url, headers={"Content-Type": page.content_type}, body=page.body)
        return show(response, Registry({}).giving(site_of(page.url), source), options, as_json=as_json)
    pages = read_again(case, source, options)
    if as_json:
        for extraction in (extraction for each in pages for extraction in each.reading.extractions):
            print(printable_json(extraction.record))
    else:
        differences = [f"  {line}" for each in pages for line in each.differences()]
        records = counted(sum(len(each.reading.extractions) for each in pages), "record")
        heading = f"Read again now, its {counted(len(pages), 'page')} give {records}"
        ending = ":" if differences else ", and differ in nothing that the file holds."
        print(*map(printable, [*case.report, "", heading + ending, *differences]), sep="\n")
    if failed := [each for each in pages if each.failure]:
        raise MoluchError(
            f"{counted(len(failed), 'page')} of the file cannot be read. See one with --url {failed[0].page.url}"
        )
    return None
