"""An issue's page cut into entries: each a title, its byline, and what follows them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, zip_longest
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.bylines import LEADING_NAMES, looks_like_a_person, split_names
from moluch_crawler.extraction.toolkit.identifiers import doi_in
from moluch_crawler.extraction.toolkit.lines import HEADINGS, Line, Run, joined, read_lines, with_ancestors
from moluch_crawler.extraction.toolkit.names import has_patronymic

_LONGEST_TITLE = _LONGEST_BYLINE = 400
_LINES_OF_THE_LAST = 12
_RANGE = r"(\d{1,4}) ?[-–—] ?(\d{1,4})"
PAGES = re.compile(rf"(?:\b(?:pp?|pages?|с|стр|страницы)\b[.:]? ?{_RANGE}|^\W*{_RANGE}\W*$)", re.I)
LAST_PAGES = re.compile(rf"[ .,…(]+(?:(?:pp?|с|стр)\. ?{_RANGE}|(?<=[.…]{{2}}) ?{_RANGE})[.)]*$", re.I)
_AUTHORS = labels.Label(r"authors?(?:\(s\))?|авторы?(?:\(ы\))?|by")
_ORDINAL = re.compile(r"^\d{1,3}[.)](?: |$)")


@dataclass(slots=True)
class Piece:
    """A line, or a part of one that is set in another type."""

    text: str
    style: str
    """`title`, `author`, `italic` or empty."""
    hrefs: list[str]
    node: LexborNode
    names: list[str] = field(default_factory=list)


class Entry(NamedTuple):
    title: Piece
    authors: list[str]
    rest: list[Piece]


def entries_in(body: LexborNode, headings: Sequence[str]) -> Iterator[Entry]:
    """`headings` name the issue, and are no part of any entry."""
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
        leading = None if piece.names else LEADING_NAMES.match(piece.text[:_LONGEST_BYLINE])
        if leading and piece is pieces[0] and piece.text[leading.end() :][:1].isupper():
            yield Piece(leading[0], "author", [], line.block, split_names(leading[0].strip(), is_list=True))
            piece.text, piece.style = piece.text[leading.end() :], "title"
        yield piece


def _style(run: Run) -> str:
    for node in with_ancestors(run.element, 3):
        named = f"{node.attrs.sget('class')} {node.attrs.sget('itemprop')}".lower()
        if "author" in named:
            return "author"
        if "title" in named or "headline" in named or node.tag in {"b", "strong", *HEADINGS}:
            return "title"
    return "title" if run.href and len(run.text.split()) > 2 else "italic" if run.setting.italic else ""


def _names(piece: Piece) -> list[str]:
    if len(piece.text) > _LONGEST_BYLINE:
        return []
    names = split_names(_AUTHORS.strip(piece.text), is_list=True)
    names = [name.removesuffix(".") if re.search(r"\w{3}\.$", name) else name for name in names]
    # A title in capitals passes for a name, so one that is set as a title needs initials.
    is_sure = piece.style != "title" or all(map(has_patronymic, names))
    return names if is_sure and (piece.style == "author" or all(map(looks_like_a_person, names))) else []


def _heads(pieces: Sequence[Piece]) -> Iterator[tuple[int, int]]:
    """The places of each title and its byline. All entries of a page have them in one order."""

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
    """Up to the next heading, or for the last entry the page's footer."""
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
