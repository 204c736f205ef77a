"""Finds what a listing has of articles outside the entries that were read, which shows that some were missed."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import chain, pairwise, takewhile
from statistics import median_low

from moluch_crawler.extraction.layout import words
from moluch_crawler.extraction.layout.entries import Entry, is_an_extra, pages_in
from moluch_crawler.extraction.layout.heads import REACH
from moluch_crawler.extraction.layout.outline import Outline
from moluch_crawler.extraction.layout.pieces import Kind, Piece
from moluch_crawler.extraction.names import sounds_of

_FEWEST_STRAYS, _FEWEST_STRAYS_OF_A_VOLUME = 3, 5
_NEAR = 3
_CITING = (Kind.OTHER_WORKS, Kind.SOURCE)
_LIST_ITEM = re.compile(r"\bli\S* \|")


def surplus_marks(outline: Outline, articles: Sequence[Entry], explained: Container[int]) -> Iterator[str]:
    """Describe the files, page ranges and DOIs that are set as those of the articles are, and that no article takes.

    An article takes as many of each as most of the others have, so a surplus shows an entry that was not read.
    """
    pieces = outline.pieces
    marks = {at: mark for at, piece in enumerate(pieces) if (mark := _mark_of(piece))}
    counts = [
        Counter(look for look, _ in {marks[at] for at in each.places if at in marks}) for each in articles
    ]
    usual = {
        look: median_low(each[look] for each in counts if each[look]) if holders > 2 else 1
        for look, holders in Counter(chain(*counts)).items()
        if 2 * holders >= len(articles)
    }
    for entry, own in zip(articles, counts, strict=True):
        if any(count > usual.get(look, count) for look, count in own.items()):
            yield f"the entry beside {entry.title}"
    taken = {value for at, (_, value) in marks.items() if at in explained}
    near = range(min(each.start for each in articles) - _NEAR, max(each.end for each in articles) + REACH)
    for at, (look, value) in marks.items():
        if at in near and look in usual and value not in taken and not _follows_paperwork(pieces, at):
            yield f"the file {value}" if pieces[at].url else f"the entry with {pieces[at].text}"


def _mark_of(piece: Piece) -> tuple[tuple[str, str], str] | None:
    """Return how a piece looks and what it says, if each article has only its own of that kind."""
    if piece.in_frame or is_an_extra(piece):
        return None
    if words.FILE.search(piece.url) and piece.kind in (Kind.LINK, Kind.TEXT):
        label = re.sub(r"[\W\d]", "", piece.text)[:8] if piece.kind is Kind.LINK else ""
        return (piece.slot, label), piece.url
    if piece.kind is Kind.PAGES and "-" in (pages := pages_in(piece.text)):
        return (piece.slot, "pages"), pages
    return ((piece.slot, "DOI"), piece.text) if piece.kind is Kind.DOI else None


def _follows_paperwork(pieces: Sequence[Piece], at: int) -> bool:
    return any(words.PAPERWORK.search(each.text) for each in pieces[max(0, at - 2) : at + 1])


def strays_among(outline: Outline, entries: Sequence[Entry], explained: Container[int]) -> Iterator[str]:
    """Describe the names and the items that stand among a list's entries as their parts do, and belong to none."""
    pieces, last = outline.pieces, entries[-1]
    within = {at for each in outline.lists for entry in each.entries for at in entry.places}
    of_names = {pieces[at].slot for entry in entries for at in entry.places if pieces[at].names}
    of_items = {(pieces[entry.start].slot, pieces[entry.start].closeness) for entry in entries[1:]}
    for entry in entries:
        own = {sound for name in entry.authors for sound in sounds_of(name)}
        tail = pieces[entry.title_at + 1 : entry.end]
        for piece, after in pairwise(takewhile(lambda each: each.kind not in _CITING, tail)):
            starts_a_line = piece.closeness <= pieces[entry.start].closeness < after.closeness
            is_a_byline = piece.names and piece.slot in of_names and not sounds_of(piece.names[0]) & own
            if starts_a_line and is_a_byline and after.kind is not Kind.OTHER:
                yield f"the entry by {piece.text}"
    for at, piece in enumerate(pieces[: last.end + 1]):
        if (
            at < entries[0].start
            or at in within
            or at in explained
            or piece.in_frame
            or _follows_paperwork(pieces, at)
        ):
            continue
        is_an_item = (piece.slot, piece.closeness) in of_items and _LIST_ITEM.search(piece.slot)
        if piece.names and piece.is_sure and piece.slot in of_names and at < last.start:
            yield f"the entry by {piece.text}"
        elif is_an_item and piece.kind is Kind.TEXT and len(piece.text.split()) > 5:
            yield piece.text


def stray_marks(outline: Outline, explained: Container[int]) -> list[Piece]:
    """Return the files, or else the page ranges, of which one issue has several outside the `explained` places.

    They show that articles were missed, however the page is laid out.
    """
    files: defaultdict[str, dict[str, Piece]] = defaultdict(dict)
    ranges = []
    for at, piece in enumerate(outline.pieces):
        if piece.in_frame or at in explained:
            continue
        if (
            words.FILE.search(piece.url)
            and piece.kind not in (Kind.DETAILS, Kind.DATE)
            and not is_an_extra(piece)
        ):
            files[str(outline.issues_of_links.get(piece.url, (0, {}))[1])][piece.url] = piece
        elif piece.kind is Kind.PAGES:
            ranges.append(piece)
    # A volume may have a file for each of its issues.
    fewest = _FEWEST_STRAYS if "number" in outline.issue else _FEWEST_STRAYS_OF_A_VOLUME
    found = [piece for each in files.values() if len(each) >= fewest for piece in each.values()]
    return found or (ranges if len(ranges) >= _FEWEST_STRAYS_OF_A_VOLUME else [])
