"""Recognises the pagers of listings by their URLs, the texts of their links, and their markup."""

import re

# Each of these words is in several patterns. A pattern's own words decide stored keys, so they cannot all be shared.
_PAGE_NAMES = "page|paged|offset|start"
_SHOW_RU = "показать|загрузить|подгрузить|смотреть|посмотреть"
_SHOW_EN = "show|load|view|see"
_MORE_RU = "ещ[её]|больше|вс[её]"
_ENTRIES = "стат|публикац|выпуск|материал|article|paper|result|issue"

# These patterns read URLs.
_PAGING = re.compile(
    rf"(?<=[?&])(?:{_PAGE_NAMES}|pg|limit|per_?page|section|rubric|tab)=[^&#]*&?|/page[/-]?\d+/?(?=$|\?)",
    re.I,
)
_NUMBERED = re.compile(rf"[?&](?:{_PAGE_NAMES}|pg)=|/page[/-]?\d", re.I)
_PAGER = re.compile(rf"(?:{_PAGE_NAMES}|page\w+)[=/-]\d", re.I)
COUNTER_PARAMETER = re.compile(rf"{_PAGE_NAMES}|pagen_\d+|page_?(?:no|num|number)|limitstart|skip")
"""This matches the name of a parameter that counts pages on any site, and so may never end."""

PAGE_PARAMETER = re.compile(
    r".*pag(?:e|en|ination)(?:[_-]?(?:\d+|no|num|number))?|p|pg|offset|start|skip|cursor|after|year", re.I
)
"""This matches the name of a parameter that chooses a page of a listing in moluch's archive."""
LENGTH_PARAMETER = re.compile(r"limit|per_?page|page_?size|size|count|(?:show_?)?all(?:_\d+)?", re.I)
"""This matches the name of a parameter that chooses how many entries a page shows."""
TAB_PARAMETER = re.compile(
    r"(?:section|rubric|category|cat|tab|block|part|tom|volume)(?:_?(?:id|code))?", re.I
)
"""This matches the name of a parameter that chooses a section of an issue."""

# These patterns read the texts of links and buttons.
_NEXT = re.compile("next|older|далее|следующ", re.I)
PAGER_TEXT = re.compile(
    rf"\d{{1,4}}|[›»>→…]+|(?:далее|дальше|след|впер[её]д|(?:показать|загрузить) (?:{_MORE_RU})"
    r"|все статьи|ещ[её]|next|more)\b.{0,20}",
    re.I,
)
NEXT_PAGE = r"^(?:[›»>→]|(?:далее|впер[её]д|следующая|next)(?: страница| page)?\s?[›»>→]?)$"
SHOW_MORE = re.compile(
    rf"\W*(?:(?:{_SHOW_RU})\s+(?:{_MORE_RU}|остальные|следующие)|ещ[её](?=\s+(?:\d|стат|публ))"
    r"|(?:больше|все)(?= стат| публ)"
    rf"|(?:{_SHOW_EN})\s+(?:\d+\s+)?(?:more|all)|(?:more|all)(?= articles| papers| results| issues))"
    rf"(?:\W+(?:\d+|из|of|(?:{_ENTRIES}|номер|item)\w*))*\W*",
    re.I,
)
"""This matches the whole label of a button that certainly shows more entries."""
SHOW_MORE_IN_BROWSER = (
    rf"^[^\p{{L}}]*(?:(?:{_SHOW_RU}) (?:{_MORE_RU}|остальн|следующ)|(?:{_SHOW_EN}) (?:\d+ )?(?:more|all|older|next)"
    r"|(?:ещ[её]|больше|more|вс[её](?= стат)|all(?= article))(?: \d+)?"
    rf"(?: (?:{_ENTRIES})\p{{L}}*)?[^\p{{L}}]*$)"
)
"""This JavaScript pattern matches more labels than SHOW_MORE, because a useless press does no harm."""

# These CSS selectors read the markup, both here and in the browser.
BUTTONS = "button, [role=button], a:not([href]), a[href^='#'], a[href^='javascript:']"
PAGERS = "[class*=pagina i], [class*=pager i], [aria-label*=pagina i], [aria-label*=страниц i], nav"
CAROUSELS = "[class*=carousel i], [class*=slider i], [class*=slick i], [class*=swiper i]"


def first_page_of(url: str) -> str:
    """Return the URL or key without its page number, tab and page length."""
    return _PAGING.sub("", url).rstrip("?&").removesuffix("/")


def is_further_page(url: str) -> bool:
    """Return whether the URL or key is not that of its listing's first page."""
    return first_page_of(url) != url.removesuffix("/")


def is_numbered_page(url: str) -> bool:
    """Return whether the URL or key has a page number, and not just a tab or a page length."""
    return bool(_NUMBERED.search(url))


def is_pager(url: str, link_text: str) -> bool:
    """Return whether a link on any site looks like one of a pager, by its URL or by its text."""
    return bool(_PAGER.search(url) or _NEXT.match(link_text))
