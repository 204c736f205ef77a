"""A repository's item has one handle, such as `1866/7`, and an address for it on two hosts."""

import re

_HANDLE = re.compile(r"(?://hdl\.handle\.net|/handle)/(\d[\d.]*/[\w.-]+)/?(?:[?#]|$)")


def handle_in(url: str) -> str | None:
    return found[1] if (found := _HANDLE.search(url)) else None


def resolver_address(handle: str) -> str:
    return f"https://hdl.handle.net/{handle}"
