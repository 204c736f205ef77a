"""Text as the record holds it: NFC, plain single spaces, nothing invisible."""

import re
import unicodedata

from moluch_crawler.text.folding import letters
from moluch_crawler.text.normal_forms import normalized

_INVISIBLE = (
    "\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u034f\u061c\u180e\u200b\u200e\u200f\u202a-\u202e"
    "\u2060-\u206f\ufeff"
)
_INVISIBLE_CHARACTER = re.compile(f"[{_INVISIBLE}]")
_JOINERS = re.compile("[\u200c\u200d]+")


def clean(text: str) -> str:
    text = text.strip()
    # Of all white space, only the plain space is printable.
    if "  " in text or not _is_all_visible(text):
        text = " ".join(text.split())
        if not _is_all_visible(text):
            visible = _JOINERS.sub(_only_inside_a_word, _INVISIBLE_CHARACTER.sub("", text))
            text = " ".join(visible.split())
    return normalized(text.replace("\u2011", "-"))


def same_title(one: str, other: str) -> bool:
    are_alike_in_length = len(one) < 2 * len(other) and len(other) < 2 * len(one)
    return one == other or (are_alike_in_length and letters(one) == letters(other))


def masked(found: re.Match[str]) -> str:
    """For `sub`: hides a match from later searches, and leaves the rest of the text in its place."""
    return "_" * len(found[0])


def _is_all_visible(text: str) -> bool:
    return text.isprintable() and "\u034f" not in text


def _only_inside_a_word(joiners: re.Match[str]) -> str:
    text, (start, end) = joiners.string, joiners.span()
    # Marks count as letters: Indic scripts put the joiner after one.
    inside = start > 0 and end < len(text) and all(_is_spelling(text[at]) for at in (start - 1, end))
    return joiners[0] if inside else ""


def _is_spelling(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN"
