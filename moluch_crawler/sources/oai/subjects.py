"""What a work is about: its abstract among the notes of `dc:description`, and its keywords among the classes."""

import re
from itertools import filterfalse

from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.identifiers import udc_in
from moluch_crawler.extraction.toolkit.keywords import split_keywords
from moluch_crawler.extraction.toolkit.languages import is_cyrillic, is_latin
from moluch_crawler.sources.oai.elements import IN_CYRILLIC, Elements, Value, in_own_language
from moluch_crawler.text.folding import each_once, letters

_NOTE_OPENS = re.compile(
    r"https?:\S+$|©|\(c\)|copyright(?: [©(\d]|ed| is held| by)|\d+ (?:p\b|pages|leaves)|typescript"
    r"|(?:comments?|notice|notes?|sponsors?|funding|contents|citation|source|advis[eo]rs?|first line[\w ]*"
    r"|title of [\w ]+|key|file \w+|system requirements|mode of access) ?:"
    # Of a degree.
    r"|(?:\w+\.? ){0,2}(?:thesis|dissertation) ?(?:\(|:|--|submitted)|submitted (?:to|by|in)\b"
    r"|a (?:thesis|dissertation|report) (?:submitted|presented)"
    r"|(?:tes(?:e|is)|dissertação|thèse|mémoire|trabalho|relatório|диссертация|автореферат) "
    r"(?:de |doctoral|final|apresentad|présenté|submetid|presentad|numérisé|на соискание|диссертации)"
    # Of the deposit.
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
    # Of funding.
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
    r"|cc[-_](?:by|zero)|[\d\W]+$|.*\(UMI ?: ?\d+\)",
    re.I,
)
_LONGEST_TERM = 200


def abstracts(elements: Elements, title: str, *, of_a_journal: bool) -> list[Value]:
    """A journal describes an article by its abstract alone. A repository also notes funding, versions and extent."""
    described = elements.all("abstract", "description")
    heading, is_alone, found = letters(title), len(described) == 1, []
    for each in described:
        text = labels.ABSTRACT.strip(each.text)
        if letters(text) in ("", heading):
            continue
        is_labelled = each.element == "abstract" or text != each.text
        if is_labelled or _may_be_abstract(text, is_alone=is_alone, of_a_journal=of_a_journal):
            found.append(Value(text, each.element, each.mark))
    return found


def best_abstract(candidates: list[Value], language: str | None) -> Value | None:
    """A note that was not known for one is much shorter than the abstract, or follows it."""
    longest = max((len(each.text) for each in candidates), default=0)
    substantial = [each for each in candidates if each.mark or 4 * len(each.text) >= longest]
    own = in_own_language(substantial, language)
    longest = max((len(each.text) for each in own), default=0)
    return next((each for each in own if 5 * len(each.text) >= 2 * longest), None)


def _may_be_abstract(text: str, *, is_alone: bool, of_a_journal: bool) -> bool:
    if _NOTE_OPENS.match(text):
        return False
    if of_a_journal:
        return True
    is_a_sentence = is_alone and text.count(" ") >= _FEWEST_WORDS - 1 and text.endswith(".")
    return (len(text) >= _SHORTEST_AMONG_NOTES or is_a_sentence) and not _NOTE_SAYS.search(text[:_OPENING])


def keywords(elements: Elements, language: str | None) -> tuple[list[str], list[str]]:
    """The work's own, and their English translations."""
    by_mark: dict[str | None, list[str]] = {}
    for value in elements.all("subject"):
        if not _CLASS.match(value.text) and not re.search("ddc|lcc|udc", value.role):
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
    """For one list that may hold the terms and their translations too."""
    cyrillic, latin = list(filter(is_cyrillic, terms)), list(filter(is_latin, terms))
    # A few are names, such as "Python".
    is_translated = len(latin) >= max(2, 0.75 * len(cyrillic)) or len(latin) >= max(3, 0.4 * len(cyrillic))
    return (list(filterfalse(is_latin, terms)) or terms, latin) if is_translated else (terms, [])


def udc(elements: Elements) -> str | None:
    values = elements.all("subject", "identifier")
    texts = (f"UDC {value.text}" if "udc" in value.role else value.text for value in values)
    return next(filter(None, map(udc_in, texts)), None)


def _terms(texts: list[str]) -> list[str]:
    """With one element for each term, a comma is the term's own."""
    texts = [labels.KEYWORDS.strip(text) for text in texts]
    lists = (
        split_keywords(text)
        if len(texts) == 1 or (text.count(",") > 2 and "--" not in text)
        else text.split(";")
        for text in texts
    )
    terms = (term.strip(" ,") for each in lists for term in each)
    bare = (term.removesuffix(".") if term.count(".") == 1 else term for term in terms)
    return _each_once([term for term in bare if 0 < len(term) <= _LONGEST_TERM and not _CLASS.match(term)])


def _each_once(terms: list[str]) -> list[str]:
    """Only case is ignored: C, C++ and C# are three terms."""
    return each_once(terms, key=str.casefold)
