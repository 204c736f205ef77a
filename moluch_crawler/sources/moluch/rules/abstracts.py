"""Which of the paragraphs that open the body are an abstract."""

import re
from collections.abc import Iterator
from itertools import dropwhile, takewhile
from typing import NamedTuple

from moluch_crawler.extraction.toolkit.languages import is_english
from moluch_crawler.extraction.toolkit.lines import HEADINGS, Line
from moluch_crawler.sources.moluch.rules import wording
from moluch_crawler.sources.moluch.rules.epigraphs import announces_abstract, without_epigraphs
from moluch_crawler.text.folding import letters

_LABELLED = "paragraph labelled as the abstract"
_SHORTEST_UNANNOUNCED = 100
_LONGEST_PHRASE = 300
_SENTENCE_END = re.compile(r"[.!?…][»\"”)]?$")


class Abstract(NamedTuple):
    lines: list[Line]
    rule: str
    is_certain: bool
    """A label, its wording or the keywords vouch for it, and not its italics alone."""

    @property
    def text(self) -> str:
        return wording.ABSTRACT.strip(" ".join(line.text for line in self.lines))


def before_keywords(lines: list[Line], *, text_follows: bool) -> Iterator[tuple[bool, Abstract]]:
    """Each language's abstract, and whether it is the English one."""
    for english, own in _by_language(without_epigraphs(lines, keywords_follow=True)):
        if labelled := _from_the_label(own):
            yield english, Abstract(labelled, _LABELLED, True)
            continue
        paragraphs = _from_first_sentence(own)
        italic = _from_first_sentence([line for line in own if line.is_italic])
        if italic and not announces_abstract(paragraphs[0]):
            paragraphs = paragraphs[paragraphs.index(italic[0]) :]
        # Keywords that end an article have its text before them.
        if paragraphs and (italic or text_follows):
            yield english, Abstract(paragraphs, "paragraphs before the keywords", True)


def before_text(lines: list[Line], description: str) -> Iterator[tuple[bool, Abstract]]:
    """With no keywords to end it, an abstract must stand out from the text that follows."""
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
    paragraphs = _from_first_sentence(candidates)
    for count in range(1, len(paragraphs) if description else 0):
        lead, after = paragraphs[:count], paragraphs[count]
        if _repeats(description, lead) and (announces_abstract(lead[0]) or _are_set_apart(lead[-1], after)):
            yield is_english(lead[0].text), Abstract(lead, "lead that the description meta tag repeats", True)


def is_upright_sentence(line: Line) -> bool:
    return _is_sentence(line) and not line.is_italic


def _by_language(lines: list[Line]) -> Iterator[tuple[bool, list[Line]]]:
    languages: dict[bool, list[Line]] = {}
    for line in lines:
        languages.setdefault(is_english(wording.ABSTRACT.strip(line.text)), []).append(line)
    yield from languages.items()


def _is_labelled(line: Line) -> bool:
    return wording.ABSTRACT.match(line.text) is not None


def _from_the_label(lines: list[Line]) -> list[Line]:
    return list(dropwhile(lambda line: not _is_labelled(line), lines))


def _is_sentence(line: Line) -> bool:
    text = line.text
    return len(text) > _LONGEST_PHRASE or (
        _SENTENCE_END.search(text[-2:]) is not None and text.count(" ") >= 2
    )


def _from_first_sentence(lines: list[Line]) -> list[Line]:
    """Drops headings, and a translated title."""

    def is_title(line: Line) -> bool:
        is_long_italic = len(line.text) > _SHORTEST_UNANNOUNCED and line.is_italic
        return not (_is_sentence(line) or is_long_italic or announces_abstract(line))

    return list(dropwhile(is_title, (line for line in lines if line.block.tag not in HEADINGS)))


def _repeats(description: str, lines: list[Line]) -> bool:
    text = " ".join(line.text for line in lines)
    return len(text) < 2 * len(description) and letters(description) == letters(text)


def _are_set_apart(one: Line, other: Line) -> bool:
    """They differ in their tags or lie in different boxes, as two paragraphs of one text do not."""
    one_box, other_box = one.block.parent, other.block.parent
    in_one_box = one_box is not None and other_box is not None and one_box.mem_id == other_box.mem_id
    return (
        other.block.tag not in HEADINGS
        and _is_sentence(other)
        and not (in_one_box and one.block.tag == other.block.tag)
    )
