"""This module reads a page of moluch.ru as lines of text, and locates its title and its citation line.

It also holds the labels and stock phrases that identify parts of a page that has no helpful markup.
"""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import count, filterfalse, islice
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from moluch_crawler.extraction import labels
from moluch_crawler.extraction.citations import Citation, read_gost
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.names import POSITION, has_abbreviated_organisation
from moluch_crawler.extraction.tags import Tags
from moluch_crawler.extraction.text import Line, clean, read_lines, same_title, text_of, with_ancestors
from moluch_crawler.utils.text import letters


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


AUTHORS_LABEL = _pattern(f"(?:{labels.AUTHOR_WORDS}) ?(?::|$) ?")
SUPERVISORS_LABEL = _pattern(
    rf"\(?(?:{labels.SUPERVISOR_WORDS}|руководител[ьи](?= ?:|$))(?: ?\(\w+\))?\)? ?[:—–-]? ?"
)
SECTION_LABEL = labels.SECTION.pattern
ABSTRACT_LABEL = labels.Label(f"{labels.ABSTRACT.words}|резюме|annotation|summary")
KEYWORDS_LABEL = labels.Label(f"{labels.KEYWORDS.words}|ключевое слово").pattern
REFERENCES_LABEL = _pattern(f"(?:{labels.REFERENCES.pattern.pattern}|literature[:.]?)$")
AUTO_TERMS_LABEL = _pattern(r"основные термины ?(?:\(генерируются автоматически\) ?:?|:) ?")
OTHER_ARTICLES_LABEL = _pattern(
    rf"(?:(?:{labels.OTHER_WORDS}) (?:статьи|публикации|материалы)"
    r"(?: \w+){0,3}|(?:читайте|смотрите) также|(?:ещ[её] |статьи )по теме|(?:вам )?может быть интересно"
    r"|рекомендуем(?: \w+)?|(?:similar|related) articles) ?:?$"
)
BADGE = _pattern(
    r"(?:нов(?:ое|инка|ая|ый)|свеж(?:ее|ая)|популярн(?:ое|ая)|актуальн(?:ое?|ая)|лучш(?:ее|ая)|избранн(?:ое|ая)"
    r"|(?:не)?рецензи(?:руемая|рована|ровано)|обзорная|оригинальная|исследовательская|студенческая|самая читаемая"
    r"|рекоменду(?:ем|емая|ется)|проверен[оа]|обновлен[оа]|исправлен[оа]|бесплатно|хит|топ|препринт|ринц|вак)"
    r"(?: (?:статья|публикация|работа|материал|редакцией|выпуска|номера|недели|месяца|года))*\W*$"
    r"|(?:выбор (?:редакции|редактора|читателей)|(?:статья|публикация) (?:дня|недели|месяца|года|номера)"
    r"|(?:победитель|приз[её]р|участник|лауреат) конкурса.*|(?:в )?(?:открытом|свободн\w+) доступе?|в печати"
    r"|(?:индексируется|входит) в \w+|прошла рецензирование|есть (?:pdf|doi)|часто (?:читают|цитируют))\W*$"
)
CONTROL = _pattern(
    r"(?:поделиться|скачать|(?:с)?копировать|скопировано|(?:про)?цитировать|(?:рас)?печат(?:ать|ь)|сохранить"
    r"|показать|скрыть|свернуть|развернуть|читать|открыть|назад|вернуться|в избранное|в закладки|нравится"
    r"|опубликова(?:но|на|ть)|дата публикации|статья просмотрена|просмотр\w*|количество просмотров|share|pdf)"
    r"\b.{0,45}$|(?:гост|apa|mla|bibtex|ris|vk|ok|вконтакте|одноклассники|telegram|whatsapp|viber|twitter"
    r"|facebook|реклама|(?:научная )?статья|(?:полный )?текст(?: статьи)?|открытый доступ|open access|раза?"
    r"|страницы|выпуск|номер|журнал|дата|архив|главная)\W*$"
    r"|\W*[<>]? ?\d[\d .,]*(?:[kк]|тыс\.)? ?(?:просмотр\w*|раза?)?$"
)
SHARING = _pattern(r"поделиться|скачать")
INSTITUTION = _pattern(
    r"университет|институт\b|академия|колледж|техникум|училище|гимназия|лицей|школа|филиал|кафедра|\(г\. "
    r"|\b(?:[фм]?г?[бак]?д?оу|сош)\b|universit|institute|academy|college"
)
"""This is narrower than `is_workplace`, which would also match the section «Педагогика высшей школы»."""
_EMPLOYER = re.compile(
    r"\b(?:ООО|[ОЗП]?АО|Ф?ГУП|Ф?Г[БАК]У[ЗКН]?|В?НИИ|НП[ОП]|[Бб]ольница|[Пп]оликлиника|[Кк]линика|[Зз]авод|[Цц]ентр"
    r"|[Мм]узей|[Бб]иблиотека|[Мм]инистерство)\b"
)
"""This matches a workplace that is not a school. It is for the header only, since prose has these words too."""
_SCHOOL_WORDS = (
    *("универс", "институт", "академи", "колледж", "техникум", "училищ", "школ", "лицей", "гимнази"),
    *("филиал", "кафедр", "оу ", "(г. ", "univers", "institut", "academy", "college", "school"),
)
"""These words occur in the names of schools and universities. «оу » is the end of «МБОУ» and the like."""
ABSTRACT_WORDING = _pattern(
    r"\bв (?:\w+ )?(?:статье|работе|исследовании|публикации)\b"
    r"|\b(?:статья|работа|исследование) (?:посвящ|\w+ет\b)"
    r"|\bавтор(?:ы|ом|ами)? \w+(?:[еаюия]т|ся|н[аоы]?)\b|\bцель\w* (?:\w+ )?(?:статьи|работы|исследования)"
    r"|^(?:рассмотрен|рассматрива|представлен|предложен"
    r"|проанализирован|исследован|исследу|описан|привед|показан)"
    r"|\b(?:this|the) (?:article|paper|study|work)\b|\bmaqola|\bма[кқ][ао]ла"
)
SITE_NAME = _pattern(r"молод\w{1,3} уч[её]н\w|moluch|young scientist")
ISSUE_LINE = _pattern(
    r"№ ?(?P<number>\d+(?:[.\-/]\d+)?) ?\((?P<issue>\d+)(?:\.\d+)?\)(?:\D{0,14}(?P<year>(?:19|20)\d\d)\b)?"
)
ARTICLE_URL = re.compile(r"/archive/(\d+)/(\d+)/?(?:[?#]|$)")
AUTHOR_URL = re.compile(r"/authors?/(\d+)")


@lru_cache(maxsize=256)
def names_a_workplace(text: str) -> bool:
    """Return whether a line of the header names a school or an employer."""
    lowered = text.lower()
    # This runs on every header, and looking for words is much faster than a regex.
    return any(word in lowered for word in _SCHOOL_WORDS) or is_employer(text)


def is_employer(text: str) -> bool:
    return bool(_EMPLOYER.search(text)) or has_abbreviated_organisation(text)


def is_affiliation(text: str) -> bool:
    return bool(POSITION.search(text) or INSTITUTION.search(text) or has_abbreviated_organisation(text))


_MOST_HEADINGS = 20
_MOST_VALUES = 200
_SITE = (
    r"(?:(?:научн\w+ |международн\w+ ){0,2}(?:статья (?:в журнале|из журнала) |журнал |издательство )?"
    r"\W?молодой уч[её]ный\W?|moluch\.ru)"
)
_SITE_NAME_AT_AN_END = re.compile(
    rf"^{_SITE} ?[|—–·:-] | (?:[|—–·•/-]|::) (?:{_SITE}(?:$| ?[|—–·№,-])|статья в журнале).*", re.IGNORECASE
)
_LOGO = re.compile(
    rf"{_SITE}(?:\W*(?:международный |научный )+журнал)?\W*|(?:международный |научный )+журнал", re.IGNORECASE
)


class SiteTags(Tags):
    """This adds the page's headings and microdata to its meta tags."""

    def __init__(self, tree: LexborHTMLParser, selected_title: str | None) -> None:
        super().__init__(tree)
        self.selected_title = selected_title

    def with_itemprop(self, name: str) -> list[LexborNode]:
        return self._itemprops.get(name, [])[:_MOST_VALUES]

    @cached_property
    def headings(self) -> list[tuple[LexborNode, str]]:
        """Return each ``h1`` that is not the site's logo, with its text."""
        found = ((element, text_of(element)) for element in self._tree.tags("h1")[:_MOST_HEADINGS])
        return [(element, text) for element, text in found if text and not _LOGO.fullmatch(text)]

    @cached_property
    def headline(self) -> str | None:
        """Return the page's ``itemprop=headline``, ignoring those in the cards of other articles."""
        for element in self.with_itemprop("headline"):
            parent = element.parent or element
            if "h1" in (element.tag, parent.tag) or not (self.headings or links_to_an_article(parent)):
                text = value_of(element)
                return text if text and not _LOGO.fullmatch(text) else None
        return None

    @cached_property
    def window_titles(self) -> list[str]:
        """Return the titles for link previews and the browser's tab, without the site's name."""
        titles = [self.text("og:title", "twitter:title"), self.window_title]
        bare = (_SITE_NAME_AT_AN_END.sub("", title) for title in titles if not _LOGO.fullmatch(title))
        return [title for title in bare if title]

    @cached_property
    def titles(self) -> list[str]:
        """Return every text that the page offers as its title, the most reliable first."""
        headings = (text for _, text in self.headings)
        titles = (
            self.selected_title,
            self.headline,
            *headings,
            self.text("citation_title"),
            *self.window_titles,
        )
        return list(dict.fromkeys(filter(None, titles)))

    @cached_property
    def _itemprops(self) -> dict[str, list[LexborNode]]:
        elements: dict[str, list[LexborNode]] = {}
        for element in self._tree.css("[itemprop]"):
            for name in element.attrs.sget("itemprop").split():
                elements.setdefault(name, []).append(element)
        return elements


def value_of(element: LexborNode) -> str:
    """Return the value of a microdata property."""
    attributes = element.attrs
    return clean(attributes.sget("content") or attributes.sget("datetime")) or text_of(element)


def links_to_an_article(element: LexborNode) -> bool:
    links = element.css("a[href*='/archive/']")
    return any(ARTICLE_URL.search(link.attrs.sget("href")) for link in links)


_MOST_CITATIONS = 20
_LINES_FROM_LABEL = 5
_LINES_IN_A_CARD = 12


class CitationLine(NamedTuple):
    at: int
    citation: Citation
    is_labelled: bool


def read_page(document: Document, tags: SiteTags) -> "Page":
    """Return the page, skipping the menus above the heading if the citation line confirms it as the title."""
    if tags.headings:
        page = Page(document, tags, start=tags.headings[0][0])
        if page.confirmed_citation and page.title_at is not None:
            return page
    return Page(document, tags)


class Page:
    """A page is read lazily, line by line, and no further than its fields need."""

    def __init__(self, document: Document, tags: SiteTags, start: LexborNode | None = None) -> None:
        self.document = document
        self.tags = tags
        self.url_match = ARTICLE_URL.search(document.url)
        self.article_body = next(iter(tags.with_itemprop("articleBody")), None)
        body = document.tree.body
        self._unread = read_lines(body, start) if body else iter(())
        self._lines: list[Line] = []

    def lines(self, start: int = 0) -> Iterator[tuple[int, Line]]:
        for index in count(start):
            while index >= len(self._lines):
                line = next(self._unread, None)
                if line is None:
                    return
                self._lines.append(line)
            yield index, self._lines[index]

    def line(self, index: int) -> Line:
        return self._lines[index]

    def itemprop(self, name: str) -> list[str]:
        """Return the values of a microdata property, except those in the cards of other articles."""
        own = filter(self.is_own, self.tags.with_itemprop(name))
        return [value for element in own if (value := value_of(element))]

    def is_own(self, element: LexborNode) -> bool:
        """Return whether the element is outside the cards that advertise other articles."""
        return not _is_in_a_card(element, self._own_elements)

    def citation_lines(self) -> Iterator[CitationLine]:
        label_at = None
        for index, line in self.lines():
            if labels.CITATION.match(line.text):
                label_at = index
            if "//" in line.text and (citation := read_gost(line.text, self.tags.titles)):
                labelled = label_at is not None and index - label_at <= _LINES_FROM_LABEL
                if labelled or SITE_NAME.search(citation.details.journal or ""):
                    yield CitationLine(index, citation, labelled)
                label_at = None

    @cached_property
    def confirmed_citation(self) -> CitationLine | None:
        """Return the citation line that quotes one of the page's titles."""
        titles = self.tags.titles
        lines = islice(self.citation_lines(), _MOST_CITATIONS if titles else 0)
        return next(
            (line for line in lines if any(same_title(line.citation.title, one) for one in titles)), None
        )

    @cached_property
    def citation_line(self) -> CitationLine | None:
        """Return the article's own citation line, and not one in its references or another article's card."""
        lines = filterfalse(self._cites_another_article, islice(self.citation_lines(), _MOST_CITATIONS))
        return self.confirmed_citation or next(lines, None)

    @cached_property
    def citation(self) -> Citation | None:
        return self.citation_line.citation if self.citation_line else None

    @cached_property
    def title_at(self) -> int | None:
        """Return the index of the line that shows the title. Breadcrumbs and the body may show it too."""
        end = self.citation_line.at if self.citation_line else None
        for title in ([self.citation.title] if self.citation else []) + self.tags.titles:
            shown = []
            for index, line in islice(self.lines(), end):
                if same_title(line.text, title):
                    if line.block.tag == "h1":
                        return index
                    shown.append(index)
            if shown:
                return shown[-1 if self.citation_line else 0]
        return None

    @cached_property
    def around(self) -> tuple[list[int], list[int]]:
        """Return the ids of the elements around the title, and of those around the citation line, innermost first."""
        places = (self.title_at, self.citation_line.at if self.citation_line else None)
        title, citation = ([] if at is None else list(with_ancestors(self._lines[at].block)) for at in places)
        return [node.mem_id for node in title], [node.mem_id for node in citation]

    @cached_property
    def _own_elements(self) -> set[int]:
        return set().union(*self.around, [self.article_body.mem_id] if self.article_body else [])

    def _cites_another_article(self, line: CitationLine) -> bool:
        before = self._lines[: line.at]
        card = before[-_LINES_IN_A_CARD:]
        if any(OTHER_ARTICLES_LABEL.match(other.text) for other in card):
            return True
        if line.is_labelled and self.url_match and ids_in_cited_url(line.citation)[1] == self.url_match[2]:
            return False
        title = letters(line.citation.title)
        showing_title = [other for other in card if letters(other.text).startswith(title)]
        if showing_title and all(other.markup.link for other in showing_title):
            return True
        if line.is_labelled:
            return False
        around_headings = {
            node.mem_id for element, _ in self.tags.headings for node in with_ancestors(element)
        }
        return any(REFERENCES_LABEL.match(other.text) for other in before) or bool(
            around_headings and _is_in_a_card(self._lines[line.at].block, around_headings)
        )


def ids_in_cited_url(citation: Citation) -> tuple[str, ...]:
    """Return the issue and the article id from the URL in a citation line, or two empty strings."""
    found = re.search(r"/archive/(\d+)/(\d+)", citation.tail)
    return found.groups() if found else ("", "")


def _is_in_a_card(element: LexborNode, own_elements: set[int]) -> bool:
    """Return whether the element is in a branch of the page that links to an article and is not the article's own."""
    branch = None
    for node in with_ancestors(element):
        if node.mem_id in own_elements or node.tag in ("body", "head"):
            break
        branch = node
    return branch is not None and links_to_an_article(branch)
