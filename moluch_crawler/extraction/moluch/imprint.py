"""The rules for where and when an article appeared."""

from moluch_crawler.extraction.moluch import wording
from moluch_crawler.extraction.moluch.article import Article
from moluch_crawler.extraction.moluch.page import cited_address
from moluch_crawler.extraction.toolkit.dates import iso_date_in, parse_date
from moluch_crawler.extraction.toolkit.identifiers import doi_in
from moluch_crawler.extraction.toolkit.rules import Rule, rule


def in_the_issue_line(part: str) -> Rule[Article]:
    @rule("issue line under the title")
    def find(article: Article) -> str | int | None:
        found = wording.ISSUE_LINE.search(article.header.text)
        found = found or wording.ISSUE_LINE.search(" ".join(article.page.itemprop("issueNumber")))
        value = found[part] if found else None
        return int(value) if value and part == "year" else value

    return find


@rule("citation_publication_date tag")
def tagged_year(article: Article) -> int | None:
    dated = parse_date(article.tags.text("citation_publication_date"))
    return dated.year if dated and not dated.month else None


@rule("date of publication")
def year_of_the_date(article: Article) -> int | None:
    """Around New Year, the date does not tell the issue's year."""
    date = article["published"]
    return int(date[:4]) if date and date[5:7] not in ("12", "01") else None


@rule("address")
def issue_in_the_address(article: Article) -> str | None:
    address = article.page.address
    return (article.citation and cited_address(article.citation)[0]) or (address[1] if address else None)


@rule("date under the title")
def shown_date(article: Article) -> str | None:
    return article.header.date


@rule("itemprop=datePublished")
def marked_date(article: Article) -> str | None:
    return iso_date_in(" ".join(article.page.itemprop("datePublished")))


@rule("article:published_time tag")
def tagged_date(article: Article) -> str | None:
    """The last resort: the shown date is Moscow's, and a time in UTC can fall on the day before."""
    return iso_date_in(article.tags.text("article:published_time"))


@rule("citation_doi tag")
def tagged_doi(article: Article) -> str | None:
    return doi_in(article.tags.text("citation_doi", "dc.identifier"))


@rule("text under the title")
def shown_doi(article: Article) -> str | None:
    """Never from the body, where a DOI is another article's."""
    return doi_in(" ".join([article.header.text, *(line.text for line in article.lead.byline)]))
