"""This module parses the XML of an OAI-PMH response, even if it is malformed, and reads its Dublin Core elements.

No DTD is read, so no entity is expanded and nothing is fetched.
"""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from html.entities import html5
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from lxml import etree

from moluch_crawler.extraction.languages import (
    fits_script,
    is_cyrillic,
    is_latin,
    language_code,
    language_of,
    reads_as,
)
from moluch_crawler.extraction.tags import plain, with_whole_references
from moluch_crawler.extraction.text import clean
from moluch_crawler.utils.text import NOT_IN_XML

Element: TypeAlias = etree._Element

VERBS = ("Identify", "ListSets", "ListRecords", "ListIdentifiers", "GetRecord", "ListMetadataFormats")
MALFORMED = "malformed"
"""This element replaces a record that cannot be parsed. It holds as much of the header as could be read."""

_PREFIX = r"(?:[\w.-]{1,40}:)?"
_LEAVES = ("responseDate", "request", "error", "resumptionToken", "granularity")
_CUT_SHORT = "the repository's answer is cut short"
# CDATA, a comment or a processing instruction. One that is never closed must not swallow the records after it.
_SECTION = re.compile(
    r"<!\[CDATA\[(?P<text>(?:[^<\]]++|(?!\]\]>|<!\[CDATA\[|</metadata>).)*+)\]\]>"
    r"|<!--(?:[^<-]++|(?!--|</metadata>).)*+-->|<\?[^<>]*+>"
)
_REFERENCE = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)(#\d{1,8};|#[xX][\da-fA-F]{1,8};|\w{1,32};)?")
_STRAY_BRACKET = re.compile(r"<(?!/?[A-Za-z_][^<>]*+>)|(?<=\]\])>")
_DC_ELEMENT = re.compile(
    r"(<(dc\w{0,9}:\w{1,40})\b[^<>]*+(?<!/)>)((?:[^<]++|<(?!/?dc\w{0,9}:))*+)(?=</\2\s*>)"
)
_ATTRIBUTE = re.compile(r"""\s([A-Za-z]{1,30})\s{0,9}=\s{0,9}["']?([^\s"'<>]*)""")


class NotOai(Exception):
    """The body is not a complete OAI-PMH response. The message says why."""


def tree_of(text: str) -> Element:
    """Parse the response, ignoring anything around the root element, such as a PHP notice."""
    start = re.search(_opening("OAI-PMH"), text)
    if start is None:
        what = "a web page" if re.search("<(?:html|body)", text[:2000], re.I) else "something else"
        raise NotOai(f"the answer is not OAI-PMH, but {what}" if text.strip() else "the answer is empty")
    text = text[start.start() :]
    root = _parsed(_up_to_last("OAI-PMH", text))
    # A CDATA section that is never closed runs on to the end of the next one, and hides the records between.
    if root is None or len(re.findall(_closing("header"), text)) > sum(1 for _ in root.iter("{*}header")):
        return _pieced_together(_repaired(text))
    return root


def name_of(element: Element) -> str:
    return _local_name(element.tag)


def attributes_of(element: Element) -> dict[str, str]:
    return {_local_name(name): str(value) for name, value in element.items()}


@lru_cache(maxsize=256)
def _local_name(name: object) -> str:
    """Return the name without its namespace, because repositories often get namespaces wrong."""
    return str(name).rpartition("}")[2].rpartition(":")[2]


def _parsed(text: str) -> Element | None:
    """Parse XML, or return None if it has any error other than an undeclared prefix.

    libxml2 recovers from other errors by dropping text.
    """
    parser = etree.XMLParser(
        recover=True, resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(text.encode(errors="replace"), parser)
    except etree.XMLSyntaxError:
        return None
    is_sound = all(error.domain_name == "NAMESPACE" for error in parser.error_log.filter_from_errors())
    # libxml2 reports no more than a hundred errors.
    return root if is_sound and len(parser.error_log) < 100 else None


def _repaired(text: str) -> str:
    """Escape the text so that every `<` opens a tag and every `&` a reference that XML defines."""
    text = _SECTION.sub(lambda section: html.escape(section["text"] or ""), with_whole_references(text))
    text = _STRAY_BRACKET.sub(lambda bracket: html.escape(bracket[0]), _REFERENCE.sub(_resolved, text))
    return NOT_IN_XML.sub(lambda character: " " if character[0].isspace() else "", text)


def _resolved(reference: re.Match[str]) -> str:
    name = reference[1] or ""
    return html.escape(html.unescape(reference[0]) if name.startswith("#") or name in html5 else reference[0])


def _pieced_together(text: str) -> Element:
    """Build the tree by parsing each record separately, so that an error in one does not affect the others."""
    if not (text := _up_to_last("OAI-PMH", text)):
        raise NotOai(_CUT_SHORT)
    root = etree.Element("OAI-PMH")
    root.extend(leaf for name in _LEAVES for leaf in _leaves(name, text))
    if re.search(_opening("resumptionToken"), text) and root.find("resumptionToken") is None:
        raise NotOai(_CUT_SHORT)
    if verb := re.search(_opening(f"({'|'.join(VERBS)})"), text):
        listed = _up_to_last(verb[1], text[verb.start() :])
        if not listed and not verb[0].endswith("/>"):
            raise NotOai(_CUT_SHORT)
        etree.SubElement(root, verb[1]).extend(_records(listed))
    return root


def _records(text: str) -> Iterator[Element]:
    """Yield each record. One begins at a `record` or `header` tag, or after the previous one's metadata."""
    for piece in _pieces(f"{_opening('record')}|{_opening('header')}|(?<=</metadata>)", text):
        opened = re.search(_opening("metadata"), piece)
        start = piece[: opened.start()] if opened else piece
        header = etree.Element("header")
        header.extend(
            [*_leaves("identifier", start), *_leaves("datestamp", start), *_leaves("setSpec", start)]
        )
        if tag := re.search(_opening("header"), start):
            header.attrib.update(_ATTRIBUTE.findall(tag[0]))
        elif not opened:
            continue
        metadata = (
            _metadata(_up_to_last("metadata", piece[opened.start() :]) or opened[0]) if opened else None
        )
        record = etree.Element(MALFORMED if opened and metadata is None else "record")
        record.extend(each for each in (header, metadata) if each is not None)
        yield record


def _metadata(text: str) -> Element | None:
    """Parse a `metadata` element alone, with made-up declarations for the namespace prefixes that it uses."""
    prefixes = set(re.findall(r"[<\s]([A-Za-z_][\w.-]{0,40}):[\w.-]", " ".join(re.findall("<[^<>]*", text))))
    declared = " ".join(f'xmlns:{each}="urn:{each}"' for each in sorted(prefixes - {"xml", "xmlns"})[:100])
    # HTML that was pasted into a value is text.
    as_text = _DC_ELEMENT.sub(lambda value: value[1] + value[3].replace("<", "&lt;"), text)
    wrapper = _parsed(f"<wrapper {declared}>{as_text}</wrapper>")
    return None if wrapper is None else wrapper[0]


def _leaves(name: str, text: str) -> Iterator[Element]:
    for found in re.finditer(rf"({_opening(name)})(?:(?<=/>)|([^<]*+){_closing(name)})", text):
        leaf = etree.Element(name, dict(_ATTRIBUTE.findall(found[1])))
        leaf.text = html.unescape(found[2] or "")
        yield leaf


def _pieces(start: str, text: str) -> Iterator[str]:
    cuts = [found.start() for found in re.finditer(start, text)]
    return (text[begin:end] for begin, end in pairwise([*cuts, len(text)]))


def _opening(name: str) -> str:
    return rf"<{_PREFIX}{name}(?=[\s/>])[^<>]*+>?"


def _closing(name: str) -> str:
    return rf"</{_PREFIX}{name}\s*>"


def _up_to_last(name: str, text: str) -> str:
    """Return the text up to and including the last closing tag of that name, or "" if there is none."""
    found = re.match(rf"(?s:.*){_closing(name)}", text)
    return found[0] if found else ""


# Dublin Core elements.


_LANGUAGE_MARK = re.compile(r"\[([a-z]{2}(?:[-_][A-Za-z]{2})?)\] ?")
_PLACEHOLDER = re.compile(r"[\W_]*|n/a|null|none|undefined|unspecified|unknown", re.I)
_URL = re.compile(r"\s*https?://", re.I)
_PROSE = ("title", "description", "abstract")
_OF_ANY_LENGTH = (*_PROSE, "creator", "subject")
_LONGEST = 5_000
_HTML = frozenset({"p", "br", "div", "li", "i", "b", "u", "em", "strong", "sub", "sup", "span", "a", "math"})
_HIDDEN = frozenset({"style", "script", "xml"})
_IN_TEXT = _HTML | _HIDDEN
_BLOCKS = frozenset({"p", "br", "div", "li"})


class Value(NamedTuple):
    """A value is the text of one Dublin Core element."""

    text: str
    element: str
    mark: str | None = None
    """This is the language that `xml:lang`, or a prefix such as `[en]`, states."""
    role: str = ""
    """This holds the element's other attribute values, such as `thumbnail`."""

    @property
    def rule(self) -> str:
        return f"dc:{self.element}"

    @property
    def language(self) -> str | None:
        return _language_of_prose(self.text, self.mark)


@lru_cache(maxsize=64)
def _language_of_prose(text: str, mark: str | None) -> str | None:
    """Return the language of a title or an abstract.

    The stated language is checked, because authors fill in the wrong box and some repositories mark everything as
    English.
    """
    is_plain_english = mark == "en" and text.isascii() and " the " in f" {text.lower()}"
    if mark and (is_plain_english or (mark != "en" and fits_script(mark, text))):
        return mark
    if is_cyrillic(text):
        return reads_as(text)
    if not is_latin(text):
        return language_of(text)
    return language_of(text) or ("en" if mark == "en" or reads_as(text) == "en" else None)


class Elements:
    """This holds an entry's non-empty elements by lower-case name. `dcterms` and `bibo` are read like `dc`."""

    def __init__(self, identifier: str, metadata: Element, landing_page: str | None = None) -> None:
        self.identifier = identifier
        self.landing_page = landing_page
        """This is the URL that the platform gives the entry's page, if its metadata may not name it."""
        self._by_name: dict[str, list[Value]] = {}
        self._add_values(metadata)

    def _add_values(self, parent: Element) -> None:
        for child in parent:
            text = child.text or ""
            if len(child):
                holds_values = not text.strip() and not all(name_of(inner) in _IN_TEXT for inner in child)
                if holds_values or name_of(child) == "dc":
                    self._add_values(child)
                    continue
                text = _text_of(child)
            if value := _value_of(child.tag, text, *child.items()):
                self._by_name.setdefault(value.element, []).append(value)

    def all(self, *names: str) -> list[Value]:
        values: list[Value] = []
        for name in names:
            values += self._by_name.get(name, ())
        return values

    def texts(self, *names: str) -> list[str]:
        return [value.text for value in self.all(*names)]


def in_own_language(values: list[Value], language: str | None) -> list[Value]:
    """Return the versions of a title or an abstract that are in the work's language.

    Failing that, return those that may be, or else the first that is not an English translation.
    """
    if len(values) < 2:
        return values
    known = [value for value in values if language and value.language == language]
    unknown = (value for value in values if value.language is None and value.mark in (None, language))
    if language == "en" and not any(value.mark for value in known):
        return [value for value in values if value.language in ("en", None)] or values
    if own := known or [value for value in unknown if language and fits_script(language, value.text)]:
        return own
    first = next((value for value in values if value.language != "en"), values[0]) if language else values[0]
    return [value for value in values if value.language in (first.language, None)]


def marked_as(values: list[Value], language: str | None) -> list[Value]:
    """Return the values marked as being in that language, or else all. Names need this, as words cannot tell."""
    fitting = [value for value in values if language and fits_script(language, value.text)] or values
    return [value for value in fitting if value.mark == language] or fitting


# The records of a list repeat their types, formats, languages, publishers and rights.
@lru_cache(maxsize=256)
def _value_of(tag: str, raw: str, *pairs: tuple[str, str]) -> Value | None:
    name, mark, role, resource = _markup_of(tag, pairs, not raw or raw.isspace())
    raw = raw.strip() or resource
    if name not in _OF_ANY_LENGTH:
        raw = raw[:_LONGEST]
    # A URL is not unescaped as HTML, which would turn the `&copy` of a query into a character.
    text = clean(raw).replace("&amp;", "&") if _URL.match(raw) and name not in _PROSE else plain(raw)
    if (prefix := _LANGUAGE_MARK.match(text)) and (code := language_code(prefix[1])):
        text, mark = text[prefix.end() :], code
    if not text or (name != "title" and _PLACEHOLDER.fullmatch(text)):
        return None
    return Value(text, name, mark, role)


@lru_cache(maxsize=256)
def _markup_of(
    tag: str, pairs: tuple[tuple[str, str], ...], is_empty: bool
) -> tuple[str, str | None, str, str]:
    """Return an element's name, its language, its role, and the resource that stands in for an empty text."""
    attributes = {_local_name(key): value for key, value in pairs}
    resource = attributes.pop("resource", "") if is_empty else ""
    mark = language_code(attributes.pop("lang", ""))
    return _local_name(tag).lower(), mark, " ".join(attributes.values()).lower(), resource


def _text_of(element: Element) -> str:
    text = element.text or ""
    for child in element:
        gap = " " if name_of(child) in _BLOCKS else ""
        text += f"{gap}{'' if name_of(child) in _HIDDEN else _text_of(child)}{gap}{child.tail or ''}"
    return text
