"""What a page says of itself, in whichever vocabulary, as one table of names and values."""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Generic, NamedTuple, TypeVar

from selectolax.lexbor import LexborHTMLParser

from moluch_crawler.extraction.text import clean
from moluch_crawler.extraction.toolkit.languages import language_code

T = TypeVar("T")

# Only known elements go, so that "p < 0.05" and "List<T>" stay.
_ATTRIBUTES = r"(?:\s+[\w:-]+\s*=[^<>]*|\s*/?)>"
_BLOCK_MARKUP = re.compile(
    rf"</?(?:jats:)?(?:p|br|div|h[1-6]|li|[ou]l|sec|section|title|abstract){_ATTRIBUTES}", re.I
)
_INLINE_MARKUP = re.compile(
    r"</?(?:(?:jats|mml):[\w-]+|[abiu]|em|strong|su[bp]|span|font|italic|bold|scp?|inf|small|math|m[ino]|mrow"
    rf"|tex-math|inline-formula){_ATTRIBUTES}|<!\[CDATA\[|\]\]>",
    re.I,
)
_ENTITY = re.compile(r"&#?\w{1,30};")
_NAME_PREFIXES = re.compile(r"^(?:bepress_(?=citation_)|(?P<lippincott>wkhealth_))")
_NAME_SEPARATOR = re.compile(r"^(dc|dcterms|prism|bibo)[:_]")
_META = re.compile(r"<meta\s[^<>]*>", re.I)
_NAME = re.compile(r'\s(?:name|property)="([^"]{1,100})"', re.I)
_ATTRIBUTE_ENDS = r"\s{0,9}/?>|\s{1,9}[\w:-]{1,30}="
_CUT_CONTENT = re.compile(
    rf'(?>.*?\scontent=")([^"]*+)("(?!{_ATTRIBUTE_ENDS}).+?)"(?={_ATTRIBUTE_ENDS})', re.I | re.S
)
_ORIGINS = {"schema": "schema.org", "script": "script's"}
_PLACEHOLDERS = frozenset({"", "-", "n/a", "null", "none", "undefined"})


@dataclass(slots=True)
class Tag:
    value: str
    language: str | None = None
    scheme: str = ""
    orcid: str = ""


class Found(NamedTuple, Generic[T]):
    """A field's value, and the rule that gave it."""

    value: T
    rule: str


class Tags:
    """`read` turns a tag's content into text."""

    def __init__(self, tree: LexborHTMLParser, read: Callable[[str], str] = clean) -> None:
        self._tree = tree
        self._read = read
        self._by_name: dict[str, list[Tag]] = {}
        self.blank: set[str] = set()
        """The names of the meta tags that are there, and say nothing."""
        for node in tree.tags("meta"):
            attributes = node.attributes
            name = _standard_name(attributes.get("name") or attributes.get("property") or "")
            content = attributes.get("content")
            if len(attributes) > 2 and any('"' in key for key in attributes):
                content = self._uncut.get((name, content or ""), content)
            if not content or content.isspace():
                self.blank.add(name)
            elif name == "citation_author_orcid" and self.has("citation_author"):
                author = self._by_name["citation_author"][-1]
                author.orcid = author.orcid or content
            elif len(attributes) == 2:
                self.add(name, Tag(content))
            else:
                language = language_code(attributes.get("xml:lang") or attributes.get("lang") or "")
                self.add(name, Tag(content, language, (attributes.get("scheme") or "").lower()))

    @cached_property
    def _uncut(self) -> dict[tuple[str, str], str]:
        """An unescaped quotation mark ends a tag's content early. The source has the rest."""
        whole = {}
        for source in _META.findall(self._tree.raw_html.decode("utf-8", "replace")):
            if (name := _NAME.search(source)) and (content := _CUT_CONTENT.match(source)):
                start, rest = map(html.unescape, content.groups())
                whole[_standard_name(name[1]), start] = start + rest
        return whole

    @cached_property
    def window_title(self) -> str:
        """An icon may have a title too."""
        element = self._tree.css_first("title:not(svg title)")
        return self._read(element.text()) if element else ""

    def add(self, name: str, tag: Tag) -> None:
        self._by_name.setdefault(name, []).append(tag)

    def has(self, *names: str) -> bool:
        return not self._by_name.keys().isdisjoint(names)

    def groups(self, *names: str) -> Iterator[Found[list[Tag]]]:
        """The filled tags of each name in turn. Text is cleaned here, as most tags are never asked for."""
        for name in filter(self._by_name.__contains__, names):
            tags = [
                Tag(value, tag.language, tag.scheme, tag.orcid)
                for tag in self._by_name[name]
                if (value := self._read(tag.value)).lower() not in _PLACEHOLDERS
            ]
            if tags:
                origin, _, key = name.partition(":")
                yield Found(
                    tags, f"{_ORIGINS[origin]} {key}" if key and origin in _ORIGINS else f"{name} tag"
                )

    def each(self, *names: str) -> Iterator[Found[str]]:
        return (Found(tag.value, group.rule) for group in self.groups(*names) for tag in group.value)

    def values(self, *names: str) -> list[str]:
        return [found.value for found in self.each(*names)]

    def first(self, *names: str) -> Found[str] | None:
        return next(self.each(*names), None) if self.has(*names) else None

    def first_read_as(self, read: Callable[[str], str | None], *names: str) -> Found[str] | None:
        """What `read` makes of the first tag of which it makes anything."""
        return next((Found(value, tag.rule) for tag in self.each(*names) if (value := read(tag.value))), None)

    def text(self, *names: str) -> str:
        return found.value if (found := self.first(*names)) else ""


@lru_cache(maxsize=1024)
def _standard_name(name: str) -> str:
    name = _NAME_PREFIXES.sub(lambda match: "citation_" if match["lippincott"] else "", name.strip().lower())
    return _NAME_SEPARATOR.sub(r"\1.", name)


def plain(value: str) -> str:
    """Publishers paste HTML into tags, some of it escaped a second time."""
    for _ in range(2):
        value = _ENTITY.sub(lambda match: html.unescape(match[0]), value)
    return clean(_INLINE_MARKUP.sub("", _BLOCK_MARKUP.sub(" ", value)))


def in_language(tags: list[Tag], language: str | None) -> list[Tag]:
    """Of a field given in several languages, the article's own version, or else the first."""
    wanted = language if language and any(tag.language == language for tag in tags) else tags[0].language
    return [tag for tag in tags if tag.language == wanted]
