"""When the article came out. The year is the issue's, not that of going online or of being scanned."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

from moluch_crawler.extraction.publishers.imprint import tagged_issue, tagged_volume
from moluch_crawler.extraction.publishers.journals import conference_above_the_title
from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.toolkit.common import tagged_pages
from moluch_crawler.extraction.toolkit.dates import MONTH, YEAR_FIRST, Dated, parse_date
from moluch_crawler.extraction.toolkit.imprints import LONGEST_IMPRINT, PRINTED_BY, read_imprint
from moluch_crawler.extraction.toolkit.tags import Found

_ISSUE_DATE_TAGS = (
    *("citation_publication_date", "citation_cover_date", "citation_date", "citation_year", "eprints.date"),
    *("prism.coverdate", "prism.coverdisplaydate", "dcterms.issued", "dc.date.issued", "dc.issued"),
    *("schema:issue datePublished", "script:date"),
)
_OTHER_DATE_TAGS = (
    *("prism.publicationdate", "schema:datePublished", "dc.date", "dcterms.date", "citation_online_date"),
    *("dc.date.created", "dcterms.created", "article:published_time"),
)
_DATE_LINE = re.compile(
    r"(?:(?:first )?published(?: online| on)?|(?:publication|issue) date|опубликовано"
    r"|^date(?: of publication)?|^year) ?:? (?=\d|\w+\.? \d)",
    re.I,
)
_BARE_DATE = re.compile(r"(?:\d\d? )?(?:[^\W\d]+[/-])?[^\W\d]+\.? (?:\d\d?, )?\d{4}")
_ENDS_IN_A_YEAR = re.compile(r"(?:\([A-Z][\w-]{1,15}|^[А-ЯЁ][\w.-]{1,20},) (?P<year>(?:19|20)\d\d)[).]?$")
_LONGEST_DATE = 60
_SOLAR_HIJRI_YEARS = range(1280, 1450)


def year(page: Page) -> Found[int] | None:
    best = next(_dates(page), None)
    return best and Found(best.value.year, best.rule)


def published(page: Page) -> Found[str | None] | None:
    """The first full date that agrees with the year's source."""
    first = next(_dates(page), None)
    if first is None:
        return None
    # A year that the page shows says nothing of the month; the issue's own date does.
    issue_dates = (found for found in _tagged(page, _ISSUE_DATE_TAGS) if found.value.year == first.value.year)
    best = next(issue_dates, first)
    month = None if (best.value.month, best.value.day) == (1, 1) else best.value.month
    for found in _dates(page):
        agrees = found.value.year == best.value.year and month in (None, found.value.month)
        if agrees and found.value.iso() and not _is_padded(found):
            return Found(found.value.iso(), found.rule)
    return None if "cover" in best.rule else Found(best.value.iso(), best.rule)


def _is_padded(found: Found[Dated]) -> bool:
    """A bare year is often written as 1 January, and a cover's month as its first day."""
    return found.value.day == 1 and (found.value.month == 1 or "cover" in found.rule)


def _dates(page: Page) -> Iterator[Found[Dated]]:
    """The surest first."""
    line, cited = page.volume_line, page.citation
    if line.year and _is_this_volume(page):
        yield Found(Dated(line.year), "volume line")
    if cited and cited.year and (cited.volume or cited.number):
        yield Found(Dated(cited.year), "citation line")
    yield from _tagged(page, _ISSUE_DATE_TAGS)
    yield from _labelled(page, "year", "issued")
    for fact in page.facts("number")[:1]:
        if shown := read_imprint(f"№ {fact.text.lstrip('№# ')}").year:
            yield Found(Dated(shown), "label")
    for shown, rule in (
        (line.year, "volume line"),
        (cited.year if cited else None, "citation line"),
        (page.source_line.year, "source line"),
        (_year_of(page.entry.get("year", "")), "BibTeX entry"),
        (_year_under_the_source(page), "source line"),
    ):
        if shown:
            yield Found(Dated(shown), rule)
    yield from _tagged(page, _OTHER_DATE_TAGS)
    for found in page.tags.each(*_ISSUE_DATE_TAGS, *_OTHER_DATE_TAGS):
        if page.language == "fa" and (converted := _from_solar_hijri(found.value)):
            yield Found(converted, found.rule + ", from the Solar Hijri calendar")
    yield from _labelled(page, "published")
    if dated := parse_date(conference_above_the_title(page) or ""):
        yield Found(Dated(dated.year), "conference above the title")
    yield from _beside_the_title(page)


def _beside_the_title(page: Page) -> Iterator[Found[Dated]]:
    for text in (line.text for line in page.masthead):
        label = _DATE_LINE.search(text)
        is_bare = _BARE_DATE.fullmatch(text) and MONTH.search(text)
        is_issue = re.search(r"\b(?:issue|выпуск)\b\.? ?\d", text, re.I)
        if (label or is_bare or is_issue) and (dated := parse_date(text[label.end() if label else 0 :])):
            yield Found(Dated(dated.year) if is_issue else dated, "date shown with the title")


def _year_of(text: str) -> int | None:
    return dated.year if (dated := parse_date(text)) else None


def _year_under_the_source(page: Page) -> int | None:
    """A book's name may have its city and publisher in a line below; that of proceedings may end in their year."""
    for fact in page.facts("source")[:1]:
        for line in page.lines_of_a_book(fact):
            if found := PRINTED_BY.search(line.text[:LONGEST_IMPRINT]) or _ENDS_IN_A_YEAR.search(fact.text):
                return int(found["year"])
    return None


def _is_this_volume(page: Page) -> bool:
    """A line beside the title may as well announce the newest issue, so it beats a tag only if tags confirm it."""
    line = page.volume_line
    tagged = (
        (tagged_volume(page), line.volume),
        (tagged_issue(page), line.number),
        (tagged_pages(page), line.pages),
    )
    agreements = [tag.value == shown for tag, shown in tagged if isinstance(tag, Found) and shown]
    return all(agreements) and bool(agreements or line.pages or page.facts("number"))


def _labelled(page: Page, *kinds: str) -> Iterator[Found[Dated]]:
    for kind in kinds:
        for fact in page.facts(kind)[:1]:
            if len(fact.text) < _LONGEST_DATE and (dated := parse_date(fact.text)):
                yield Found(dated, "label")


def _tagged(page: Page, names: tuple[str, ...]) -> Iterator[Found[Dated]]:
    for group in page.tags.groups(*names):
        # Repositories list the moments of deposit under the same name, before the date of issue.
        for tag in sorted(group.value, key=lambda tag: bool(re.search(r"T\d\d:", tag.value))):
            if dated := parse_date(tag.value):
                yield Found(dated, group.rule)


def _from_solar_hijri(text: str) -> Dated | None:
    """Needs the day, as a Persian year spans two of ours. Leap years follow the 33-year cycle."""
    match = YEAR_FIRST.match(text)
    if match is None or not match[3] or int(match[1]) not in _SOLAR_HIJRI_YEARS:
        return None
    year, month, day = int(match[1]), int(match[2]), int(match[3])
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return None
    days = 365 * (year - 1400) + (8 * year + 21) // 33 - 340 + 30 * (month - 1) + min(month - 1, 6) + day - 1
    converted = date(2021, 3, 21) + timedelta(days)
    return Dated(converted.year, converted.month, converted.day)
