"""The rules for where and when an article appeared."""

import re

from moluch_crawler.extraction.moluch import wording
from moluch_crawler.extraction.moluch.article import Article, Rules
from moluch_crawler.extraction.moluch.dates import iso_date

_CITATION = "citation line"
_ISSUE_LINE = "issue line under the title"
_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"<>]{0,200}[^\s\"<>.,;)]")
_YEAR = re.compile(r"(?:19|20)\d\d")


def year(article: Article) -> Rules[int]:
    """The issue's year. Around New Year, a date of publication does not tell it."""
    if printed := _from_issue_line(article, "year"):
        yield int(printed), _ISSUE_LINE
    tagged = article.tags.meta("citation_publication_date", "eprints.date") or ""
    cited = article.page.citation
    if _YEAR.fullmatch(tagged):
        yield int(tagged), "citation_publication_date meta tag"
    yield cited.year if cited else None, _CITATION
    for date, _ in published(article):
        if date and date[5:7] not in ("12", "01"):
            yield int(date[:4]), "date of publication"


def issue(article: Article) -> Rules[str]:
    page = article.page
    yield _from_issue_line(article, "issue"), _ISSUE_LINE
    yield page.citation.issue if page.citation else None, _CITATION
    yield article.tags.meta("eprints.number", "citation_issue"), "citation_issue meta tag"
    yield page.address[1] if page.address else None, "address"


def number(article: Article) -> Rules[str]:
    cited = article.page.citation
    yield _from_issue_line(article, "number"), _ISSUE_LINE
    yield cited.number if cited else None, _CITATION


def _from_issue_line(article: Article, part: str) -> str | None:
    found = wording.ISSUE_LINE.search(article.header.text)
    found = found or wording.ISSUE_LINE.search(" ".join(article.page.itemprop("issueNumber")))
    return found[part] if found else None


def volume(article: Article) -> Rules[str]:
    cited = article.page.citation
    yield cited.volume if cited else None, _CITATION
    yield article.tags.meta("citation_volume", "eprints.volume"), "citation_volume meta tag"


def pages(article: Article) -> Rules[str]:
    cited = article.page.citation
    yield cited.pages if cited else None, _CITATION
    ends = (article.tags.meta("citation_firstpage"), article.tags.meta("citation_lastpage"))
    yield "-".join(dict.fromkeys(end for end in ends if end and end.isdigit())), "citation_firstpage meta tag"


def published(article: Article) -> Rules[str]:
    # The visible date is Moscow's; a timestamp in UTC can fall on the day before.
    yield article.header.date, "date under the title"
    yield iso_date(" ".join(article.page.itemprop("datePublished"))), "itemprop=datePublished"
    yield iso_date(article.tags.meta("article:published_time") or ""), "article:published_time meta tag"


def journal(article: Article) -> Rules[str]:
    cited = article.page.citation
    yield (
        article.tags.meta("citation_journal_title", "eprints.publication"),
        "citation_journal_title meta tag",
    )
    yield cited.journal if cited else None, _CITATION


def doi(article: Article) -> Rules[str]:
    """Never from the text, where a DOI is another article's."""
    page = article.page
    for text, rule in (
        (article.tags.meta("citation_doi", "dc.identifier"), "citation_doi meta tag"),
        (page.line(page.citation_line.at).text if page.citation_line else None, _CITATION),
        (
            " ".join([article.header.text, *(line.text for line in article.lead.byline)]),
            "text under the title",
        ),
    ):
        if text and (found := _DOI.search(text)):
            yield found[0], rule


def citation(article: Article) -> Rules[str]:
    page = article.page
    if page.citation:
        yield page.citation.text, _CITATION if page.citation_line else "eprints.citation meta tag"
