"""Finds what looks like an article on a page of an unknown layout, whether or not a record can be made of it.

The checks of `scrapy crawl journal` compare these entries with the records.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction import labels
from moluch_crawler.extraction.document import Document, absolute_url
from moluch_crawler.extraction.names import looks_like_a_person
from moluch_crawler.extraction.publishers.contents import entries_in
from moluch_crawler.extraction.text import HEADINGS, Line, clean, joined, read_lines, with_ancestors
from moluch_crawler.utils.text import letters

_FEWEST_WORDS, _LONGEST_TITLE, _LONGEST_LABEL, _LONGEST_NOTICE = 3, 400, 80, 3_000
_SHORTEST_SENTENCE, _LINES_OF_A_HEAD, _LINES_OF_AN_ENTRY, _FRAME_DEPTH = 60, 3, 12, 12
_ITEM_DEPTH = 3
_WORD = re.compile(r"[^\W\d_]{2,}")
_FILE = re.compile(r"\.(?:pdf|docx?|djvu?|rtf|epub)(?:$|[?#&])|[/=](?:download|pdf)\b", re.I)
_FILE_LABEL = re.compile(r"\W*(?:pdf|download|full[ -]?text|скачать|загрузить|полный текст)\b", re.I)
_ACTION = re.compile(
    rf"{_FILE_LABEL.pattern}|\W*(?:(?:read|view|see|show) (?:more|full|the|online|abstract|article|paper|pdf)"
    r"|(?:abstract|more|details|html|view|read)\W*$|click|continue reading|подробнее|читать|открыть|посмотреть"
    r"|аннотация|текст статьи|https?:|www\.|doi\b|10\.\d{4})",
    re.I,
)
_ISSUE = re.compile(
    r"(?:№|\b(?:no|nr|issue|number|vol|volume|выпуск|вып|номер|том)\b\.?) ?(?:\d|[IVX]+\b)"
    r"|^(?:(?:table of )?contents|содержание|оглавление|current issue|(?:текущий|свежий) (?:выпуск|номер))",
    re.I,
)
_PAPERWORK = re.compile(
    r"(?:full|whole|entire|complete) (?:issue|volume|journal)|(?:front|back) (?:matter|cover)|table of contents"
    r"|^cover\b|title page|editorial (?:board|team|policy)|editor.in.chief|(?:managing|guest|associate) editor"
    r"|call for papers|(?:for|to) (?:authors|contributors|reviewers)\W*$|author guidelines|copyright (?:form|transfer)"
    r"|(?:article|paper|manuscript) template|(?:licen[sc]e|publishing) agreement|publication ethics|all rights|©"
    r"|^about (?:the |this )?(?:journal|authors?|publisher|university|society)"
    r"|(?:весь|полный|целый) (?:выпуск|номер)|(?:выпуск|номер)а? (?:целиком|полностью|журнала)|титульн\w+ лист|^обложка"
    r"|выходные данные|редакционн\w+ (?:коллегия|совет)|главный редактор|для авторов|об авторах|информационное письмо"
    r"|(?:правила|образец|требования к) оформлени|шаблон статьи|лицензионный договор\W*$|договор.оферт",
    re.I,
)
_ISSUE_IN_A_PATH = re.compile(r"(?<![a-z])(?:(?:current)?issue|vol(?:ume)?[-_.]?\d|vypusk|nomer)", re.I)
_NO_TITLE = re.compile(r"(?:back|return|go) to\b|(?:назад|вернуться|перейти)\b|\S+$", re.I)
_DEGREE = re.compile(r"\b(?:Ph\.? ?D|D\.? ?Sc|Dr|Prof)\b|\b[дк]\. ?[а-я.-]{1,9}\. ?н\.")
_POST = re.compile(
    r"universit|institut|college|department|laborator|professor|ph\.? ?d|университет|институт|академи|кафедр"
    r"|профессор|доцент|доктор|кандидат|редактор|editor",
    re.I,
)
_NEWS = re.compile(
    r"\W*(?:\w+: |(?:latest|our|all|наши|последние|все) )?"
    r"(?:news|announcements?|events|blog|novosti|новост[иь]|объявлени[яе]|анонсы?|события)(?: журнала)?\W*",
    re.I,
)
_INITIALS = re.compile(
    r"\b[A-ZА-ЯЁ]\. ?(?:[A-ZА-ЯЁ]\. ?)?[A-ZА-ЯЁ][^\W\d_]{2}|[A-ZА-ЯЁ][^\W\d_]{2,30},? [A-ZА-ЯЁ]\.(?!\w\w)"
)
_BETWEEN_NAMES = re.compile(r"[,;:(/|&*\d]|\s(?:and|и|[-–—])\s|\b[Bb]y\s")
_SCHOLARLY = re.compile(r"(?:УДК|UDC|DOI)\b", re.I)
_REFERENCES = re.compile(r"(?:references|bibliography|works cited|(?:список )?литератур[аы])\W*", re.I)
_FRAME = re.compile(
    r"(?:^|[\s_-])(?:side-?bar|navbar|menu|breadcrumbs?)(?:$|\s)|(?:^|\s)(?:site-)?footer(?:$|\s)"
)
_RANGE = re.compile(
    r"(?<![\d.])(?<!\. )(\d{1,6}) ?(?:[-–—]|to|по) ?(\d{1,6}) "
    r"(?:of|из|з|de|von|sur|di|z|dari) (\d{1,6})(?!\d|[.,]\d| \d)",
    re.I,
)


@dataclass(slots=True)
class Entry:
    """A title on a listing, with the links that stand beside it."""

    title: str
    markup: str
    """This is the same for the entries of one list."""
    urls: list[str] = field(default_factory=list)
    is_link: bool = False
    has_file: bool = False
    is_signed: bool = False
    """Whether a person's name stands beside the title."""


class Range(NamedTuple):
    """What a pager says of its page, as in "1-25 of 27"."""

    first: int
    last: int
    total: int


class _Link(NamedTuple):
    text: str
    url: str

    @property
    def is_file(self) -> bool:
        return bool(_FILE.search(self.url) or _FILE_LABEL.match(self.text))


class Contents:
    """Reads a page that is not an article's own as a listing."""

    def __init__(self, document: Document) -> None:
        self._document, tree = document, document.tree
        self._all_lines = list(read_lines(tree.body)) if tree.body else []
        nodes = [*tree.css("h1"), *tree.css("head title"), *tree.css("h2")[:2]]
        self.headings = [clean(node.text())[:_LONGEST_TITLE] for node in nodes]
        self.names_an_issue = any(map(_ISSUE.search, self.headings)) or bool(
            _ISSUE_IN_A_PATH.search(document.url.split("/", 3)[-1])
        )

    @cached_property
    def _lines(self) -> list[Line]:
        return [line for line in self._all_lines if not _is_in_the_frame(line)]

    @property
    def range(self) -> Range | None:
        """The part of a longer list that the page says it shows."""
        short = (line.text for line in self._all_lines if len(line.text) < _LONGEST_LABEL)
        stated = (Range(*map(int, found.groups())) for found in map(_RANGE.search, short) if found)
        return next((each for each in stated if 0 < each.first <= each.last <= each.total), None)

    @property
    def is_news(self) -> bool:
        """Whether the page's heading, its category or its folder is the news."""
        tree = self._document.tree
        names = [node.text() for node in tree.css("h1, a[rel~=category]")]
        names += self._document.url.partition("?")[0].split("/")[3:]
        return any(_NEWS.fullmatch(clean(name)) for name in names)

    @property
    def is_notice(self) -> bool:
        """Whether the page has a text of its own that is news or short, with none of the parts of an article."""
        texts = [line.text for line in self._lines if not line.mostly_links]
        if any(
            each.match(text)
            for text in texts
            for each in (labels.ABSTRACT, labels.KEYWORDS, _SCHOLARLY, _REFERENCES)
        ):
            return False
        if self.is_news:
            return True
        # A file before the heading belongs to a menu.
        start = next((at for at, line in enumerate(self._lines) if line.block.tag == "h1"), 0)
        has_file = any(link.is_file for line in self._lines[start:] for link in self._links(line))
        lengths = list(map(len, texts))
        return (
            not has_file and max(lengths, default=0) >= _SHORTEST_SENTENCE and sum(lengths) < _LONGEST_NOTICE
        )

    def entries(self) -> list[Entry]:
        """Return the titles that are links or have a link beside them, and on an issue's page those with a byline."""
        if any(len(each) < _LONGEST_LABEL and _PAPERWORK.match(each) for each in self._own_headings()):
            return []
        linked = list(self._linked_entries())
        found = [*linked, *self._unlinked_entries(linked)]
        return [each for each in found if not _PAPERWORK.search(each.title)]

    def _own_headings(self) -> list[str]:
        """Return the headings that say what the page is for. A table of contents is paperwork only as an entry."""
        tree = self._document.tree
        texts = (
            clean(node.text()) for node in [*tree.css("head title"), *(tree.css("h1") or tree.css("h2")[:1])]
        )
        return [text for text in texts if not _ISSUE.search(text)]

    def _linked_entries(self) -> Iterator[Entry]:
        lines, entry = self._lines, None
        # One list of references is that of an article which gave no record. Several belong to the entries.
        ends = [at for at, line in enumerate(lines) if _REFERENCES.fullmatch(line.text)]
        lines = lines[: ends[0]] if len(ends) == 1 and not self.names_an_issue else lines
        since = 0
        """The first line after those of the last entry's links."""
        for at, line in enumerate(lines):
            for link in self._links(line):
                if entry and link.url in entry.urls:
                    continue
                if _is_title(link.text):
                    entry = Entry(
                        link.text,
                        _markup_of(line.block),
                        is_link=True,
                        is_signed=self._is_signed(at, link.text),
                    )
                    yield entry
                elif not (link.is_file or _ACTION.match(link.text)):
                    continue
                elif (own := self._title_among(since, at, entry)) is not None:
                    title = _unlinked_text(lines[own])
                    entry = Entry(title, _markup_of(lines[own].block), is_signed=self._is_signed(own, title))
                    yield entry
                if entry:
                    entry.urls.append(link.url)
                    entry.has_file |= link.is_file
                    since = at + 1

    def _title_among(self, since: int, at: int, last: Entry | None) -> int | None:
        """Return the line of the title that a link such as "PDF" belongs to, or None if that is the last entry's."""
        lines = self._lines
        titles = [
            each
            for each in range(since, at + 1)
            if _is_title(text := _unlinked_text(lines[each]))
            and not (labels.ABSTRACT.match(text) or labels.KEYWORDS.match(text) or _SCHOLARLY.match(text))
            and not _is_only_names(text)
        ]
        if last and not last.has_file and at - since < _LINES_OF_AN_ENTRY:
            # The lines between a title and its first file are its authors and its abstract, unless they begin an entry.
            titles = [
                each
                for each in titles
                if lines[each].block.tag in HEADINGS
                or _item_of(lines[each]) not in (None, _item_of(lines[since - 1]))
                or (not last.is_signed and self._is_signed(each, ""))
            ]
        signed = (each for each in titles if self._is_signed(each, ""))
        headings = (each for each in reversed(titles) if lines[each].block.tag in HEADINGS)
        return next(headings, next(signed, titles[-1] if titles else None))

    def _unlinked_entries(self, linked: Sequence[Entry]) -> Iterator[Entry]:
        body = self._document.tree.body
        if not (body and self.names_an_issue):
            return
        cut = [each for each in entries_in(body, self.headings) if _is_title(each.title.text)]
        # On a list of people, a post or an institution stands beside each name.
        if 2 * sum(bool(_POST.search(each.title.text)) for each in cut) >= len(cut):
            return
        taken = " ".join(letters(each.title) for each in linked)
        for each in cut:
            has_link = any(piece.hrefs and not piece.names for piece in (each.title, *each.rest))
            if not (has_link or _POST.search(each.title.text)) and letters(each.title.text) not in taken:
                yield Entry(each.title.text, _markup_of(each.title.node), is_signed=True)

    def _is_signed(self, at: int, title: str) -> bool:
        """Return whether a name stands in the title's line, just before it, or in the lines after it."""
        if _INITIALS.search(title):
            return True
        for near in range(max(0, at - 1), min(at + _LINES_OF_A_HEAD, len(self._lines))):
            line = self._lines[near]
            is_other_title = any(_is_title(each.text) and each.text != title for each in self._links(line))
            if near > at and is_other_title:
                break
            parts = [] if is_other_title or (line.is_prose and near != at + 1) else line.parts()
            # The capitals of a menu's links make them look like names.
            has_a_name = _INITIALS.search if line.is_link else _has_a_name
            if any(has_a_name(part) for part in parts if part not in title):
                return True
        return False

    def _links(self, line: Line) -> Iterator[_Link]:
        for href, runs in groupby((run for run in line.runs if run.text), lambda run: run.href):
            if href and not href.startswith("#") and (url := absolute_url(self._document, href)):
                yield _Link(joined(list(runs)), url.partition("#")[0])


def _is_in_the_frame(line: Line) -> bool:
    """Return whether the line is in a menu, a sidebar or a footer."""
    for node in with_ancestors(line.block, _FRAME_DEPTH):
        if node.tag in ("body", "main", "article"):
            break
        if node.tag in ("nav", "aside", "footer") or _FRAME.search(
            f"{node.id or ''} {node.attrs.sget('class')}"
        ):
            return True
    return False


def _item_of(line: Line) -> int | None:
    """Return what identifies the outermost list item that the line is in."""
    items = [node.mem_id for node in with_ancestors(line.block, _ITEM_DEPTH) if node.tag in ("li", "article")]
    return items[-1] if items else None


def _markup_of(block: LexborNode) -> str:
    classes = block.attrs.sget("class").split()[:1]
    return " ".join([*(node.tag or "" for node in with_ancestors(block, 3)), *classes])


def _unlinked_text(line: Line) -> str:
    return joined([run for run in line.runs if not run.href])


def _is_title(text: str) -> bool:
    if len(text) > _LONGEST_TITLE or len(_WORD.findall(text)) < _FEWEST_WORDS or _ACTION.match(text):
        return False
    is_label = len(text) < _LONGEST_LABEL and (_ISSUE.search(text) or _DEGREE.search(text))
    # A volume alone may be that of a book under review.
    return not (is_label or _NO_TITLE.match(text) or len(_ISSUE.findall(text)) > 1)


def _has_a_name(text: str) -> bool:
    start = text[:_LONGEST_LABEL]
    first = next(filter(None, map(str.strip, _BETWEEN_NAMES.split(start))), "")
    return bool(_INITIALS.search(start)) or (" " in first and looks_like_a_person(first))


def _is_only_names(text: str) -> bool:
    names = [each for each in map(str.strip, _BETWEEN_NAMES.split(text)) if each]
    return (len(names) > 1 or "." in text) and all(map(looks_like_a_person, names))
