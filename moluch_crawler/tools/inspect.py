"""Extracts one page, or a file of `scrapy doctor`, as a crawl would, and prints the result for `scrapy inspect`."""

import re
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn

from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcessBase
from scrapy.http import Response
from scrapy.settings import Settings
from twisted.python.failure import Failure

from moluch_crawler.errors import MoluchError, PageError, PageMoved, WrongUsage
from moluch_crawler.extensions.responses import download_of
from moluch_crawler.extraction.any_journal import AnyJournalPage, OaiPage, any_journal_page_class
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.layout.chances import LIKELY
from moluch_crawler.extraction.layout.entries import Entry
from moluch_crawler.extraction.layout.records import Role
from moluch_crawler.extraction.layout.works import Work
from moluch_crawler.extraction.pages import Download, ExtractionOptions, PageObject
from moluch_crawler.extraction.result import Extraction, PageTooComplex
from moluch_crawler.extraction.sites import ANY_SITE, MOLUCH, AnyJournalSite, KnownSites, Site
from moluch_crawler.record import ALL_FIELDS, ISSUE_PAGE
from moluch_crawler.scheduler.failures import status_for
from moluch_crawler.settings import DOWNLOAD_MAXSIZE
from moluch_crawler.spiders.arguments import SelectorsFile
from moluch_crawler.spiders.loading import declared_sites, site_of_spider
from moluch_crawler.spiders.strategies.checks import DESCRIBE_THE_ENTRIES
from moluch_crawler.store.database import Database, NoCollection
from moluch_crawler.store.options import stored_options, stored_sites
from moluch_crawler.store.saved_pages import scratch_tables
from moluch_crawler.tools.doctor.file import (
    DoctorFile,
    ExtractedPage,
    extract_again,
    is_doctor_file,
    read_doctor_file,
)
from moluch_crawler.tools.layouts import KnownJournals, roles_of
from moluch_crawler.utils.console import (
    as_warning,
    clipped,
    counted,
    print_lines,
    print_text,
    printable,
    printable_json,
    say,
)
from moluch_crawler.utils.files import DataFolder, typed_path
from moluch_crawler.utils.urls import Kind, parse_url, site_of
from moluch_crawler.utils.values import utc_now

_SAVED_FROM = re.compile(r"<!--\s*saved from url=\(\d+\)(\S+)")
_OWN_URL = (
    ('link[rel="canonical"]', "href"),
    ('meta[property="og:url"]', "content"),
    ('meta[name="citation_abstract_html_url"]', "content"),
)
_CITED_URL = re.compile(r"URL:?\s{0,9}(https?://[\w./:%-]{1,300}[\w/])", re.ASCII)
_PAGE_EXTENSIONS = (".html", ".htm", ".xhtml", ".txt")
# PDF, Safari's web archive, zip, gzip, and two beginnings of MHTML.
_NOT_HTML = (b"%PDF", b"bplist", b"PK\x03\x04", b"\x1f\x8b", b"From: <Saved by", b"MIME-Version:")
_ELSEWHERE = "Articles whose records come from other pages:"
_IGNORED = "Entries that are not taken for articles:"
_MISSING = "Entries that may be articles and have no record, which a crawl reports as missing:"
_NO_CONTENTS = "the site does not look like a journal, or the page like a table of contents"
_JUDGED_ALONE = (
    "This page was judged alone. A crawl also reads the pages that it links to, and may find more articles."
)
_TITLE_WIDTH = 100
_NAME_WIDTH = max(map(len, ALL_FIELDS)) + 2


@dataclass(frozen=True)
class InspectOptions:
    """Holds the options with which the user changes how a page is read."""

    spider: str | None = None
    """This is a spider's name or file. Its rules read the page, whichever site the page is from."""
    selectors: SelectorsFile | None = None
    full_text: bool = False


def inspect(
    target: str, process: CrawlerProcessBase, chosen: InspectOptions, *, url: str | None, as_json: bool
) -> None:
    """Print the records of a URL, a saved page or a doctor's file. Raise MoluchError if a page gives none."""
    settings = process.settings
    if is_doctor_file(path := typed_path(target)):
        return _show_doctor_file(path, settings, chosen, url=url, as_json=as_json)
    page, fetched_at = _get_page(target, url, process)
    with ExitStack() as stack:
        database = None
        with suppress(NoCollection):
            database = stack.enter_context(Database(DataFolder.from_settings(settings).database))
        sites, options = _rules_for_page(page.url, settings, database, chosen)
        is_oai = any_journal_page_class(page) is OaiPage
        has_entries = options.selectors_for(page.url).names_of_entries()
        if chosen.spider is None and (is_oai or has_entries or KnownJournals(database).of(page.url).id):
            sites = [AnyJournalSite()]
        found = _show_page(page, sites, options, database, as_json=as_json, fetched_at=fetched_at)
    if chosen.selectors and found[0].record["source"] == ISSUE_PAGE:
        chosen.selectors.warn_of_entries()
    return None


def _rules_for_page(
    url: str, settings: Settings, database: Database | None, chosen: InspectOptions
) -> tuple[list[Site], ExtractionOptions]:
    """Return the sites to try on the URL and the options, as a crawl into the collection would have them."""
    declared, site = declared_sites(settings), site_of(url)
    sites = stored_sites(database, declared) if database else KnownSites(declared)
    stored = stored_options(database, sites) if database else ExtractionOptions()
    candidates, journals = sites.for_url(url), sites.all
    if chosen.spider is not None:
        named = site_of_spider(chosen.spider, settings)[1]
        candidates = [replace(named, hosts=named.hosts | {site})]
        journals = (*candidates, *journals)
    by_site = dict(stored.selectors)
    if file := chosen.selectors:
        # A saved page may not say where it is from.
        by_site[site] = file.added_to(by_site.get(site and file.site_among([site])))
    return candidates, replace(stored, full_text=chosen.full_text, selectors=by_site, journals=journals)


def rules_for_doctor_file(
    saved: DoctorFile, settings: Settings, chosen: InspectOptions
) -> tuple[Site, ExtractionOptions]:
    """Return the current rules for the file's site, ignoring the local collection, as the file is from elsewhere."""
    declared = declared_sites(settings)
    if chosen.spider:
        declared[saved.spider] = site_of_spider(chosen.spider, settings)[1]
    sites = KnownSites(declared)
    site = sites.for_run(saved.spider, saved.source) or ANY_SITE
    by_site = dict(saved.options.selectors)
    if file := chosen.selectors:
        host = file.site_among(site.hosts)
        by_site[host] = file.added_to(by_site.get(host))
    full_text = saved.options.full_text or chosen.full_text
    return site, replace(saved.options, full_text=full_text, selectors=by_site, journals=sites.all)


def _get_page(target: str, url: str | None, process: CrawlerProcessBase) -> tuple[Download, str | None]:
    """Read or fetch the page, and return it with the time of the fetch, if any. `url` replaces its URL."""
    stated_url = url and parse_url(url)
    if url and not stated_url:
        raise WrongUsage(
            f"--url {url!r} is not an http or https URL. Write it like https://moluch.ru/archive/237/54944/"
        )
    if _names_a_file(target):
        return _read_file(typed_path(target), stated_url), None
    if not (target_url := parse_url(target)):
        raise WrongUsage(f"{target!r} is neither a file nor a URL. Check its spelling.")
    response = _fetch(target_url, process)
    return download_of(response)._replace(url=stated_url or response.url), response.meta.get("fetched_at")


def _names_a_file(target: str) -> bool:
    """Return whether the target is meant as a file. A mistyped file name must not be taken for a host."""
    if target.lower().startswith(("http://", "https://")):
        return False
    return typed_path(target).exists() or "/" not in target or target.lower().endswith(_PAGE_EXTENSIONS)


def _read_file(path: Path, url: str | None) -> Download:
    try:
        with path.open("rb") as file:
            body = file.read(DOWNLOAD_MAXSIZE + 1)
    except OSError as error:
        raise WrongUsage(
            f"{path} cannot be read: {error.strerror}. Name a saved HTML page, or a URL that starts with https://"
        ) from error
    if len(body) > DOWNLOAD_MAXSIZE:
        raise MoluchError(
            f"{path} is over the limit of {DOWNLOAD_MAXSIZE >> 20} MB. Save the page as HTML only."
        )
    if body.startswith(_NOT_HTML):
        raise MoluchError(f"{path} is not an HTML file. In the browser, save the page as «HTML only».")
    return Download(url or _url_named_in(body) or path.resolve().as_uri(), body)


def _url_named_in(body: bytes) -> str | None:
    """Return the URL that a saved page gives as its own, if it gives one."""
    try:
        document = Document.of(body, None, "")
    except PageTooComplex:
        return None
    named = [
        node.attributes.get(name) or "" for selector, name in _OWN_URL for node in document.tree.css(selector)
    ]
    named += _SAVED_FROM.findall(document.html[:2000])
    if not named and document.tree.body:
        # An article cites itself; an author's page cites many.
        cited = set(filter(_is_article_url, _CITED_URL.findall(document.tree.body.text())))
        named += cited if len(cited) == 1 else []
    return next((parsed for url in named if url.startswith("http") and (parsed := parse_url(url))), None)


def _is_article_url(url: str) -> bool:
    link = MOLUCH.locate(url)
    return bool(link and link.kind is Kind.ARTICLE)


def _fetch(url: str, process: CrawlerProcessBase) -> Response:
    """Fetch the page with the crawl's own downloader, so that robots.txt and the rate limit apply."""
    results: list[Any] = []

    class OnePage(Spider):
        name = "inspect"

        async def start(self) -> AsyncIterator[Request]:
            yield Request(url, self.keep, errback=self.keep, dont_filter=True, meta={"fetched_at": utc_now()})

        def keep(self, result: Response | Failure) -> None:
            results.append(result)

    process.crawl(OnePage)
    process.start()
    if results and isinstance(results[0], Response):
        return results[0]
    reason = status_for(results[0].value).reason if results else "the request was dropped"
    raise MoluchError(
        f"{url} cannot be fetched: {reason}. Check the URL, or save the page from a browser and inspect the file."
    )


def _show_page(
    download: Download,
    sites: Sequence[Site],
    options: ExtractionOptions,
    database: Database | None,
    *,
    as_json: bool,
    fetched_at: str | None = None,
) -> list[Extraction]:
    """Print and return the records that the first of the sites finds on a page. Raise MoluchError if none finds any."""
    reason, listing = "", None
    for site in sites:
        page = site.page_object(download, options)
        try:
            page.validate()
        except PageMoved as error:
            raise MoluchError(
                f"This is not an article: {printable(str(error))}. Inspect that page."
            ) from error
        except PageError as error:
            reason, listing = str(error), None
            continue
        entries = _learn_layout(page, database) if isinstance(page, AnyJournalPage) else []
        _print_records(page.extractions, fetched_at, as_json)
        for line in entries:
            # With --json, standard output holds only records.
            (say if as_json else print_text)(printable(line))
        if page.extractions:
            return page.extractions
        if entries:
            raise MoluchError(
                "This page gives no record by itself. The lines above say what becomes of its entries."
            )
        reason, listing = page.why_no_article, page if page.is_listing else None
    if listing:
        _refuse_listing(listing, as_json)
    step = " If it is a journal's page, give its URL with --url." if download.url.startswith("file:") else ""
    if list(map(type, sites)) == [Site]:
        step += " To read it as a journal's table of contents, add --spider journal."
    raise MoluchError(f"This is not an article: {printable(reason)}.{step}")


def _learn_layout(page: AnyJournalPage, database: Database | None) -> list[str]:
    """Give the page its role, print the layout, and return the lines about the entries that give no record here."""
    if not page.needs_its_role:
        return []
    journal = KnownJournals(database).of(page.url)
    key = journal.key_of(page.url) or page.url
    with scratch_tables() as new_table:
        roles, learner = roles_of(journal, [(page, page.found)], [], database, page.options, new_table)
        page.take(role := roles[key])
        for line in learner.layout.lines():
            say(f"Learnt layout: {line}")
        lines = [] if role.is_article else list(_describe_entries(role, learner.entries_on(key)))
    return [*lines, _JUDGED_ALONE] if lines and not journal.id else lines


def _describe_entries(role: Role, entries: Iterable[tuple[Entry, float, Work | None]]) -> Iterator[str]:
    """Say of each entry that gives no record on this page what becomes of it."""
    printed = {each["title"] for each in role.printed}
    groups: dict[str, dict[str, str]] = {_ELSEWHERE: {}, _IGNORED: {}}
    groups[_MISSING] = dict.fromkeys(role.missing, "it could not be divided into a title and authors")
    for entry, chance, work in (each for each in entries if each[0].title not in printed):
        if entry.title in role.missing:
            groups[_MISSING][entry.title] = _doubt_about(entry)
        elif work and role.entries:
            own_page = work.page and next(iter(entry.urls), None)
            groups[_ELSEWHERE][entry.title] = own_page or "it is listed elsewhere too"
        else:
            groups[_IGNORED][entry.title] = _NO_CONTENTS if chance >= LIKELY else _doubt_about(entry)
    for heading, reasons in groups.items():
        if reasons:
            yield from ("", heading)
            yield from (f"  «{clipped(title, _TITLE_WIDTH)}» : {why}" for title, why in reasons.items())
    if groups[_IGNORED] or groups[_MISSING]:
        yield from ("", f"If any of those are articles, {DESCRIBE_THE_ENTRIES}.")


def _doubt_about(entry: Entry) -> str:
    parts = {"authors": entry.authors, "pages": entry.fields.get("pages"), "link": entry.urls or entry.file}
    absent = [f"no {name}" for name, value in parts.items() if not value]
    return f"found with {', '.join(absent)}" if absent else "it is unlike the site's articles"


def _refuse_listing(page: PageObject, as_json: bool) -> NoReturn:
    for link in page.links:
        # With --json, standard output holds a record or nothing.
        (say if as_json else print_lines)(f"{link.kind:8}{link.url}  {link.text}".rstrip())
    raise MoluchError(
        f"This is {page.why_no_article}, not an article. A crawl would follow {len(page.links)} of its links."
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
    # A listing gives many records with few fields, all by one rule.
    is_brief = extraction.record["source"] == ISSUE_PAGE
    for name, value in extraction.record.items():
        if is_brief and not (any(value) if isinstance(value, list) else value):
            continue
        text = "; ".join(each or "-" for each in value) if isinstance(value, list) else str(value or "")
        print_text(f"{name:<{_NAME_WIDTH}}{' '.join(printable(text).split()) or '(none)'}")
        if not is_brief and (rule := extraction.rules.get(name)):
            print_text(f"{'':<{_NAME_WIDTH}}  <- {rule}")
    for name in extraction.disagreements:
        print_text(as_warning(f"the page's citation line disagrees about the {name}."))


def _show_doctor_file(
    path: Path, settings: Settings, chosen: InspectOptions, *, url: str | None, as_json: bool
) -> None:
    """Print the file's findings and what its pages give now, or only the records of the page at `url`."""
    saved = read_doctor_file(path)
    site, options = rules_for_doctor_file(saved, settings, chosen)
    if url:
        page = next((each for each in saved.pages if each.url.rstrip("/") == url.rstrip("/")), None)
        if not page:
            raise WrongUsage(f"{path} has no page {url} . Its findings.json lists those that it has.")
        again = next((each for each in extract_again(saved, site, options) if each.page is page), None)
        if again and again.extractions:
            _print_records(again.extractions, None, as_json)
        else:
            _show_page(page.download, [site], options, None, as_json=as_json)
    else:
        _show_all(saved.report, extract_again(saved, site, options), as_json)


def _show_all(report: list[str], pages: list[ExtractedPage], as_json: bool) -> None:
    records = [extraction.record for each in pages for extraction in each.extractions]
    if as_json:
        print_lines(*map(printable_json, records))
    else:
        differences = [f"  {line}" for each in pages for line in each.differences()]
        heading = f"Read again now, its {counted(len(pages), 'page')} give {counted(len(records), 'record')}"
        ending = ":" if differences else ", with no difference from the saved results."
        print_text(*map(printable, [*report, "", heading + ending, *differences]))
    if failed := [each for each in pages if each.failure]:
        raise MoluchError(
            f"{counted(len(failed), 'page')} of the file cannot be read. See one with --url {failed[0].page.url}"
        )
