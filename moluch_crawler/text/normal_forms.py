"""Unicode normalisation in linear time. The library's takes the square of a run of combining marks."""

import re
import unicodedata
from itertools import groupby, islice
from typing import Literal

MOST_MARKS = 30
"""On one letter. It is the limit of Unicode's stream-safe text, which no language comes near."""

# Marks are no word characters, but for the two half-width Japanese ones.
_MAY_BE_MARKS = re.compile(rf"[\W\uff9e\uff9f]{{{MOST_MARKS + 1},}}")


def normalized(text: str, form: Literal["NFC", "NFKC", "NFKD"] = "NFC") -> str:
    """Text that has to change loses the marks past `MOST_MARKS` in a row."""
    if unicodedata.is_normalized(form, text):
        return text
    return unicodedata.normalize(form, _MAY_BE_MARKS.sub(_with_fewer_marks, text))


def _with_fewer_marks(signs: re.Match[str]) -> str:
    runs = groupby(signs[0], key=lambda sign: unicodedata.category(sign) in ("Mn", "Mc", "Lm"))
    return "".join("".join(islice(run, MOST_MARKS if are_marks else None)) for are_marks, run in runs)
