"""Whether a page is an article."""

import re
from itertools import islice

from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.extraction.result import NotAnArticle
from moluch_crawler.extraction.toolkit.names import looks_like_name
from moluch_crawler.sources.moluch.rules import wording
from moluch_crawler.sources.moluch.rules.article import Article
from moluch_crawler.sources.moluch.rules.page import Page
from moluch_crawler.text.folding import letters

_SHORTEST_PARAGRAPH = 150
_LIST_HEADING = re.compile(
    r"(?:(?:журнал )?\W?молодой уч[её]ный\W{0,9} )?"
    r"(?:(?:выпуск|номер|содержание)\W{0,9}(?:выпуска|номера|журнала)?\W{0,9})?"
    r"(?:[№#] ?\d.{0,50}|\d+|)$|архив(?: (?:номеров|выпусков|журнала|статей|научного|за)\b.{0,50})?$"
    r"|(?:результаты поиска|поиск|(?:статьи|публикации) автора"
    r"|(?:все )?(?:статьи|выпуски|номера|авторы))(?:$|:)",
    re.IGNORECASE,
)
_LIST_ADDRESS = re.compile(r"(?:/authors/\d+|/archive(?:/\d+)?)/?(?:[?#]|$)")
_PARTS_OF_AN_ARTICLE = (wording.OTHER_ARTICLES_LABEL, wording.REFERENCES_LABEL)
_PARTS_THAT_VOUCH = {"authors", "citation", "doi"}


def require_article(article: Article) -> None:
    """Raises NotAnArticle for a notice, an author's page, a list of articles, or another site's page."""
    page = article.page
    if not page.confirmed_citation:
        if not article.tags.has("citation_title") and (
            kind := why_not_content(page.document) or _kind_of_list(page)
        ):
            raise NotAnArticle(f"it is {kind}")
        if not (
            page.citation
            or page.address
            or article.selected.keys() & _PARTS_THAT_VOUCH
            or _names_the_journal(page)
        ):
            raise NotAnArticle("nothing shows that it is an article of «Молодой учёный»")
    if not article.title:
        raise NotAnArticle("it has no title")
    if not (article["authors"] or article["citation"] or "doi" in article.selected):
        raise NotAnArticle("it has neither authors nor a citation line")


def _names_the_journal(page: Page) -> bool:
    names = (page.tags.text("citation_journal_title", "og:site_name"), page.tags.window_title)
    return any(map(wording.SITE_NAME.search, names))


def _kind_of_list(page: Page) -> str | None:
    selected = page.tags.selected_title
    headings = [selected] if selected else [text for _, text in page.tags.headings] or page.tags.window_titles
    if headings and looks_like_name(headings[0]) and _is_an_author(page, headings[0]):
        return "an author's page"
    is_list = (
        (headings and _LIST_HEADING.match(headings[0]))
        or _LIST_ADDRESS.search(page.document.url)
        or (page.article_body is None and _lists_articles(page))
    )
    return "a list of articles or issues" if is_list else None


def _is_an_author(page: Page, name: str) -> bool:
    """An article may be named after a person, but not after one of its authors."""
    links = page.document.tree.css("a[href*='/authors/']")
    return (
        page.citation is None
        or page.citation.names(name)
        or any(letters(name) in letters(link.text()) for link in links)
    )


def _lists_articles(page: Page) -> bool:
    """Another article's link or citation line comes before any text of the page's own."""
    own = page.citation_line.at if page.citation_line else None
    cited = {line.at for line in islice(page.citation_lines(), 50) if line.is_labelled} - {own}
    for index, line in page.lines(0 if page.title_at is None else page.title_at + 1):
        if index in cited or (
            own is None and any(wording.ARTICLE_ADDRESS.search(run.href) for run in line.runs)
        ):
            return True
        is_text = len(line.text) > _SHORTEST_PARAGRAPH and "//" not in line.text and not line.is_link
        if is_text or any(label.match(line.text) for label in _PARTS_OF_AN_ARTICLE):
            return False
    return False
