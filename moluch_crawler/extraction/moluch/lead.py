"""How the body opens: a repeated title and byline, then abstracts and keywords in one or two languages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise, takewhile

from moluch_crawler.extraction.lines import HEADINGS, Line
from moluch_crawler.extraction.moluch import wording
from moluch_crawler.extraction.moluch.keywords import keywords_in
from moluch_crawler.extraction.moluch.language import is_english, is_latin
from moluch_crawler.extraction.moluch.names import looks_like_name
from moluch_crawler.extraction.moluch.wording import comparable

_MOST_LINES = 60
_MOST_UPRIGHT_PARAGRAPHS = 3
_LONGEST_BYLINE = 300
_SHORTEST_UNANNOUNCED_ABSTRACT = 100
_SENTENCE_END = re.compile(r"[.!?…][»\"”)]?$")
_QUOTATION = re.compile(r"[«\"“„].*[»\"”“][.!?…]?(?: ?[(—–-]? ?[^.]{0,3}(?:\w\. ?)*[^.]{0,50}\.?)?")
_SIGNED = re.compile(r"[.!?…»] ?[(—–-]? ?(?:[А-ЯЁA-Z]\. ?){1,2}[А-ЯЁA-Z][\w-]+\)?\.?$")
_CLASSIFIER = re.compile(r"(?:УДК|ББК|UDC|DOI|ORCID|JEL|E-?mail)\b|\S+@\S+$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Abstract:
    text: str
    rule: str
    is_certain: bool
    """A label or a line of keywords vouches for it, and not its italics alone."""


@dataclass(slots=True)
class Lead:
    """``abstracts`` and ``keywords`` are keyed by whether they are in English."""

    abstracts: dict[bool, Abstract] = field(default_factory=dict)
    keywords: dict[bool, list[str]] = field(default_factory=dict)
    byline: list[Line] = field(default_factory=list)
    taken: set[Line] = field(default_factory=set)
    """The lines that are no part of the article's text."""
    paragraphs: list[Line] = field(default_factory=list)
    """The other lines that were read."""


def read_lead(lines: Iterator[Line], title: str, description: str | None) -> Lead:
    lead, pending, upright = Lead(), list[Line](), 0
    for line in _with_labels_joined(islice(lines, _MOST_LINES), lead):
        if keywords := keywords_in(line):
            english, words = keywords
            if english in lead.keywords:
                break
            lead.keywords[english] = words
            _take_abstracts(lead, pending, description, before_keywords=english)
            lead.taken.add(line)
            pending, upright = [], 0
        elif not upright and _is_front_matter(line, title, pending):
            lead.byline.append(line)
            lead.taken.add(line)
        else:
            pending.append(line)
            upright += not line.is_italic and _is_sentence(line)
            # Past the keywords, only a translation can follow.
            if upright > _MOST_UPRIGHT_PARAGRAPHS or (upright and is_latin(line.text) in lead.keywords):
                break
    _take_abstracts(lead, pending, description, before_keywords=None)
    return lead


def _with_labels_joined(lines: Iterator[Line], lead: Lead) -> Iterator[Line]:
    """A label that has a line to itself is moved to the head of the next, and takes a list's items along."""
    for line in lines:
        if wording.KEYWORDS_LABEL.fullmatch(line.text) or wording.ABSTRACT_LABEL.fullmatch(line.text):
            value = next(lines, None)
            if value is None:
                return
            lead.taken.update((line, value))
            parts, after = [value], None
            if wording.KEYWORDS_LABEL.match(line.text):
                for after in lines:
                    if not _is_next_item(after, parts[-1]):
                        break
                    parts.append(after)
                else:
                    after = None
            lead.taken.update(parts)
            separator = "; " if len(parts) > 1 else ""
            text = separator.join(part.text.rstrip(",;") for part in parts)
            yield Line(
                f"{line.text.rstrip(' .:')}: {text}",
                [run for part in parts for run in part.runs],
                value.block,
            )
            if after is not None:
                yield from _with_labels_joined(_chained(after, lines), lead)
                return
        else:
            yield line


def _chained(first: Line, rest: Iterator[Line]) -> Iterator[Line]:
    yield first
    yield from rest


def _is_next_item(line: Line, previous: Line) -> bool:
    parent, previous_parent = line.block.parent, previous.block.parent
    return (
        line.block.tag == previous.block.tag == "li"
        and parent is not None
        and previous_parent is not None
        and parent.mem_id == previous_parent.mem_id
    )


def _is_sentence(line: Line) -> bool:
    return len(line.text) > _LONGEST_BYLINE or (
        _SENTENCE_END.search(line.text[-2:]) is not None and line.text.count(" ") >= 2
    )


def _is_front_matter(line: Line, title: str, pending: list[Line]) -> bool:
    text = line.text
    if len(text) < 2 * len(title) and comparable(text) == comparable(title):
        return True
    if len(text) > _LONGEST_BYLINE or wording.ABSTRACT_LABEL.match(text):
        return False
    if _CLASSIFIER.match(text) or wording.SUPERVISORS_LABEL.match(text):
        return True
    name, _, rest = text.rstrip(";,").partition(",")
    if looks_like_name(name):
        # A bare name under a paragraph signs an epigraph.
        return bool(wording.POSITION.search(rest[:60]) or wording.INSTITUTION.search(rest)) or not (
            pending or (rest and not all(looks_like_name(part.strip()) for part in rest.split(",")))
        )
    if wording.ABSTRACT_OPENING.search(text) or line.block.tag in HEADINGS:
        return False
    ends_a_sentence = text.endswith((".", ":", "?", "!"))
    return bool(wording.POSITION.match(text) and text[0].islower()) or bool(
        not ends_a_sentence and wording.INSTITUTION.search(text)
    )


def _take_abstracts(
    lead: Lead, lines: list[Line], description: str | None, before_keywords: bool | None
) -> None:
    """Each language's abstract among lines that end at keywords, English or not, or (None) at the text."""
    candidates = _without_epigraphs(lines)
    for english in (False, True):
        own = [line for line in candidates if is_english(_unlabelled(line)) == english]
        if not own or english in lead.abstracts:
            continue
        labelled = [at for at, line in enumerate(own) if wording.ABSTRACT_LABEL.match(line.text)]
        if labelled and (
            before_keywords is not None or not any(map(_is_upright_sentence, own[: labelled[0]]))
        ):
            first, *rest = own[labelled[0] :]
            if before_keywords is None:
                rest = list(takewhile(lambda line: first.is_italic and line.is_italic, rest))
            chosen, rule = [first, *rest], "paragraph labelled as the abstract"
        elif before_keywords is not None:
            italic = [line for line in own if line.is_italic]
            chosen = _from_first_sentence(italic) or _from_first_sentence(own)
            rule = "paragraphs before the keywords"
        elif english in lead.keywords:
            continue
        else:
            opening = set(takewhile(lambda line: not _is_upright_sentence(line), candidates))
            chosen = _from_first_sentence(
                [*takewhile(lambda line: line.is_italic and line in opening, _from_first_sentence(own))]
            )
            chosen, rule = (
                (chosen if chosen and _reads_as_abstract(chosen, description) else []),
                "italic lead",
            )
        if chosen:
            text = " ".join([_unlabelled(chosen[0]), *(line.text for line in chosen[1:])])
            lead.abstracts[english] = Abstract(text, rule, is_certain=rule != "italic lead")
            lead.taken.update(chosen)
            if english and False in lead.abstracts | lead.keywords:
                lead.taken.update(own[: own.index(chosen[0])])
    if before_keywords and lead.keywords.get(False):
        lead.taken.update(line for line in lines if is_latin(line.text))
    lead.paragraphs += [line for line in lines if line not in lead.taken]


def _is_upright_sentence(line: Line) -> bool:
    return not line.is_italic and _is_sentence(line) and not wording.ABSTRACT_LABEL.match(line.text)


def _unlabelled(line: Line) -> str:
    label = wording.ABSTRACT_LABEL.match(line.text)
    return line.text[label.end() :] if label else line.text


def _from_first_sentence(lines: list[Line]) -> list[Line]:
    """Drops what comes before: a translated title, or a heading."""
    for at, line in enumerate(lines):
        if (
            _is_sentence(line)
            or wording.ABSTRACT_OPENING.search(line.text)
            or (line.is_italic and len(line.text) > _SHORTEST_UNANNOUNCED_ABSTRACT)
        ):
            return [line for line in lines[at:] if line.block.tag not in HEADINGS]
    return []


def _reads_as_abstract(lines: list[Line], description: str | None) -> bool:
    text = " ".join(line.text for line in lines)
    return (
        wording.ABSTRACT_OPENING.search(text) is not None
        or (description is not None and comparable(description) == comparable(text))
        or len(text) >= _SHORTEST_UNANNOUNCED_ABSTRACT
    )


def _without_epigraphs(lines: list[Line]) -> list[Line]:
    kept: list[Line] = []
    for previous, line in pairwise([None, *lines]):
        if previous is not None and _is_attribution(line) and not _announces_abstract(previous):
            while kept and not _announces_abstract(kept[-1]):
                kept.pop()
        elif _announces_abstract(line) or not _is_epigraph(line):
            kept.append(line)
    return kept


def _announces_abstract(line: Line) -> bool:
    return bool(wording.ABSTRACT_LABEL.match(line.text) or wording.ABSTRACT_OPENING.search(line.text[:200]))


def _is_attribution(line: Line) -> bool:
    source = line.text.strip("—–-() .").partition(",")[0].partition(" «")[0].partition(" (")[0]
    if len(line.text) > 90 or line.block.tag in HEADINGS or is_latin(line.text):
        return False
    return (
        looks_like_name(source)
        or _is_set_aside(line)
        or re.search(r"(?i)пословица|поговорка|мудрость$", source) is not None
    )


def _is_epigraph(line: Line) -> bool:
    text = line.text
    return _is_set_aside(line) or (
        len(text) < 500
        and bool(_QUOTATION.fullmatch(text) or (_SIGNED.search(text) and len(text) < 200 and text[-1] != "."))
    )


def _is_set_aside(line: Line) -> bool:
    parent = line.block.parent
    for block in (line.block, parent) if parent else (line.block,):
        looks = " ".join(block.attrs.sget(name) for name in ("align", "style", "class")).lower()
        if block.tag == "blockquote" or re.search(r"^right|text-align: ?right|text-right|epigraph", looks):
            return True
    return False
