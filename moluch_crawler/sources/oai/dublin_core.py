"""Dublin Core as a record. Where an element may mean several things, and nothing says which, the field is null."""

import re
from typing import Any, cast

from moluch_crawler.extraction.result import Extraction, NotAnArticle
from moluch_crawler.extraction.toolkit.common import license_in
from moluch_crawler.extraction.toolkit.identifiers import bare_doi, doi_in
from moluch_crawler.extraction.toolkit.imprints import Imprint
from moluch_crawler.extraction.toolkit.kinds import type_named
from moluch_crawler.extraction.toolkit.languages import is_cyrillic, is_english, language_code
from moluch_crawler.extraction.toolkit.tags import Found
from moluch_crawler.record import FIELDS, OAI, Record, blank
from moluch_crawler.sources.oai import people, publication, subjects
from moluch_crawler.sources.oai.dates import day_published, own_dates
from moluch_crawler.sources.oai.elements import Elements, Value, fits_script, in_own_language, marked_as
from moluch_crawler.sources.oai.links import Links
from moluch_crawler.text.folding import letters

Fields = dict[str, Found[Any] | None]

NO_TITLE = "it has no title in Dublin Core"
_DEGREE = re.compile(r"yüksek lisans|doktora|doctoral|ph\.? ?d\.?|masters?|mémoire|etd", re.I)
_TRANSLITERATED = re.compile(r"(?:iya|ija|ogo|kh|yi|yy|oj|yj|nie|sti)\b|shch| [ivk] ", re.I)
_ENGLISH_WORD = re.compile(r" (?:on|at|from|by) |\w{3}(?:ity|ies|ings?|ics) in ", re.I)
_LICENSE_CODE = re.compile(r"cc([-_]by(?:[-_](?:nc|nd|sa)){0,2})(?:[-_](\d)[._]?0?)?", re.I)


def read_dublin_core(elements: Elements) -> Extraction:
    titles = elements.all("title")
    if not titles:
        raise NotAnArticle(NO_TITLE)
    links = Links(elements)
    is_journal = links.is_open_journal_systems or publication.has_journal_line(elements)
    abstracts = subjects.abstracts(elements, titles[0].text, of_a_journal=is_journal)
    language = _language(elements, titles, abstracts)
    code = language.value if language else None
    title = in_own_language([each for each in titles if letters(each.text)] or titles, code)[0]
    fields: Fields = {
        "language": language,
        "type": _type(elements),
        "license": _license(elements),
        "publisher": _found(next(iter(marked_as(people.publishers(elements), code)), None)),
        "issn": publication.issn(elements),
        "edn": links.edn(),
        "pdf_url": links.pdf(),
        "udc": Found(subjects.udc(elements), "dc:subject"),
        **_wording(elements, title, abstracts, code),
        **_people(elements, code, has_affiliations=is_journal),
    }
    fields |= _publication(elements, fields, links)
    doi = links.doi() or _cited_doi(elements, fields)
    fields |= {"doi": doi, "url": links.url(doi.value if doi else None)}
    if fields["url"] is None:
        raise NotAnArticle("it has neither an identifier nor an address")
    filled = {name: found for name, found in fields.items() if found and found.value}
    record = {name: filled[name].value if name in filled else blank(name) for name in FIELDS}
    record |= {"source": OAI, "author_ids": record["author_ids"] or [None] * len(_value(fields, "authors"))}
    return Extraction(cast(Record, record), {name: found.rule for name, found in filled.items()})


def _found(value: Value | None) -> Found[str] | None:
    return Found(value.text, value.rule) if value else None


def _value(fields: Fields, name: str) -> Any:
    return found.value if (found := fields.get(name)) else blank(name)


def _language(elements: Elements, titles: list[Value], abstracts: list[Value]) -> Found[str] | None:
    """English is often the software's default, and beside another language it is that of a translation."""
    stated = list(filter(None, map(language_code, elements.texts("language"))))
    has_latin = any(fits_script("en", each.text) for each in titles)
    if code := next((code for code in stated if code != "en" or has_latin), None):
        return Found(code, "dc:language")
    for values in (titles, abstracts[:1]):
        codes = [each.language for each in values]
        if code := next((code for code in codes if code not in ("en", None)), None):
            return Found(code, f"the language of {values[0].rule}")
        if "en" in codes:
            is_beside_another = None in codes and not all(each.text.isascii() for each in values)
            return None if is_beside_another else Found("en", f"the language of {values[0].rule}")
    return None


def _wording(elements: Elements, title: Value, abstracts: list[Value], language: str | None) -> Fields:
    abstract = subjects.best_abstract(abstracts, language)
    keywords, keywords_en = subjects.keywords(elements, language)
    fields: Fields = {
        "title": _found(title),
        "abstract": _found(abstract),
        "keywords": Found(keywords, "dc:subject"),
        "keywords_en": Found(keywords_en, "dc:subject in English"),
    }
    if (language or title.language) == "en":
        return fields
    others = [
        each for each in elements.all("title", "alternative") if letters(each.text) != letters(title.text)
    ]
    fields["title_en"] = _found(next((each for each in others if _is_translation(each, title)), None))
    english = subjects.best_abstract([each for each in abstracts if each.language == "en"], "en")
    fields["abstract_en"] = _found(english) if language or english != abstract else None
    return fields


def _is_translation(other: Value, title: Value) -> bool:
    if title.language == "en":
        return False
    if other.language:
        return other.language == "en"
    if is_cyrillic(title.text):
        return is_english(other.text) and not _TRANSLITERATED.search(other.text)
    return (
        other.text.isascii()
        and bool(_ENGLISH_WORD.search(other.text))
        and not _ENGLISH_WORD.search(title.text)
    )


def _people(elements: Elements, language: str | None, *, has_affiliations: bool) -> Fields:
    creators = people.creators(elements, language)
    rule = creators[0].rule if creators else ""
    authors = people.people_in(creators, has_affiliations=has_affiliations)
    ids = [each.id for each in authors]
    return {
        "authors": Found([each.name for each in authors], rule),
        "author_ids": Found(ids if any(ids) else [], rule),
        "affiliations": Found(people.affiliations_in(creators, has_affiliations=has_affiliations), rule),
        "supervisors": Found(people.supervisors(elements), "dc:contributor"),
    }


def _type(elements: Elements) -> Found[str] | None:
    """Platforms call any work an article, so that word is left for last."""
    kinds = []
    for text in elements.texts("type"):
        name = re.sub("(?<=[a-z])(?=[A-Z])", " ", re.split(r"(?<! )[/:#](?! )", text)[-1])
        # To EPrints, a monograph is a report or a working paper.
        if name != "Monograph":
            kinds.append("thesis" if _DEGREE.fullmatch(text) else type_named(name))
        if re.search(r"\barticle$|post-?print$|^(?:letter|review|editorial)$", name, re.I):
            kinds.append("article")
    kind = min(filter(None, kinds), key=lambda each: each == "article", default=None)
    return Found(kind, "dc:type") if kind else None


def _license(elements: Elements) -> Found[str] | None:
    """An address names the version too. Notices of copyright and of access are no licence."""
    values = sorted(elements.all("license", "rights"), key=lambda value: "http" not in value.text)
    for value in values:
        if name := license_in(value.text):
            return Found(name, value.rule)
    for value in values + elements.all("subject"):
        if code := _LICENSE_CODE.fullmatch(value.text):
            terms = code[1][1:].upper().replace("_", "-")
            return Found(f"CC {terms} {code[2]}.0" if code[2] else f"CC {terms}", value.rule)
    return None


def _publication(elements: Elements, known: Fields, links: Links) -> Fields:
    citation = publication.own_citation(elements, _value(known, "title"))
    facts = {name: _value(known, name) for name in ("title", "authors", "language", "type", "issn")}
    imprints = publication.imprints(elements, links, publication.Work(**facts, citation=citation))
    fields: Fields = {name: _first_filled(imprints, name) for name in Imprint._fields}
    fields |= {"citation": citation, "issue": fields["issue"] or fields["number"]}
    dates = own_dates(elements)
    if dates and not fields["year"]:
        fields["year"] = Found(dates[0].year, "dc:date")
    fields["published"] = Found(day_published(dates, _value(fields, "year")), "dc:date")
    has_a_place = fields["number"] or (fields["volume"] and fields["pages"])
    if not known["type"] and fields["journal"] and has_a_place:
        fields["type"] = Found("article", "its place in a journal")
    return fields


def _first_filled(imprints: list[Found[Imprint]], part: str) -> Found[Any] | None:
    return next((Found(value, each.rule) for each in imprints if (value := getattr(each.value, part))), None)


def _cited_doi(elements: Elements, fields: Fields) -> Found[str] | None:
    """A data set or a thesis may cite the article that goes with it."""
    if _value(fields, "type") in publication.IN_NO_JOURNAL or not (fields["citation"] or fields["journal"]):
        return None
    lines = [_value(fields, "citation") or "", *elements.texts("identifier")]
    doi = next((bare_doi(doi) for line in lines if (doi := doi_in(line))), None)
    return Found(doi, "citation in dc:identifier") if doi else None
