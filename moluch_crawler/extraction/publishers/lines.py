"""This module interprets the visible lines of a publisher's page: their roles, labelled values and bylines."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction import labels
from moluch_crawler.extraction.labels import type_named
from moluch_crawler.extraction.names import (
    POSITION,
    final_name,
    has_patronymic,
    is_organisation,
    looks_like_a_person,
    names_among_degrees,
    split_byline,
    without_separators,
)
from moluch_crawler.extraction.text import (
    BLOCK_TAGS,
    HEADINGS,
    Edge,
    Layout,
    Line,
    Markup,
    Run,
    clean,
    with_ancestors,
)
from moluch_crawler.utils.text import letters

_INLINE_WITH_BOUNDARY = frozenset({"a", "span", "b", "strong", "button", "label"})
_UNSEEN = frozenset({"nav", "dialog"})
_CONTROLS = frozenset({"input", "select", "textarea"})
_ROLES = {
    "unseen": "sr-only|visually-?hidden|screen-?reader|mathjax_preview|assistive|reflinks|form-text"
    r"|(?<!\S)modal(?!\S)|(?:word|tag)[-_]?cloud",
    "name": "given-?name|surname|family-?name|(?:first|last)-?name",
    "aside": "related|recommend|similar|cookie|comments|cited-?by|graphical|highlights|teaser"
    "|(?<![a-z])footer",
    "affiliation": r"affil|institution|(?<![a-z])aff\b|author[-_]*(?:bio|ref)",
    "keywords": "keyword|kwd",
    "abstract": "abstract",
    "references": "references|ref-?list|reference-list|bibliograph(?!ic)",
    "authors": "author(?!i[sz])|byline|contrib(?!ution|[-_]?title)|creator",
    "body": "article[-_]*body|full-?text[-_]*(?:view|body)",
}
_ROLE_PATTERNS = [(role, re.compile(pattern)) for role, pattern in _ROLES.items()]
_WHOLE_PAGE = frozenset({"body", "main", "article", "form"})
_ROLE_OF_ELEMENT = {"footer": "aside", "figure": "figure"}
_LONGEST_KIND = 40
_SET_APART = re.compile(r"(?<![a-z])(?:date|chip|page-?range)(?![a-z])")
_BADGE = re.compile(r"(?<!\S)(?:label|badge|views|counter)(?!\S)")


def by_roles(body: LexborNode) -> Layout:
    """Make a layout that gives each line a role, such as "abstract", from the class names around it."""
    # The classes of the elements around the main heading describe the page, not a part of it.
    wrappers = {node.mem_id for heading in body.css("h1")[:2] for node in with_ancestors(heading)}

    def enter(
        node: LexborNode, tag: str, outer: Markup, _: LexborNode, runs: list[Run]
    ) -> tuple[Edge, Markup] | None:
        if tag in _UNSEEN or (tag == "button" and outer.role != "authors" and not outer.heading):
            return None
        attributes = node.attributes
        if tag == "label" and ("for" in attributes or any(child.tag in _CONTROLS for child in node.iter())):
            return None
        names = " ".join([attributes.get(key) or "" for key in ("class", "id", "itemprop", "rel")])
        role = _ROLE_OF_ELEMENT.get(tag) or _role(names[:300])
        if outer.heading and runs and _is_a_badge(node, names):
            return None
        if (tag in _WHOLE_PAGE and role != "body") or (role and node.mem_id in wrappers):
            role = ""
        if role in ("unseen", "name"):
            return ("space", outer) if role == "name" else None
        inner = outer
        if role and outer.role != "references" and (outer.role != "aside" or role == "body"):
            inner = inner._replace(role=role)
        if tag in HEADINGS:
            inner = inner._replace(heading=int(tag[1]))
        elif tag == "a" and "href" in attributes:
            inner = inner._replace(link=node)
            if runs and _touches_another_link(node):
                runs.append(Run(" ", node, outer))
        elif tag == "li" and not outer.item:
            inner = inner._replace(item=node.mem_id)
        elif tag == "sup":
            inner = inner._replace(raised=True)
        if runs and tag in ("span", "time") and (tag == "time" or _SET_APART.search(names)):
            runs.append(Run(" ", node, outer))
        if tag in _INLINE_WITH_BOUNDARY:
            return "boundary", inner
        return "block" if tag in BLOCK_TAGS or tag == "hr" else "break" if tag == "br" else "none", inner

    return enter


def _is_a_badge(node: LexborNode, names: str) -> bool:
    is_a_kind = node.tag == "small" and len(text := node.text()) < _LONGEST_KIND and type_named(text.strip())
    return bool(is_a_kind or _BADGE.search(names))


def _touches_another_link(link: LexborNode) -> bool:
    """Return whether the link directly follows another, so that only the style sheet separates them."""
    return link.prev is not None and link.prev.tag == "a" and link.text(deep=False)[:1].isupper()


@lru_cache(maxsize=4096)
def _role(names: str) -> str:
    # "has-abstract" and "with-related" describe a wrapper's contents, not the wrapper.
    names = re.sub(r"(?<![a-z])(?:has|with|no)[-_]\S+", "", names.lower())
    return next((role for role, pattern in _ROLE_PATTERNS if pattern.search(names)), "")


# Labelled values.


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
# Only an image may separate a number from the next label. Inside a line, a label starts with a capital.
_BEFORE_A_COLON = re.compile(rf"(?:^|(?<![^\W\d])(?=(?-i:[A-ZА-Я]|[ep]ISSN)))(?:{_ANY}) ?: ?", re.I)
_IN_ANY_CASE = re.compile(rf"(?<![^\W\d])(?:{_ANY}) ?: ?", re.I)
_BEFORE_A_NUMBER = re.compile(rf"(?:{_ANY}) (?=\d)", re.I)
_SOME_LABEL = re.compile(r"[^\W\d][\w .()-]{1,40}:")
_LONGEST = 1_000
_FEWEST_COLUMNS, _MOST_COLUMNS = 3, 20
_MOST_PARTS = 20


class LabelledValue(NamedTuple):
    """This is a value that the page shows under a label, as in «Год: 2019»."""

    kind: str
    text: str
    at: int
    """This is the index of the line that holds the value."""


def opens_with_a_label(line: Line) -> bool:
    """Return whether the line starts with one of the known labels, such as «Год:»."""
    return bool(_BEFORE_A_COLON.match(line.text) or _ALONE.fullmatch(line.text))


def labelled_values_at(lines: Sequence[Line], at: int) -> Iterator[LabelledValue]:
    """Yield the labelled values of one line. A value may follow its label in the line, or be in the next cell."""
    line = lines[at]
    text = line.text[:_LONGEST]
    if alone := _ALONE.fullmatch(text):
        if _labels_the_next(lines, at):
            yield LabelledValue(alone.lastgroup or "", lines[at + 1].text[:_LONGEST], at + 1)
    elif _SOME_LABEL.match(text):
        found = _labels_in(text)
        # Another label's value, such as an abstract, may contain one of these labels.
        if found and (found[0].start() == 0 or not line.is_prose):
            for label, end in zip(found, [*(label.start() for label in found[1:]), len(text)], strict=True):
                if value := text[label.end() : end].strip(" ,;|"):
                    yield LabelledValue(label.lastgroup or "", value, at)
    elif kind := _column_of(line):
        yield LabelledValue(kind, text, at)
    else:
        bare = _BEFORE_A_NUMBER.match(text) or _own_element(line)
        # "Volume 4, Issue 2" is a volume line, which may as well be a link to the newest issue.
        if bare and bare.lastgroup not in ("volume", "number"):
            yield LabelledValue(bare.lastgroup or "", text[bare.end() :].strip(), at)


def _labels_in(text: str) -> list[re.Match[str]]:
    """Find the labels in a line.

    A label needs a capital, unless the first label is in lower case too, or three or more follow commas.
    """
    found = list(_IN_ANY_CASE.finditer(text))
    if found and found[0].start() == 0:
        is_a_row = len(found) > 2 and all(text[: one.start()].endswith((", ", "; ")) for one in found[1:])
        if text[0].islower() or is_a_row:
            return found
    return list(_BEFORE_A_COLON.finditer(text))


def _column_of(line: Line) -> str | None:
    """Return the kind of the label above a cell, in a table of two rows whose first row holds labels."""
    row = line.block.parent if line.block.tag == "td" else None
    table = row and row.parent and row.parent.parent
    # A cell with many children is page layout, and each of its lines would scan the row above again.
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
    """Match a label with no colon, which must be an element of its own to differ from a first word."""
    first = line.runs[0]
    is_a_word = first.markup.link or line.is_prose or first.text.strip().lower() == "publication"
    return None if is_a_word else _ALONE.fullmatch(first.text.strip())


def _labels_the_next(lines: Sequence[Line], at: int) -> bool:
    """Return whether a lone label applies to the next line.

    It does not if it is a menu entry or a column heading, or if its value is blank.
    """
    if at + 1 == len(lines) or lines[at].is_link:
        return False
    label, value = lines[at], lines[at + 1]
    if (
        value.text.endswith(":")
        or opens_with_a_label(value)
        or 0 < value.markup.heading <= label.markup.heading
    ):
        return False
    if label.block.tag == "th" and lines[at - 1].block.tag == "th":
        return False
    return label.text.endswith(":") or (label.block.tag != "li" and value.shared_depth >= label.shared_depth)


# Bylines.


_LABEL = re.compile(
    rf"by\b:?|(?:{labels.AUTHOR_WORDS}|соискатель|диссертант|autor(?:es)?|auteurs?) ?(?::|$)", re.I
)
_COPYRIGHT = re.compile(r"^© ?(?:\d{4}(?: ?г\.)?,? )?")
_OTHER_ROLE = re.compile(r"\(?научн\w+ (?:руковод|консульт)|редактор|рецензент|перевод|под ред", re.I)
_LONGEST_BYLINE = 20_000


def is_marked(line: Line) -> bool:
    """Return whether a class name or a label says that the line lists authors."""
    return line.markup.role == "authors" or bool(_LABEL.match(line.text))


def is_byline(line: Line) -> bool:
    """Return whether the line is surely a byline. Two capitalised words alone are not enough for that."""
    return is_marked(line) or any(map(has_patronymic, names_in(line)))


def byline_names(lines: list[Line]) -> list[str]:
    """Return the authors in the lines of a byline.

    A list item names one author, at its start. A postal address runs on until an e-mail address or a gap.
    """
    names: list[str] = []
    in_address = False
    last: Line | None = None
    for line in lines:
        if names and not without_separators(line.text):
            continue
        if last and line.markup.heading not in (0, last.markup.heading):
            break
        if last and last.markup.item and line.markup.item == last.markup.item:
            continue
        if names and _OTHER_ROLE.match(line.text):
            if len(names) > 1 and _calls_the_last_a_supervisor(line):
                names.pop()
            break
        found = names_in(line)
        if found and last and bool(line.markup.item) != bool(last.markup.item):
            break
        if found and (not (in_address and line.continues) or all(map(has_patronymic, found))):
            names += found
            last = line
            in_address = is_organisation(line.text)
        elif "@" in line.text or "[at]" in line.text:
            in_address = False
        elif _is_address(line):
            in_address = True
        elif names and not is_marked(line):
            break
    return names


def supervisors_among(lines: list[Line]) -> list[str]:
    """Return the names that the line below them calls a supervisor."""
    called = (line for line, below in pairwise(lines) if _calls_the_last_a_supervisor(below))
    return [name for line in called for name in names_in(line)[-1:]]


def _calls_the_last_a_supervisor(line: Line) -> bool:
    return line.text.startswith("научный руководитель,") and not _names_someone(line)


def _names_someone(line: Line) -> bool:
    return any(
        has_patronymic(name)
        for part in line.text.split(", ")
        if (name := final_name(part)) and not is_organisation(part)
    )


def _is_address(line: Line) -> bool:
    is_about_a_person = (
        is_organisation(line.text) or POSITION.search(line.text) or "orcid" in line.text.lower()
    )
    return bool(is_about_a_person) or line.continues or line.markup.role == "affiliation"


def names_in(line: Line) -> list[str]:
    """Return the names with which a line starts."""
    if line.markup.role in ("affiliation", "aside", "references") or line.text.endswith(":"):
        return []
    if opens_with_a_label(line) and not _LABEL.match(line.text):
        return []
    parts = line.parts(superscripts=False) if len(line.text) < _LONGEST_BYLINE else []
    if parts and (label := _LABEL.match(parts[0]) or _COPYRIGHT.match(parts[0])):
        parts[0] = parts[0][label.end() :]
    parts = list(map(without_separators, parts))
    apart = [name for part in parts if len(letters(part)) > 1 for name in split_byline(part)]
    if line.markup.role == "authors" and not is_organisation(line.text):
        # Between the names stand marks and buttons, such as "Corresponding author".
        apart = [name for name in apart if looks_like_a_person(name)]
    together = split_byline(" ".join(parts))
    names = list(takewhile(looks_like_a_person, apart))
    whole = list(takewhile(looks_like_a_person, together))
    # A word processor's markup may separate a surname from its initials.
    names = whole if not names or (len(whole) > len(names) and all(map(has_patronymic, whole))) else names
    first, _, rest = " ".join(parts).partition(", ")
    if (
        not names
        and looks_like_a_person(first)
        and " " in rest.partition(",")[0]
        and not re.search(r"\d|\.$", rest)
    ):
        names = [first]  # The rest is a workplace with no word such as "university".
    return max(names, names_among_degrees(" , ".join(parts)), key=len)
