"""What a page says of itself, in whichever vocabulary, as one table of names and values."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from selectolax.lexbor import LexborHTMLParser

from moluch_crawler.extraction.publishers.languages import language_code
from moluch_crawler.extraction.text import clean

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
_NAME_SEPARATOR = re.compile(r"^(dc|dcterms|prism)[:_]")
_PLACEHOLDERS = frozenset({"", "-", "n/a", "null", "none", "undefined"})


@dataclass(slots=True)
class Tag:
    value: str
    language: str | None = None
    scheme: str = ""
    orcid: str = ""


@dataclass(frozen=True, slots=True)
class Found(Generic[T]):
    """A field's value, and the rule that gave it."""

    value: T
    rule: str


@dataclass(slots=True)
class Tags:
    by_name: dict[str, list[Tag]] = field(default_factory=dict)

    def add(self, name: str, tag: Tag) -> None:
        self.by_name.setdefault(name, []).append(tag)

    def has(self, *names: str) -> bool:
        return any(name in self.by_name for name in names)

    def groups(self, *names: str) -> Iterator[Found[list[Tag]]]:
        """The filled tags of each name in turn. Text is cleaned here, as most tags are never asked for."""
        for name in names:
            tags = [
                Tag(value, tag.language, tag.scheme, tag.orcid)
                for tag in self.by_name.get(name, ())
                if (value := plain(tag.value)).lower() not in _PLACEHOLDERS
            ]
            if tags:
                schema_property = name.partition("schema:")[2]
                yield Found(tags, f"schema.org {schema_property}" if schema_property else f"{name} tag")

    def each(self, *names: str) -> Iterator[Found[str]]:
        return (Found(tag.value, group.rule) for group in self.groups(*names) for tag in group.value)

    def values(self, *names: str) -> list[str]:
        return [found.value for found in self.each(*names)]

    def first(self, *names: str) -> Found[str] | None:
        return next(self.each(*names), None)


def read_meta_tags(tree: LexborHTMLParser) -> Tags:
    tags = Tags()
    author = None
    for node in tree.css("meta[content]"):
        attributes = node.attributes
        name = (attributes.get("name") or attributes.get("property") or "").strip().lower()
        content = attributes["content"] or ""
        if not name or not content.strip():
            continue
        name = _NAME_PREFIXES.sub(lambda match: "citation_" if match["lippincott"] else "", name)
        name = _NAME_SEPARATOR.sub(r"\1.", name)
        language = language_code(attributes.get("xml:lang") or attributes.get("lang") or "")
        tag = Tag(content, language, (attributes.get("scheme") or "").lower())
        if name == "citation_author":
            author = tag
        elif name == "citation_author_orcid" and author:
            author.orcid = author.orcid or content
        tags.add(name, tag)
    return tags


def plain(value: str) -> str:
    """Publishers paste HTML into tags, some of it escaped a second time."""
    for _ in range(2):
        value = _ENTITY.sub(lambda match: html.unescape(match[0]), value)
    return clean(_INLINE_MARKUP.sub("", _BLOCK_MARKUP.sub(" ", value)))


def in_language(tags: list[Tag], language: str | None) -> list[Tag]:
    """Of a field given in several languages, the article's own version, or else the first."""
    wanted = language if language and any(tag.language == language for tag in tags) else tags[0].language
    return [tag for tag in tags if tag.language == wanted]


def letters(text: str) -> str:
    """What is left to compare when case, spacing and punctuation do not count."""
    return re.sub(r"[\W_]+", "", text.casefold())
