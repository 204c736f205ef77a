"""This module collects a page's metadata in one table: meta tags, schema.org items and data in scripts."""

import html
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

from selectolax.lexbor import LexborHTMLParser, LexborNode

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.identifiers import bare_doi
from moluch_crawler.extraction.languages import language_code
from moluch_crawler.extraction.text import clean
from moluch_crawler.utils.text import letters

T = TypeVar("T")

# Only known elements are removed, so that "p < 0.05" and "List<T>" stay.
_ATTRIBUTES = r"(?:\s+[\w:-]+\s*=[^<>]*|\s*/?)>"
_BLOCK_MARKUP = re.compile(
    rf"</?(?:jats:)?(?:p|br|div|h[1-6]|li|[ou]l|sec|section|title|abstract){_ATTRIBUTES}", re.I
)
_INLINE_MARKUP = re.compile(
    r"</?(?:(?:jats|mml):[\w-]+|[abiu]|em|strong|su[bp]|span|font|italic|bold|scp?|inf|small|math|m[ino]|mrow"
    rf"|tex-math|inline-formula|(?:[omvw]|st\d):\w+){_ATTRIBUTES}|<!\[CDATA\[|\]\]>|<!\[(?:end)?if[^<>]*\]>",
    re.I,
)
# Word pastes these with a text. A platform that strips the tags leaves the last two kinds.
_HIDDEN_MARKUP = re.compile(
    r"<!--(?:(?!<!--).)*?-->|<(style|script|xml)\b[^<>]*>(?:(?!<\1).)*?</\1>"
    r"|\bNormal\s+0\s+(?:\d+\s+)?(?:(?:false|true)\s+){3}"
    r"(?:(?-i:[A-Z]{1,2}(?:-[A-Z]{2,4})?)\b\s*){3}(?:MicrosoftInternetExplorer4)?"
    r"|/\* Style Definitions \*/(?:[^{}/]{0,80}Mso[^{}/]{0,80}\{[^{}]*\})+",
    re.I | re.S,
)
_TWO_REFERENCES = re.compile(r"&#(5[56]\d{3}|xd[89ab][\da-f]{2});&#(5[67]\d{3}|xd[c-f][\da-f]{2});", re.I)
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
    """A tag is one metadata value with its attributes."""

    value: str
    language: str | None = None
    scheme: str = ""
    orcid: str = ""


class Found(NamedTuple, Generic[T]):
    """This holds a field's value and the name of the rule that gave it."""

    value: T
    rule: str
    tag_name: str = ""
    """This names the meta tag or Dublin Core element that held the value. Code tests this, and never `rule`."""


class Tags:
    """This table holds a page's metadata by lower-case name. `read` converts a tag's content to text."""

    def __init__(self, tree: LexborHTMLParser, read: Callable[[str], str] = clean) -> None:
        self._tree = tree
        self._read = read
        self._by_name: dict[str, list[Tag]] = {}
        self.blank: set[str] = set()
        """These are the names of the meta tags that are present but empty."""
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
        """Recover from the source the full content of tags that an unescaped quotation mark ended early."""
        whole = {}
        for source in _META.findall(self._tree.raw_html.decode("utf-8", "replace")):
            if (name := _NAME.search(source)) and (content := _CUT_CONTENT.match(source)):
                start, rest = map(html.unescape, content.groups())
                whole[_standard_name(name[1]), start] = start + rest
        return whole

    @cached_property
    def window_title(self) -> str:
        """Return the text of the page's `<title>`, ignoring the titles of SVG images."""
        element = self._tree.css_first("title:not(svg title)")
        return self._read(element.text()) if element else ""

    def add(self, name: str, tag: Tag) -> None:
        self._by_name.setdefault(name, []).append(tag)

    def has(self, *names: str) -> bool:
        return not self._by_name.keys().isdisjoint(names)

    def groups(self, *names: str) -> Iterator[Found[list[Tag]]]:
        """Yield the non-empty tags of each name in turn. Text is cleaned only here, as most tags are never read."""
        for name in filter(self._by_name.__contains__, names):
            tags = [
                Tag(value, tag.language, tag.scheme, tag.orcid)
                for tag in self._by_name[name]
                if (value := self._read(tag.value)).lower() not in _PLACEHOLDERS
            ]
            if tags:
                origin, _, key = name.partition(":")
                rule = f"{_ORIGINS[origin]} {key}" if key and origin in _ORIGINS else f"{name} tag"
                yield Found(tags, rule, name)

    def each(self, *names: str) -> Iterator[Found[str]]:
        """Yield every value of the named tags, in the order of the names."""
        return (
            Found(tag.value, group.rule, group.tag_name)
            for group in self.groups(*names)
            for tag in group.value
        )

    def values(self, *names: str) -> list[str]:
        return [found.value for found in self.each(*names)]

    def first(self, *names: str) -> Found[str] | None:
        return next(self.each(*names), None) if self.has(*names) else None

    def first_read_as(self, read: Callable[[str], str | None], *names: str) -> Found[str] | None:
        """Return the first non-empty result of applying `read` to the values of the named tags."""
        for tag in self.each(*names) if self.has(*names) else ():
            if value := read(tag.value):
                return Found(value, tag.rule)
        return None

    def text(self, *names: str) -> str:
        return found.value if (found := self.first(*names)) else ""


@lru_cache(maxsize=1024)
def _standard_name(name: str) -> str:
    name = _NAME_PREFIXES.sub(lambda match: "citation_" if match["lippincott"] else "", name.strip().lower())
    return _NAME_SEPARATOR.sub(r"\1.", name)


def plain(value: str) -> str:
    """Return the value as plain text. Publishers paste HTML into tags, and sometimes escape it twice."""
    for _ in range(2 if "&" in value else 0):
        value = _ENTITY.sub(lambda match: html.unescape(match[0]), with_whole_references(value))
    if "<" in value or "false" in value or "Mso" in value:
        value = _HIDDEN_MARKUP.sub(" ", value)
    return clean(
        _INLINE_MARKUP.sub("", _BLOCK_MARKUP.sub(" ", value)) if "<" in value or ">" in value else value
    )


def with_whole_references(text: str) -> str:
    """Join two numeric references that are the halves of one character in UTF-16, as Java programs write it."""

    def joined(found: re.Match[str]) -> str:
        high, low = (int(each.lower().replace("x", "0x"), 0) for each in found.groups())
        is_pair = 0xD800 <= high < 0xDC00 <= low < 0xE000
        return f"&#{0x10000 + (high - 0xD800) * 0x400 + low - 0xDC00};" if is_pair else found[0]

    return _TWO_REFERENCES.sub(joined, text)


def in_language(tags: list[Tag], language: str | None) -> list[Tag]:
    """Return the tags that are in the given language, or else those in the language of the first tag."""
    wanted = language if language and any(tag.language == language for tag in tags) else tags[0].language
    return [tag for tag in tags if tag.language == wanted]


# JSON-LD and microdata.


Item = dict[str, Any]

SCHOLARLY_TYPES = frozenset({"scholarlyarticle", "medicalscholarlyarticle", "thesis"})
_ARTICLE_TYPES = SCHOLARLY_TYPES | {"article", "chapter", "report", "techarticle", "dataset"}
_MAX_NESTING = 5
_CONTAINER_PROPERTIES = ("volumeNumber", "issueNumber", "issn")
_TEXT_PROPERTIES = (
    *("headline", "name", "abstract", "description", "keywords", "datePublished", "inLanguage"),
    *("pageStart", "pageEnd", "pagination", "identifier", "doi", "sameAs", "@id", "url"),
    *("alternativeHeadline", "publisher", "license"),
    *_CONTAINER_PROPERTIES,
)
_MICRODATA_ARTICLES = '[itemtype$="Article"], [itemtype$="Thesis"], [itemtype$="Posting"]'


def add_schema_org(tree: LexborHTMLParser, tags: Tags) -> None:
    """Add the page's own article, from JSON-LD or microdata, to the tags as ``schema:NAME``.

    ``schema:pageType`` gets the type of every outermost item, and ``schema:type`` that of the article.
    """
    linked = list(_json_ld_items(tree))
    by_id = {item["@id"]: item for item in linked if isinstance(item.get("@id"), str)}
    embedded = _microdata_items(tree)
    for item in (*linked, *embedded):
        for kind in _types(item):
            tags.add("schema:pageType", Tag(kind))
    article = _own_article(linked, tree, tags) or _own_article(embedded, tree, tags)
    if article is None:
        return
    for kind in _types(article):
        tags.add("schema:type", Tag(kind))
    _add_properties(article, _TEXT_PROPERTIES, tags)
    _add_containers(article, by_id, tags)
    authors = [_resolved(author, by_id) for author in listed(article.get("author") or article.get("creator"))]
    for author in {id(author): author for author in authors}.values():
        tags.add("schema:author", _person(author))
        for place in listed(author.get("affiliation")) if isinstance(author, dict) else ():
            place = _resolved(place, by_id)
            for name in strings(place):
                tags.add("schema:affiliation", Tag(name))


def _json_ld_items(tree: LexborHTMLParser) -> Iterator[Item]:
    """Yield the outermost JSON-LD items. Those under ``citation``, ``hasPart`` or a list are other works."""
    for script in tree.css('script[type*="ld+json" i]'):
        source = script.text()
        start = min((at for at in map(source.find, "{[") if at >= 0), default=0)
        try:
            level = [json.JSONDecoder(strict=False).raw_decode(source, start)[0]]
        except (ValueError, RecursionError):
            continue
        for _ in range(_MAX_NESTING):
            items = [item for value in level for item in listed(value) if isinstance(item, dict)]
            yield from items
            level = [item.get(key) for item in items for key in ("@graph", "mainEntity")]


def _microdata_items(tree: LexborHTMLParser) -> list[Item]:
    scopes = tree.css(_MICRODATA_ARTICLES)
    scopes = [scope for scope in scopes if scope.attributes.get("itemprop") in (None, "mainEntity")]
    # A page of many items is a list of works; reading them all would only cost time.
    return [_microdata_item(scope, 0) for scope in scopes] if len(scopes) <= 3 else []


def _microdata_item(scope: LexborNode, nesting: int) -> Item:
    item: Item = {"@type": (scope.attributes.get("itemtype") or "").split()}
    pending = list(scope.iter())[::-1]
    while pending:
        node = pending.pop()
        if not node.is_element_node:
            continue
        attributes = node.attributes
        names = (attributes.get("itemprop") or "").split()
        value: Item | str | None = None
        if "itemscope" in attributes:
            value = _microdata_item(node, nesting + 1) if names and nesting < _MAX_NESTING else None
        elif not names or "articleBody" in names or "mainEntityOfPage" in names:
            pending += list(node.iter())[::-1]
        else:
            url = attributes.get("href") if {"url", "sameAs", "identifier", "license"} & set(names) else None
            value = attributes.get("content") or attributes.get("datetime") or url or _text(node, names)
        for name in names if value else ():
            item.setdefault(name, []).append(value)
    return item


def _text(node: LexborNode, names: list[str]) -> str:
    inner = node.css_first('[itemprop="name"]') if "author" in names else None
    return (node.inner_html or "") if {"abstract", "description"} & set(names) else (inner or node).text()


def _own_article(items: list[Item], tree: LexborHTMLParser, tags: Tags) -> Item | None:
    articles = [item for item in items if _types(item) & _ARTICLE_TYPES and _title(item)]
    articles.sort(key=lambda item: not _types(item) & SCHOLARLY_TYPES)
    if len({_title(item) for item in articles}) > 1:
        names = [node.text() for node in tree.css("title, h1")[:2]] + tags.values("citation_title")[:1]
        page_names = letters(" ".join(name[:1000] for name in names))
        articles = [item for item in articles if _title(item) in page_names]
        if len({_title(item) for item in articles}) > 1:
            return None
    return articles[0] if articles else None


def _add_containers(article: Item, by_id: dict[str, Item], tags: Tags) -> None:
    level = [article]
    for _ in range(_MAX_NESTING):
        parents = (_resolved(parent, by_id) for item in level for parent in listed(item.get("isPartOf")))
        level = [parent for parent in parents if isinstance(parent, dict)][:_MAX_NESTING]
        for container in level:
            _add_properties(container, _CONTAINER_PROPERTIES, tags)
            if "periodical" in _types(container):
                for name in strings(container.get("name")):
                    tags.add("schema:periodical", Tag(name))
            if "publicationissue" in _types(container):
                for date in strings(container.get("datePublished")):
                    tags.add("schema:issue datePublished", Tag(date))


def _add_properties(item: Item, names: tuple[str, ...], tags: Tags) -> None:
    for name in names:
        for value in strings(item.get(name)):
            tags.add(f"schema:{name}", Tag(value))


def _person(author: object) -> Tag:
    if not isinstance(author, dict):
        return Tag("".join(strings(author)) if isinstance(author, str) else "")
    parts = [
        part for key in ("givenName", "additionalName", "familyName") for part in strings(author.get(key))
    ]
    urls = (value for key in ("@id", "sameAs", "url", "identifier") for value in strings(author.get(key)))
    orcid = next((url for url in urls if "orcid.org/" in url), "")
    return Tag(next(iter(strings(author.get("name"))), " ".join(parts)), orcid=orcid)


def _resolved(value: object, by_id: dict[str, Item]) -> object:
    reference = value.get("@id") if isinstance(value, dict) and "name" not in value else value
    return by_id.get(reference, value) if isinstance(reference, str) else value


def _title(item: Item) -> str:
    return letters(plain(next(iter(strings(item.get("headline") or item.get("name"))), "")))


def _types(item: Item) -> set[str]:
    return {kind.replace(":", "/").rpartition("/")[2].lower() for kind in strings(item.get("@type"))}


def listed(value: object) -> list[Any]:
    """Return a JSON value as a list."""
    return value if isinstance(value, list) else [] if value is None else [value]


def strings(value: object) -> list[str]:
    """Return the strings that a JSON-LD value holds."""
    found = []
    for entry in listed(value):
        if isinstance(entry, dict):
            inner = (
                entry.get("@value") or entry.get("value") or entry.get("alternateName") or entry.get("name")
            )
            entry = next(iter(listed(inner)), None)
        if isinstance(entry, str) or type(entry) is int:
            # JSON can spell half a surrogate pair, which no file or database accepts.
            found.append(str(entry).encode("utf-8", "ignore").decode("utf-8"))
    return found


# Data in scripts.


_ASSIGNMENT = re.compile(r"= ?(?=\{\")")
_MOST_ASSIGNMENTS = 10
_KEYS = {
    "title": ("title",),
    "author": ("authors",),
    "doi": ("doi",),
    "abstract": ("abstract",),
    "journal": ("publicationTitle", "journalTitle", "journal"),
    "date": ("publicationDate", "publicationYear", "year"),
    "volume": ("volume",),
    "issue": ("issue",),
    "firstpage": ("startPage", "firstPage"),
    "lastpage": ("endPage", "lastPage"),
    "publisher": ("publisher",),
}


def add_script_data(document: Document, tags: Tags) -> None:
    """Add the article data that a script assigns to a variable to the tags, as ``script:NAME``.

    Only an object with authors, a DOI and the title that starts the page's `<title>` is taken.
    """
    if tags.has("citation_title") or '"doi"' not in document.html:
        return
    named = letters(tags.window_title)
    for item in _assigned_objects(document):
        title, doi = (plain("".join(strings(item.get(key)))) for key in ("title", "doi"))
        if letters(title) and named.startswith(letters(title)) and bare_doi(doi) and item.get("authors"):
            for name, keys in _KEYS.items():
                for value in next(filter(None, (strings(item.get(key)) for key in keys)), []):
                    tags.add(f"script:{name}", Tag(value))
            for author in listed(item["authors"]):
                for place in strings(author.get("affiliation")) if isinstance(author, dict) else ():
                    tags.add("script:affiliation", Tag(place))
            for term in _keywords(item):
                tags.add("script:keywords", Tag(term))
            return


def _keywords(item: dict[str, Any]) -> list[str]:
    """Return the authors' keywords. If keywords come in named groups, the other groups are an indexer's."""
    groups = [group for group in listed(item.get("keywords")) if isinstance(group, dict)]
    own = (group for group in groups if "author" in str(group.get("type")).lower())
    lists = [value for group in own for value in group.values() if isinstance(value, list)]
    return strings(lists[0] if lists else None if groups else item.get("keywords"))


def _assigned_objects(document: Document) -> Iterator[dict[str, Any]]:
    sources = (source for script in document.tree.css("script") if '"doi"' in (source := script.text()))
    starts = ((source, found.end()) for source in sources for found in _ASSIGNMENT.finditer(source))
    for source, start in islice(starts, _MOST_ASSIGNMENTS):
        try:
            yield json.JSONDecoder(strict=False).raw_decode(source, start)[0]
        except (ValueError, RecursionError):
            continue
