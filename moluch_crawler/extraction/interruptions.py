"""What the gaps in a streamed page mean. Its status was sent before the server knew, and is 200 whatever followed."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

ERROR_PAGE_ID = "__next_error__"
NEVER_CAME = "never came"
"""In place of a digest, which is the server's word on why a part failed."""
LEFT_TO_THE_BROWSER = frozenset(
    # The empty one is React's own, which Next.js 16.5 sends. The others are those of earlier versions.
    ["", "BAILOUT_TO_CLIENT_SIDE_RENDERING", "NEXT_DYNAMIC_NO_SSR_CODE", "DYNAMIC_SERVER_USAGE"]
)
"""Parts that the server never renders, on purpose."""

_REFUSAL = re.compile(r"NEXT_HTTP_ERROR_FALLBACK;(4\d\d)|NEXT_NOT_FOUND")
_REDIRECT = re.compile(
    r"NEXT_REDIRECT;(?:(?:replace|push);)?(.+?)(?:;(30[12378]);?|;true|;false)?", re.DOTALL
)
_ERROR_ROW = re.compile(r'(?:\\n|\[1,")[0-9a-f]+:E\{\\"digest\\":\\"([^"]*)\\"')


class Interruption(NamedTuple):
    """Why a page that came with status 200 is not to be read."""

    reason: str
    status: int | None = None
    """The one that the server would have sent, had it known. None if the page is not whole: fetch it again."""
    location: str | None = None
    """Where a redirect leads, perhaps relative."""

    @property
    def is_missing(self) -> bool:
        return self.status == 404


def interruption_of(digests: Sequence[str | None], tree: LexborHTMLParser) -> Interruption | None:
    """`notFound()` and `redirect()` replace the whole page, so they outrank any part that failed beside them."""
    digests = [*digests, *_digests_of_error_page(tree)]
    for digest in filter(None, digests):
        if refusal := _REFUSAL.fullmatch(digest):
            status = int(refusal[1] or 404)
            what = "it was not found" if status == 404 else f"access is refused (HTTP {status})"
            return Interruption(f"the page says that {what}", status)
        if redirect := _REDIRECT.fullmatch(digest):
            location = _with_base_path(redirect[1], tree)
            return Interruption(f"the page redirects to {location}", int(redirect[2] or 307), location)
    if not digests:
        return None
    fate = "never came" if set(digests) == {NEVER_CAME} else "failed on the server"
    return Interruption(f"the page is not whole: a part of it {fate}")


def _digests_of_error_page(tree: LexborHTMLParser) -> list[str]:
    """A page that failed outside any boundary is empty, and a static export serves even that with status 200."""
    if tree.root is None or tree.root.id != ERROR_PAGE_ID:
        return []
    found = (digest for script in tree.css("script") for digest in _ERROR_ROW.findall(script.text()))
    # The digest is a JSON string inside another, and Next.js escapes "&" in the outer one.
    return [digest.replace(r"\u0026", "&") for digest in found if digest not in LEFT_TO_THE_BROWSER]


def _with_base_path(location: str, tree: LexborHTMLParser) -> str:
    """Only the tag that Next.js writes for browsers without scripts has the site's `basePath`."""
    tag = tree.css_first("meta#__next-page-redirect")
    return (tag is not None and (tag.attributes.get("content") or "").partition("url=")[2]) or location
