"""Cuts a page's pieces into entries, by the slots in which titles and names repeat."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median_high
from typing import Any

from moluch_crawler.extraction.identifiers import doi_in, udc_in
from moluch_crawler.extraction.labels import split_keywords
from moluch_crawler.extraction.languages import is_cyrillic
from moluch_crawler.extraction.layout import words
from moluch_crawler.extraction.layout.bylines import is_affiliation, names_in, without_translations
from moluch_crawler.extraction.layout.heads import (
    AFTER,
    LONGEST_LAST_ENTRY,
    REACH,
    Head,
    HeadFinder,
    Pattern,
    translates,
)
from moluch_crawler.extraction.layout.pieces import SAME_LINE, Kind, Piece
from moluch_crawler.extraction.names import AND_OTHERS, without_full_stop
from moluch_crawler.extraction.publication import PublicationDetails, read_details

Issue = dict[str, Any]
"""This holds those of a record's `ISSUE_FIELDS` that are known."""
ISSUE_FIELDS = ("year", "volume", "number", "issue")
_SHORTEST_ABSTRACT = 120
_LEADING = (Kind.UDC, Kind.DOI, Kind.PAGES, Kind.NUMBER, Kind.LINK, Kind.TIME, Kind.DATE)
_CUT_SHORT = re.compile(r"(?:\.\.\.|…)\W{0,2}$")
_MEDIUM_OR_BADGE = re.compile(
    r" [(\[](?:текст|электронный ресурс|oral|spotlight|poster)[)\]]\.?$| [★🏅🏆⭐].*", re.I
)
_CODE = re.compile(r"^[A-Z]{1,6}-?\d[\d.-]{0,8}(?::| [-–—])? ")
_LONE_QUOTE = re.compile(r"^([^“”]+?)[,.]?”[,.]?$")
_QUOTED = re.compile(r"[“\"«]([^“”\"«»]+?)[,.]?[”\"»][,.]?|[‘'](.+?)[,.]?[’'][,.]?")


SELECTED = Pattern("the selectors file", AFTER)


@dataclass(slots=True, eq=False)
class Entry:
    """One item of a list, with the values that it shows under the names of a record's fields."""

    fields: dict[str, Any]
    urls: list[str] = field(default_factory=list)
    """The links that may lead to its own page, the likeliest first."""
    file: str = ""
    kinds: frozenset[Kind] = frozenset()
    """The kinds of its pieces."""
    cites_a_book: bool = False
    weight: float = 0
    """How well its title and its names fit together. A plain title with its authors has 1."""
    start: int = 0
    end: int = 0
    """Its pieces are those from `start` up to `end`."""
    is_linked_by_title: bool = False
    title_at: int = 0
    omits_authors: bool = False
    """Whether its names end with "et al."."""

    @property
    def title(self) -> str:
        return str(self.fields["title"])

    @property
    def authors(self) -> list[str]:
        return list(self.fields.get("authors", ()))

    @property
    def issue(self) -> Issue:
        return {name: self.fields[name] for name in ISSUE_FIELDS if name in self.fields}

    @property
    def is_paperwork(self) -> bool:
        """Whether it is a cover, a form, an unsigned preface or the like. A signed article may be about those."""
        if not (self.authors or self.urls) and words.PREFACE.fullmatch(self.title):
            return True
        found = words.PAPERWORK.search(self.title)
        return found is not None and not (self.authors and len(self.title.replace(found[0], "").split()) > 1)

    @property
    def places(self) -> range:
        return range(self.start, self.end)


@dataclass(slots=True, eq=False)
class EntryList:
    """The entries of a page that have one pattern."""

    pattern: Pattern
    entries: list[Entry]
    in_frame: bool = False
    heading: str = ""
    """The heading above it, if that suggests something other than the journal's articles."""
    is_of_other_works: bool = False
    """Whether that heading is of references or of related articles."""
    contents_heading: str = ""
    """The heading above it, if that is one such as "Accepted Papers" or "March 2018"."""

    @property
    def is_of_works(self) -> bool:
        """Whether most entries have a title of several words, and a link or an author."""
        works = sum(
            len(each.title.split()) > 2
            and not is_affiliation(each.title)
            and bool(each.urls or each.file or each.weight > 0.6 or "pages" in each.fields)
            for each in self.entries
        )
        return 2 * works > len(self.entries)


_Extent = tuple[Head, int, int]


def own_pieces(pieces: Sequence[Piece]) -> list[Piece]:
    """Return the pieces that are not boilerplate, with each title that was typed on several lines as one."""
    kept: list[Piece] = []
    loosest = SAME_LINE
    for piece in pieces:
        loosest = min(loosest, piece.closeness)
        heads_others = piece.kind is Kind.OTHER_WORKS or (
            piece.heading and words.OTHER_WORKS.match(piece.text)
        )
        if piece.is_boilerplate and (not heads_others or piece.in_frame or piece.url):
            continue
        piece.closeness, loosest = loosest, SAME_LINE
        if kept and _runs_on(kept[-1], piece):
            kept[-1].kind, kept[-1].names = Kind.TEXT, []
            kept[-1].text += f"{kept[-1].mark} {piece.text}"
            kept[-1].mark = piece.mark
        else:
            kept.append(piece)
    return kept


def _runs_on(first: Piece, second: Piece) -> bool:
    if (first.slot, first.url) != (second.slot, second.url) or not second.continues_its_block:
        return False
    if any(each.kind is not Kind.TEXT and (each.is_sure or not each.names) for each in (first, second)):
        return False
    if is_cyrillic(first.text) != is_cyrillic(second.text) or (first.names and second.names):
        return False
    is_open = bool(re.search(r"\b(?:of|and|in|for|the|on|и|в|на|для)$", first.text, re.I))
    is_open |= bool(first.url) and first.mark == ":"
    is_one_style = bool(first.url) or first.is_prominent or (first.text.isupper() and second.text.isupper())
    return is_open or (not first.names and (second.text[0].islower() or (is_one_style and not second.names)))


def cut(pieces: Sequence[Piece], votes: Mapping[Pattern, float]) -> list[EntryList]:
    """Return the lists on a page. `votes` says how well each pattern has fitted the site's other pages."""
    finder = HeadFinder(pieces, votes)
    signed = list(_extents(pieces, sorted(finder.signed(), key=lambda head: head.title)))
    finder.take(at for _, start, end in signed for at in range(start, end))
    unsigned = list(_extents(pieces, sorted(finder.unsigned(), key=lambda head: head.title), signed))
    by_pattern: defaultdict[Pattern, list[Entry]] = defaultdict(list)
    before = None
    for head, start, end in (*signed, *unsigned):
        entry = _entry(pieces, head, start, end)
        if not (before and before.end == start and _add_translation(before, entry)):
            by_pattern[head.pattern].append(before := entry)
        elif (between := _abstract_in(pieces[start : head.first])) and is_cyrillic(between):
            before.fields.setdefault("abstract", between)
    for entries in by_pattern.values():
        _add_first_pages(pieces, entries)
        _remove_codes(entries)
    return _lists_of(pieces, by_pattern)


def _add_first_pages(pieces: Sequence[Piece], entries: Sequence[Entry]) -> None:
    """Take the bare numbers that end the entries for their first pages, if they grow as pages do."""
    ends = (
        [each for each in pieces[entry.start : entry.end] if each.kind is not Kind.LINK][-1:]
        for entry in entries
    )
    numbers = [
        int(each.text) for end in ends for each in end if each.kind is Kind.NUMBER and each.text.isdecimal()
    ]
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    if len(numbers) == len(entries) and mostly_grow(numbers) and median_high(steps) > 2:
        for entry, number in zip(entries, numbers, strict=True):
            entry.fields.setdefault("pages", str(number))


def _remove_codes(entries: Sequence[Entry]) -> None:
    """Remove a code such as "A12: " from the titles, if nearly all have one of their own. "COVID-19: " is no code."""
    codes = {found[0] for each in entries if (found := _CODE.match(each.title))}
    for entry in entries if len(codes) > max(1, 0.7 * len(entries)) else ():
        entry.fields["title"] = _CODE.sub("", entry.title)


def mostly_grow(numbers: Sequence[int]) -> bool:
    """Return whether several numbers grow as first pages do, which may start again with a new issue."""
    rises = [earlier < later for earlier, later in pairwise(numbers)]
    return len(rises) > 1 and 4 * sum(rises) >= 3 * len(rises)


def _lists_of(pieces: Sequence[Piece], by_pattern: Mapping[Pattern, Sequence[Entry]]) -> list[EntryList]:
    """Return a list for each pattern, and a separate one for its entries under a heading such as "References"."""
    lists: dict[tuple[Pattern, bool, str], EntryList] = {}
    placed = [(entry, pattern) for pattern, entries in by_pattern.items() for entry in entries]
    heading, position = None, 0
    slot = ""
    """The block of the first entry under the heading. The heading does not apply to a list that resumes later."""
    for entry, pattern in sorted(placed, key=lambda each: each[0].start):
        for piece in pieces[position : entry.start]:
            if _is_a_heading(piece):
                heading, slot = piece, pattern.block
        position, in_frame = entry.end, pieces[entry.start].in_frame
        applies = heading and pattern.block == slot and heading.in_frame == in_frame and _is_apart(heading)
        key = pattern, in_frame, heading.text if heading and applies else ""
        of_others = bool(applies and heading and heading.kind is Kind.OTHER_WORKS)
        names_contents = heading and (heading.kind is Kind.DETAILS or words.COLLECTION.search(heading.text))
        contents = heading.text if heading and names_contents and pattern.block == slot else ""
        lists.setdefault(key, EntryList(pattern, [], *key[1:], of_others, contents)).entries.append(entry)
        # A heading may have been taken for an entry's title, or for a part of the entry before.
        for piece in pieces[entry.start : entry.end]:
            if piece.kind is Kind.OTHER_WORKS:
                position = min(position, pieces.index(piece, entry.start))
    return list(lists.values())


def _is_a_heading(piece: Piece) -> bool:
    stands_out = piece.heading or (piece.is_prominent and piece.closeness < SAME_LINE and not piece.url)
    return piece.kind is Kind.OTHER_WORKS or bool(
        stands_out and piece.kind in (Kind.TEXT, Kind.DETAILS, Kind.NAMES)
    )


def _is_apart(heading: Piece) -> bool:
    """Return whether the heading is of something other than the journal's articles."""
    text = heading.text
    is_other = words.is_about_the_site(text) or words.OTHER_WORKS.match(text) or words.NEWS.fullmatch(text)
    return heading.kind is Kind.OTHER_WORKS or bool(is_other)


def _extents(
    pieces: Sequence[Piece], heads: Sequence[Head], others: Sequence[_Extent] = ()
) -> Iterator[_Extent]:
    """Yield each head with the range of its entry's pieces, which stays clear of the `others`."""
    taken = {at for _, start, end in others for at in range(start, end)}
    lists: defaultdict[Pattern, list[Head]] = defaultdict(list)
    for head in heads:
        lists[head.pattern].append(head)
    levels = {pattern: _level_of(pieces, each) for pattern, each in lists.items()}
    leading = {pattern: _leading_kinds(pieces, each, levels[pattern]) for pattern, each in lists.items()}
    starts = []
    for before, head in zip([None, *heads], heads, strict=False):
        level, is_alone = levels[head.pattern], len(lists[head.pattern]) == 1
        start = at = head.first
        earliest = _end_of_the_block(pieces, before, head) if before else 0
        while at > earliest and head.first - at < REACH and at - 1 not in taken:
            closeness, kind = pieces[at].closeness, pieces[at - 1].kind
            is_inside = closeness > level and (not is_alone or kind in _LEADING or closeness == SAME_LINE)
            may_lead = kind in leading[head.pattern] and not (
                is_alone and before and len(lists[before.pattern]) > 1
            )
            if not (is_inside or (closeness == level and may_lead)):
                break
            at -= 1
            # Two entries share a line only if their heads do.
            start = at if pieces[at].closeness < SAME_LINE else start
        starts.append(start)
    # Nothing precedes the first entry to show where it starts, so it leads with no more pieces than the others do.
    leads: defaultdict[Pattern, list[int]] = defaultdict(list)
    for head, start in zip(heads, starts, strict=True):
        leads[head.pattern].append(head.first - start)
    for at, head in enumerate(heads):
        if head is lists[head.pattern][0] and len(others_lead := leads[head.pattern][1:]) > 1:
            starts[at] = max(starts[at], head.first - max(others_lead))
    limits = [*starts[1:], len(pieces)]
    # Where most entries are one element each, a text in the next element is not a part of the entry.
    go_on: Counter[Pattern] = Counter(
        head.pattern
        for head, limit in zip(heads, limits, strict=False)
        if any(_opens_a_text(piece, levels[head.pattern]) for piece in pieces[head.last + 1 : limit][:REACH])
    )
    # Where few entries give their own issue, a line that names one is the heading of the next entries.
    dated: Counter[Pattern] = Counter(
        head.pattern
        for head, limit in zip(heads, limits, strict=False)
        if any(piece.kind is Kind.DETAILS for piece in pieces[head.last + 1 : limit][:REACH])
    )
    for head, start, limit in zip(heads, starts, limits, strict=False):
        end, level, siblings = head.last + 1, levels[head.pattern], lists[head.pattern]
        is_boxed = len(siblings) > 1 and 2 * go_on[head.pattern] <= len(siblings)
        is_boxed &= all(piece.closeness > level for piece in pieces[start + 1 : end])
        if head is siblings[-1]:
            limit = min(limit, end + LONGEST_LAST_ENTRY)
        while end < limit and end not in taken and not _ends_an_entry(pieces[end], level):
            is_an_issue = pieces[end].kind is Kind.DETAILS and pieces[end].closeness <= level
            if (is_boxed and _opens_a_text(pieces[end], level)) or (
                is_an_issue and 2 * dated[head.pattern] <= len(siblings)
            ):
                break
            end += 1
        yield head, start, end


def _end_of_the_block(pieces: Sequence[Piece], head: Head, following: Head) -> int:
    """Return where the pieces end that are closer to this head than to the following one."""
    between = range(head.last + 1, following.first + 1)
    return min(between, key=lambda at: pieces[at].closeness, default=following.first)


def _opens_a_text(piece: Piece, level: float) -> bool:
    return (
        piece.kind is Kind.TEXT
        and piece.closeness <= level
        and not (is_affiliation(piece.text) or is_a_paragraph(piece))
    )


def _level_of(pieces: Sequence[Piece], heads: Sequence[Head]) -> float:
    """Return how close one entry of a list is to the next. The pieces within an entry are at least as close."""
    gaps = [
        min(each.closeness for each in pieces[one.last + 1 : other.first + 1])
        for one, other in pairwise(heads)
        if one.last < other.first
    ]
    if gaps:
        return median_high(gaps)
    at = heads[0].first
    while (
        at
        and pieces[at].closeness > pieces[at - 1].closeness
        and (pieces[at - 1].kind in _LEADING or pieces[at].closeness == SAME_LINE)
    ):
        at -= 1
    return pieces[at].closeness


def _leading_kinds(pieces: Sequence[Piece], heads: Sequence[Head], level: float) -> set[Kind]:
    """Return the kinds that precede their entry's head, as a UDC class often does. The first entry shows them."""
    kinds, at = set(), heads[0].first
    while at and pieces[at].closeness >= level and pieces[at - 1].kind in _LEADING:
        at -= 1
        kinds.add(pieces[at].kind)
    return kinds - {
        each.kind
        for each in pieces[heads[-1].last + 1 : heads[-1].last + 1 + REACH]
        if each.closeness >= level
    }


def _ends_an_entry(piece: Piece, level: float) -> bool:
    if piece.closeness < level - 0.5 or (piece.in_frame and piece.closeness <= level):
        return True
    is_a_heading = piece.kind in (Kind.TEXT, Kind.DETAILS) and (piece.is_prominent or piece.text.isupper())
    is_a_heading |= piece.kind is Kind.OTHER_WORKS or (piece.kind is Kind.TEXT and bool(piece.url))
    return piece.closeness <= level and (is_a_heading or (":wide" in piece.slot and piece.kind is Kind.TEXT))


def _entry(pieces: Sequence[Piece], head: Head, start: int, end: int) -> Entry:
    title, own = pieces[head.title], pieces[start:end]
    rest = [piece for piece in own if piece is not title]
    first = {piece.kind: piece for piece in reversed(rest)}
    people = [pieces[at].names for at in head.names]
    links = [
        title,
        *(piece for piece in rest if piece.kind in (Kind.LINK, Kind.PAGES, Kind.DOI, Kind.ABSTRACT)),
    ]
    links += [piece for piece in rest if piece.url and piece.kind in (Kind.TEXT, Kind.NAMES, Kind.PROSE)]
    links = [piece for piece in links if piece.url and (piece is title or not is_an_extra(piece))]
    files = [
        piece
        for piece in links
        if words.FILE.search(piece.url)
        or (words.PDF_LABEL.search(piece.text[:30]) and piece.kind is Kind.LINK)
    ]
    pdfs = (piece.url for piece in files if ".pdf" in piece.url.lower() or _is_labelled_pdf(piece))
    translations = (each.text for each in pieces[head.title + 1 : end][:1] if translates(each, title))
    fields = {
        "title": bare_title(title.text),
        "authors": without_translations([name for names in people for name in names]),
        **_details_in(rest),
        "abstract": _abstract_in(pieces[head.title + 1 : end]),
        "keywords": split_keywords(first[Kind.KEYWORDS].text) if Kind.KEYWORDS in first else None,
        "udc": udc_in(first[Kind.UDC].text) if Kind.UDC in first else None,
        "doi": next(
            filter(None, (doi_in(each.url) or doi_in(each.text) for each in own if _may_have_doi(each))), None
        ),
        "pdf_url": next(pdfs, None),
        "title_en": next(map(bare_title, translations), None),
    }
    return Entry(
        {name: value for name, value in fields.items() if value or name == "title"},
        list(dict.fromkeys(piece.url.partition("#")[0] for piece in links if piece not in files)),
        files[0].url if files else "",
        frozenset(piece.kind for piece in rest),
        any(words.BOOK.search(piece.text) for piece in own if piece is title or piece.kind is Kind.SOURCE),
        head.weight,
        start,
        end,
        bool(title.url) and title not in files,
        head.title,
        any(AND_OTHERS.search(pieces[at].text) for at in head.names),
    )


def selected_entry(values: Mapping[str, Any]) -> Entry:
    """Return the entry that the user's selectors describe. One element may hold all of its authors."""
    fields = {name: value for name, value in values.items() if name != "url"}
    texts = [person.name for person in fields.pop("authors", ())]
    if names := [name for text in texts for name in names_in(text, is_expected=True) or [text]]:
        fields["authors"] = names
    return Entry(fields, list(filter(None, [values.get("url")])), fields.get("pdf_url", ""), weight=1)


def bare_title(text: str) -> str:
    """Return a listed title without the quotes and the full stop that the list adds."""
    quoted = _QUOTED.fullmatch(text := _MEDIUM_OR_BADGE.sub("", text))
    return without_full_stop(quoted[1] or quoted[2] if quoted else _LONE_QUOTE.sub(r"\1", text))


def is_an_extra(link: Piece) -> bool:
    """Return whether a link leads to something other than a paper, such as a form or slides."""
    return bool(words.PAPERWORK.search(link.text) or words.SUPPLEMENT.match(link.text))


def _is_labelled_pdf(link: Piece) -> bool:
    return "pdf" in link.text.lower() and not re.search(r"\.html?$", link.url)


def _may_have_doi(piece: Piece) -> bool:
    return piece.kind in (Kind.DOI, Kind.SOURCE, Kind.LINK) or "doi.org/" in piece.url


def _details_in(pieces: Sequence[Piece]) -> dict[str, Any]:
    """Return the entry's own pages, year, volume and number, and the journal that its citation names."""
    found: dict[str, Any] = {}
    for piece in reversed(pieces):
        details = PublicationDetails()
        if piece.kind is Kind.SOURCE:
            details = read_details(piece.text)
        elif piece.kind is Kind.DETAILS:
            details = words.issue_in(piece.text)
        elif piece.kind is Kind.PAGES:
            details = details._replace(pages=pages_in(piece.text))
        found |= {name: value for name, value in details._asdict().items() if value}
    return found


def pages_in(text: str) -> str:
    """Return the first page, or the first and the last, as "5-10"."""
    return "-".join(dict.fromkeys(re.findall(r"\d+", text)[:2]))


def _abstract_in(pieces: Sequence[Piece]) -> str | None:
    """Return the labelled abstract, or else the entry's paragraph. A text that breaks off is only a teaser."""
    at = next((at for at, piece in enumerate(pieces) if piece.kind is Kind.ABSTRACT), None)
    if at is None:
        at = next((at for at, piece in enumerate(pieces) if is_a_paragraph(piece)), None)
    if at is None:
        return None
    parts = [pieces[at]]
    for piece in pieces[at + 1 :]:
        if not is_a_paragraph(piece) or is_cyrillic(piece.text) != is_cyrillic(parts[0].text):
            break
        parts.append(piece)
    text = " ".join(piece.text for piece in parts)
    return None if _CUT_SHORT.search(text) else text


def is_a_paragraph(piece: Piece) -> bool:
    is_sentence = piece.kind is Kind.TEXT and len(piece.text) >= _SHORTEST_ABSTRACT and piece.text[-1] in ".…"
    return (piece.kind is Kind.PROSE or is_sentence) and not is_affiliation(piece.text)


def _add_translation(entry: Entry, following: Entry) -> bool:
    """Join an entry with the next one if that is its translation, and return whether it is."""
    if "title_en" in entry.fields or not is_cyrillic(entry.title) or is_cyrillic(following.title):
        return False
    if (
        len(without_translations([*entry.authors, *following.authors])) > len(entry.authors)
        or not following.authors
    ):
        return False
    in_english = [
        name for name in ("title", "abstract", "keywords") if not is_cyrillic(str(following.fields.get(name)))
    ]
    translated = {f"{name}_en": following.fields.pop(name, None) for name in in_english}
    entry.fields = following.fields | entry.fields | {name: each for name, each in translated.items() if each}
    entry.urls += following.urls
    entry.kinds |= following.kinds
    entry.file, entry.end = entry.file or following.file, following.end
    return True
