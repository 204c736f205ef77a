"""Reads a page as one article's own: whether it shows a listed title, and what stands in the slots around that."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from typing import Any

from moluch_crawler.extraction.labels import split_keywords
from moluch_crawler.extraction.languages import is_cyrillic
from moluch_crawler.extraction.layout import words
from moluch_crawler.extraction.layout.bylines import is_affiliation, without_translations
from moluch_crawler.extraction.layout.entries import (
    EntryList,
    is_a_paragraph,
    pages_in,
)
from moluch_crawler.extraction.layout.heads import is_a_coauthor
from moluch_crawler.extraction.layout.outline import Outline
from moluch_crawler.extraction.layout.pieces import LONGEST_TITLE, Kind, Piece
from moluch_crawler.extraction.rules import only
from moluch_crawler.utils.text import fold, letters

_MOST_TITLES = 80
_REACH_OF_A_BYLINE, _REACH_OF_THE_HEAD, _LAST_PIECES = 8, 20, 8
_LONG_TEXT, _LONGEST_ABSTRACT = 1_500, 3_000
_TELLING_LETTERS, _SHORTEST_SENTENCE = 20, 60
_LABELLED = {
    "an abstract": Kind.ABSTRACT,
    "keywords": Kind.KEYWORDS,
    "a UDC class": Kind.UDC,
    "a DOI": Kind.DOI,
    "pages": Kind.PAGES,
    "references": Kind.OTHER_WORKS,
}
PARTS = (*_LABELLED, "a file", "an issue")
_RUNNING_TEXT = (Kind.PROSE, Kind.ABSTRACT, Kind.KEYWORDS)
_WORD = re.compile(r"\w{3,}")


def likeness(listed: str, shown: str) -> float:
    """Return 1 for the same title, less for one that is cut short or retyped, and 0 for another."""
    one, other = letters(listed), letters(shown)
    if one == other:
        return 1
    shorter, longer = sorted((one, other), key=len)
    is_cut = other.startswith(one) and (listed.endswith(("…", "...")) or len(one) >= _TELLING_LETTERS / 2)
    if is_cut or (shorter in longer and len(shorter) >= max(_TELLING_LETTERS, len(longer) / 3)):
        return 0.6 + 0.3 * len(shorter) / len(longer)
    ours, theirs = ({*_WORD.findall(fold(text))} for text in (listed, shown))
    share = len(ours & theirs) / max(len(ours | theirs), 1)
    return 0.9 * share if share >= 0.6 else 0


@dataclass(slots=True)
class Paper:
    """What a page has of an article, outside its menus and its lists of other works."""

    pieces: list[Piece]
    parts: frozenset[str]
    """Those of `PARTS` that it has."""
    text_length: int
    listed_length: int
    """The length of the titles in its lists."""
    has_contents: bool
    """Whether it lists several works with their authors, and with their pages or links."""

    @classmethod
    def of(cls, outline: Outline) -> "Paper":
        lists = [each for each in outline.lists if len(each.entries) > 1 and each.is_of_works]
        # A paper's title and one of its headings may pass for a list of two.
        lists = [each for each in lists if len(each.entries) > 2 or not _holds_a_long_text(each, outline)]
        entries = [
            one for each in lists if not (each.in_frame or each.is_of_other_works) for one in each.entries
        ]
        entries = [each for each in entries if Kind.SOURCE not in each.kinds or each.file or each.urls]
        listed = {at for each in lists for entry in each.entries for at in entry.places}
        own = [piece for at, piece in enumerate(outline.pieces) if at not in listed and not piece.in_frame]
        kinds = {piece.kind for piece in own}
        has = {part: kind in kinds for part, kind in _LABELLED.items()}
        has["a file"] = any(words.FILE.search(piece.url) for piece in own)
        has["an issue"] = any(
            each.kind in (Kind.DETAILS, Kind.SOURCE) and words.issue_in(each.text).has_numbering
            for each in own
        )
        signed = (each for each in entries if each.authors)
        return cls(
            own[: 3 * _MOST_TITLES],
            frozenset(filter(has.get, has)),
            sum(len(piece.text) for piece in own if piece.kind in (Kind.PROSE, Kind.ABSTRACT)),
            sum(len(entry.title) for entry in entries),
            sum(bool(each.file or each.is_linked_by_title or "pages" in each.fields) for each in signed) > 2,
        )

    @property
    def is_long(self) -> bool:
        return self.text_length >= _LONG_TEXT

    @property
    def has_text(self) -> bool:
        return any(len(piece.text) >= _SHORTEST_SENTENCE and not piece.url for piece in self.pieces)

    @property
    def is_described(self) -> bool:
        return any(piece.kind in (Kind.ABSTRACT, Kind.KEYWORDS) for piece in self.pieces)

    @property
    def is_a_listing(self) -> bool:
        """Whether its lists outweigh what it has of an article."""
        return (self.has_contents or not self.is_described) and 4 * self.listed_length > self.text_length

    def names(self, people: Sequence[str]) -> bool:
        """Return whether the page shows the first of these people, outside its running text."""
        surname = max(_WORD.findall(fold(people[0])), key=len, default="") if people else ""
        return bool(surname) and any(
            surname in fold(each.text) for each in self.pieces if each.kind not in _RUNNING_TEXT
        )

    def title_at(self, title: str) -> int | None:
        """Return the piece that shows the title. A heading is preferred, as breadcrumbs show it too."""
        scores = {
            at: score + 0.3 * piece.is_prominent + 0.2 * bool(piece.heading) - 0.3 * bool(piece.url)
            for at, piece in enumerate(self.pieces[:_MOST_TITLES])
            if len(piece.text) <= 2 * LONGEST_TITLE and (score := likeness(title, piece.text))
        }
        # A title may be typed as two paragraphs.
        pairs = enumerate(pairwise(self.pieces[:_MOST_TITLES]))
        halves = (
            at
            for at, (one, other) in pairs
            if one.slot == other.slot and letters(one.text + other.text) == letters(title)
        )
        return max(scores, key=scores.__getitem__) if scores else next(halves, None)

    def in_slot(self, slot: str | None, *kinds: Kind) -> int | None:
        found = (at for at, piece in enumerate(self.pieces) if piece.slot == slot and piece.kind in kinds)
        return next(found, None)

    def byline(self, title_at: int) -> list[Piece]:
        """Return the names under the title, or else those above it."""
        below, above = (
            self.pieces[title_at + 1 :],
            self.pieces[max(0, title_at - _REACH_OF_A_BYLINE) : title_at],
        )
        return _leading_names(below) or _leading_names(above[::-1])[::-1]

    def values(
        self, title_at: int | None, slots: Mapping[str, str], listed: Sequence[str] = ()
    ) -> dict[str, Any]:
        """Return the fields that the title's place and the learnt slots give. `listed` has the entry's authors."""
        if title_at is None:
            return {}
        byline = self.byline(title_at)
        if not byline and (at := self.in_slot(slots.get("authors"), Kind.NAMES)) is not None:
            byline = _leading_names(self.pieces[at:])
        # A place or a journal's name can look like a person's.
        byline = [
            each for each in byline if each.is_sure or each.slot == slots.get("authors", byline[0].slot)
        ]
        # A review may credit other people under its title, and its own author further down.
        if self.names(listed) and not replace(self, pieces=byline).names(listed):
            byline = []
        below = self.pieces[title_at + 1 :]
        keywords = _value_in(below, Kind.KEYWORDS, slots.get("keywords"))
        found: dict[str, Any] = {
            "title": self.pieces[title_at].text,
            "authors": without_translations([name for piece in byline for name in piece.names]),
            "abstract": " ".join(
                each.text for each in _value_in(below, Kind.ABSTRACT, slots.get("abstract"))
            ),
            "keywords": split_keywords(", ".join(each.text for each in keywords)) if keywords else None,
        }
        head = takewhile(
            lambda each: each.kind not in (Kind.OTHER_WORKS, Kind.SOURCE), below[:_REACH_OF_THE_HEAD]
        )
        pages = (each for each in head if each.kind is Kind.PAGES)
        found["abstract"] = found["abstract"] or " ".join(each.text for each in _labelled_abstract(below))
        found["pages"] = pages_in(
            next((each.text for each in pages if each.is_sure or words.issue_in(each.text).pages), "")
        )
        near = self.pieces[max(0, title_at - _REACH_OF_A_BYLINE) : title_at] + below[:_REACH_OF_A_BYLINE]
        near += (
            each for each in below[-_LAST_PIECES:] if words.issue_in(each.text).has_numbering and not each.url
        )
        dates = [each.text for each in near if each.kind in (Kind.DATE, Kind.DETAILS)]
        # A running head above the title may name the meeting.
        heads = (each.text for each in self.pieces[:title_at][-_REACH_OF_A_BYLINE:] if not each.url)
        dates = dates or list(filter(words.SCHOLARLY.search, heads))
        found["year"] = only(words.issue_in(text).year for text in dates)
        # A page that offers a file and has a single paragraph is a summary of that file.
        paragraphs = list(filter(is_a_paragraph, below))
        if len(paragraphs) == 1 and any(words.FILE.search(each.url) for each in self.pieces):
            found["abstract"] = found["abstract"] or paragraphs[0].text
        return {name: value for name, value in found.items() if value}

    def summary_slot(self, title_at: int) -> str | None:
        """Return the slot of the first paragraph, if it is set apart from a longer text that follows."""
        paragraphs = list(filter(is_a_paragraph, self.pieces[title_at + 1 :]))
        length = sum(len(each.text) for each in paragraphs if each.slot == paragraphs[0].slot)
        return paragraphs[0].slot if 0 < length < min(_LONGEST_ABSTRACT, self.text_length / 2) else None

    def own_slot_of(self, text: str) -> str | None:
        """Return the slot of the piece that starts this text, if no other text of the page has that slot."""
        start = letters(text)[:40]
        at = next(
            (at for at, each in enumerate(self.pieces) if letters(each.text[:120]).startswith(start)), None
        )
        if at is None:
            return None
        slot, whole = self.pieces[at].slot, letters(text)
        others = (each for each in self.pieces if each.slot == slot and each.kind in (Kind.TEXT, Kind.PROSE))
        return slot if all(letters(each.text)[:40] in whole for each in others) else None


def _holds_a_long_text(entry_list: EntryList, outline: Outline) -> bool:
    pieces = (outline.pieces[at] for entry in entry_list.entries for at in entry.places)
    return sum(len(each.text) for each in pieces if each.kind is Kind.PROSE) >= _LONG_TEXT


def _leading_names(pieces: Sequence[Piece]) -> list[Piece]:
    """Return the names that come before any running text, passing over their workplaces."""
    names: list[Piece] = []
    skipped = 0
    for at, piece in enumerate(pieces):
        if piece.names and (not names or is_a_coauthor(pieces, at, pieces.index(names[0]))):
            if (
                names
                and piece.slot != names[0].slot
                and not (piece.is_sure and piece.closeness >= names[-1].closeness)
            ):
                break
            names.append(piece)
            skipped = 0
            continue
        is_workplace = piece.kind in (Kind.TEXT, Kind.PROSE) and is_affiliation(piece.text)
        ends = piece.kind in (Kind.ABSTRACT, Kind.KEYWORDS, Kind.OTHER_WORKS, Kind.SOURCE) or is_a_paragraph(
            piece
        )
        is_next_part = names and (piece.heading or (piece.is_sure and not piece.text)) and not is_workplace
        skipped += 1 if is_workplace or piece.kind is not Kind.TEXT else 2
        if ends or is_next_part or skipped > _REACH_OF_A_BYLINE:
            break
    return names


def _labelled_abstract(pieces: Sequence[Piece]) -> list[Piece]:
    """Return the text under the label "Abstract", up to where its slot ends."""
    at = next((at for at, each in enumerate(pieces) if each.kind is Kind.ABSTRACT), None)
    if at is None:
        return []
    rest = takewhile(
        lambda each: each.slot == pieces[at].slot and each.kind in (Kind.TEXT, Kind.PROSE), pieces[at + 1 :]
    )
    parts = [pieces[at], *rest]
    # The abstract has ended only if a plain paragraph follows, and not as a part of the abstract's element.
    after = pieces[at + len(parts) : at + len(parts) + 1]
    has_ended = any(
        is_a_paragraph(each) and each.closeness <= parts[0].closeness and ":" not in each.text[:30]
        for each in after
    )
    return parts if has_ended else []


def _value_in(pieces: Sequence[Piece], labelled: Kind, slot: str | None) -> list[Piece]:
    """Return the pieces in a field's slot, in the script of the first. A piece with the field's label counts too."""
    found = [each for each in pieces if each.slot == slot and each.kind in (Kind.TEXT, Kind.PROSE, labelled)]
    return [each for each in found if is_cyrillic(each.text) == is_cyrillic(found[0].text)]


class SlotVotes:
    """Counts the slots in which article pages show the values that are known for them."""

    def __init__(self) -> None:
        self._votes: Counter[tuple[str, str]] = Counter()
        self._pages: Counter[str] = Counter()

    def add(self, paper: Paper, title_at: int, known: Mapping[str, Any]) -> None:
        byline = paper.byline(title_at)
        slots = {"title": paper.pieces[title_at].slot, "authors": byline[0].slot if byline else None}
        labelled = (each.text for each in paper.pieces if each.kind is Kind.ABSTRACT)
        abstract = known.get("abstract") or next(labelled, None)
        slots["abstract"] = (abstract and paper.own_slot_of(abstract)) or paper.summary_slot(title_at)
        if keywords := known.get("keywords"):
            slots["keywords"] = paper.own_slot_of(" ".join(keywords))
        self._pages.update(slots.keys())
        self._votes.update((name, slot) for name, slot in slots.items() if slot)

    def winners(self) -> dict[str, str]:
        """Return the slot of each field on which most pages agree."""
        won = {
            name: slot for (name, slot), count in self._votes.items() if count > max(1, self._pages[name] / 2)
        }
        is_shared = won.get("abstract") == won.get("keywords")
        return {
            name: slot for name, slot in won.items() if not (is_shared and name in ("abstract", "keywords"))
        }
