"""Finds hints that a listing has entries which it does not show: a count, a button, a spinner, a script's data."""

import re
from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.text import ancestors, clean
from moluch_crawler.utils.pagers import BUTTONS, CAROUSELS, NEXT_PAGE, PAGERS, SHOW_MORE

_LOADING = re.compile(
    r"(?:ид[её]т )?(?:загрузка|загружаем|loading)(?: [\w ]{1,25})?(?:\.\.\.|…)|загрузка|loading", re.I
)
_SPINNER_MARKUP = re.compile(
    r"spinner|(?<![a-z])(?:loader|loading)|skeleton|shimmer|animate-(?:spin|pulse)", re.I
)
_ENDLESS_MARKUP = re.compile(r"infinite|sentinel|endless|load[-_]?more", re.I)
_HAS_MORE = re.compile(r"""\bhas_?(?:more|next(?:_?page)?)\\?["']?\s*:\s*true""", re.I)
_JSON_KEY = re.compile(r"""["'](\w{1,40})\\?["']: ?\{""")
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
_MAX_CARD_DEPTH = 4
_MAX_KEY_DISTANCE = 300

_NEXT_PAGE = re.compile(NEXT_PAGE, re.I)
_SHOWS_ALL = re.compile(r"(?:все|all)\b.*|статьи|содержание|articles|(?:table of )?contents", re.I)
_NO_SECTION = re.compile(
    r"об? .*|about.*|pdf.*|описание|информация|обложка|авторы|ред\w+|скачать.*|статистика|коммент\w+"
    r"|рус\w*|eng\w*|ru|en|cover|authors|details|metrics|editorial board",
    re.I,
)
_MAX_CONTROLS = 200
_LONGEST_LABEL = 120


class HintKind(StrEnum):
    """Names what a hint was found in. Decisions are made by this, and never by the hint's text."""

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
    """Holds one indication that a listing has more entries than it shows, with its wording for messages."""

    kind: HintKind
    text: str

    @property
    def is_about_a_script(self) -> bool:
        """Return whether a browser, which runs the page's scripts, might show the hidden entries."""
        return self.kind not in (HintKind.COUNT, HintKind.OTHER)


class ListingHints(NamedTuple):
    """Holds a listing's hints, and the number of articles that it says it has."""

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
    """Return the hint for a listing that states more articles than it shows."""
    return Hint(HintKind.COUNT, f"it states {stated:,} articles and shows {shown:,}")


def hints_on(
    document: Document,
    shown: int,
    is_entry: Callable[[str], bool],
    *,
    is_paged: bool,
    has_pager: bool,
    lists_articles: bool,
) -> ListingHints:
    """Return the hints that a listing hides some entries, and the count that it states.

    `shown` is the number of entries found, and `is_entry` tells whether an `href` leads to one. `is_paged` says that
    the listing is one of several pages, and `has_pager` that it links to the others by number.
    """
    nodes = list(_shown_nodes(document))
    hrefs = {node.mem_id: node.attrs.get("href") or "" for node in nodes if node.tag == "a"}
    entries = {node_id: href for node_id, href in hrefs.items() if href and is_entry(href)}
    count = _stated_count(nodes) if lists_articles else None
    if not shown and not has_pager and any(map(_is_spinner, nodes)):
        return ListingHints([SPINNER], count)
    if count is not None and count < shown:
        count = None  # It must be the count of one section.
    if has_pager or count == shown:
        return ListingHints([], count)
    hints = [count_hint(count, shown)] if count and not is_paged else []
    if any(_script_has_more(script.text()) for script in document.tree.css("script")):
        hints.append(FLAG)
    # If some of the entries found are hidden in the page, those are what its button shows.
    if shown <= len(set(entries.values())):
        hints += _control_hints(nodes, entries)
        if _has_pager_of_buttons(document):
            hints.append(PAGER)
        if _has_unopened_tabs(document):
            hints.append(TABS)
    return ListingHints(hints, count)


def _script_has_more(script: str) -> bool:
    """Return whether a script has a flag such as `hasMore: true`, unless it belongs to a feed such as the news."""
    for flag in _HAS_MORE.finditer(script):
        keys = _JSON_KEY.findall(script, max(0, flag.start() - _MAX_KEY_DISTANCE), flag.start())
        if not (keys and _OTHER_FEED.search(keys[-1])):
            return True
    return False


def _shown_nodes(document: Document) -> Iterator[LexborNode]:
    """Yield the visible elements and texts in page order, without menus and footers."""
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
    attributes = node.attributes
    is_off = (
        "hidden" in attributes
        or "disabled" in attributes
        or bool(_HIDDEN.search(attributes.get("style") or ""))
    )
    return is_off or not {"hidden", "d-none"}.isdisjoint((attributes.get("class") or "").split())


def _control_hints(nodes: list[LexborNode], entries: dict[int, str]) -> list[Hint]:
    """Return a hint if a "show more" button or the markup of an endless list comes with the entries."""
    entries_under: dict[int, set[str]] = {}
    for node in nodes:
        for box in ancestors(node, _MAX_CARD_DEPTH) if node.mem_id in entries else ():
            entries_under.setdefault(box.mem_id, set()).add(entries[node.mem_id])
    positions = [at for at, node in enumerate(nodes) if node.mem_id in entries]
    for node in nodes[positions[0] if positions else 0 :]:
        if _is_more_button(node):
            # In one entry's card, it unfolds an abstract or a list of authors.
            boxes = (entries_under.get(box.mem_id) for box in ancestors(node, _MAX_CARD_DEPTH))
            card: set[str] = next(filter(None, boxes), set())
            if len(card) != 1 or len(positions) == 1:
                return [BUTTON]
    for node in nodes[positions[-1] + 1 :] if positions else ():
        if node.is_element_node and _ENDLESS_MARKUP.search(_markup_of(node)):
            return [ENDLESS]
    return [ENDLESS] if positions and _ends_in_a_spinner(nodes, positions[-1], entries_under) else []


def _ends_in_a_spinner(nodes: list[LexborNode], last: int, entries_under: dict[int, set[str]]) -> bool:
    """Return whether a spinner follows the last entry. One that comes after other text belongs to something else."""
    for node in nodes[last + 1 :]:
        if not any(len(entries_under.get(box.mem_id, ())) == 1 for box in ancestors(node, _MAX_CARD_DEPTH)):
            if node.is_element_node and _OTHER_FEED.search(_markup_of(node)):
                return False
            if _is_spinner(node):
                return True
            if node.is_text_node:
                return False
    return False


def _is_more_button(node: LexborNode) -> bool:
    if node.tag == "input":
        return bool(SHOW_MORE.fullmatch(node.attrs.get("value") or ""))
    if not node.is_text_node or not (parent := node.parent):
        return False
    link = next((box for box in ancestors(node, _MAX_CARD_DEPTH) if box.tag == "a"), None)
    href = (link.attrs.get("href") or "") if link else ""
    # A link to another page, such as all the news, shows no more of this one.
    if href and not href.startswith(("#", "?", "javascript:")):
        return False
    return bool(SHOW_MORE.fullmatch(_label_of(parent)))


def _is_spinner(node: LexborNode) -> bool:
    if node.is_text_node:
        return bool(_LOADING.fullmatch(clean(node.text_content or "")))
    is_busy = node.attrs.get("aria-busy") == "true" or node.attrs.get("role") == "progressbar"
    return is_busy or (node.tag != "body" and bool(_SPINNER_MARKUP.search(_markup_of(node))))


def _markup_of(node: LexborNode) -> str:
    """Return the element's classes, its id and the names of its data attributes."""
    data = (name for name in node.attributes if name.startswith("data-"))
    return " ".join([node.attrs.get("class") or "", node.attrs.get("id") or "", *data])


def _stated_count(nodes: list[LexborNode]) -> int | None:
    """Return the number of articles that the page states, or None.

    Several different counts are those of sections or of other issues, unless one is the sum of the rest.
    """
    lines: dict[int, str] = {}
    for node in nodes:
        if node.is_text_node and any(map(str.isdigit, node.text_content or "")):
            boxes = list(ancestors(node, _MAX_CARD_DEPTH))
            if not any(box.tag == "a" for box in boxes):
                block = next((box for box in boxes if box.tag in _BLOCKS), boxes[0])
                lines[block.mem_id] = _label_of(block) or _label_of(boxes[0])
    clauses = (clause for line in lines.values() for clause in _CLAUSES.split(line))
    counts = [int(match[match.lastindex or 0]) for match in map(_COUNT.fullmatch, clauses) if match]
    if not counts:
        return None
    return max(counts) if len(set(counts)) == 1 or 2 * max(counts) == sum(counts) else None


def _has_pager_of_buttons(document: Document) -> bool:
    """Return whether a pager has a button, instead of a link, for the second or the next page."""
    pagers = {node.mem_id for node in document.tree.css(PAGERS)}
    asides = {node.mem_id for node in document.tree.css(f"aside, footer, {CAROUSELS}")}
    around = (
        {box.mem_id for box in ancestors(node)}
        for node, label in _enabled_controls(document, BUTTONS)
        if label == "2" or _NEXT_PAGE.match(label)
    )
    return any(boxes & pagers and not boxes & asides for boxes in around)


def _has_unopened_tabs(document: Document) -> bool:
    """Return whether a closed tab has neither its panel nor its section on the page."""
    tabs = list(_enabled_controls(document, "[role=tab]"))
    closed = [(node, label) for node, label in tabs if node.attrs.get("aria-selected") != "true"]
    opened = [label for node, label in tabs if node.attrs.get("aria-selected") == "true"]
    if not opened or any(map(_SHOWS_ALL.fullmatch, opened)):
        return False
    filled = {
        node.id for node in document.tree.css("[role=tabpanel][id]")[:_MAX_CONTROLS] if node.text().strip()
    }
    headings = {_label_of(node) for node in document.tree.css("h2, h3, h4")[: 5 * _MAX_CONTROLS]}
    return any(
        (node.attrs.get("href") or "#").startswith(("#", "javascript:"))
        and node.attrs.get("aria-controls", "") not in filled
        and label not in headings
        and not _NO_SECTION.fullmatch(label)
        for node, label in closed
    )


def _enabled_controls(document: Document, selector: str) -> Iterator[tuple[LexborNode, str]]:
    """Yield the enabled controls with their labels.

    Only the last ones are read, since a pager follows its entries, and each entry may have buttons too.
    """
    for node in document.tree.css(selector)[-_MAX_CONTROLS:]:
        attributes = node.attributes
        if (
            "hidden" not in attributes
            and "disabled" not in attributes
            and attributes.get("aria-disabled") != "true"
        ):
            yield node, _label_of(node)


def _label_of(node: LexborNode) -> str:
    """Return the node's text if that is short, or else its `aria-label`. A large node is not read to its end."""
    text = ""
    for at, each in enumerate(node.traverse(include_text=True)):
        text += f" {(each.text_content or '').strip()}" if each.is_text_node else ""
        if len(text) > _LONGEST_LABEL or at > _LONGEST_LABEL:
            text = ""
            break
    return clean(text).replace(" :", ":") or clean(node.attrs.get("aria-label") or "")
