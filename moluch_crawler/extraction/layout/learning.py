"""Learns a site's layout from its pages, and says what each page is: an article's own, a listing, or neither."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, MutableMapping
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple
from zlib import crc32

from moluch_crawler.extraction.languages import is_cyrillic
from moluch_crawler.extraction.layout import words
from moluch_crawler.extraction.layout.bylines import names_in
from moluch_crawler.extraction.layout.chances import LIKELY, POSSIBLE, Chances
from moluch_crawler.extraction.layout.entries import ISSUE_FIELDS, SELECTED, Entry, EntryList
from moluch_crawler.extraction.layout.gaps import stray_marks, strays_among, surplus_marks
from moluch_crawler.extraction.layout.heads import AFTER, BEFORE, UNSIGNED, Pattern
from moluch_crawler.extraction.layout.outline import Outline, is_numbered
from moluch_crawler.extraction.layout.papers import SlotVotes, likeness
from moluch_crawler.extraction.layout.pieces import Kind
from moluch_crawler.extraction.layout.records import Role
from moluch_crawler.extraction.layout.signs import measure
from moluch_crawler.extraction.layout.site_pages import PageFacts, SitePages
from moluch_crawler.extraction.layout.template import SAMPLE
from moluch_crawler.extraction.layout.weights import fitted_weights
from moluch_crawler.extraction.layout.works import Work, Works, without_language
from moluch_crawler.extraction.platforms import shape_of
from moluch_crawler.utils.text import letters

_PATTERNS_SHOWN = 3
_FEWEST_OF_A_SHAPE = 3
_HEAD_PIECES = 10
_SIDES = {AFTER: "the authors after it", BEFORE: "the authors before it", UNSIGNED: "no authors"}
_STYLES = {"link": "as a link", "bold": "in bold", "italic": "in italics"}
_SITE_WIDE = ("abstract", "keywords", *ISSUE_FIELDS)
_IDENTIFYING = ("title", "authors", "year", "pages", "doi", "volume", "number")


@dataclass
class Layout:
    """What was learnt about a site, as it is stored and shown."""

    listings: list[tuple[str, int, int]] = field(default_factory=list)
    """The commonest patterns of entries: the slot of the title, the side of the authors, and how many have it."""
    slots: dict[str, str] = field(default_factory=dict)
    """The slot of each field on an article's page."""
    unmatched: list[str] = field(default_factory=list)
    """The names of the user's selectors for entries that match nothing."""

    def lines(self) -> Iterator[str]:
        """Describe the layout for a user."""
        for slot, side, count in self.listings:
            entries = f"{count:,} of the entries" if count > 1 else "1 entry"
            if slot == SELECTED.slot:
                yield f"The selectors give {entries}."
            else:
                yield f"In {entries}, the title stands {_described(slot)}, with {_SIDES[side]}."
        for name, slot in self.slots.items():
            yield f"An article's page has its {name} {_described(slot)}."


def _described(slot: str) -> str:
    """Describe a slot by a CSS selector for its block, and by the style of its text."""
    block, _, style = slot.partition(" | ")
    block = re.sub(
        r":(\d)", lambda column: f":nth-child({int(column[1]) + 1})", re.sub(":wide|:tall", "", block)
    )
    looks = [_STYLES[each] for each in style.split() if each in _STYLES]
    return " ".join([*looks, f"in «{block or 'body'}»"])


class _Judged(NamedTuple):
    its_list: EntryList
    entry: Entry
    chance: float
    own_page: str | None


class Learner:
    """Takes the votes of a journal's pages, and then gives each one its role."""

    def __init__(self, site: SitePages) -> None:
        self._site, new_table = site, site.new_table
        self._chances: MutableMapping[str, list[tuple[float, str | None]]] = new_table()
        self._listed: MutableMapping[str, float] = new_table()
        """For each entry's own page, the highest chance of an entry that leads to it."""
        self._mismatched: MutableMapping[str, bool] = new_table()
        """The pages that do not show the title by which a list of articles leads to them."""
        self._linked_among_articles: MutableMapping[str, bool] = new_table()
        self._versions: MutableMapping[str, str] = new_table()
        """For each further page to which an article's entry leads, the name of the first one."""
        self._roles: MutableMapping[str, Role] = new_table()
        self._works = Works(new_table(), new_table())
        self._accepted: Counter[Pattern] = Counter()
        self._shapes: Counter[str] = Counter()
        """The URL shapes of a sample of the listed articles' pages."""
        self._tagged_values: Counter[tuple[str, str]] = Counter()
        self._issues: set[tuple[int | None, str | None]] = set()
        """The year and the number of each issue that has an article."""
        self._headed_issues: set[str] = set()
        """The numbered issues under whose headings articles are listed."""
        self.layout = Layout()

    def roles(self) -> Iterator[tuple[str, Role]]:
        """Yield the name and the role of each page."""
        self._site.cut()
        self.layout.unmatched = self._site.unmatched_selectors()
        self._weigh_entries()
        for name in sorted(filter(self._may_list, self._site), key=self._rank_of):
            self._add_listed_works(name)
        self.layout.listings = [(*each, count) for each, count in self._accepted.most_common(_PATTERNS_SHOWN)]
        self._learn_slots()
        self._add_unlisted_works()
        if self._is_a_journal():
            self._assign_works()
        else:
            self._keep_only_tagged_pages()
        self._issues = {(work.fields.get("year"), work.fields.get("number")) for work in self._works}
        for name, facts in self._site.facts.items():
            role = self._roles.get(name, Role())
            if self._site.has_outline(name) and not (role.is_article or role.copy_of):
                self._describe(name, facts, role)
            yield name, role

    def entries_on(self, name: str) -> Iterator[tuple[Entry, float, Work | None]]:
        """Yield each entry of a page with its chance and its article, if it has one. `roles` must have run."""
        for _, entry, chance, own in self._judged(name, self._site.outline(name)):
            yield entry, chance, self._works.find(Work(entry.fields, page=own, file=entry.file))

    # --- The listings

    def _weigh_entries(self) -> None:
        site, chances = self._site, Chances(self._site.new_table, fitted_weights())
        for name in site:
            chances.add(name, measure(site, name))
        for name in site:
            self._chances[name] = weighed = list(chances.of(name))
            for chance, page in weighed:
                if page:
                    self._listed[page] = max(chance, self._listed.get(page, 0))
        listed = (page for page, chance in self._listed.items() if chance >= LIKELY)
        self._shapes.update(map(shape_of, islice(listed, SAMPLE)))

    def _judged(self, name: str, outline: Outline) -> Iterator[_Judged]:
        entries = ((each, entry) for each in outline.lists for entry in each.entries)
        return (_Judged(*each, *weighed) for each, weighed in zip(entries, self._chances[name], strict=False))

    def _may_list(self, name: str) -> bool:
        """Return whether the page's lists count. Those on an article's page are of related or cited works."""
        facts, outline = self._site.facts[name], self._site.outline(name)
        if facts.is_tagged or any(each.pattern == SELECTED for each in outline.lists):
            return not facts.is_tagged
        if self._listed.get(name, 0) >= LIKELY:
            return False
        likely = [each for each in self._judged(name, outline) if each.chance >= LIKELY]
        is_like_the_articles = self._shapes[shape_of(name)] >= _FEWEST_OF_A_SHAPE and facts.paper.is_described
        if is_like_the_articles and len(likely) == 1 and not likely[0].own_page:
            return False
        # The rules for a single page may have taken the first entry of a listing for the page's own article.
        titles = (each.entry.title for each in likely if len(each.its_list.entries) > 1)
        return (
            not facts.found
            or facts.paper.is_a_listing
            or any(likeness(each, facts.found["title"]) for each in titles)
        )

    def _rank_of(self, name: str) -> tuple[bool, ...]:
        """Rank first the listings in the site's own language whose URLs will last. Their entries give the values."""
        outline = self._site.outline(name)
        titles = " ".join(
            entry.title[:40] for each in outline.lists for entry in each.entries if entry.authors
        )
        return (
            bool(titles) and is_cyrillic(titles) != self._site.is_cyrillic,
            not is_numbered(outline.issue),
            not re.search(r"\d", name.partition("/")[2]),
            without_language(name) != name,
        )

    def _add_listed_works(self, name: str) -> None:
        """Add the articles of a listing, and note in its role what looks like an article and cannot be a record."""
        site, outline, role = self._site, self._site.outline(name), Role()
        works = (work for each in outline.lists for work in _works_of(each, name))
        accepted: defaultdict[EntryList, list[Entry]] = defaultdict(list)
        for (its_list, entry, chance, own), work in zip(self._judged(name, outline), works, strict=True):
            target = site.first_target(entry, name)
            if own:
                work.page, work.on_its_page = own, _identifying(site.facts[own].found)
            if chance >= LIKELY:
                self._works.add(work)
                if own and len(entry.urls) > 1:
                    further = (each.name for each in site.own_pages(entry, name) if each.name != own)
                    self._versions.update(dict.fromkeys(further, own))
                if not its_list.in_frame:
                    accepted[its_list].append(entry)
                    self._accepted[its_list.pattern] += 1
                    _note_entry(role, entry, None if own or not entry.urls else site.name_of(entry.urls[0]))
            elif chance >= POSSIBLE and not self._works.find(work):
                role.missing[entry.title] = target
            elif its_list in accepted and target and not own:
                self._mismatched[target] = True
        role.selectors = site.selectors_of(name)
        if main := max(accepted.values(), key=len, default=None):
            issues = [outline.issue, *(each.issue for each in main if Kind.SOURCE not in each.kinds)]
            self._headed_issues.update(islice(map(str, filter(is_numbered, issues)), SAMPLE))
            if not role.selectors:
                articles, explained = [*chain(*accepted.values())], self._explained(name, outline, role)
                role.missing |= dict.fromkeys(surplus_marks(outline, articles, explained))
                role.missing |= dict.fromkeys(strays_among(outline, main, explained))
            among = outline.pieces[main[0].start : main[-1].end]
            targets = (site.target_of(piece.url) for piece in among if piece.url)
            self._linked_among_articles.update(dict.fromkeys(filter(None, targets), True))
        self._roles[name] = role

    # --- The articles' own pages

    def _learn_slots(self) -> None:
        votes = SlotVotes()
        for name, fields in islice(((work.page, work.fields) for work in self._works if work.page), SAMPLE):
            paper, found, _, _ = self._site.facts[name]
            self._tagged_values.update((each, str(found[each])) for each in _SITE_WIDE if each in found)
            if (at := paper.title_at(fields["title"])) is not None:
                votes.add(paper, at, fields | found)
        self.layout.slots = votes.winners()

    def _add_unlisted_works(self) -> None:
        """Add the pages that no entry leads to, if the rules take them for articles or they fit the articles' slots."""
        for name, facts in self._site.facts.items():
            if self._works.has_page(name) or self._roles.get(name, Role()).entries:
                continue
            if name in self._versions:
                self._roles[name] = Role(copy_of=self._versions[name])
                continue
            paper, found = facts.paper, facts.found
            at = paper.in_slot(self.layout.slots.get("title"), Kind.TEXT)
            if not (facts.is_tagged or self._is_one_article(name, facts, at)):
                continue
            is_stale = at is not None and (not found or paper.title_at(found["title"]) is None)
            fields = paper.values(at, self.layout.slots) if is_stale else found
            work = Work(_identifying(fields), page=name)
            # An author's page that cites a listed article is not that article's page.
            known = self._works.find(work)
            if not known or known.page or facts.is_tagged or len(paper.parts) > 1:
                self._works.add(work)

    def _is_one_article(self, name: str, facts: PageFacts, title_at: int | None) -> bool:
        """Return whether a page without tags is an article, though no list of articles leads to it."""
        paper, heading = facts.paper, next(iter(self._site.outline(name).headings), "")
        if facts.is_news or self._listed.get(name, 1) < POSSIBLE or words.is_about_the_site(heading):
            return False
        at = paper.title_at(facts.found["title"]) if facts.found else None
        # The rules for a single page may have taken the journal's name for the title.
        if not facts.found or (at is None and self._site.template.is_named(facts.found["title"])):
            fits = title_at is not None and self._shapes[shape_of(name)] >= _FEWEST_OF_A_SHAPE
            has_parts = paper.parts or paper.in_slot(self.layout.slots.get("abstract"), Kind.PROSE, Kind.TEXT)
            return bool(fits and paper.byline(title_at or 0) and has_parts) and not paper.is_a_listing
        is_cited = at is None or (not paper.pieces[at].is_prominent and at > 0)
        return not (is_cited and names_in(heading)) and not words.is_about_the_site(facts.found["title"])

    def _is_a_journal(self) -> bool:
        """Return whether the site publishes its works. A laboratory or a seminar only lists such things."""
        template = self._site.template
        if template.is_scholarly or len(self._headed_issues) > 1 or SELECTED in self._accepted:
            return True
        if not (template.speaks_of_publishing or any(facts.is_tagged for facts in self._site.facts.values())):
            return False
        # A researcher's home page may speak of journals and editors too.
        bylines = [{*work.fields.get("authors", ())} for work in islice(self._works, SAMPLE)]
        most = max(Counter(chain(*bylines)).values(), default=0)
        return most <= max(2, 0.7 * len(bylines))

    def _keep_only_tagged_pages(self) -> None:
        self._roles.clear()
        self.layout = Layout(unmatched=self.layout.unmatched)
        for work in self._works:
            if work.page and self._site.facts[work.page].is_tagged:
                self._roles[work.page] = self._role_of(work.page, work)

    def _assign_works(self) -> None:
        for work in self._works:
            if work.listing and not work.page:
                role = self._roles[work.listing]
                role.printed.append(self._with_the_journal(work.fields))
                self._roles[work.listing] = role
        for work in self._works:
            # An issue with a title and editors of its own may have passed for an article in the archive.
            if work.page and len(self._roles.get(work.page, Role()).printed) < 2:
                self._roles[work.page] = self._role_of(work.page, work)
            for name in work.copies:
                if not self._roles.get(name, Role()).printed:
                    self._roles[name] = Role(copy_of=work.page or work.listing)

    def _with_the_journal(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Add the site's name to an entry. It replaces another name, such as that of a reviewed book's publisher."""
        template = self._site.template
        is_cited = template.is_named(fields.get("journal", ""))
        return fields | {"journal": template.journal} if template.journal and not is_cited else fields

    def _role_of(self, name: str, work: Work) -> Role:
        paper, found, is_tagged, _ = self._site.facts[name]
        most = max(2, self._shapes.total() / 2)
        listed, authors = (
            self._with_the_journal(work.fields) if work.listing else {},
            work.fields.get("authors", ()),
        )
        shown = paper.values(paper.title_at(work.fields["title"]), self.layout.slots, authors)
        if work.omits_authors and len(shown.get("authors", ())) > len(authors):
            listed = listed | {"authors": shown["authors"]}
        return Role(
            is_article=True,
            listed=listed,
            shown=shown,
            site_wide=[
                each
                for each in _SITE_WIDE
                if self._tagged_values[each, str(found.get(each))] > most
                and (
                    each not in ISSUE_FIELDS
                    or not (is_tagged or listed.get(each, found[each]) == found[each])
                )
            ],
        )

    def _describe(self, name: str, facts: PageFacts, role: Role) -> None:
        """Add to the role of a page that is no article what the checks need to know of it."""
        outline, paper = self._site.outline(name), facts.paper
        role.names_an_issue, role.is_an_issue = outline.names_an_issue, self._site.is_linked_as_an_issue(name)
        role.issue_files = list(self._issues_without_works(outline))
        role.dead_issues = self._site.dead_issues(outline)
        is_like_one = len(paper.parts) > 1 and any(piece.names for piece in paper.pieces[:_HEAD_PIECES])
        if outline.names_an_issue and not (facts.is_news or outline.is_about_the_site or role.selectors):
            for piece in stray_marks(outline, self._explained(name, outline, role)):
                role.missing[f"the file {piece.url}" if piece.url else f"the entry with {piece.text}"] = None
        is_like_one |= name in self._linked_among_articles and (paper.is_long or paper.is_described)
        is_other = role.entries or facts.is_news or outline.is_about_the_site
        is_empty = not paper.has_text and self._listed.get(name, 1) >= POSSIBLE
        role.may_be_an_article = not is_other and (is_like_one or is_empty or name in self._mismatched)

    def _issues_without_works(self, outline: Outline) -> Iterator[str]:
        """Yield the files that an archive offers as whole issues, of which no page lists an article."""
        for url, (sureness, issue) in outline.issues_of_links.items() if self._issues else ():
            if sureness and words.FILE.search(url) and {"year", "number"} <= issue.keys():
                year, number = issue["year"], issue["number"]
                if self._issues.isdisjoint([(year, number), (None, number), (year, None)]):
                    yield url

    def _explained(self, name: str, outline: Outline, role: Role) -> set[int]:
        """Return the places of the entries that are records, are reported as missing, or are no articles."""
        places: set[int] = set()
        for its_list, entry, chance, _ in self._judged(name, outline):
            is_known = entry.title in role.missing or self._works.find(Work(entry.fields, file=entry.file))
            is_cited = Kind.SOURCE in entry.kinds and entry.authors and not entry.file
            is_a_form = chance == 0 and not entry.authors
            if is_known or is_cited or is_a_form or its_list.heading or chance >= LIKELY:
                places.update(entry.places)
        return places


def _identifying(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: fields[name] for name in _IDENTIFYING if name in fields}


def _works_of(entry_list: EntryList, listing: str) -> Iterator[Work]:
    """Yield a work for each entry. A file or a DOI that several entries share is the issue's, and is left out."""
    entries = entry_list.entries
    files, dois = Counter(each.file for each in entries), Counter(each.fields.get("doi") for each in entries)
    for position, entry in enumerate(entries):
        shared = {"pdf_url": files[entry.file] > 1, "doi": dois[entry.fields.get("doi")] > 1}
        fields: dict[str, Any] = {name: value for name, value in entry.fields.items() if not shared.get(name)}
        place = f"{without_language(listing)} {position} of {len(entries)}"
        yield Work(
            fields,
            listing,
            file="" if shared["pdf_url"] else entry.file,
            place=place,
            omits_authors=entry.omits_authors,
        )


def _note_entry(role: Role, entry: Entry, dead_link: str | None) -> None:
    role.entries.append(crc32(letters(entry.title).encode()))
    if dead_link:
        role.dead_links.append(dead_link)
