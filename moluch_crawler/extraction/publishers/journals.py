"""The rules for the name of the journal, the book or the conference that holds the work."""

import re
from itertools import islice

from moluch_crawler.extraction.publishers.page import CONTAINER_TAGS, Page
from moluch_crawler.extraction.toolkit.bylines import is_organisation
from moluch_crawler.extraction.toolkit.containers import COLLECTION
from moluch_crawler.extraction.toolkit.imprints import read_imprint
from moluch_crawler.extraction.toolkit.lines import Line
from moluch_crawler.extraction.toolkit.rules import only
from moluch_crawler.extraction.toolkit.tags import Found
from moluch_crawler.text.folding import letters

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
_TELLS_OF_A_JOURNAL = re.compile(
    r"журнал\b(?! [а-я]+(?:ой|ых|их|ии)\b)|peer|access|[|:].*:|\d{4}|.{120}", re.I
)
_SITE_HEADING_LINES = 40


def labelled_journal(page: Page) -> str | None:
    """An unlabelled imprint may follow the name."""
    for fact in page.facts("journal"):
        imprint = read_imprint(fact.text)
        name = imprint.journal if imprint.has_a_place or fact.text.startswith("«") else fact.text
        last = next(run for run in reversed(page.lines[fact.at].runs) if run.text.strip()).text.strip()
        if name and re.fullmatch(r"(?:19|20)\d\d", last):  # in an element of its own
            name = name.removesuffix(last).rstrip(" ,")
        if name and _is_a_name(page, name):
            return name
    return None


def journal_in_the_volume_line(page: Page) -> str | None:
    """It has the whole name where the citation line abbreviates."""
    name, year = page.volume_line.journal, page.volume_line.year
    if not (name and year and _is_a_name(page, name)) or _NAMES_NO_JOURNAL.search(name):
        return None
    if (cited := page.citation) and (cited.year != year or len(cited.journal) > len(name)):
        return None
    # Under a labelled source, it opens with the city and the publisher.
    return None if any(fact.at + 1 in page.volume_lines for fact in page.facts("source")[:1]) else name


def name_that_the_imprint_abbreviates(page: Page) -> str | None:
    short = (page.citation.journal if page.citation else "") or page.source_line.journal or ""
    if "." not in short:
        return None
    headings = (line.text for line in page.lines[: page.title_at] if line.setting.heading == 1)
    names = (*_site_names(page), *islice(headings, 2), *(line.text for line in _site_heading(page, 1)))
    return next((name for name in names if abbreviates(short, name)), None)


def labelled_collection(page: Page) -> str | None:
    """A source with no imprint of its own may as well be a website, unless the work has pages in it, or it is dated."""
    names = [
        fact.text
        for fact in (*page.facts("source"), *page.facts("conference"))
        if _is_a_name(page, fact.text)
    ]
    if not names:
        return None
    is_one = (
        page["pages"]
        or page.facts("conference")
        or COLLECTION.search(names[0])
        or (page["pdf_url"] and re.search(r"\b(?:19|20)\d\d\b", names[0]))
    )
    return names[0] if is_one else None


def container_tag(page: Page) -> Found[str] | None:
    """With no imprint after it, the name may also be that of a repository's collection."""
    tag = page.tags.first(*CONTAINER_TAGS)
    if tag is None or not (name := read_imprint(tag.value).journal) or not _is_a_name(page, name):
        return None
    is_a_container = _has_a_place(page) or page["issn"] or _NAMES_A_JOURNAL.search(name)
    return Found(name, tag.rule) if is_a_container or COLLECTION.search(name) else None


def name_above_the_volume_line(page: Page) -> str | None:
    for at in page.volume_lines[:1]:
        above = [line for line in page.lines[max(at - 2, 0) : at] if not re.search(r"\d{4}$", line.text)]
        if above and _is_a_name(page, name := above[-1].text) and not _NAMES_NO_JOURNAL.search(name):
            is_boxed_with_it = page.lines[at].shared_depth > above[-1].shared_depth
            is_main_heading = above[-1].setting.heading == 1 and not (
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
    """The rest of a window's title may name a platform or a publisher, so something must speak for it."""
    cited = [line.text for line in page.masthead] + list(islice(page.labelled_citations(), 3))
    for name in _site_names(page):
        is_placed = _has_a_place(page)
        if is_placed and (quoted := _JOURNAL_IN_QUOTES.search(name)):
            return quoted[1]
        if is_placed and _NAMES_A_JOURNAL.search(name) and not _ANY_JOURNAL.fullmatch(name):
            return name
        if any(abbreviates(re.split(r"\d", text)[0], name) for text in cited if re.search(r"\d{4}", text)):
            return name
    return None


def only_marked_journal(page: Page) -> str | None:
    """Beside the title, in an element named for it."""
    marked = (
        line
        for line in page.masthead
        if any(
            _MARKS_THE_JOURNAL.search(node.attrs.sget("class")) for node in (line.block, line.runs[0].element)
        )
    )
    return only(
        line.text for line in marked if _is_a_name(page, line.text) and not re.search(r"\d", line.text)
    )


def name_beside_the_issn(page: Page) -> str | None:
    """In the site's own heading. Several are a publisher's list of its journals."""
    top = _site_heading(page, _SITE_HEADING_LINES)
    names = {
        line.parts()[0].partition("ISSN")[0].rstrip(" ,.(|") or before
        for before, line in zip(["", *(line.text for line in top)], top, strict=False)
        if "ISSN" in line.text and "ISSN" not in before
    }
    if len(names) != 1 or not (_has_a_place(page) or page["doi"]):
        return None
    name = quoted[1] if (quoted := _JOURNAL_IN_QUOTES.search(text := names.pop())) else text
    is_one = quoted or (_NAMES_A_JOURNAL.search(name) and not _TELLS_OF_A_JOURNAL.search(name))
    return name if is_one and _is_a_name(page, name) else None


def name_at_the_top_and_in_the_copyright(page: Page) -> str | None:
    """The top line alone will do if it says «журнал «…»»."""
    if not (page["volume"] or page["issue"]):
        return None
    if page.title_at and (quoted := _CALLS_ITSELF.fullmatch(page.lines[0].text[:300])):
        return quoted[1]
    owners = [letters(line.text) for line in page.lines[-_SITE_HEADING_LINES:] if "©" in line.text]
    for name in (line.text for line in _site_heading(page, 3)):
        is_one = _NAMES_A_JOURNAL.search(name) and not _TELLS_OF_A_JOURNAL.search(name) and " " in name
        if is_one and any(letters(name) in owner for owner in owners) and _is_a_name(page, name):
            return name
    return None


def conference_above_the_title(page: Page) -> str | None:
    """A heading that numbers it: «XI Международная научная конференция …»."""
    above = (page.lines[at] for at in page.own[:20] if 0 < (page.title_at or 0) - at <= 4)
    names = [line.text for line in above if line.setting.heading and _A_CONFERENCE.match(line.text)]
    return names[0] if len(names) == 1 else None


def abbreviates(short: str, name: str) -> bool:
    stems = re.findall(r"\w+", re.sub(r"(?<=\bун)-та?\b|(?<=\bин)-та?\b", "", short[:100].lower()))
    words = [
        word for word in re.findall(r"\w+", name[:300].lower()) if word not in ("the", "of", "and", "in", "и")
    ]
    return 1 < len(stems) == len(words) and all(map(str.startswith, words, stems))


def _has_a_place(page: Page) -> bool:
    return bool(page["volume"] or page["issue"] or page["pages"])


def _site_heading(page: Page, most: int) -> list[Line]:
    """The page's first lines, as far as they stand above the title."""
    return page.lines[: min(page.title_at or 0, most)]


def _site_names(page: Page) -> list[str]:
    titles = (*page.window_titles, page.tags.text("og:site_name"))
    parts = (part for title in titles for part in re.split(" (?:[|—–-]|::) ", title)[:6])
    return [part for part in parts if letters(part) not in page.title_letters and _is_a_name(page, part)]


def _is_a_name(page: Page, text: str) -> bool:
    is_the_title = page.title_letters in letters(text) and 3 * len(page.title) > len(text)
    is_other = is_the_title or re.search(r"https?:|www\.|^\W|^(?i:issn)", text.lstrip('«"“'))
    return 1 < len(letters(text)) < 250 and not text[0].islower() and not is_other and not text.isdecimal()
