"""Finds a site's template in a sample of its pages: what is boilerplate, and which slots hold names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from itertools import chain, zip_longest

from moluch_crawler.extraction.layout import words
from moluch_crawler.extraction.layout.bylines import BY, is_affiliation, names_in
from moluch_crawler.extraction.layout.pieces import (
    NAMES_FIRST,
    NAMES_LAST,
    ONLY_NAMES,
    SAME_LINE,
    Form,
    Kind,
    Piece,
    Reading,
)
from moluch_crawler.extraction.layout.readings import read_as
from moluch_crawler.extraction.names import is_workplace
from moluch_crawler.extraction.rules import only

SAMPLE = 300
"""The template is learnt from this many pages, so that its memory does not grow with the site."""
_MOST_PIECES_OF_A_PAGE = 2_000
_MOST_TARGETS, _BANNER = 8, 15
_FEWEST_REPEATS, _REPEATED_SHARE = 5, 0.4
_LOWER_CASE_WORD = re.compile(r"(?<= )[a-zа-яё]{3,20}(?=[ ,.])")
_WORD = re.compile(r"[^\W\d_]{3,}")
_CELL = re.compile(r".*\bt([dh])[^ :]*:(\w+)")
_WORKPLACE: Form = (Kind.OTHER,)
_ANY_NAMES, _CAPITALS = "names", (Kind.NAMES, Kind.NAMES)
"""Names in capitals are counted as a form of a slot that all names share."""


class _Forms:
    """Counts, for each slot, the lines that hold names, a text, or both in either order."""

    def __init__(self) -> None:
        self._lines: Counter[str] = Counter()
        self._forms: Counter[tuple[str, Form]] = Counter()
        self._cuts: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, readings: Sequence[Reading]) -> None:
        for reading in readings:
            if found := _form_of(reading):
                for slot in (found[0], _look_of(reading)):
                    self._lines[slot] += 1
                    self._forms[slot, found[1]] += 1
            for people in (each for each in reading.pieces if each.names):
                self._cuts[_look_of(reading)][people.cut] += 1
                self._lines[_ANY_NAMES] += 1
                self._forms[_ANY_NAMES, _CAPITALS] += people.text.isupper()

    def usual_cut(self, look: str) -> str:
        """Return how most lines with this look set their names apart from their title."""
        cuts = self._cuts.get(look, Counter())
        return next((cut for cut, count in cuts.items() if count >= max(3, 0.6 * cuts.total())), "")

    def share(self, slot: str, form: Form, fewest: int) -> float | None:
        """Return the share of the slot's lines that have this form, or None if it has too few lines to tell."""
        return self._forms[slot, form] / self._lines[slot] if self._lines[slot] >= fewest else None


class Template:
    """What the pages of a site have in common."""

    def __init__(self) -> None:
        self.pages = self._scholarly_pages = self._institutional_pages = 0
        self._starts_as_scholarly = self.speaks_of_publishing = False
        self._title_parts: Counter[str] = Counter()
        self._repeats: Counter[int] = Counter()
        self._common_words: set[str] = set()
        self._forms = _Forms()
        self._targets: defaultdict[str, set[str]] = defaultdict(set)
        """A few of the URLs to which links with each short text lead."""
        self._names: Counter[str] = Counter()
        """How many pages have each word in their window title or in a heading."""

    def add(self, readings: Sequence[Reading], window_title: str) -> None:
        """Learn from one page of the sample."""
        self.pages += 1
        readings = readings[:_MOST_PIECES_OF_A_PAGE]
        pieces = [piece for each in readings for piece in each.without_names]
        self._forms.add([each for each in readings if not self._is_repeated(each, at_least=2)])
        self._repeats.update({_identity_of(each) for each in readings if each.pieces})
        for piece in pieces:
            if (
                piece.url
                and len(piece.text.split()) < 4
                and len(targets := self._targets[piece.text]) < _MOST_TARGETS
            ):
                targets.add(piece.url)
        banner = " ".join([window_title, *(piece.text for piece in pieces[:_BANNER] if piece.is_prominent)])
        people = (
            piece for each in readings[:_BANNER] for piece in each.pieces if piece.names and piece.is_sure
        )
        surnames = {word for piece in people for word in _WORD.findall(piece.text.lower())}
        self._names.update(
            {*_WORD.findall(banner.lower())} - surnames | {*_WORD.findall(window_title.lower())}
        )
        is_scholarly = bool(words.SCHOLARLY.search(banner)) or any("ISSN" in each.text for each in pieces)
        self._scholarly_pages += is_scholarly
        self._starts_as_scholarly |= is_scholarly and self.pages == 1
        if not self.speaks_of_publishing:
            self.speaks_of_publishing = _speaks_of_publishing(pieces, is_the_start_page=self.pages == 1)
        self._title_parts.update({*words.BETWEEN_PARTS_OF_A_TITLE.split(window_title)})
        self._institutional_pages += bool(words.INSTITUTION.search(banner))
        self._common_words.update(
            word for piece in pieces for word in _LOWER_CASE_WORD.findall(piece.text[:2000])
        )

    @property
    def is_scholarly(self) -> bool:
        """Whether the first page, or a third of them, show an ISSN or are headed as a journal's or a conference's."""
        return self._starts_as_scholarly or 3 * self._scholarly_pages >= self.pages

    @property
    def is_institutional(self) -> bool:
        """Whether a third of the pages are headed as those of a department, a library or the like are."""
        return 3 * self._institutional_pages >= self.pages

    @cached_property
    def journal(self) -> str | None:
        """The journal's name, if the window titles of most pages have just one that sounds like a journal's."""
        repeated = (part for part, count in self._title_parts.items() if count >= max(3, 0.7 * self.pages))
        return only(part for part in repeated if words.JOURNAL.match(part) and not re.search(r"\d", part))

    @cached_property
    def _own_words(self) -> list[str]:
        return [
            word for word, count in self._names.items() if count >= max(min(self.pages, 3), self.pages / 4)
        ]

    def is_named(self, journal: str) -> bool:
        """Return whether many pages are headed by this journal's name, of which a citation may shorten each word."""
        own, cited = self._own_words, _WORD.findall(journal.lower())
        initials = "".join(word[0] for word in cited if word not in ("the", "and", "for"))
        known = sum(any(each.startswith(word[:4]) for each in own) for word in cited)
        return 2 * known > len(cited) or initials in own

    def pieces(self, readings: Sequence[Reading]) -> list[Piece]:
        """Return a page's pieces, with each doubt settled by the other lines in the same slot."""
        own = _Forms()
        own.add([each for each in readings if not self._is_boilerplate(each)])
        lines, settled = [], [each._replace(pieces=self._settled(each, own)) for each in readings]
        for at, reading in enumerate(readings):
            is_a_title = _has_its_byline_apart(settled, at)
            lines.append(list(map(copy, reading.without_names if is_a_title else settled[at].pieces)))
            if self._is_boilerplate(reading):
                # Each article's page may repeat its issue's contents, which are then a menu but still a list.
                is_an_entry = any(each.is_sure and each.names for each in lines[-1]) and any(
                    each.url and each.kind is Kind.TEXT for each in lines[-1]
                )
                for piece in lines[-1]:
                    piece.is_boilerplate, piece.in_frame = not is_an_entry, piece.in_frame or is_an_entry
        # A line may give no piece, and still open a block.
        loosest = SAME_LINE
        for line, reading in zip(lines, readings, strict=True):
            loosest = min(loosest, line[0].closeness if line else reading.line.closeness)
            if line:
                line[0].closeness, loosest = loosest, SAME_LINE
        pieces = list(chain.from_iterable(lines))
        self._mark_labels(pieces)
        for label, value in _labels_with_values(pieces):
            _apply_label(label, value)
        for piece in pieces:
            if _is_a_label(piece) or (piece.is_sure and piece.kind is Kind.NAMES and not piece.names):
                piece.kind = Kind.OTHER
        unmasked = _unmask_titles([piece for piece in pieces if not piece.is_boilerplate])
        # A title that was split at what looked like names becomes whole again.
        for line, reading in zip(lines, readings, strict=True):
            if len(line) > len(reading.without_names) and not unmasked.isdisjoint(line):
                line[:] = map(copy, reading.without_names)
        return list(chain.from_iterable(lines))

    def _mark_labels(self, pieces: Sequence[Piece]) -> None:
        """Find links such as "Read more" in any language: one text that leads to many pages."""
        links = [
            each for each in pieces if each.url and each.kind in (Kind.TEXT, Kind.NAMES) and not each.is_sure
        ]
        in_slot = Counter(each.slot for each in links)
        alike = Counter((each.slot, each.text) for each in links)
        for link in links:
            targets = len(self._targets.get(link.text, ()))
            fills_its_slot = alike[link.slot, link.text] == in_slot[link.slot] > 1
            if not link.heading and (targets == _MOST_TARGETS or (targets > 1 and fills_its_slot)):
                link.kind, link.names = Kind.LINK, []

    def _is_boilerplate(self, reading: Reading) -> bool:
        # A menu may be on few of the pages, as when older issues have kept an older template.
        is_a_menu = all(each.url and len(self._targets.get(each.text, ())) == 1 for each in reading.pieces)
        if is_a_menu and all(each.kind is Kind.TEXT for each in reading.pieces):
            return self._is_repeated(reading, _FEWEST_REPEATS)
        # On a small site, the line with one issue's number may stand on most pages.
        is_an_issue = any(not each.url and words.is_an_issue(each.text) for each in reading.pieces)
        share = _REPEATED_SHARE * (1 + is_an_issue)
        return self._is_repeated(reading, max(_FEWEST_REPEATS, share * self.pages))

    def _is_repeated(self, reading: Reading, at_least: float) -> bool:
        return bool(reading.pieces) and self._repeats[_identity_of(reading)] >= at_least

    def _as_usual(self, reading: Reading, slot: str, form: Form, look: str, own: _Forms) -> list[Piece]:
        """Return a line's pieces as most lines with its look are split, if it differs and can be read in that way."""
        is_among_bylines = (own.share(look, ONLY_NAMES, 3) or own.share(slot, ONLY_NAMES, 3) or 0) > 0.5
        if form == NAMES_FIRST and is_among_bylines and (whole := _as_byline(reading)):
            return whole
        cut = own.usual_cut(look) or self._forms.usual_cut(look)
        is_cut_so = not cut or any(piece.cut == cut for piece in reading.pieces)
        for usual in (NAMES_FIRST, NAMES_LAST):
            share = own.share(look, usual, 3) or self._forms.share(look, usual, 4) or 0
            if share > 0.5 and not (form == usual and is_cut_so):
                again = reading._replace(pieces=read_as(reading.line, usual, cut))
                if (split := _form_of(again)) and split[1] == usual:
                    return again.pieces
        return []

    def _settled(self, reading: Reading, own: _Forms) -> list[Piece]:
        """Return a line's pieces, with the other lines in its slot deciding whether it has names."""
        (slot, form), look = _form_of(reading) or ("", ()), _look_of(reading)
        if usual := self._as_usual(reading, slot, form, look, own):
            return usual
        if not form:
            return reading.pieces

        def shares(form: Form) -> list[float]:
            known = own.share(slot, form, 3), self._forms.share(slot, form, 4), own.share(look, form, 3)
            return [each for each in known if each is not None]

        if people := next((piece for piece in reading.pieces if piece.names), None):
            if reading.line.text.isupper() and not self._has_names_in_capitals(slot, form, own):
                return reading.without_names
            # The names may have a style that other lines give only to names.
            of_style = [own.share(people.slot, ONLY_NAMES, 3) or 0] if people.slot != slot else []
            share = max(of_form + of_style) if (of_form := shares(form)) else None
            is_kept = self._has_names(people, share, is_alone=form == ONLY_NAMES)
            links = (each.url for each in reading.pieces if each.kind is Kind.TEXT and each.url != people.url)
            is_kept |= people.is_sure and any(links)
            return reading.pieces if is_kept else reading.without_names
        pieces = list(map(copy, reading.pieces))
        text = next(piece for piece in pieces if piece.kind is Kind.TEXT)
        if text.is_sure:
            return pieces
        if min(shares(ONLY_NAMES), default=0) >= 0.7 and (names := names_in(text.text, is_expected=True)):
            text.kind, text.names = Kind.NAMES, names
        elif max(shares(_WORKPLACE), default=0) >= 0.6 and not (text.url or text.is_prominent):
            text.kind = Kind.OTHER
        return pieces

    def _has_names_in_capitals(self, slot: str, form: Form, own: _Forms) -> bool:
        """Return whether a line in capitals may have names. A title such as «ИДЕИ К. Д. УШИНСКОГО» reads as one."""
        in_capitals = own.share(_ANY_NAMES, _CAPITALS, 4) or self._forms.share(_ANY_NAMES, _CAPITALS, 4)
        return (in_capitals or 1) >= 0.3 or (self._forms.share(slot, form, 4) or 0) >= 0.8

    def _has_names(self, people: Piece, share: float | None, *, is_alone: bool) -> bool:
        """Return whether a piece is names. `share` says how many lines of its slot are split in the same way."""
        if self.pages >= _FEWEST_REPEATS and len(people.names) == 1 and self.is_named(people.text):
            return False
        if people.is_sure:
            return is_alone or share is None or share >= 0.2
        if is_alone and words.FILE.search(people.url) and (share or 0) < 0.5:
            return False
        if any(map(self._is_made_of_common_words, people.names)):
            return share is not None and share >= 0.7
        return share is None or share >= (0.15 if is_alone else 0.25)

    def _is_made_of_common_words(self, name: str) -> bool:
        """Return whether the site also writes most words of the name in lower case, as it would those of a title."""
        found = [word.lower() for word in _WORD.findall(name) if not word.islower()]
        return 2 * sum(word in self._common_words for word in found) >= len(found) > 0


def _speaks_of_publishing(pieces: Sequence[Piece], *, is_the_start_page: bool) -> bool:
    """Return whether a link or a heading speaks of publishing. On the start page, any text may."""
    texts = (each.text for each in pieces if each.url or each.is_prominent or is_the_start_page)
    return any(
        words.PUBLISHING.search(part) or (is_the_start_page and words.SERIAL.search(part))
        for text in texts
        for part in text.split(" | ")
    )


def _identity_of(reading: Reading) -> int:
    # A menu marks its current item with a class or a style, so only the innermost tag counts.
    pieces = reading.without_names
    tag = re.split(r"[. :]", pieces[0].slot.rpartition(" > ")[2])[0] if pieces else ""
    depth = pieces[0].slot.partition(" > ")[0] if pieces else ""
    return hash(
        (
            tag,
            depth,
            reading.line.in_frame,
            *(piece.url if piece.kind is Kind.LINK and piece.url else piece.text for piece in pieces),
        )
    )


def _form_of(reading: Reading) -> tuple[str, Form] | None:
    """Return the slot of a line that has names or a text, and the kinds of those pieces."""
    pieces = [piece for piece in reading.pieces if piece.kind is Kind.TEXT or piece.names]
    if not pieces:
        return None
    form = tuple(piece.kind for piece in pieces)
    text = pieces[0].text
    is_a_workplace = form == (Kind.TEXT,) and (is_affiliation(text) or (is_workplace(text) and "," in text))
    return pieces[0].slot, _WORKPLACE if is_a_workplace else form


def _look_of(reading: Reading) -> str:
    """Return the slot and the first styles of a line, which do not depend on how it is split."""
    return f"{reading.line.slot} {[*dict.fromkeys(span.style for span in reading.line.spans)][:2]}"


def _as_byline(reading: Reading) -> list[Piece]:
    """Read a line as names alone. A text in a style of its own after them is then their workplace."""
    whole = read_as(reading.line, ONLY_NAMES)
    if any(each.names for each in whole):
        return whole
    if len({each.slot for each in reading.pieces}) == 1 or any(each.url for each in reading.pieces):
        return []
    return [replace(each, kind=Kind.OTHER) if each.kind is Kind.TEXT else each for each in reading.pieces]


def _has_its_byline_apart(readings: Sequence[Reading], at: int) -> bool:
    """Return whether a line of names and a title has its authors on the next line. Its names are then the title's."""

    def form(near: int) -> Form:
        found = _form_of(readings[near]) if 0 <= near < len(readings) else None
        return found[1] if found else ()

    def closeness(near: int) -> float:
        return readings[near].pieces[0].closeness if near < len(readings) and readings[near].pieces else 0

    if len(form(at)) < 2 or any("author" in piece.style for piece in readings[at].pieces):
        return False
    is_under = form(at - 1) == ONLY_NAMES and closeness(at) > closeness(at - 1)
    is_above = form(at + 1) == ONLY_NAMES and closeness(at + 1) > closeness(at)
    # A long list of names may run on into the line of the title.
    slots = {found[0] for found in map(_form_of, readings[max(0, at - 1) : at + 1]) if found}
    has_one_style = len(slots) == 1 and form(at)[0] is Kind.NAMES
    return (is_under and not has_one_style) or (is_above and closeness(at + 1) > closeness(at + 2))


def _unmask_titles(pieces: Sequence[Piece]) -> set[Piece]:
    """Turn into text what only looks like names, as the real ones stand beside it. Return those pieces."""
    kinds = Counter((piece.slot, piece.kind) for piece in pieces)

    def is_for_names(slot: str) -> bool:
        return kinds[slot, Kind.NAMES] > kinds[slot, Kind.TEXT]

    unmasked = set()
    for at, piece in enumerate(pieces):
        if not piece.names or piece.is_sure or is_workplace(piece.text.partition(",")[2]):
            continue
        is_credited = any(each.names and BY.match(each.text) for each in pieces[at + 1 : at + 2])
        near = (each for each in pieces[max(0, at - 2) : at + 3] if each.names and each.slot != piece.slot)
        has_a_byline = any(not each.heading and (piece.heading or is_for_names(each.slot)) for each in near)
        of_its_link = [
            each
            for each in pieces[max(0, at - 1) : at + 2]
            if (each.url, each.slot) == (piece.url, piece.slot)
        ]
        is_a_wrapped_link = piece.url and len(of_its_link) > 1
        is_a_linked_title = piece.url and kinds[piece.slot, Kind.TEXT] >= 2 * kinds[piece.slot, Kind.NAMES]
        if (
            is_credited
            or is_a_linked_title
            or (has_a_byline and (piece.heading or is_a_wrapped_link or not is_for_names(piece.slot)))
        ):
            piece.kind, piece.names = Kind.TEXT, []
            unmasked.add(piece)
    return unmasked


def _is_a_label(piece: Piece) -> bool:
    return piece.is_sure and not piece.text


def _labels_with_values(pieces: Sequence[Piece]) -> Iterator[tuple[Kind, Piece]]:
    """Pair each label that stands alone with the piece after it, or with its column if it is in a row of headers."""
    cells = [found.groups() if (found := _CELL.match(each.slot)) else ("", "") for each in pieces]
    columns: dict[str, Kind] = {}
    for at, (piece, after) in enumerate(zip_longest(pieces, pieces[1:])):
        tag, column = cells[at]
        near = range(max(0, at - 1), min(at + 2, len(pieces)))
        is_a_header = (
            sum(cells[each][0] == "h" or _is_a_label(pieces[each]) for each in near if cells[each][0]) > 1
        )
        is_a_header &= tag == "h" or (bool(tag) and _is_a_label(piece))
        if not tag or (is_a_header and column == "0"):
            columns.clear()
        if _is_a_label(piece) and is_a_header:
            columns[column] = piece.kind
        elif _is_a_label(piece) and after:
            yield piece.kind, after
        elif columns.get(column) is Kind.OTHER and tag == "d":
            yield Kind.OTHER, piece


def _apply_label(label: Kind, value: Piece) -> None:
    """Give a label's kind to a piece, if that can be its value."""
    if value.kind not in (Kind.TEXT, Kind.PROSE, Kind.NAMES) or not value.text or value.is_boilerplate:
        return
    if label is Kind.NAMES:
        names = value.names or names_in(value.text, is_expected=not value.url)
        value.kind, value.names = (Kind.NAMES, names) if names else (value.kind, [])
        value.is_sure = bool(names)
    elif _can_follow(label, value):
        value.kind, value.names, value.is_sure = label, [], True


def _can_follow(label: Kind, value: Piece) -> bool:
    # A button that opens an abstract may be followed by the next entry's title.
    if label is Kind.ABSTRACT:
        return value.kind is Kind.PROSE or (
            len(value.text) > 10 and value.text.endswith(".") and _is_plain(value)
        )
    if label is Kind.PAGES:
        return len(value.text.split()) < 4
    if label is Kind.KEYWORDS:
        return not value.is_prominent
    return "author" not in value.style and (label is Kind.TEXT or _is_plain(value))


def _is_plain(piece: Piece) -> bool:
    return not (piece.is_prominent or piece.url)
