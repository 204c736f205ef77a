"""This module reads what Dublin Core lacks from an entry in MARCXML or JATS.

Both give the affiliations and the breaks between an abstract's paragraphs. JATS also gives the references. From OJS 3.5
on, ORCIDs are only in JATS, which a journal may have turned off, and on the articles' pages.
"""

from collections.abc import Iterable, Iterator

from moluch_crawler.extraction.identifiers import orcid_in
from moluch_crawler.extraction.languages import language_code
from moluch_crawler.extraction.oai.additions import Addition
from moluch_crawler.extraction.oai.markup import Element, attributes_of, name_of
from moluch_crawler.extraction.publication import read_ojs_source
from moluch_crawler.extraction.tags import plain
from moluch_crawler.utils.urls import is_web_url

_MARC_AUTHORS = ("100", "700", "720")


def read_addition(metadata: Element) -> Addition | None:
    """Return the addition in an entry's metadata, or None if that is neither MARCXML nor JATS."""
    for root in metadata:
        if name_of(root) == "record" and root.find("{*}datafield") is not None:
            return _read_marc(root)
        if name_of(root) == "article" and (front := root.find("{*}front/{*}article-meta")) is not None:
            return _read_jats(root, front)
    return None


def _read_marc(record: Element) -> Addition:
    def fields(*tags: str) -> list[Element]:
        return [each for each in record.iterfind("{*}datafield") if each.get("tag") in tags]

    def values(code: str, *of_fields: Element) -> list[str]:
        return [each.text or "" for field in of_fields for each in field if each.get("code") == code]

    authors = fields(*_MARC_AUTHORS)
    source = read_ojs_source(plain("".join(values("n", *fields("786"))[:1])), is_from_ojs=True)
    return Addition(
        rule="MARCXML",
        journal=source.journal if source else None,
        language=language_code("".join(values("a", *fields("546"))[:1])),
        affiliations=_institutions(values("u", *authors)),
        author_ids=[orcid_in(" ".join(values("0", author))) for author in authors],
        abstracts=[plain(text) for text in values("a", *fields("520")) if "\n" in text.strip()],
    )


def _read_jats(article: Element, front: Element) -> Addition:
    language = _language_of(article)
    headings = [each for each in front.iter("{*}subj-group") if each.get("subj-group-type") == "heading"]
    headings.sort(key=lambda each: _language_of(each) != language)
    places = (each.findall(".//{*}institution") or [each] for each in front.iter("{*}aff"))
    abstracts = (each.findall(".//{*}p") for each in front.iter("{*}abstract", "{*}trans-abstract"))
    journals = article.iterfind("{*}front/{*}journal-meta//{*}journal-title")
    citations = article.iterfind("{*}back//{*}ref/{*}mixed-citation")
    return Addition(
        rule="JATS",
        journal=next(filter(None, map(plain, _texts(journals))), None),
        section=next(filter(None, map(plain, _texts(headings))), None),
        language=language,
        affiliations=_institutions(", ".join(_texts(parts)) for parts in places),
        author_ids=[
            orcid_in(" ".join(_texts(author.iter("{*}contrib-id")))) for author in front.iter("{*}contrib")
        ],
        abstracts=[plain(" ".join(_texts(paragraphs))) for paragraphs in abstracts if len(paragraphs) > 1],
        references=list(filter(None, map(plain, _texts(citations)))),
    )


def _language_of(element: Element) -> str | None:
    return language_code(attributes_of(element).get("lang", ""))


def _texts(elements: Iterable[Element]) -> Iterator[str]:
    return ("".join(map(str, each.itertext())) for each in elements)


def _institutions(texts: Iterable[str]) -> list[str]:
    """Return each name once, leaving out identifiers such as ROR's."""
    return list(dict.fromkeys(name for name in map(plain, texts) if name and not is_web_url(name)))
