"""The rules for the title."""

from moluch_crawler.extraction.moluch.article import Article
from moluch_crawler.extraction.text import same_title
from moluch_crawler.extraction.toolkit.rules import rule
from moluch_crawler.extraction.toolkit.tags import Found


@rule("itemprop=headline")
def headline(article: Article) -> str | None:
    return article.tags.headline


def confirmed(article: Article) -> Found[str] | None:
    """A plain heading yields to a title that the citation line gives too."""
    cited = article.citation
    titles = (*_shown(article), *_named(article))
    return next((title for title in titles if cited and same_title(title.value, cited.title)), None)


def shown(article: Article) -> Found[str] | None:
    return next(iter(_shown(article)), None)


def named(article: Article) -> Found[str] | None:
    return next(iter(_named(article)), None)


def _shown(article: Article) -> list[Found[str]]:
    page = article.page
    titles = [*(Found(text, "h1") for _, text in article.tags.headings), *article.tags.each("citation_title")]
    if page.title_at is not None:
        titles.append(Found(page.line(page.title_at).text, "line that shows the title"))
    return titles


def _named(article: Article) -> list[Found[str]]:
    return [Found(title, "og:title or the window's title") for title in article.tags.window_titles]
