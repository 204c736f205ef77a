"""The rules for who supervised the work."""

import re

from moluch_crawler.extraction.publishers.layout import BYLINE_LINES
from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.publishers.shown_names import supervisors_among
from moluch_crawler.extraction.publishers.tagged_names import people_in_tags
from moluch_crawler.extraction.toolkit.bylines import (
    FOOTNOTE_MARKS,
    is_workplace,
    looks_like_a_person,
    split_names,
)
from moluch_crawler.extraction.toolkit.names import final_name, same_person
from moluch_crawler.extraction.toolkit.tags import Found

_SUPERVISOR_TAGS = ("dc.contributor.advisor", "eprints.supervisors_name", "citation_dissertation_advisor")


def tagged(page: Page) -> Found[list[str]] | None:
    found = people_in_tags(page, *_SUPERVISOR_TAGS)
    return found and Found([person.name for person in found.value], found.rule)


def labelled_supervisors(page: Page) -> list[str]:
    parts = (part for fact in page.facts("supervisors") for part in _supervisors_in(fact.text))
    return list(dict.fromkeys(parts))


def supervisors_in_the_byline(page: Page) -> list[str]:
    names = (
        name for at in page.bylines_at[:1] for name in supervisors_among(page.lines_from(at, BYLINE_LINES))
    )
    return [name for name in names if not any(same_person(name, author.name) for author in page["authors"])]


def _supervisors_in(text: str) -> list[str]:
    """Degrees stand before a name as often as after it."""
    names = [name for name in split_names(text, is_list=True) if looks_like_a_person(name)]
    parts = (part.strip(FOOTNOTE_MARKS) for part in re.split("[,;]", text) if not is_workplace(part))
    return names or [name for part in parts if (name := final_name(part)) and looks_like_a_person(name)]
