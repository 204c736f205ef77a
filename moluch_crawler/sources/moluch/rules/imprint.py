"""The rules for where and when an article appeared."""

from moluch_crawler.extraction.toolkit.dates import iso_date_in, parse_date
from moluch_crawler.extraction.toolkit.identifiers import doi_in
from moluch_crawler.extraction.toolkit.rules import Rule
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


def doi_under_the_title(article: Article) -> str | None:
    """Never from the body, where a DOI is another article's."""
    return doi_in(" ".join([article.header.text, *(line.text for line in article.lead.byline)]))
