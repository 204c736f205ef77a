"""Decides which lists, and which of their entries, are a journal's articles.

Other lists with titles and names are its news, its editors, a programme, or the references of a paper.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from moluch_crawler.extraction.layout import words
from moluch_crawler.extraction.layout.bylines import is_affiliation
from moluch_crawler.extraction.layout.entries import SELECTED, Entry, EntryList
from moluch_crawler.extraction.layout.outline import Outline, is_numbered
from moluch_crawler.extraction.layout.pieces import LONGEST_TITLE, Kind, Piece
from moluch_crawler.extraction.layout.site_pages import OwnPage, SitePages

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
    return bool(words.PAPERWORK.search(entry.title))


def is_detailed(entry: Entry) -> bool:
    """Return whether the entry shows something that a news item or a person would not have."""
    return bool(entry.file or "pages" in entry.fields or entry.kinds & _DESCRIBED)


def _is_described(entry: Entry) -> bool:
    return bool(entry.file) + len(entry.kinds & _DESCRIBED) > 1


def _has_a_long_title(entry: Entry) -> bool:
    return len(entry.title.split()) > 2 and not words.issue_in(entry.title).has_numbering


def _most(entries: Sequence[Entry], test: Callable[[Entry], object]) -> bool:
    return 2 * sum(map(bool, map(test, entries))) >= len(entries)


class Listed(NamedTuple):
    """A list in its place on a page."""

    entry_list: EntryList
    name: str
    outline: Outline
    site: SitePages

    def own_page(self, entry: Entry) -> OwnPage | None:
        return self.site.own_page(entry, self.name)

    def is_in_an_issue(self, entry: Entry) -> bool:
        return is_numbered(entry.issue) or self.outline.names_an_issue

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
        is_accepted = len(entries) > 1 and self._looks_like_contents(entries, is_scholarly)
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
        are_posts = _most(entries, lambda entry: Kind.DATE in entry.kinds and not self.is_in_an_issue(entry))
        return (are_people or are_posts) and not _most(entries, is_detailed)

    def _looks_like_contents(self, entries: Sequence[Entry], is_scholarly: bool) -> bool:
        in_an_issue = _most(entries, self.is_in_an_issue)
        if _most(entries, lambda entry: entry.authors):
            has_pages = _most(entries, lambda entry: "pages" in entry.fields)
            return in_an_issue or has_pages or _most(entries, is_detailed if is_scholarly else _is_described)
        # An archive's entries have files and titles too, but there is one for each issue.
        issues = {str(entry.issue) for entry in entries}
        are_papers = _most(entries, is_detailed) and _most(entries, _has_a_long_title)
        return in_an_issue and are_papers and len(issues) < len(entries)


class Contents(NamedTuple):
    """A list whose entries are judged one by one."""

    listed: Listed
    is_accepted: bool
    """Whether the list as a whole is of articles."""
    main: EntryList | None
    """The page's longest list of articles."""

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
        return self._judge_signed(entry) if entry.authors else self._judge_unsigned(entry)

    def _is_among_articles(self, entry: Entry) -> bool:
        return bool(self.main and self.main.entries[0].start <= entry.start <= self.main.entries[-1].end)

    @property
    def _names_no_author(self) -> bool:
        return not any(each.authors for each in self.listed.entry_list.entries)

    def _judge_by_its_page(self, entry: Entry, own: OwnPage) -> Verdict:
        """Judge an entry whose page does not by itself show that it is an article."""
        paper, in_an_issue = own.facts.paper, self.listed.is_in_an_issue(entry)
        if own.is_signed:
            signs = self.is_accepted + in_an_issue + (paper.is_long or paper.parts > 0)
            return _either(signs > 1 or self._is_among_articles(entry))
        if not (in_an_issue and _has_a_long_title(entry)):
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
        if self.is_accepted and (is_long or is_among or is_detailed(entry)):
            return Verdict.ARTICLE
        is_sound = entry.weight > 0.5 and len(entry.title) < LONGEST_TITLE
        is_placed = is_among or (self.listed.outline.names_an_issue and not self.main)
        return _either(
            is_sound and is_placed and is_detailed(entry), is_sound and is_among and _has_a_long_title(entry)
        )

    def _judge_unsigned(self, entry: Entry) -> Verdict:
        _, name, _, site = self.listed
        if not (self.is_accepted or self._is_among_articles(entry)) or not _has_a_long_title(entry):
            return Verdict.OTHER
        if other := site.facts.get(site.first_target(entry, name) or ""):
            # Its link leads to a page that does not show its title.
            is_lost = self.is_accepted and self._names_no_author and self.listed.is_in_an_issue(entry)
            return _either(False, is_lost and not other.paper.is_a_listing)
        is_a_work = bool(entry.file or "pages" in entry.fields)
        return _either(is_a_work and self.is_accepted, is_a_work)


def _either(is_an_article: bool, may_be_one: bool = False) -> Verdict:
    return Verdict.ARTICLE if is_an_article else Verdict.UNCLEAR if may_be_one else Verdict.OTHER


def stray_bylines(outline: Outline, main: EntryList) -> Iterable[Piece]:
    """Return the names among a list's entries that are set as its authors are, and belong to no entry."""
    pieces = outline.pieces
    within = {at for each in outline.lists for entry in each.entries for at in entry.places}
    slots = {pieces[at].slot for entry in main.entries for at in entry.places if pieces[at].names}
    among = (pieces[at] for at in range(main.entries[0].start, main.entries[-1].start) if at not in within)
    return (piece for piece in among if piece.names and piece.is_sure and piece.slot in slots)
