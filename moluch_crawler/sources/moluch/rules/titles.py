"""The rules for the title."""

from moluch_crawler.extraction.text import same_title
from moluch_crawler.extraction.toolkit.tags import Found
from moluch_crawler.sources.moluch.rules.article import Article


def marked_headline(article: Article) -> str | None:
    return article.tags.headline


def confirmed_or_shown(article: Article) -> Found[str] | None:
    """A plain heading yields to a title that the citation line gives too."""
    page, cited = article.page, article.citation
    shown = [*(Found(text, "h1") for _, text in article.tags.headings), *article.tags.each("citation_title")]
    if page.title_at is not None:
        shown.append(Found(page.line(page.title_at).text, "line that shows the title"))
    named = [Found(title, "window title") for title in article.tags.window_titles]
    confirmed = [title for title in shown + named if cited and same_title(title.value, cited.title)]
    return next(iter(confirmed + shown), None)


def window_title(article: Article) -> str | None:
    return next(iter(article.tags.window_titles), None)
