"""Reads one page with the rules that a crawl would use, and prints the result."""

import shutil
import textwrap
from contextlib import suppress

from scrapy.http import Response

from moluch_crawler.addresses import archive
from moluch_crawler.addresses.base import Kind
from moluch_crawler.console import say
from moluch_crawler.errors import MoluchError
from moluch_crawler.exporters.jsonl import json_text
from moluch_crawler.extraction import any_page, moluch
from moluch_crawler.extraction.document import Document, PageTooComplex
from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.extraction.result import Extraction, NotAnArticle
from moluch_crawler.printable import printable
from moluch_crawler.spiders.archive_links import ArchiveLinkExtractor
from moluch_crawler.spiders.pages import document_of, meta_of

_NAME_WIDTH = 12


def show(response: Response, *, as_json: bool, full_text: bool) -> None:
    """Raises MoluchError if the page is no article."""
    try:
        document = document_of(response)
    except PageTooComplex as error:
        raise MoluchError(f"This page cannot be read: {error}.") from error
    if interruption := document.interruption:
        step = (
            "Check its address" if interruption.status else "Load it again, and save it when it is complete"
        )
        step = "Inspect that page" if interruption.location else step
        raise MoluchError(f"This is no article: {printable(interruption.reason)}. {step}.")
    address = archive.locate(response.url)
    if address and address.kind is not Kind.ARTICLE:
        links = ArchiveLinkExtractor(allow=archive.ARCHIVE_URL).extract_links(response)
        for link in links:
            # With --json, standard output holds a record or nothing.
            (say if as_json else print)(f"{link.address.kind:8}{link.url}  {link.text}".rstrip())
        what = why_not_content(document) or f"an {address.kind} page"
        raise MoluchError(f"This is {what}, and no article. A crawl would follow {len(links)} of its links.")
    try:
        extraction = _extract(document, full_text)
    except NotAnArticle as error:
        hint = (
            " If it is a page of moluch.ru, give its address with --url."
            if response.url.startswith("file:")
            else ""
        )
        raise MoluchError(f"This is no article: {why_not_content(document) or error}.{hint}") from error
    extraction.record["fetched_at"] = meta_of(response).get("fetched_at")
    if as_json:
        print(json_text(extraction.record))
    else:
        _print_fields(extraction)


def _extract(document: Document, full_text: bool) -> Extraction:
    if archive.locate(document.url):
        return moluch.extract(document, full_text=full_text)
    if document.url.startswith("file:"):
        # With no address to go by, the journal's name in the page's citation line decides.
        with suppress(NotAnArticle):
            extraction = moluch.extract(document, full_text=full_text)
            if "молодой уч" in (extraction.record["journal"] or "").lower():
                return extraction
    return any_page.extract(document, full_text=full_text)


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
