"""Recognises the notice that stands in for a withdrawn article, often under its old title and byline."""

import re
from collections.abc import Iterable
from itertools import accumulate, chain

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.text import Line, read_lines

WITHDRAWN = "the site says that it is withdrawn"

_SAYS_SO = (
    r"(?:(?:этот|эта|данн\w\w) )?(?:материал|статья|публикация|работа) (?:«[^»]{1,300}» )?(?:была? )?"
    r"(?:снят|отозван|удал[её]н|ретрагирован)а?"
    r"(?:\W*$|[.,:(]| \(| (?:с (?:публикации|сайта|печати)|из (?:журнала|выпуска|номера|архива|печати)|из-за"
    r"|по (?:просьбе|требованию|решению|заявлению|запросу|инициативе|причине)|редакци|автор|в связи|\d))"
    r"|(?:this |the )?(?:article|paper) (?:has been|was) (?:withdrawn|removed|retracted)"
)
_NOTICE = re.compile(rf"(?:внимание\W+|к сожалению, )?(?:{_SAYS_SO})", re.I)
_LONGEST_NOTICE = 600
_SHORTEST_PARAGRAPH = 200
_MOST_OTHER_TEXT = 600


def withdrawal_notice(document: Document) -> str | None:
    """None if the article's text is there too."""
    if not (body := document.tree.body):
        return None
    # On most pages the first long paragraphs show that, and the menus need not be read.
    paragraphs = (
        node for node in body.css("p:not(a p, noscript p)") if len(node.text()) >= _SHORTEST_PARAGRAPH
    )
    if _hold_a_text(chain.from_iterable(map(read_lines, paragraphs))) or _hold_a_text(read_lines(body)):
        return None
    return next((line.text for line in read_lines(body) if _is_notice(line)), None)


def _is_notice(line: Line) -> bool:
    return len(line.text) <= _LONGEST_NOTICE and bool(_NOTICE.match(line.text)) and not line.is_link


def _hold_a_text(lines: Iterable[Line]) -> bool:
    long = (line for line in lines if len(line.text) >= _SHORTEST_PARAGRAPH and "//" not in line.text)
    lengths = (len(line.text) for line in long if not (line.is_link or _is_notice(line)))
    return any(total > _MOST_OTHER_TEXT for total in accumulate(lengths))
