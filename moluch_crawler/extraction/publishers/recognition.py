"""Whether a page is one scholarly article. Ordinary pages are turned away before their text is read."""

import re

from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.extraction.publishers.page import TITLE_TAGS, Page
from moluch_crawler.extraction.publishers.schema_org import SCHOLARLY_TYPES
from moluch_crawler.extraction.publishers.shown_abstracts import labelled_abstracts
from moluch_crawler.extraction.result import NotAnArticle
from moluch_crawler.extraction.text import letters
from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.bylines import looks_like_a_person
from moluch_crawler.extraction.toolkit.common import JOURNAL_TAGS, tagged_doi
from moluch_crawler.extraction.toolkit.tags import Tags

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
    *("schema:volumeNumber", "schema:issueNumber"),
)
_PARTS_THAT_VOUCH = {"authors", "abstract", "citation", "doi"}
_PARTS_OF_NO_NOTICE = ("abstract", "keywords", "year", "pages", "citation", "doi")
_PLACE_IN_PRINT = ("citation_volume", "citation_firstpage", "prism.volume", "citation_pdf_url")
_LIST_TITLE = re.compile(
    r"(?:table of )?contents$|search results|содержание$|(?:vol(?:ume)?|issue|том|выпуск)\.? ?\d+\W*"
    r"(?:(?:no|number|issue|№)\.? ?\d+\W*)?(?:\w+ )?(?:\d{4}\W*)?(?:$|(?<=\): ))",
    re.I,
)
_ARTICLE_PARTS = re.compile(rf">\s*+(?!<)(?:{labels.ABSTRACT_WORDS}|works cited)\s*[<:.—]", re.I)
_ISSUE_LINE = re.compile(r"\b(?:vol(?:ume)?|issue|том|выпуск)\.? ?\d", re.I)
_BLOG_ENGINE = re.compile("wordpress|blogger|ghost|tumblr", re.I)
_MAX_TRANSLATIONS = 4
_LONGEST_BLURB = 200


def require_article(page: Page, *, is_expected: bool) -> None:
    """An address that a journal declared, or a selector's match, stands in for the marks of scholarship."""
    if is_expected or page.selected.keys() & _PARTS_THAT_VOUCH:
        # A short article on tractors may use the words of a maintenance page.
        parts = sum(bool(page[field]) for field in _PARTS_OF_NO_NOTICE)
        if parts < 2 and (kind := why_not_content(page.document)):
            raise NotAnArticle(f"it is {kind}")
    else:
        _require_scholarship(page)
    tags = page.tags
    titles, dois = (len(set(tags.values(name))) for name in ("citation_title", "citation_doi"))
    if titles > _MAX_TRANSLATIONS or min(titles, dois) > 1:
        raise NotAnArticle("its tags describe many articles")
    if not page.title:
        raise NotAnArticle("it has no title")
    if _LIST_TITLE.match(page.title[:100]) or page.title_letters in map(letters, tags.values(*JOURNAL_TAGS)):
        raise NotAnArticle("its title is that of a journal or an issue")
    if _ISSUE_LINE.search(page.title) and not page["authors"]:
        raise NotAnArticle("it names an issue, and no author")
    has_doi = page["doi"] if is_expected else "doi" in page.selected or tagged_doi(page)
    if not (page["authors"] or page["citation"] or has_doi):
        raise NotAnArticle("it has no authors, no citation line and no DOI of its own")


def _require_scholarship(page: Page) -> None:
    tags = page.tags
    has_doi = tagged_doi(page) is not None
    kinds = tags.values("schema:pageType", "dc.type", "dcterms.type", "citation_article_type", "og:type")
    if not has_doi and not tags.has(*_PLACE_IN_PRINT) and not _is_typed_scholarly(tags):
        if any(_NEWS_TYPE.search(kind) for kind in kinds):
            raise NotAnArticle("it calls itself news or a blog post")
        if _LIST_TYPES.intersection(kinds) and not tags.has("citation_title"):
            raise NotAnArticle("it calls itself a list of pages")
    if not has_doi and not _has_scholarly_tags(tags) and not _looks_like_a_paper(page):
        raise NotAnArticle("it has neither the metadata nor the parts of a scholarly article")
    if not (tags.has(*TITLE_TAGS) or "title" in page.selected or _looks_like_a_paper(page)):
        raise NotAnArticle("its tags name no article, and its text is not laid out as one")


def _is_typed_scholarly(tags: Tags) -> bool:
    return not SCHOLARLY_TYPES.isdisjoint(tags.values("schema:type"))


def _has_scholarly_tags(tags: Tags) -> bool:
    """Dublin Core and ``Article`` alone prove nothing: newspapers and ministries use them too."""
    if tags.has(*_SCHOLARLY_TAGS) or _is_typed_scholarly(tags):
        return True
    if not tags.has(*TITLE_TAGS):
        return False
    return (
        tags.has("schema:periodical", "prism.publicationname", "citation_journal_title")
        or _is_catalogue_entry(tags)
        or any(map(_SCHOLARLY_KIND.search, tags.values("dc.type", "dcterms.type")))
        or any(map(_REPOSITORY.search, tags.values("generator", "dc.identifier", "dc.identifier.uri")))
    )


def _is_catalogue_entry(tags: Tags) -> bool:
    """A person's dated work with a source or an abstract, and none of the markup that news sites add."""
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
    """One abstract and a second mark of scholarship; or references, and a place in a journal."""
    catalogued = page.tags.has("dc.creator", "dcterms.creator", "citation_author") or tagged_doi(page)
    if not catalogued and not _ARTICLE_PARTS.search(page.document.html):
        return False
    abstracts = {(abstract.label, abstract.text) for abstract in labelled_abstracts(page)}
    # One label over two texts is a list of articles; different labels are translations.
    if len({label for label, _ in abstracts}) < len(abstracts):
        return False
    has_references = page.references_at < len(page.lines)
    is_in_an_issue = any(_ISSUE_LINE.search(line.text) for line in page.masthead)
    if is_in_an_issue or tagged_doi(page) or page.selected.keys() & {"journal", "volume", "issue", "pages"}:
        return bool(abstracts) or has_references
    if not abstracts or any(map(_BLOG_ENGINE.search, page.tags.values("generator"))):
        return False
    has_keywords = "keywords" in page.selected or any(map(labels.KEYWORDS.opens, page.lines))
    return bool(catalogued) or has_references or has_keywords
