"""Whether a page is one scholarly article. Ordinary pages are turned away before their text is read."""

import re

from moluch_crawler.extraction.publishers import labels
from moluch_crawler.extraction.publishers.abstracts import labelled_abstracts
from moluch_crawler.extraction.publishers.identifiers import tagged_doi
from moluch_crawler.extraction.publishers.imprint import JOURNAL_TAGS, masthead_volume
from moluch_crawler.extraction.publishers.page import TITLE_TAGS, Page
from moluch_crawler.extraction.publishers.schema_org import SCHOLARLY_TYPES
from moluch_crawler.extraction.publishers.tags import Tags, letters
from moluch_crawler.extraction.result import NotAnArticle

_NEWS_TYPE = re.compile(r"news|blog|posting|press release", re.I)
_LIST_TYPES = {"collectionpage", "searchresultspage", "profilepage"}
_SCHOLARLY_KIND = re.compile(
    r"thesis|dissert|\btes[ei]s?\b|thèse|preprint|(?:journal|research|review|original)[ ._-]?(?:article|paper)"
    r"|serial\.journal|(?:conference|working)[ _-]?(?:paper|object)|peer.?reviewed|eu-repo/semantics",
    re.I,
)
_REPOSITORY = re.compile(r"dspace|eprints|open journal systems|hdl\.handle\.net|urn:nbn|arxiv", re.I)
_SCHOLARLY_TAGS = (
    *(
        "citation_title",
        "citation_author",
        "citation_authors",
        "eprints.title",
        "dcterms.bibliographiccitation",
    ),
    *("dc.source.issn", "dc.citation.volume", "prism.volume", "prism.startingpage", "schema:volumeNumber"),
    "schema:issueNumber",
)
_PLACE_IN_PRINT = ("citation_volume", "citation_firstpage", "prism.volume", "citation_pdf_url")
_LIST_TITLE = re.compile(
    r"(?:table of )?contents$|search results|содержание$|(?:vol(?:ume)?|issue|том|выпуск)\.? ?\d+\W*"
    r"(?:(?:no|number|issue|№)\.? ?\d+\W*)?(?:\w+ )?(?:\d{4}\W*)?(?:$|(?<=\): ))",
    re.I,
)
_ARTICLE_PARTS = re.compile(rf">\s*(?:{labels.ABSTRACT_WORDS}|works cited)\s*[<:.—]", re.I)
_MAX_TRANSLATIONS = 4


def require_article(page: Page) -> None:
    tags = page.tags
    has_doi = tagged_doi(tags) is not None
    kinds = tags.values("schema:pageType", "dc.type", "dcterms.type", "citation_article_type", "og:type")
    if not has_doi and not tags.has(*_PLACE_IN_PRINT) and not _is_typed_scholarly(tags):
        if any(_NEWS_TYPE.search(kind) for kind in kinds):
            raise NotAnArticle("it calls itself news or a blog post")
        if _LIST_TYPES.intersection(kinds) and not tags.has("citation_title"):
            raise NotAnArticle("it calls itself a list of pages")
    if not has_doi and not _has_scholarly_tags(tags) and not _looks_like_a_paper(page):
        raise NotAnArticle("it has neither the metadata nor the parts of a scholarly article")
    if len(set(tags.values("citation_title"))) > _MAX_TRANSLATIONS:
        raise NotAnArticle("its tags describe many articles")
    if page.title is None:
        raise NotAnArticle("it has no title")
    title = letters(page.title.value)
    if _LIST_TITLE.match(page.title.value) or any(
        title == letters(name) for name in tags.values(*JOURNAL_TAGS)
    ):
        raise NotAnArticle("its title is that of a journal or an issue")
    if not tags.has(*TITLE_TAGS) and not _looks_like_a_paper(page):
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
        or any(map(_SCHOLARLY_KIND.search, tags.values("dc.type", "dcterms.type")))
        or any(map(_REPOSITORY.search, tags.values("generator", "dc.identifier", "dc.identifier.uri")))
    )


def _looks_like_a_paper(page: Page) -> bool:
    """Two of these: one abstract, keywords, references, a volume number, and metadata meant for libraries."""
    catalogued = page.tags.has("dc.creator", "dcterms.creator", "citation_author") or tagged_doi(page.tags)
    if not catalogued and not _ARTICLE_PARTS.search(page.document.html):
        return False
    abstracts = labelled_abstracts(page)
    words = [line.text[:6].lower() for line in page.lines if labels.ABSTRACT.opens(line)]
    if len(abstracts) > _MAX_TRANSLATIONS or any(words.count(word) > 2 for word in set(words)):
        return False
    if len({abstract.label for abstract in abstracts}) < len({abstract.text for abstract in abstracts}):
        return False
    has_references = page.references_at < len(page.lines)
    has_volume = masthead_volume(page) is not None
    if not abstracts:
        return has_references and (has_volume or tagged_doi(page.tags) is not None)
    return bool(catalogued) or has_references or has_volume or any(map(labels.KEYWORDS.opens, page.lines))
