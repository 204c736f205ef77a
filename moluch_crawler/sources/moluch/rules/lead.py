"""How the body opens: a repeated title and byline, then abstracts and keywords in one or two languages."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, takewhile

from moluch_crawler.extraction.text import same_title
from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.bylines import POSITION
from moluch_crawler.extraction.toolkit.keywords import split_keywords
from moluch_crawler.extraction.toolkit.languages import is_english, is_latin
from moluch_crawler.extraction.toolkit.lines import HEADINGS, Line
from moluch_crawler.extraction.toolkit.names import looks_like_name
from moluch_crawler.sources.moluch.rules import abstracts, wording
from moluch_crawler.sources.moluch.rules.abstracts import Abstract
from moluch_crawler.sources.moluch.rules.cells import cells_of

_MOST_LINES = 60
_MOST_UPRIGHT_PARAGRAPHS = 3
_LONGEST_BYLINE = 300
_CLASSIFIER = re.compile(r"(?:УДК|ББК|UDC|DOI|EDN|ORCID|JEL|E-?mail)\b|[^\s@]+@\S+$", re.IGNORECASE)
_MOST_WORDS_IN_A_TERM = 7
_GOES_ON_AS_A_SENTENCE = re.compile(r"(?:,|(?:в|на|и|для|при|это|как|не|are|in|of|is|\w+(?:ют|ются|ятся))\b)")


@dataclass(slots=True)
class Lead:
    """``abstracts`` and ``keywords`` are keyed by whether they are in English."""

    abstracts: dict[bool, Abstract] = field(default_factory=dict)
    keywords: dict[bool, list[str]] = field(default_factory=dict)
    byline: list[Line] = field(default_factory=list)
    english_title: str | None = None
    taken: set[Line] = field(default_factory=set)
    """The lines that are no part of the article's text."""
    text: list[Line] = field(default_factory=list)
    """The lines of the text that were read on the way."""


def read_lead(body: Iterator[Line], title: str, description: str) -> Lead:
    lead = Lead()
    lines = takewhile(lambda line: not wording.REFERENCES_LABEL.match(line.text), islice(body, _MOST_LINES))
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
            upright += abstracts.is_upright_sentence(line)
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
        for english, abstract in abstracts.before_keywords(group, text_follows=bool(last)):
            lead.abstracts.setdefault(english, abstract)
            lead.taken.update(abstract.lines)
        if at:
            lead.taken.update(line for line in group if is_latin(line.text))
    for english, abstract in abstracts.before_text(last, description):
        if english not in lead.abstracts and (abstract.is_certain or english not in lead.keywords):
            lead.abstracts[english] = abstract
            lead.taken.update(abstract.lines)


def _english_title(lead: Lead, groups: list[list[Line]]) -> str | None:
    """The only English line that is no sentence, before the English abstract."""
    if True not in lead.abstracts:
        return None
    first = lead.abstracts[True].lines[0]
    before = takewhile(lambda line: line is not first, (line for group in groups for line in group))
    titles = [line.text for line in before if line.text.count(" ") > 1 and is_english(line.text)]
    return titles[0] if len(titles) == 1 and not titles[0].endswith((".", ":", "»", '"', "”")) else None


def _one_part_a_line(lines: Iterable[Line], taken: set[Line]) -> Iterator[Line]:
    """Joins a lone label to what it labels, and parts an abstract from keywords in the same paragraph."""
    held: list[Line] = []
    for line in lines:
        if len(held) > 1 and not _continues_a_list(line, held):
            yield _labelled(held, taken)
            held = []
        if (
            held
            or wording.KEYWORDS_LABEL.fullmatch(line.text)
            or wording.ABSTRACT.pattern.fullmatch(line.text)
        ):
            held.append(line)
        elif len(parts := labels.BEFORE_KEYWORDS.split(line.text, maxsplit=1)) > 1:
            taken.add(line)
            yield from (Line(part, line.runs, line.block) for part in parts)
        else:
            yield line
    if len(held) > 1:
        yield _labelled(held, taken)


def _continues_a_list(line: Line, held: list[Line]) -> bool:
    return line.block.tag == held[-1].block.tag == "li" and bool(wording.KEYWORDS_LABEL.match(held[0].text))


def _labelled(lines: list[Line], taken: set[Line]) -> Line:
    taken.update(lines)
    label, *values = lines
    text = f"{label.text.rstrip(' .:')}: {'; '.join(value.text.rstrip(',;') for value in values)}"
    return Line(text, [run for value in values for run in value.runs], values[0].block)


def _is_front_matter(line: Line, title: str, *, follows_a_paragraph: bool) -> bool:
    text = line.text
    if same_title(text, title):
        return True
    if len(text) > _LONGEST_BYLINE or wording.ABSTRACT.match(text):
        return False
    if _CLASSIFIER.match(text) or wording.SUPERVISORS_LABEL.match(text):
        return True
    name, *rest = (part.strip() for part in text.rstrip(";,").split(","))
    if looks_like_name(name):
        # A bare name under a paragraph signs an epigraph.
        is_bare = all(map(looks_like_name, rest))
        return not follows_a_paragraph if is_bare else wording.is_affiliation(", ".join(rest)[:80])
    if (
        text.endswith((".", ":", "?", "!"))
        or line.block.tag in HEADINGS
        or wording.ABSTRACT_WORDING.search(text)
    ):
        return False
    return bool(POSITION.match(text) or wording.INSTITUTION.search(text))


def keywords_in(line: Line) -> tuple[bool, list[str]] | None:
    """Whether the line's label is English, and its keywords. None for any other line."""
    label = wording.KEYWORDS_LABEL.match(line.text)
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
    """Terms that are each a link or a span of its own, with nothing but a style sheet between them."""
    cells = [cell for cell in cells_of(line) if not wording.KEYWORDS_LABEL.match(cell.text)]
    are_apart = all(cell.href for cell in cells) or "".join(cell.text for cell in cells) == listed
    return [cell.text for cell in cells] if are_apart and not line.is_italic else []
