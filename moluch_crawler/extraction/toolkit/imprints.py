"""Where a work appeared, in any style: «Журнал. 2019. Т. 7, № 2. С. 33–41», "7:2 (2014), 33–41", "7(2), 33"."""

import re
from typing import NamedTuple

from moluch_crawler.extraction.toolkit.dates import MONTH_NAME

_YEAR = r"(?:1[6-9]|20)\d\d"
_DASH = "[-–—−]"
RANGE = rf"([a-zA-Z]?\d{{1,7}})(?: ?{_DASH}{{1,2}} ?([a-zA-Z]?\d{{1,7}}))?"
NUMBER = r"\d{1,5}(?:[.\-–/]\d{1,3}(?!\d))?"
_VOLUME = re.compile(r"\b(?:[ТT]|т(?=\.)|v(?=\.)|(?i:том|tom|vol(?:ume)?|bd))\.?:? ?(\d{1,4}|[IVXL]+)\b")
_NUMBER = re.compile(
    rf"(?:№|\b(?:N[º°]?|n(?=\.)|(?i:no|nr|номер|вып(?:уск)?|iss(?:ues?)?|(?<!article )number))\b\.?):? ?({NUMBER})"
    r"(?: ?\((\d{1,5})(?:\.\d+)?\))?"
)
_PAGES = re.compile(rf"\b(?:(?:[СCPсp]|[Сс]тр|[Pp]p)\.|(?i:страниц[ыа]|page nos?\.?|pages?|pp):?) ?{RANGE}")
_LONE_YEAR = re.compile(rf"(?<![\dA-Z–:-])(?<!: ){_YEAR}(?![\d–]|-\d{{3}})")
_BRACKETED_YEAR = re.compile(rf"(?<=\(){_YEAR}(?=\))")
_QUOTED = re.compile(r"«[^«»]{0,300}»|“[^“”]{0,300}”|\"[^\"]{0,300}\"")
_NAME_ENDS = re.compile(
    rf"(?:^|[.,;]? {_DASH} |[.,;:] ?| ?\(| )(?=(?:{_VOLUME.pattern}|{_NUMBER.pattern}|{_PAGES.pattern}"
    rf"|(?:(?:\d\d?{_DASH})?\d\d? )?(?:{MONTH_NAME}\.? (?:\d\d?(?:{_DASH}\d\d?)?, )?)?"
    rf"(?:Год:? )?(?<![Tt]he ){_YEAR}(?:[.,;:)]|$| г| {_DASH}| [№/›»>→]| Pages| \w{{3}}\b)"
    r"|(?<!ерия )(?<!ер\. )(?<!eries )(?<!er\. )\d{1,4}(?: ?\(\d|[:.,] ?[a-z]?\d|, |\.?$)))"
)
# In these, ¤ stands where the year stood.
_VOLUME_AND_NUMBER = re.compile(
    r"(?<![\d–-])(\d{1,4})(?:\(\d+\))?[:.](\d{1,3}(?:[-–]\d\d?)?)(?:\(\d+\))?(?= \(¤)"
    r"|(?<=¤, )(\d{1,4}), (\d{1,3})(?=, [a-zA-Z]?\d)"
    r"|(?:(?<![\d–-])(\d{1,4}) ?|; ?)\((\d{1,4}(?:[-–/]\d{1,3})?)(?:[ (][^()]{0,10}\)?)?\)"
)
_RUNNING_NUMBER = re.compile(rf"¤\.(?: {_DASH})? (\d\d?) ?\((\d{{1,4}})\)(?:\.|$)")
"""GOST with no «№»."""
_BARE_VOLUME = re.compile(
    r"(?:^[ ,.]*|¤[^;]{0,12}; ?|¤, (?=[1-9]\d{0,3}, \w+(?:[-–]|\.?$)))(\d{1,4})(?= ?[:,(]|\.?$)"
)
_BARE_PAGES = re.compile(rf"[:,] ?{RANGE}(?= ?[.,;(]|$)")
_ADDRESSES = re.compile(
    r"\b(?:https?:|URL\b|(?i:doi|режим доступа|дата обращения|retrieved)\b|EDN\b|IS[SB]N\b)"
)
_TRANSLATION = re.compile(r"(?<=\d); (?=[A-Z])")
_INTRODUCTION = re.compile(r"(?:In:?|В (?:сб|кн)\w*\.?:?|Опубликовано в|Published in|Журнал(?=:| «)):? ")
_RESPONSIBILITY = re.compile(r" / (?i:под |отв|ред|науч\w*\.? ред|сост|гл\. |ed).*")
_PLACE_OF_PRINTING = re.compile(
    rf"\. {_DASH} .*|[.,] (?:М|СПб|Л)\b\.?(?: ?:.*)?$|\. [А-ЯЁ][\w-]+(?: ?:[^:]*)?$|,? \(?г\. .*"
    r"|(?:, | \()[А-ЯЁ][\w-]+$"
)
PRINTED_BY = re.compile(
    rf"(?:^|[.—–-] )(?:М\.|Л\.|СПб\.?|[А-ЯЁA-Z][\w-]{{2,20}}(?: [А-ЯЁA-Z]\w{{2,12}})?) ?: "
    rf"(?P<publisher>[^\W\da-zа-я][^,:;/]{{1,100}}|«[^«»]{{1,100}}»), (?P<year>{_YEAR})\b"
)
"""«М.: Наука, 2019»."""
COLLECTION = re.compile(
    r"\bсб(?:орник\w*|\.) (?:\w+\.? )?(?:ст|тр|мат|докл|тез|науч)|\bматериалы\b|\bтезисы\b|конф(?:\.|еренц)"
    r"|симпозиум|conference|symposium|workshop",
    re.I,
)
_KIND_OF_BOOK = r"(?i:сб(?:орник|\.)|материалы|тезисы|труды) "
_SUBTITLE = re.compile(f"[:/] {_KIND_OF_BOOK}")
_BEFORE_THE_CONTAINER = re.compile(f" ?// ?| / (?!{_KIND_OF_BOOK})")
_YEAR_IN_A_TITLE = re.compile(
    rf"(?P<month>{MONTH_NAME}\.? )?(?:^|(?<=[^\W\d] )|(?<={_DASH} ))(?<!\. {_DASH} ){_YEAR}(?:{_DASH}{_YEAR})?"
)
"""«Сибирь в 1917 году», «Чай – 2014»."""
_SHORTHAND = re.compile(r"\bv(\d{1,4}) n(\d{1,3}) p(?=\d)")
_ENDS_IN_AN_ISSUE = re.compile(rf"(?<=\w) ({_YEAR}) (\d{{1,4}}):(\d\d?)$")
"""With no stop or comma, "Tea 2021 12:1" gives no page."""
_BY_SPACES_ALONE = re.compile(rf"(?<=[^\W\d]) (\d{{1,4}}) (\d{{1,6}}{_DASH}\d{{1,6}}) \(({_YEAR})\)$")
_ISSN = re.compile(r" ?\bISSN:? \d{4}-\d{3}[\dX]\.?")
_SERIES = re.compile(r"\b(?:сери[яи]|series|part|часть)\b", re.I)
_SAID_OF_A_JOURNAL = re.compile(
    r" ?: (?:электрон|сетев|науч|междунар)[\w. -]{0,60}\b(?:журн|изд)\w*\.?$| ?\([^()]{0,60}\bВАК\b[^()]{0,30}\)"
    r"| ?\[Электронный ресурс\]"
)
_LONGEST = 600


class Imprint(NamedTuple):
    journal: str | None = None
    """Or the title of the book or the proceedings."""
    year: int | None = None
    volume: str | None = None
    number: str | None = None
    issue: str | None = None
    """The running number, which follows the number in brackets."""
    pages: str | None = None

    @property
    def has_a_place(self) -> bool:
        return bool(self.volume or self.number or self.pages)


def marked_place(text: str) -> Imprint:
    """The volume, number and pages that words such as «Т.», «№» and "pp." announce."""
    volume, number, pages = _VOLUME.search(text), _NUMBER.search(text), _PAGES.search(text)
    return Imprint(
        volume=volume[1] if volume else None,
        number=number[1].replace("–", "-") if number else None,
        issue=number[2] if number else None,
        pages=page_range(pages),
    )


def page_range(found: re.Match[str] | None) -> str | None:
    return "-".join(dict.fromkeys(filter(None, found.groups()))) if found else None


def read_imprint(text: str) -> Imprint:
    """From a text that opens with the journal's name, or has none."""
    text = _TRANSLATION.split(_ADDRESSES.split(_ISSN.sub("", text[:_LONGEST]))[0])[0].rstrip(" .,;(—–-")
    text = _SHORTHAND.sub(r"vol. \1, no. \2, p. ", text)
    text = _BY_SPACES_ALONE.sub(r", vol. \1, pp. \2, \3", text)
    text = _ENDS_IN_AN_ISSUE.sub(r", vol. \2, no. \3, \1", text)
    printed_in, title_length = None, subtitle.start() if (subtitle := _SUBTITLE.search(text)) else 0
    if (printed := PRINTED_BY.search(text)) and printed.start() and not _SERIES.search(printed[0]):
        text = f"{text[: printed.start()]}. {text[printed.start('year') :]}"
        printed_in, title_length = int(printed["year"]), printed.start()
    masked = _YEAR_IN_A_TITLE.sub(_masked_unless_a_date, text[:title_length]) + text[title_length:]
    end = _NAME_ENDS.search(_QUOTED.sub(lambda quoted: "_" * len(quoted[0]), masked))
    name, rest = (text[: end.start()], text[end.start() :]) if end else (text, "")
    place = marked_place(rest)
    dated = _BRACKETED_YEAR.search(rest) or _LONE_YEAR.search(_PAGES.sub(lambda m: "_" * len(m[0]), rest))
    if dated:
        rest = f"{rest[: dated.start()]}¤{rest[dated.end() :]}"
    if running := _RUNNING_NUMBER.search(rest):
        is_russian = re.search("[а-я]", name) and int(running[1]) < int(running[2])
        place = place._replace(number=running[1], issue=running[2]) if is_russian else place
    volume, number, pages = _unmarked_place(rest, place)
    return Imprint(
        journal=_container(name, is_periodical=bool(number)),
        year=printed_in or (int(dated[0]) if dated else None),
        volume=volume,
        number=number,
        issue=place.issue,
        pages=pages,
    )


def _masked_unless_a_date(year: re.Match[str]) -> str:
    return year[0] if year["month"] else "_" * len(year[0])


def _unmarked_place(text: str, marked: Imprint) -> tuple[str | None, str | None, str | None]:
    volume, number, at = marked.volume, marked.number, 0
    if not (volume or number) and (found := _VOLUME_AND_NUMBER.search(text)):
        volume, number, at = (
            found[1] or found[3] or found[5],
            (found[2] or found[4] or found[6]).replace("–", "-"),
            found.end(),
        )
    elif volume and not number and (found := re.search(rf"(?<!\d){volume} ?\((\d{{1,3}})\)", text)):
        number, at = found[1], found.end()
    elif not volume and (found := _BARE_VOLUME.search(text)):
        volume, at = found[1], found.end()
    bare = _BARE_PAGES.search(text, at)
    # A lone number after a year may be anything: a preprint's number, or its length.
    is_pages = bare and (bare[2] or at or ((volume or number) and bare.end() == len(text)))
    return volume, number, marked.pages or page_range(bare if is_pages else None)


def _container(text: str, *, is_periodical: bool) -> str | None:
    name = _BEFORE_THE_CONTAINER.split(_RESPONSIBILITY.sub("", text))[-1].lstrip(" ,.;:—–-")
    if introduction := _INTRODUCTION.match(name):
        name = name[introduction.end() :]
    if not is_periodical and COLLECTION.search(name):
        name = _PLACE_OF_PRINTING.sub("", name)
    name = _SAID_OF_A_JOURNAL.sub("", name)
    name = name.rstrip(" ,;:|/>»—–-" if "«" not in name else " ,;:|/>—–-")
    name = name[1:-1] if _QUOTED.fullmatch(name) else name
    return name if sum(map(str.isalpha, name)) > 1 else None
