"""The rules for where and when an article appeared."""

import re
from collections.abc import Callable

from moluch_crawler.extraction.toolkit.common import own_pdf
from moluch_crawler.extraction.toolkit.dates import iso_date_in, parse_date
from moluch_crawler.extraction.toolkit.rules import Rule
from moluch_crawler.extraction.toolkit.tags import Found
from moluch_crawler.sources.moluch.rules.article import Article
from moluch_crawler.sources.moluch.rules.page import cited_address


def in_the_issue_line(part: str) -> Rule[Article]:
    def issue_line(article: Article) -> str | int | None:
        value = article.issue_line[part] if article.issue_line else None
        return int(value) if value and part == "year" else value

    return issue_line


def tagged_year(article: Article) -> int | None:
    dated = parse_date(article.tags.text("citation_publication_date"))
    return dated.year if dated and not dated.month else None


def year_of_the_date(article: Article) -> int | None:
    """Around New Year, the date does not tell the issue's year."""
    date = article["published"]
    return int(date[:4]) if date and date[5:7] not in ("12", "01") else None


def issue_in_the_address(article: Article) -> str | None:
    address = article.page.address
    return (article.citation and cited_address(article.citation)[0]) or (address[1] if address else None)


def date_under_the_title(article: Article) -> str | None:
    return article.header.date


def tagged_date(article: Article) -> str | None:
    """The shown date is Moscow's, and a time in UTC can fall on the day before."""
    return iso_date_in(
        " ".join([*article.page.itemprop("datePublished"), article.tags.text("article:published_time")])
    )


def above_the_text(find: Callable[[str], str | None]) -> Rule[Article]:
    """Never from the body, where an identifier is another work's."""
    return lambda article: Found(find(article.front_matter), "header or the lead's byline")


def kind_of_the_journal(_: Article) -> str:
    """The site keeps its conferences and books at other addresses."""
    return "article"


def pdf_link_with_the_articles_id(article: Article) -> str | None:
    """The links beside it are those of the issue and its parts."""
    address = article.page.address
    hrefs = (run.href for line in article.header.lines for run in line.runs if run.setting.link)
    own = (
        href for href in hrefs if address and "pdf" in href.lower() and address[2] in re.findall(r"\d+", href)
    )
    return next(filter(None, (own_pdf(article.document, href) for href in own)), None)
