"""The body of the article and its references, where the page has them."""

import re
from itertools import groupby, takewhile

from moluch_crawler.extraction.publishers import labels
from moluch_crawler.extraction.publishers.abstracts import labelled_abstracts
from moluch_crawler.extraction.publishers.lines import Line
from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.publishers.tags import Found

_NOT_BODY = ("aside", "keywords", "references", "authors", "affiliation")
_MIN_PARAGRAPHS = 5
_REFERENCE_PART = re.compile(r"(?:^|; ?)citation_(\w+) ?= ?")
_ORDINAL = re.compile(r"^(?:\[\d{1,4}\]|\d{1,3}[.)](?!\d)|\d{1,3}(?= |$)) ?")
_LOOKUP_LINK = re.compile(
    r"(?:(?:google scholar|pubmed(?: central)?|crossref|view article|article|cas|ads|mathscinet|web of science)\W*)+",
    re.I,
)


def find_text(page: Page) -> Found[str] | None:
    """A landing page has prose too, so a body must be marked, have the usual headings, or lead to references."""
    abstracts = [shown.end for shown in labelled_abstracts(page) if shown.end <= page.references_at]
    start = max(abstracts[:2], default=(page.title_at or 0) + 1)
    lines = [line for line in page.lines[start : page.references_at] if line.setting.role not in _NOT_BODY]
    opening = next((at for at, line in enumerate(lines) if _opens_body(line)), None)
    body = _until_back_matter(lines[opening or 0 :])
    prose = [at for at, line in enumerate(body) if line.is_prose]
    if opening is None:
        if page.references_at == len(page.lines) or len(prose) < _MIN_PARAGRAPHS:
            return None
        body = body[prose[0] :]
    elif not prose and not any(line.setting.role == "body" and line.text.endswith(".") for line in body):
        return None
    while body and not body[-1].is_prose and not body[-1].text.endswith("."):
        body.pop()
    text = "\n\n".join(line.text for line in body if not line.mostly_links or line.setting.heading)
    return Found(text, "visible body") if text else None


def _opens_body(line: Line) -> bool:
    return line.setting.role == "body" or (
        labels.BODY_SECTION.heads(line) and line.setting.role != "abstract"
    )


def _until_back_matter(lines: list[Line]) -> list[Line]:
    return list(takewhile(lambda line: not (line.setting.heading and labels.BACK_MATTER.heads(line)), lines))


def find_references(page: Page) -> Found[list[str]] | None:
    if tagged := [text for value in page.tags.values("citation_reference") if (text := _readable(value))]:
        return Found(tagged, "citation_reference tag")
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
    references = [text for entry in entries if len(text := _ORDINAL.sub("", entry)) >= 15]
    return Found(references, "visible list of references") if references else None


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
