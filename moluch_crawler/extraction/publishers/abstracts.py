"""The abstract: from a tag that holds all of it, or else from the page."""

import re
from dataclasses import dataclass
from itertools import groupby

from moluch_crawler.extraction.publishers import labels
from moluch_crawler.extraction.publishers.languages import reads_as
from moluch_crawler.extraction.publishers.lines import Line
from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.publishers.tags import Found, in_language, letters

_ABSTRACT_TAGS = (
    *("citation_abstract", "eprints.abstract", "dcterms.abstract", "dc.description.abstract", "dc.abstract"),
    "schema:abstract",
)
_DESCRIPTION_TAGS = ("dc.description", "dcterms.description", "schema:description")
_PREVIEW_TAGS = ("description", "og:description", "twitter:description")
_CUT_SHORT = re.compile(r"(?:\.\.\.|…)[\])]?$")
_NO_ABSTRACT = re.compile(
    r"no abstract|(?:an |this )?(?:abstract|article)[\w ]{0,20}(?:not|n't) (?:available|have)|©|copyright\b"
    r"|click to |in lieu of an abstract|includes bibliograph|thesis \(|submitted (?:by|in) |made available in",
    re.I,
)
_ENDS_ABSTRACT = (labels.KEYWORDS, labels.REFERENCES, labels.BACK_MATTER, labels.ABSTRACT)
_MIN_LENGTH = 40
_MAX_LINES = 40
_MAX_LENGTH = 10_000
_OPENING = 60


@dataclass(frozen=True, slots=True)
class Shown:
    text: str
    label: str
    end: int
    """The first line past the abstract."""


def find_abstract(page: Page, authors: list[str]) -> Found[str] | None:
    shown = labelled_abstracts(page) or labelled_abstracts(page, labels.SUMMARY) or _classed_abstracts(page)
    tagged = _from_tags(page, _ABSTRACT_TAGS)
    described = _from_tags(page, _DESCRIPTION_TAGS)
    claimed = tagged or described
    if claimed and (whole := _completed(page, claimed.value, shown)):
        # A few more letters on the page are a formula or a copyright line, unless the tag breaks off.
        slack = 1.1 if claimed.value.endswith(".") and not _CUT_SHORT.search(claimed.value) else 1
        if len(letters(whole)) > slack * len(letters(claimed.value)):
            return Found(whole, "visible abstract, of which the tags hold the start")
        return claimed
    if tagged and not _CUT_SHORT.search(tagged.value) and not _is_blurb(tagged.value, shown):
        return tagged
    if shown:
        language = page.language or reads_as(page.title.value if page.title else "")
        best = next((one for one in shown if language and reads_as(one.text) == language), shown[0])
        return Found(best.text, "visible abstract")
    if claimed:
        return (
            Found(claimed.value, claimed.rule + ", cut short")
            if _CUT_SHORT.search(claimed.value)
            else claimed
        )
    return _previewed_paragraph(page, authors) or _lone_paragraph(page, authors)


def find_english_abstract(page: Page, abstract: str | None) -> Found[str] | None:
    """The translation of an abstract that is in another language."""
    if abstract is None or reads_as(abstract) == "en":
        return None
    for group in page.tags.groups(*_ABSTRACT_TAGS, *_DESCRIPTION_TAGS):
        for tag in group.value:
            if tag.language in ("en", None) and reads_as(tag.value) == "en" and _is_abstract(page, tag.value):
                return Found(labels.ABSTRACT.strip(tag.value), group.rule + " in English")
    english = (one.text for one in labelled_abstracts(page) if reads_as(one.text) == "en")
    return next((Found(text, "visible abstract in English") for text in english), None)


def labelled_abstracts(page: Page, label: labels.Label = labels.ABSTRACT) -> list[Shown]:
    found = []
    for at, line in enumerate(page.lines):
        rest = label.rest_of(line)
        if rest is None or line.setting.role == "aside" or not (rest or label.heads(line)):
            continue
        # A "Summary" that follows the body of the article is its conclusion.
        if label is labels.SUMMARY and sum(earlier.is_prose for earlier in page.lines[:at]) > 3:
            break
        following = page.section(at, _MAX_LINES)
        if (
            rest
            and following
            and line.shared_depth >= following[0].shared_depth
            and line.setting.role != "abstract"
        ):
            following = following if labels.ABSTRACT_SECTION.opens(following[0]) else []
        if rest and following and following[0].setting.role != line.setting.role:
            following = []
        paragraphs, length = _paragraphs(line, following, started=bool(rest))
        text = " ".join([rest, *paragraphs]).strip()
        if _is_abstract(page, text):
            found.append(Shown(text, line.text[:6].lower(), at + 1 + length))
    return found


def _paragraphs(label: Line, following: list[Line], *, started: bool) -> tuple[list[str], int]:
    """The abstract's lines, with the subheadings of a structured one, and how many lines it spans."""
    kept: list[Line] = []
    end = 0
    for count, line in enumerate(following, 1):
        is_subheading = labels.ABSTRACT_SECTION.heads(line)
        if not kept and not started and labels.ABSTRACT.heads(line):
            break
        if any(ending.opens(line) for ending in _ENDS_ABSTRACT) or line.text.startswith("©"):
            break
        if (
            line.setting.role in ("aside", "keywords", "references")
            and line.setting.role != label.setting.role
        ):
            break
        if line.setting.heading or labels.BODY_SECTION.heads(line):
            structured = not (kept or started) or bool(kept and labels.ABSTRACT_SECTION.opens(kept[0]))
            outranks = 0 < line.setting.heading <= label.setting.heading and line.setting.role != "abstract"
            if outranks or not structured or not (is_subheading or labels.BODY_SECTION.heads(line)):
                break
        elif line.mostly_links or not (is_subheading or line.continues or _is_sentence(line.text)):
            if kept or started or count > 3:
                break
            continue
        if kept and _changes_language(kept[-1], line):
            break
        kept.append(line)
        end = count
    while kept and labels.ABSTRACT_SECTION.heads(kept[-1]):
        kept.pop()
        end -= 1
    return [line.text for line in kept], end


def _is_sentence(text: str) -> bool:
    return len(text) >= 80 or (len(text) >= 20 and text.endswith((".", "?", ":", ";", "。")))


def _changes_language(before: Line, after: Line) -> bool:
    languages = {reads_as(before.text), reads_as(after.text)}
    return before.is_prose and after.is_prose and len(languages) > 1 and None not in languages


def _classed_abstracts(page: Page) -> list[Shown]:
    found = []
    end = 0
    for role, run in groupby(page.lines, key=lambda line: line.setting.role):
        lines = list(run)
        end += len(lines)
        if role == "abstract" and len(lines) <= _MAX_LINES:
            text = labels.ABSTRACT.strip(" ".join(_paragraphs(lines[0], lines, started=False)[0]))
            if _is_abstract(page, text):
                found.append(Shown(text, "", end))
    return found


def _from_tags(page: Page, names: tuple[str, ...]) -> Found[str] | None:
    for group in page.tags.groups(*names):
        tags = [tag for tag in group.value if _is_abstract(page, tag.value)]
        if names is _DESCRIPTION_TAGS:
            # Repositories also describe funding, extent and degree here.
            tags = [tag for tag in tags if _is_sentence(tag.value) and not _cites_the_page(page, tag.value)]
        if tags:
            texts = [tag.value for tag in in_language(tags, page.language)]
            text = next(
                (text for text in texts if page.language and reads_as(text) == page.language), texts[0]
            )
            return Found(
                labels.ABSTRACT.strip(re.sub("^(?:Abstract|ABSTRACT)(?=[A-Z])", "", text)), group.rule
            )
    return None


def _is_abstract(page: Page, text: str) -> bool:
    is_title = page.title is not None and text == page.title.value
    return _MIN_LENGTH <= len(text) <= _MAX_LENGTH and not is_title and not _NO_ABSTRACT.match(text)


def _is_blurb(text: str, shown: list[Shown]) -> bool:
    return bool(shown) and 2 * len(text) < len(shown[0].text) and reads_as(text) == reads_as(shown[0].text)


def _cites_the_page(page: Page, text: str) -> bool:
    title = letters(page.title.value) if page.title else ""
    return (
        title in letters(text) and len(letters(text)) < len(title) + 200 and bool(re.search(r"\d{4}", text))
    )


def _completed(page: Page, start: str, shown: list[Shown]) -> str | None:
    """The visible abstract that opens with these words."""
    opening = letters(start)[:_OPENING]
    for one in shown:
        if opening in letters(one.text[: 3 * _OPENING]):
            return one.text
    if shown:
        return None
    return next(
        (line.text for line in page.lines if letters(line.text[: 3 * _OPENING]).startswith(opening)), None
    )


def _previewed_paragraph(page: Page, authors: list[str]) -> Found[str] | None:
    """A link preview is often the site's motto, so it counts only if the article's page goes on with it."""
    previews = [
        letters(labels.ABSTRACT.strip(text))[:_OPENING] for text in page.tags.values(*_PREVIEW_TAGS)[:3]
    ]
    openings = tuple(preview for preview in previews if len(preview) >= _MIN_LENGTH)
    for line in page.lines[page.title_at or 0 : page.references_at]:
        if _is_free_prose(page, line, authors) and letters(line.text).startswith(openings):
            return Found(line.text, "paragraph that the description tag quotes")
    return None


def _lone_paragraph(page: Page, authors: list[str]) -> Found[str] | None:
    """A landing page may set the abstract under the title with no label; a body would go on."""
    if page.title_at is None:
        return None
    following = page.lines[page.title_at + 1 : page.title_at + 25]
    for at, line in enumerate(following):
        if line.setting.heading:
            break
        if line.is_prose:
            goes_on = any(
                after.is_prose and after.shared_depth >= line.shared_depth
                for after in following[at + 1 :][:1]
            )
            if not goes_on and len(line.text) >= 250 and _is_free_prose(page, line, authors):
                return Found(line.text, "lone paragraph under the title")
            break
    return None


def _is_free_prose(page: Page, line: Line, authors: list[str]) -> bool:
    """Not the byline, the citation, or a notice about access."""
    return (
        line.is_prose
        and line.setting.role in ("", "abstract")
        and _is_abstract(page, line.text)
        and not _cites_the_page(page, line.text)
        and not any(author in line.text for author in authors[:3])
        and not re.search(
            r"cookies|javascript|subscri|log in|sign in|creative commons|https?:", line.text, re.I
        )
    )
