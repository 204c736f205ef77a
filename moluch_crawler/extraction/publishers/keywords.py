"""The article's keywords, apart from the names, types and subject classes that publishers mix in."""

import re
from collections.abc import Iterator

from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.text import letters
from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.common import JOURNAL_TAGS
from moluch_crawler.extraction.toolkit.keywords import split_keywords
from moluch_crawler.extraction.toolkit.lines import Line
from moluch_crawler.extraction.toolkit.names import name_key
from moluch_crawler.extraction.toolkit.tags import Found, Tag, in_language

_KEYWORD_TAGS = ("citation_keywords", "citation_keyword", "eprints.keywords", "prism.keyword", "dc.keywords")
_SUBJECT_TAGS = ("dc.subject", "dcterms.subject", "schema:keywords")
_NOT_KEYWORD_TAGS = (*JOURNAL_TAGS, "dc.type", "dcterms.type", "citation_article_type", "og:site_name")
_CLASSIFICATION = re.compile(r"ddc|lcc|udc")
_IDENTIFIER = re.compile(r"(?:doi|pmid|pmcid|issn|isbn|ddc|info)[: ]|https?:|10\.\d{4}", re.I)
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
_MAX_LINES = 40


def tagged(page: Page) -> Found[list[str]] | None:
    groups = page.tags.groups(*_KEYWORD_TAGS)
    return _first(
        page, (Found(_terms(in_language(group.value, page.language)), group.rule) for group in groups)
    )


def shown(page: Page) -> Found[list[str]] | None:
    return _first(page, (Found(terms, "visible keywords") for terms in _shown_lists(page)))


def subjects(page: Page) -> Found[list[str]] | None:
    """Beside PRISM, subjects are the journal's classes, the same on each of its articles."""
    lists = (
        Found(_terms(in_language(tags, page.language)), group.rule)
        for group in page.tags.groups(*_SUBJECT_TAGS)
        if (tags := [tag for tag in group.value if not _CLASSIFICATION.search(tag.scheme)])
    )
    return None if page.tags.has("prism.publicationname") else _first(page, lists)


def plain_keywords_tag(page: Page) -> list[str] | None:
    """They must be free of junk, and about this article."""
    terms = _split(page.tags.text("keywords"))[:_MAX_LINES]
    about = letters(f"{page.title} {page['abstract'] or ''}")
    is_about = 2 * sum(letters(term) in about for term in terms) >= len(terms)
    return terms if is_about and _without(terms, _junk(page)) == terms else None


def english(page: Page) -> Found[list[str]] | None:
    own = set(page["keywords"])
    for group in page.tags.groups(*_KEYWORD_TAGS, *_SUBJECT_TAGS):
        terms = _without(_terms([tag for tag in group.value if tag.language == "en"]), set())
        if terms and not own <= set(terms) and not set(terms) <= own:
            return Found(terms, group.rule + " in English")
    return None


def _first(page: Page, lists: Iterator[Found[list[str]]]) -> Found[list[str]] | None:
    junk = _junk(page)
    return next((Found(terms, found.rule) for found in lists if (terms := _without(found.value, junk))), None)


def _junk(page: Page) -> set[tuple[str, ...]]:
    names = [author.name for author in page["authors"]]
    return set(map(name_key, names + page.tags.values(*_NOT_KEYWORD_TAGS)))


def _shown_lists(page: Page) -> Iterator[list[str]]:
    under_the_title = page.title_at is not None
    for at in range(0 if page.title_at is None else page.title_at + 1, len(page.lines)):
        line = page.lines[at]
        rest = labels.KEYWORDS.rest_of(line)
        if rest is not None and (under_the_title or line.setting.role != "aside"):
            yield _shown_terms(page, at, rest)
        under_the_title = under_the_title and not line.setting.heading


def _terms(tags: list[Tag]) -> list[str]:
    values = list(dict.fromkeys(tag.value for tag in tags))
    # Several whole lists are translations of the first; in one tag for each term, a comma is the term's own.
    if len(values) == 1 or (values and all(";" in value.strip(";") for value in values)):
        return _split(values[0])
    return [term for value in values for term in value.split(";")]


def _shown_terms(page: Page, at: int, rest: str) -> list[str]:
    if rest:
        return _line_terms(rest, page.lines[at].parts()[1:])
    if not labels.KEYWORDS.heads(page.lines[at]):
        return []
    lines: list[Line] = []
    for line in page.section(at, _MAX_LINES):
        if line.setting.heading or any(label.opens(line) for label in _ENDS_KEYWORDS):
            break
        if len(lines) > 1 and line.shared_depth < lines[1].shared_depth:
            break
        if lines and not _is_next_term(line, lines[0]):
            break
        lines.append(line)
    if len(lines) == 1 or (lines and not lines[0].setting.item and len(_split(lines[0].text)) > 2):
        return _line_terms(lines[0].text, lines[0].parts())
    return [line.text for line in lines]


def _is_next_term(line: Line, first: Line) -> bool:
    is_listed = line.setting.item > 0 or line.setting.role == "keywords" or line.continues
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


def _without(terms: list[str], junk: set[tuple[str, ...]]) -> list[str]:
    kept: dict[str, str] = {}
    for term in terms:
        term = term.strip(" ,;:،")
        term = term.removesuffix(".") if term.count(".") == 1 else term
        if (
            letters(term)
            and len(term) <= _MAX_LENGTH
            and name_key(term) not in junk
            and not _IDENTIFIER.match(term)
        ):
            kept.setdefault(term.casefold(), term)
    return list(kept.values())
