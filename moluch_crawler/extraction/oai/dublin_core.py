"""This module turns an entry's Dublin Core into a record. An ambiguous element leaves its field null.

Keywords in two languages of one script are told apart only by `xml:lang` or a prefix such as `[en]`. A repository may
give its own name as `dc:publisher`, and its subject classes as `dc:subject`, and these are then stored as they are.
"""

import re
from collections import defaultdict
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import filterfalse, product
from typing import Any, cast

from moluch_crawler.extraction import labels
from moluch_crawler.extraction.identifiers import bare_doi, doi_in, orcid_in, udc_in, without_orcid
from moluch_crawler.extraction.labels import bare_keyword, split_keywords, type_named
from moluch_crawler.extraction.languages import (
    IN_CYRILLIC,
    fits_script,
    is_cyrillic,
    is_english,
    is_latin,
    language_code,
)
from moluch_crawler.extraction.names import (
    AUTHOR_ROLE,
    STATED_ROLE,
    SUPERVISOR_ROLE,
    Person,
    is_workplace,
    looks_like_a_person,
    sounds_of,
    split_catalogue_names,
)
from moluch_crawler.extraction.oai.details import (
    IN_NO_JOURNAL,
    Links,
    Work,
    day_published,
    details_of,
    has_journal_line,
    issn_of,
    own_citation,
    own_dates,
)
from moluch_crawler.extraction.oai.markup import (
    Elements,
    Value,
    in_own_language,
    marked_as,
)
from moluch_crawler.extraction.publication import YEAR, PublicationDetails
from moluch_crawler.extraction.result import Extraction, NotAnArticle
from moluch_crawler.extraction.rules import license_in
from moluch_crawler.extraction.tags import Found
from moluch_crawler.extraction.text import same_title
from moluch_crawler.record import FIELDS, LIST_FIELDS, OAI, Record, blank
from moluch_crawler.utils.text import WORD, each_once

Fields = dict[str, Found[Any] | None]

_LISTS = LIST_FIELDS.intersection(FIELDS)
_NO_VALUES = dict.fromkeys(FIELDS)
NO_TITLE = "it has no title in Dublin Core"
_DEGREE = re.compile(r"yüksek lisans|doktora|doctoral|ph\.? ?d\.?|masters?|mémoire|etd", re.I)
_TRANSLITERATED = re.compile(r"(?:iya|ija|ogo|kh|yi|yy|oj|yj|nie|sti)\b|shch| [ivk] ", re.I)
_ENGLISH_WORD = re.compile(r" (?:on|at|from|by) |\w{3}(?:ity|ies|ings?|ics) in ", re.I)
_LICENSE_CODE = re.compile(r"cc([-_]by(?:[-_](?:nc|nd|sa)){0,2})(?:[-_](\d)[._]?0?)?", re.I)


def read_dublin_core(elements: Elements, known_language: str | None = None) -> Extraction:
    """Return the entry's record, or raise `NotAnArticle` if it has no title or no identifier."""
    titles = elements.all("title")
    if not titles:
        raise NotAnArticle(NO_TITLE)
    links = Links(elements)
    is_journal = links.is_open_journal_systems or has_journal_line(elements)
    abstracts = abstracts_of(elements, titles[0].text, of_a_journal=is_journal)
    language = (
        Found(known_language, "dc:language") if known_language else _language(elements, titles, abstracts)
    )
    code = language.value if language else None
    title = in_own_language([each for each in titles if WORD.search(each.text)] or titles, code)[0]
    fields: Fields = {
        "language": language,
        "type": _type(*elements.texts("type")),
        "license": _license(elements),
        "publisher": _found(next(iter(marked_as(publishers_of(elements), code)), None)),
        "issn": issn_of(elements),
        "edn": links.edn(),
        "pdf_url": links.pdf(code),
        "udc": Found(udc_of(elements), "dc:subject"),
        **_text_fields(elements, title, abstracts, code),
        **_people(elements, code, has_affiliations=is_journal),
    }
    fields |= _publication(elements, fields, links)
    doi = links.doi() or _cited_doi(elements, fields)
    fields |= {"doi": doi, "url": links.url(doi.value if doi else None)}
    if fields["url"] is None:
        raise NotAnArticle("it has neither an identifier nor a URL")
    record: dict[str, Any] = _NO_VALUES | {name: [] for name in _LISTS}
    rules = {}
    for name, found in fields.items():
        if found and found.value:
            record[name], rules[name] = found.value, found.rule
    record |= {"source": OAI, "author_ids": record["author_ids"] or [None] * len(_value(fields, "authors"))}
    return Extraction(cast(Record, record), rules)


def _found(value: Value | None) -> Found[str] | None:
    return Found(value.text, value.rule) if value else None


def _value(fields: Fields, name: str) -> Any:
    return found.value if (found := fields.get(name)) else blank(name)


def stated_languages(elements: Elements) -> list[str]:
    return list(dict.fromkeys(filter(None, map(language_code, elements.texts("language")))))


def _language(elements: Elements, titles: list[Value], abstracts: list[Value]) -> Found[str] | None:
    """Return the work's language. English ranks last, as it is often a default or the language of a translation."""
    stated = stated_languages(elements)
    if len(stated) > 1:
        # OJS states the languages of the files too, and gives them first.
        titled = [code for code in stated if code != "en" and code in (each.language for each in titles)]
        written = {each.language for each in (*titles, *abstracts)}
        stated = titled + [code for code in stated if code in written] + stated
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


def _text_fields(elements: Elements, title: Value, abstracts: list[Value], language: str | None) -> Fields:
    """Return the title, abstract and keywords, with their English translations."""
    abstract = best_abstract(abstracts, language)
    keywords, keywords_en = keywords_of(elements, language)
    fields: Fields = {
        "title": _found(title),
        "abstract": _found(abstract),
        "keywords": Found(keywords, "dc:subject"),
        "keywords_en": Found(keywords_en, "dc:subject in English"),
    }
    if (language or title.language) == "en":
        return fields
    others = (each for each in elements.all("title", "alternative") if not same_title(each.text, title.text))
    fields["title_en"] = _found(next((each for each in others if _is_translation(each, title)), None))
    english = best_abstract([each for each in abstracts if each.language == "en"], "en")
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
    creators = creators_of(elements, language)
    rule = creators[0].rule if creators else ""
    authors = people_in(creators, has_affiliations=has_affiliations)
    ids = [each.id for each in authors]
    return {
        "authors": Found([each.name for each in authors], rule),
        "author_ids": Found(ids if any(ids) else [], rule),
        "affiliations": Found(affiliations_in(creators, has_affiliations=has_affiliations), rule),
        "supervisors": Found(supervisors_of(elements), "dc:contributor"),
    }


@lru_cache(maxsize=256)
def _type(*texts: str) -> Found[str] | None:
    """Return the work's type. "article" ranks last, because platforms call any work that."""
    kinds = []
    for text in texts:
        name = re.sub("(?<=[a-z])(?=[A-Z])", " ", re.split(r"(?<! )[/:#](?! )", text)[-1])
        # To EPrints, a monograph is a report or a working paper.
        if name != "Monograph":
            kinds.append("thesis" if _DEGREE.fullmatch(text) else type_named(name))
        if re.search(r"\barticle$|post-?print$|^(?:letter|review|editorial)$", name, re.I):
            kinds.append("article")
    kind = min(filter(None, kinds), key=lambda each: each == "article", default=None)
    return Found(kind, "dc:type") if kind else None


def _license(elements: Elements) -> Found[str] | None:
    """Return the licence, preferring a URL, which includes the version. Copyright and access notices are ignored."""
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
    citation = own_citation(elements, _value(known, "title"))
    fields_so_far = {name: _value(known, name) for name in ("title", "authors", "language", "type", "issn")}
    all_details = details_of(elements, links, Work(**fields_so_far, citation=citation))
    fields: Fields = dict.fromkeys(PublicationDetails._fields)
    for each in all_details:
        for name, value in zip(PublicationDetails._fields, each.value, strict=True):
            if value and not fields[name]:
                fields[name] = Found(value, each.rule)
    fields |= {"citation": citation, "issue": fields["issue"] or fields["number"]}
    dates = own_dates(elements)
    if dates and not fields["year"]:
        fields["year"] = Found(dates[0].year, "dc:date")
    fields["published"] = Found(day_published(dates, _value(fields, "year")), "dc:date")
    has_numbering = fields["number"] or (fields["volume"] and fields["pages"])
    if not known["type"] and fields["journal"] and has_numbering:
        fields["type"] = Found("article", "its place in a journal")
    return fields


def _cited_doi(elements: Elements, fields: Fields) -> Found[str] | None:
    """Return the DOI in the work's own citation. A data set or a thesis gets none, as it may cite its article."""
    if _value(fields, "type") in IN_NO_JOURNAL or not (fields["citation"] or fields["journal"]):
        return None
    lines = [_value(fields, "citation") or "", *elements.texts("identifier")]
    doi = next((bare_doi(doi) for line in lines if (doi := doi_in(line))), None)
    return Found(doi, "citation in dc:identifier") if doi else None


# People and institutions.


_MOST_COMPARED = 50
_SAME_SOUND = 0.6
_PUBLISHER = re.compile("publisher", re.I)


def creators_of(elements: Elements, language: str | None) -> list[Value]:
    """Return the creators. Of lists repeated in several languages, take the longest, and then the work's own.

    A coauthor whom only another list names is added to it.
    """
    values = elements.all("creator") or _in_role(elements, AUTHOR_ROLE)
    by_mark: dict[str | None, list[Value]] = defaultdict(list)
    for value in values:
        by_mark[value.mark].append(value)
    lists = list(by_mark.values()) if len(by_mark) > 1 and None not in by_mark else _by_script(values)

    def merit(names: list[Value]) -> tuple[int, bool, bool]:
        return len(names), fits_script(language or "en", names[0].text), names[0].mark == language

    best = max(lists, key=merit) if values else []
    for other in lists:
        # A list of one name cannot both share a person with the best list and add one.
        if other is not best and len(other) > 1 and len(best) <= _MOST_COMPARED:
            best = best + _without_counterpart(other, best)
    return best


def _without_counterpart(others: list[Value], known: list[Value]) -> list[Value]:
    """Return the people whose names sound like none of the known ones, if the two lists have someone in common."""
    unpaired = [sounds_of(_first_part(each.text)) for each in known]
    spelt = [(each, sounds_of(_first_part(each.text))) for each in others]
    if not all(unpaired) or not all(sounds for _, sounds in spelt):
        return []  # A very short name, or one in Chinese, has no sounds to compare.
    alone = []
    for value, sounds in sorted(spelt, key=lambda each: each[1] not in unpaired):
        # Comparing the words letter by letter is slow, and seldom needed.
        likeness = [float(bool(sounds & each)) for each in unpaired]
        if not any(likeness):
            likeness = [
                max(SequenceMatcher(None, *pair).ratio() for pair in product(sounds, each))
                for each in unpaired
            ]
        if sounds in unpaired:
            unpaired.remove(sounds)
        elif likeness and max(likeness) >= _SAME_SOUND:
            del unpaired[likeness.index(max(likeness))]
        elif looks_like_a_person(_first_part(value.text)):
            alone.append(value)
    return alone if len(unpaired) < len(known) else []


def people_in(values: list[Value], *, has_affiliations: bool) -> list[Person]:
    """Return the people whom the values name.

    `has_affiliations` says that a semicolon separates a name from its institution, as in Open Journal
    Systems.
    """
    people = []
    for value in values:
        text = _first_part(value.text) if has_affiliations else value.text
        names = split_catalogue_names(
            without_orcid(text), may_be_a_list=len(values) == 1 and not has_affiliations
        )
        people += [Person(name, orcid_in(value.text) if len(names) == 1 else None) for name in names]
    return people


def affiliations_in(values: list[Value], *, has_affiliations: bool) -> list[str]:
    parts = (part.strip() for value in values for part in value.text.split(";")[1:])
    named = (part for part in parts if is_workplace(part) or (has_affiliations and part.isupper()))
    return list(dict.fromkeys(part for part in named if not orcid_in(part)))


def supervisors_of(elements: Elements) -> list[str]:
    """Return the supervisors. A contributor with no stated role is left out, and may be an editor or an examiner."""
    values = elements.all("advisor") + _in_role(elements, SUPERVISOR_ROLE)
    return [person.name for person in people_in(values, has_affiliations=False)]


def publishers_of(elements: Elements) -> list[Value]:
    return elements.all("publisher") or _in_role(elements, _PUBLISHER)


def _in_role(elements: Elements, wanted: re.Pattern[str]) -> list[Value]:
    return [
        Value(value.text[: role.start()], value.element, value.mark)
        for value in elements.all("contributor")
        if (role := STATED_ROLE.search(value.text)) and wanted.fullmatch(role[1])
    ]


def _by_script(values: list[Value]) -> list[list[Value]]:
    """Split the names into two lists if those in Latin letters only transliterate the Cyrillic ones."""
    cyrillic = [value for value in values if is_cyrillic(_first_part(value.text))]
    latin = [value for value in values if not is_cyrillic(_first_part(value.text))]
    is_repeated = len(cyrillic) == len(latin) and all(
        sounds_of(_first_part(one.text)) & sounds_of(_first_part(other.text))
        for one, other in zip(cyrillic, latin, strict=True)
    )
    return [cyrillic, latin] if is_repeated else [values]


def _first_part(text: str) -> str:
    """Return the text before the first semicolon, which an institution or more names may follow."""
    return text.partition(";")[0]


# Abstracts and keywords.


_NOTE_OPENS = re.compile(
    r"https?:\S+$|©|\(c\)|copyright(?: [©(\d]|ed| is held| by)|\d+ (?:p\b|pages|leaves)|typescript"
    r"|(?:comments?|notice|notes?|sponsors?|funding|contents|citation|source|advis[eo]rs?|first line[\w ]*"
    r"|title of [\w ]+|key|file \w+|system requirements|mode of access) ?:"
    # Notes about a degree.
    r"|(?:\w+\.? ){0,2}(?:thesis|dissertation) ?(?:\(|:|--|submitted)|submitted (?:to|by|in)\b"
    r"|a (?:thesis|dissertation|report) (?:submitted|presented)"
    r"|(?:tes(?:e|is)|dissertação|thèse|mémoire|trabalho|relatório|диссертация|автореферат) "
    r"(?:de |doctoral|final|apresentad|présenté|submetid|presentad|numérisé|на соискание|диссертации)"
    # Notes about the deposit.
    r"|made available in|includes? (?:bibliogr|index|vita)|(?:cataloged|title) from|approved for entry"
    r"|(?:uploaded|digiti[sz]ed) (?:by|from)|this (?:record|item|file|electronic version)"
    r"|(?:originally |first )?(?:published|presented) (?:in|at|as|by)\b|(?:paper|poster) presented"
    r"|the (?:entire|original) (?:dissertation|thesis|publication|article)"
    r"|pour (?:toute demande|respecter les droits)"
    r"|(?:работа|исследование|статья) (?:выполнен|подготовлен)\w+ (?:при|за сч)"
    r"|no abstract|abstract (?:is )?not|not (?:applicable|available)|(?:нет|без) аннотации|аннотация отсутствует",
    re.I,
)
_NOTE_SAYS = re.compile(
    r"\b(?:(?:final|accepted|published|definitive|author'?s'?|publisher's) (?:\w+ )?(?:version|manuscript)"
    r"|author posting|all rights reserved|(?:distributed|licensed) under|posted here by"
    r"|is available (?:at|from|online)|est disponible à"
    # Notes about funding.
    r"|(?:work|research|study|paper|project|article|authors?) (?:\w+ ){0,5}(?:supported|funded|sponsored)\b"
    r"|(?:supported|funded) (?:in part )?by (?:\w+ ){0,6}(?:grant|fellowship|council|foundation|trust)"
    r"|(?:we|authors?|to|gratefully) (?:\w+ )?(?:acknowledges?|thanks?)\b|(?:are|is) grateful"
    r"|(?:funding|financial support) (?:from|was|for this)|made possible by)",
    re.I,
)
_OPENING = 160
_SHORTEST_AMONG_NOTES = 100
_FEWEST_WORDS = 4
_CLASS = re.compile(
    r"(?:doi|pmid|issn|isbn|ddc|lcc|udc|удк|jel|msc|pacs|info)[: ]|https?:"
    rf"|cc[-_](?:by|zero)|(?!{YEAR}(?:\W{{1,3}}{YEAR})?\.?$)[\d\W]+$|.*\(UMI ?: ?\d+\)",
    re.I,
)
_LIBRARY_OF_CONGRESS_CLASS = re.compile(r"[A-Z]{1,2}|[A-Z]{1,3}\d[\d.]*-[\d.]+")
"""DOAJ gives these among the subject headings. Elsewhere a text of this form may name a gene."""
_LONGEST_TERM = 200


def abstracts_of(elements: Elements, title: str, *, of_a_journal: bool) -> list[Value]:
    """Return the descriptions that may be abstracts. Repositories also put notes on funding and versions there."""
    described = elements.all("abstract", "description")
    is_alone, found = len(described) == 1, []
    for each in described:
        text = labels.ABSTRACT.strip(each.text)
        if not WORD.search(text) or same_title(text, title):
            continue
        is_labelled = each.element == "abstract" or text != each.text
        if is_labelled or _may_be_abstract(text, is_alone=is_alone, of_a_journal=of_a_journal):
            found.append(Value(text, each.element, each.mark))
    return found


def best_abstract(candidates: list[Value], language: str | None) -> Value | None:
    """Return the first long candidate in the work's language. An unrecognised note is shorter, or comes later."""
    if len(candidates) < 2:
        return candidates[0] if candidates else None
    longest = max([len(each.text) for each in candidates])
    substantial = [each for each in candidates if each.mark or 4 * len(each.text) >= longest]
    own = in_own_language(substantial, language)
    longest = max([len(each.text) for each in own], default=0)
    return next((each for each in own if 5 * len(each.text) >= 2 * longest), None)


def _may_be_abstract(text: str, *, is_alone: bool, of_a_journal: bool) -> bool:
    if _NOTE_OPENS.match(text):
        return False
    if of_a_journal:
        return True
    is_a_sentence = is_alone and text.count(" ") >= _FEWEST_WORDS - 1 and text.endswith(".")
    return (len(text) >= _SHORTEST_AMONG_NOTES or is_a_sentence) and not _NOTE_SAYS.search(text[:_OPENING])


def keywords_of(elements: Elements, language: str | None) -> tuple[list[str], list[str]]:
    """Return the work's own keywords, and their English translations."""
    by_mark: dict[str | None, list[str]] = {}
    for value in elements.all("subject"):
        is_code = "lcsh" in value.role and _LIBRARY_OF_CONGRESS_CLASS.fullmatch(value.text)
        if not (is_code or _CLASS.match(value.text) or labels.CLASSIFICATION.search(value.role)):
            by_mark.setdefault(value.mark, []).append(value.text)
    lists = {mark: _terms(texts) for mark, texts in by_mark.items()}
    english = [] if language == "en" else lists.pop("en", [])
    own = _each_once(lists.get(language, []) + lists.get(None, [])) or next(iter(lists.values()), [])
    if any(map(is_cyrillic, english)) or not own:
        own, english = _each_once(own + english), []
    if english or language not in IN_CYRILLIC:
        return own, [] if english == own else english
    return _parted_by_script(own)


def _parted_by_script(terms: list[str]) -> tuple[list[str], list[str]]:
    """Split one list into the terms and their English translations, if it holds both."""
    cyrillic, latin = list(filter(is_cyrillic, terms)), list(filter(is_latin, terms))
    # A few Latin terms are just names, such as "Python".
    is_translated = len(latin) >= max(2, 0.75 * len(cyrillic)) or len(latin) >= max(3, 0.4 * len(cyrillic))
    return (list(filterfalse(is_latin, terms)) or terms, latin) if is_translated else (terms, [])


def udc_of(elements: Elements) -> str | None:
    values = elements.all("subject", "identifier")
    texts = (f"UDC {value.text}" if "udc" in value.role else value.text for value in values)
    return next(filter(None, map(udc_in, texts)), None)


def _terms(texts: list[str]) -> list[str]:
    """Split subject elements into terms. If there is one element for each term, a comma is part of the term."""
    texts = [labels.KEYWORDS.strip(text) for text in texts]
    lists = (
        split_keywords(text)
        if len(texts) == 1 or (text.count(",") > 2 and "--" not in text)
        else text.split(";")
        for text in texts
    )
    bare = (bare_keyword(term) for each in lists for term in each)
    return _each_once([term for term in bare if 0 < len(term) <= _LONGEST_TERM and not _CLASS.match(term)])


def _each_once(terms: list[str]) -> list[str]:
    """Drop repeated terms, ignoring only case, so that C, C++ and C# stay three terms."""
    return each_once(terms, key=str.casefold)
