"""Lists of keywords, as authors type them."""

import re
from itertools import pairwise

from moluch_crawler.extraction.text import masked

_ENCLOSED = re.compile(
    r"\([^()]{0,200}\)|«[^«»]{0,200}»|\[[^\[\]]{0,200}\]|“[^“”]{0,200}”|\"[^\"]{0,200}\"|\d,\d"
)
_ABBREVIATION = re.compile(r"(?:\b(?:гг?|вв?|др|пр|т\. ?[дп]|н\. ?э|etc)|\b[А-ЯЁA-Z]\. ?[А-ЯЁA-Z])\.$")
_COMMA = "[,،，、]"


def split_keywords(text: str, semicolon: str = ";") -> list[str]:
    """A comma inside brackets, quotes or a number separates nothing, nor does one in a list that uses «;».

    `semicolon` is a pattern for all that counts as one.
    """
    bare = _ENCLOSED.sub(masked, text).rstrip(" .;")
    semicolons, commas = len(re.findall(semicolon, bare)), len(re.findall(_COMMA, bare))
    separator = semicolon if semicolons and 2 * semicolons >= commas else f"{semicolon}|{_COMMA}"
    cuts = [(0, 0), *(found.span() for found in re.finditer(separator, bare)), (len(text), 0)]
    terms = [text[start:end].strip(" ,;") for (_, start), (end, _) in pairwise(cuts)]
    if not _ABBREVIATION.search(terms[-1][-12:]):
        terms[-1] = terms[-1].rstrip(" .;")
    return list(dict.fromkeys(term for term in terms if any(map(str.isalnum, term))))
