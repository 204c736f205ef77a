"""Decides which lists, and which of their entries, are a journal's articles.

Other lists with titles and names are its news, its editors, a programme, or the references of a paper.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from moluch_crawler.extraction.layout import words
from moluch_crawler.extraction.layout.bylines import is_affiliation, names_in
from moluch_crawler.extraction.layout.entries import SELECTED, Entry, EntryList, is_an_extra
from moluch_crawler.extraction.layout.outline import Outline, is_numbered
from moluch_crawler.extraction.layout.pieces import LONGEST_TITLE, Kind, Piece
from moluch_crawler.extraction.layout.site_pages import OwnPage, SitePages

_FEWEST_STRAYS, _FEWEST_STRAYS_OF_A_VOLUME = 3, 5
_NEAR = 3
_LIST_ITEM = re.compile(r"\bli\S* \|")
_DESCRIBED = {Kind.ABSTRACT, Kind.KEYWORDS, Kind.UDC, Kind.DOI}


class Verdict(Enum):
    """What a list or an entry is."""

    ARTICLE = auto()
    UNCLEAR = auto()
    """Nothing decides it. Such an entry counts as a missing article."""
    OTHER = auto()
    ELSEWHERE = auto()
    """The list is of works that were published elsewhere."""


def is_paperwork(entry: Entry) -> bool:
    """Return whether the entry is a cover, a form or the like. A signed article may be about those."""
    found = words.PAPERWORK.search(entry.title)
    return found is not None and not (entry.authors and len(entry.title.replace(found[0], "").split()) > 1)


def is_detailed(entry: Entry) -> bool:
    """Return whether the entry shows something that a news item or a person would not have."""
    return bool(entry.file or "pages" in entry.fields or entry.kinds & _DESCRIBED)


def _is_bare(entry: Entry) -> bool:
    return not (entry.is_linked_by_title or is_detailed(entry) or (entry.urls and Kind.LINK in entry.kinds))


def _is_described(entry: Entry) -> bool:
    return bool(entry.file) + len(entry.kinds & _DESCRIBED) > 1


def _has_a_long_title(entry: Entry) -> bool:
    return len(entry.title.split()) > 2 and not words.issue_in(entry.title).has_numbering


def _pages_grow(entries: Sequence[Entry]) -> bool:
    firsts = [int(first[0]) for each in entries if (first := re.match(r"\d+", each.fields.get("pages", "")))]
    return 4 * sum(earlier < later for earlier, later in pairwise(firsts)) >= 3 * (len(firsts) - 1)


def _most(entries: Sequence[Entry], test: Callable[[Entry], object]) -> bool:
    return 2 * sum(map(bool, map(test, entries))) >= len(entries)


class PlacedList(NamedTuple):
    """A list in its place on a page."""

    entry_list: EntryList
    name: str
    outline: Outline
    site: SitePages

    def own_page(self, entry: Entry) -> OwnPage | None:
        return self.site.own_page(entry, self.name)

    def is_in_an_issue(self, entry: Entry) -> bool:
        # A manual has contents too.
        heading = self.entry_list.contents_heading.lower()
        is_headed = "accepted" in heading or bool(heading and self.site.template.is_scholarly)
        return is_numbered(entry.issue) or self.outline.names_an_issue or is_headed

    def judge(self, *, is_scholarly: bool) -> Verdict:
        """Judge the list as a whole. `is_scholarly` says whether the site is known to be a journal or proceedings."""
        entries = [entry for entry in self.entry_list.entries if not is_paperwork(entry)]
        if self.entry_list.pattern == SELECTED:
            return Verdict.ARTICLE
        if not entries:
            return Verdict.OTHER
        if self._cites_other_works(entries, is_scholarly) or self._is_a_bibliography(entries, is_scholarly):
            return Verdict.ELSEWHERE
        if _most(entries, lambda entry: (own := self.own_page(entry)) and own.is_a_paper):
            return Verdict.ARTICLE
        if self._is_something_else(entries):
            return Verdict.OTHER
        essays = (
            own for own in map(self.own_page, entries) if own and own.is_signed and own.facts.paper.is_long
        )
        if is_scholarly and len(entries) > 2 and 2 * len(list(essays)) > len(entries):
            return Verdict.ARTICLE
        # Running text has lines that look like a title and a name too.
        is_within_a_text = _most(entries, _is_bare) and not self.site.facts[self.name].paper.is_a_listing
        is_accepted = (
            len(entries) > 1 and not is_within_a_text and self._looks_like_contents(entries, is_scholarly)
        )
        return Verdict.ARTICLE if is_accepted else Verdict.UNCLEAR

    def _cites_other_works(self, entries: Sequence[Entry], is_scholarly: bool) -> bool:
        """Return whether most entries cite books or other journals, as references and lists of publications do."""
        journals = Counter(entry.fields["journal"] for entry in entries if "journal" in entry.fields)
        foreign = [count for name, count in journals.items() if not self.site.template.is_named(name)]
        cited = sum(foreign) + sum("journal" not in entry.fields and entry.cites_a_book for entry in entries)
        # A journal may be cited by a name that its pages do not show, but then its entries have their files.
        is_own = (
            _most(entries, lambda entry: entry.file or entry.urls) and max(foreign, default=0) >= 0.7 * cited
        )
        return 2 * cited >= len(entries) and not (is_scholarly and is_own)

    def _is_a_bibliography(self, entries: Sequence[Entry], is_scholarly: bool) -> bool:
        is_headed = any(map(words.OTHER_WORKS.match, [*self.outline.headings, self.entry_list.heading]))
        return is_headed and not (is_scholarly and _most(entries, lambda entry: is_numbered(entry.issue)))

    def _is_something_else(self, entries: Sequence[Entry]) -> bool:
        """Return whether the list's place shows it to be a menu, news or guidelines, or its entries a programme."""
        entry_list, outline = self.entry_list, self.outline
        if entry_list.in_frame or entry_list.heading or outline.is_news or outline.is_about_the_site:
            return True
        if _most(entries, lambda entry: Kind.TIME in entry.kinds):
            return not _most(entries, lambda entry: entry.file or "pages" in entry.fields)
        are_people = _most(entries, lambda entry: is_affiliation(entry.title))
        are_posts = _most(
            entries,
            lambda entry: (
                Kind.DATE in entry.kinds
                and not (self.is_in_an_issue(entry) and (self.own_page(entry) or not entry.urls))
            ),
        )
        return (are_people or are_posts) and not _most(entries, is_detailed)

    def _looks_like_contents(self, entries: Sequence[Entry], is_scholarly: bool) -> bool:
        in_an_issue = _most(entries, self.is_in_an_issue)
        if _most(entries, lambda entry: entry.authors):
            has_pages = _most(entries, lambda entry: "pages" in entry.fields) and (
                is_scholarly or _pages_grow(entries)
            )
            return in_an_issue or has_pages or _most(entries, is_detailed if is_scholarly else _is_described)
        # An archive's entries have files and titles too, but there is one for each issue.
        issues = {str(entry.issue) for entry in entries}
        are_papers = _most(entries, is_detailed) and _most(entries, _has_a_long_title)
        return in_an_issue and are_papers and len(issues) < len(entries)


@dataclass
class Contents:
    """A list whose entries are judged one by one."""

    listed: PlacedList
    is_accepted: bool
    """Whether the list as a whole is of articles."""
    main: EntryList | None
    """The page's longest list of articles."""
    expects_links: bool
    """Whether the site's articles have pages or files, and this page is unlike the listings that lead to those."""

    def judge(self, entry: Entry, own: OwnPage | None) -> Verdict:
        entry_list, name, _, site = self.listed
        if not own and site.awaits(site.first_target(entry, name)):
            return Verdict.OTHER
        if entry_list.pattern == SELECTED or (own and own.is_a_paper and not is_paperwork(entry)):
            return Verdict.ARTICLE
        if entry_list.in_frame or is_paperwork(entry) or (own and own.facts.is_news):
            return Verdict.OTHER
        if own:
            return self._judge_by_its_page(entry, own)
        if self.expects_links and not (entry.file or entry.kinds & _DESCRIBED or self._is_printed_contents):
            return _either(
                False, self.is_accepted and is_numbered(entry.issue) and Kind.SOURCE not in entry.kinds
            )
        if Kind.DATE in entry.kinds and _is_bare(entry) and self._is_detailed:
            return Verdict.OTHER
        if not is_detailed(entry) and names_in(entry.title) and self._is_detailed:
            return _either(False, self._is_among_articles(entry) and not entry.is_linked_by_title)
        return self._judge_signed(entry) if entry.authors else self._judge_unsigned(entry)

    @cached_property
    def _is_printed_contents(self) -> bool:
        """Return whether a list is an issue's contents though it leads nowhere, as that of an old volume may."""
        entry_list, name, _, site = self.listed
        entries = [each for each in entry_list.entries if Kind.SOURCE not in each.kinds]
        has_pages = (
            len(entries) > 2 and _most(entries, lambda each: "pages" in each.fields) and _pages_grow(entries)
        )
        return (
            has_pages or site.is_linked_as_an_issue(name) or "accepted" in entry_list.contents_heading.lower()
        )

    @cached_property
    def _is_detailed(self) -> bool:
        return _most(self.listed.entry_list.entries, is_detailed)

    @cached_property
    def _has_a_fuller_main(self) -> bool:
        return self.main is not None and not _most(self.main.entries, _is_bare)

    def _is_among_articles(self, entry: Entry) -> bool:
        return self.listed.entry_list is self.main or entry.start in self._places_of_articles

    @cached_property
    def _places_of_articles(self) -> range:
        entries = self.main.entries if self.main else []
        entries = [each for each in entries if is_detailed(each)] if _most(entries, is_detailed) else entries
        return range(entries[0].start, entries[-1].end + 1) if entries else range(0)

    @cached_property
    def _names_no_author(self) -> bool:
        return not any(each.authors for each in self.listed.entry_list.entries)

    def _judge_by_its_page(self, entry: Entry, own: OwnPage) -> Verdict:
        """Judge an entry whose page does not by itself show that it is an article."""
        paper, in_an_issue = own.facts.paper, self.listed.is_in_an_issue(entry)
        if own.is_signed:
            signs = self.is_accepted + in_an_issue + (paper.is_long or paper.parts > 0)
            return _either(signs > 1 or self._is_among_articles(entry))
        # News has a date.
        is_among_signed = self.is_accepted and not self._names_no_author and Kind.DATE not in entry.kinds
        if not ((in_an_issue or is_among_signed) and _has_a_long_title(entry)):
            return Verdict.OTHER
        if not self.is_accepted:
            is_an_essay = (
                paper.is_long and is_numbered(entry.issue) and len(self.listed.entry_list.entries) > 2
            )
            return _either(False, is_an_essay)
        # A page that shows nothing but the title may leave the rest to a script.
        return _either(
            paper.is_long or paper.parts + self._names_no_author > 1,
            self._names_no_author and not paper.has_text,
        )

    def _judge_signed(self, entry: Entry) -> Verdict:
        is_among = self._is_among_articles(entry)
        # A short list beside a longer one may be the editors' names under the issue's heading.
        count = len(self.listed.entry_list.entries)
        is_long = count > 3 or not self.main or 2 * count >= len(self.main.entries)
        # Beside a list with links or pages, one that has neither is of a committee, of events or the like.
        is_inside = self.listed.entry_list is self.main or entry.start in self._places_of_articles[:-1]
        if not is_inside and _is_bare(entry) and self._has_a_fuller_main:
            return _either(False, is_among and _has_a_long_title(entry))
        if self.is_accepted and (is_long or is_among or is_detailed(entry)):
            return Verdict.ARTICLE
        is_sound = entry.weight > 0.5 and len(entry.title) < LONGEST_TITLE
        is_placed = is_among or (self.listed.outline.names_an_issue and not self.main)
        return _either(
            is_sound and is_placed and is_detailed(entry), is_sound and is_among and _has_a_long_title(entry)
        )

    def _judge_unsigned(self, entry: Entry) -> Verdict:
        _, name, _, site = self.listed
        is_titled = _has_a_long_title(entry) or (
            entry.file and " " in entry.title and not self._names_no_author
        )
        if not ((self.is_accepted or self._is_among_articles(entry)) and is_titled):
            return Verdict.OTHER
        if other := site.facts.get(site.first_target(entry, name) or ""):
            # Its link leads to a page that does not show its title.
            is_lost = self.is_accepted and self._names_no_author and self.listed.is_in_an_issue(entry)
            return _either(False, is_lost and not other.paper.is_a_listing)
        is_a_work = bool(entry.file or "pages" in entry.fields)
        return _either(is_a_work and self.is_accepted, is_a_work)


def _either(is_an_article: bool, may_be_one: bool = False) -> Verdict:
    return Verdict.ARTICLE if is_an_article else Verdict.UNCLEAR if may_be_one else Verdict.OTHER


def strays_among(outline: Outline, main: EntryList, explained: Container[int]) -> Iterator[str]:
    """Describe what belongs to no entry, though it stands among a list's entries and is set as their parts are."""
    pieces, first, last = outline.pieces, main.entries[0], main.entries[-1]
    within = {at for each in outline.lists for entry in each.entries for at in entry.places}
    of_names = {pieces[at].slot for entry in main.entries for at in entry.places if pieces[at].names}
    of_items = {(pieces[entry.start].slot, pieces[entry.start].closeness) for entry in main.entries[1:]}
    has_pages = _most(main.entries, lambda entry: "pages" in entry.fields)
    ends = {entry.end: entry for entry in main.entries}
    before = first
    for at in range(first.start, min(last.end + _NEAR, len(pieces))):
        piece, before = pieces[at], ends.get(at, before)
        if at in explained or piece.in_frame:
            continue
        if any(words.PAPERWORK.search(each.text) for each in pieces[max(before.end, at - 2) : at + 1]):
            continue
        is_free = at not in within and at <= last.end
        is_an_item = (piece.slot, piece.closeness) in of_items and _LIST_ITEM.search(piece.slot)
        if piece.kind is Kind.PAGES and has_pages and "pages" in before.fields:
            yield f"the entry with {piece.text}"
        elif is_free and piece.names and piece.is_sure and piece.slot in of_names and at < last.start:
            yield f"the entry by {piece.text}"
        elif is_free and is_an_item and piece.kind is Kind.TEXT and len(piece.text.split()) > 5:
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
