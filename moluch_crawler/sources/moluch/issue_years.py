"""The years of issues, as the index and an issue's own heading tell them.

A wrong year would hide an issue from a crawl with `years`, so whatever is ambiguous gives none.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.text import ancestors, clean

_YEAR = re.compile(r"(?<![\d/.(])(?:19|20)\d\d(?![\d/])")
_YEAR_LABEL = re.compile(
    r"(?:(?:все|архив|выпуски|выпусков|номера|номеров|журнала|за|год)\W+)*(20\d\d)(?:\s*(?:г|год)\b)?\W*",
    re.I,
)
_NUMBER_SIGN = re.compile(r"№\s*\d|\b(?:выпуск|номер)\b", re.I)
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6", "summary", "dt", "legend", "caption"})
_MOST_ISSUES_A_YEAR = 70
_LONGEST_LABEL = 120
_FARTHEST_ANCESTOR = 6


def year_of_issue(document: Document) -> int | None:
    """From a heading such as «Молодой учёный №51 (237) декабрь 2018 г.»."""
    headings = (clean(node.text()) for node in document.tree.css("title, h1"))
    return _only({year for text in headings if _NUMBER_SIGN.search(text) for year in _years_in(text)})


def years_on_index(document: Document, issue_links: Sequence[tuple[LexborNode, int]]) -> dict[int, int]:
    """`issue_links` are the index's links to issues, each with the issue's number."""
    labels = _preceding_labels(document, {node.mem_id for node, _ in issue_links})
    issues_under: dict[int, set[int]] = {}
    for node, issue in issue_links:
        for ancestor in ancestors(node, _FARTHEST_ANCESTOR):
            issues_under.setdefault(ancestor.mem_id, set()).add(issue)
    found: dict[int, set[int]] = {}
    in_boxes: dict[int, int | None] = {}
    for node, issue in issue_links:
        year = _only(_years_in(node.text())) or _in_attribute(node) or labels.get(node.mem_id)
        if year := year or _in_own_box(node, issues_under, in_boxes):
            found.setdefault(issue, set()).add(year)
    years = {issue: year for issue, candidates in found.items() if (year := _only(candidates - {issue}))}
    return years if is_plausible(years) else {}


def is_plausible(years: Mapping[int, int]) -> bool:
    """Issues are numbered on through the years, about 52 in each."""
    in_order = [years[issue] for issue in sorted(years)]
    return in_order == sorted(in_order) and max(Counter(in_order).values(), default=0) <= _MOST_ISSUES_A_YEAR


def _preceding_labels(document: Document, link_ids: set[int]) -> dict[int, int | None]:
    """For each link, the year that stands alone above it. A row of tabs names many, and so none."""
    labels: dict[int, int | None] = {}
    current: int | None = None
    pending: list[tuple[int, bool]] = []
    root = document.tree.body
    for node in root.traverse(include_text=True) if root else ():
        if node.mem_id in link_ids:
            if pending:
                year, is_heading = pending[-1]
                current = year if is_heading or len({each for each, _ in pending}) == 1 else None
                if not labels and not is_heading and current is None:
                    return {}
                pending = []
            labels[node.mem_id] = current
        elif node.is_text_node and (
            match := _YEAR_LABEL.fullmatch((node.text_content or "").strip()[:_LONGEST_LABEL])
        ):
            parents = {parent.tag for parent in ancestors(node, 2)}
            if not parents & {"a", "option", "script", "time"} or parents & _HEADINGS:
                pending.append((int(match[1]), bool(parents & _HEADINGS)))
    # A label that trails the last link while none leads the first: the years follow their links.
    return {} if pending and next(iter(labels.values()), None) is None else labels


def _in_own_box(
    node: LexborNode, issues_under: Mapping[int, set[int]], read: dict[int, int | None]
) -> int | None:
    """`read` keeps each box's year, as one box may hold any number of links to its issue."""
    boxes = [ancestor for ancestor in ancestors(node, 2) if len(issues_under[ancestor.mem_id]) == 1]
    if not boxes:
        return None
    box = boxes[-1]
    if box.mem_id not in read:
        text = box.text(separator=" ")
        read[box.mem_id] = _only(_years_in(text)) if len(text) < _LONGEST_LABEL else None
    return read[box.mem_id]


def _in_attribute(node: LexborNode) -> int | None:
    for element in (node, *ancestors(node, _FARTHEST_ANCESTOR)):
        for name, value in element.attributes.items():
            if name in ("data-block", "data-year") and value and _YEAR.fullmatch(value):
                return int(value)
    return None


def _years_in(text: str) -> set[int]:
    return set(map(int, _YEAR.findall(text)))


def _only(years: set[int]) -> int | None:
    return next(iter(years)) if len(years) == 1 else None
