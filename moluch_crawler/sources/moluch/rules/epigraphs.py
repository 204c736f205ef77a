"""An epigraph is set in italics at the head of the text, just as an abstract is."""

import re

from moluch_crawler.extraction.toolkit.languages import is_latin
from moluch_crawler.extraction.toolkit.lines import HEADINGS, Line, with_ancestors
from moluch_crawler.extraction.toolkit.names import looks_like_name
from moluch_crawler.sources.moluch.rules import wording

_LONGEST_EPIGRAPH = 500
_LONGEST_VERSE = 80
_QUOTATION = re.compile(r"[«\"“„].*(?:[.!?…][»\"”“]|[»\"”“][.!?…]?$|[»\"”“]\.? ?[(—–-]? ?[А-ЯЁA-Z].{0,50}$)")
_SIGNED = re.compile(
    r"[.!?…»] ?(?:[—–-] ?[А-ЯЁ][^.]{0,40}|\([А-ЯЁ][^()]{2,40}\)\.?|(?:[А-ЯЁ]\. ?){1,2}[А-ЯЁ][\w-]+\.?)$"
)
_FOLK_SOURCE = re.compile(r"пословица|поговорка|мудрость$|^из [а-я]+ ", re.IGNORECASE)
_STOCK_HEADING = re.compile(r"введение|вступление|актуальность|постановка|introduction|kirish", re.IGNORECASE)
_SET_RIGHT = re.compile(r"^right|text-align: ?right|text-right|epigraph")


def without_epigraphs(lines: list[Line], *, keywords_follow: bool = False) -> list[Line]:
    kept: list[Line] = []
    previous = None
    for line in lines:
        if previous and not announces_abstract(previous) and _signs(line, previous):
            if kept and kept[-1] is previous:
                kept.pop()
            while kept and len(kept[-1].text) <= _LONGEST_VERSE and not announces_abstract(kept[-1]):
                kept.pop()
        elif not _is_epigraph(line, keywords_follow and line is lines[-1]) or announces_abstract(line):
            kept.append(line)
        previous = line
    return kept


def announces_abstract(line: Line) -> bool:
    return bool(wording.ABSTRACT.match(line.text) or wording.ABSTRACT_WORDING.search(line.text[:200]))


def _signs(line: Line, quoted: Line) -> bool:
    if len(line.text) > _LONGEST_VERSE or len(quoted.text) > _LONGEST_EPIGRAPH or line.block.tag in HEADINGS:
        return False
    if is_latin(line.text) and not is_latin(quoted.text):
        return False
    source = re.split(r",| [«(]", line.text.strip("—–-() ."))[0]
    is_bold = line.runs[0].element.tag in ("b", "strong") and not line.is_italic
    is_one_name = source.isalpha() and source.istitle() and not is_bold and not _STOCK_HEADING.match(source)
    return (
        (is_one_name and not (line.text.endswith(".") and " " in line.text))
        or looks_like_name(source)
        or _FOLK_SOURCE.search(source) is not None
        or _is_set_right(line)
    )


def _is_epigraph(line: Line, keywords_follow: bool) -> bool:
    """A block quotation right before the keywords is one way to set an abstract."""
    text = line.text
    if len(text) > _LONGEST_EPIGRAPH:
        return False
    if _QUOTATION.match(text) or _SIGNED.search(text[-60:]) or _is_set_right(line):
        return True
    return not keywords_follow and any(block.tag == "blockquote" for block in with_ancestors(line.block, 2))


def _is_set_right(line: Line) -> bool:
    for block in with_ancestors(line.block, 2):
        attributes = block.attributes
        looks = f"{attributes.get('align')} {attributes.get('style')} {attributes.get('class')}".lower()
        if _SET_RIGHT.search(looks):
            return True
    return False
