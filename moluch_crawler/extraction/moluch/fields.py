"""One function a field. Each yields a value and its rule's name, best rule first, and is run only until
one gives something."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TypeVar

from moluch_crawler.extraction.lines import read_lines
from moluch_crawler.extraction.moluch import wording
from moluch_crawler.extraction.moluch.article import Article
from moluch_crawler.extraction.moluch.dates import iso_date
from moluch_crawler.extraction.moluch.keywords import keywords_in, split_keywords, without_label
from moluch_crawler.extraction.moluch.language import language_of
from moluch_crawler.extraction.moluch.page import ancestors
from moluch_crawler.extraction.moluch.wording import comparable

T = TypeVar("T")
Rules = Iterator[tuple[T | None, str]]

_CITATION = "citation line"
_ISSUE_LINE = "issue line under the title"
_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"<>]*[^\s\"<>.,;)]")
_SECTION_IN_DESCRIPTION = re.compile(r"\(рубрика «(.{1,200})»\)")


def section(article: Article) -> Rules[str]:
    page = article.page
    yield _first(page.itemprop("articleSection")), "itemprop=articleSection"
    yield article.header.labelled_section, "text after «Рубрика»"
    yield page.meta("article:section", "citation_section"), "article:section meta tag"
    yield _group(_SECTION_IN_DESCRIPTION.search(page.meta("og:description") or ""), 1), "og:description"
    yield article.header.unlabelled_section, "unlabelled text under the title"


def abstract(article: Article) -> Rules[str]:
    page = article.page
    shown = article.lead.abstracts.get(article.is_in_english)
    for text, rule in (
        (_first(page.itemprop("abstract")), "itemprop=abstract"),
        (page.meta("eprints.abstract", "citation_abstract"), "eprints.abstract meta tag"),
    ):
        if text and not (shown and _says_it_better(shown.text, text, article)):
            label = wording.ABSTRACT_LABEL.match(text)
            yield text[label.end() :] if label else text, rule
    # The old layout leaves this tag blank for an article with no abstract.
    if shown and (
        shown.is_certain
        or not page.has_meta("eprints.abstract")
        or page.meta("eprints.abstract")
        or wording.ABSTRACT_OPENING.search(shown.text)
    ):
        yield shown.text, shown.rule
    yield _description(article), "description meta tag"


def _says_it_better(shown: str, tagged: str, article: Article) -> bool:
    """The tag is cut short, or runs on into the translation or the keywords."""
    if shown == tagged:
        return False
    english = article.lead.abstracts.get(True)
    runs_on = (english and english.text != shown and english.text in tagged) or "Ключевые слова:" in tagged
    is_cut = len(comparable(tagged)) < len(comparable(shown)) and comparable(shown).startswith(
        comparable(tagged)
    )
    return bool(runs_on or is_cut)


def _description(article: Article) -> str | None:
    """It may as well be the site's slogan, the title, or the start of the text, cut short."""
    text = article.page.meta("description")
    if not text or not text.endswith(".") or text.endswith("..") or wording.SITE_NAME.search(text):
        return None
    if not wording.ABSTRACT_OPENING.match(text) and not re.match(r"Данн\w+ |Настоящ\w+ ", text):
        return None
    start = comparable(text)
    is_cut = any(
        line.text != text and comparable(line.text).startswith(start) for line in article.lead.paragraphs
    )
    return None if is_cut or not wording.ABSTRACT_OPENING.search(text) else text


def abstract_en(article: Article) -> Rules[str]:
    if not article.is_in_english and (shown := article.lead.abstracts.get(True)):
        yield shown.text, shown.rule


def keywords(article: Article) -> Rules[list[str]]:
    page = article.page
    for values, rule in (
        (page.itemprop("keywords"), "itemprop=keywords"),
        (
            page.all_meta("citation_keywords") or page.all_meta("eprints.keywords"),
            "citation_keywords meta tag",
        ),
    ):
        terms = [term for value in values for term in split_keywords(without_label(value))]
        yield _authors_own(list(dict.fromkeys(terms)), article), rule
    yield article.lead.keywords.get(article.is_in_english), "line «Ключевые слова»"
    yield _later_keywords(article, english=article.is_in_english), "line «Ключевые слова» in the text"


def _authors_own(terms: list[str], article: Article) -> list[str]:
    """Tagged keywords, unless they are the automatic terms or take in the English ones."""
    shown, english = article.lead.keywords.get(False), article.lead.keywords.get(True)
    if not terms or terms == shown:
        return terms
    if english and not article.is_in_english and english[-1] in terms and english[-1] not in (shown or ()):
        return []
    if shown and split_keywords(", ".join(shown)) == terms:
        return []
    return [] if any(terms == automatic for automatic, _ in auto_terms(article)) else terms


def keywords_en(article: Article) -> Rules[list[str]]:
    if not article.is_in_english:
        yield article.lead.keywords.get(True), "line «Keywords»"
        yield _later_keywords(article, english=True), "line «Keywords» in the text"


def _later_keywords(article: Article, *, english: bool) -> list[str] | None:
    """The whole text is read only if the page has the label somewhere."""
    labels = ("Keywords", "Key words") if english else ("Ключевые слова",)
    selector = ", ".join(f'body :not(script):lexbor-contains("{label}")' for label in labels)
    if article.page.document.tree.css_first(selector):
        for line in article.body():
            if (found := keywords_in(line)) and found[0] == english and ":" in line.text:
                return found[1]
    return None


def auto_terms(article: Article) -> Rules[list[str]]:
    page = article.page
    for label in page.document.tree.css('body :not(script):lexbor-contains("термины")')[:20]:
        if not label.text().lstrip().startswith("Основные"):
            continue
        for element in islice(ancestors(label), 3):
            text = " ".join(line.text for line in islice(read_lines(element), 30))
            found = wording.AUTO_TERMS_LABEL.match(text)
            if found and "генерируются" in found[0] and text[found.end() :]:
                yield split_keywords(text[found.end() :]), "line «Основные термины»"
                return


def year(article: Article) -> Rules[int]:
    page = article.page
    printed = _group(wording.ISSUE_LINE.search(_issue_line(article)), "year")
    yield int(printed) if printed else None, _ISSUE_LINE
    tagged = re.match(r"(?:19|20)\d\d$", page.meta("citation_publication_date", "eprints.date") or "")
    yield int(tagged[0]) if tagged else None, "citation_publication_date meta tag"
    yield page.citation.year if page.citation else None, _CITATION


def issue(article: Article) -> Rules[str]:
    page = article.page
    yield _group(wording.ISSUE_LINE.search(_issue_line(article)), "issue"), _ISSUE_LINE
    yield page.citation.issue if page.citation else None, _CITATION
    yield page.meta("eprints.number", "citation_issue"), "citation_issue meta tag"
    yield _group(page.address, 1), "address"


def number(article: Article) -> Rules[str]:
    citation = article.page.citation
    yield _group(wording.ISSUE_LINE.search(_issue_line(article)), "number"), _ISSUE_LINE
    yield citation.number if citation else None, _CITATION


def _issue_line(article: Article) -> str:
    return _first(article.page.itemprop("issueNumber")) or article.header.text


def volume(article: Article) -> Rules[str]:
    page = article.page
    yield page.meta("citation_volume", "eprints.volume"), "citation_volume meta tag"
    yield page.citation.volume if page.citation else None, _CITATION


def pages(article: Article) -> Rules[str]:
    page = article.page
    yield page.citation.pages if page.citation else None, _CITATION
    ends = (page.meta("citation_firstpage"), page.meta("citation_lastpage"))
    yield "-".join(dict.fromkeys(end for end in ends if end and end.isdigit())), "citation_firstpage meta tag"


def published(article: Article) -> Rules[str]:
    page = article.page
    # The visible date is Moscow's; a timestamp in UTC can fall on the day before.
    yield article.header.date, "date under the title"
    yield iso_date(_first(page.itemprop("datePublished")) or ""), "itemprop=datePublished"
    yield iso_date(page.meta("article:published_time") or ""), "article:published_time meta tag"


def journal(article: Article) -> Rules[str]:
    page = article.page
    yield page.meta("citation_journal_title", "eprints.publication"), "citation_journal_title meta tag"
    yield page.citation.journal if page.citation else None, _CITATION


def doi(article: Article) -> Rules[str]:
    page = article.page
    yield _group(_DOI.search(page.meta("citation_doi", "dc.identifier") or ""), 0), "citation_doi meta tag"
    yield (
        _group(_DOI.search(page.line(page.placed_citation[0]).text if page.placed_citation else ""), 0),
        _CITATION,
    )
    byline = " ".join([article.header.text, *(line.text for line in article.lead.byline)])
    yield _group(_DOI.search(byline), 0), "text under the title"


def language(article: Article) -> Rules[str]:
    text = " ".join(line.text[:300] for line in article.lead.paragraphs[:2])
    yield language_of(text), "words of the text"
    shown = article.lead.abstracts.get(article.is_in_english)
    more = " ".join(line.text for line in islice(article.body(), 30) if line not in article.lead.taken)
    yield (
        language_of(f"{article.title} {more[:1000]} {shown.text if shown else ''}"),
        "words of the title and the text",
    )


def citation(article: Article) -> Rules[str]:
    page = article.page
    rule = _CITATION if page.placed_citation else "eprints.citation meta tag"
    yield page.citation.text if page.citation else None, rule


def text(article: Article) -> Rules[str]:
    yield article.text_and_references[0], "paragraphs of the body"


def references(article: Article) -> Rules[list[str]]:
    yield article.text_and_references[1], "list after «Литература»"


def _first(values: list[str]) -> str | None:
    return values[0] if values else None


def _group(found: re.Match[str] | None, group: int | str) -> str | None:
    return found[group] if found else None
