"""Reads a page of any site, by the journal's rules or by those for other publishers."""

import re
from contextlib import suppress
from dataclasses import replace

from moluch_crawler.addresses import archive, web
from moluch_crawler.addresses.base import Kind
from moluch_crawler.extraction import moluch, publishers
from moluch_crawler.extraction.canonical import believable_canonical, claimed_canonical
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.result import Extraction, NotAnArticle

_JOURNAL = re.compile(r"молодой уч[её]ный", re.I)


def extract(document: Document, *, full_text: bool = False) -> Extraction:
    """The page's record, under its canonical address. Raises NotAnArticle if it has none."""
    address = archive.locate(document.url)
    if address and address.kind is Kind.ARTICLE:
        # Other journals have addresses of this shape too.
        with suppress(NotAnArticle):
            extraction = moluch.extract(document, full_text=full_text)
            if _JOURNAL.search(extraction.record["journal"] or ""):
                extraction.record["url"] = address.url
                return extraction
    extraction = publishers.extract(document, full_text=full_text)
    canonical = believable_canonical(document, extraction.record)
    if address := canonical or web.locate(document.url):
        extraction.record["url"] = address.url
    extraction.rules["url"] = "rel=canonical" if canonical else "address"
    claimed = None if canonical else claimed_canonical(document)
    return replace(extraction, claimed_url=claimed.url) if claimed else extraction
