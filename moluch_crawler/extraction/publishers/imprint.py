"""The rules for the work's place in its journal, and for its publisher."""

import re
from collections.abc import Callable

from moluch_crawler.extraction.publishers.journals import abbreviates
from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.toolkit.bylines import is_organisation
from moluch_crawler.extraction.toolkit.common import PUBLISHER_TAGS, VOLUME_TAGS
from moluch_crawler.extraction.toolkit.imprints import (
    LONGEST_IMPRINT,
    NUMBER,
    PRINTED_BY,
    RANGE,
    marked_place,
    page_range,
)
from moluch_crawler.extraction.toolkit.languages import is_cyrillic
from moluch_crawler.extraction.toolkit.rules import Rule, only, tagged
from moluch_crawler.extraction.toolkit.tags import Found

_ONLY_PAGES = re.compile(r"(?i:[сc]\.|стр\.|pp?\.?|pages) ?(\d{1,5}) ?[-–—] ?(\d{1,5})\.?")
_AWARDED_BY = re.compile(
    r"(?: ; |(?i:thesis|dissertation), )(?P<publisher>[^;:\[\]]{5,200}?)(?:\.? [—–-] |\.?$)"
)
_CITY = re.compile(r"^[А-ЯЁA-Z][\w.-]{1,20} : ")

tagged_issue = tagged(
    *("citation_issue", "prism.number", "eprints.number", "dc.source.issue", "dc.citation.issue"),
    *("bibo.issue", "schema:issueNumber", "script:issue"),
)
tagged_institution = tagged(
    *("citation_dissertation_institution", "citation_technical_report_institution", "eprints.institution"),
    "thesis.degree.grantor",
)


def tagged_volume(page: Page) -> Found[str] | None:
    """OJS writes 0 for a journal that has no volumes."""
    found = page.tags.first(*VOLUME_TAGS)
    return found if found and found.value != "0" else None


def labelled(kind: str, read: Callable[[str], object] = str) -> Rule[Page]:
    """The first value under a label of this kind that can be read as one."""
    return lambda page: Found(
        next(filter(None, (read(fact.text) for fact in page.facts(kind))), None), "label"
    )


def _volume(text: str) -> str | None:
    found = re.match(r"(?:\d{1,4}|[IVXL]+)(?= ?$| ?[,.;(]| [^\Wa-zа-я\d])", text)
    return found[0] if found else marked_place(text[:12]).volume


def _number(text: str) -> str | None:
    found = re.match(rf"(?:[№#] ?)?([A-Z]?{NUMBER})(?![\w-])(?! [a-zа-я]{{3}})", text)
    return found[1] if found and not re.fullmatch(r"(?:19|20)\d\d", found[1]) else marked_place(text).number


def _pages(text: str) -> str | None:
    """A lone number is as likely the length of a book."""
    found = re.match(rf"(?:[СсCp]{{1,2}}\. ?)?{RANGE}", text) or re.match(
        r"[Сс] (\d{1,5}) по (\d{1,5})\b", text
    )
    return page_range(found) if found and found[2] else None


labelled_volume = labelled("volume", _volume)
labelled_number = labelled("number", _number)
labelled_pages = labelled("pages", _pages)
labelled_section = labelled("section", lambda text: text if len(text) < 100 and text[0].isupper() else None)
labelled_publisher = labelled(
    "publisher", lambda text: re.sub(r" ?\([А-ЯЁ][\w .-]{1,30}[а-я]\)$", "", text[:300])
)


def labelled_first_and_last_page(page: Page) -> str | None:
    ends = [fact.text for kind in ("first_page", "last_page") for fact in page.facts(kind)[:1]]
    return "-".join(dict.fromkeys(ends)) if ends and all(map(str.isdecimal, ends)) else None


def pages_beside_the_title(page: Page) -> str | None:
    """Alone in their line: «С. 33–41»."""
    return only(page_range(_ONLY_PAGES.fullmatch(line.text)) for line in page.masthead)


def in_the_bibtex_entry(*names: str) -> Rule[Page]:
    return lambda page: Found(next(filter(None, map(page.entry.get, names)), None), "BibTeX entry")


def publisher_in_the_citation_line(page: Page) -> str | None:
    """That of a book, or of the collection that holds the work; a thesis's institution."""
    texts = [page.citation.tail] if page.citation else []
    texts += [line.text for fact in page.facts("source")[:1] for line in page.lines_of_a_book(fact)]
    pattern = _AWARDED_BY if page["type"] == "thesis" else PRINTED_BY
    found = next(filter(None, (pattern.search(text[:LONGEST_IMPRINT]) for text in texts)), None)
    is_one = found and page["type"] != "article" and (pattern is PRINTED_BY or is_organisation(found[0]))
    return found["publisher"] if found and is_one else None


def labelled_lone_page(page: Page) -> str | None:
    """In a journal or a collection, it is the work's only page."""
    texts = (fact.text for fact in page.facts("pages") if fact.text.isdecimal())
    return next(texts, None) if page.facts("number") or page.facts("source") else None


def cited_volume(page: Page) -> Found[str | None] | None:
    """A report's number stands where a journal's volume would, and so does that of a journal with no volumes."""
    if not (cited := page.citation):
        return None
    is_the_number = not cited.number and cited.volume == page["issue"] and not marked_place(cited.tail).volume
    is_the_reports = cited.volume == page.tags.text("citation_technical_report_number")
    return (
        None
        if is_the_reports or (is_the_number and is_cyrillic(page.title))
        else Found(cited.volume, "citation line")
    )


def in_the_source_line(part: str) -> Rule[Page]:
    return lambda page: Found(getattr(page.source_line, part), "source line")


def in_the_volume_line(part: str) -> Rule[Page]:
    return lambda page: Found(getattr(page.volume_line, part), "volume line")


def tagged_publisher(page: Page) -> Found[str] | None:
    """An index may give the journal's abbreviation for it, and a library sets the city before it."""
    found = page.tags.first(*PUBLISHER_TAGS)
    if not found or abbreviates(found.value, page["journal"] or ""):
        return None
    return Found(_CITY.sub("", found.value), found.rule)


def awarding_institution(page: Page) -> object:
    """It stands for the publisher of a thesis or a report."""
    return page["type"] in ("thesis", "report") and (
        tagged_institution(page) or labelled("institution")(page)
    )
