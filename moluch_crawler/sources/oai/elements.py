"""The elements of one entry's Dublin Core, and the language of each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from moluch_crawler.extraction.text import clean
from moluch_crawler.extraction.toolkit.languages import (
    is_cyrillic,
    is_latin,
    language_code,
    language_of,
    reads_as,
)
from moluch_crawler.extraction.toolkit.tags import plain
from moluch_crawler.sources.oai.markup import Element, attributes_of, name_of

_LANGUAGE_MARK = re.compile(r"\[([a-z]{2}(?:[-_][A-Za-z]{2})?)\] ?")
_PLACEHOLDER = re.compile(r"[\W_]*|n/a|null|none|undefined|unspecified|unknown", re.I)
_ADDRESS = re.compile(r"\s*https?://", re.I)
IN_CYRILLIC = frozenset({"ru", "uk", "be", "bg", "mk", "ky", "tg", "tt", "mn"})
_IN_EITHER_SCRIPT = frozenset({"kk", "uz", "sr"})
_PROSE = ("title", "description", "abstract")
_OF_ANY_LENGTH = (*_PROSE, "creator", "subject")
_LONGEST = 5_000
_HTML = frozenset({"p", "br", "div", "li", "i", "b", "u", "em", "strong", "sub", "sup", "span", "a", "math"})
_BLOCKS = frozenset({"p", "br", "div", "li"})


@dataclass(frozen=True)
class Value:
    text: str
    element: str
    mark: str | None = None
    """The language that `xml:lang`, or a prefix such as `[en]`, claims."""
    role: str = ""
    """What its other attributes say, such as `thumbnail`."""

    @property
    def rule(self) -> str:
        return f"dc:{self.element}"

    @cached_property
    def language(self) -> str | None:
        """For prose only. The mark is checked: authors fill in the wrong box, and repositories mark all as English."""
        if self.mark and self.mark != "en" and fits_script(self.mark, self.text):
            return self.mark
        if is_cyrillic(self.text):
            return reads_as(self.text)
        if not is_latin(self.text):
            return language_of(self.text)
        return language_of(self.text) or ("en" if "en" in (self.mark, reads_as(self.text)) else None)


class Elements:
    """The filled ones, by their names in lower case. `dcterms` and `bibo` are read as `dc` is."""

    def __init__(self, identifier: str, metadata: Element) -> None:
        self.identifier = identifier
        self._by_name: dict[str, list[Value]] = {}
        for element in _leaves(metadata):
            if value := _value_of(element):
                self._by_name.setdefault(value.element, []).append(value)

    def all(self, *names: str) -> list[Value]:
        return [value for name in names for value in self._by_name.get(name, ())]

    def texts(self, *names: str) -> list[str]:
        return [value.text for value in self.all(*names)]


def fits_script(language: str, text: str) -> bool:
    if language in _IN_EITHER_SCRIPT:
        return True
    return not is_latin(text) if language in IN_CYRILLIC else not is_cyrillic(text)


def in_own_language(values: list[Value], language: str | None) -> list[Value]:
    """Of prose given in several languages: the work's own, else what may be, else the first that is no translation."""
    if len(values) < 2:
        return values
    known = [value for value in values if language and value.language == language]
    unknown = [value for value in values if value.language is None and value.mark in (None, language)]
    if language == "en" and not any(value.mark for value in known):
        return [value for value in values if value.language in ("en", None)] or values
    if own := known or [value for value in unknown if language and fits_script(language, value.text)]:
        return own
    first = next((value for value in values if value.language != "en"), values[0]) if language else values[0]
    return [value for value in values if value.language in (first.language, None)]


def marked_as(values: list[Value], language: str | None) -> list[Value]:
    """Those in that language, else all. It is for names, whose words do not tell their language."""
    fitting = [value for value in values if language and fits_script(language, value.text)] or values
    return [value for value in fitting if value.mark == language] or fitting


def _leaves(parent: Element) -> Iterator[Element]:
    for child in parent:
        is_value = (child.text or "").strip() or all(name_of(inner) in _HTML for inner in child)
        if is_value and name_of(child) != "dc":
            yield child
        else:
            yield from _leaves(child)


def _value_of(element: Element) -> Value | None:
    name = name_of(element).lower()
    attributes = attributes_of(element)
    raw = _text_of(element).strip() or attributes.pop("resource", "")
    if name not in _OF_ANY_LENGTH:
        raw = raw[:_LONGEST]
    # To HTML, the `&copy` of a query is a character.
    text = clean(raw).replace("&amp;", "&") if _ADDRESS.match(raw) and name not in _PROSE else plain(raw)
    mark = language_code(attributes.pop("lang", ""))
    if (prefix := _LANGUAGE_MARK.match(text)) and (code := language_code(prefix[1])):
        text, mark = text[prefix.end() :], code
    if not text or (name != "title" and _PLACEHOLDER.fullmatch(text)):
        return None
    return Value(text, name, mark, " ".join(attributes.values()).lower())


def _text_of(element: Element) -> str:
    parts = [element.text or ""]
    for child in element:
        gap = " " if name_of(child) in _BLOCKS else ""
        parts += [gap, _text_of(child), gap, child.tail or ""]
    return "".join(parts)
