"""These rules find the title of a work and its English translation."""

import re
from itertools import islice, pairwise

from moluch_crawler.extraction import labels
from moluch_crawler.extraction.citations import likely_title_in, read_citation, title_in
from moluch_crawler.extraction.languages import is_cyrillic, is_english, reads_as
from moluch_crawler.extraction.names import (
    has_patronymic,
    is_organisation,
    names_and_title,
    same_person,
    sounds_of,
)
from moluch_crawler.extraction.publication import read_details
from moluch_crawler.extraction.publishers.lines import (
    is_byline,
    labelled_values_at,
    names_in,
    opens_with_a_label,
)
from moluch_crawler.extraction.publishers.page import MAX_TITLE, TITLE_TAGS, Page, runs_on
from moluch_crawler.extraction.tags import Found, in_language
from moluch_crawler.extraction.text import Line, same_title
from moluch_crawler.utils.text import letters

_TRANSLATION_TAGS = ("dc.title.alternative", "dcterms.alternative", "schema:alternativeHeadline")
_A_NOTICE = re.compile(
    r"this (?:is|article|paper|work|page|site)\b|about (?:the|this) (?:journal|authors?|publisher|site)\b|(?:you|we) ",
    re.I,
)
_MOST_CANDIDATES = 20


def tagged(page: Page) -> Found[str] | None:
    group = next(page.tags.groups(*TITLE_TAGS), None)
    if group is None:
        return None
    title = in_language(group.value, page.language)[0].value
    # A CMS fills schema.org from the heading, which may start with the authors.
    return Found(_without_authors(page, title) if group.tag_name.startswith("schema:") else title, group.rule)


def line_that_the_citation_line_quotes(page: Page) -> str | None:
    quoted = {
        letters(title_in(text) or "") for text in islice(page.labelled_citations(), _MOST_CANDIDATES)
    } - {""}
    shown = (text for _, text in page.short_texts if letters(text) in quoted)
    titles = list({letters(text): text for text in shown}.values()) if quoted else []
    # A second one is a translation; in the same script, it is another work of a list.
    return titles[0] if titles and len(set(map(is_cyrillic, titles))) == len(titles) else None


def repeated_line_beside_a_byline(page: Page) -> str | None:
    """Return the line above a byline that `<title>` repeats.

    The byline is needed because `<title>` may also hold a journal's name that is longer than the article's.
    """
    lines = _repeated_lines(page)[:_MOST_CANDIDATES]
    signed = [text for at, text in lines if _has_byline_below(page, at)]
    return _without_authors(page, _in_better_case(page, signed[0])) if signed else None


def labelled(page: Page) -> str | None:
    """Return the only labelled title. Several of them are a list of works."""
    labelled_values = (value for at in range(len(page.lines)) for value in labelled_values_at(page.lines, at))
    titles = [value.text for value in labelled_values if value.kind == "title"]
    if len(titles) != 1:
        return None
    repeated = (text for at, text in _repeated_lines(page) if page.lines[at].markup.heading == 1)
    is_translated = not is_cyrillic(titles[0]) and any(
        is_cyrillic(text) and text.count(" ") > 3 for text in repeated
    )
    return None if is_translated else titles[0]


def only_heading_above_a_byline(page: Page) -> str | None:
    """Return the only heading above a byline, for a site that gives every page the same `<title>`."""
    signed = (
        f"{page.lines[at - 1].text} {line.text}"
        if at and runs_on(page.lines[at - 1], line)
        else _without_its_note(page, line)
        for at, line in enumerate(page.lines)
        if (line.markup.heading or line.text.isupper())
        and _may_be_a_title(line)
        and _has_byline_below(page, at)
    )
    found = list(islice(signed, 3))
    titles = [title for title in found if is_cyrillic(title)] or found
    is_one = len(titles) == 1 and len(found) < 3
    return titles[0] if is_one and not _window_names_the_heading(page) else None


def _has_byline_below(page: Page, at: int) -> bool:
    """Return whether a byline follows the line. Two capitalised words count as one if a workplace follows them."""
    below = page.lines[at + 1 : at + 3]
    has_a_workplace = len(below) == 2 and names_in(below[0]) and is_organisation(below[1].text[:100])
    return bool(has_a_workplace) or any(map(is_byline, below[:1]))


def _is_between_byline_and_abstract(page: Page, at: int) -> bool:
    is_above_an_abstract = any(map(labels.ABSTRACT.opens, page.lines[at + 1 : at + 2]))
    return at > 0 and is_above_an_abstract and is_byline(page.lines[at - 1])


def _window_names_the_heading(page: Page) -> bool:
    """Return whether `<title>` is the main heading plus the site's name, and so is specific to this page."""
    headings = [letters(line.text) for line in _main_headings(page)[:1]]
    return any(
        title.startswith(one) and title != one
        for title in map(letters, page.window_titles)
        for one in headings
    )


def line_that_the_window_title_repeats(page: Page) -> str | None:
    """Return the longest line that `<title>` repeats, which leaves out the site's name."""
    longest = next((text for _, text in _repeated_lines(page)), "")
    is_much_of_it = longest and 3 * len(longest) >= min(map(len, page.window_titles))
    return _without_authors(page, _in_better_case(page, longest)) if is_much_of_it else None


def only_marked_title_above_a_byline(page: Page) -> str | None:
    """Return the only element with a title class beside a byline. The main heading may be the site's name."""
    marked = (
        line.text
        for at, line in enumerate(page.lines)
        if "title" in line.block.attrs.sget("class").lower()
        and _may_be_a_title(line)
        and (_has_byline_below(page, at) or _is_between_byline_and_abstract(page, at))
    )
    found = list(islice(marked, 2))
    return found[0] if len(found) == 1 else None


def only_main_heading(page: Page) -> str | None:
    headings = _main_headings(page)
    return _without_authors(page, _without_its_note(page, headings[0])) if len(headings) == 1 else None


def _without_its_note(page: Page, heading: Line) -> str:
    """Return the heading without a trailing element that is not part of the title in `<title>`."""
    first = heading.parts()[0]
    closes = re.compile(rf"{re.escape(first)}(?:[»”\"]|$| [|–—-] )")
    return first if first.count(" ") > 1 and any(map(closes.search, page.window_titles)) else heading.text


def _main_headings(page: Page) -> list[Line]:
    return [line for line in page.lines if line.markup.heading == 1 and not line.mostly_links]


def _repeated_lines(page: Page) -> list[tuple[int, str]]:
    """Return the lines that `<title>` contains, longest first, except a byline."""
    repeated = letters(" ".join(page.window_titles))
    shown = [(at, text) for at, text in page.short_texts if (key := letters(text)) and key in repeated]
    if any(page.lines[at].markup.heading == 1 for at, _ in shown):
        # If a main heading matches, a plain link that also matches is the journal's name.
        shown = [
            (at, text) for at, text in shown if page.lines[at].markup.heading or not page.lines[at].is_link
        ]
    # A line with a vertical bar is a copy of `<title>`, so it ranks last.
    shown.sort(key=lambda line: (" | " in line[1], -len(line[1]), page.lines[line[0]].markup.heading or 7))
    return [(at, text) for at, text in shown[:_MOST_CANDIDATES] if not is_byline(page.lines[at])]


def _without_authors(page: Page, heading: str) -> str:
    """Remove authors from the start of a heading, and publication details after a vertical bar.

    If a byline of other people follows, the names at the start are the work's subject, and stay.
    """
    before, _, details = heading.rpartition(" | ")
    heading = before if before and read_details(details).has_numbering else heading
    names, title = names_and_title(heading)
    below = (after for line, after in pairwise(page.lines) if same_title(line.text, heading)) if names else ()
    signers = [name for line in islice(below, 3) for name in names_in(line) if has_patronymic(name)]
    is_about_them = signers and not any(same_person(name, signers[0]) for name in names)
    return heading if is_about_them else title


def _in_better_case(page: Page, shown: str) -> str:
    """Return the title as `<title>` spells it, if the page prints it in capitals."""
    same = (title for title in page.window_titles if shown.isupper() and same_title(title, shown))
    return next(same, shown)


def _may_be_a_title(line: Line) -> bool:
    is_label = (
        opens_with_a_label(line) or line.text.endswith(":") or labels.ABOUT_THE_AUTHORS.match(line.text)
    )
    is_sized = line.text.count(" ") >= 2 and len(line.text) < MAX_TITLE
    return (
        is_sized and not is_label and not line.is_link and line.markup.role != "aside" and not is_byline(line)
    )


def tagged_in_english(page: Page) -> Found[str] | None:
    for group in page.tags.groups(*TITLE_TAGS, *_TRANSLATION_TAGS):
        for tag in group.value:
            if _translates(page, tag.value, is_stated=tag.language == "en") and tag.language in ("en", None):
                return Found(tag.value, group.rule + " in English")
    return None


def labelled_in_english(page: Page) -> str | None:
    return next(
        (
            value.text
            for value in (*page.labelled_values("title_en"), *page.labelled_values("title"))
            if _translates(page, value.text)
        ),
        None,
    )


def english_line_beside_the_title(page: Page) -> str | None:
    """Return an English line that is the main heading, follows the title, or stands above an English byline."""
    if page.title_at is None:
        return None
    for at in page.own_lines[: 10 * _MOST_CANDIDATES]:
        line = page.lines[at]
        if at < page.title_at or not (_translates(page, line.text) and _may_be_a_title(line)):
            continue
        if at == page.title_at or _stands_as_a_translation(page, at, is_next=at == page.title_at + 1):
            return line.text
    return None


def _stands_as_a_translation(page: Page, at: int, *, is_next: bool) -> bool:
    line = page.lines[at]
    is_authors = _is_above_the_first_author(page, at)
    has_byline = is_authors or _has_byline_below(page, at)
    heads_an_abstract = not has_byline and _is_between_byline_and_abstract(page, at)
    if not (has_byline or heads_an_abstract or is_next):
        return False
    is_a_place = is_organisation(line.text if heads_an_abstract else line.text[:30])
    return not (
        (is_a_place and not (is_authors and line.text.isupper()))
        or names_in(line)
        or re.search(r"[@/]|\d{3}\W\d|\.$", line.text)
        or labels.KEYWORDS.opens(line)
    )


def _is_above_the_first_author(page: Page, at: int) -> bool:
    """Return whether the line is a heading above the first author's name in Latin letters."""
    names = [
        name for line in page.lines[at + 1 : at + 2] for name in names_in(line)[:1] if not is_cyrillic(name)
    ]
    is_set_off = page.lines[at].text.isupper() or page.lines[at].markup.heading
    return bool(is_set_off) and any(
        sounds_of(name) & sounds_of(first.name) for name in names for first in page["authors"][:1]
    )


def heading_of_the_english_abstract(page: Page) -> str | None:
    at = english_summary_at(page)
    return None if at is None else page.lines[at].text


def english_citation_line(page: Page) -> str | None:
    """Return the title from an English citation line that gives the same pages as the work has."""
    if not page["pages"]:
        return None
    for text in islice(page.labelled_citations(), _MOST_CANDIDATES):
        title = likely_title_in(text)
        if title and _translates(page, title):
            cited = read_citation(text, title, is_labelled=True)
            if cited and cited.details.pages == page["pages"]:
                return title
    return None


def english_summary_at(page: Page) -> int | None:
    """Return the index of an English heading above English prose, on the page of a work in Cyrillic."""
    if page.title_at is None or not is_cyrillic(page.title):
        return None
    own = set(page.own_lines)
    for at, (line, below) in enumerate(pairwise(page.lines[: page.references_at])):
        is_own = at > page.title_at and (at in own or line.markup.role == "abstract")
        is_summary = is_own and line.markup.heading and below.is_prose and reads_as(below.text) == "en"
        if is_summary and _may_be_a_title(line) and _translates(page, line.text):
            return at
    return None


def _translates(page: Page, text: str, *, is_stated: bool = False) -> bool:
    """Return whether the text may be the English translation of the page's title."""
    if _A_NOTICE.match(text) or same_title(text, page.title) or page.likely_language == "en":
        return False
    if is_stated or is_cyrillic(page.title):
        return is_english(text) and (is_stated or 3 * len(text) > len(page.title) > len(text) / 3)
    return reads_as(text) == "en" and page.likely_language is not None
