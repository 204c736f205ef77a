"""This module reads the body of an article of moluch.ru: its lead, its text and its references."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import dropwhile, groupby, islice, takewhile
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction import labels
from moluch_crawler.extraction.labels import split_keywords
from moluch_crawler.extraction.languages import is_english, is_latin
from moluch_crawler.extraction.moluch.header import cells_of
from moluch_crawler.extraction.moluch.page import (
    ABSTRACT_LABEL,
    ABSTRACT_WORDING,
    ARTICLE_URL,
    AUTO_TERMS_LABEL,
    CONTROL,
    INSTITUTION,
    KEYWORDS_LABEL,
    OTHER_ARTICLES_LABEL,
    REFERENCES_LABEL,
    SHARING,
    SUPERVISORS_LABEL,
    Page,
    is_affiliation,
)
from moluch_crawler.extraction.names import POSITION, has_abbreviated_organisation, looks_like_name
from moluch_crawler.extraction.text import HEADINGS, Line, read_lines, same_title, with_ancestors
from moluch_crawler.utils.text import letters

_BESIDE_THE_TEXT = frozenset({"aside", "button", "footer", "form", "nav", "summary"})
_MOST_LINES_BEFORE_THE_BODY = 20
_ITEM_NUMBER = re.compile(r"(?:\d{1,3}[.)]|\[\d{1,3}\])(?!\d) ?")


def body_lines(page: Page, start: int) -> Iterator[Line]:
    """Yield the lines of the body. `start` is the index of the first line after the header."""
    marked = page.article_body
    if marked is None or any(marked.mem_id in boxes for boxes in page.around):
        yield from _until_the_end(_unmarked_lines(page, start))
        return
    # The abstract and the keywords may stand before the marked body.
    before: list[Line] = []
    for line in islice(_unmarked_lines(page, start), _MOST_LINES_BEFORE_THE_BODY):
        if _is_within(line, marked):
            if any(map(_belongs_to_the_lead, before)):
                yield from before
            break
        before.append(line)
    yield from _until_the_end(read_lines(marked))


def _belongs_to_the_lead(line: Line) -> bool:
    return bool(line.is_italic or KEYWORDS_LABEL.match(line.text) or ABSTRACT_LABEL.match(line.text))


def _is_within(line: Line, element: LexborNode) -> bool:
    return any(node.mem_id == element.mem_id for node in with_ancestors(line.runs[0].element))


def _unmarked_lines(page: Page, start: int) -> Iterator[Line]:
    """Yield the lines after the header that are in the article's element, without buttons and side bars."""
    boxes = _Boxes(page)
    previous, has_text = None, False
    for index, line in page.lines(start):
        box, is_beside = boxes.locate(line.block)
        if is_beside or _is_about_the_citation(page, index, line):
            continue
        if previous is None:
            if (line.is_link and not _opens_a_card(line)) or CONTROL.match(line.text):
                continue
        elif has_text and boxes.is_further_out(box, than=previous):
            return
        # The lead may share a box with the header, and the text stand beside that box.
        has_text = not (KEYWORDS_LABEL.match(line.text) or (not has_text and line.is_italic))
        previous = box
        if not (SHARING.match(line.text) and line.text.count(" ") < 4):
            yield line


class _Boxes:
    """This indexes the elements around the title and the citation line. Level 0 is the innermost around both."""

    def __init__(self, page: Page) -> None:
        title, citation = page.around
        self._places = {box: (box, False) for box in title + citation}
        shared = set(title or citation) & set(citation or title)
        self._levels = {box: level for level, box in enumerate(b for b in title or citation if b in shared)}

    def locate(self, element: LexborNode) -> tuple[int, bool]:
        """Return the nearest indexed element around this one, and whether an aside, a form or the like lies
        between.
        """
        path, place = [], (0, False)
        for node in with_ancestors(element):
            if node.mem_id in self._places:
                place = self._places[node.mem_id]
                break
            path.append(node)
        for node in reversed(path):
            place = self._places[node.mem_id] = place[0], place[1] or node.tag in _BESIDE_THE_TEXT
        return place

    def is_further_out(self, box: int, than: int) -> bool:
        return self._levels.get(box, 0) > self._levels.get(than, 0)


def _is_about_the_citation(page: Page, index: int, line: Line) -> bool:
    """Return whether the line is the citation line, its label, or the same citation in another style."""
    if labels.CITATION.fullmatch(line.text):
        return True
    if page.citation_line is None or not 0 <= index - page.citation_line.at < 8:
        return False
    citation = page.citation_line.citation
    return index == page.citation_line.at or (
        citation.title in line.text and (citation.details.journal or "") in line.text
    )


def _until_the_end(lines: Iterator[Line]) -> Iterator[Line]:
    """Yield lines up to the automatic terms, or up to the first card of another article and its heading."""
    heading = None
    for line in lines:
        if _opens_a_card(line):
            return
        if heading:
            yield heading
        if AUTO_TERMS_LABEL.match(line.text) or OTHER_ARTICLES_LABEL.match(line.text):
            return
        heading = line if line.block.tag in HEADINGS else None
        if not heading:
            yield line
    if heading:
        yield heading


def _opens_a_card(line: Line) -> bool:
    """Return whether the line is a link to another article. A reference, unlike a card, shows a URL or a source."""
    href = line.runs[0].href
    return bool(href and ARTICLE_URL.search(href)) and "//" not in line.text and "/archive/" not in line.text


def split_references(lines: list[Line]) -> tuple[str | None, list[str]]:
    """Return the text, with a blank line between paragraphs, and the list of references."""
    headings = [at for at, line in enumerate(lines) if REFERENCES_LABEL.match(line.text)]
    if not headings:
        return _paragraphs(lines), []
    # «Литература» may also head a review within the text, and a list may be followed by its translation.
    start = headings.pop()
    while headings and all(map(_is_item, lines[headings[-1] + 1 : start])):
        start = headings.pop()
    listed = [line for line in lines[start + 1 :] if not REFERENCES_LABEL.match(line.text)]
    end = len(listed)
    if listed and _is_item(listed[0]):
        end = max(at for at, line in enumerate(listed, 1) if _is_item(line))
    return _paragraphs(lines[:start] + listed[end:]), _references(listed[:end])


def _is_item(line: Line) -> bool:
    return bool(_enclosing(line, "li") or _ITEM_NUMBER.match(line.text))


def _references(lines: list[Line]) -> list[str]:
    """Return one string for each reference. In a numbered list, a line with no number continues the previous one."""
    items: list[list[str]] = []
    numbered, previous = bool(lines) and _is_item(lines[0]), None
    for line in lines:
        item, number = _enclosing(line, "li"), _ITEM_NUMBER.match(line.text)
        text = line.text[number.end() :] if number else line.text
        if numbered and not number and item in (None, previous):
            items[-1].append(text)
        else:
            items.append([text])
        previous = item
    return [reference for item in items if (reference := " ".join(item).strip())]


def _paragraphs(lines: list[Line]) -> str | None:
    """Join the lines into a text, in which each table row is one paragraph."""
    rows = groupby(lines, key=lambda line: _enclosing(line, "tr") or line)
    return "\n\n".join(" ".join(line.text for line in row) for _, row in rows) or None


def _enclosing(line: Line, tag: str) -> int | None:
    return next((node.mem_id for node in with_ancestors(line.block, 3) if node.tag == tag), None)


# Epigraphs, which are set in italics at the start of the text, just as an abstract is.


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
    """Return the lines without epigraphs and their attributions."""
    kept: list[Line] = []
    previous = None
    for line in lines:
        if previous and _is_attribution(line, previous) and not announces_abstract(previous):
            if kept and kept[-1] is previous:
                kept.pop()
            while kept and len(kept[-1].text) <= _LONGEST_VERSE and not announces_abstract(kept[-1]):
                kept.pop()
        elif not _is_epigraph(line, keywords_follow and line is lines[-1]) or announces_abstract(line):
            kept.append(line)
        previous = line
    return kept


def announces_abstract(line: Line) -> bool:
    """Return whether the line has the label or the stock phrases of an abstract."""
    return bool(ABSTRACT_LABEL.match(line.text) or ABSTRACT_WORDING.search(line.text[:200]))


def _is_attribution(line: Line, quoted: Line) -> bool:
    """Return whether the line is the attribution under the quoted line."""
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
    """Return whether the line is an epigraph. A block quotation right before the keywords is an abstract."""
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


# Abstracts.


_LABELLED = "paragraph labelled as the abstract"
_SHORTEST_UNANNOUNCED = 100
_LONGEST_PHRASE = 300
_SENTENCE_END = re.compile(r"[.!?…][»\"”)]?$")


class Abstract(NamedTuple):
    """An abstract is a run of lines, with the name of the rule that found them."""

    lines: list[Line]
    rule: str
    is_certain: bool
    """This is true if a label, its wording or the keywords confirm it, and not only its italics."""

    @property
    def text(self) -> str:
        return ABSTRACT_LABEL.strip(" ".join(line.text for line in self.lines))


def before_keywords(lines: list[Line], *, text_follows: bool) -> Iterator[tuple[bool, Abstract]]:
    """Yield whether it is in English, and the abstract, for each language in the lines before the keywords."""
    for english, own in _by_language(without_epigraphs(lines, keywords_follow=True)):
        if labelled := _from_the_label(own):
            yield english, Abstract(labelled, _LABELLED, True)
            continue
        paragraphs = _from_first_sentence(own)
        italic = _from_first_sentence([line for line in own if line.is_italic])
        if italic and italic[0] is not paragraphs[0] and not announces_abstract(paragraphs[0]):
            paragraphs = paragraphs[paragraphs.index(italic[0]) :]
        # Keywords that end an article have its text before them.
        if paragraphs and (italic or text_follows):
            yield english, Abstract(paragraphs, "paragraphs before the keywords", True)


def before_text(lines: list[Line], description: str) -> Iterator[tuple[bool, Abstract]]:
    """Yield the abstracts that no keywords follow. Such an abstract must stand out from the text after it."""
    candidates = without_epigraphs(lines)
    opening = list(takewhile(lambda line: not is_upright_sentence(line) or _is_labelled(line), candidates))
    for english, own in _by_language(opening):
        if labelled := _from_the_label(own):
            first, *rest = labelled
            more = takewhile(lambda line: line.is_italic, rest)
            yield english, Abstract([first, *more], _LABELLED, True)
        elif italic := list(takewhile(lambda line: line.is_italic, _from_first_sentence(own))):
            abstract = Abstract(italic, "italic lead", announces_abstract(italic[0]))
            if (
                abstract.is_certain
                or len(abstract.text) >= _SHORTEST_UNANNOUNCED
                or _repeats(description, italic)
            ):
                yield english, abstract
    paragraphs = _from_first_sentence(candidates) if description and candidates[1:] else []
    for count in range(1, len(paragraphs)):
        lead, after = paragraphs[:count], paragraphs[count]
        if _repeats(description, lead) and (announces_abstract(lead[0]) or _are_set_apart(lead[-1], after)):
            yield is_english(lead[0].text), Abstract(lead, "lead that the description meta tag repeats", True)


def is_upright_sentence(line: Line) -> bool:
    return _is_sentence(line) and not line.is_italic


def _by_language(lines: list[Line]) -> Iterable[tuple[bool, list[Line]]]:
    languages: dict[bool, list[Line]] = {}
    for line in lines:
        languages.setdefault(is_english(ABSTRACT_LABEL.strip(line.text)), []).append(line)
    return languages.items()


def _is_labelled(line: Line) -> bool:
    return ABSTRACT_LABEL.match(line.text) is not None


def _from_the_label(lines: list[Line]) -> list[Line]:
    return list(dropwhile(lambda line: not _is_labelled(line), lines))


def _is_sentence(line: Line) -> bool:
    text = line.text
    return len(text) > _LONGEST_PHRASE or (
        _SENTENCE_END.search(text[-2:]) is not None and text.count(" ") >= 2
    )


def _from_first_sentence(lines: list[Line]) -> list[Line]:
    """Return the lines from the first sentence on, which drops headings and a translated title."""

    def is_title(line: Line) -> bool:
        is_long_italic = len(line.text) > _SHORTEST_UNANNOUNCED and line.is_italic
        return not (_is_sentence(line) or is_long_italic or announces_abstract(line))

    return list(dropwhile(is_title, (line for line in lines if line.block.tag not in HEADINGS)))


def _repeats(description: str, lines: list[Line]) -> bool:
    text = " ".join(line.text for line in lines)
    return len(text) < 2 * len(description) and letters(description) == letters(text)


def _are_set_apart(one: Line, other: Line) -> bool:
    """Return whether two lines differ in tag or parent, as two paragraphs of one text do not."""
    one_box, other_box = one.block.parent, other.block.parent
    in_one_box = one_box is not None and other_box is not None and one_box.mem_id == other_box.mem_id
    return (
        other.block.tag not in HEADINGS
        and _is_sentence(other)
        and not (in_one_box and one.block.tag == other.block.tag)
    )


# The lead.


_MOST_LINES = 60
_MOST_UPRIGHT_PARAGRAPHS = 3
_LONGEST_BYLINE = 300
_CLASSIFIER = re.compile(r"(?:УДК|ББК|UDC|DOI|EDN|ORCID|JEL|E-?mail)\b|[^\s@]+@\S+$", re.IGNORECASE)
_MOST_WORDS_IN_A_TERM = 7
_GOES_ON_AS_A_SENTENCE = re.compile(r"(?:,|(?:в|на|и|для|при|это|как|не|are|in|of|is|\w+(?:ют|ются|ятся))\b)")


@dataclass(slots=True)
class Lead:
    """The lead is the start of the body: a repeated title and byline, then abstracts and keywords.

    `abstracts` and `keywords` are keyed by whether they are in English.
    """

    abstracts: dict[bool, Abstract] = field(default_factory=dict)
    keywords: dict[bool, list[str]] = field(default_factory=dict)
    byline: list[Line] = field(default_factory=list)
    english_title: str | None = None
    taken: set[Line] = field(default_factory=set)
    """These lines are not part of the article's text."""
    text: list[Line] = field(default_factory=list)
    """These lines of the article's text were read while looking for the end of the lead."""


def read_lead(body: Iterator[Line], title: str, description: str) -> Lead:
    """Read the byline, the abstracts and the keywords from the first lines of the body."""
    lead = Lead()
    lines = takewhile(lambda line: not REFERENCES_LABEL.match(line.text), islice(body, _MOST_LINES))
    groups: list[list[Line]] = [[]]
    upright = 0
    for line in _one_part_a_line(lines, lead.taken):
        if keywords := keywords_in(line):
            english, terms = keywords
            lead.keywords.setdefault(english, terms)
            lead.taken.add(line)
            groups.append([])
            upright = 0
        elif not upright and _is_front_matter(line, title, follows_a_paragraph=bool(groups[-1])):
            lead.byline.append(line)
        else:
            groups[-1].append(line)
            upright += is_upright_sentence(line)
            # Past the keywords, only a translation can follow.
            if upright > _MOST_UPRIGHT_PARAGRAPHS or (upright and is_latin(line.text) in lead.keywords):
                break
    _take_abstracts(lead, groups, description)
    lead.english_title = _english_title(lead, groups) if not is_latin(title) else None
    lead.taken.update(lead.byline)
    lead.text = [line for line in groups[-1] if line not in lead.taken]
    return lead


def _take_abstracts(lead: Lead, groups: list[list[Line]], description: str) -> None:
    *ended_by_keywords, last = groups
    for at, group in enumerate(ended_by_keywords):
        for english, abstract in before_keywords(group, text_follows=bool(last)):
            lead.abstracts.setdefault(english, abstract)
            lead.taken.update(abstract.lines)
        if at:
            lead.taken.update(line for line in group if is_latin(line.text))
    for english, abstract in before_text(last, description):
        if english not in lead.abstracts and (abstract.is_certain or english not in lead.keywords):
            lead.abstracts[english] = abstract
            lead.taken.update(abstract.lines)


def _english_title(lead: Lead, groups: list[list[Line]]) -> str | None:
    """Return the English line before the English abstract that is not a sentence, if there is exactly one."""
    if True not in lead.abstracts:
        return None
    first = lead.abstracts[True].lines[0]
    before = takewhile(lambda line: line is not first, (line for group in groups for line in group))
    titles = [line.text for line in before if line.text.count(" ") > 1 and is_english(line.text)]
    return titles[0] if len(titles) == 1 and not titles[0].endswith((".", ":", "»", '"', "”")) else None


def _one_part_a_line(lines: Iterable[Line], taken: set[Line]) -> Iterator[Line]:
    """Join a lone label to the line after it, and split an abstract from keywords in the same paragraph."""
    held: list[Line] = []
    for line in lines:
        if len(held) > 1 and not _continues_a_list(line, held):
            yield _labelled(held, taken)
            held = []
        if held or KEYWORDS_LABEL.fullmatch(line.text) or ABSTRACT_LABEL.pattern.fullmatch(line.text):
            held.append(line)
        elif ":" in line.text and len(parts := labels.BEFORE_KEYWORDS.split(line.text, maxsplit=1)) > 1:
            taken.add(line)
            yield from (Line(part, line.runs, line.block) for part in parts)
        else:
            yield line
    if len(held) > 1:
        yield _labelled(held, taken)


def _continues_a_list(line: Line, held: list[Line]) -> bool:
    return line.block.tag == held[-1].block.tag == "li" and bool(KEYWORDS_LABEL.match(held[0].text))


def _labelled(lines: list[Line], taken: set[Line]) -> Line:
    taken.update(lines)
    label, *values = lines
    text = f"{label.text.rstrip(' .:')}: {'; '.join(value.text.rstrip(',;') for value in values)}"
    return Line(text, [run for value in values for run in value.runs], values[0].block)


def _is_front_matter(line: Line, title: str, *, follows_a_paragraph: bool) -> bool:
    text = line.text
    if same_title(text, title):
        return True
    if len(text) > _LONGEST_BYLINE or ABSTRACT_LABEL.match(text):
        return False
    if _CLASSIFIER.match(text) or SUPERVISORS_LABEL.match(text):
        return True
    name, *rest = (part.strip() for part in text.rstrip(";,").split(","))
    if looks_like_name(name):
        # A bare name under a paragraph is the attribution of an epigraph.
        is_bare = all(map(looks_like_name, rest))
        return not follows_a_paragraph if is_bare else is_affiliation(", ".join(rest)[:80])
    if text.endswith((".", ":", "?", "!")) or line.block.tag in HEADINGS or ABSTRACT_WORDING.search(text):
        return False
    # A line that only mentions an abbreviation further on may be a heading.
    is_abbreviated = has_abbreviated_organisation(text.partition(" ")[0])
    return bool(POSITION.match(text) or INSTITUTION.search(text) or is_abbreviated)


def keywords_in(line: Line) -> tuple[bool, list[str]] | None:
    """Return whether the line's keywords are English, and the keywords, or None if it is not such a line."""
    label = KEYWORDS_LABEL.match(line.text)
    if not label:
        return None
    listed = line.text[label.end() :]
    terms = split_keywords(listed)
    if len(terms) == 1 and len(chips := _chips(line, listed)) > 1:
        terms = chips
    if not terms or listed.startswith("это "):
        return None
    if not label["mark"] and (
        _GOES_ON_AS_A_SENTENCE.match(listed) or listed.count(" ") >= _MOST_WORDS_IN_A_TERM * len(terms)
    ):
        return None
    return "key" in label[0].lower() and is_latin(listed), terms


def _chips(line: Line, listed: str) -> list[str]:
    """Return keywords that are each a link or a span, with no punctuation between them."""
    cells = [cell for cell in cells_of(line) if not KEYWORDS_LABEL.match(cell.text)]
    are_apart = all(cell.href for cell in cells) or "".join(cell.text for cell in cells) == listed
    return [cell.text for cell in cells] if are_apart and not line.is_italic else []
