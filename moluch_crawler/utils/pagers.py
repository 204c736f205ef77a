"""Recognises the pagers of listings by their URLs, the texts of their links, and their markup."""

import re

_PAGING = re.compile(
    r"(?<=[?&])(?:page|pg|paged|offset|start|limit|per_?page|section|rubric|tab)=[^&#]*&?|/page[/-]?\d+/?(?=$|\?)",
    re.I,
)
_NUMBERED = re.compile(r"[?&](?:page|pg|paged|offset|start)=|/page[/-]?\d", re.I)


def first_page_of(address: str) -> str:
    return _PAGING.sub("", address).rstrip("?&").removesuffix("/")


def is_further_page(address: str) -> bool:
    """Whether it is not its listing's first page."""
    return first_page_of(address) != address.removesuffix("/")


def is_numbered_page(address: str) -> bool:
    """Whether a pager leads to it, and not a tab or a choice of length."""
    return bool(_NUMBERED.search(address))


_PAGER = re.compile(r"(?:page\w*|start|offset)[=/-]\d", re.I)

_NEXT = re.compile("next|older|далее|следующ", re.I)


def is_pager(name: str, anchor: str) -> bool:
    return bool(_PAGER.search(name) or _NEXT.match(anchor))


PAGE_PARAMETER = re.compile(
    r".*pag(?:e|en|ination)(?:[_-]?(?:\d+|no|num|number))?|p|pg|offset|start|skip|cursor|after|year", re.I
)

LENGTH_PARAMETER = re.compile(r"limit|per_?page|page_?size|size|count|(?:show_?)?all(?:_\d+)?", re.I)

TAB_PARAMETER = re.compile(
    r"(?:section|rubric|category|cat|tab|block|part|tom|volume)(?:_?(?:id|code))?", re.I
)
PAGER_TEXT = re.compile(
    r"\d{1,4}|[›»>→…]+|(?:далее|дальше|след|впер[её]д|(?:показать|загрузить) (?:ещ[её]|вс[её]|больше)"
    r"|все статьи|ещ[её]|next|more)\b.{0,20}",
    re.I,
)
NEXT_PAGE = r"^(?:[›»>→]|(?:далее|впер[её]д|следующая|next)(?: страница| page)?\s?[›»>→]?)$"

PAGERS = "[class*=pagina i], [class*=pager i], [aria-label*=pagina i], [aria-label*=страниц i], nav"

CAROUSELS = "[class*=carousel i], [class*=slider i], [class*=slick i], [class*=swiper i]"
"""The browser knows a pager by these three too."""
