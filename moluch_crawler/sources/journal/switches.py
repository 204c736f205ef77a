"""Controls that put other entries in the place of those shown, and that are no links: a pager of buttons, and tabs."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.text import ancestors, clean

NEXT_PAGE = r"^(?:[›»>→]|(?:далее|впер[её]д|следующая|next)(?: страница| page)?\s?[›»>→]?)$"
PAGERS = "[class*=pagina i], [class*=pager i], [aria-label*=pagina i], [aria-label*=страниц i], nav"
CAROUSELS = "[class*=carousel i], [class*=slider i], [class*=slick i], [class*=swiper i]"
"""The browser knows a pager by these three too."""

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
