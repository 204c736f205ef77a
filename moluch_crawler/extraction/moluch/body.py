"""The article's text and its list of references."""

import re
from collections.abc import Iterator
from itertools import groupby

from moluch_crawler.extraction.lines import HEADINGS, Line, read_lines
from moluch_crawler.extraction.moluch import wording
from moluch_crawler.extraction.moluch.page import Page, ancestors

_AROUND_THE_ARTICLE = frozenset({"aside", "footer", "form", "nav"})
_ITEM_NUMBER = re.compile(r"(?:\d{1,3}[.)]|\[\d{1,3}\])(?!\d) ?")


def body_lines(page: Page, start: int) -> Iterator[Line]:
    """The lines from the end of the header to the end of the article, less the page's own furniture."""
    lines = (line for index, line in page.lines(start) if not _is_furniture(page, index, line))
    has_begun = False
    for line in lines:
        text = line.text
        if wording.AUTO_TERMS_LABEL.match(text) or wording.OTHER_ARTICLES_LABEL.match(text):
            return
        around = list(ancestors(line.block))
        inner = [node for node in around if node.mem_id not in page.spine]
        if any(
            node.tag in _AROUND_THE_ARTICLE
            for node in inner
            if node.tag != "footer" or not any(n.tag == "blockquote" for n in inner)
        ):
            continue
        shared = around[len(inner)].mem_id if len(inner) < len(around) else None
        if not has_begun:
            if line.link is not None:
                continue
            home = shared
            has_begun = True
        elif shared != home and page.title_at is not None and shared not in _title_parent(page, home):
            return
        if line.link is not None and wording.ARTICLE_ADDRESS.search(line.link) and "/archive/" not in text:
            return
        yield line


def _title_parent(page: Page, home: int | None) -> set[int]:
    """The lead may share a box with the citation, and the text stand beside that box."""
    assert page.title_at is not None
    title = [node.mem_id for node in ancestors(page.line(page.title_at).block)]
    if home in title:
        return set(title[: title.index(home)])
    cited = (
        [node.mem_id for node in ancestors(page.line(page.placed_citation[0]).block)]
        if page.placed_citation
        else []
    )
    common = next((node for node in cited if node in title), None)
    return {node for node in cited if node not in title or node == common}


def marked_body_lines(page: Page) -> Iterator[Line] | None:
    return read_lines(page.article_body) if page.article_body else None


def _is_furniture(page: Page, index: int, line: Line) -> bool:
    if page.placed_citation and index == page.placed_citation[0]:
        return True
    return bool(
        line.block.tag in ("button", "summary")
        or wording.CITATION_LABEL.fullmatch(line.text)
        or (
            line.block.tag not in ("td", "th")
            and (line.link is not None or line.block.tag != "p" or line.text.count(" ") < 2)
            and wording.CONTROL.match(line.text)
            and not line.text.endswith(".")
        )
    )


def split_references(lines: list[Line]) -> tuple[str | None, list[str]]:
    """The text, with a blank line between paragraphs, and the references under their last heading."""
    headings = [at for at, line in enumerate(lines) if wording.REFERENCES_LABEL.match(line.text)]
    if not headings:
        return _paragraphs(lines), []
    start = (
        headings[0]
        if len(headings) > 1
        and wording.REFERENCES_LABEL.match(lines[headings[0]].text)
        and _is_list(lines[headings[0] + 1 : headings[1]])
        else headings[-1]
    )
    listed = [line for line in lines[start + 1 :] if not wording.REFERENCES_LABEL.match(line.text)]
    return _paragraphs(lines[:start]), _references(listed)


def _is_list(lines: list[Line]) -> bool:
    return bool(lines) and all(_list_item(line) or _ITEM_NUMBER.match(line.text) for line in lines)


def _list_item(line: Line) -> int | None:
    return _enclosing(line, "li")


def _enclosing(line: Line, tag: str) -> int | None:
    nearest = (node for node, _ in zip(ancestors(line.block), range(3), strict=False))
    return next((node.mem_id for node in nearest if node.tag == tag), None)


def _references(lines: list[Line]) -> list[str]:
    if lines and _list_item(lines[0]):
        items = groupby(lines, key=_list_item)
        texts = [" ".join(line.text for line in item) for key, item in items if key]
    else:
        texts = [line.text for line in lines if line.block.tag not in HEADINGS]
    return [text[number.end() :] if (number := _ITEM_NUMBER.match(text)) else text for text in texts]


def _paragraphs(lines: list[Line]) -> str | None:
    """A row of a table is one paragraph."""
    rows = groupby(lines, key=lambda line: _enclosing(line, "tr") or line)
    return "\n\n".join(" ".join(line.text for line in row) for _, row in rows) or None
