"""Measures the signs that an entry is one of the journal's articles, and the signs that it is something else.

Other lists with titles and names are a site's news, its editors, a programme, or the references of a paper. No sign
decides by itself: `chances` adds them up, each with a weight that was fitted to many sites.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from moluch_crawler.extraction.layout import words
from moluch_crawler.extraction.layout.bylines import is_affiliation, names_in
from moluch_crawler.extraction.layout.entries import (
    SELECTED,
    Entry,
    EntryList,
    Issue,
    is_a_paragraph,
    mostly_grow,
)
from moluch_crawler.extraction.layout.heads import Pattern
from moluch_crawler.extraction.layout.outline import Outline, is_numbered
from moluch_crawler.extraction.layout.papers import PARTS, likeness
from moluch_crawler.extraction.layout.pieces import Kind
from moluch_crawler.extraction.layout.site_pages import OwnPage, SitePages
from moluch_crawler.extraction.layout.weights import Signs, scaled, signs_of
from moluch_crawler.utils.text import letters

_SENTENCE_END = re.compile(r"[a-zа-я]{3}[.!?] [A-ZА-Я]")
_RECENT_YEAR = re.compile(r"\b20[0-3]\d\b")


class Measured(NamedTuple):
    """An entry with its signs, and with what it may share with other entries."""

    signs: Signs
    is_an_article: bool | None
    """This is None, unless something leaves no doubt."""
    is_signed: bool
    own_page: str | None
    """The name of the page that is about this entry alone."""
    target: str | None
    """The name of the page that it leads to."""
    is_linked: bool
    """Whether it has a page of its own, a file, or a link to a repository."""
    leads_out: bool
    """Whether it leads to a file, or to another site."""
    has_pages: bool
    pattern: Pattern
    title: str
    """The letters of its title."""
    issue: Issue
    """The issue under which it stands. A citation, or an item of a programme, stands under none."""
    start: int


def measure(site: SitePages, name: str) -> list[list[Measured]]:
    """Return the signs of each entry in each of a page's lists. They include those of the list and of the page."""
    if site.facts[name].is_tagged:
        return []
    outline, lists = site.outline(name), []
    of_page = _of_listing(site, name, outline) | _of_site(site)
    main = max(outline.lists, key=_weight_of, default=None)
    is_an_issue = outline.shows_its_number or site.is_linked_as_an_issue(name)
    for each in outline.lists:
        entries = [
            _measured(site, name, outline, each, entry, is_an_issue=is_an_issue) for entry in each.entries
        ]
        means = _means([entry.signs for entry in entries if entry.is_an_article is not False])
        shared = of_page | _of_list(each, outline, is_main=each is main, is_an_issue=is_an_issue)
        shared |= {f"across the list, {sign}": mean for sign, mean in means.items()}
        lists.append([one._replace(signs=one.signs | shared | _lacking(one.signs, means)) for one in entries])
    return lists


def _measured(
    site: SitePages, name: str, outline: Outline, its_list: EntryList, entry: Entry, *, is_an_issue: bool
) -> Measured:
    own, target = next(site.own_pages(entry, name), None), site.first_target(entry, name)
    is_outside = bool(entry.urls) and not site.name_of(entry.urls[0])
    is_deposited = is_outside and bool(words.REPOSITORY.search(entry.urls[0]))
    is_linked, is_an_article = bool(own or entry.file or is_deposited), None
    is_the_heading = len(its_list.entries) == 1 and outline.pieces[entry.title_at].heading == 1
    is_a_talk = Kind.TIME in entry.kinds and "pages" not in entry.fields
    if not own and site.awaits(target):
        is_an_article = False
    elif its_list.pattern == SELECTED:
        is_an_article = True
    elif (
        entry.is_paperwork
        or (its_list.in_frame and not own)
        or (is_a_talk and not is_linked)
        or (is_the_heading and not own and (outline.is_about_the_site or site.facts[name].paper.has_contents))
    ):
        is_an_article = False
    elif own and own.facts.is_tagged:
        is_an_article = True
    signs = {}
    if is_an_article is not False:
        signs = _of_title(site, entry, outline) | _of_entry(site, entry, outline)
        signs |= (
            _of_own_page(own)
            if own
            else _of_link(site, target, is_outside=is_outside, is_deposited=is_deposited)
        )
        signs |= _of_place(entry, its_list, outline, is_linked=is_linked)
    return Measured(
        signs,
        is_an_article,
        bool(entry.authors),
        own.name if own else None,
        target,
        is_linked,
        not own and bool(entry.file or is_outside),
        "pages" in entry.fields,
        its_list.pattern,
        letters(entry.title),
        entry.issue if is_an_issue and not entry.kinds & {Kind.SOURCE, Kind.TIME} else {},
        entry.start,
    )


def _means(rows: Sequence[Signs]) -> Signs:
    totals: Counter[str] = Counter()
    for row in rows:
        totals.update(row)
    return {name: total / len(rows) for name, total in totals.items()}


def _lacking(signs: Signs, means: Signs) -> Signs:
    """Return the signs that an entry lacks, each as strong as it is common in the entry's list."""
    return {
        f"only for its neighbours, {name}": -mean
        for name, mean in means.items()
        if mean > 0.5 and name not in signs
    }


def _of_title(site: SitePages, entry: Entry, outline: Outline) -> Signs:
    title, piece, count = entry.title, outline.pieces[entry.title_at], len(entry.title.split())
    favouring = {
        "has many words": scaled(count - 1, 6),
        "stands out": piece.is_prominent,
        "is a link": piece.url,
    }
    opposing = {
        "has one word": count == 1,
        "is as long as a paragraph": count > 28,
        "has several sentences": len(_SENTENCE_END.findall(title)) > 1,
        "starts in lower case": not (title[:1].isupper() or title[:1] in "\"“«'‘0123456789"),
        "looks like names": names_in(title),
        "looks like a workplace": is_affiliation(title),
        "names an issue": words.issue_in(title).has_numbering,
        "has a recent year": _RECENT_YEAR.search(title),
        "names a collection": words.COLLECTION.search(title) or words.SCHOLARLY.search(title),
        "is the site's name": site.template.pages > 2 and site.template.is_named(title),
        "ends as a phrase does not": words.OPEN_END.search(title),
        "is about the site": words.ABOUT_THE_SITE.search(title),
        "is about an event": words.EVENT.search(title),
        "starts as a button does": words.ACTION.match(title.partition(" ")[0]),
        "heads the listing": any(likeness(title, each) > 0.8 for each in outline.headings),
    }
    return signs_of("the title", favouring, opposing)


def _of_entry(site: SitePages, entry: Entry, outline: Outline) -> Signs:
    pieces, journal = outline.pieces[entry.start : entry.end], entry.fields.get("journal")
    favouring = {
        "has authors": entry.authors,
        "has several authors": len(entry.authors) > 1,
        "has sure names": any(each.names and each.is_sure for each in pieces),
        "fits its names": min(entry.weight, 3) / 3,
        "has a file": entry.file,
        "has pages": "pages" in entry.fields,
        "has an abstract": Kind.ABSTRACT in entry.kinds,
        "has keywords": Kind.KEYWORDS in entry.kinds,
        "has a UDC class": Kind.UDC in entry.kinds,
        "has a DOI": "doi" in entry.fields,
        "has a button": Kind.LINK in entry.kinds,
        "has a paragraph": any(map(is_a_paragraph, pieces)),
        "is in a numbered issue": is_numbered(entry.issue),
        "has a year": "year" in entry.fields,
        "cites this journal": journal and site.template.is_named(journal),
    }
    opposing = {
        "has many lines": scaled(len(pieces) - 5, 15),
        "has a date": Kind.DATE in entry.kinds,
        "has a time": Kind.TIME in entry.kinds,
        "is a citation": Kind.SOURCE in entry.kinds,
        "cites a book": entry.cites_a_book,
        "cites another journal": journal and not site.template.is_named(journal),
    }
    return signs_of("the entry", favouring, opposing)


def _of_place(entry: Entry, its_list: EntryList, outline: Outline, *, is_linked: bool) -> Signs:
    """Return the signs of whether the entry is in an issue, and has more than a title and names."""
    is_in_an_issue = is_numbered(entry.issue) or outline.names_an_issue or its_list.contents_heading
    is_under_a_number = is_numbered(entry.issue) and (
        is_numbered(outline.issue) or Kind.SOURCE not in entry.kinds
    )
    is_bare = not (
        is_linked or "pages" in entry.fields or entry.kinds & {Kind.ABSTRACT, Kind.UDC, Kind.DOI, Kind.LINK}
    )
    favouring = {
        "is in an issue": is_in_an_issue,
        "is under a numbered issue": is_under_a_number,
        "is under a numbered issue and not bare": is_under_a_number and not is_bare,
    }
    opposing = {
        "is bare": is_bare,
        "is bare and in no issue": is_bare and not is_in_an_issue,
    }
    return signs_of("the entry", favouring, opposing)


def _of_link(site: SitePages, target: str | None, *, is_outside: bool, is_deposited: bool) -> Signs:
    """Return the signs of the link of an entry that has no page of its own."""
    other = site.facts.get(target or "")
    opposing = {
        "leads to another site": is_outside and not is_deposited,
        "leads to a listing": other and other.paper.is_a_listing,
        "leads to a page without its title": other and not other.paper.is_a_listing,
    }
    return signs_of("the link", {"leads to a repository": is_deposited}, opposing)


def _is_filed_among_articles(name: str) -> bool | None:
    """Judge by the last telling part of a page's path. Return None if it has no such part."""
    for part in reversed(name.split("/")[1:]):
        if words.FOLDER_OF_OTHER_PAGES.search(part):
            return False
        if words.FOLDER_OF_ARTICLES.search(part):
            return True
    return None


def _of_own_page(own: OwnPage) -> Signs:
    paper, found, _, is_news = own.facts
    is_among_articles = _is_filed_among_articles(own.name)
    favouring = {
        "exists": True,
        "is signed": own.is_signed,
        "is an article by itself": found,
        "is long": paper.is_long,
        "has much text": scaled(paper.text_length / 200, 50),
        "is filed among articles": is_among_articles,
        **{f"has {part}": part in paper.parts for part in PARTS},
    }
    opposing = {
        "is news": is_news,
        "is filed elsewhere": is_among_articles is False,
        "has no part of an article": not paper.parts,
        "is unsigned": not own.is_signed,
    }
    return signs_of("its page", favouring, opposing)


def _of_list(entry_list: EntryList, outline: Outline, *, is_main: bool, is_an_issue: bool) -> Signs:
    entries, are_several = entry_list.entries, len(entry_list.entries) > 2
    firsts = [int(first[0]) for each in entries if (first := re.match(r"\d+", each.fields.get("pages", "")))]
    forms = Counter(
        tuple(piece.kind for piece in outline.pieces[each.start : each.end] if not piece.names)
        for each in entries
    )
    by_author = Counter(name for each in entries for name in {*each.authors})
    favouring = {
        "is long": scaled(len(entries) - 1, 15),
        "is the page's main list": is_main,
        "is headed as contents": words.COLLECTION.search(entry_list.contents_heading),
        "is headed as accepted papers": "accepted"
        in " ".join([entry_list.contents_heading, *outline.headings]).lower(),
        "is regular": are_several and max(forms.values()) / len(entries),
        "is a numbered issue's main list": is_main and are_several and is_an_issue,
        "has growing pages": mostly_grow(firsts),
    }
    opposing = {
        "has one entry": len(entries) == 1,
        "is in a menu": entry_list.in_frame,
        "is headed as references": entry_list.is_of_other_works,
        "is headed as something else": entry_list.heading and not entry_list.is_of_other_works,
        "has one entry for each issue": are_several and _is_varied(str(each.issue) for each in entries),
        "has one author throughout": are_several and max(by_author.values(), default=0) > 0.7 * len(entries),
        "repeats its authors": are_several and by_author.total() > 3 * len(by_author),
        "repeats its titles": are_several
        and not _is_varied(re.sub(r"\d", "", each.title) for each in entries),
    }
    return signs_of("the list", favouring, opposing)


def _weight_of(entry_list: EntryList) -> tuple[int, int, int]:
    """Rank a list by its signed entries with a link, then by its signed entries, and then by its length."""
    entries = [] if entry_list.in_frame or entry_list.heading else entry_list.entries
    signed = [each for each in entries if each.authors]
    return sum(bool(each.file or each.urls) for each in signed), len(signed), len(entries)


def _is_varied(values: Iterable[str]) -> bool:
    counts = Counter(values)
    return len(counts) > 0.8 * counts.total()


def _of_listing(site: SitePages, name: str, outline: Outline) -> Signs:
    facts, is_among_articles = site.facts[name], _is_filed_among_articles(name)
    favouring = {
        "names an issue": outline.names_an_issue,
        "shows an issue's number": outline.shows_its_number,
        "is linked as an issue": site.is_linked_as_an_issue(name),
        "is mostly lists": facts.paper.is_a_listing,
        "is filed among articles": is_among_articles,
    }
    opposing = {
        "is news": outline.is_news,
        "is about the site": outline.is_about_the_site,
        "is about an event": any(map(words.EVENT.search, outline.headings[:2])),
        "is a bibliography": any(map(words.OTHER_WORKS.match, outline.headings)),
        "is about a person": any(map(names_in, outline.headings[:1])),
        "is a long text": facts.paper.is_long,
        "is an article by itself": facts.found and not outline.lists_among_others(facts.found["title"]),
        "is filed elsewhere": is_among_articles is False,
    }
    return signs_of("the listing", favouring, opposing)


def _of_site(site: SitePages) -> Signs:
    is_scholarly = site.template.is_scholarly
    opposing = {"is headed as an institution's": site.template.is_institutional and not is_scholarly}
    return signs_of("the site", {"is headed as scholarly": is_scholarly}, opposing)
