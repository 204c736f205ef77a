"""The abstracts that a page shows, under a label or in an element named for one."""

import re
from dataclasses import dataclass
from itertools import groupby, takewhile

from moluch_crawler.extraction.publishers.facts import opens_with_a_label
from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.publishers.shown_names import is_byline, names_in
from moluch_crawler.extraction.text import same_title
from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.bylines import names_and_title
from moluch_crawler.extraction.toolkit.languages import is_cyrillic, reads_as
from moluch_crawler.extraction.toolkit.lines import Line
from moluch_crawler.text.folding import letters

_NO_ABSTRACT = re.compile(
    r"no abstract|(?:an |this )?(?:abstract|article)[\w ]{0,20}(?:not|n't) (?:available|have)|©|copyright\b"
    r"|click to |in lieu of an abstract|includes bibliograph|thesis \(|submitted (?:by|in) "
    r"|made available in|(?:аннотация )?(?:отсутствует|не указана)|(?:https?:)?//?\S+$",
    re.I,
)
_ENDS_ABSTRACT = (labels.KEYWORDS, labels.REFERENCES, labels.BACK_MATTER, labels.ABSTRACT)
_AFTER_THE_ABSTRACT = re.compile(
    r"©|(?:УДК|UDC|ББК|EDN)\b|(?:финансирование|благодарност[ьи]|конфликт интересов|полный текст|скачать)\b"
    r"|notes?:|(?:submitted|received|accepted|published|поступила)(?: on(?:line)?| в редакцию)?:? (?:\w{3,9} )?\d"
    r"|[\w ]{0,30}subject classifications?\b",
    re.I,
)
_UNFOLD = re.compile(
    r"(?: ?\b(?:(?:показать|читать) (?:полностью|далее)|свернуть|(?:show|read) (?:more|less)))\W{0,3}$", re.I
)
_RECEIVED = re.compile(r"дата поступления[\w ]{0,20}: [\d.]+", re.I)
_LABEL_LENGTH = 6
_TEASER = 60
_TELLS_ITS_LANGUAGE = 110
MIN_LENGTH = 40
_MOST_UNBOXED = 5
_MAX_LINES = 40
_MAX_LENGTH = 10_000


@dataclass(frozen=True, slots=True)
class Shown:
    text: str
    label: str
    """Its start, in lower case, which leaves out a colon or the name of a language."""
    end: int
    """The first line past the abstract."""


def shown_abstracts(page: Page) -> list[Shown]:
    """In page order. A summary is the abstract only where nothing is called so in English."""
    shown = labelled_abstracts(page)
    if not any(one.label == "abstract"[:_LABEL_LENGTH] for one in shown):
        shown = sorted(shown + labelled_abstracts(page, labels.SUMMARY), key=lambda one: one.end)
    return shown or classed_abstracts(page)


def labelled_abstracts(page: Page, label: labels.Label = labels.ABSTRACT) -> list[Shown]:
    found = []
    paragraphs_before = 0
    for at, line in enumerate(page.lines):
        paragraphs_before += line.is_prose and not line.setting.role
        # A "Summary" that follows the body of the article is its conclusion.
        if label is labels.SUMMARY and paragraphs_before > 3:
            break
        rest = label.rest_of(line)
        if rest is None or line.setting.role == "aside" or not (rest or label.heads(line)):
            continue
        following = page.section(at, _MAX_LINES)
        if rest and following and not (_goes_on(line, following[0]) or _leads_to_keywords(following)):
            following = []
        paragraphs, length = _paragraphs(line, following, started=bool(rest))
        text = _without_its_heading(page, _whole([rest, *paragraphs]))
        if is_abstract(page, text):
            found.append(Shown(text, line.text[:_LABEL_LENGTH].lower(), at + 1 + length))
            found += _translation(page, following[length:], text, at + 1 + length)
    return found


def _whole(paragraphs: list[str]) -> str:
    """A teaser may stand before the text that it begins, and the keywords after it."""
    kept: list[str] = []
    for text in filter(None, paragraphs):
        again = next(
            (at for at, one in enumerate(kept) if len(one) > _TEASER and one[:_TEASER] == text[:_TEASER]),
            None,
        )
        kept[len(kept) if again is None else again :] = [text]
    return _UNFOLD.sub("", labels.BEFORE_KEYWORDS.split(" ".join(kept), maxsplit=1)[0])


def _without_its_heading(page: Page, text: str) -> str:
    """An abstract set as for an abstracting journal opens with the authors and the title."""
    names, rest = names_and_title(text)
    is_headed = names and same_title(rest[: len(page.title)], page.title)
    return rest[len(page.title) :].lstrip(". ") if is_headed and rest[len(page.title) :][:1] == "." else text


def _translation(page: Page, following: list[Line], abstract: str, at: int) -> list[Shown]:
    """One that follows under the same label."""
    lines = list(takewhile(lambda line: is_sentence(line.text) or _UNFOLD.match(line.text), following))
    paragraphs, length = _paragraphs(lines[0], lines, started=True) if lines else ([], 0)
    text = _whole(paragraphs)
    is_translation = is_abstract(page, text) and (
        is_cyrillic(text) != is_cyrillic(abstract) or len({reads_as(text), reads_as(abstract)} - {None}) == 2
    )
    return [Shown(text, "translation", at + length)] if is_translation else []


def _goes_on(first: Line, second: Line) -> bool:
    """Whether an abstract that begins on its label's line has more paragraphs."""
    if first.setting.role != second.setting.role:
        return False
    in_own_element = (
        second.continues or first.setting.role == "abstract" or first.shared_depth < second.shared_depth
    )
    return in_own_element or labels.ABSTRACT_SECTION.opens(second)


def _leads_to_keywords(following: list[Line]) -> bool:
    sentences = takewhile(
        lambda line: is_sentence(line.text) and not labels.KEYWORDS.opens(line), following[:_MOST_UNBOXED]
    )
    count = len(list(sentences))
    return count > 0 and any(map(labels.KEYWORDS.opens, following[count : count + 1]))


def _paragraphs(label: Line, following: list[Line], *, started: bool) -> tuple[list[str], int]:
    """The abstract's lines, with the subheadings of a structured one, and how many lines it spans."""
    kept: list[Line] = []
    end = menu = 0
    for count, line in enumerate(following, 1):
        if line.setting.role == "figure" or _UNFOLD.match(line.text):
            continue
        is_before_the_text = not (kept or started)
        if is_before_the_text and line.is_link and line.setting.item:
            menu += 1  # of the article's sections
            continue
        if is_before_the_text and count <= _MOST_UNBOXED and _precedes_the_text(line):
            continue
        is_subheading = labels.ABSTRACT_SECTION.heads(line)
        if is_before_the_text and labels.ABSTRACT.heads(line):
            break
        if any(ending.opens(line) for ending in _ENDS_ABSTRACT) or _opens_another_part(line):
            break
        if (
            line.setting.role in ("aside", "keywords", "references")
            and line.setting.role != label.setting.role
        ):
            break
        if line.setting.heading or labels.BODY_SECTION.heads(line):
            structured = _is_subheading(kept[0]) if kept else not started
            if not structured or not _belongs_under(label, line):
                break
        elif line.mostly_links or not (is_subheading or line.continues or is_sentence(line.text)):
            if not is_before_the_text or count - menu > 3:
                break
            continue
        if kept and _changes_language(kept[-1], line):
            break
        kept.append(line)
        end = count
    while kept and (kept[-1].setting.heading or labels.ABSTRACT_SECTION.heads(kept[-1])):
        kept.pop()
        end -= 1
    return [line.text for line in kept], end


def _precedes_the_text(line: Line) -> bool:
    """A byline or a date of receipt, between the label and the abstract."""
    rest = line.text[:_MAX_LENGTH]
    for name in names_in(line) if is_byline(line) else ():
        rest = rest.replace(name, "")
    return (rest != line.text and len(letters(rest)) < 3) or bool(_RECEIVED.fullmatch(line.text))


def _opens_another_part(line: Line) -> bool:
    is_labelled = opens_with_a_label(line) and not labels.ABSTRACT_SECTION.opens(line)
    return is_labelled or bool(_AFTER_THE_ABSTRACT.match(line.text) or labels.HOW_TO_CITE.match(line.text))


def _is_subheading(line: Line) -> bool:
    return line.setting.heading > 0 or labels.ABSTRACT_SECTION.opens(line)


def _belongs_under(label: Line, heading: Line) -> bool:
    if 0 < label.setting.heading < heading.setting.heading:
        return True
    outranks = 0 < heading.setting.heading <= label.setting.heading and heading.setting.role != "abstract"
    return not outranks and labels.ABSTRACT_SECTION.heads(heading)


def is_sentence(text: str) -> bool:
    return len(text) >= 80 or (len(text) >= 20 and text.endswith((".", "?", ":", ";", "。")))


def _changes_language(before: Line, after: Line) -> bool:
    languages = {reads_as(before.text), reads_as(after.text)}
    if len(languages) == 1 or None in languages:
        return False
    are_long = min(len(before.text), len(after.text)) > _TELLS_ITS_LANGUAGE
    return are_long or ("ru" in languages and is_sentence(before.text))


def classed_abstracts(page: Page) -> list[Shown]:
    found = []
    end = 0
    for role, run in groupby(page.lines, key=lambda line: line.setting.role):
        lines = list(run)
        end += len(lines)
        if role == "abstract" and len(lines) <= _MAX_LINES:
            paragraphs, length = _paragraphs(lines[0], lines, started=False)
            if is_abstract(page, text := labels.ABSTRACT.strip(_whole(paragraphs))):
                found += [
                    Shown(text, "", end),
                    *_translation(page, lines[length:], text, end - len(lines) + length),
                ]
    return found


def is_abstract(page: Page, text: str) -> bool:
    return MIN_LENGTH <= len(text) <= _MAX_LENGTH and text != page.title and not _NO_ABSTRACT.match(text)
