"""What a page says under labels: «Год: 2019 Том: 12» in one line, or a label and its value in two cells."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from moluch_crawler.extraction.text import clean
from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.lines import Line

_OF_THE_WORK = "(?: (?:статьи|работы|публикации|документа|материала|издания|диссертации))?"
_WORDS = {
    "title_en": rf"(?:название|заглавие){_OF_THE_WORK} (?:на английском(?: языке)?|\(англ\.?\))|english title"
    "|перевед[её]нное название|translated title(?: of the contribution)?"
    "|описание на английском языке|title in english|другие названия|other titles?|alternative title",
    "title": f"(?:название|заглавие){_OF_THE_WORK}|title",
    "authors": rf"автор(?:ы|\(ы\))?{_OF_THE_WORK}|соискатель|диссертант|author(?:s|\(s\))?",
    "supervisors": rf"{labels.SUPERVISOR_WORDS}|(?:thesis )?(?:supervisor|advis[eo]r)(?:s|\(s\))?|orientadora?",
    "affiliations": labels.AFFILIATION_WORDS,
    "year": "год(?: (?:издания|публикации|выпуска|защиты))?|(?:publication )?year(?: of (?:first )?publication)?"
    "|erscheinungsjahr|ano|año|année",
    "issued": "published in issue|issue (?:date|published)|(?:print publication|cover) date|дата выпуска"
    "|date of conference",
    "published": "дата(?: (?:публикации|издания|защиты))?|опубликован[оа]?|published(?: online| on)?"
    "|publication date|date(?: of publication| published| issued)?(?: \\(online\\))?|release date"
    "|состояние|publication status",
    "volume": "том|volume",
    "number": "№(?= ?:|$)|(?:номер|выпуск)(?: журнала| выпуска)?|опубликован[оа] в (?:выпуске|номере)|issue|number",
    "first_page": "(?:первая|начальная) страница|(?:first|start) page",
    "last_page": "(?:последняя|конечная) страница|(?:last|end) page",
    "pages": r"(?:страницы|pages) \((?:с-по|from-to)\)"
    r"|номера страниц|страниц[ыа]|стр\.|page (?:range|nos?\.?|numbers?)|page(?:s|\(s\))?|pagination",
    "journal": "(?:название )?журнала?|journal(?: title| name)?"
    "|(?:периодическое )?издание(?! ?: ?(?:\\d|перв|втор|треть|четв[её]рт))",
    "source": "источники?|опубликован[оа] в|сборник|в (?:книге|сборнике)|выходные (?:данные|сведения)"
    "|source|publication|published in|appears in|(?:is )?part of|book title|title of host publication",
    "conference": "конференция|conference(?: name)?",
    "type": f"(?:тип|вид){_OF_THE_WORK}|(?:(?:item|document|publication|article|resource) )?type",
    "language": f"язык{_OF_THE_WORK}|language",
    "publisher": "издательство|издатель|publisher|published by",
    "institution": "место защиты|(?:awarding|(?:degree[- ])?granting) institution|degree grantor",
    "section": "рубрика|раздел|секция|section",
    "license": "лицензия|licen[cs]e|rights",
    "description": "описание|description",
    "doi": "dois?",
    "other": r"удк|udc|ббк|edn|[ep]?-?issn|isbn|\w{2,12} id|(?:число|количество) страниц|поступил[аои](?: в редакцию)?",
}
_ANY = "|".join(f"(?P<{kind}>{words})" for kind, words in _WORDS.items())
_ALONE = re.compile(rf"(?:{_ANY}) ?:?", re.I)
# A picture may be all that parts a number from the next label. Within a line, a label has a capital.
_BEFORE_A_COLON = re.compile(rf"(?:^|(?<![^\W\d])(?=(?-i:[A-ZА-Я]|[ep]ISSN)))(?:{_ANY}) ?: ?", re.I)
_IN_ANY_CASE = re.compile(rf"(?<![^\W\d])(?:{_ANY}) ?: ?", re.I)
_BEFORE_A_NUMBER = re.compile(rf"(?:{_ANY}) (?=\d)", re.I)
_SOME_LABEL = re.compile(r"[^\W\d][\w .()-]{1,40}:")
_LONGEST = 1_000
_FEWEST_COLUMNS, _MOST_COLUMNS = 3, 20
_MOST_PARTS = 20


class Fact(NamedTuple):
    kind: str
    text: str
    at: int
    """The line that holds the value."""


def opens_with_a_label(line: Line) -> bool:
    return bool(_BEFORE_A_COLON.match(line.text) or _ALONE.fullmatch(line.text))


def facts_at(lines: Sequence[Line], at: int) -> Iterator[Fact]:
    line = lines[at]
    text = line.text[:_LONGEST]
    if alone := _ALONE.fullmatch(text):
        if _labels_the_next(lines, at):
            yield Fact(alone.lastgroup or "", lines[at + 1].text[:_LONGEST], at + 1)
    elif _SOME_LABEL.match(text):
        found = _labels_in(text)
        # Another label's value, such as an abstract, may quote one of ours.
        if found and (found[0].start() == 0 or not line.is_prose):
            for label, end in zip(found, [*(label.start() for label in found[1:]), len(text)], strict=True):
                if value := text[label.end() : end].strip(" ,;|"):
                    yield Fact(label.lastgroup or "", value, at)
    elif kind := _column_of(line):
        yield Fact(kind, text, at)
    else:
        bare = _BEFORE_A_NUMBER.match(text) or _own_element(line)
        # "Volume 4, Issue 2" is a volume line, which may as well be a link to the newest issue.
        if bare and bare.lastgroup not in ("volume", "number"):
            yield Fact(bare.lastgroup or "", text[bare.end() :].strip(), at)


def _labels_in(text: str) -> list[re.Match[str]]:
    """Lower case will do where the first label has it too, or after a comma in a row of three."""
    found = list(_IN_ANY_CASE.finditer(text))
    if found and found[0].start() == 0:
        is_a_row = len(found) > 2 and all(text[: one.start()].endswith((", ", "; ")) for one in found[1:])
        if text[0].islower() or is_a_row:
            return found
    return list(_BEFORE_A_COLON.finditer(text))


def _column_of(line: Line) -> str | None:
    """The label above a cell, in a table of two rows whose first holds labels."""
    row = line.block.parent if line.block.tag == "td" else None
    table = row and row.parent and row.parent.parent
    # A cell of many parts lays out the page, and its every line would read the row above again.
    if not row or not table or any(islice(line.block.iter(include_text=True), _MOST_PARTS, None)):
        return None
    rows = list(islice((one for part in islice(table.iter(), 3) for one in part.iter()), 3))
    if len(rows) != 2 or rows[1].mem_id != row.mem_id:
        return None
    heads, cells = (list(islice(one.iter(), _MOST_COLUMNS)) for one in rows)
    named = [_ALONE.fullmatch(clean(head.text()[:_LONGEST])) for head in heads]
    if len(heads) != len(cells) or sum(map(bool, named)) < _FEWEST_COLUMNS:
        return None
    own = (label for label, cell in zip(named, cells, strict=True) if cell.mem_id == line.block.mem_id)
    return label.lastgroup if (label := next(own, None)) else None


def _own_element(line: Line) -> re.Match[str] | None:
    """With no colon, only an element of its own tells a label from a first word."""
    first = line.runs[0]
    is_a_word = first.setting.link or line.is_prose or first.text.strip().lower() == "publication"
    return None if is_a_word else _ALONE.fullmatch(first.text.strip())


def _labels_the_next(lines: Sequence[Line], at: int) -> bool:
    """Not an entry of a menu, a column's heading, or a label whose value is blank."""
    if at + 1 == len(lines) or lines[at].is_link:
        return False
    label, value = lines[at], lines[at + 1]
    if (
        value.text.endswith(":")
        or opens_with_a_label(value)
        or 0 < value.setting.heading <= label.setting.heading
    ):
        return False
    if label.block.tag == "th" and lines[at - 1].block.tag == "th":
        return False
    return label.text.endswith(":") or (label.block.tag != "li" and value.shared_depth >= label.shared_depth)
