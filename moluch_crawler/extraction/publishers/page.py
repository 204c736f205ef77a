"""This module holds the page object for a publisher's page, which locates the parts that several rules read."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice, takewhile

from moluch_crawler.extraction import labels
from moluch_crawler.extraction.citations import Citation, bibtex_entry, looks_like_a_citation, read_citation
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.identifiers import doi_in
from moluch_crawler.extraction.languages import is_latin, language_code, reads_as
from moluch_crawler.extraction.names import (
    POSITION,
    has_patronymic,
    is_organisation,
    names_and_title,
)
from moluch_crawler.extraction.publication import COLLECTION, PublicationDetails, read_details
from moluch_crawler.extraction.publishers.lines import (
    LabelledValue,
    by_roles,
    is_byline,
    labelled_values_at,
    names_in,
    opens_with_a_label,
)
from moluch_crawler.extraction.rules import FieldReader, Rules, Selected, only
from moluch_crawler.extraction.tags import Found, Tag, Tags, add_schema_org, add_script_data, plain
from moluch_crawler.extraction.text import Line, read_lines, same_title
from moluch_crawler.utils.text import letters

_LINKING_WORD = "(?:[ВИСКУО]|НА|ПО|ДЛЯ|ПРИ|ИЗ|КАК|AND|OF|IN|FOR|WITH)"
_OPENS_A_PHRASE = re.compile(f"{_LINKING_WORD} ")
_LEAVES_A_PHRASE = re.compile(f"(?: {_LINKING_WORD}|[,:])$")
_CREDITS_OTHERS = re.compile(r"редак|руковод|реценз|перев|оппонент|edit|review|supervis|translat", re.I)
_OF_A_TRANSLATION = re.compile(
    r"\(?(?:английский перевод|перевод на английский|english (?:full ?text|version|translation))\b.*\d", re.I
)
MAX_TITLE = 1000
NEAR = 6
BYLINE_LINES = 60
_MOST_PARAGRAPHS = 8
_MOST_OWN_LINES = 1000
_NEAR_TITLE_LINES = 12


class PageLayout(FieldReader):
    """This locates the title, the byline and the other parts of a work among the page's visible lines.

    A name that ends in `_at` is an index into `lines`.
    """

    @cached_property
    def lines(self) -> list[Line]:
        body = self.document.tree.body
        return list(read_lines(body, layout=by_roles(body))) if body else []

    @cached_property
    def title_letters(self) -> str:
        return letters(self.title)

    @cached_property
    def window_titles(self) -> list[str]:
        """Return the page's titles for link previews and for the browser's tab."""
        names = (self.tags.text("og:title"), self.tags.window_title)
        return [name[:MAX_TITLE] for name in names if name]

    @cached_property
    def title_at(self) -> int | None:
        """Return the line that shows the title, preferring a heading, or else a main heading in another script."""
        title = self.title_letters
        shown = [
            at for at, text in self.short_texts if title and _shows(self.lines[at], letters(text), title)
        ]
        if shown:
            return min(shown, key=self._likeness_to_a_title)
        if self.tags.has("citation_title"):
            return self._heading_that_stands_for_the_title()
        signed = (at for at, text in self.short_texts if letters(names_and_title(text)[1]) == title)
        return next(signed, None) if title else None

    def _heading_that_stands_for_the_title(self) -> int | None:
        """Return the only main heading, if it is the title in another script, or the title without its subtitle."""
        at = only(at for at, line in enumerate(self.lines) if line.markup.heading == 1 and not line.is_link)
        text = "" if at is None else self.lines[at].text
        return at if is_latin(text) != is_latin(self.title) or self.title.startswith(f"{text}: ") else None

    @cached_property
    def bylines_at(self) -> list[int]:
        """Return where a byline may start: under the title, and under its repetition at the head of the text."""
        if self.title_at is None:
            return []
        repeats = (
            at + 1
            for at in self.own_lines[:_MOST_OWN_LINES]
            if at != self.title_at and same_title(self.lines[at].text, self.title)
        )
        signed = (at for at in repeats if any(map(is_byline, self.lines[at : at + 1])))
        return [self.title_at + 1, *islice(signed, 1)]

    def _likeness_to_a_title(self, at: int) -> tuple[int, bool]:
        """Return a sort key that prefers a heading above a byline, since breadcrumbs show the title too."""
        return self.lines[at].markup.heading or 7, not any(map(is_byline, self.lines[at + 1 : at + 2]))

    @cached_property
    def byline_above(self) -> int | None:
        """Return where the byline starts if it is above the title, as in Russian printed journals."""
        start = None
        for at in reversed([at for at in self.own_lines[:_NEAR_TITLE_LINES] if at < (self.title_at or 0)]):
            line = self.lines[at]
            if names_in(line) and is_byline(line):
                start = at
            elif not (is_organisation(line.text) or POSITION.search(line.text) or "@" in line.text):
                break
        return start

    @cached_property
    def late_byline(self) -> int | None:
        """Return where the byline starts if other short lines stand between it and the title."""
        for at in self.below_the_title(3 * _NEAR_TITLE_LINES)[:_NEAR_TITLE_LINES]:
            before, line = self.lines[at - 1 : at + 1]
            if any(map(has_patronymic, names_in(line))) and not _CREDITS_OTHERS.search(before.text):
                return None if "//" in line.text or _CREDITS_OTHERS.search(line.text) else at
            if line.is_prose or (line.markup.heading and not before.markup.heading):
                break
        return None

    @cached_property
    def own_lines(self) -> list[int]:
        """Return the indexes of the lines that describe this work, without its body, references and related works."""
        if self.title_at is None:
            return []
        own: list[int] = []
        box_depth, paragraphs = None, 0
        for at in range(max(self.title_at - _NEAR_TITLE_LINES, 0), len(self.lines)):
            line = self.lines[at]
            if box_depth is not None and (at == self.title_at or _leaves_the_box(line, box_depth)):
                box_depth = None
            if box_depth is not None or (line.markup.role in ("aside", "references") and at != self.title_at):
                continue
            paragraphs += at > self.title_at and line.is_prose and not line.markup.role
            opens_the_body = line.is_prose and paragraphs > _MOST_PARAGRAPHS
            if at != self.title_at and (
                at == self.references_at or opens_the_body or _heads_other_works(line)
            ):
                following = self.lines[at + 1 : at + 2]
                is_boxed = following and following[0].shared_depth > line.shared_depth
                has_its_value = not opens_the_body and labels.OTHER_WORKS.rest_of(line)
                box_depth = (
                    following[0].shared_depth if is_boxed else None if has_its_value else line.shared_depth
                )
            elif at == self.title_at or not _OF_A_TRANSLATION.match(line.text):
                own.append(at)
        return own

    def below_the_title(self, among: int | None = None) -> list[int]:
        """Return those of `own_lines`, or of the first `among` of them, that follow the title."""
        return [at for at in self.own_lines[:among] if at > (self.title_at or 0)]

    @property
    def has_references(self) -> bool:
        return self.references_at < len(self.lines)

    @cached_property
    def references_at(self) -> int:
        """Return the heading of the references, or else the end of the page. Later lines are about other works."""
        seen_prose = False
        for at in range(self.title_at or 0, len(self.lines)):
            line = self.lines[at]
            seen_prose = seen_prose or line.is_prose
            if labels.REFERENCES.heads(line):
                is_placed = (seen_prose or line.text.endswith(":")) and not line.markup.item
                following = self.lines[at + 1 : at + 2]
                offers_a_file = any(one.is_link and len(one.text) < 25 for one in following)
                if line.markup.heading or (is_placed and not offers_a_file and not opens_with_a_label(line)):
                    return at
        return len(self.lines)

    def labelled_values(self, kind: str) -> list[LabelledValue]:
        """Return the values under labels of this kind. Those after the title come first."""
        return self._labelled_values.get(kind, [])

    @cached_property
    def _labelled_values(self) -> dict[str, list[LabelledValue]]:
        title_at = self.title_at or 0
        places = self.below_the_title() + [at for at in self.own_lines if -NEAR <= at - title_at < 0]
        labelled_values: dict[str, list[LabelledValue]] = {}
        for at in places[:_MOST_OWN_LINES]:
            found = list(labelled_values_at(self.lines, at))
            if not any(value.kind == "source" and self._cites_another(value.text) for value in found):
                for value in found:
                    labelled_values.setdefault(value.kind, []).append(value)
        return labelled_values

    def _cites_another(self, text: str) -> bool:
        return bool(names_and_title(text)[0]) and self.title_letters not in letters(text)

    def lines_of_a_book(self, source: LabelledValue) -> list[Line]:
        """Return the line that names a book, and the next two, which may hold its editors and its publisher."""
        return self.lines[source.at : source.at + 3]

    def lines_from(self, start: int, most: int) -> list[Line]:
        """Return up to `most` lines from `start` on, without the title and the tabs that link within the page."""
        lines = (
            line for at, line in enumerate(self.lines[start : start + most], start) if at != self.title_at
        )
        return [line for line in lines if not _is_a_tab(line)]

    @cached_property
    def lines_near_title(self) -> list[Line]:
        """Return the short lines on either side of the title."""
        return [self.lines[at] for at in self._near_title]

    @cached_property
    def _near_title(self) -> list[int]:
        title_at = self.title_at or 0
        near = [
            at for at in self.own_lines[: 3 * _NEAR_TITLE_LINES] if abs(at - title_at) <= _NEAR_TITLE_LINES
        ]
        after = takewhile(lambda at: not self.lines[at].is_prose, (at for at in near if at > title_at))
        before = (at for at in reversed(near) if at < title_at)
        return [at for at in (*after, *before) if not self.lines[at].is_prose]

    def section(self, label_at: int, limit: int) -> list[Line]:
        """Return up to `limit` lines after a label, within the element that holds both the label and the first."""
        following = self.lines[label_at + 1 : label_at + 1 + limit]
        for count, line in enumerate(following):
            if line.shared_depth < following[0].shared_depth:
                return following[:count]
        return following

    @cached_property
    def short_texts(self) -> list[tuple[int, str]]:
        """Return each line, or pair of lines, that may be a title, with the index of its last line."""
        texts = []
        for at, line in enumerate(self.lines):
            if len(line.text) < MAX_TITLE:
                texts.append((at, line.text))
                if (
                    at
                    and len(self.lines[at - 1].text) < MAX_TITLE
                    and (line.continues or runs_on(self.lines[at - 1], line))
                ):
                    texts.append((at, f"{self.lines[at - 1].text} {line.text}"))
        return texts


def runs_on(first: Line, second: Line) -> bool:
    """Return whether two lines in capitals are one title that was typed as two paragraphs.

    The first could also be a section's name, so a line break or a linking word must join them.
    """
    is_joined = (
        second.continues or _OPENS_A_PHRASE.match(second.text) or _LEAVES_A_PHRASE.search(first.text[-9:])
    )
    return (
        bool(is_joined)
        and first.text.isupper()
        and second.text.isupper()
        and first.text.count(" ") > 1
        and not re.search(r"\d|\.$", first.text)
        and not is_byline(first)
    )


def _shows(line: Line, text: str, title: str) -> bool:
    """Return whether the line shows the title. A heading may add a label, a footnote mark or a note to it."""
    if text == title or title not in text:
        return text == title
    if not line.markup.heading:
        return any(
            value.kind == "title" and letters(value.text) == title for value in labelled_values_at([line], 0)
        )
    parts = (*line.parts(), line.text.rpartition(" | ")[0])
    return len(text) < len(title) + 12 or title in map(letters, parts)


def _is_a_tab(line: Line) -> bool:
    return bool(line.markup.item) and line.runs[0].href.startswith("#") and not names_in(line)


def _heads_other_works(line: Line) -> bool:
    return (
        labels.OTHER_WORKS.opens(line)
        and not line.is_link
        and not (line.markup.item and not line.markup.heading)
    )


def _leaves_the_box(line: Line, depth: int) -> bool:
    """Return whether the line is outside the element at this depth, or is a heading that starts another part."""
    is_next_part = line.shared_depth == depth and line.markup.heading > 0 and not line.is_link
    return line.shared_depth < depth or (is_next_part and opens_with_a_label(line))


TITLE_TAGS = (
    *("citation_title", "eprints.title", "dc.title", "dcterms.title", "prism.title"),
    *("schema:headline", "schema:name", "script:title"),
)
_LANGUAGE_TAGS = (
    *("citation_language", "dc.language", "dc.language.iso", "dcterms.language", "eprints.language"),
    *("bibo.language", "schema:inLanguage"),
)
PERIODICAL_TAGS = ("citation_journal_title", "prism.publicationname", "schema:periodical")
CITATION_TAGS = ("dcterms.bibliographiccitation", "dc.identifier.citation", "eprints.citation")
CONTAINER_TAGS = ("dc.relation.ispartof", "dcterms.ispartof")
_RDFA = "[property^='bibo:']:not(meta), [property^='dcterms:']:not(meta)"
_MOST_CITATIONS = _MOST_PROPERTIES = 20


class Page(PageLayout):
    """This page object adds the page's tags, its citation line and its publication details to the layout."""

    def __init__(self, document: Document, rules: Rules["Page"], selected: Selected) -> None:
        super().__init__(document, Tags(document.tree, plain), rules, selected)
        add_schema_org(document.tree, self.tags)
        add_script_data(document, self.tags)
        self._add_rdfa()

    def _add_rdfa(self) -> None:
        """Add RDFa properties to the tags, except those that repeat, as they do in a list of works."""
        nodes = self.document.tree.css(_RDFA)[:_MOST_PROPERTIES]
        names = [node.attrs.sget("property").lower().replace(":", ".") for node in nodes]
        for name, node in zip(names, nodes, strict=True):
            if names.count(name) == 1 and (name.startswith("bibo") or name in CITATION_TAGS):
                self.tags.add(name, Tag(node.attrs.sget("content") or node.text()))

    @cached_property
    def stated_language(self) -> Found[str] | None:
        return self.selected.get("language") or self.tags.first_read_as(language_code, *_LANGUAGE_TAGS)

    @property
    def language(self) -> str | None:
        return self.stated_language.value if self.stated_language else None

    @cached_property
    def likely_language(self) -> str | None:
        """Return a guess at the language, which is good enough to choose among translations but not for the record."""
        return self.language or reads_as(self.title)

    @cached_property
    def volume_lines(self) -> list[int]:
        """Return the lines beside the title, or under the label "Issue", that give a volume or a number."""
        labelled_at = [
            value.at
            for value in self.labelled_values("number")[:1]
            if not opens_with_a_label(self.lines[value.at])
        ]
        unlabelled = (at for at in self._near_title if not opens_with_a_label(self.lines[at]))
        return [
            at
            for at in (*labelled_at, *unlabelled)
            if is_volume_line(self.lines[at].text, self.title_letters)
        ]

    @cached_property
    def volume_line(self) -> PublicationDetails:
        """Return the details that the volume lines give. Lines that disagree are a menu of issues, and give none."""
        all_details = [read_details(self.lines[at].text) for at in self.volume_lines]
        journals, *parts = zip(PublicationDetails(), *all_details, strict=True)
        if any(len({*values} - {None}) > 1 for values in parts):
            return PublicationDetails()
        return PublicationDetails(only(journals), *map(only, parts))

    @cached_property
    def source_line(self) -> PublicationDetails:
        """Return the publication details from a tag, or from a label such as «Источник»."""
        # Below the first paragraphs, «Источник» labels something that the text cites.
        prose = [at for at in self.below_the_title() if self.lines[at].is_prose]
        end = next((at for at in prose[1:] if not opens_with_a_label(self.lines[at])), len(self.lines))
        kinds = ("source", "journal", "published")
        shown = [value.text for kind in kinds for value in self.labelled_values(kind)[:1] if value.at <= end]
        for text in (
            *self.tags.values(*CONTAINER_TAGS, "dc.source")[:_MOST_CITATIONS],
            *shown,
            *self.bare_citations,
            *self._lines_of_the_journal(),
        ):
            details = read_details(text)
            is_placed = details.has_numbering or (details.year and COLLECTION.search(details.journal or ""))
            if details.journal and is_placed and self.title_letters not in letters(text):
                return details
        return PublicationDetails()

    @cached_property
    def bare_citations(self) -> list[str]:
        """Return the labelled citations that have no title, such as "Cite as: Tea 2019;8:e44753"."""
        return list(filter(is_bare_details, islice(self.labelled_citations(), _MOST_CITATIONS)))

    def _lines_of_the_journal(self) -> list[str]:
        """Return the line that starts with the tagged journal name and gives pages, if there is exactly one."""
        name = self.tags.text("citation_journal_title")
        texts = {text for at in self.own_lines if name and (text := self.lines[at].text).startswith(name)}
        paged = [text for text in islice(sorted(texts), _MOST_CITATIONS) if read_details(text).pages]
        return paged if len(paged) == 1 else []

    @cached_property
    def entry(self) -> Mapping[str, str]:
        """Return the fields of the BibTeX entry that the page offers for this work."""
        return bibtex_entry(self.lines, self.title) if "@" in self.document.html else {}

    @cached_property
    def citation(self) -> Citation | None:
        """Return the line that gives the page's title and says where the work was published."""
        selected = [self["citation"]] if "citation" in self.selected else []
        for text in (*selected, *islice(self.labelled_citations(), _MOST_CITATIONS)):
            if (cited := read_citation(text, self.title, is_labelled=True)) and cited.details.year:
                return cited
        texts = (
            self.lines[at].text
            for at in self.own_lines
            if at != self.title_at or " | " in self.lines[at].text
        )
        for text in islice((text for text in texts if self.title_letters in letters(text)), _MOST_CITATIONS):
            if (cited := read_citation(text, self.title, is_labelled=False)) and cited.details.year:
                return cited
        return None

    def labelled_citations(self) -> Iterator[str]:
        """Yield the citations in tags, and those under a label such as "How to cite"."""
        yield from self.tags.values(*CITATION_TAGS)
        for at, line in enumerate(self.lines):
            if label := labels.HOW_TO_CITE.match(line.text):
                # A choice of styles may stand between the label and the line.
                rest = [line.text[label.end() :], *(one.text for one in self.lines[at + 1 : at + 1 + NEAR])]
                yield from islice((text for text in rest if len(text) > 20), 1 if rest[0] else 2)


_VOLUME = re.compile(r"\b(?:vol(?:ume)?|том)\b\.? ?\d", re.I)
_NUMBERS_SOMETHING_ELSE = re.compile(
    r"свидетельств|\bФС ?\d|грант|проект|приказ|закон|лицензи|\bот \d|\bул\."
    r"|grant|patent|\d:\d\d(?::| ?[AP]M|$)|\d\.\d\d\.\d{4}",
    re.I,
)
_LONGEST_BARE_NAME = 80
_LONGEST_TRACK = 30


def is_bare_details(text: str) -> bool:
    """Return whether the text gives a journal and a year, with no authors or title."""
    details = read_details(text)
    name = details.journal or ""
    return (
        bool(details.year)
        and len(name) < _LONGEST_BARE_NAME
        and "//" not in text.partition("http")[0]
        and not has_patronymic(name)
    )


def is_volume_line(text: str, title: str) -> bool:
    """Return whether the line gives this work's volume or number, and is not a citation or a licence number."""
    details = read_details(text)
    is_placed = details.number or (details.volume and details.pages)
    is_dated = details.year and is_placed and not _NUMBERS_SOMETHING_ELSE.search(text)
    name = details.journal or ""
    is_paged = details.pages and doi_in(text) and (len(name) < _LONGEST_TRACK or COLLECTION.search(name))
    return (
        bool(is_dated or is_paged or _VOLUME.search(text))
        and title not in letters(text)
        and not looks_like_a_citation(text)
    )
