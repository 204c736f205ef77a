"""The further pages of a declared journal's listing, by their addresses."""

import re

_PAGING = re.compile(
    r"(?<=[?&])(?:page|pg|paged|offset|start|limit|per_?page|section|rubric|tab)=[^&#]*&?|/page[/-]?\d+/?(?=$|\?)",
    re.I,
)
_NUMBERED = re.compile(r"[?&](?:page|pg|paged|offset|start)=|/page[/-]?\d", re.I)


def first_page_of(address: str) -> str:
    return _PAGING.sub("", address).rstrip("?&").removesuffix("/")


def is_further(address: str) -> bool:
    """Whether it is not its listing's first page."""
    return first_page_of(address) != address.removesuffix("/")


def is_numbered(address: str) -> bool:
    """Whether a pager leads to it, and not a tab or a choice of length."""
    return bool(_NUMBERED.search(address))
