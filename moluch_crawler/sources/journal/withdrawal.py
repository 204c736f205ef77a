"""Recognises the notice that stands in for a withdrawn article, often under its old title and byline."""

import re

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.toolkit.lines import read_lines

WITHDRAWN = "the site says that it is withdrawn"

_CLUES = (
    "снят",
    "отозван",
    "удален",
    "удалён",
    "ретрагирован",
    "withdrawn",
    "been removed",
    "been retracted",
)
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
    if not document.tree.body or not any(clue in document.html for clue in _CLUES):
        return None
    if not _NOTICE.search(" ".join(document.tree.body.text(separator=" . ").split())):
        return None
    notice, prose = None, 0
    for line in read_lines(document.tree.body):
        if not line.is_link and len(line.text) <= _LONGEST_NOTICE and _NOTICE.match(line.text):
            notice = notice or line.text
        elif len(line.text) >= _SHORTEST_PARAGRAPH and "//" not in line.text and not line.is_link:
            prose += len(line.text)
    return notice if prose <= _MOST_OTHER_TEXT else None
