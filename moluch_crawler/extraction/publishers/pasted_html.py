"""The text of a tag's value."""

import html
import re

from moluch_crawler.extraction.text import clean

# Only known elements go, so that "p < 0.05" and "List<T>" stay.
_ATTRIBUTES = r"(?:\s+[\w:-]+\s*=[^<>]*|\s*/?)>"
_BLOCK_MARKUP = re.compile(
    rf"</?(?:jats:)?(?:p|br|div|h[1-6]|li|[ou]l|sec|section|title|abstract){_ATTRIBUTES}", re.I
)
_INLINE_MARKUP = re.compile(
    r"</?(?:(?:jats|mml):[\w-]+|[abiu]|em|strong|su[bp]|span|font|italic|bold|scp?|inf|small|math|m[ino]|mrow"
    rf"|tex-math|inline-formula){_ATTRIBUTES}|<!\[CDATA\[|\]\]>",
    re.I,
)
_ENTITY = re.compile(r"&#?\w{1,30};")


def plain(value: str) -> str:
    """Publishers paste HTML into tags, some of it escaped a second time."""
    for _ in range(2):
        value = _ENTITY.sub(lambda match: html.unescape(match[0]), value)
    return clean(_INLINE_MARKUP.sub("", _BLOCK_MARKUP.sub(" ", value)))
