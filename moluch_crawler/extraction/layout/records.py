"""Makes a page's records from its role, weighing what was learnt against the page's own tags and labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from moluch_crawler.extraction import publishers
from moluch_crawler.extraction.dates import year_in
from moluch_crawler.extraction.document import Document, absolute_url
from moluch_crawler.extraction.languages import is_cyrillic, language_of
from moluch_crawler.extraction.layout.papers import likeness
from moluch_crawler.extraction.names import Person, sounds_of
from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.extraction.rules import Selected
from moluch_crawler.extraction.tags import Found
from moluch_crawler.record import ALL_FIELDS, FIELDS, ISSUE_PAGE, Record, blank
from moluch_crawler.utils.text import letters
from moluch_crawler.utils.urls import page_link

LISTED, SHOWN = "entry on the issue's page", "place that the site's articles share"


@dataclass
class Role:
    """What a page is in its site, and what the other pages say about it. It is stored as JSON."""

    is_article: bool = False
    listed: dict[str, Any] = field(default_factory=dict)
    """The values that the article's entry gives."""
    shown: dict[str, Any] = field(default_factory=dict)
    """The values in the page's own slots."""
    site_wide: list[str] = field(default_factory=list)
    """The fields for which the rules find the same value on most pages, as in a banner or a copied tag."""
    entries: list[int] = field(default_factory=list)
    """A checksum of the title of each article that the page lists."""
    printed: list[dict[str, Any]] = field(default_factory=list)
    """The values of the listing's articles that have no page of their own."""
    missing: dict[str, str | None] = field(default_factory=dict)
    """The title of each entry that looks like an article and cannot be made a record, with the page it leads to."""
    dead_links: list[str] = field(default_factory=list)
    """The names of the pages to which the printed entries link in vain."""
    dead_issues: list[str] = field(default_factory=list)
    """The names of the pages to which it links as issues in vain."""
    issue_files: list[str] = field(default_factory=list)
    """The URLs of the whole issues that it offers, whose articles no page lists."""
    selectors: str = ""
    """The user's selectors that gave the entries, if any."""
    names_an_issue: bool = False
    is_an_issue: bool = False
    """Whether the links to it give an issue's number."""
    may_be_an_article: bool = False
    """Whether a page that gives no record could be a broken article, and not news or the like."""
    copy_of: str | None = None
    """The name of the page that gives the article which this one repeats."""

    def adds_to(self, found: Mapping[str, Any]) -> bool:
        """Return whether the role may change the record that the page's own tags have given."""
        for values in (self.listed, self.shown):
            names, known = values.get("authors", []), found.get("authors", [])
            if not values.keys() <= found.keys() or len(names) > len(known) or not _includes(known, names):
                return True
            if any(is_cyrillic(name) for name in names) and not any(map(is_cyrillic, known)):
                return True
        if letters((self.listed or self.shown).get("title", "")) not in ("", letters(found.get("title", ""))):
            return True
        is_overrun = _runs_on(found.get("abstract"), self.shown.get("abstract"))
        return (
            bool(self.site_wide)
            or is_overrun
            or self.listed.get("year", found.get("year")) != found.get("year")
        )


def printed_articles(document: Document, role: Role, *, full_text: bool) -> list[Extraction]:
    """Return the records of the articles that stand only on this listing."""
    # The entry's `id` is left out of the URL, as it is often a position that a late addition shifts.
    located = page_link(document.url)
    tag = document.tree.css_first("meta[name=citation_journal_title], meta[property='og:site_name']")
    found = []
    for values in role.printed:
        fields = {
            "journal": tag.attrs.sget("content").strip() if tag else None,
            **_as_fields(values, document),
        }
        fields["language"] = language_of(f"{fields['title']} {fields.get('abstract', '')}")
        filled = {name: value for name, value in fields.items() if value}
        record = {name: blank(name) for name in (ALL_FIELDS if full_text else FIELDS)} | filled
        record |= {
            "url": located.url if located else document.url,
            "source": ISSUE_PAGE,
            "author_ids": [None] * len(record["authors"] or ()),
        }
        found.append(Extraction(cast(Record, record), dict.fromkeys(filled, LISTED)))
    return found


def own_article(document: Document, role: Role, selected: Selected, *, full_text: bool) -> Extraction:
    """Return the record of an article's own page. Tags and labels win where they agree with the page."""
    page = Page(document, publishers.RULES, selected)
    fixed: dict[str, Found[Any]] = {}
    if title := _better_title(page, role):
        fixed["title"] = title
        page = Page(document, publishers.RULES, {**fixed, **selected})
    if authors := _better_authors(page, role):
        fixed["authors"] = authors
    listed = _as_fields(role.listed, document)
    if "year" in listed and not _is_own_year(page):
        fixed["year"] = Found(listed["year"], LISTED)
    for name in role.site_wide:
        fixed[name] = Found(role.shown.get(name, blank(name)), SHOWN)
    if _runs_on(page["abstract"], role.shown.get("abstract")):
        fixed["abstract"] = Found(role.shown["abstract"], SHOWN)
    page = Page(document, publishers.RULES, {**fixed, **selected}) if fixed else page
    record, rules = page.record("web", full_text=full_text)
    values = cast(dict[str, Any], record)
    has_own_number = bool(values["number"])
    for rule, learnt in ((SHOWN, role.shown), (LISTED, listed)):
        for name, value in learnt.items():
            if not values[name] and name != "authors" and not (name == "issue" and has_own_number):
                values[name], rules[name] = value, rule
    if values["published"] and values["year"] and abs(int(values["published"][:4]) - values["year"]) > 1:
        values["published"] = None
    return Extraction(record, {name: rule for name, rule in rules.items() if values[name]})


def _as_fields(values: Mapping[str, Any], document: Document) -> dict[str, Any]:
    fields = dict(values)
    if number := fields.get("number"):
        fields.setdefault("issue", number)
    if url := fields.get("pdf_url"):
        fields["pdf_url"] = absolute_url(document, url)
    return fields


def _better_title(page: Page, role: Role) -> Found[str] | None:
    """Return the title that the page shows in its slot or is listed by, unless the rules have found that one."""
    listed, shown, found = role.listed.get("title", ""), role.shown.get("title", ""), page.found("title")
    best = Found(shown, SHOWN) if _is_shown_better(shown, role.listed) else Found(listed, LISTED)
    if not found:
        return best
    if not best.value or letters(found.value) == letters(best.value):
        return None
    if found.tag_name and (likeness(found.value, shown or listed) or likeness(found.value, listed)):
        return None
    return None if not shown and is_cyrillic(found.value) != is_cyrillic(listed) else best


def _is_shown_better(shown: str, listed: Mapping[str, Any]) -> bool:
    """Return whether the title on the article's page is fuller or cleaner than the one in its entry."""
    ours, theirs = letters(shown), letters(listed.get("title", ""))
    if ours.startswith(theirs) or not ours:
        return bool(ours)
    # A heading may have only the title's first line, or add the journal's name. An entry may have its authors run in.
    return theirs not in ours and not listed.get("authors")


def _better_authors(page: Page, role: Role) -> Found[list[Person]] | None:
    """Return the names in the entry or in the byline, unless the rules have found those people."""
    listed, shown = role.listed.get("authors", []), role.shown.get("authors", [])
    found = page.found("authors")
    names = [person.name for person in found.value] if found else []
    is_listing_wrong = not any(_includes([*shown, *names], [each]) for each in listed)
    is_byline_right = shown and (is_listing_wrong or (_includes(shown, listed) and len(shown) == len(listed)))
    learnt = (
        Found(list(map(Person, shown)), SHOWN)
        if is_byline_right
        else Found(list(map(Person, listed)), LISTED)
    )
    expected = [person.name for person in learnt.value]
    if not expected:
        return None
    if not names or not _includes(names, expected) or len(names) < len(expected):
        is_confirmed = not listed and page.citation and page.citation.authors and len(names) >= len(expected)
        return None if is_confirmed else learnt
    if is_cyrillic(page.title) and is_cyrillic(expected[0]) and not is_cyrillic(names[0]):
        return learnt
    # A listing may name only the first authors.
    is_believed = len(names) == len(expected) or (found and found.tag_name) or len(names) == len(shown)
    return None if is_believed else learnt


def _includes(names: Sequence[str], others: Sequence[str]) -> bool:
    """Return whether each of the other people is among the names, in any spelling."""
    sounds = {sound for name in names for sound in sounds_of(name)}
    return all(sounds_of(name) & sounds or not sounds_of(name) for name in others)


def _is_own_year(page: Page) -> bool:
    """Return whether the page says in which year's issue the work is, and not only when the page was posted."""
    found = page.found("year")
    if not found:
        return False
    is_shown = any(str(found.value) in line.text for line in page.lines_near_title)
    stated = (
        page.citation and page.citation.details.year,
        page.volume_line.year,
        year_in(page.entry.get("year", "")),
    )
    return found.value in stated or (is_shown and found.tag_name.startswith("citation"))


def _runs_on(found: str | None, shown: str | None) -> bool:
    """Return whether the rules' abstract goes on beyond the slot of abstracts."""
    return bool(
        found and shown and len(found) > 1.5 * len(shown) and letters(found).startswith(letters(shown))
    )
