"""What a listing says of entries that it does not show: a count, a button, a spinner, a script's data."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.text import ancestors, clean
from moluch_crawler.sources.journal.switches import has_pager_of_buttons, has_unopened_tabs, label_of

BUTTON = 'a "show more" button'
ENDLESS = "a list that grows as it is scrolled"
SPINNER = "a spinner and no article"
FLAG = "its script's data says that there is more"
PAGER = "a pager of buttons"
TABS = "tabs that only a script opens"
OF_A_SCRIPT = frozenset({BUTTON, ENDLESS, SPINNER, FLAG, PAGER, TABS})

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


class Signs(NamedTuple):
    of_more: list[str]
    stated_count: int | None


def stated(count: int, shown: int) -> str:
    return f"it states {count:,} articles and shows {shown:,}"


def signs_on(
    document: Document,
    shown: int,
    is_entry: Callable[[str], bool],
    *,
    is_paged: bool,
    has_pager: bool,
    lists_articles: bool,
) -> Signs:
    """`shown` counts its entries. `is_entry` takes an `href`. A listing that `is_paged` is one of several pages."""
    nodes = list(_shown_nodes(document))
    hrefs = {node.mem_id: node.attrs.get("href") or "" for node in nodes if node.tag == "a"}
    entries = {node_id: href for node_id, href in hrefs.items() if href and is_entry(href)}
    count = _stated_count(nodes) if lists_articles else None
    if not shown and not has_pager and any(map(_is_waiting, nodes)):
        return Signs([SPINNER], count)
    if count is not None and count < shown:
        count = None  # A section's, then.
    if has_pager or count == shown:
        return Signs([], count)
    signs = [stated(count, shown)] if count and not is_paged else []
    if any(_says_more(script.text()) for script in document.tree.css("script")):
        signs.append(FLAG)
    # Entries that the page carries unseen are what its button shows.
    if shown <= len(set(entries.values())):
        signs += _controls(nodes, entries)
        if has_pager_of_buttons(document):
            signs.append(PAGER)
        if has_unopened_tabs(document):
            signs.append(TABS)
    return Signs(signs, count)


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


def _controls(nodes: list[LexborNode], entries: dict[int, str]) -> list[str]:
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
