"""Text as the record holds it: NFC, plain single spaces, nothing invisible."""

import re
import unicodedata

_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
)
_STRAY_JOINERS = re.compile(r"(?<!\w)[\u200c\u200d]+|[\u200c\u200d]+(?!\w)")


def clean(text: str) -> str:
    text = _STRAY_JOINERS.sub("", _INVISIBLE.sub("", text)).replace("\u2011", "-")
    return unicodedata.normalize("NFC", " ".join(text.split()))
