"""The rules for where the authors work."""

import re
from collections.abc import Iterable
from itertools import islice, takewhile

from moluch_crawler.extraction.publishers.facts import opens_with_a_label
from moluch_crawler.extraction.publishers.layout import BYLINE_LINES
from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.publishers.shown_names import is_marked, names_in
from moluch_crawler.extraction.text import clean
from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.bylines import affiliation_in, is_organisation
from moluch_crawler.extraction.toolkit.languages import is_cyrillic
from moluch_crawler.extraction.toolkit.lines import Line
from moluch_crawler.extraction.toolkit.tags import Found, in_language
from moluch_crawler.text.folding import each_once, letters

_TAGS = (
    *("citation_author_institution", "citation_author_affiliation", "dc.contributor.affiliation"),
    *("dc.creator.affiliation", "schema:affiliation", "script:affiliation"),
)
_LABEL = labels.Label(labels.AFFILIATION_WORDS)
_NUMBERED = re.compile(r"^\d\d? ?(?=[^\W\da-zа-я])")
_ADDRESS = re.compile(r"\d\d? ?((?:[A-ZА-ЯЁ][\w&-]*(?: [\w&-]+){0,5}, ){2,4}[A-ZА-ЯЁ]\w+(?: \w+)?)")
_ACRONYM = re.compile(r"(?!ORCID|SPIN|MSC|PHD|MPH|USA)[A-ZА-Я]{3,8}(?:, [A-ZА-Я][a-zа-я]+){0,2}")
_NAMED_AFTER = re.compile(r"им\.|имени |named after ")
_LONGEST = 400


def tagged(page: Page) -> Found[list[str]] | None:
    group = next(page.tags.groups(*_TAGS), None)
    if group is None:
        return None
    texts = (_NUMBERED.sub("", tag.value) for tag in in_language(group.value, page.language))
    return Found(_in_one_script(page, (name for text in texts for name in _each_place(text))), group.rule)


def _each_place(text: str) -> list[str]:
    """One tag may hold all of an author's places; in an address, a semicolon parts nothing."""
    parts = text.split("; ")
    return parts if all(map(is_organisation, parts)) else [text]


def marked(page: Page) -> list[str]:
    """The same elements may hold biographies and e-mail addresses."""
    lines = (page.lines[at] for at in page.own)
    texts = (text for line in lines if line.setting.role == "affiliation" for text in _texts(page, line))
    names = (affiliation_in(text) or (text if _ACRONYM.fullmatch(text) else None) for text in texts)
    return _in_one_script(page, filter(None, names))


def under_the_byline(page: Page) -> list[str]:
    starts = [*page.bylines_at, page.late_byline] if page.byline_above is None else [page.byline_above]
    return next(
        filter(None, (_under_the_byline_at(page, start) for start in starts if start is not None)), []
    )


def _under_the_byline_at(page: Page, start: int) -> list[str]:
    lines = page.lines_from(start, BYLINE_LINES)
    first = next((at for at, line in enumerate(lines[:8]) if is_marked(line) or names_in(line)), len(lines))
    names: list[str] = []
    for at, line in enumerate(takewhile(_is_of_the_byline, lines[first:]), first):
        if names and lines[at - 1].text.endswith(names[-1]) and _NAMED_AFTER.match(line.text):
            names += filter(None, [affiliation_in(f"{names.pop()} {line.text}")])
        else:
            names += _places(page, line)
    return _in_one_script(page, names)


def _places(page: Page, line: Line) -> list[str]:
    """After a raised number, an address needs no word such as "university"."""
    numbered = _ADDRESS.fullmatch(line.text[:_LONGEST]) if line.setting.raised else None
    return list(filter(None, map(affiliation_in, _texts(page, line)))) or ([numbered[1]] if numbered else [])


def labelled(page: Page) -> list[str]:
    return _in_one_script(
        page, filter(None, (affiliation_in(fact.text) for fact in page.facts("affiliations")))
    )


def about_the_authors(page: Page) -> list[str]:
    """The short lines under such a heading."""
    below = range(page.title_at or 0, len(page.lines))
    headings = (
        at for at in below if labels.ABOUT_THE_AUTHORS.heads(page.lines[at]) and not page.lines[at].is_link
    )
    lines = (line for at in islice(headings, 1) for line in page.section(at, BYLINE_LINES))
    cards = takewhile(
        lambda line: _is_of_the_byline(line) and line.setting.role not in ("aside", "references"), lines
    )
    return _in_one_script(page, (name for line in cards for name in _places(page, line)))


def _is_of_the_byline(line: Line) -> bool:
    if is_marked(line) or _LABEL.opens(line) or names_in(line):
        return True
    is_other = opens_with_a_label(line) or labels.ABSTRACT.opens(line) or labels.KEYWORDS.opens(line)
    return (
        not is_other
        and not line.setting.heading
        and len(line.text) < _LONGEST
        and not line.text.endswith(":")
        and (not line.is_prose or affiliation_in(line.text) is not None)
    )


def _texts(page: Page, line: Line) -> list[str]:
    """A raised mark starts another affiliation, and a name is no part of one."""
    cites_the_work = page.title.count(" ") > 2 and page.title_letters in letters(line.text)
    if len(line.text) > 5 * _LONGEST or cites_the_work or line.text == page["title_en"]:
        return []
    text = clean("".join(";" if run.setting.raised else run.text for run in line.runs))
    for name in names_in(line):
        text = text.replace(name, ";")
    for link in (run.text.strip() for run in line.runs if run.href):
        if any(link == author.name for author in page["authors"]):
            text = text.replace(f"& {link}", ";").replace(link, ";")
    return [_LABEL.strip(part.strip()) for part in re.split(r";|https?://\S+", text)]


def _in_one_script(page: Page, names: Iterable[str]) -> list[str]:
    """A page in two languages gives each twice."""
    found = each_once(names)
    own = [name for name in found if is_cyrillic(name) == is_cyrillic(page.title)]
    return own if 2 * len(own) == len(found) else found
