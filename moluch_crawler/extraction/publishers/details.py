"""These rules find the publication details: journal, volume, number, pages, publisher and dates."""

import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import islice

from moluch_crawler.extraction.dates import MONTH, YEAR_FIRST, Dated, parse_date, year_in
from moluch_crawler.extraction.languages import is_cyrillic
from moluch_crawler.extraction.names import is_organisation
from moluch_crawler.extraction.publication import (
    AWARDED_BY,
    COLLECTION,
    LONGEST_DETAILS,
    PRINTED_BY,
    PublicationDetails,
    labelled_numbering,
    lone_pages,
    number_after_label,
    pages_after_label,
    read_details,
    split_number,
    volume_after_label,
)
from moluch_crawler.extraction.publishers.page import CONTAINER_TAGS, Page
from moluch_crawler.extraction.rules import PUBLISHER_TAGS, VOLUME_TAGS, Rule, only, tagged, tagged_pages
from moluch_crawler.extraction.software import Software, software_of
from moluch_crawler.extraction.tags import Found
from moluch_crawler.extraction.text import Line, clean, with_ancestors
from moluch_crawler.utils.text import letters

_NAMES_A_JOURNAL = re.compile(
    r"\b(?:journal|magazine|letters|transactions|annals|bulletin|quarterly|proceedings|acta|revista|revue"
    r"|zeitschrift|журнал|вестник|вісник|известия|записки|труды|бюллетень)\b",
    re.I,
)
_NAMES_NO_JOURNAL = re.compile(
    r"\b(?:home|archives?|contents?|issues?|articles?|published|access|main|back|return|volumes?|available|cite"
    r"|главная|архив|выпуск\w*|номер\w*|стать[яи]|содержание|опубликован\w*|вернуться|назад|категория|рубрика|category|posted)\b|^Россия,|[>›→|]",
    re.I,
)
_JOURNAL_IN_QUOTES = re.compile(r"(?i:журнал|издание) [«\"]([^«»\"]{2,200})[»\"]")
_CALLS_ITSELF = re.compile(rf"(?:[\w-]+(?:ый|ий|ое) ){{0,4}}{_JOURNAL_IN_QUOTES.pattern}")
_MARKS_THE_JOURNAL = re.compile("journal[-_]*(?:title|name)", re.I)
_A_CONFERENCE = re.compile(
    r"(?:[IVXLC]+|\d+(?:th|st|nd|rd|-я)) (?:[\w-]+ ){0,5}(?i:конференция|conference)\b"
)
_ANY_JOURNAL = re.compile(r"(?:(?:научн|электронн|международн|сетев|рецензируем)[\w-]+ )*журнал", re.I)
_DESCRIBES_A_JOURNAL = re.compile(
    r"журнал\b(?! [а-я]+(?:ой|ых|их|ии)\b)|peer|access|[|:].*:|\d{4}|.{120}", re.I
)
_SITE_HEADING_LINES = 40


def labelled_journal(page: Page) -> str | None:
    """Return the journal's name after its label, without the volume and number that may follow it."""
    for value in page.labelled_values("journal"):
        details = read_details(value.text)
        name = details.journal if details.has_numbering or value.text.startswith("«") else value.text
        last = next(run for run in reversed(page.lines[value.at].runs) if run.text.strip()).text.strip()
        if name and re.fullmatch(r"(?:19|20)\d\d", last):  # The year is in an element of its own.
            name = name.removesuffix(last).rstrip(" ,")
        if name and _is_a_name(page, name):
            return name
    return None


def journal_in_the_volume_line(page: Page) -> str | None:
    """Return the name in the volume line, which is often complete where the citation line abbreviates it."""
    name, year = page.volume_line.journal, page.volume_line.year
    if not (name and year and _is_a_name(page, name)) or _NAMES_NO_JOURNAL.search(name):
        return None
    if (cited := page.citation) and (
        cited.details.year != year or len(cited.details.journal or "") > len(name)
    ):
        return None
    # Under a labelled source, the volume line starts with the city and the publisher.
    return (
        None
        if any(value.at + 1 in page.volume_lines for value in page.labelled_values("source")[:1])
        else name
    )


def site_name_that_the_citation_abbreviates(page: Page) -> str | None:
    short = (page.citation.details.journal if page.citation else "") or page.source_line.journal or ""
    if "." not in short:
        return None
    headings = (line.text for line in page.lines[: page.title_at] if line.markup.heading == 1)
    names = (*_site_names(page), *islice(headings, 2), *(line.text for line in _site_heading(page, 1)))
    return next((name for name in names if abbreviates(short, name)), None)


def labelled_collection(page: Page) -> str | None:
    """Return the book or proceedings under a label such as «Источник».

    A source with no details may be a website, so there must be pages, a date or a word for a collection.
    """
    names = [
        value.text
        for value in (*page.labelled_values("source"), *page.labelled_values("conference"))
        if _is_a_name(page, value.text)
    ]
    if not names:
        return None
    is_one = (
        page["pages"]
        or page.labelled_values("conference")
        or COLLECTION.search(names[0])
        or (page["pdf_url"] and re.search(r"\b(?:19|20)\d\d\b", names[0]))
    )
    return names[0] if is_one else None


def container_tag(page: Page) -> Found[str] | None:
    """Return the name in `DC.relation.ispartof`, unless it may be just a collection of the repository."""
    tag = page.tags.first(*CONTAINER_TAGS)
    if tag is None or not (name := read_details(tag.value).journal) or not _is_a_name(page, name):
        return None
    is_a_container = _has_numbering(page) or page["issn"] or _NAMES_A_JOURNAL.search(name)
    return Found(name, tag.rule) if is_a_container or COLLECTION.search(name) else None


def name_above_the_volume_line(page: Page) -> str | None:
    for at in page.volume_lines[:1]:
        above = [line for line in page.lines[max(at - 2, 0) : at] if not re.search(r"\d{4}$", line.text)]
        if above and _is_a_name(page, name := above[-1].text) and not _NAMES_NO_JOURNAL.search(name):
            is_boxed_with_it = page.lines[at].shared_depth > above[-1].shared_depth
            is_main_heading = above[-1].markup.heading == 1 and not (
                re.search(r"\d", name) or is_organisation(name)
            )
            is_set_off = at < (page.title_at or 0) and (
                is_main_heading or (is_boxed_with_it and above[-1].is_link)
            )
            if (
                is_set_off
                or _NAMES_A_JOURNAL.search(name)
                or letters(name) in map(letters, _site_names(page))
            ):
                return name
    return None


def journal_in_the_window_title(page: Page) -> str | None:
    """Return the journal named in `<title>`. That may name a platform instead, so more evidence is needed."""
    cited = [line.text for line in page.lines_near_title] + list(islice(page.labelled_citations(), 3))
    for name in _site_names(page):
        has_numbering = _has_numbering(page)
        if has_numbering and (quoted := _JOURNAL_IN_QUOTES.search(name)):
            return quoted[1]
        if has_numbering and _NAMES_A_JOURNAL.search(name) and not _ANY_JOURNAL.fullmatch(name):
            return name
        if any(abbreviates(re.split(r"\d", text)[0], name) for text in cited if re.search(r"\d{4}", text)):
            return name
    return None


def only_marked_journal(page: Page) -> str | None:
    """Return the only name beside the title that is in an element named for the journal."""
    marked = (
        line
        for line in page.lines_near_title
        if any(
            _MARKS_THE_JOURNAL.search(node.attrs.sget("class")) for node in (line.block, line.runs[0].element)
        )
    )
    return only(
        line.text for line in marked if _is_a_name(page, line.text) and not re.search(r"\d", line.text)
    )


def name_beside_the_issn(page: Page) -> str | None:
    """Return the name beside the ISSN in the site's header. Several are a publisher's list of journals."""
    top = _site_heading(page, _SITE_HEADING_LINES)
    names = {
        line.parts()[0].partition("ISSN")[0].rstrip(" ,.(|") or before
        for before, line in zip(["", *(line.text for line in top)], top, strict=False)
        if "ISSN" in line.text and "ISSN" not in before
    }
    if len(names) != 1 or not (_has_numbering(page) or page["doi"]):
        return None
    name = quoted[1] if (quoted := _JOURNAL_IN_QUOTES.search(text := names.pop())) else text
    is_one = quoted or (_NAMES_A_JOURNAL.search(name) and not _DESCRIBES_A_JOURNAL.search(name))
    return name if is_one and _is_a_name(page, name) else None


def name_at_the_top_and_in_the_copyright(page: Page) -> str | None:
    """Return a name in both the site's header and its copyright line, or one that the top line calls a journal."""
    if not (page["volume"] or page["issue"]):
        return None
    if page.title_at and (quoted := _CALLS_ITSELF.fullmatch(page.lines[0].text[:300])):
        return quoted[1]
    owners = [letters(line.text) for line in page.lines[-_SITE_HEADING_LINES:] if "©" in line.text]
    for name in (line.text for line in _site_heading(page, 3)):
        is_one = _NAMES_A_JOURNAL.search(name) and not _DESCRIBES_A_JOURNAL.search(name) and " " in name
        if is_one and any(letters(name) in owner for owner in owners) and _is_a_name(page, name):
            return name
    return None


def conference_above_the_title(page: Page) -> str | None:
    """Return a heading that names a numbered conference, such as «XI Международная научная конференция …»."""
    above = (page.lines[at] for at in page.own_lines[:20] if 0 < (page.title_at or 0) - at <= 4)
    names = [line.text for line in above if line.markup.heading and _A_CONFERENCE.match(line.text)]
    return names[0] if len(names) == 1 else None


def abbreviates(short: str, name: str) -> bool:
    """Return whether `short` abbreviates each word of `name`."""
    stems = re.findall(r"\w+", re.sub(r"(?<=\bун)-та?\b|(?<=\bин)-та?\b", "", short[:100].lower()))
    words = [
        word for word in re.findall(r"\w+", name[:300].lower()) if word not in ("the", "of", "and", "in", "и")
    ]
    return 1 < len(stems) == len(words) and all(map(str.startswith, words, stems))


def _has_numbering(page: Page) -> bool:
    return bool(page["volume"] or page["issue"] or page["pages"])


def _site_heading(page: Page, most: int) -> list[Line]:
    """Return the page's first lines, as far as they stand above the title."""
    return page.lines[: min(page.title_at or 0, most)]


def _site_names(page: Page) -> list[str]:
    titles = (*page.window_titles, page.tags.text("og:site_name"))
    parts = (part for title in titles for part in re.split(" (?:[|—–-]|::) ", title)[:6])
    return [part for part in parts if letters(part) not in page.title_letters and _is_a_name(page, part)]


def _is_a_name(page: Page, text: str) -> bool:
    is_the_title = page.title_letters in letters(text) and 3 * len(page.title) > len(text)
    is_other = is_the_title or re.search(r"https?:|www\.|^\W|^(?i:issn)", text.lstrip('«"“'))
    return 1 < len(letters(text)) < 250 and not text[0].islower() and not is_other and not text.isdecimal()


# Volume, number, pages and publisher.


_CITY = re.compile(r"^[А-ЯЁA-Z][\w.-]{1,20} : ")

_NUMBER_TAGS = (
    *("citation_issue", "prism.number", "eprints.number", "dc.source.issue", "dc.citation.issue"),
    *("bibo.issue", "schema:issueNumber", "script:issue"),
)
tagged_institution = tagged(
    *("citation_dissertation_institution", "citation_technical_report_institution", "eprints.institution"),
    "thesis.degree.grantor",
)


def tagged_number(page: Page) -> Found[str | None] | None:
    found = page.tags.first(*_NUMBER_TAGS)
    return found and Found(split_number(found.value).number, found.rule)


def selected_issue(page: Page) -> Found[str] | None:
    return page.selected.get("issue")


def running_number(page: Page) -> str | None:
    """Return the figure in brackets after the issue's number, as in «№ 4 (55)»."""
    stated = [split_number(page.tags.text(*_NUMBER_TAGS)), page.volume_line, page.source_line, category(page)]
    stated += [page.citation.details] if page.citation else []
    return next((each.issue for each in stated if each.issue and each.number == page["number"]), None)


def category(page: Page) -> PublicationDetails:
    """Return the issue that a blog files the post under, such as «2024 № 1», if there is exactly one."""
    if page.title_at is None or (title := page.lines[page.title_at]).is_link:
        return PublicationDetails()
    # A page that lists posts has their categories too, but its title is outside them.
    posts = [node for node in with_ancestors(title.block, 6) if node.tag == "article"]
    named = (read_details(clean(link.text())) for post in posts[:1] for link in post.css("a[rel~=category]"))
    issues = (each for each in named if each.year and (each.number or each.volume))
    return only(issues) or PublicationDetails()


def in_the_category(part: str) -> Rule[Page]:
    return lambda page: Found(getattr(category(page), part), "category of the post")


def tagged_volume(page: Page) -> Found[str] | None:
    """Return the volume from the tags, ignoring the 0 that OJS writes for a journal with no volumes."""
    found = page.tags.first(*VOLUME_TAGS)
    return found if found and found.value != "0" else None


def labelled(kind: str, read: Callable[[str], object] = str) -> Rule[Page]:
    """Make a rule that returns the first value under a label of this kind that `read` accepts."""
    return lambda page: Found(
        next(filter(None, (read(value.text) for value in page.labelled_values(kind))), None), "label"
    )


labelled_volume = labelled("volume", volume_after_label)
labelled_number = labelled("number", number_after_label)
labelled_pages = labelled("pages", pages_after_label)
labelled_section = labelled("section", lambda text: text if len(text) < 100 and text[0].isupper() else None)
labelled_publisher = labelled(
    "publisher", lambda text: re.sub(r" ?\([А-ЯЁ][\w .-]{1,30}[а-я]\)$", "", text[:300])
)


def labelled_first_and_last_page(page: Page) -> str | None:
    ends = [value.text for kind in ("first_page", "last_page") for value in page.labelled_values(kind)[:1]]
    return "-".join(dict.fromkeys(ends)) if ends and all(map(str.isdecimal, ends)) else None


def pages_beside_the_title(page: Page) -> str | None:
    """Return the pages from a line beside the title that holds nothing else, such as «С. 33–41»."""
    shown = (lone_pages(line.text, needs_label=True) for line in page.lines_near_title)
    return only(pages for pages in shown if pages and "-" in pages)


def in_the_bibtex_entry(*names: str) -> Rule[Page]:
    return lambda page: Found(next(filter(None, map(page.entry.get, names)), None), "BibTeX entry")


def publisher_in_the_citation_line(page: Page) -> str | None:
    """Return the publisher of a book or a collection, or the institution of a thesis, from the citation."""
    texts = [page.citation.tail] if page.citation else []
    texts += [
        line.text for value in page.labelled_values("source")[:1] for line in page.lines_of_a_book(value)
    ]
    pattern = AWARDED_BY if page["type"] == "thesis" else PRINTED_BY
    found = next(filter(None, (pattern.search(text[:LONGEST_DETAILS]) for text in texts)), None)
    is_one = found and page["type"] != "article" and (pattern is PRINTED_BY or is_organisation(found[0]))
    return found["publisher"] if found and is_one else None


def labelled_lone_page(page: Page) -> str | None:
    """Return a single labelled page number. In a journal or a collection it is a page, and not a length."""
    texts = (value.text for value in page.labelled_values("pages") if value.text.isdecimal())
    return next(texts, None) if page.labelled_values("number") or page.labelled_values("source") else None


def cited_volume(page: Page) -> Found[str | None] | None:
    """Return the volume in the citation line, unless that figure is really the number of a report or an issue."""
    if not (cited := page.citation):
        return None
    is_the_number = (
        not cited.details.number
        and cited.details.volume == page["number"]
        and not labelled_numbering(cited.tail).volume
    )
    has_running_number = cited.details.volume == page["number"] != page["issue"] == cited.details.number
    is_the_reports = cited.details.volume == page.tags.text("citation_technical_report_number")
    is_no_volume = is_the_reports or has_running_number or (is_the_number and is_cyrillic(page.title))
    return None if is_no_volume else Found(cited.details.volume, "citation line")


def in_the_source_line(part: str) -> Rule[Page]:
    return lambda page: Found(getattr(page.source_line, part), "source line")


def in_the_volume_line(part: str) -> Rule[Page]:
    return lambda page: Found(getattr(page.volume_line, part), "volume line")


def tagged_publisher(page: Page) -> Found[str] | None:
    """Return the tagged publisher without its city, unless the tag only abbreviates the journal's name."""
    found = page.tags.first(*PUBLISHER_TAGS)
    if not found or abbreviates(found.value, page["journal"] or ""):
        return None
    return Found(_CITY.sub("", found.value), found.rule)


def awarding_institution(page: Page) -> object:
    """Return the institution of a thesis or a report, which counts as its publisher."""
    return page["type"] in ("thesis", "report") and (
        tagged_institution(page) or labelled("institution")(page)
    )


# Dates.


_ISSUE_DATE_TAGS = (
    *("citation_publication_date", "citation_cover_date", "citation_date", "citation_year", "eprints.date"),
    *("prism.coverdate", "prism.coverdisplaydate", "dcterms.issued", "dc.date.issued", "dc.issued"),
    *("schema:issue datePublished", "script:date"),
)
_COVER_DATE_TAGS = ("citation_cover_date", "prism.coverdate", "prism.coverdisplaydate")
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
_TIME_OF_DAY = re.compile(r"T\d\d:")
_LONGEST_DATE = 60
_SOLAR_HIJRI_YEARS = range(1280, 1450)


def year(page: Page) -> Found[int] | None:
    """Return the year of the issue, in preference to the year in which the work went online or was scanned."""
    best = next(_dates(page), None)
    return best and Found(best.value.year, best.rule)


def published(page: Page) -> Found[str | None] | None:
    """Return the first full date that agrees with the source of the year."""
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
    for found in _tagged(page, ("dc.date.issued",)):
        # As by OAI-PMH, an issue may come out in the year before its own or the year after.
        if not best.value.month and abs(found.value.year - best.value.year) == 1 and not _is_padded(found):
            return Found(found.value.iso(), found.rule)
    return None if best.tag_name in _COVER_DATE_TAGS else Found(best.value.iso(), best.rule)


def _is_padded(found: Found[Dated]) -> bool:
    """Return whether the day is only padding: 1 January for a bare year, or the 1st for a cover's month."""
    return found.value.day == 1 and (found.value.month == 1 or found.tag_name in _COVER_DATE_TAGS)


def _dates(page: Page) -> Iterator[Found[Dated]]:
    """Yield every date of publication on the page, the most reliable first."""
    line, cited = page.volume_line, page.citation
    if line.year and _is_this_volume(page):
        yield Found(Dated(line.year), "volume line")
    # OJS gives a bare year if the work went online in another year than its issue's, and cites it by the former.
    if page.tags.text("citation_date").isdecimal() and page.tags.has("dc.date.issued"):
        yield from _tagged(page, ("citation_date",))
    if cited and cited.details.year and (cited.details.volume or cited.details.number):
        yield Found(Dated(cited.details.year), "citation line")
    yield from _tagged(page, _ISSUE_DATE_TAGS)
    yield from _labelled(page, "year", "issued")
    for value in page.labelled_values("number")[:1]:
        if shown := read_details(f"№ {value.text.lstrip('№# ')}").year:
            yield Found(Dated(shown), "label")
    for shown, rule in (
        (line.year, "volume line"),
        (cited.details.year if cited else None, "citation line"),
        (page.source_line.year, "source line"),
        (year_in(page.entry.get("year", "")), "BibTeX entry"),
        (_year_under_the_source(page), "source line"),
        (category(page).year, "category of the post"),
    ):
        if shown:
            yield Found(Dated(shown), rule)
    yield from _tagged(page, _OTHER_DATE_TAGS)
    for found in page.tags.each(*_ISSUE_DATE_TAGS, *_OTHER_DATE_TAGS):
        if page.language == "fa" and (converted := _from_solar_hijri(found.value)):
            yield Found(converted, found.rule + ", from the Solar Hijri calendar", found.tag_name)
    yield from _labelled(page, "published")
    if dated := parse_date(conference_above_the_title(page) or ""):
        yield Found(Dated(dated.year), "conference above the title")
    yield from _beside_the_title(page)


def _beside_the_title(page: Page) -> Iterator[Found[Dated]]:
    for text in (line.text for line in page.lines_near_title):
        label = _DATE_LINE.search(text)
        is_bare = _BARE_DATE.fullmatch(text) and MONTH.search(text)
        is_issue = re.search(r"\b(?:issue|выпуск)\b\.? ?\d", text, re.I)
        if (label or is_bare or is_issue) and (dated := parse_date(text[label.end() if label else 0 :])):
            yield Found(Dated(dated.year) if is_issue else dated, "date shown with the title")


def _year_under_the_source(page: Page) -> int | None:
    """Return the year from the publisher's line under a book's name, or from the end of the name."""
    for value in page.labelled_values("source")[:1]:
        for line in page.lines_of_a_book(value):
            if found := PRINTED_BY.search(line.text[:LONGEST_DETAILS]) or _ENDS_IN_A_YEAR.search(value.text):
                return int(found["year"])
    return None


def _is_this_volume(page: Page) -> bool:
    """Return whether the volume line is this work's. It may announce the newest issue, so tags must agree."""
    line = page.volume_line
    tagged = (
        (tagged_volume(page), line.volume),
        (tagged_number(page), line.number),
        (tagged_pages(page), line.pages),
    )
    agreements = [tag.value == shown for tag, shown in tagged if isinstance(tag, Found) and shown]
    return all(agreements) and bool(agreements or line.pages or page.labelled_values("number"))


def _labelled(page: Page, *kinds: str) -> Iterator[Found[Dated]]:
    for kind in kinds:
        for value in page.labelled_values(kind)[:1]:
            if len(value.text) < _LONGEST_DATE and (dated := parse_date(value.text)):
                yield Found(dated, "label")


def _tagged(page: Page, names: tuple[str, ...]) -> Iterator[Found[Dated]]:
    for group in page.tags.groups(*names):
        # Repositories list the moments of deposit under the same name, before the date of issue.
        for tag in sorted(group.value, key=lambda tag: bool(_TIME_OF_DAY.search(tag.value))):
            # DSpace gives the moment of deposit for a work that has no date.
            is_deposit = _TIME_OF_DAY.search(tag.value) and software_of(page.document) is Software.DSPACE
            if not is_deposit and (dated := parse_date(tag.value)):
                yield Found(dated, group.rule, group.tag_name)


def _from_solar_hijri(text: str) -> Dated | None:
    """Convert a full Solar Hijri date. The day is needed, as a Persian year spans two Gregorian ones.

    Leap years follow the 33-year cycle.
    """
    match = YEAR_FIRST.match(text)
    if match is None or not match[3] or int(match[1]) not in _SOLAR_HIJRI_YEARS:
        return None
    year, month, day = int(match[1]), int(match[2]), int(match[3])
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return None
    days = 365 * (year - 1400) + (8 * year + 21) // 33 - 340 + 30 * (month - 1) + min(month - 1, 6) + day - 1
    converted = date(2021, 3, 21) + timedelta(days)
    return Dated(converted.year, converted.month, converted.day)
