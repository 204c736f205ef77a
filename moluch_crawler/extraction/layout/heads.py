"""Finds the heads of a page's entries: each title, with the names that belong to it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from operator import attrgetter
from typing import NamedTuple

from moluch_crawler.extraction.languages import is_cyrillic
from moluch_crawler.extraction.layout import words
from moluch_crawler.extraction.layout.bylines import is_affiliation
from moluch_crawler.extraction.layout.pieces import SAME_LINE, Kind, Piece
from moluch_crawler.extraction.names import has_patronymic, is_workplace

AFTER, BEFORE, UNSIGNED = 1, -1, 0
REACH = 6
"""At most this many pieces stand between a title and its authors."""
_MOST_LISTS, _LEAST_WEIGHT = 12, 0.25
LONGEST_LAST_ENTRY = 25


class Pattern(NamedTuple):
    """How the entries of a list are laid out."""

    slot: str
    """The slot of the titles."""
    side: int
    """Where the authors stand: `AFTER` the title, `BEFORE` it, or nowhere."""

    @property
    def block(self) -> str:
        """The slot without its style, which may differ between the entries of one list."""
        return self.slot.partition(" | ")[0]


@dataclass(slots=True)
class Head:
    """The indexes of an entry's title and of its names."""

    title: int
    names: list[int]
    weight: float
    pattern: Pattern

    @property
    def first(self) -> int:
        return min([self.title, *self.names])

    @property
    def last(self) -> int:
        return max([self.title, *self.names])


class HeadFinder:
    """Pairs titles with names. The pattern that fits most names takes them, and the next one is tried on the rest."""

    def __init__(self, pieces: Sequence[Piece], votes: Mapping[Pattern, float]) -> None:
        self._pieces, self._votes = pieces, votes
        self._is_taken = [False] * len(pieces)
        self._slots: defaultdict[str, list[int]] = defaultdict(list)
        texts = Counter((piece.slot, piece.text) for piece in pieces)
        self._likeness = [_likeness_to_a_title(each) / texts[each.slot, each.text] ** 0.5 for each in pieces]
        for at, (title, piece) in enumerate(pairwise(pieces), 1):
            # A translation or a subtitle may stand nearer to the names than the title does.
            if piece.closeness > title.closeness and self._likeness[at - 1] >= 1:
                self._likeness[at] *= (
                    0.2 if translates(piece, title) else 0.5 if piece.heading > title.heading > 0 else 1
                )
        self._urls_of_titles = {each.url for each in pieces if each.kind is Kind.TEXT}
        for at, likeness in enumerate(self._likeness):
            if likeness:
                self._slots[pieces[at].slot].append(at)

    def signed(self) -> Iterator[Head]:
        """Yield the heads of the lists whose entries name their authors."""
        side, lists = UNSIGNED, []
        for _ in range(_MOST_LISTS):
            sides = (AFTER, BEFORE)
            candidates = (self._signed(Pattern(slot, each)) for slot in self._slots for each in sides)
            heads = max(candidates, key=lambda heads: self._worth(heads, side), default=[])
            if not heads:
                break
            side = side or heads[0].pattern.side * (len(heads) > 1)
            lists.append(self._take(heads))
            for title in (self._pieces[head.title] for head in heads if len(heads) > 1):
                if title.kind in (Kind.DETAILS, Kind.DATE) and words.has_words_of_its_own(title.text):
                    title.kind = Kind.TEXT
            yield from heads
        # These are the entries of the same lists that name no author.
        for heads in lists:
            first = self._pieces[heads[0].title]
            rest = [at for at in self._slots[first.slot] if not self._is_taken[at]]
            is_for_titles = len(heads) > 2 and (
                first.is_prominent or first.is_sure or len(rest) < len(heads) / 3
            )
            is_for_titles &= self._pieces[heads[0].names[0]].slot != first.slot
            if len(rest) <= len(heads) or first.url:
                yield from self._take(self._unsigned(rest, heads[0].pattern, needs_a_link=not is_for_titles))

    def take(self, places: Iterable[int]) -> None:
        for at in places:
            self._is_taken[at] = True

    def unsigned(self) -> Iterator[Head]:
        """Yield the heads of the lists that have only titles with links."""
        for slot, places in sorted(
            self._slots.items(), key=lambda item: -sum(self._likeness[at] for at in item[1])
        ):
            yield from self._take(self._unsigned(places, Pattern(slot, UNSIGNED), needs_a_link=True))

    def _worth(self, heads: Sequence[Head], side: int) -> float:
        if not heads:
            return 0
        pattern = heads[0].pattern
        own, other = (
            self._votes.get(pattern._replace(side=each), 0) for each in (pattern.side, -pattern.side)
        )
        support = 1 + 0.5 * (own - other) / (own + other + 3)
        return sum(head.weight**1.5 for head in heads) * support * (0.6 if side == -pattern.side else 1)

    def _signed(self, pattern: Pattern) -> list[Head]:
        """Return the free titles of the slot that have free names on the pattern's side."""
        places = (at for at in self._slots[pattern.slot] if not self._is_taken[at])
        heads = list(filter(None, (self._with_names(at, pattern) for at in places)))
        # Of two titles that reach the same names, the likelier one keeps them.
        best = {head.names[0]: head for head in sorted(heads, key=attrgetter("weight"))}
        heads = [head for head in heads if best[head.names[0]] is head]
        # In a slot that holds both, a name can pass for the title of the next one.
        claimed = {at for head in heads for at in head.names}
        heads = [head for head in heads if head.title not in claimed]
        # A section's heading can pass for a name too, but it is not in the slot of the other names.
        slots = Counter(self._pieces[at].slot for head in heads for at in head.names)
        for head in heads if len(heads) > 2 else ():
            people = ((at, self._pieces[at]) for at in head.names)
            level = self._pieces[head.first].closeness
            head.names = [
                at
                for at, each in people
                if each.is_sure or slots[each.slot] > len(heads) / 4 or (each.closeness >= level + 1)
            ]
        return [head for head in heads if head.names]

    def _with_names(self, title: int, pattern: Pattern) -> Head | None:
        pieces, step = self._pieces, pattern.side
        names: list[int] = []
        weight, bond, skipped, at = self._likeness[title], SAME_LINE, 0, title + step
        loosest = outer = SAME_LINE
        while 0 <= at < len(pieces) and skipped <= REACH:
            piece = pieces[at]
            loosest = min(loosest, pieces[max(at, at - step)].closeness)
            is_next_title = piece.slot == pattern.slot and self._likeness[at] >= 0.5 and not piece.names
            if self._is_taken[at] or piece.in_frame != pieces[title].in_frame or is_next_title:
                break
            if names and piece.kind is Kind.LINK and words.FILE.search(piece.url):
                break
            if piece.names and names and not is_a_coauthor(pieces, at, names[0]):
                skipped += 1
            elif piece.names and (piece.slot != pieces[title].slot or not pieces[title].names):
                is_apart = names and (
                    loosest < bond or (piece.slot != pieces[names[0]].slot and not piece.is_sure)
                )
                if is_apart and not (
                    bond == SAME_LINE and piece.slot == pieces[names[0]].slot and not skipped
                ):
                    break
                bond, skipped = loosest, 0
                names.append(at)
            elif piece.kind in (Kind.PROSE, Kind.ABSTRACT, Kind.KEYWORDS, Kind.OTHER_WORKS):
                if names or step == BEFORE or piece.kind is Kind.OTHER_WORKS:
                    break
                weight *= 0.6
                skipped += 1
            elif piece.kind is Kind.TEXT and not is_affiliation(piece.text):
                if names and (self._likeness[at] > 1 or loosest < bond):
                    break
                weight *= 1 if names else 0.8 if self._likeness[at] < self._likeness[title] else 0.4
                skipped += 2
            else:
                skipped += 1
            at += step
        if not names:
            return None
        # The names belong to this title if they are closer to it than to the next one on their other side.
        at = names[-1] + step
        while 0 <= at < len(pieces) and abs(at - names[-1]) < LONGEST_LAST_ENTRY:
            outer = min(outer, pieces[max(at, at - step)].closeness)
            if pieces[at].slot == pattern.slot and self._likeness[at] >= 0.5 and not pieces[at].names:
                break
            at += step
        else:
            outer = min(outer, bond)
        weight *= 1.5 if bond > outer else 1 if bond == outer else 0.3
        # A card may be one link, with the names inside it.
        if (url := pieces[names[0]].url) and url in self._urls_of_titles:
            weight *= 2 if url == pieces[title].url else 0.1
        weight *= 1 if pieces[names[0]].is_sure else 0.8 if not pieces[names[0]].is_prominent else 0.5
        return Head(title, sorted(names), weight, pattern) if weight > _LEAST_WEIGHT else None

    def _unsigned(self, places: Sequence[int], pattern: Pattern, *, needs_a_link: bool) -> list[Head]:
        """Return the free titles among these. In a slot that holds other text too, a title needs a link or pages."""
        heads = []
        for at in places:
            piece = self._pieces[at]
            is_an_issue = piece.kind is Kind.DETAILS and not words.has_words_of_its_own(piece.text)
            if self._is_taken[at] or piece.kind is Kind.PROSE or is_an_issue or self._likeness[at] < 0.25:
                continue
            if piece.url or not needs_a_link or self._has_a_link_after(at):
                heads.append(Head(at, [], 0, pattern))
        return heads

    def _has_a_link_after(self, title: int) -> bool:
        for at in range(title + 1, min(title + REACH, len(self._pieces))):
            piece = self._pieces[at]
            if self._is_taken[at] or (
                piece.kind is Kind.TEXT and (piece.url or piece.slot == self._pieces[title].slot)
            ):
                return False
            if piece.closeness < self._pieces[title].closeness and not self._pieces[title].is_prominent:
                return False
            if (piece.kind is Kind.LINK and piece.url) or piece.kind is Kind.PAGES:
                return True
        return False

    def _take(self, heads: list[Head]) -> list[Head]:
        """Mark the heads as taken, and with each one the pieces that are bound to it as tightly as its parts are."""
        pieces = self._pieces
        for head in heads:
            self._is_taken[head.first : head.last + 1] = [True] * (head.last + 1 - head.first)
        for head, following in zip_longest(heads, heads[1:]):
            gaps = (
                [each.closeness for each in pieces[head.last + 1 : following.first + 1]] if following else []
            )
            level = min(gaps, default=pieces[head.first].closeness)
            for at in range(head.last + 1, len(pieces)):
                if (
                    self._is_taken[at]
                    or pieces[at].closeness <= level
                    or (pieces[at].names and not head.names)
                ):
                    break
                if pieces[at].names or (pieces[at].url and pieces[at].kind is Kind.TEXT and len(heads) == 1):
                    break
                self._is_taken[at] = True
        return heads


def translates(piece: Piece, title: Piece) -> bool:
    """Return whether the piece can be the English version of a Cyrillic title."""
    is_alike = piece.kind is Kind.TEXT and len(title.text) / 2 < len(piece.text) < 2 * len(title.text)
    is_latin = piece.text.replace("–", "").replace("’", "").isascii()
    return is_alike and is_latin and is_cyrillic(title.text) and not is_affiliation(piece.text)


def is_a_coauthor(pieces: Sequence[Piece], at: int, first_at: int) -> bool:
    """Return whether further names are people too, and not a town, an acronym or a heading that looks like one."""
    piece, first = pieces[at], pieces[first_at]
    if piece.is_sure:
        return True
    if first.is_sure and is_cyrillic(first.text) and not has_patronymic(piece.text):
        return False

    def form(name: str) -> tuple[bool, bool]:
        return "," in name, bool(re.search(r"\b[A-ZА-Я]{3}", name))

    before, after = pieces[at - 1], pieces[at + 1 : at + 2]
    is_an_address = _is_a_workplace(before) and not (
        after and _is_a_workplace(after[0]) and "@" not in after[0].text
    )
    return form(piece.names[0]) == form(first.names[0]) and not (is_an_address and piece.continues_its_block)


def _is_a_workplace(piece: Piece) -> bool:
    return (
        not piece.names
        and piece.closeness != SAME_LINE
        and (is_workplace(piece.text) or is_affiliation(piece.text))
    )


def _likeness_to_a_title(piece: Piece) -> float:
    by_kind = {Kind.TEXT: 1, Kind.PROSE: 0.1, Kind.DETAILS: 0.15, Kind.NAMES: 0 if piece.is_sure else 0.25}
    is_dated_title = piece.kind in (Kind.DETAILS, Kind.DATE) and words.has_words_of_its_own(piece.text)
    if (
        not (likeness := 0.7 if is_dated_title else by_kind.get(piece.kind, 0))
        or len(piece.text) < 3
        or words.SECTION.match(piece.text)
    ):
        return 0
    stands_out = bool(piece.url) + piece.is_prominent + 2 * piece.is_sure + 0.3 * piece.text.isupper()
    if not (stands_out or is_dated_title or piece.kind is Kind.TEXT):
        return 0
    likeness *= min(len(piece.text.split()), 4) / 4 + 0.5 * stands_out
    if not stands_out:
        likeness *= (
            0.3 if is_affiliation(piece.text) or piece.text[0].islower() or piece.text[-1] == ":" else 1
        )
        likeness *= 0.8 if piece.text[-1] == "." else 1
    return likeness
