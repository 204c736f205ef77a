"""This module extracts the articles that are listed on their issue's page and have no page of their own."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, zip_longest
from typing import Any, NamedTuple, cast

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction import labels
from moluch_crawler.extraction.document import Document, absolute_url, base_of
from moluch_crawler.extraction.identifiers import doi_in
from moluch_crawler.extraction.labels import split_keywords
from moluch_crawler.extraction.languages import language_of
from moluch_crawler.extraction.names import (
    has_patronymic,
    leading_names,
    looks_like_a_person,
    split_name_list,
    without_full_stop,
)
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.extraction.text import HEADINGS, Line, Run, clean, joined, read_lines, with_ancestors
from moluch_crawler.record import ALL_FIELDS, FIELDS, Record, blank
from moluch_crawler.utils.urls import page_link, resolve_link, site_of

_LONGEST_TITLE = _LONGEST_BYLINE = 400
_LINES_OF_THE_LAST = 12
_RANGE = r"(\d{1,4}) ?[-–—] ?(\d{1,4})"
# These are stricter than the labels in `publication`, because "c. 1850-1900" in a title is no range of pages.
PAGES = re.compile(rf"(?:\b(?:pp?|pages?|с|стр|страницы)\b[.:]? ?{_RANGE}|^\W*{_RANGE}\W*$)", re.I)
LAST_PAGES = re.compile(rf"[ .,…(]+(?:(?:pp?|с|стр)\. ?{_RANGE}|(?<=[.…]{{2}}) ?{_RANGE})[.)]*$", re.I)
_AUTHORS = labels.Label(f"{labels.AUTHOR_WORDS}|by")
_ORDINAL = re.compile(r"^\d{1,3}[.)](?: |$)")


@dataclass(slots=True)
class Piece:
    """A piece is a line, or a part of a line that is set in another style."""

    text: str
    style: str
    """This is `title`, `author`, `italic` or empty."""
    hrefs: list[str]
    node: LexborNode
    names: list[str] = field(default_factory=list)


class Entry(NamedTuple):
    title: Piece
    authors: list[str]
    rest: list[Piece]


def entries_in(body: LexborNode, headings: Sequence[str]) -> Iterator[Entry]:
    """Split an issue's page into entries. `headings` name the issue, and are not part of any entry."""
    pieces = [piece for line in read_lines(body) for piece in _pieces(line) if piece.text not in headings]
    heads = list(_heads(pieces))
    for head, following in zip_longest(heads, heads[1:]):
        title, byline = head
        end = min(following) if following else max(head) + _LINES_OF_THE_LAST
        rest = _within_entry(pieces[title], pieces[max(head) + 1 : end], is_last=not following)
        yield Entry(pieces[title], pieces[byline].names, rest)


def _pieces(line: Line) -> Iterator[Piece]:
    runs = [run for run in line.runs if run.text]
    groups = ((style, list(group)) for style, group in groupby(runs, _style))
    pieces = [
        Piece(joined(group), style, [run.href for run in group if run.href], line.block)
        for style, group in groups
    ]
    pieces = [piece for piece in pieces if any(map(str.isalnum, piece.text))]
    for piece in pieces:
        piece.text = _ORDINAL.sub("", piece.text)
        piece.names = _names(piece)
    pieces = [piece for piece in pieces if piece.text]
    is_labelled = any(label.match(line.text) for label in (labels.ABSTRACT, labels.KEYWORDS, _AUTHORS))
    is_labelled |= bool(pieces) and pieces[0].text.endswith(":") and len(pieces[0].text.split()) < 3
    styles = {piece.style for piece in pieces}
    if len(pieces) > 1 and (
        is_labelled or not ("title" in styles or any(piece.names for piece in pieces[:1]))
    ):
        whole = Piece(line.text, "", [href for piece in pieces for href in piece.hrefs], line.block)
        whole.names = _names(whole)
        pieces = [whole]
    for piece in pieces:
        names, title = leading_names(piece.text) if piece is pieces[0] and not piece.names else ([], "")
        if names and title[:1].isupper():
            yield Piece(piece.text.removesuffix(title), "author", [], line.block, names)
            piece.text, piece.style = title, "title"
        yield piece


def _style(run: Run) -> str:
    for node in with_ancestors(run.element, 3):
        named = f"{node.attrs.sget('class')} {node.attrs.sget('itemprop')}".lower()
        if "author" in named:
            return "author"
        if "title" in named or "headline" in named or node.tag in {"b", "strong", *HEADINGS}:
            return "title"
    return "title" if run.href and len(run.text.split()) > 2 else "italic" if run.markup.italic else ""


def _names(piece: Piece) -> list[str]:
    if len(piece.text) > _LONGEST_BYLINE:
        return []
    names = list(map(without_full_stop, split_name_list(_AUTHORS.strip(piece.text), is_list=True)))
    # A title in capitals passes for a name, so one that is set as a title needs initials.
    is_sure = piece.style != "title" or all(map(has_patronymic, names))
    return names if is_sure and (piece.style == "author" or all(map(looks_like_a_person, names))) else []


def _heads(pieces: Sequence[Piece]) -> Iterator[tuple[int, int]]:
    """Yield the indexes of each title and its byline. All entries of a page have the two in the same order."""

    def score(at: int) -> int:
        piece = pieces[at] if 0 <= at < len(pieces) else None
        if (
            not piece
            or piece.names
            or len(piece.text) > _LONGEST_TITLE
            or not re.search(r"[^\W\d_]{4}", piece.text)
        ):
            return 0
        if any(label.match(piece.text) for label in (labels.ABSTRACT, labels.KEYWORDS, labels.BACK_MATTER)):
            return 0
        is_plain_title = (
            len(piece.text.split()) > 1 and not PAGES.match(piece.text) and not doi_in(piece.text)
        )
        return 3 if piece.style == "title" else is_plain_title

    bylines = [at for at, piece in enumerate(pieces) if piece.names]
    for at in reversed(bylines):
        if at and pieces[at - 1].names:
            pieces[at - 1].names += pieces[at].names
    firsts = [at for at in bylines if not (at and pieces[at - 1].names)]
    lasts = [at for at in bylines if at + 1 == len(pieces) or not pieces[at + 1].names]
    before = [(first - 1, first) for first in firsts]
    after = [(last + 1, first) for first, last in zip(firsts, lasts, strict=True)]

    def worth(heads: list[tuple[int, int]]) -> int:
        return sum(
            score(title) + 4 * (pieces[title].node == pieces[byline].node)
            for title, byline in heads
            if score(title)
        )

    chosen = max(before, after, key=worth)
    best = max((score(title) for title, _ in chosen), default=0)
    return (head for head in chosen if best and score(head[0]) == best)


def _within_entry(title: Piece, rest: Sequence[Piece], *, is_last: bool) -> list[Piece]:
    """Return the pieces up to the next heading or, for the last entry, up to the page's footer."""
    kept = []
    for piece in rest:
        is_label = labels.ABSTRACT.match(piece.text) or labels.KEYWORDS.match(piece.text)
        is_heading = piece.style == "title" and piece.node != title.node and not piece.hrefs and not is_label
        if is_heading or (is_last and _is_in_the_frame(piece.node)):
            break
        kept.append(piece)
    return kept


def _is_in_the_frame(block: LexborNode) -> bool:
    return any(
        node.tag in ("footer", "nav", "aside") or "footer" in f"{node.id} {node.attrs.sget('class')}"
        for node in with_ancestors(block)
    )


# Entries as records.


_SHORTEST_ABSTRACT = 120
# These are stricter than the labels in `publication`, which would take the initials "T. V." for a volume.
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
    """Return a record for each entry that has a title, a byline, and a file, pages, an abstract or a DOI.

    The page must name an issue in a heading.
    """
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
    urls = (resolve_link(base, href, document.encoding) for href in hrefs)
    return any(located and located.site == site for located in urls)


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
        absolute_url(document, href)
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
        "url": _url(document),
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


def _url(document: Document) -> str:
    """Return the page's URL, without the entry's `id`, which is often a position that a late addition shifts."""
    located = page_link(document.url)
    return located.url if located else document.url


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
