"""The body of the article and its references, where the page has them."""

import re
from itertools import dropwhile, groupby, takewhile

from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.publishers.shown_abstracts import shown_abstracts
from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.lines import Line

_NOT_BODY = ("aside", "keywords", "references", "authors", "affiliation")
_MIN_PARAGRAPHS = 5
_REFERENCE_PART = re.compile(r"(?:^|; ?)citation_(\w+) ?= ?")
_ORDINAL = re.compile(r"^(?:\[\d{1,4}\]|\d{1,3}[.)](?!\d)|\d{1,3}(?= |$)) ?")
_LOOKUP_LINK = re.compile(
    r"(?:(?:google scholar|pubmed(?: central)?|crossref|(?:view )?article|cas|ads|web of science)\W*)+", re.I
)
_PAYWALL = re.compile(r"subscription|(?:log|sign) in\b|purchase|access (?:to )?this", re.I)


def visible_body(page: Page) -> str | None:
    """A landing page has prose too: a body is marked as one, has the usual headings, or is long and cited."""
    lines = _after_abstract(page)
    opening = _opening(lines)
    body = [line for line in _until_back_matter(lines[opening or 0 :]) if _is_text(line)]
    if opening is None:
        if not page.has_references or sum(line.is_prose for line in body) < _MIN_PARAGRAPHS:
            return None
        body = list(dropwhile(lambda line: not line.is_prose, body))
    while body and (body[-1].setting.heading or not (body[-1].is_prose or body[-1].text.endswith("."))):
        body.pop()
    if len(body) < _MIN_PARAGRAPHS and any(_PAYWALL.search(line.text) for line in body):
        return None
    return "\n\n".join(line.text for line in body)


def _after_abstract(page: Page) -> list[Line]:
    ends = [shown.end for shown in shown_abstracts(page) if shown.end <= page.references_at]
    start = max(ends, default=0 if page.title_at is None else page.title_at + 1)
    lines = []
    in_lay_summary = False
    for line in page.lines[start : page.references_at]:
        if line.setting.heading:
            in_lay_summary = labels.LAY_SUMMARY.heads(line)
        if not in_lay_summary and line.setting.role not in _NOT_BODY and not labels.KEYWORDS.opens(line):
            lines.append(line)
    return lines


def _opening(lines: list[Line]) -> int | None:
    starts = [at for at, line in enumerate(lines) if _is_section(line) or line.setting.role == "body"]
    introductions = (at for at in starts if _is_section(lines[at]) and "introduc" in lines[at].text.lower())
    return next(introductions, starts[0] if starts else None)


def _is_section(line: Line) -> bool:
    return labels.BODY_SECTION.heads(line) and line.setting.role != "abstract"


def _is_text(line: Line) -> bool:
    return line.setting.heading > 0 or not (line.mostly_links or labels.BACK_MATTER.heads(line))


def _until_back_matter(lines: list[Line]) -> list[Line]:
    return list(takewhile(lambda line: not (line.setting.heading and labels.BACK_MATTER.heads(line)), lines))


def citation_reference_tags(page: Page) -> list[str]:
    return list(filter(None, map(_readable, page.tags.values("citation_reference"))))


def visible_references(page: Page) -> list[str]:
    section = page.section(page.references_at, len(page.lines))
    lines = list(takewhile(lambda line: not line.setting.heading and line.setting.role != "aside", section))
    lines = [line for line in lines if not _LOOKUP_LINK.fullmatch(line.text)]
    if any(line.setting.item for line in lines[:3]):
        items = groupby(lines, key=lambda line: line.setting.item)
        entries = [" ".join(line.text for line in item) for key, item in items if key]
    else:
        entries = [
            line.text for line in lines if re.search(r"\d{4}|https?:", line.text) and line.text[0] != "©"
        ]
    return [reference for entry in entries if len(reference := _ORDINAL.sub("", entry)) >= 15]


def _readable(reference: str) -> str:
    """``citation_title=On X; citation_author=Doe`` becomes ``Doe. On X``."""
    before, *rest = _REFERENCE_PART.split(reference)
    parts = [
        (key, value.strip(" ;")) for key, value in zip(rest[::2], rest[1::2], strict=True) if key != "id"
    ]
    authors = ", ".join(value for key, value in parts if key == "author" and value)
    others = [value for key, value in sorted(parts, key=lambda part: part[0] != "title") if key != "author"]
    return (
        ". ".join(part.removesuffix(".") for part in (before, authors, *others) if part) if rest else before
    )
