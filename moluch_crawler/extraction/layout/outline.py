"""Sums up one page for the learner: its lists, the issue that its headings name, and its likeness to a paper."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from moluch_crawler.extraction.labels import CONFERENCE
from moluch_crawler.extraction.layout import words
from moluch_crawler.extraction.layout.entries import (
    ISSUE_FIELDS,
    SELECTED,
    Entry,
    EntryList,
    Issue,
    cut,
    own_pieces,
)
from moluch_crawler.extraction.layout.heads import Pattern
from moluch_crawler.extraction.layout.lines import TALL
from moluch_crawler.extraction.layout.pieces import Kind, Piece, Reading
from moluch_crawler.extraction.layout.template import Template
from moluch_crawler.extraction.publication import PublicationDetails
from moluch_crawler.extraction.rules import only
from moluch_crawler.utils.text import letters

_LONGEST_HEADING = 250
_LONGEST_SECTION = 120
_SEASON = re.compile(
    r"(?:\w+ ?[/–-] ?)?(?:spring|summer|autumn|fall|winter|весна|лето|осень|зима),? \d{4}.{0,12}", re.I
)
_A_MEETING = re.compile(CONFERENCE, re.I)


class Source(NamedTuple):
    """A page as it is read before the site's template is known."""

    url: str
    window_title: str
    readings: list[Reading]
    is_news: bool
    """Whether the page's category or its folder is the news."""
    selected: Sequence[Entry] = ()
    """The entries that the user's selectors give. They replace those that the layout would."""
    selected_names: Collection[str] = ()
    """The fields that have such a selector."""


@dataclass(slots=True)
class Outline:
    """A page without its boilerplate."""

    url: str
    pieces: list[Piece]
    lists: list[EntryList]
    headings: list[str]
    """The page's main headings, and the parts of its window title."""
    issue: Issue
    """The issue that the page as a whole names."""
    shows_its_number: bool
    """Whether its own headings give the issue's number or volume. Links to it may complete `issue` later."""
    likely_year: int | None
    """The only year in the text above the list, or in a heading that all pages have, as those of a conference do."""
    is_news: bool
    issues_of_links: dict[str, tuple[int, Issue]]
    """The issue that each link's text or heading names, with how sure that is."""

    @property
    def names_an_issue(self) -> bool:
        is_a_season = bool(self.headings and _SEASON.fullmatch(self.headings[0]))
        return is_numbered(self.issue) or is_a_season or any(map(words.COLLECTION.search, self.headings))

    def lists_among_others(self, title: str) -> bool:
        """Return whether a signed entry has this title, as when the rules for one page take the first of a list."""
        entries = (entry for each in self.lists if len(each.entries) > 1 for entry in each.entries)
        return is_numbered(self.issue) and any(
            each.authors and letters(each.title) == letters(title) for each in entries
        )

    @property
    def is_about_the_site(self) -> bool:
        return any(map(words.is_about_the_site, self.headings))


def is_numbered(issue: Issue) -> bool:
    return "number" in issue or "volume" in issue


def issue_of(details: PublicationDetails) -> Issue:
    return {name: value for name in ISSUE_FIELDS if (value := getattr(details, name))}


def outline_of(source: Source, template: Template, votes: Mapping[Pattern, float]) -> Outline:
    """Cut a page into lists, and give each entry the issue and the section of the headings above it."""
    all_pieces = template.pieces(source.readings)
    pieces = own_pieces(all_pieces)
    _mark_the_menu(pieces)
    lists = cut(pieces, votes)
    if source.selected:
        lists = [_placed(list(_completed(source, lists)), pieces)]
    content = [each for each in pieces if not each.in_frame]
    top = min((each.heading for each in content if each.heading), default=0)
    headings = [each.text for each in content if top and each.heading == top][:1]
    headings += words.BETWEEN_PARTS_OF_A_TITLE.split(source.window_title)
    issues = _issues_above(pieces, lists)
    named = issue_of(words.issue_in(source.window_title))
    first = next((each for each in issues if each), {})
    for each in lists:
        for entry in () if each.in_frame else each.entries:
            entry.fields |= joined_issue(
                entry.issue, joined_issue(issues[entry.start] if issues else {}, named)
            )
    _add_sections(pieces, lists)
    repeated = [each for each in all_pieces if each.is_boilerplate]
    banners = [each.text for each in repeated if each.is_prominent]
    banners += (
        each.text for each in repeated if not (each.url or each.in_frame) and words.DAYS.search(each.text)
    )
    above = (each.text for each in pieces[: _start_of_the_list(lists, 0)] if not (each.in_frame or each.url))
    years = (only(words.issue_in(text).year for text in texts) for texts in (above, banners))
    return Outline(
        source.url,
        pieces,
        lists,
        headings,
        joined_issue(first, named),
        is_numbered(joined_issue(first, named)),
        next(filter(None, years), None),
        source.is_news
        or (any(map(words.NEWS.fullmatch, headings)) and not is_numbered(joined_issue(first, named))),
        _issues_of_links(pieces, issues),
    )


def _mark_the_menu(pieces: Sequence[Piece]) -> None:
    """Mark the links before a page's main heading as its menu, however the markup is named."""
    mains = [at for at, piece in enumerate(pieces) if piece.heading == 1 and not piece.in_frame]
    above = pieces[: mains[-1]] if 0 < len(mains) < 3 else []
    if len(mains) == 1 or not any(each.names for each in above):
        for piece in above:
            piece.in_frame |= bool(piece.url) and piece.kind is Kind.TEXT


def _completed(source: Source, lists: Sequence[EntryList]) -> Iterator[Entry]:
    """Yield the selected entries. A field with no selector comes from the learnt entry of the same title."""
    learnt = {letters(entry.title): entry for each in lists if not each.in_frame for entry in each.entries}
    titles, named = Counter(letters(each.title) for each in source.selected), source.selected_names
    for entry in source.selected:
        same = learnt.get(title, entry) if titles[title := letters(entry.title)] == 1 else entry
        yield replace(
            entry,
            fields={name: each for name, each in same.fields.items() if name not in named} | entry.fields,
            urls=entry.urls if "url" in named else same.urls,
            file=entry.file if "pdf_url" in named else same.file,
        )


def _placed(entries: Sequence[Entry], pieces: Sequence[Piece]) -> EntryList:
    """Return the selected entries as a list, each at the piece that shows its title."""
    texts, at = [letters(piece.text) for piece in pieces], 0
    placed = []
    for entry in entries:
        start = letters(entry.title)[:20]
        at = next((each for each in range(at, min(at + 500, len(texts))) if start in texts[each]), at)
        placed.append(replace(entry, fields=dict(entry.fields), start=at, end=at + 1, title_at=at))
    return EntryList(SELECTED, placed)


def _start_of_the_list(lists: Sequence[EntryList], default: int) -> int:
    """Return where the page's longest list of works starts."""
    main = (each for each in lists if len(each.entries) > 1 and each.is_of_works and not each.in_frame)
    longest = max(main, key=lambda each: len(each.entries), default=None)
    return (
        next((each for each in longest.entries if each.authors), longest.entries[0]).start
        if longest
        else default
    )


def joined_issue(near: Issue, far: Issue) -> Issue:
    """Complete what a near source says of the issue from a farther one, unless the two name different issues."""
    if any(near[name] != far[name] for name in ("year", "volume") if name in near and name in far):
        return near
    if near.get("number", far.get("number")) != far.get("number"):
        return {name: far[name] for name in ("year", "volume") if name in far} | near
    return far | near


def _issues_above(pieces: Sequence[Piece], lists: Sequence[EntryList]) -> list[Issue]:
    """Return, for each piece, the issue that the headings above it name."""
    long_lists = [each for each in lists if len(each.entries) > 1 and each.is_of_works]
    works = (
        entry for each in long_lists for entry in each.entries if not words.PAPERWORK.search(entry.title)
    )
    within = {at for entry in works for at in entry.places}
    first_entry = _start_of_the_list(lists, len(pieces))
    issues: list[Issue] = []
    issue: Issue = {}
    is_firm, slots = False, set[str]()
    for at, piece in enumerate(pieces):
        is_a_heading = piece.heading or (piece.is_prominent and not piece.url)
        leads_away = piece.url and not (piece.heading or words.FILE.search(piece.url))
        if (
            piece.in_frame
            or leads_away
            or _describes_a_link(pieces, at)
            or len(piece.text) > _LONGEST_HEADING
        ):
            pass
        elif piece.kind is Kind.DETAILS and (at not in within or piece.heading or TALL in piece.slot):
            named = issue_of(words.issue_in(piece.text))
            if at and pieces[at - 1].kind is Kind.DETAILS and piece.continues_its_block:
                named = issue_of(words.issue_in(pieces[at - 1].text)) | named
            # A line under the heading may give the month in which the issue came out.
            is_weaker = is_firm and not is_numbered(named) and not is_a_heading and at < first_entry
            issue = joined_issue(issue, named) if is_weaker else _after(issue, named)
            is_firm = is_numbered(issue) and "year" in issue
        elif piece.kind in (Kind.TEXT, Kind.DATE) and (at not in within or at < first_entry):
            named = issue_of(words.issue_in(piece.text))
            is_a_meeting = _A_MEETING.search(piece.text) or words.COLLECTION.search(piece.text)
            is_of_an_issue = is_a_meeting or (is_numbered(named) and piece.heading) or piece.slot in slots
            if is_a_heading and is_of_an_issue and "year" in named:
                issue = _after(issue, named)
            elif (
                at < first_entry
                and "year" not in issue
                and (is_a_heading or piece.kind is Kind.DATE or is_a_meeting)
            ):
                issue = joined_issue(issue, named)
                slots.update([piece.slot] if named else ())
        issues.append(issue)
    return issues


def _describes_a_link(pieces: Sequence[Piece], at: int) -> bool:
    """Return whether the piece belongs to the link before it, as the year does in "Issue 2 (2012)"."""
    before, after = pieces[max(0, at - 2) : at], pieces[at + 1 : at + 2]
    is_after_a_link = any(each.url and each.kind in (Kind.DETAILS, Kind.TEXT) for each in before[-1:])
    return (
        is_after_a_link
        and not pieces[at].heading
        and all(pieces[at].closeness > each.closeness for each in after)
    )


def _after(issue: Issue, named: Issue) -> Issue:
    """Return the issue after a further heading. A new number keeps its year, but a new volume or year does not."""
    return joined_issue(named, issue) if named else issue


def _add_sections(pieces: Sequence[Piece], lists: Sequence[EntryList]) -> None:
    """Give each entry the heading above it, if headings in that slot divide the list."""
    within = {at for each in lists if each.pattern.side for one in each.entries for at in one.places}
    for each in lists:
        if len(each.entries) < 2 or not each.pattern.side:
            continue
        first, last = each.entries[0].start, each.entries[-1].start
        free = [
            at for at in range(max(0, first - 3), last) if at not in within and _may_be_a_section(pieces[at])
        ]
        slots = {_plain_slot(pieces[at]) for at in free if at > first}
        sections = {at: pieces[at].text for at in free if _plain_slot(pieces[at]) in slots}
        section, position = None, max(0, first - 3)
        for entry in each.entries:
            for at in range(position, entry.start):
                is_new_issue = pieces[at].kind is Kind.DETAILS and at not in within
                section = None if is_new_issue else sections.get(at, section)
            position = entry.start
            if section and not words.PAPERWORK.search(section):
                entry.fields["section"] = section.rstrip(":")


def _may_be_a_section(piece: Piece) -> bool:
    stands_out = piece.is_prominent or piece.text.isupper() or ":wide" in piece.slot
    is_text = piece.kind is Kind.TEXT or (piece.kind is Kind.NAMES and not piece.is_sure)
    return is_text and stands_out and not piece.url and len(piece.text) <= _LONGEST_SECTION


def _plain_slot(piece: Piece) -> str:
    return re.sub(r"\.[\w-]*", "", piece.slot.rpartition(" > ")[2])


def _issues_of_links(pieces: Sequence[Piece], issues: Sequence[Issue]) -> dict[str, tuple[int, Issue]]:
    found: dict[str, tuple[int, Issue]] = {}
    for at, (piece, above) in enumerate(zip(pieces, issues, strict=True)):
        own = (
            issue_of(words.issue_in(piece.text)) if piece.kind in (Kind.DETAILS, Kind.TEXT, Kind.DATE) else {}
        )
        if piece.kind is Kind.NUMBER and piece.url and len(piece.text) < 3 and above:
            own = {"number": piece.text}
        if at + 1 < len(pieces) and not pieces[at + 1].url and _describes_a_link(pieces, at + 1):
            own = joined_issue(own, issue_of(words.issue_in(pieces[at + 1].text)))
        if piece.url and (own or above):
            sureness = 2 if "year" in own else 1 if own else 0
            found[piece.url] = max(
                (sureness, joined_issue(own, above)), found.get(piece.url, (-1, {})), key=lambda each: each[0]
            )
    return found
