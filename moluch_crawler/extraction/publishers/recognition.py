"""Whether a page is one scholarly article."""

import re

from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.extraction.publishers.page import TITLE_TAGS, Page
from moluch_crawler.extraction.publishers.scholarship import ISSUE_LINE, require_scholarship
from moluch_crawler.extraction.result import NotAnArticle
from moluch_crawler.extraction.toolkit.common import JOURNAL_TAGS, tagged_doi
from moluch_crawler.extraction.toolkit.imprints import read_imprint
from moluch_crawler.text.folding import letters

_PARTS_THAT_VOUCH = {"authors", "abstract", "citation", "doi"}
_PARTS_OF_NO_NOTICE = ("abstract", "keywords", "year", "pages", "citation", "doi")
_LIST_TITLE = re.compile(
    r"(?:table of )?contents$|search results|содержание$|(?:vol(?:ume)?|issue|том|выпуск|№)\.? ?\d+\W*"
    r"(?:(?:no|number|issue|№)\.? ?\d+\W*)?(?:\w+ )?(?:\d{4}\W*)?(?:$|(?<=\): ))",
    re.I,
)
_FOR_AUTHORS = re.compile(
    r"(?:(?:правила|требования|руководство|информация|инструкци[яи]|памятка) (?:для авторов|авторам"
    r"|(?:к |по )?оформлени\w+(?: стат\w+| рукопис\w+)?)|(?:образец|пример) оформления.*"
    r"|(?:instructions?|guide(?:lines)?) (?:for|to) authors|author guidelines)\W*$",
    re.I,
)
_ABOUT_THE_SITE = re.compile(
    rf"(?:{_FOR_AUTHORS.pattern}|авторам|редколлегия"
    r"|редакционн\w+ (?:коллегия|совет)|редакция|главный редактор|о журнале|контакты|новости"
    r"|архив(?: номеров| выпусков)?|(?:список )?публикаци[ий]|editorial (?:board|team)|about(?: the journal)?"
    r"|submissions|publications"
    r"|contacts?|archives?)\W*$",
    re.I,
)
_SAMPLE = re.compile(
    r"(?:образец|пример|шаблон|правила) оформления (?:научной )?(?:стат|рукопис|тезис)"
    r"|(?:(?:article|paper|manuscript) template|sample (?:article|paper|manuscript))(?:$| [|–—-])",
    re.I,
)
_ENDS_AS_AN_ISSUE = re.compile(
    r"(?:[.,] (?:19|20)\d\d[., —–-]{1,4}(?:Т(?:ом|\.) ?\d{1,3}[.,]? )?№ ?[\d ()]{1,9}|№ ?\d{1,3}[, (]{1,2}\d{4}\)?)\.?$"
)
_ANNOUNCEMENT = re.compile(
    r"(?:[IVXL\d]+\S{0,3} )?(?:[\w-]+ая ){0,4}конференция [«\"]|информационное письмо|call for papers", re.I
)
_MAX_TRANSLATIONS = 4


def require_article(page: Page, *, is_expected: bool) -> None:
    """An address that a journal declared, or a selector's match, stands in for the marks of scholarship."""
    if is_expected or page.selected.keys() & _PARTS_THAT_VOUCH:
        # A short article on tractors may use the words of a maintenance page.
        parts = sum(bool(page[field]) for field in _PARTS_OF_NO_NOTICE)
        if parts < 2 and (kind := why_not_content(page.document)):
            raise NotAnArticle(f"it is {kind}")
    else:
        require_scholarship(page)
    tags = page.tags
    titles, dois = (len(set(tags.values(name))) for name in ("citation_title", "citation_doi"))
    if titles > _MAX_TRANSLATIONS or min(titles, dois) > 1:
        raise NotAnArticle("its tags describe many articles")
    if not page.title:
        raise NotAnArticle("it has no title")
    journals = tags.values(*JOURNAL_TAGS)
    if not tags.has(*TITLE_TAGS):
        journals += [fact.text for fact in page.facts("journal")]
    if _LIST_TITLE.match(page.title[:100]) or page.title_letters in map(letters, journals):
        raise NotAnArticle("its title is that of a journal or an issue")
    if _ABOUT_THE_SITE.match(page.title[:100]) and not tags.has("citation_title"):
        raise NotAnArticle("its title is that of a page about the site")
    if not tags.has("citation_title") and _is_a_sample(page):
        raise NotAnArticle("it shows authors how to set out an article")
    if (
        not tags.has(*TITLE_TAGS)
        and _ANNOUNCEMENT.match(page.title[:200])
        and not (page.citation or page["pages"])
    ):
        raise NotAnArticle("it announces a conference")
    if not tags.has(*TITLE_TAGS) and _names_an_issue(page.title):
        raise NotAnArticle("its title is that of a journal or an issue")
    if ISSUE_LINE.search(page.title) and not page["authors"]:
        raise NotAnArticle("it names an issue, and no author")
    has_doi = page["doi"] if is_expected else "doi" in page.selected or tagged_doi(page)
    if not (page["authors"] or page["citation"] or has_doi):
        raise NotAnArticle("it has no authors, no citation line and no DOI of its own")


def _is_a_sample(page: Page) -> bool:
    headings = (line.text[:100] for line in page.lines[: page.title_at or 0] if line.setting.heading == 1)
    return any(map(_SAMPLE.match, page.window_titles)) or any(map(_FOR_AUTHORS.match, headings))


def _names_an_issue(title: str) -> bool:
    """«Вестник чая. 2019. № 2»."""
    imprint = read_imprint(title)
    return bool(imprint.year and imprint.number and _ENDS_AS_AN_ISSUE.search(title[-30:]))
