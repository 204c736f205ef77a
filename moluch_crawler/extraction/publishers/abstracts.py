"""The abstract: from a tag that holds all of it, or else from the page."""

import re

from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.publishers.shown_abstracts import (
    MIN_LENGTH,
    Shown,
    is_abstract,
    is_sentence,
    shown_abstracts,
)
from moluch_crawler.extraction.text import letters
from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.languages import reads_as
from moluch_crawler.extraction.toolkit.lines import Line
from moluch_crawler.extraction.toolkit.tags import Found, in_language

_ABSTRACT_TAGS = (
    *("citation_abstract", "eprints.abstract", "dcterms.abstract", "dc.description.abstract", "dc.abstract"),
    "schema:abstract",
)
_DESCRIPTION_TAGS = ("dc.description", "dcterms.description", "schema:description")
_PREVIEW_TAGS = ("description", "og:description", "twitter:description")
_CUT_SHORT = re.compile(r"(?:\.\.\.|…)[\])]?$")
_OPENING = 60


def stated(page: Page) -> Found[str] | None:
    """What the tags hold or the page shows, whichever is the whole abstract in the article's language."""
    shown = shown_abstracts(page)
    tagged = _from_tags(page, _ABSTRACT_TAGS)
    claimed = tagged or _from_tags(page, _DESCRIPTION_TAGS)
    if claimed and (whole := _completed(page, claimed.value, shown)):
        # A few more letters on the page are a formula or a copyright line, unless the tag breaks off.
        slack = 1.1 if claimed.value.endswith(".") and not _CUT_SHORT.search(claimed.value) else 1
        if len(letters(whole)) > slack * len(letters(claimed.value)):
            return Found(whole, "visible abstract, of which the tags hold the start")
        return claimed
    if tagged and not _CUT_SHORT.search(tagged.value) and not _is_blurb(tagged.value, shown):
        return tagged
    if shown:
        language = page.language or reads_as(page.title)
        best = next((one for one in shown if language and reads_as(one.text) == language), shown[0])
        is_translation = claimed and reads_as(claimed.value) == language != reads_as(best.text)
        return claimed if is_translation else Found(best.text, "visible abstract")
    if claimed and _CUT_SHORT.search(claimed.value):
        return Found(claimed.value, claimed.rule + ", cut short")
    return claimed


def english(page: Page) -> Found[str] | None:
    """The translation of an abstract that is in another language."""
    if page["abstract"] is None or reads_as(page["abstract"]) == "en":
        return None
    for group in page.tags.groups(*_ABSTRACT_TAGS, *_DESCRIPTION_TAGS):
        for tag in group.value:
            if tag.language in ("en", None) and reads_as(tag.value) == "en" and is_abstract(page, tag.value):
                return Found(labels.ABSTRACT.strip(tag.value), group.rule + " in English")
    texts = (one.text for one in shown_abstracts(page) if reads_as(one.text) == "en")
    return Found(next(texts, ""), "visible abstract in English")


def _from_tags(page: Page, names: tuple[str, ...]) -> Found[str] | None:
    for group in page.tags.groups(*names):
        tags = [tag for tag in group.value if is_abstract(page, tag.value)]
        if names is _DESCRIPTION_TAGS:
            # Repositories also describe funding, extent and degree here.
            tags = [tag for tag in tags if is_sentence(tag.value) and not _cites_the_page(page, tag.value)]
        if tags:
            texts = [tag.value for tag in in_language(tags, page.language)]
            text = next(
                (text for text in texts if page.language and reads_as(text) == page.language), texts[0]
            )
            return Found(
                labels.ABSTRACT.strip(re.sub("^(?:Abstract|ABSTRACT)(?=[A-Z])", "", text)), group.rule
            )
    return None


def _is_blurb(text: str, shown: list[Shown]) -> bool:
    return bool(shown) and 2 * len(text) < len(shown[0].text) and reads_as(text) == reads_as(shown[0].text)


def _cites_the_page(page: Page, text: str) -> bool:
    title = page.title_letters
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


def paragraph_that_a_preview_quotes(page: Page) -> str | None:
    """A link preview is often the site's motto, so it counts only if the article's page goes on with it."""
    previews = [
        letters(labels.ABSTRACT.strip(text))[:_OPENING] for text in page.tags.values(*_PREVIEW_TAGS)[:3]
    ]
    openings = tuple(preview for preview in previews if len(preview) >= MIN_LENGTH)
    for line in page.lines[page.title_at or 0 : page.references_at]:
        if _is_free_prose(page, line) and letters(line.text).startswith(openings):
            return line.text
    return None


def lone_paragraph_under_the_title(page: Page) -> str | None:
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
            if not goes_on and len(line.text) >= 250 and _is_free_prose(page, line):
                return line.text
            break
    return None


def _is_free_prose(page: Page, line: Line) -> bool:
    """Not the byline, the citation, or a notice about access."""
    return (
        line.is_prose
        and line.setting.role in ("", "abstract")
        and is_abstract(page, line.text)
        and not _cites_the_page(page, line.text)
        and not any(author.name in line.text for author in page["authors"][:3])
        and not re.search(
            r"cookies|javascript|subscri|log in|sign in|creative commons|https?:", line.text, re.I
        )
    )
