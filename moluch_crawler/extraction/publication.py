"""This module parses publication details: the journal, year, volume, number and pages of a work.

It reads many styles, such as «Журнал. 2019. Т. 7, № 2. С. 33–41», "7:2 (2014), 33–41" and "7(2), 33".
"""

import re
from functools import lru_cache
from typing import NamedTuple

from moluch_crawler.extraction.dates import MONTH_NAME
from moluch_crawler.extraction.text import masked

QUOTED = re.compile(r"«[^«»]{0,300}»|“[^“”]{0,300}”|\"[^\"]{0,300}\"")
COLLECTION = re.compile(
    r"\bсб(?:орник\w*|\.) (?:\w+\.? )?(?:ст|тр|мат|докл|тез|науч)|\bматериалы\b|\bтезисы\b|конф(?:\.|еренц)"
    r"|симпозиум|conference|symposium|workshop",
    re.I,
)
_KIND_OF_BOOK = r"(?i:сб(?:орник|\.)|материалы|тезисы|труды) "
SUBTITLE = re.compile(f"[:/] {_KIND_OF_BOOK}")
_BEFORE_THE_CONTAINER = re.compile(f" ?// ?| / (?!{_KIND_OF_BOOK})")
_INTRODUCTION = re.compile(r"(?:In:?|В (?:сб|кн)\w*\.?:?|Опубликовано в|Published in|Журнал(?=:| «)):? ")
_RESPONSIBILITY = re.compile(r" / (?i:под |отв|ред|науч\w*\.? ред|сост|гл\. |ed).*")
_PLACE_OF_PRINTING = re.compile(
    r"\. [-–—−] .*|[.,] (?:М|СПб|Л)\b\.?(?: ?:.*)?$|\. [А-ЯЁ][\w-]+(?: ?:[^:]*)?$|,? \(?г\. .*"
    r"|(?:, | \()[А-ЯЁ][\w-]+$"
)
_JOURNAL_DESCRIPTION = re.compile(
    r" ?: (?:электрон|сетев|науч|междунар)[\w. -]{0,60}\b(?:журн|изд)\w*\.?$| ?\([^()]{0,60}\bВАК\b[^()]{0,30}\)"
    r"| ?\[Электронный ресурс\]"
)


def container_in(text: str, *, is_periodical: bool) -> str | None:
    """Return the name of the journal, book or proceedings, from the text before the year and the numbers.

    Editors, the city and words such as "In:" are removed.
    """
    name = _BEFORE_THE_CONTAINER.split(_RESPONSIBILITY.sub("", text))[-1].lstrip(" ,.;:—–-")
    if introduction := _INTRODUCTION.match(name):
        name = name[introduction.end() :]
    if not is_periodical and COLLECTION.search(name):
        name = _PLACE_OF_PRINTING.sub("", name)
    name = _JOURNAL_DESCRIPTION.sub("", name)
    name = name.rstrip(" ,;:|/>»—–-" if "«" not in name else " ,;:|/>—–-")
    name = name[1:-1] if QUOTED.fullmatch(name) else name
    return name if sum(map(str.isalpha, name)) > 1 else None


# Publication details in any style.


YEAR = r"(?:1[6-9]|20)\d\d"
_DASH = "[-–—−]"
RANGE = rf"([a-zA-Z]?\d{{1,7}})(?: ?{_DASH}{{1,2}} ?([a-zA-Z]?\d{{1,7}}))?"
NUMBER = r"\d{1,5}(?:[.\-–/]\d{1,3}(?!\d))?"
_VOLUME_WORDS = r"\b(?:[ТT]|т(?=\.)|v(?=\.)|(?i:том|tom|vol(?:ume)?|bd))"
_NUMBER_WORDS = r"\b(?:N[º°]?|n(?=\.)|(?i:no|nr|номер|вып(?:уск)?|iss(?:ues?)?|(?<!article )number))"
_VOLUME = re.compile(rf"{_VOLUME_WORDS}\.?:? ?(\d{{1,4}}|[IVXL]+)\b")
_AND_RUNNING_NUMBER = rf"(?: ?\((?!{YEAR}\))(\d{{1,5}})(?:\.\d+)?\))?"
# S marks a supplement, and a special issue may have a word for its number.
_NUMBER = re.compile(
    rf"(?:№|{_NUMBER_WORDS}\b\.?):? ?(S?{NUMBER}(?:S\b)?|(?<=[№.] )\w[\w .-]{{0,30}}?(?= \({YEAR}\)))"
    + _AND_RUNNING_NUMBER
)
_PAGES = re.compile(
    rf"\b(?:(?:[СCPсp]|[Сс]тр|[Pp]p)\.|(?i:страниц[ыа]|page nos?\.?|pages?|pp):?|(?<=, )p(?= \d)) ?{RANGE}"
)
_ISSN = re.compile(r" ?\bISSN:? \d{4}-\d{3}[\dX]\.?")
_LINKS_AND_IDENTIFIERS = re.compile(
    r"\b(?:https?:|URL\b|(?i:doi|режим доступа|дата обращения|retrieved)\b|EDN\b|IS[SB]N\b)"
)
_TRANSLATION = re.compile(r"(?<=\d); (?=[A-Z])")
_TERSE_STYLES = (
    # "v7 n2 p33-41"
    (re.compile(r"\bv(\d{1,4}) n(\d{1,3}) p(?=\d)"), r"vol. \1, no. \2, p. "),
    # "Tea 7 33-41 (2019)"
    (
        re.compile(rf"(?<=[^\W\d]) (\d{{1,4}}) (\d{{1,6}}{_DASH}\d{{1,6}}) \(({YEAR})\)$"),
        r", vol. \1, pp. \2, \3",
    ),
    # "Tea 2021 12:1", where 1 is no page
    (re.compile(rf"(?<=\w) ({YEAR}) (\d{{1,4}}):(\d\d?)$"), r", vol. \2, no. \3, \1"),
)
"""Each terse style is paired with a replacement that adds the missing labels."""
LONGEST_DETAILS = 600

PRINTED_BY = re.compile(
    rf"(?:^|[.—–-] )(?:М\.|Л\.|СПб\.?|[А-ЯЁA-Z][\w-]{{2,20}}(?: [А-ЯЁA-Z]\w{{2,12}})?) ?: "
    rf"(?P<publisher>[^\W\da-zа-я][^,:;/]{{1,100}}|«[^«»]{{1,100}}»), (?P<year>{YEAR})\b"
)
"""This matches a city, a publisher and a year, as in «М.: Наука, 2019»."""
AWARDED_BY = re.compile(
    r"(?: ; |(?i:thesis|dissertation), )(?P<publisher>[^;:\[\]]{5,200}?)(?:\.? [—–-] |\.?$)"
)
"""This matches the institution in the citation of a thesis."""
_SERIES = re.compile(r"\b(?:сери[яи]|series|part|часть)\b", re.I)
_YEAR_IN_A_TITLE = re.compile(
    rf"(?P<month>{MONTH_NAME}\.? )?(?:^|(?<=[^\W\d] )|(?<={_DASH} ))(?<!\. {_DASH} ){YEAR}(?:{_DASH}{YEAR})?"
)
"""This matches a year that is part of a title, as in «Сибирь в 1917 году» or «Чай – 2014»."""
_DATE = (
    rf"(?:(?:\d\d?{_DASH})?\d\d? )?(?:{MONTH_NAME}\.? (?:\d\d?(?:{_DASH}\d\d?)?, )?)?"
    rf"(?:Год:? )?(?<![Tt]he ){YEAR}(?:[.,;:)]|$| г| {_DASH}| [№/›»>→]| Pages| \w{{3}}\b)"
)
_FIGURE_OF_NO_SERIES = r"(?<!ерия )(?<!ер\. )(?<!eries )(?<!er\. )\d{1,4}(?: ?\(\d|[:.,] ?[a-z]?\d|, |\.?$)"
_NAME_ENDS = re.compile(
    rf"(?:^|[.,;]? {_DASH} |[.,;:] ?| ?\(| )"
    rf"(?={_VOLUME.pattern}|{_NUMBER.pattern}|{_PAGES.pattern}|{_DATE}|{_FIGURE_OF_NO_SERIES})"
)

_BRACKETED_YEAR = re.compile(rf"(?<=\(){YEAR}(?=\))")
_LONE_YEAR = re.compile(rf"(?<![\dA-Z–:-])(?<!: ){YEAR}(?![\d–]|-\d{{3}})")
# From here on, ¤ stands where the year stood.
_RUNNING_NUMBER = re.compile(rf"¤\.(?: {_DASH})? (\d\d?) ?\((\d{{1,4}})\)(?:\.|$)")
"""This matches a number and a running number in GOST with no «№», as in «2019. — 2 (45)»."""
_VOLUME_AND_NUMBER = re.compile(
    r"(?<![\d–-])(\d{1,4})(?:\(\d+\))?[:.](\d{1,3}(?:[-–]\d\d?)?)(?:\(\d+\))?(?= \(¤)"  # 7:2 (2019)
    r"|(?<=¤, )(\d{1,4}), (\d{1,3})(?=, [a-zA-Z]?\d)"  # 2019, 7, 2, 33
    r"|(?:(?<![\d–-])(\d{1,4}) ?|; ?)\((\d{1,4}(?:[-–/]\d{1,3})?)(?:[ (][^()]{0,10}\)?)?\)"  # 7(2) or ;(2)
)
_BARE_VOLUME = re.compile(
    r"(?:^[ ,.]*|¤[^;]{0,12}; ?|¤, (?=[1-9]\d{0,3}, \w+(?:[-–]|\.?$)))(\d{1,4})(?= ?[:,(]|\.?$)"
)
_BARE_PAGES = re.compile(rf"[:,] ?{RANGE}(?= ?[.,;(]|$)")


class PublicationDetails(NamedTuple):
    """These details say where a work was published."""

    journal: str | None = None
    """For a chapter or a conference paper, this is the title of the book or the proceedings."""
    year: int | None = None
    volume: str | None = None
    number: str | None = None
    issue: str | None = None
    """This is the running number, which follows the number in brackets."""
    pages: str | None = None

    @property
    def has_numbering(self) -> bool:
        return bool(self.volume or self.number or self.pages)


def labelled_numbering(text: str) -> PublicationDetails:
    """Return the volume, number and pages that follow labels such as «Т.», «№» and "pp."."""
    volume, number, pages = _VOLUME.search(text), _NUMBER.search(text), _PAGES.search(text)
    return PublicationDetails(
        volume=volume[1] if volume else None,
        number=number[1].replace("–", "-") if number else None,
        issue=number[2] if number else None,
        pages=_page_range(pages),
    )


def _page_range(found: re.Match[str] | None) -> str | None:
    """Return the pages that a match captured, as "33-41" or "33"."""
    return "-".join(dict.fromkeys(filter(None, found.groups()))) if found else None


def read_details(text: str) -> PublicationDetails:
    """Parse publication details from a text that starts with the journal's name, or has no name."""
    name, rest, printed_in = _cut_after_the_name(_with_labels(_own_part(text)))
    year, undated = _take_the_year(rest)
    numbering = _with_bare_figures(_with_the_running_number(labelled_numbering(rest), undated, name), undated)
    return numbering._replace(
        journal=container_in(name, is_periodical=bool(numbering.number)), year=printed_in or year
    )


def _own_part(text: str) -> str:
    """Cut off identifiers, URLs and the details of a translation, whose numbers would be misread."""
    text = _LINKS_AND_IDENTIFIERS.split(_ISSN.sub("", text[:LONGEST_DETAILS]))[0]
    return _TRANSLATION.split(text)[0].rstrip(" .,;(—–-")


def _with_labels(text: str) -> str:
    for style, words in _TERSE_STYLES:
        text = style.sub(words, text)
    return text


def _cut_after_the_name(text: str) -> tuple[str, str, int | None]:
    """Return the journal's name, the rest of the text, and a book's year of printing.

    A year inside a book's title or inside quotes does not end the name.
    """
    printed, printed_in = PRINTED_BY.search(text), None
    if printed and printed.start() and not _SERIES.search(printed[0]):
        title_ends, printed_in = printed.start(), int(printed["year"])
        text = f"{text[:title_ends]}. {text[printed.start('year') :]}"
    else:
        title_ends = subtitle.start() if (subtitle := SUBTITLE.search(text)) else 0
    title = _YEAR_IN_A_TITLE.sub(lambda year: year[0] if year["month"] else masked(year), text[:title_ends])
    end = _NAME_ENDS.search(QUOTED.sub(masked, title + text[title_ends:]))
    at = end.start() if end else len(text)
    return text[:at], text[at:], printed_in


def _take_the_year(text: str) -> tuple[int | None, str]:
    """Return the year, and the text with ¤ in its place."""
    year = _BRACKETED_YEAR.search(text) or _LONE_YEAR.search(_PAGES.sub(masked, text))
    return (int(year[0]), f"{text[: year.start()]}¤{text[year.end() :]}") if year else (None, text)


def _with_the_running_number(numbering: PublicationDetails, text: str, name: str) -> PublicationDetails:
    """Read "2 (45)" as a number and a running number in a Russian journal. Elsewhere 2 is the volume."""
    found = _RUNNING_NUMBER.search(text)
    if found and re.search("[а-я]", name) and int(found[1]) < int(found[2]):
        return numbering._replace(number=found[1], issue=found[2])
    return numbering


def _with_bare_figures(numbering: PublicationDetails, text: str) -> PublicationDetails:
    """Add the volume, number and pages that have no label, and are known only by their position."""
    volume, number, at = numbering.volume, numbering.number, 0
    if not (volume or number) and (found := _VOLUME_AND_NUMBER.search(text)):
        volume, at = found[1] or found[3] or found[5], found.end()
        number = (found[2] or found[4] or found[6]).replace("–", "-")
    elif volume and not number and (found := re.search(rf"(?<!\d){volume} ?\((\d{{1,3}})\)", text)):
        number, at = found[1], found.end()
    elif not volume and (found := _BARE_VOLUME.search(text)):
        volume, at = found[1], found.end()
    bare = _BARE_PAGES.search(text, at)
    # A lone number after a year may be anything: a preprint's number, or its length.
    is_pages = bare and (bare[2] or at or ((volume or number) and bare.end() == len(text)))
    return numbering._replace(
        volume=volume, number=number, pages=numbering.pages or _page_range(bare if is_pages else None)
    )


# A text that is known to give one detail, such as the value after «Том:» or what a user's selector matched.


_FIGURE = rf"\.?:? ?({NUMBER}|\b[IVXL]+\b)"
_PAGES_LABEL = r"\b(?:[сc]|стр|страницы|pp?|pages?)(?![^\W\d])[.:]? ?"
_PAGE = r"([a-z]?\d{1,9}|[ivxlc]{1,9}\b)"
_PAGE_RANGE = rf"{_PAGE}(?: ?{_DASH}{{1,2}} ?{_PAGE})?"
_STATED_PAGES = re.compile(rf"(?:^(?=\S+(?: ?{_DASH}+ ?\S+)?$)|{_PAGES_LABEL}){_PAGE_RANGE}", re.I)
_LABELLED_PAGES = re.compile(rf"{_PAGES_LABEL}{_PAGE_RANGE}[.,;]?", re.I)
# In "P12-P15" the letter is part of the page, and in "p12-15" it is a label.
_LONE_PAGES = re.compile(rf"(?:(?!(?-i:p)\d)|{_PAGES_LABEL}){_PAGE_RANGE}[.,;]?", re.I)


def stated_details(text: str) -> PublicationDetails:
    """Return the numbering in a text that is known to give some, so a label in any case is trusted."""
    volume = re.search(_VOLUME_WORDS + _FIGURE, text, re.I)
    number = re.search(f"(?:№|{_NUMBER_WORDS}){_FIGURE}", text, re.I)
    return PublicationDetails(
        volume=volume[1] if volume else None,
        number=number[1] if number else None,
        issue=labelled_numbering(text).issue,
        pages=_page_range(_STATED_PAGES.search(text)),
    )


def lone_pages(text: str, *, needs_label: bool = False) -> str | None:
    """Return the pages from a text that holds nothing else, such as «С. 33–41», "e12" or "iv-x"."""
    return _page_range((_LABELLED_PAGES if needs_label else _LONE_PAGES).fullmatch(text))


def split_number(text: str) -> PublicationDetails:
    """Split a text that is known to be an issue's number, such as "4 (55)", into the number and the running number."""
    found = re.fullmatch(rf"({NUMBER}){_AND_RUNNING_NUMBER}", text)
    return PublicationDetails(number=found[1], issue=found[2]) if found else PublicationDetails(number=text)


def volume_after_label(text: str) -> str | None:
    found = re.match(r"(?:\d{1,4}|[IVXL]+)(?= ?$| ?[,.;(]| [^\Wa-zа-я\d])", text)
    return found[0] if found else labelled_numbering(text[:12]).volume


def number_after_label(text: str) -> str | None:
    found = re.match(rf"(?:[№#] ?)?([A-Z]?{NUMBER})(?![\w-])(?! [a-zа-я]{{3}})", text)
    return (
        found[1]
        if found and not re.fullmatch(r"(?:19|20)\d\d", found[1])
        else labelled_numbering(text).number
    )


def pages_after_label(text: str) -> str | None:
    """Return a range of pages. A single number is ignored, because it may be the length of a book."""
    found = re.match(rf"(?:[СсCp]{{1,2}}\. ?)?{RANGE}", text) or re.match(
        r"[Сс] (\d{1,5}) по (\d{1,5})\b", text
    )
    return _page_range(found) if found and found[2] else None


# The styles that repositories use in Dublin Core.

_ISSUES_YEAR = re.compile(rf"\(({YEAR})(?:[-–/]\d{{2,4}})?\)|^({YEAR})(?=:|$)")
_FOREIGN_LABELS = re.compile(
    r"(?i)\b(?:(?P<Vol>cilt|svazek|sv|köt|évf|jg|jahrgang|jaargang|band|bind|årg(?:ang|ång)?|año|ano|tom[eo]|volum(?:en)?"
    r"|roč(?:ník)?|letn(?:ik)?|god|vsk|vuosikerta|jilid|tập|τόμ(?:ος)?|köide|مجلد|دوره)"
    r"|(?P<No>n[úu]m(?:ero|éro|mer)?|nro|sayı|číslo|č|szám|št|br|broj|heft|hefte|hæfte|số|αρ|عدد|شماره|n\.º))\b"
)
# In every language, OJS labels the volume and then the number.
_TWO_LABELS = re.compile(r"[^\W\d]{1,12}\.? (\d{1,3}),? [^\d\s]{1,12} (\d{1,3}) ?")
_AFTER_THE_DETAILS = re.compile(r"(?i)[ .,]{1,3}(?:issn|doi\b|https?:)")
_STYLE_JOURNAL = r"(?P<journal>[^\W\d][^\d]{1,200}?)"
_STYLE_ISSUE = rf"(?: ?\((?!{YEAR}\))(?P<number>\d{{1,4}}(?:[-–/]\d{{1,2}})?)[^()]{{0,12}}\))?"
_STYLE_PAGES = r"(?P<pages>[a-zA-Z]?\d{1,7}(?:[-–][a-zA-Z]?\d{1,7})?)"
# In these styles only the position of a number tells what it is.
_REPOSITORY_STYLES = (
    re.compile(rf"{_STYLE_JOURNAL},? (?P<year>{YEAR}), ?(?P<volume>\d{{1,4}}){_STYLE_ISSUE}, {_STYLE_PAGES}"),
    re.compile(rf"{_STYLE_JOURNAL},? (?P<year>{YEAR}), ?(?:(?P<volume>\d{{1,4}})\(\w+\)|\d+-\d+)"),
    re.compile(
        rf"{_STYLE_JOURNAL}(?: ?, (?P<volume>\d{{1,4}}[A-Z]?))?{_STYLE_ISSUE}\. (?:pp?\. )?{_STYLE_PAGES}"
    ),
    re.compile(
        rf"{_STYLE_JOURNAL}: (?P<volume>\d{{1,4}}) \((?P<year>{YEAR})\)(?: no\. (?P<number>\d+),)? pp\. {_STYLE_PAGES}"
    ),
)


def read_ojs_source(text: str, *, is_from_ojs: bool = False) -> PublicationDetails | None:
    """Parse `Journal; Vol 93, No 11 (2023); 1095-1100`, which Open Journal Systems writes in `dc:source`.

    If the text `is_from_ojs` for certain, an issue may have only a title, as in `Journal; Spring; 5-20`.
    """
    parts = [part.strip() for part in text.split(";")]
    for at, part in enumerate(parts[1:4], 1):
        if issue := _ojs_issue(part, is_from_ojs, *parts[:at]):
            pages = _runs_of_pages(parts[-1]) if len(parts) > at + 1 else None
            return issue._replace(pages=pages) if pages else issue
    if is_from_ojs and parts[1:] and parts[0] and not labelled_numbering(parts[0]).has_numbering:
        return PublicationDetails(parts[0], pages=_runs_of_pages(parts[-1]) if parts[2:] else None)
    return None


# The articles of an issue all repeat its journal and its number.
@lru_cache(maxsize=256)
def _ojs_issue(text: str, is_from_ojs: bool, *journal: str) -> PublicationDetails | None:
    """Parse the issue's part of a `dc:source`, which follows the parts of the journal's name."""
    dated = _ISSUES_YEAR.search(text)
    # After the year comes the issue's own title.
    label = text[: dated.start()] if dated else text.partition(": ")[0]
    in_english = _FOREIGN_LABELS.sub(lambda word: word.lastgroup or "", label)
    # The year shows where a number that is a word ends.
    numbering = labelled_numbering(f"{in_english}({dated[1]})" if dated and dated[1] else in_english)
    labelled = _TWO_LABELS.fullmatch(label) if is_from_ojs and not numbering.volume else None
    if labelled and numbering.number != labelled[1]:
        numbering = PublicationDetails(volume=labelled[1], number=labelled[2])
    is_one_line = not labelled_numbering(journal[0]).has_numbering and not re.search(rf"{YEAR}$", journal[0])
    if not is_one_line or not (dated or numbering.volume or numbering.number):
        return None
    year = int(dated[1] or dated[2]) if dated else None
    return numbering._replace(journal="; ".join(journal) or None, year=year)


@lru_cache(maxsize=8)
def _runs_of_pages(text: str) -> str | None:
    """Return the pages of a work that may be continued further on, as in "12-18, 44"."""
    runs = [lone_pages(run) for run in re.split(", ?", text.rstrip(","))]
    return ", ".join(filter(None, runs)) if all(runs) else None


def read_repository_details(text: str) -> PublicationDetails:
    """Parse publication details, trying the unlabelled styles of repositories first."""
    numbering = _AFTER_THE_DETAILS.split(text)[0].rstrip(" .")
    found = next((match for style in _REPOSITORY_STYLES if (match := style.fullmatch(numbering))), None)
    if found is None or labelled_numbering(found["journal"] + " 1").has_numbering:
        details = read_details(numbering)
        return details._replace(journal=None) if re.search(r", \d", details.journal or "") else details
    parts = found.groupdict()
    year = int(parts["year"]) if "year" in parts else None
    pages = lone_pages(parts.get("pages") or "")
    return PublicationDetails(
        parts["journal"].strip(), year, parts["volume"], parts.get("number"), None, pages
    )
