"""The articles that stand on their issue's page, and have no page of their own."""

import re
from collections.abc import Sequence
from typing import Any, cast

from moluch_crawler.addresses import web
from moluch_crawler.addresses.base import site_of
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.hrefs import absolute_address, base_of
from moluch_crawler.extraction.publishers.entries import LAST_PAGES, PAGES, Entry, entries_in
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.extraction.text import clean
from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.identifiers import doi_in
from moluch_crawler.extraction.toolkit.keywords import split_keywords
from moluch_crawler.extraction.toolkit.languages import language_of
from moluch_crawler.record import ALL_FIELDS, FIELDS, Record, blank

_SHORTEST_ABSTRACT = 120
_NUMBER = re.compile(
    r"(?:№|\b(?:no|nr|issue|number|выпуск|вып|номер)\b\.?) ?(\d{1,4}(?:[-–/]\d{1,2}\b)?)", re.I
)
_VOLUME = re.compile(r"\b(?:vol(?:ume)?|том|т)\b\.? ?(\d{1,4})", re.I)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_CONTENTS = re.compile(r"contents|содержание|оглавление|issue|выпуск", re.I)
_FILE = re.compile(r"\.(?:pdf|docx?|djvu?)$|/(?:download|pdf)\b", re.I)
_TO_ITS_PAGE = re.compile(
    r"abstract|(?:read )?more|details|html|full text|view|подробнее|аннотация|читать", re.I
)


def articles_on(document: Document, source: str, *, full_text: bool = False) -> list[Extraction]:
    """Each needs a title beside a byline, and a file, pages, an abstract or a DOI. The page must name an issue."""
    tree = document.tree
    headings = [
        clean(node.text())[:300] for node in [*tree.css("h1"), *tree.css("head title"), *tree.css("h2")[:2]]
    ]
    naming = [text for text in headings if _NUMBER.search(text) or _VOLUME.search(text)]
    naming = naming or [text for text in headings if _CONTENTS.search(text) and _YEAR.search(text)]
    if not tree.body or not (naming or any(map(_CONTENTS.match, headings))):
        return []
    found, issue = [], _issue(document, naming)
    for entry in entries_in(tree.body, naming):
        if not _has_its_own_page(document, entry) and (fields := _fields(document, entry)):
            filled = {name: value for name, value in (issue | fields).items() if value}
            record = {name: blank(name) for name in (ALL_FIELDS if full_text else FIELDS)} | filled
            record |= {"source": source, "author_ids": [None] * len(fields["authors"])}
            found.append(Extraction(cast(Record, record), dict.fromkeys(filled, "entry on the issue's page")))
    return found


def _has_its_own_page(document: Document, entry: Entry) -> bool:
    onward = (href for piece in entry.rest if _TO_ITS_PAGE.match(piece.text) for href in piece.hrefs)
    hrefs = (href for href in (*entry.title.hrefs, *onward) if not (href.startswith("#") or _is_file(href)))
    base, site = base_of(document), site_of(document.url)
    addresses = (web.resolve(base, href, document.encoding) for href in hrefs)
    return any(address and address.site == site for address in addresses)


def _fields(document: Document, entry: Entry) -> dict[str, Any] | None:
    title, authors, rest = entry
    hrefs = [href for piece in (title, *rest) for href in piece.hrefs if not href.startswith("#")]
    texts = [piece.text for piece in rest]
    in_title = LAST_PAGES.search(title.text)
    short = [text for text in texts if len(text) < _SHORTEST_ABSTRACT]
    pages = in_title or next(filter(None, map(PAGES.search, short)), None)
    keywords = _labelled(labels.KEYWORDS, texts)
    prose = (text for text in texts if len(text) >= _SHORTEST_ABSTRACT and not labels.KEYWORDS.match(text))
    abstract = _labelled(labels.ABSTRACT, texts) or next((text for text in prose if text != keywords), None)
    files = (
        absolute_address(document, href)
        for href in hrefs
        if re.search("pdf|download", href, re.I) and _is_file(href)
    )
    fields: dict[str, Any] = {
        "pdf_url": next(filter(None, files), None),
        "pages": "-".join(filter(None, pages.groups())) if pages else None,
        "abstract": abstract,
        "doi": next(filter(None, map(doi_in, (*short, *hrefs))), None),
    }
    if not any(fields.values()):
        return None
    name = (title.text[: in_title.start()] if in_title else title.text).strip(" ,:;/—–")
    return fields | {
        "url": _address(document),
        "title": name,
        "authors": authors,
        "keywords": split_keywords(keywords) if keywords else [],
        "language": language_of(f"{name} {abstract or ''}"),
    }


def _labelled(label: labels.Label, texts: Sequence[str]) -> str | None:
    for at, text in enumerate(texts):
        if label.match(text):
            return label.strip(text) or next(iter(texts[at + 1 :]), None)
    return None


def _is_file(href: str) -> bool:
    return bool(_FILE.search(href.partition("#")[0].partition("?")[0]))


def _address(document: Document) -> str:
    """The page's. An entry's own `id` is left out: it is often its place in the list, which a late addition shifts."""
    address = web.locate(document.url)
    return address.url if address else document.url


def _issue(document: Document, naming: Sequence[str]) -> dict[str, Any]:
    def first(pattern: re.Pattern[str]) -> str | None:
        return next((found[found.lastindex or 0] for found in map(pattern.search, naming) if found), None)

    tag = document.tree.css_first("meta[name=citation_journal_title], meta[property='og:site_name']")
    number, year = first(_NUMBER), first(_YEAR)
    return {
        "journal": clean(tag.attrs.sget("content")) if tag else None,
        "volume": first(_VOLUME),
        "issue": number,
        "number": number,
        "year": int(year) if year else None,
    }
