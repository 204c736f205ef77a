"""This module decides whether a page is one scholarly article.

A page needs a title, and authors, a citation line or a DOI of its own. It also needs one of these:

- Highwire, EPrints or PRISM tags, or a scholarly type in schema.org's markup.
- Dublin Core with a DOI, a journal, a scholarly type or a repository behind it, or a full catalogue entry.
- A paper's layout, such as a labelled abstract with keywords or references.
- Authors and publication details in the visible text.
- Scholarly author names, or a DOI, and three of a paper's parts.

Tables of contents, guides for authors, announcements and news give no record. A journal's own news item does, if its
tags give it a DOI, a volume, a page or a PDF.
"""

import re
from itertools import islice

from moluch_crawler.extraction import labels
from moluch_crawler.extraction.citations import title_in
from moluch_crawler.extraction.labels import type_named
from moluch_crawler.extraction.languages import is_cyrillic
from moluch_crawler.extraction.names import affiliation_in, has_patronymic, looks_like_a_person, sounds_of
from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.extraction.publication import read_details
from moluch_crawler.extraction.publishers.abstracts import labelled_abstracts
from moluch_crawler.extraction.publishers.details import conference_above_the_title
from moluch_crawler.extraction.publishers.lines import is_byline, names_in, opens_with_a_label
from moluch_crawler.extraction.publishers.page import PERIODICAL_TAGS, TITLE_TAGS, Page
from moluch_crawler.extraction.result import NotAnArticle
from moluch_crawler.extraction.rules import JOURNAL_TAGS, tagged_doi
from moluch_crawler.extraction.tags import SCHOLARLY_TYPES, Tags
from moluch_crawler.extraction.text import Line
from moluch_crawler.utils.text import letters

_FIELDS_THAT_PROVE_AN_ARTICLE = {"authors", "abstract", "citation", "doi"}
_FIELDS_THAT_NOTICES_LACK = ("abstract", "keywords", "year", "pages", "citation", "doi")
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


def require_article(page: Page, *, is_expected: bool, needs_authors: bool = True) -> None:
    """Raise `NotAnArticle` unless the page is one article.

    A page needs no evidence of being scholarly if its URL is a declared article's, or if a selector matched.
    """
    if is_expected or page.selected.keys() & _FIELDS_THAT_PROVE_AN_ARTICLE:
        # A short article on tractors may use the words of a maintenance page.
        parts = sum(bool(page[field]) for field in _FIELDS_THAT_NOTICES_LACK)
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
        journals += [value.text for value in page.labelled_values("journal")]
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
    if needs_authors and not (page["authors"] or page["citation"] or has_doi):
        raise NotAnArticle("it has no authors, no citation line and no DOI of its own")


def _is_a_sample(page: Page) -> bool:
    headings = (line.text[:100] for line in page.lines[: page.title_at or 0] if line.markup.heading == 1)
    return any(map(_SAMPLE.match, page.window_titles)) or any(map(_FOR_AUTHORS.match, headings))


def _names_an_issue(title: str) -> bool:
    """Return whether the title names an issue, as «Вестник чая. 2019. № 2» does."""
    details = read_details(title)
    return bool(details.year and details.number and _ENDS_AS_AN_ISSUE.search(title[-30:]))


# Evidence that a work is scholarly.


_NEWS_TYPE = re.compile(r"news|blog|posting|press release", re.I)
_LIST_TYPES = {"collectionpage", "searchresultspage", "profilepage"}
_SCHOLARLY_KIND = re.compile(
    r"thesis|dissert|\btes[ei]s?\b|thèse|preprint|serial\.journal|peer.?reviewed|eu-repo/semantics"
    r"|(?:journal|research|review|original|conference|working)[ ._-]?(?:article|paper|object)",
    re.I,
)
_REPOSITORY = re.compile(r"dspace|eprints|open journal systems|hdl\.handle\.net|urn:nbn|arxiv", re.I)
_SCHOLARLY_TAGS = (
    *("citation_title", "citation_author", "citation_authors", "eprints.title", "dc.source.issn"),
    *("dcterms.bibliographiccitation", "dc.citation.volume", "prism.volume", "prism.startingpage"),
    *("schema:volumeNumber", "schema:issueNumber", "bibo.volume", "bibo.issue", "dc.relation.ispartof"),
)
_PUBLICATION_TAGS = ("citation_volume", "citation_firstpage", "prism.volume", "citation_pdf_url")
_ARTICLE_PARTS = re.compile(rf">\s*+(?!<)(?:{labels.ABSTRACT_WORDS}|works cited)\s*[<:.—]", re.I)
ISSUE_LINE = re.compile(r"\b(?:vol(?:ume)?|issue|том|выпуск)\.? ?\d", re.I)
# These are searched for in the HTML source, so that the lines of an ordinary page are never built.
_DETAILS_WORDS = (
    *("УДК", "№", "&#8470;", "&numero;", "итирова", "ИТИРОВА", "Страницы", "СТРАНИЦЫ", "Тип", "ТИП"),
    *("Журнал", "ЖУРНАЛ", "Том", ", том", "ыпуск", "вып.", "Источник", "С. ", "С.\xa0", "С.&nbsp;"),
    *("защиты", "итератур", "ИТЕРАТУР", "UDC", "ISSN", "DOI", "doi.org", "doi:", "Volume", "Vol.", "VOL"),
    *("Citation", "citation:", "to cite", "to Cite", "Cite ", "Pages:", "Pages<", " pp."),
    *("Journal:", "Journal<", "booktitle", "журнал:", "страницы:", "номер:", "journal:", "pages:"),
)
_IN_NO_ISSUE = ("thesis", "preprint", "report")
_ENOUGH_PARTS = 3
_MOST_LINES = 300
_MOST_PARAGRAPHS = 3
_BLOG_ENGINE = re.compile("wordpress|blogger|ghost|tumblr", re.I)
_LONGEST_BLURB = 200
_SHORTEST_SENTENCE = 80


def require_scholarship(page: Page) -> None:
    """Raise `NotAnArticle` unless the page's tags or text show a scholarly work.

    For speed, an ordinary page is rejected from its tags and its source, before its lines are read.
    """
    tags = page.tags
    has_doi = tagged_doi(page) is not None
    kinds = tags.values("schema:pageType", "dc.type", "dcterms.type", "citation_article_type", "og:type")
    is_catalogued = (has_doi or _has_scholarly_tags(tags)) and tags.has(*TITLE_TAGS)
    if not is_catalogued and _shows_its_details(page):
        return
    if not has_doi and not tags.has(*_PUBLICATION_TAGS) and not _is_typed_scholarly(tags):
        if any(_NEWS_TYPE.search(kind) for kind in kinds):
            raise NotAnArticle("it calls itself news or a blog post")
        if _LIST_TYPES.intersection(kinds) and not tags.has("citation_title"):
            raise NotAnArticle("it calls itself a list of pages")
    if not has_doi and not _has_scholarly_tags(tags) and not _looks_like_a_paper(page):
        raise NotAnArticle("it has neither the metadata nor the parts of a scholarly article")
    if not (tags.has(*TITLE_TAGS) or "title" in page.selected or _looks_like_a_paper(page)):
        raise NotAnArticle("its tags name no article, and its text is not laid out as one")


def _shows_its_details(page: Page) -> bool:
    """Return whether the page shows a title, authors and publication details, whatever software serves it."""
    has_the_words = any(word in page.document.html for word in _DETAILS_WORDS)
    if not has_the_words or page.title_at is None or not page["authors"]:
        return False
    cited = page.citation
    is_cited = cited and (
        cited.details.volume
        or cited.details.number
        or cited.details.pages
        or cited.doi
        or page["type"] in _IN_NO_ISSUE
    )
    is_cited = is_cited or not page.entry.keys().isdisjoint(("booktitle", "volume", "pages", "school"))
    if is_cited and page.title_letters in letters(" ".join(page.window_titles)):
        return True
    if _lists_works(page):
        return False
    return _has_the_parts_of_a_paper(page) or bool(
        page["year"] and (is_cited or _is_catalogued_in_words(page))
    )


def _has_the_parts_of_a_paper(page: Page) -> bool:
    """Return whether the page has scholarly author names and three parts of a paper.

    One part must be specific to papers, since the page of a lecture or a laboratory has the common ones.
    """
    specific = (page["udc"], page["doi"], page.volume_line.has_numbering, conference_above_the_title(page))
    common = (
        page["affiliations"],
        page["pdf_url"],
        page.has_references,
        any(labels.KEYWORDS.opens(page.lines[at]) for at in page.own_lines),
    )
    has_byline = all(has_patronymic(person.name) for person in page["authors"]) or page["doi"]
    return bool(has_byline) and any(specific) and sum(map(bool, specific + common)) >= _ENOUGH_PARTS


def _is_catalogued_in_words(page: Page) -> bool:
    """Return whether the visible labels describe a published work, as a catalogue entry does."""
    kind = next((type_named(value.text) for value in page.labelled_values("type")), None)
    if (
        kind == "thesis"
        or page.labelled_values("institution")
        or (kind and (page["journal"] or page["publisher"]))
    ):
        return True
    is_source_first = any(
        value.at <= _where_the_text_begins(page) for value in page.labelled_values("source")[:1]
    )
    is_described = bool(page["udc"] or labelled_abstracts(page))
    is_landing_page = sum(page.lines[at].is_prose for at in page.own_lines) <= _MOST_PARAGRAPHS
    if is_landing_page and page["doi"] and (is_described or any(map(labels.KEYWORDS.opens, page.lines))):
        return True
    if page.source_line.journal and (is_source_first or is_described):
        return True
    is_in_an_issue = (
        any(map(page.labelled_values, ("journal", "volume", "number"))) or page.volume_line.has_numbering
    )
    if page["pages"] and not page.source_line.has_numbering and (is_in_an_issue or page["journal"]):
        return True
    is_labelled = (page.labelled_values("journal") or (page["doi"] and page.labelled_values("number"))) and (
        page["volume"] or page["issue"]
    )
    return bool(is_labelled or (is_described and (is_in_an_issue or page["udc"])))


def _where_the_text_begins(page: Page) -> int:
    """Return the index of the first line of running text.

    A news item names its source after a sentence or two. A short abstract differs from that by its keywords.
    """
    below = [(at, page.lines[at]) for at in page.below_the_title()]
    has_keywords = any(labels.KEYWORDS.opens(line) for _, line in below)
    texts = (at for at, line in below if line.is_prose or (not has_keywords and _is_running_text(line)))
    return next(texts, len(page.lines))


def _is_running_text(line: Line) -> bool:
    if len(line.text) < _SHORTEST_SENTENCE or line.markup.heading or not line.text.endswith((".", "!", "?")):
        return False
    return not (opens_with_a_label(line) or names_in(line) or affiliation_in(line.text))


def _lists_works(page: Page) -> bool:
    """Return whether the page lists several works: its bylines or labels repeat more than a translation explains."""
    if any(
        len({value.text for value in page.labelled_values(kind)}) > 2
        for kind in ("authors", "pages", "source", "doi")
    ):
        return True
    if len({value.text for value in page.labelled_values("pages")}) > 1 or _has_many_abstracts(page):
        return True
    quoted = {title for text in islice(page.labelled_citations(), _MOST_LINES) if (title := title_in(text))}
    if len({letters(title) for title in quoted if is_cyrillic(title) == is_cyrillic(page.title)}) > 1:
        return True
    authors = {sound for person in page["authors"] for sound in sounds_of(person.name)}
    signed = filter(is_byline, (page.lines[at] for at in page.below_the_title(_MOST_LINES)))
    others = [line for line in signed if any(not sounds_of(name) & authors for name in names_in(line)[:1])]
    return len(others) > 2


def _has_many_abstracts(page: Page) -> bool:
    """Return whether one label heads two texts in one script. In two scripts they are translations."""
    abstracts = {(one.label, is_cyrillic(one.text), one.text) for one in labelled_abstracts(page)}
    return len({abstract[:2] for abstract in abstracts}) < len(abstracts)


def _is_typed_scholarly(tags: Tags) -> bool:
    return not SCHOLARLY_TYPES.isdisjoint(tags.values("schema:type"))


def _has_scholarly_tags(tags: Tags) -> bool:
    """Return whether the tags are a scholarly work's. Dublin Core or ``Article`` alone is also used by news sites."""
    if tags.has(*_SCHOLARLY_TAGS) or _is_typed_scholarly(tags):
        return True
    if not tags.has(*TITLE_TAGS):
        return False
    return (
        tags.has(*PERIODICAL_TAGS)
        or _is_catalogue_entry(tags)
        or any(map(_SCHOLARLY_KIND.search, tags.values("dc.type", "dcterms.type")))
        or any(map(_REPOSITORY.search, tags.values("generator", "dc.identifier", "dc.identifier.uri")))
    )


def _is_catalogue_entry(tags: Tags) -> bool:
    """Return whether Dublin Core gives a person, a date and a source or abstract, with no news-site markup."""
    if tags.has("og:type", "schema:pageType", "article:published_time", "generator"):
        return False
    descriptions = tags.values("dc.description", "dcterms.description")
    return (
        any(map(looks_like_a_person, tags.values("dc.creator", "dcterms.creator")))
        and tags.has("dc.date", "dc.date.issued", "dcterms.date", "dcterms.issued")
        and (
            tags.has("dc.source", "dcterms.abstract")
            or any(len(text) > _LONGEST_BLURB for text in descriptions)
            or "article" in map(str.lower, tags.values("dc.type"))
        )
    )


def _looks_like_a_paper(page: Page) -> bool:
    """Return whether the page has one abstract and another part of a paper, or references and an issue line."""
    catalogued = page.tags.has("dc.creator", "dcterms.creator", "citation_author") or tagged_doi(page)
    if not catalogued and not _ARTICLE_PARTS.search(page.document.html):
        return False
    if _has_many_abstracts(page):
        return False
    abstracts = labelled_abstracts(page)
    is_in_an_issue = any(ISSUE_LINE.search(line.text) for line in page.lines_near_title)
    if is_in_an_issue or tagged_doi(page) or page.selected.keys() & {"journal", "volume", "issue", "pages"}:
        return bool(abstracts) or page.has_references
    if not abstracts or any(map(_BLOG_ENGINE.search, page.tags.values("generator"))):
        return False
    has_keywords = "keywords" in page.selected or any(map(labels.KEYWORDS.opens, page.lines))
    return bool(catalogued or page.has_references or has_keywords or page.entry or _offers_its_pdf(page))


def _offers_its_pdf(page: Page) -> bool:
    """Return whether the page has a PDF and publication details. A seminar's notice may have an abstract too."""
    return bool(page["pdf_url"] and page["year"] and (page["journal"] or page["pages"]))
