"""The page's own article in JSON-LD or microdata, added to the tags as ``schema:NAME``."""

import json
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from moluch_crawler.extraction.toolkit.tags import Tag, Tags, plain
from moluch_crawler.text.folding import letters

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
    """``schema:pageType`` gets the type of every outermost item, ``schema:type`` that of the article."""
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
    """Outermost items only: those under ``citation``, ``hasPart`` or a list are other works."""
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
            address = (
                attributes.get("href") if {"url", "sameAs", "identifier", "license"} & set(names) else None
            )
            value = attributes.get("content") or attributes.get("datetime") or address or _text(node, names)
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
    addresses = (
        value for key in ("@id", "sameAs", "url", "identifier") for value in strings(author.get(key))
    )
    orcid = next((address for address in addresses if "orcid.org/" in address), "")
    return Tag(next(iter(strings(author.get("name"))), " ".join(parts)), orcid=orcid)


def _resolved(value: object, by_id: dict[str, Item]) -> object:
    reference = value.get("@id") if isinstance(value, dict) and "name" not in value else value
    return by_id.get(reference, value) if isinstance(reference, str) else value


def _title(item: Item) -> str:
    return letters(plain(next(iter(strings(item.get("headline") or item.get("name"))), "")))


def _types(item: Item) -> set[str]:
    return {kind.replace(":", "/").rpartition("/")[2].lower() for kind in strings(item.get("@type"))}


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def strings(value: object) -> list[str]:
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
