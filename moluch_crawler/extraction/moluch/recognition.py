"""Whether a page is an article, and under what title."""

import re
from itertools import islice

from moluch_crawler.extraction.moluch import wording
from moluch_crawler.extraction.moluch.names import looks_like_name
from moluch_crawler.extraction.moluch.page import Page
from moluch_crawler.extraction.moluch.wording import comparable
from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.extraction.result import NotAnArticle

_LIST_HEADING = re.compile(
    r"(?:(?:журнал )?\W?молодой уч[её]ный\W* )?(?:(?:выпуск|номер|содержание)\W*(?:выпуска|номера|журнала)?\W*)?"
    r"(?:(?:№|#) ?\d.{0,50}|\d+(?: .{0,30})?(?<=\d)|)$|архив(?: (?:номеров|выпусков|журнала|статей|научного|за)\b.{0,50})?$"
    r"|(?:результаты поиска|поиск|(?:статьи|публикации) автора|(?:все )?(?:статьи|выпуски|номера|авторы))(?:$|:)",
    re.IGNORECASE,
)
_LIST_ADDRESS = re.compile(r"/authors/\d+/?(?:[?#]|$)|/archive(?:/\d+)?/?(?:[?#]|$)")


def find_title(page: Page) -> tuple[str, str]:
    """The title and its rule. Raises NotAnArticle for a list of articles, a notice or an untitled page."""
    if page.headline and (page.citation or not _LIST_HEADING.match(page.headline)):
        return page.headline, "itemprop=headline"
    if not page.scholarly_title:
        _refuse_other_pages(page)
    stated = [
        *((heading, "h1") for heading in page.headings),
        (page.scholarly_title, "citation_title meta tag"),
        (_shown_title(page), "line that shows the cited title"),
        *((title, "og:title or the window's title") for title in page.window_titles),
    ]
    titles = [(title, rule) for title, rule in stated if title]
    if page.citation:
        cited = comparable(page.citation.title)
        agreeing = [(title, rule) for title, rule in titles if comparable(title) == cited]
        trusted = titles if page.headings or page.scholarly_title else []
        return next(iter(agreeing or trusted), (page.citation.title, "citation line"))
    if not titles:
        raise NotAnArticle("it has no title")
    return titles[0]


def _shown_title(page: Page) -> str | None:
    return page.line(page.title_at).text if page.citation and page.title_at is not None else None


def _refuse_other_pages(page: Page) -> None:
    if page.confirmed_citation:
        return
    if notice := why_not_content(page.document):
        raise NotAnArticle(f"it is {notice}")
    for heading in (page.headings or page.window_titles)[:1]:
        if _LIST_HEADING.match(heading):
            raise NotAnArticle("it is a list of articles or issues")
        if looks_like_name(heading) and _is_a_person_of(page, heading):
            raise NotAnArticle("it is an author's page")
    if _LIST_ADDRESS.search(page.document.url) or _lists_articles(page):
        raise NotAnArticle("it is a list of articles or issues")


def _is_a_person_of(page: Page, name: str) -> bool:
    """An article may be named after a person, but not after one of its authors."""
    links = page.document.tree.css("a[href*='/authors/']")
    return (
        page.citation is None
        or page.citation.names(name)
        or any(comparable(name) in comparable(link.text()) for link in links)
    )


def _lists_articles(page: Page) -> bool:
    """A link to an article, or a second citation line, comes before any heading of similar articles."""
    if page.article_body is not None:
        return False
    labelled = [index for index, _, is_labelled in islice(page.citations(), 50) if is_labelled]
    start = page.title_at + 1 if page.title_at is not None else 0
    for index, line in page.lines(start):
        if (
            wording.OTHER_ARTICLES_LABEL.match(line.text)
            or wording.REFERENCES_LABEL.match(line.text)
            or wording.KEYWORDS_LABEL.match(line.text)
        ):
            return False
        if page.placed_citation:
            if index in labelled[1:]:
                return True
        elif len(line.text) > 300:
            return False
        elif index in labelled or any(
            run.link and wording.ARTICLE_ADDRESS.search(run.link.attrs.sget("href")) for run in line.runs
        ):
            return True
    return False
