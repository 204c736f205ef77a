"""Finds hints that a listing has entries which it does not show: a count, a button, a spinner, a script's data."""

import re
from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.text import ancestors, clean
from moluch_crawler.utils.pagers import CAROUSELS, NEXT_PAGE, PAGERS


class HintKind(StrEnum):
    BUTTON = "button"
    ENDLESS = "endless"
    SPINNER = "spinner"
    FLAG = "flag"
    PAGER = "pager"
    TABS = "tabs"
    EMPTY = "empty"
    COUNT = "count"
    OTHER = "other"


class Hint(NamedTuple):
    """A sign that a listing has more entries than it shows."""

    kind: HintKind
    text: str

    @property
    def is_about_a_script(self) -> bool:
        return self.kind not in (HintKind.COUNT, HintKind.OTHER)


class ListingHints(NamedTuple):
    hints: list[Hint]
    stated_count: int | None


BUTTON = Hint(HintKind.BUTTON, 'a "show more" button')
ENDLESS = Hint(HintKind.ENDLESS, "a list that grows as it is scrolled")
SPINNER = Hint(HintKind.SPINNER, "a spinner and no article")
FLAG = Hint(HintKind.FLAG, "its script's data says that there is more")
PAGER = Hint(HintKind.PAGER, "a pager of buttons")
TABS = Hint(HintKind.TABS, "tabs that only a script opens")
EMPTY = Hint(HintKind.EMPTY, "an empty place for a script to fill")
NO_ENTRY_HINTS = (HintKind.EMPTY, HintKind.SPINNER)
"""These say that the page shows no entry at all."""


def count_hint(stated: int, shown: int) -> Hint:
    return Hint(HintKind.COUNT, f"it states {stated:,} articles and shows {shown:,}")


_MORE = re.compile(
    r"\W*(?:(?:показать|загрузить|подгрузить|смотреть|посмотреть)\s+"
    r"(?:ещ[её]|больше|вс[её]|остальные|следующие)|ещ[её](?=\s+(?:\d|стат|публ))|(?:больше|все)(?= стат| публ)"
    r"|(?:show|load|view|see)\s+(?:\d+\s+)?(?:more|all)|(?:more|all)(?= articles| papers| results| issues))"
    r"(?:\W+(?:\d+|из|of|(?:стат|публикац|материал|выпуск|номер|article|paper|result|item|issue)\w*))*\W*",
    re.I,
)
_LOADING = re.compile(
    r"(?:ид[её]т )?(?:загрузка|загружаем|loading)(?: [\w ]{1,25})?(?:\.\.\.|…)|загрузка|loading", re.I
)
_WAITS = re.compile(r"spinner|(?<![a-z])(?:loader|loading)|skeleton|shimmer|animate-(?:spin|pulse)", re.I)
_SCROLLS = re.compile(r"infinite|sentinel|endless|load[-_]?more", re.I)
_HAS_MORE = re.compile(r"""\bhas_?(?:more|next(?:_?page)?)\\?["']?\s*:\s*true""", re.I)
_OWNER = re.compile(r"""["'](\w{1,40})\\?["']: ?\{""")
_OTHER_FEED = re.compile(r"comment|review|news|notif|recommend|related|popular|chat|banner|subscri", re.I)
_ARTICLES = r"(?:стат(?:ья|ьи|ей)|публикаци[яий]|articles?|papers?)"
_HERE = r"(?:в (?:этом )?(?:выпуске|номере)|in (?:this|the) issue)"
_NUMBER = r"(\d{1,4})"
_COUNT = re.compile(
    rf"(?:(?:всего|итого|найдено|опубликовано|total|{_HERE}):? )*{_NUMBER} {_ARTICLES}(?: {_HERE})?"
    rf"|(?:(?:всего|количество|число|total|number of) )?{_ARTICLES}(?: {_HERE})? ?[:—–(] ?{_NUMBER}\)?"
    rf"|(?:показан[оы]?|showing):? (?:{_ARTICLES} )?\d+(?: ?[-–—] ?\d+)? (?:{_ARTICLES} )?(?:из|of) {_NUMBER}"
    rf"(?: {_ARTICLES})?",
    re.I,
)
_CLAUSES = re.compile(r"\s*[·•|,;]\s*|\.(?:\s+|$)")
_ASIDE = frozenset({"script", "style", "template", "noscript", "nav", "aside", "footer", "dialog", "select"})
_BLOCKS = frozenset({"div", "p", "li", "td", "h1", "h2", "h3", "h4", "section", "header", "main", "body"})
_HIDDEN = re.compile(r"display:\s*none|visibility:\s*hidden")
_DEEPEST_CARD = 4
_FARTHEST_OWNER = 300


def hints_on(
    document: Document,
    shown: int,
    is_entry: Callable[[str], bool],
    *,
    is_paged: bool,
    has_pager: bool,
    lists_articles: bool,
) -> ListingHints:
    """`shown` counts its entries. `is_entry` takes an `href`. A listing that `is_paged` is one of several pages."""
    nodes = list(_shown_nodes(document))
    hrefs = {node.mem_id: node.attrs.get("href") or "" for node in nodes if node.tag == "a"}
    entries = {node_id: href for node_id, href in hrefs.items() if href and is_entry(href)}
    count = _stated_count(nodes) if lists_articles else None
    if not shown and not has_pager and any(map(_is_waiting, nodes)):
        return ListingHints([SPINNER], count)
    if count is not None and count < shown:
        count = None  # A section's, then.
    if has_pager or count == shown:
        return ListingHints([], count)
    hints = [count_hint(count, shown)] if count and not is_paged else []
    if any(_says_more(script.text()) for script in document.tree.css("script")):
        hints.append(FLAG)
    # Entries that the page carries unseen are what its button shows.
    if shown <= len(set(entries.values())):
        hints += _controls(nodes, entries)
        if has_pager_of_buttons(document):
            hints.append(PAGER)
        if has_unopened_tabs(document):
            hints.append(TABS)
    return ListingHints(hints, count)


def _says_more(script: str) -> bool:
    """Unless the nearest key before it is that of another feed, such as the news."""
    for flag in _HAS_MORE.finditer(script):
        owners = _OWNER.findall(script, max(0, flag.start() - _FARTHEST_OWNER), flag.start())
        if not (owners and _OTHER_FEED.search(owners[-1])):
            return True
    return False


def _shown_nodes(document: Document) -> Iterator[LexborNode]:
    """In page order."""
    stack = [document.tree.body] if document.tree.body else []
    while stack:
        node = stack.pop()
        if node.is_text_node:
            if (node.text_content or "").strip():
                yield node
        elif node.is_element_node and node.tag not in _ASIDE and not _is_hidden(node):
            yield node
            stack += reversed(list(node.iter(include_text=True)))


def _is_hidden(node: LexborNode) -> bool:
    marks = node.attributes
    is_off = "hidden" in marks or "disabled" in marks or bool(_HIDDEN.search(marks.get("style") or ""))
    return is_off or not {"hidden", "d-none"}.isdisjoint((marks.get("class") or "").split())


def _controls(nodes: list[LexborNode], entries: dict[int, str]) -> list[Hint]:
    under: dict[int, set[str]] = {}
    for node in nodes:
        for box in ancestors(node, _DEEPEST_CARD) if node.mem_id in entries else ():
            under.setdefault(box.mem_id, set()).add(entries[node.mem_id])
    places = [at for at, node in enumerate(nodes) if node.mem_id in entries]
    for node in nodes[places[0] if places else 0 :]:
        if _is_more_button(node):
            # In one entry's card, it unfolds an abstract or a list of authors.
            card = next(
                (under[box.mem_id] for box in ancestors(node, _DEEPEST_CARD) if box.mem_id in under), ()
            )
            if len(card) != 1 or len(places) == 1:
                return [BUTTON]
    for node in nodes[places[-1] + 1 :] if places else ():
        if node.is_element_node and _SCROLLS.search(_marks(node)):
            return [ENDLESS]
    return [ENDLESS] if places and _ends_in_a_spinner(nodes, places[-1], under) else []


def _ends_in_a_spinner(nodes: list[LexborNode], last: int, under: dict[int, set[str]]) -> bool:
    """One further down, past other text, belongs to something else."""
    for node in nodes[last + 1 :]:
        if not any(len(under.get(box.mem_id, ())) == 1 for box in ancestors(node, _DEEPEST_CARD)):
            if node.is_element_node and _OTHER_FEED.search(_marks(node)):
                return False
            if _is_waiting(node):
                return True
            if node.is_text_node:
                return False
    return False


def _is_more_button(node: LexborNode) -> bool:
    if node.tag == "input":
        return bool(_MORE.fullmatch(node.attrs.get("value") or ""))
    if not node.is_text_node or not (parent := node.parent):
        return False
    link = next((box for box in ancestors(node, _DEEPEST_CARD) if box.tag == "a"), None)
    href = (link.attrs.get("href") or "") if link else ""
    # A link to another page, such as all the news, shows no more of this one.
    if href and not href.startswith(("#", "?", "javascript:")):
        return False
    return bool(_MORE.fullmatch(label_of(parent)))


def _is_waiting(node: LexborNode) -> bool:
    if node.is_text_node:
        return bool(_LOADING.fullmatch(clean(node.text_content or "")))
    is_busy = node.attrs.get("aria-busy") == "true" or node.attrs.get("role") == "progressbar"
    return is_busy or (node.tag != "body" and bool(_WAITS.search(_marks(node))))


def _marks(node: LexborNode) -> str:
    data = (name for name in node.attributes if name.startswith("data-"))
    return " ".join([node.attrs.get("class") or "", node.attrs.get("id") or "", *data])


def _stated_count(nodes: list[LexborNode]) -> int | None:
    """Several counts are those of sections, or of other issues, unless one is the sum of the rest."""
    lines: dict[int, str] = {}
    for node in nodes:
        if node.is_text_node and any(map(str.isdigit, node.text_content or "")):
            boxes = list(ancestors(node, _DEEPEST_CARD))
            if not any(box.tag == "a" for box in boxes):
                block = next((box for box in boxes if box.tag in _BLOCKS), boxes[0])
                lines[block.mem_id] = label_of(block) or label_of(boxes[0])
    clauses = (clause for line in lines.values() for clause in _CLAUSES.split(line))
    counts = [int(match[match.lastindex or 0]) for match in map(_COUNT.fullmatch, clauses) if match]
    if not counts:
        return None
    return max(counts) if len(set(counts)) == 1 or 2 * max(counts) == sum(counts) else None


_NEXT_PAGE = re.compile(NEXT_PAGE, re.I)
_BUTTONS = "button, [role=button], a:not([href]), a[href^='#'], a[href^='javascript:']"
_SHOWS_ALL = re.compile(r"(?:все|all)\b.*|статьи|содержание|articles|(?:table of )?contents", re.I)
_NO_SECTION = re.compile(
    r"об? .*|about.*|pdf.*|описание|информация|обложка|авторы|ред\w+|скачать.*|статистика|коммент\w+"
    r"|рус\w*|eng\w*|ru|en|cover|authors|details|metrics|editorial board",
    re.I,
)
_MOST_CONTROLS = 200
_LONGEST_LABEL = 120


def has_pager_of_buttons(document: Document) -> bool:
    """The page's second number, or «next»."""
    pagers = {node.mem_id for node in document.tree.css(PAGERS)}
    asides = {node.mem_id for node in document.tree.css(f"aside, footer, {CAROUSELS}")}
    around = (
        {box.mem_id for box in ancestors(node)}
        for node, label in _usable(document, _BUTTONS)
        if label == "2" or _NEXT_PAGE.match(label)
    )
    return any(boxes & pagers and not boxes & asides for boxes in around)


def has_unopened_tabs(document: Document) -> bool:
    """One whose panel is not on the page, and whose section is not either."""
    tabs = list(_usable(document, "[role=tab]"))
    closed = [(node, label) for node, label in tabs if node.attrs.get("aria-selected") != "true"]
    opened = [label for node, label in tabs if node.attrs.get("aria-selected") == "true"]
    if not opened or any(map(_SHOWS_ALL.fullmatch, opened)):
        return False
    filled = {
        node.id for node in document.tree.css("[role=tabpanel][id]")[:_MOST_CONTROLS] if node.text().strip()
    }
    headings = {label_of(node) for node in document.tree.css("h2, h3, h4")[: 5 * _MOST_CONTROLS]}
    return any(
        (node.attrs.get("href") or "#").startswith(("#", "javascript:"))
        and node.attrs.get("aria-controls", "") not in filled
        and label not in headings
        and not _NO_SECTION.fullmatch(label)
        for node, label in closed
    )


def _usable(document: Document, selector: str) -> Iterator[tuple[LexborNode, str]]:
    """The last ones: a pager follows its entries, and each of them may have buttons."""
    for node in document.tree.css(selector)[-_MOST_CONTROLS:]:
        marks = node.attributes
        if "hidden" not in marks and "disabled" not in marks and marks.get("aria-disabled") != "true":
            yield node, label_of(node)


def label_of(node: LexborNode) -> str:
    """Its text if that is short, or else what it tells a screen reader. The cost is bounded, whatever it holds."""
    text = ""
    for at, each in enumerate(node.traverse(include_text=True)):
        text += f" {(each.text_content or '').strip()}" if each.is_text_node else ""
        if len(text) > _LONGEST_LABEL or at > _LONGEST_LABEL:
            text = ""
            break
    return clean(text).replace(" :", ":") or clean(node.attrs.get("aria-label") or "")
