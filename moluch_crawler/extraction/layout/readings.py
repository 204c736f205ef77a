"""Splits a line into pieces, such as the authors, the title and the pages, by its text and its styles.

A line alone often cannot tell names from a title, as in "Pine Growth Rates". Such a reading is only a guess here,
and `Template` settles it by the other lines in the same slot.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, islice, pairwise, permutations

from moluch_crawler.extraction import labels
from moluch_crawler.extraction.identifiers import doi_in
from moluch_crawler.extraction.layout import words
from moluch_crawler.extraction.layout.bylines import (
    BY,
    LONGEST_BYLINE,
    SEPARATORS,
    WORD,
    is_affiliation,
    names_in,
)
from moluch_crawler.extraction.layout.lines import ICON, SlottedLine, Span
from moluch_crawler.extraction.layout.pieces import (
    LONGEST_TITLE,
    NAMES_FIRST,
    NAMES_LAST,
    ONLY_NAMES,
    Form,
    Kind,
    Piece,
    Reading,
)
from moluch_crawler.extraction.layout.splits import Choice, Run, as_names, as_split, best_of
from moluch_crawler.extraction.names import (
    has_patronymic,
    leading_names,
    looks_like_a_person,
    same_person,
)
from moluch_crawler.extraction.text import clean

_MOST_LOWER_CASE_WORDS = 55
_LONGEST_DETAILS, _SHORTEST_PROSE, _END_OF_A_LINE, _MOST_CUTS = 160, 120, 150, 40

_LABELS = {
    Kind.ABSTRACT: f"{labels.ABSTRACT_WORDS}|{labels.SUMMARY.words}",
    Kind.KEYWORDS: labels.KEYWORDS.words,
    Kind.NAMES: rf"{labels.AUTHOR_WORDS}|автори|autor(?:es|en|\(es\))?|(?:author|researcher)/?s|muallif\w*|penulis",
    Kind.TEXT: r"(?:paper |article )?title(?: of (?:the )?paper)?|название(?: статьи)?|заглавие|назва|judul",
    Kind.PAGES: r"pages?(?: no)?|страницы|стр|hal(?:aman)?",
    Kind.SOURCE: r"(?:how to )?cite(?: this(?: \w+)?| as)?|citation|для цитирования|ссылка для цитирования",
    Kind.OTHER: rf"{labels.AFFILIATION_WORDS}|{labels.SUPERVISOR_WORDS}|e-?mail|views?|downloads?|просмотр\w+"
    r"|(?:faculty )?(?:advis[eo]r|mentor|supervisor|editor|chair|moderator)s?|(?:edited|translated|posted) by"
    r"|председатель|(?:председатель|руководитель) секции|руководитель|модератор|секретарь"
    r"|редактор\w?|под редакцией|photo(?:graph)?s?|фото"
    r"|category|tags?|рубрика|раздел|country|subjects?|msc|jel|edn|грнти|ббк",
}
_LABEL = re.compile(
    "(?:{})(?: ?(?:[:：]|\\.?$|[.—–](?= ?\\w))) ?".format(
        "|".join(f"(?P<{kind.name}>{each})" for kind, each in _LABELS.items())
    ),
    re.I,
)
_BEFORE_A_LABEL = re.compile(r"(?<=[.;|!?] )(?=[^\W\d_][^:.]{3,30}:)")
_BULLETED_NOTE = re.compile(r"(?:^|(?<= [·•|] ))[^·•|]{0,40}?\d[\d ][^·•|]{0,30}(?= [·•|] |$)")
_HEADS = (
    (Kind.TIME, re.compile(rf"{words.TIME.pattern}(?![\d.])", re.I)),
    (Kind.DATE, re.compile(rf"{words.DATE.pattern}(?: г\.)?", re.I)),
    (
        Kind.PAGES,
        re.compile(rf"(?i:{words.PAGES_LABEL})?(?!(?:1[89]|20)\d\d){words.RANGE}\b[.)]?(?! ?[a-zа-я])"),
    ),
    (Kind.NUMBER, re.compile(r"(?:\[\d{1,3}\]|[#A-Z]?\d{1,3}(?:\.\d{1,2})?[.)]|\d{1,4}$)(?!\d)")),
    (
        Kind.NUMBER,
        re.compile(r"(?:Article|Paper|Статья)(?: ID)?:? [A-Z]{0,9}-?\d[\w.-]*(?::|$)"),
    ),
    (Kind.SOURCE, re.compile(r"\((?:19|20)\d\d[a-z]?\)\.(?= .)")),
    (Kind.OTHER, re.compile(r"© ?\d{4} г\.|\d+ (?:min(?:ute)?s?(?: read)?|мин\w*\.?|words|views)$")),
    (Kind.UDC, re.compile(r"(?:УДК|UDC|UDK)(?![^\W\d])[ :.]*(?:[\d(\[][^\s]*[ ;,+]*)*")),
)
_TAILS = (
    (
        Kind.OTHER,
        re.compile(
            r"(?:[(\[][^()\[\]]{0,12})?\b\d[\d.,]* ?[kmкм]i?[bб]\w{0,3}[)\]]?\.?$|(?<=[\w.])[*†]+$|\[\d+\]\.?$",
            re.I,
        ),
    ),
    (Kind.LINK, re.compile(r"[(\[](?:pdf|html|full text)[)\]]\.?$", re.I)),
    (Kind.LINK, re.compile(r"\barXiv: ?[\w./-]+\d(?: \[[\w.-]+\])?\.?$")),
    (Kind.DOI, re.compile(r"(?:\bdoi\W{0,3})?(?:(?:https?://)?(?:dx\.)?doi\.org/)?\b10\.\d{4,9}/\S+$", re.I)),
    (
        Kind.PAGES,
        re.compile(rf"[(\[]?{words.PAGES_LABEL}{words.RANGE}[)\]]?\.?(?: \([^()\d]{{3,25}}\))?$", re.I),
    ),
    (Kind.PAGES, re.compile(rf"\b{words.RANGE}[- ](?:bet(?:lar)?|бб?\.)$")),
    (
        Kind.PAGES,
        re.compile(r"(?:[.…_] ?){3,}\d{1,4}(?: ?[-–—] ?\d{1,4})?$|…+ ?\d{1,4}(?: ?[-–—] ?\d{1,4})?$"),
    ),
    (Kind.PAGES, re.compile(r"[(\[]?(?<![^\W\d])(?:pp?|[СCс]|[Сс]тр|[Pp]age|S)[. ] ?\d{1,3}[)\]]?\.?$")),
    (
        Kind.PAGES,
        re.compile(
            rf"(?:[(\[]|(?<=[^\d\s][.,|] )|(?<=[.,][”\"»] ))(?!(?:1[4-9]|20)\d\d){words.RANGE}[)\]]?\.?$"
        ),
    ),
)
_BEFORE_THE_SOURCE = re.compile(
    r"(?<=[.,] )[Ii]n: |(?<=[”\"»][.,] )|(?<=[.,][”\"] )|(?<=[^\W\d]{2}[.?)] )(?=[^\Wa-zа-я])"
)
_OPEN_QUOTE = re.compile(r"[“«][^“”«»]*$")
_BARE_VOLUME = re.compile(r"\d ?\(\d|[^\W\d]{3}\.?, \d{1,3}\W*$")
_YEAR_AFTER_NAMES = re.compile(r"(?:\(|(?<=\. ))((?:19|20)\d\d)[a-z]?(?:\)[.,:]?|\.(?= \D)) ?")
_MAY_END_A_SIDE = re.compile(
    r"[.,:;?!)\]”\"»’—–|-] |(?<=\. )[^\W\d_][\w'’-]+ |(?:вич|вна) | (?=[(«“\"‘]|by |[A-ZА-Я]\.)"
)
_PAGES_AT_THE_END = re.compile(rf"{words.PAGES_LABEL}{words.RANGE}\W*$", re.I)
_CREDIT = re.compile(r"(?!review|author|submitt|present|contribut)(?:\w+ed and )?\w+ed by ", re.I)
_UNFINISHED = re.compile(r"\([^()]{0,60}$|\b(?:Dr|Prof|Md|Ma|hab|Vol|No)\.$", re.I)
_TO_A_FILE = re.compile(rf"\W*(?:{ICON}|pdf)\W*", re.I)
_MIDDLE_INITIAL = re.compile(r"[a-z] [A-Z]\. [A-Z][\w'’-]+(?:[,:;]| and )")
_WITH_AN_ARROW = re.compile(r"\w+(?: \w+)? ?[»›→>]+")
_YEAR_IN_A_PHRASE = re.compile(r"\w+(?: \w+)* [a-zа-я]+(?: \w+)* \d{4}\.?")
_ASIDE = re.compile(r"\([^()]{4,}\)")
_EDITORS = re.compile(
    r"(?:edited|translated|compiled) by |(?:herausgegeben|hrsg\.) von |под (?:\w+ )?ред", re.I
)
_BEFORE_THE_EDITORS = re.compile(rf" / (?={_EDITORS.pattern})", re.I)
_END_OF_THE_CREDITS = re.compile(r" ;|\.? [—–-] ")
_CODE_OF_A_PAPER = re.compile(r"[A-Z]{1,8}-?\d{1,3}")
_VANCOUVER_NAME = re.compile(r"[A-Z][a-z][\w'’-]* [A-Z]{1,3}|[А-Я][а-яё-]+ [А-Я]{2}")
_LOWER_CASE_WORD = re.compile(r" [a-zа-яё]{2}")
_SENTENCE_END = re.compile(r"[a-zа-я)]{3}[.!?](?: [^\Wa-zа-я]|$)")


@lru_cache(maxsize=1024)
def read_line(line: SlottedLine) -> Reading:
    """Split a line into its pieces. Menus repeat on each page, so the result is shared and must not be changed."""
    pieces = read_as(line, None)
    return Reading(
        pieces, read_as(line, (Kind.TEXT,)) if any(each.names for each in pieces) else pieces, line
    )


def read_as(line: SlottedLine, form: Form | None, usual_cut: str = "") -> list[Piece]:
    """Split a line into its pieces, in the given form and at the given kind of cut if it can have those."""
    if pieces := LineReader(line, form, usual_cut).pieces():
        pieces[-1].mark = line.text.rstrip()[-1] if line.text.rstrip().endswith((":", ",")) else ""
        pieces[0].closeness = line.closeness - 0.3 * (pieces[0].kind is Kind.NUMBER and len(pieces) > 1)
    return pieces


def _may_be_a_workplace(text: str) -> bool:
    return is_affiliation(text) or (
        len(text.split()) < 5
        and bool(re.search(r"\b[A-Z]{2,5}\b|Labs?\b|Research\b", text))
        and not text.isupper()
    )


def _is_a_source(text: str) -> bool:
    """Return whether the text starts with a sentence that names a journal, a volume or proceedings."""
    first = re.split(r"(?<=\w{5})\. ", text, maxsplit=1)[0]
    return bool(
        _BARE_VOLUME.search(first) or words.issue_in(first).has_numbering or words.SCHOLARLY.search(first)
    )


def _may_be_a_cited_title(piece: Piece) -> bool:
    if piece.kind is not Kind.TEXT or _VANCOUVER_NAME.fullmatch(piece.text.rstrip(".")):
        return False
    return bool(piece.url) or len(WORD.findall(piece.text.partition("(")[0])) > 1


class LineReader:
    """Splits one line. Its methods take a part of the line as the offsets `start` and `end`."""

    def __init__(self, line: SlottedLine, form: Form | None, usual_cut: str = "") -> None:
        self._usual_cut = usual_cut
        self._line, self._text, self._form = line, line.text, form

    def pieces(self) -> list[Piece]:
        text, spans = self._text, self._line.spans
        starts = {found.end() for found in _BEFORE_A_LABEL.finditer(text)} | {span.start for span in spans}
        cuts = [at for at in sorted(starts) if at and (label := _LABEL.match(text, at)) and ":" in label[0]]
        del cuts[_MOST_CUTS:]
        if not words.issue_in(text).has_numbering:
            cuts += [at for found in islice(_BULLETED_NOTE.finditer(text), _MOST_CUTS) for at in found.span()]
        cuts += [found.end() for found in islice(_BEFORE_THE_EDITORS.finditer(text), 1)]
        # A link to the file ends an entry's text, though a remark or the next entry may follow on the same line.
        links = (span for span in spans[1:_MOST_CUTS] if span.url)
        cuts += [span.end for span in links if _TO_A_FILE.fullmatch(text, span.start, span.end)]
        # The markup may say where the authors end.
        cuts += [span.end for span in spans if "author" in span.style.split()][-1:]
        return [
            piece
            for start, end in pairwise(sorted({0, *cuts, len(text)}))
            for piece in self._part(start, end)
        ]

    def _part(self, start: int, end: int) -> Iterator[Piece]:
        """Yield the pieces of a part that has at most one label."""
        start, end = self._trimmed(start, end)
        heads: list[Piece] = []
        tails: list[Piece] = []
        while (
            start < end
            and len(heads) < _MOST_CUTS
            and (found := self._link_at(start, end, 0) or self._head(start, end))
        ):
            heads.append(self._piece(*found))
            start, end = self._trimmed(found[2], end)
        label = self._label(start, end)
        is_long = label and label[0] in (Kind.ABSTRACT, Kind.KEYWORDS, Kind.SOURCE)
        while (
            start < end
            and len(tails) < _MOST_CUTS
            and (found := self._link_at(start, end, -1) or (None if is_long else self._tail(start, end)))
        ):
            tails.append(self._piece(*found))
            start, end = self._trimmed(start, found[1])
        yield from heads
        if label and start < end:
            yield self._labelled(label[0], min(label[1], end), end)
        elif WORD.search(self._text, start, end) or words.issue_in(self._text[start:end]).year:
            yield from self._unlabelled(start, end)
        yield from reversed(tails)

    def _label(self, start: int, end: int) -> tuple[Kind, int] | None:
        """Return the kind that a leading label gives, and where the label ends."""
        # With no colon, only a style of its own tells a label from the first word of a sentence.
        first = next(iter(self._spans(start, end)), None)
        label = first and (
            _LABEL.match(self._text, start, end) or _LABEL.fullmatch(self._text, start, first.end)
        )
        if not label or not label.lastgroup:
            return None
        kind = Kind[label.lastgroup]
        is_a_sentence = kind not in (Kind.ABSTRACT, Kind.KEYWORDS) and ":" not in label[0]
        is_a_sentence &= not (kind is Kind.OTHER and label[0].rstrip()[-1] in "—–")
        is_a_sentence &= bool(first and label.end() < min(end, first.end))
        return (
            None
            if is_a_sentence or (first and first.url and label.end() < first.end)
            else (kind, label.end())
        )

    def _labelled(self, kind: Kind, start: int, end: int) -> Piece:
        piece = self._piece(kind, *self._trimmed(start, end))
        piece.is_sure = True
        if kind is Kind.OTHER and words.is_an_issue(piece.text):
            piece.kind = Kind.DETAILS
        elif kind is Kind.NAMES:
            piece.names = self._names(start, end, is_expected=True)
        return piece

    def _link_at(self, start: int, end: int, side: int) -> tuple[Kind, int, int] | None:
        """Find a link such as "PDF" at the start or the end of the part."""
        spans = self._spans(start, end)
        if not spans:
            return None
        first, last = max(start, spans[side].start), min(end, spans[side].end)
        text = self._text[first:last]
        is_action = spans[side].url and (ICON in text or (len(text) < 60 and words.ACTION.fullmatch(text)))
        # In any language, such a link is a word or a short phrase at the end of a line that is otherwise no link.
        label = text.strip(" ()[].") if side and spans[0].url != spans[-1].url else ""
        is_of_a_paper = words.FILE.search(spans[side].url) or words.REPOSITORY.search(spans[side].url)
        is_a_label = (label.isalpha() or (label.islower() and label.count(" ") < 3)) and (
            is_of_a_paper or _PAGES_AT_THE_END.search(self._text, start, first)
        )
        is_a_label = is_a_label or _WITH_AN_ARROW.fullmatch(label)
        return (Kind.LINK, first, last) if is_action or (spans[side].url and is_a_label) else None

    def _head(self, start: int, end: int) -> tuple[Kind, int, int] | None:
        for kind, pattern in _HEADS:
            if found := pattern.match(self._text, start, end):
                is_year = kind is Kind.NUMBER and words.issue_in(found[0]).year
                return None if is_year else (kind, start, found.end())
        first = next(iter(self._spans(start, end)), None)
        if first and first.end < end and re.fullmatch(r"\d{1,3}\W+", self._text[start : first.end]):
            return Kind.NUMBER, start, first.end
        return None

    def _tail(self, start: int, end: int) -> tuple[Kind, int, int] | None:
        text = self._text
        for kind, pattern in _TAILS:
            if found := pattern.search(text, max(start, end - _END_OF_A_LINE), end):
                return kind, found.start(), end
        spans = self._spans(start, end)
        if len(spans) > 1 and "badge" in spans[-1].style.split():
            return Kind.OTHER, spans[-1].start, end
        if len(spans) > 1 and not spans[-1].is_raised:
            last = text[spans[-1].start : end].strip(" ()[].,")
            if re.fullmatch(words.RANGE, last) and not words.issue_in(last).year:
                return Kind.PAGES, spans[-1].start, end
            if words.DATE.fullmatch(last) or (
                last.isdigit() and len(last) < 4 and text[spans[-1].start - 1] == " "
            ):
                return Kind.NUMBER if last.isdigit() else Kind.DATE, spans[-1].start, end
        return None

    def _unlabelled(self, start: int, end: int) -> list[Piece]:
        """Return the pieces of a part that may hold names, a title and the source of a citation."""
        text = self._text[start:end]
        if len(text) > LONGEST_BYLINE or len(_LOWER_CASE_WORD.findall(text)) > _MOST_LOWER_CASE_WORDS:
            return [self._piece(Kind.PROSE, start, end)]
        if labels.REFERENCES.pattern.fullmatch(text) or labels.OTHER_WORKS.pattern.fullmatch(text):
            return [self._piece(Kind.TEXT if words.COLLECTION.search(text) else Kind.OTHER_WORKS, start, end)]
        if _EDITORS.match(text) or ((credit := _CREDIT.match(text)) and names_in(text[credit.end() :])):
            return [self._piece(Kind.OTHER, start, end)]
        if words.SECTION.match(text):
            return [self._piece(Kind.TEXT, start, end)]
        if at := self._source_at(start, end):
            head = self._names_and_title(*self._trimmed(start, at), is_cited=True)
            if "//" in text or any(piece.names for piece in head):
                return [*head, self._piece(Kind.SOURCE, *self._trimmed(at, end))]
        return self._names_and_title(start, end)

    def _source_at(self, start: int, end: int) -> int | None:
        """Return where the journal and its numbers begin, if the part is a whole citation."""
        if (slashes := re.search(r"(?<!:)//", self._text[start:end])) and slashes.start():
            return start + slashes.start()
        if not re.search(r"\d\W*(?:[сpс]\.)?$", self._text[start:end]):
            return None
        # The first sentence or the first style holds the names, and the next one the title.
        italics = [
            span.start
            for span in self._spans(start, end)[1:]
            if "italic" in span.style
            and re.search(r"[.,?”\"»]\W*(?:[Ii]n:? )?$", self._text[start : span.start])
        ]
        stops = [found.start() for found in _BEFORE_THE_SOURCE.finditer(self._text, start, end)]
        for at in filter(lambda at: self._may_be_a_source(at, end), [*italics[-1:], *stops][:9]):
            head = self._names_and_title(*self._trimmed(start, at), is_cited=True)
            if any(map(_may_be_a_cited_title, head)) and any(piece.names for piece in head):
                return at
        return None

    def _may_be_a_source(self, start: int, end: int) -> bool:
        """Return whether the part has a volume, a number or a year, and is not a subtitle that ends in a year."""
        text = self._text[start:end]
        details = words.issue_in(text)
        is_placed = details.has_numbering or details.year or _BARE_VOLUME.search(text)
        return bool(is_placed) and not (_YEAR_IN_A_PHRASE.fullmatch(text) and not _is_a_source(text))

    def _names_and_title(self, start: int, end: int, *, is_cited: bool = False) -> list[Piece]:
        """Return the part as names, as a title, or as both."""
        if self._form == (Kind.TEXT,) or self._is_a_menu(start, end):
            return self._by_links(start, end)
        if split := self._split_at_a_year(start, end):
            return split
        split = self._split_at_a_slash(start, end) or best_of(
            self.choices(start, end, is_cited=is_cited),
            is_expected=bool(self._form),
            usual_cut=self._usual_cut,
        )
        for piece in split if len(split) > 1 else ():
            piece.is_sure |= is_cited and bool(piece.names)
        return split or self._by_links(start, end)

    def choices(self, start: int, end: int, *, is_cited: bool) -> list[Choice]:
        """Return each way to read the part as names, or as names and a title."""
        text, spans = self._text, self._spans(start, end)
        styled = {span.start for span in spans[1:] if not span.is_raised}
        marked = (found.end() for found in _MAY_END_A_SIDE.finditer(text, start, end))
        cuts = sorted({self._trimmed(at, end)[0] for at in (*styled, *marked)} - {end})
        whole = self._people(start, end) if self._form in (None, ONLY_NAMES) else None
        found = [as_names(whole, self._runs(start, end))] if whole else []
        for at in sorted({*cuts[:_MOST_CUTS], *cuts[-_MOST_CUTS:]}):
            last = self._trimmed(start, at)[1]
            goes_on = (
                text[at].islower() and text[last - 1 : at].strip().isalpha() and not BY.match(text[at:end])
            )
            is_within_a_name = _MIDDLE_INITIAL.match(text, max(start, last - 4))
            if goes_on or is_within_a_name or _UNFINISHED.search(text, start, last):
                continue
            for names, title in permutations([(start, at), (at, end)]):
                if split := self._split(names, title):
                    sides = self._runs(start, last), self._runs(at, end)
                    found.append(as_split(split, text[last:at], sides, is_cited=is_cited))
        # What precedes "//" in a Russian citation has a title.
        return [each for each in found if each.cut or "//" not in text[end : end + 4]] or found

    def _runs(self, start: int, end: int) -> list[Run]:
        spans = (each for each in self._spans(start, end) if not each.is_raised)
        return [Run(self._text[max(start, each.start) : min(end, each.end)], each.style) for each in spans]

    def _is_a_menu(self, start: int, end: int) -> bool:
        """Return whether the part has links to several pages, none of which is named as a person is."""
        links = [span for span in self._spans(start, end) if span.url]
        texts = (self._text[span.start : span.end].strip(SEPARATORS) for span in links)
        return len({span.url for span in links}) > 1 and not any(map(names_in, texts))

    def _by_links(self, start: int, end: int) -> list[Piece]:
        """Return a part that has no names, with each link as a piece of its own unless it is within a sentence."""
        whole, spans = self._plain(start, end), self._spans(start, end)
        links = [list(group) for url, group in groupby(spans, lambda span: span.url) if url]
        ranges = [(max(start, group[0].start), min(end, group[-1].end)) for group in links]
        is_a_title = any(len(self._text[first:last].split()) > 2 - (first == start) for first, last in ranges)
        if whole.kind is Kind.PROSE or not (is_a_title or len(ranges) > 1):
            return [whole]
        cuts = [start, *(at for each in ranges for at in each), end]
        parts = (self._trimmed(first, last) for first, last in pairwise(cuts))
        return [
            self._plain(first, last) for first, last in parts if any(map(str.isalnum, self._text[first:last]))
        ]

    def _split_at_a_year(self, start: int, end: int) -> list[Piece]:
        """Split "Doe, J. (2019). Title"."""
        dated = _YEAR_AFTER_NAMES.search(self._text, start, end)
        if not dated:
            return []
        stops = (each.start() for each in _BEFORE_THE_SOURCE.finditer(self._text, dated.end(), end))
        outside = (at for at in islice(stops, _MOST_CUTS) if not _OPEN_QUOTE.search(self._text, start, at))
        at = next((at for at in outside if _is_a_source(self._text[at:end])), end)
        if not (split := self._split((start, dated.start()), (dated.end(), at))):
            return []
        split[0].is_sure = True
        sources = [dated.span(1), (at, end)][: 1 + (at < end)]
        return [*split, *(self._piece(Kind.SOURCE, *each) for each in sources)]

    def _split_at_a_slash(self, start: int, end: int) -> list[Piece]:
        """Split «Зуев, А. Б. Название / А. Б. Зуев, В. Г. Ким», where only the second list has everyone."""
        at = self._text.rfind(" / ", start, end)
        credits = _END_OF_THE_CREDITS.search(self._text, at + 1, end)
        if at < 0 or not (split := self._split((at, credits.start() if credits else end), (start, at))):
            return []
        heading, title = leading_names(split[0].text)
        if not (heading or self._form) and looks_like_a_person(split[0].text):
            return []
        if heading and title and same_person(heading[0], split[1].names[0]):
            split[0].text = title
        if credits and words.BOOK.search(self._text, credits.end(), end):
            split.append(self._piece(Kind.SOURCE, *self._trimmed(credits.end(), end)))
        return split

    def _split(self, names: tuple[int, int], title: tuple[int, int]) -> list[Piece]:
        """Return the names and the title in their order, if the two parts of the line can be those."""
        if self._form not in (None, NAMES_FIRST if names < title else NAMES_LAST):
            return []
        first, last = self._trimmed(*title)
        if last - first > LONGEST_TITLE + 10 or (names < title and _ASIDE.match(self._text, first)):
            return []
        has_content = WORD.search(self._text, first, last) or (
            names < title and words.issue_in(self._text[first:last]).year
        )
        if not has_content or not (people := self._people(*self._trimmed(*names))):
            return []
        rest = self._plain(first, last)
        if len(rest.text) > LONGEST_TITLE or (
            rest.kind is Kind.DETAILS and not (people.is_sure or self._form)
        ):
            return []
        rest.kind = Kind.TEXT if rest.kind is Kind.PROSE or self._form else rest.kind
        return [people, rest] if names < title else [rest, people]

    def _people(self, start: int, end: int) -> Piece | None:
        """Return the part as names, if it can be that."""
        spans = self._spans(start, end)
        is_marked = bool(spans) and all("author" in span.style.split() for span in spans)
        is_marked &= not self._text[start:end].islower()
        is_credited = bool(BY.match(self._text[start:end])) and not self._is_within_a_span(start)
        is_a_sentence = len(_LOWER_CASE_WORD.findall(self._text, start, end)) > 6 + (end - start) / 20
        is_other = bool(spans) and all({"affiliation", "badge"} & {*span.style.split()} for span in spans)
        if is_a_sentence or is_other or not (names := self._names(start, end, is_expected=is_marked)):
            return None
        is_numbered = self._text[start : start + 2].isdigit()
        if (is_numbered or self._plain(start, end).kind in (Kind.DETAILS, Kind.DATE)) and not (
            is_marked or is_credited
        ):
            return None
        piece = self._piece(Kind.NAMES, start, end)
        piece.names = names
        initialled = sum(
            (has_patronymic(name) and len(name.split()) < 5) or bool(_VANCOUVER_NAME.fullmatch(name))
            for name in names
        )
        piece.is_sure = is_marked or is_credited or 2 * initialled >= len(names) or len(names) > 2
        return piece

    def _names(self, start: int, end: int, *, is_expected: bool) -> list[str]:
        spans = self._spans(start, end)
        parts = [
            "; " if span.is_raised else self._text[max(start, span.start) : min(end, span.end)]
            for span in spans
        ]
        # Italics may be all that sets a workplace apart from a name.
        italics = [at for at, span in enumerate(spans) if "italic" in span.style]
        if italics and italics[0] and any(map(_may_be_a_workplace, (parts[at] for at in italics))):
            parts = [", " if at in italics else part for at, part in enumerate(parts)]
        # A style sheet may be all that separates the names.
        if len(parts) > 1 and all(looks_like_a_person(clean(part).strip(",; ")) for part in parts):
            parts = [f"{part}, " for part in parts]
        # Each footnote mark ends a name, even one of a single word.
        marks = parts.count("; ")
        text = re.sub(r" ?;[ ,;]*(?:and )?", "; ", clean("".join(parts))) if marks else clean("".join(parts))
        names = names_in(text.replace(";", ",")) if marks else []
        is_marked = marks > 1 and parts[-1] == "; " and len(text.split()) <= 4 * marks
        return (
            names
            if len(names) >= marks > 0
            else names_in(re.sub(r"(?: ?,)+", ",", text), is_expected=is_expected or is_marked)
        )

    def _plain(self, start: int, end: int) -> Piece:
        """Return a part that has no names."""
        spans = self._spans(start, end)
        if (
            len(spans) > 1
            and spans[-1].is_raised
            and self._text[spans[-1].start - 2 : spans[-1].start].isalpha()
        ):
            end = spans[-1].start
        piece = self._piece(Kind.TEXT, start, end)
        text, count = piece.text, len(WORD.findall(piece.text))
        details = words.issue_in(text) if len(text) < _LONGEST_DETAILS else None
        stands_out = piece.url or piece.is_prominent
        sentences = len(_SENTENCE_END.findall(text))
        if len(text) > LONGEST_TITLE or (len(text) > _SHORTEST_PROSE and sentences > 1 and not stands_out):
            piece.kind = Kind.PROSE
        elif text.isdigit() and not (details and details.year):
            piece.kind = Kind.NUMBER
        elif len(text) < 60 and words.ACTION.fullmatch(text):
            piece.kind = Kind.LINK
        elif (
            details and (details.volume or details.number) and (details.year or count < 5 or details.pages)
        ) or (details and details.volume and details.number):
            piece.kind = Kind.DETAILS
        elif words.FILE.search(piece.url) and _CODE_OF_A_PAPER.fullmatch(text):
            piece.kind = Kind.LINK
        elif count < 7 and words.DATE.search(text):
            piece.kind = Kind.DATE
        elif details and details.year and count < 3:
            piece.kind = Kind.DETAILS
        if piece.kind is Kind.DETAILS and not piece.url:
            # Only the number may be the link, as in "Volume 22 (2000): No. 1".
            numbered = (
                span
                for span in spans
                if span.url and words.issue_in(self._text[span.start : span.end]).number
            )
            piece.url = next((span.url for span in numbered), "")
        return piece

    def _piece(self, kind: Kind, start: int, end: int) -> Piece:
        line, spans = self._line, self._spans(start, end)

        def length(span: Span) -> int:
            return min(end, span.end) - max(start, span.start)

        # A title's italic words do not change its slot.
        main = max([each for each in spans if "italic" not in each.style] or spans, key=length, default=None)
        if main and 4 * length(main) < end - start:
            main = max(spans, key=length)
        linked = [span for span in spans if span.url]
        url = max(linked, key=length).url if 2 * sum(map(length, linked)) > end - start else ""
        text = clean(self._text[start:end].replace(ICON, ""))
        if kind is Kind.DOI:
            text = doi_in(text) or ""
        slot = f"{line.slot} | {main.style if main else ''}"
        return Piece(kind, text, slot, url, heading=line.heading, in_frame=line.in_frame)

    def _is_within_a_span(self, at: int) -> bool:
        """Return whether a phrase goes on here, with no change of style and no punctuation."""
        return (
            any(span.start < at < span.end for span in self._line.spans)
            and self._text[at - 2 : at - 1].isalnum()
        )

    def _spans(self, start: int, end: int) -> list[Span]:
        return [span for span in self._line.spans if span.start < end and start < span.end]

    def _trimmed(self, start: int, end: int) -> tuple[int, int]:
        """Return the part without the spaces and separators at its ends, and without unpaired brackets there."""
        text = self._text
        while start < end and text[start] in f"{SEPARATORS}.)]»›→►▪":
            start += 1
        while start < end and (text[end - 1] in f"{SEPARATORS}([‘«" or text.endswith(" “", 0, end)):
            end -= 1
        if text[start : start + 1] in ("[", "(") and not re.search(r"[\])]", text[start:end]):
            start += 1
        return min(start, end), end
