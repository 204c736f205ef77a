"""These rules find the keywords, and drop the names, types and subject classes that publishers mix in."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from moluch_crawler.extraction import labels
from moluch_crawler.extraction.labels import bare_keyword, split_keywords
from moluch_crawler.extraction.languages import is_cyrillic, is_latin
from moluch_crawler.extraction.names import name_key
from moluch_crawler.extraction.publishers.lines import opens_with_a_label
from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.rules import JOURNAL_TAGS
from moluch_crawler.extraction.tags import Found, Tag
from moluch_crawler.extraction.text import Line
from moluch_crawler.utils.text import letters

_KEYWORD_TAGS = (
    "citation_keywords",
    "citation_keyword",
    "eprints.keywords",
    "prism.keyword",
    "dc.keywords",
    "script:keywords",
)
_SUBJECT_TAGS = ("dc.subject", "dcterms.subject", "schema:keywords")
_NOT_KEYWORD_TAGS = (*JOURNAL_TAGS, "dc.type", "dcterms.type", "citation_article_type", "og:site_name")
_IDENTIFIER = re.compile(
    r"(?:doi|pmid|pmcid|issn|isbn|ddc|info|удк|udc)[: ]|https?:|10\.\d{4}|[^:]*::|\d\d[A-Z]\d\d$", re.I
)
_SEMICOLON = "[;؛；·•|]| [–—/] "
_FULL_STOP = r"(?<=\w{3})\. "
_ENDS_KEYWORDS = (
    labels.ABSTRACT,
    labels.KEYWORDS,
    labels.REFERENCES,
    labels.BACK_MATTER,
    labels.BODY_SECTION,
)
_MAX_LENGTH = 120
_ONE_TERM = re.compile(r"[a-zа-яё][^,;:.]{1,60}")
_MAX_LINES = 40
_MOST_LISTS = _MOST_PIECES = 8


class _Terms(NamedTuple):
    terms: list[str]
    rule: str
    language: str | None = None


def tagged(page: Page) -> Found[list[str]] | None:
    """Return the list in the keyword tags that is in the article's language."""
    found = _in_its_language(page, _keyword_lists(page))
    return None if found and _joins_translations(page, found.value) else found


def _joins_translations(page: Page, terms: list[str]) -> bool:
    """Return whether a tag joins the lists that the page shows separately, one for each language."""
    if is_cyrillic(page.title) or (page.language or "en") == "en":
        return False
    shown = [set(one.terms) for one in _shown_lists(page)]
    return len(shown) > 1 and shown[0] < set(terms) and set(terms) <= set().union(*shown)


def shown(page: Page) -> Found[list[str]] | None:
    """Return the visible list under a label such as "Keywords" that is in the article's language."""
    return _in_its_language(page, _shown_lists(page))


def subjects(page: Page) -> Found[list[str]] | None:
    """Return the list in the subject tags that is in the article's language."""
    return _in_its_language(page, _subject_lists(page))


def in_any_language(page: Page) -> Found[list[str]] | None:
    """Return the first list in any language, for a page that has keywords only in translation."""
    return next((Found(one.terms, one.rule) for one in _all_lists(page)), None)


def plain_keywords_tag(page: Page) -> list[str] | None:
    """Return the plain `keywords` tag, if it has no names or identifiers and is about this article."""
    terms = _split(page.tags.text("keywords"))[:_MAX_LINES]
    about = letters(f"{page.title} {page['abstract'] or ''}")
    is_about = 2 * sum(letters(term) in about for term in terms) >= len(terms)
    is_its_title = page.title_letters in letters(page.tags.text("keywords"))
    return terms if is_about and not is_its_title and _without(terms, _junk(page)) == terms else None


def english(page: Page) -> Found[list[str]] | None:
    """Return the English translation of the keywords."""
    own = set(page["keywords"])
    for one in _all_lists(page):
        is_english = one.language == "en" or (
            one.language is None and _is_translation(page, one) and is_cyrillic(page.title)
        )
        if (
            is_english
            and is_latin(" ".join(one.terms))
            and not own <= set(one.terms)
            and not set(one.terms) <= own
        ):
            return Found(one.terms, one.rule + " in English")
    return None


def latin_half_of_the_list(page: Page) -> list[str] | None:
    """Return the Latin terms if they are about half of the list, as when a catalogue adds translations."""
    latin = [term for term in page["keywords"] if not re.search("[а-яА-Я]", term)]
    are_paired = len(latin) > 1 and 0.4 <= len(latin) / len(page["keywords"]) <= 0.6
    return latin if are_paired and (page["abstract_en"] or page["title_en"]) else None


def marked(page: Page) -> Found[list[str]] | None:
    """Return the terms in an unlabelled element named for keywords: its links, or its lines if each is one term."""
    named = [line for line in page.lines[page.title_at or 0 :] if line.markup.role == "keywords"]
    are_terms = len(named) > 2 and all(_ONE_TERM.fullmatch(line.text) for line in named)
    lines = [line for line in named if line.is_link] or (named if are_terms else [])
    terms = [part for line in lines[:_MAX_LINES] for part in line.parts()]
    return _in_its_language(page, _listed(page, _Terms(terms, "element named for keywords")))


def _all_lists(page: Page) -> Iterator[_Terms]:
    yield from _keyword_lists(page)
    yield from _shown_lists(page)
    yield from _subject_lists(page)


def _keyword_lists(page: Page) -> Iterator[_Terms]:
    """Yield the lists in the keyword tags. One that is only a part of the subjects in its language gives way to them.

    From version 3.4, OJS overwrites the keyword tags of one language with those of the next.
    """
    for one in _tagged_lists(page, _KEYWORD_TAGS):
        alike = (each for each in _subject_lists(page) if one.language and each.language == one.language)
        fuller = (each for each in alike if len(each.terms) > len(one.terms))
        yield next(
            (each for each in fuller if letters("".join(one.terms)) in letters("".join(each.terms))), one
        )


def _subject_lists(page: Page) -> Iterator[_Terms]:
    """Yield the subject tags, unless the page has PRISM tags, where subjects classify the whole journal."""
    if not page.tags.has("prism.publicationname"):
        yield from _tagged_lists(page, _SUBJECT_TAGS)


def _in_its_language(page: Page, lists: Iterator[_Terms]) -> Found[list[str]] | None:
    return next((Found(one.terms, one.rule) for one in lists if not _is_translation(page, one)), None)


def _is_translation(page: Page, one: _Terms) -> bool:
    """Return whether the list is a translation. Its script decides, since a tag may give the reader's language."""
    is_in_cyrillic = any(map(is_cyrillic, one.terms))
    is_wanted_in_cyrillic = is_cyrillic(page.title) or page.language == "ru"
    if is_in_cyrillic or is_wanted_in_cyrillic:
        return is_in_cyrillic != is_wanted_in_cyrillic
    return bool(one.language and page.language) and one.language != page.language


def _tagged_lists(page: Page, names: tuple[str, ...]) -> Iterator[_Terms]:
    for group in page.tags.groups(*names):
        by_language: dict[str | None, list[Tag]] = {}
        for tag in group.value:
            if not labels.CLASSIFICATION.search(tag.scheme):
                by_language.setdefault(tag.language, []).append(tag)
        for language, tags in islice(by_language.items(), _MOST_LISTS):
            for terms in _lists_in(tags):
                yield from _listed(page, _Terms(terms, group.rule, language))


def _listed(page: Page, found: _Terms) -> Iterator[_Terms]:
    # A list that holds the whole title is made for search engines.
    is_for_search_engines = page.title.count(" ") > 2 and page.title_letters in map(letters, found.terms)
    if not is_for_search_engines and (terms := _without(found.terms, _junk(page))):
        yield found._replace(terms=terms)


def _junk(page: Page) -> set[tuple[str, ...]]:
    names = [author.name for author in page["authors"]]
    return set(map(name_key, names + page.tags.values(*_NOT_KEYWORD_TAGS)))


def _shown_lists(page: Page) -> Iterator[_Terms]:
    for terms in islice(_labelled_lists(page), _MOST_LISTS):
        yield from _listed(page, _Terms(terms, "visible keywords"))


def _labelled_lists(page: Page) -> Iterator[list[str]]:
    under_the_title = page.title_at is not None
    for at in range(0 if page.title_at is None else page.title_at + 1, len(page.lines)):
        line = page.lines[at]
        if under_the_title or line.markup.role != "aside":
            if (rest := labels.KEYWORDS.rest_of(line)) is not None:
                yield _shown_terms(page, at, rest)
            elif ":" in line.text and len(parts := labels.BEFORE_KEYWORDS.split(line.text, maxsplit=1)) > 1:
                yield _line_terms(parts[1], [])
        under_the_title = under_the_title and not line.markup.heading


def _lists_in(tags: list[Tag]) -> list[list[str]]:
    values = list(dict.fromkeys(tag.value for tag in tags))
    # Several whole lists are translations of the first; in one tag for each term, a comma is the term's own.
    are_whole = all(";" in value.strip(";") or value.count(",") > 1 for value in values)
    if len(values) == 1 or are_whole:
        return list(map(_split, values[:_MOST_LISTS]))
    return [[term for value in values for term in value.split(";")]]


def _shown_terms(page: Page, at: int, rest: str) -> list[str]:
    if rest:
        return _line_terms(rest, page.lines[at].parts()[1:])
    if not labels.KEYWORDS.heads(page.lines[at]):
        return []
    lines: list[Line] = []
    for line in page.section(at, _MAX_LINES):
        if (
            line.markup.heading
            or (opens_with_a_label(line) and ":" in line.text)
            or any(label.opens(line) for label in _ENDS_KEYWORDS)
        ):
            break
        if len(lines) > 1 and line.shared_depth < lines[1].shared_depth:
            break
        if lines and not _is_next_term(line, lines[0]):
            break
        lines.append(line)
    if len(lines) == 1 or (lines and not lines[0].markup.item and len(_split(lines[0].text)) > 2):
        return _line_terms(lines[0].text, lines[0].parts())
    return [line.text for line in lines]


def _is_next_term(line: Line, first: Line) -> bool:
    is_listed = line.markup.item > 0 or line.markup.role == "keywords" or line.continues
    is_alike = line.mostly_links == first.mostly_links and len(line.text) <= _MAX_LENGTH
    stands_alone = len(_split(first.text)) == 1 and first.shared_depth > 1
    return is_listed or (is_alike and stands_alone and not line.text.endswith(":"))


def _line_terms(text: str, parts: list[str]) -> list[str]:
    terms = _split(text)
    # Links set side by side have only the style sheet between them.
    terms = (
        parts if len(terms) == 1 and len(parts) > 1 and letters("".join(parts)) == letters(text) else terms
    )
    return terms if all(len(term) <= _MAX_LENGTH for term in terms) else []


def _split(text: str) -> list[str]:
    text = labels.KEYWORDS.strip(text)
    terms = split_keywords(text, _SEMICOLON)
    return terms if len(terms) > 1 else split_keywords(text, _FULL_STOP)


def _rejoined(terms: list[str]) -> Iterator[str]:
    """Yield the terms, rejoining those that a platform split at a comma inside brackets."""
    at = 0
    while at < len(terms):
        ends = range(at + 1, min(at + _MOST_PIECES, len(terms)) + 1)
        wholes = ((end, ", ".join(map(str.strip, terms[at:end]))) for end in ends)
        balanced = (whole for whole in wholes if whole[1].count("(") == whole[1].count(")"))
        at, term = next(balanced, (at + 1, terms[at]))
        yield term


def _without(terms: list[str], junk: set[tuple[str, ...]]) -> list[str]:
    kept: dict[str, str] = {}
    for term in map(bare_keyword, _rejoined(terms)):
        if (
            letters(term)
            and len(term) <= _MAX_LENGTH
            and name_key(term) not in junk
            and not _IDENTIFIER.match(term)
        ):
            kept.setdefault(term.casefold(), term)
    return list(kept.values())
