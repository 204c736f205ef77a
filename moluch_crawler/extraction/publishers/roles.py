"""The layout of a page whose class names tell what each part of it is."""

import re
from collections.abc import Iterator
from functools import lru_cache

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.nesting import BLOCK_TAGS
from moluch_crawler.extraction.text import clean
from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.kinds import type_named
from moluch_crawler.extraction.toolkit.lines import HEADINGS, Edge, Layout, Run, Setting, with_ancestors

_SEAMED = frozenset({"a", "span", "b", "strong", "button", "label"})
_UNSEEN = frozenset({"nav", "dialog"})
_CONTROLS = frozenset({"input", "select", "textarea"})
_ROLES = {
    "unseen": "sr-only|visually-?hidden|screen-?reader|mathjax_preview|assistive|reflinks|form-text"
    r"|(?<!\S)modal(?!\S)|(?:word|tag)[-_]?cloud",
    "name": "given-?name|surname|family-?name|(?:first|last)-?name",
    "aside": "related|recommend|similar|cookie|comments|cited-?by|graphical|highlights|teaser"
    "|(?<![a-z])footer",
    "affiliation": r"affil|institution|(?<![a-z])aff\b|author[-_]*(?:bio|ref)",
    "keywords": "keyword|kwd",
    "abstract": "abstract",
    "references": "references|ref-?list|reference-list|bibliograph(?!ic)",
    "authors": "author(?!i[sz])|byline|contrib(?!ution|[-_]?title)|creator",
    "body": "article[-_]*body|full-?text[-_]*(?:view|body)",
}
_ROLE_PATTERNS = [(role, re.compile(pattern)) for role, pattern in _ROLES.items()]
_WHOLE_PAGE = frozenset({"body", "main", "article", "form"})
_ROLE_OF_ELEMENT = {"footer": "aside", "figure": "figure"}
_ROLE_OF_TAB = (
    (labels.ABSTRACT, "abstract"),
    (labels.SUMMARY, "abstract"),
    (labels.KEYWORDS, "keywords"),
    (labels.REFERENCES, "references"),
)
_MOST_TABS = 100
_LONGEST_KIND = 40
_SET_APART = re.compile(r"(?<![a-z])(?:date|chip|page-?range)(?![a-z])")
_BADGE = re.compile(r"(?<!\S)(?:label|badge|views|counter)(?!\S)")


def by_roles(body: LexborNode) -> Layout:
    # The classes of the elements around the main heading describe the page, not a part of it.
    wrappers = {node.mem_id for heading in body.css("h1")[:2] for node in with_ancestors(heading)}
    panels = dict(_tabs(body))

    def enter(
        node: LexborNode, tag: str, outer: Setting, _: LexborNode, runs: list[Run]
    ) -> tuple[Edge, Setting] | None:
        if tag in _UNSEEN or (tag == "button" and outer.role != "authors" and not outer.heading):
            return None
        attributes = node.attributes
        if tag == "label" and ("for" in attributes or any(child.tag in _CONTROLS for child in node.iter())):
            return None
        names = " ".join([attributes.get(key) or "" for key in ("class", "id", "itemprop", "rel")])
        role = _ROLE_OF_ELEMENT.get(tag) or _role(names[:300])
        if not role and (panel := panels.get(attributes.get("id") or "")) and _is_a_panel(node):
            role = panel
        if outer.heading and runs and _is_a_badge(node, names):
            return None
        if (tag in _WHOLE_PAGE and role != "body") or (role and node.mem_id in wrappers):
            role = ""
        if role in ("unseen", "name"):
            return ("space", outer) if role == "name" else None
        inner = outer
        if role and outer.role != "references" and (outer.role != "aside" or role == "body"):
            inner = inner._replace(role=role)
        if tag in HEADINGS:
            inner = inner._replace(heading=int(tag[1]))
        elif tag == "a" and "href" in attributes:
            inner = inner._replace(link=node)
            if runs and _touches_another_link(node):
                runs.append(Run(" ", node, outer))
        elif tag == "li" and not outer.item:
            inner = inner._replace(item=node.mem_id)
        elif tag == "sup":
            inner = inner._replace(raised=True)
        if runs and tag in ("span", "time") and (tag == "time" or _SET_APART.search(names)):
            runs.append(Run(" ", node, outer))
        if tag in _SEAMED:
            return "seam", inner
        return "block" if tag in BLOCK_TAGS or tag == "hr" else "break" if tag == "br" else "none", inner

    return enter


def _is_a_badge(node: LexborNode, names: str) -> bool:
    is_a_kind = node.tag == "small" and len(text := node.text()) < _LONGEST_KIND and type_named(text.strip())
    return bool(is_a_kind or _BADGE.search(names))


def _touches_another_link(link: LexborNode) -> bool:
    """Only the style sheet parts them."""
    return link.prev is not None and link.prev.tag == "a" and link.text(deep=False)[:1].isupper()


def _tabs(body: LexborNode) -> Iterator[tuple[str, str]]:
    """A tab's label stands in a menu, apart from the panel that it opens."""
    for link in body.css("a[href^='#']")[:_MOST_TABS]:
        text = clean(link.text(deep=False)[:100])
        for label, role in _ROLE_OF_TAB:
            if label.pattern.fullmatch(text):
                yield link.attrs.sget("href")[1:], role


def _is_a_panel(node: LexborNode) -> bool:
    return "tab" in f"{node.attrs.sget('class')} {node.attrs.sget('role')}"


@lru_cache(maxsize=4096)
def _role(names: str) -> str:
    # "has-abstract" and "with-related" describe a wrapper's contents, not the wrapper.
    names = re.sub(r"(?<![a-z])(?:has|with|no)[-_]\S+", "", names.lower())
    return next((role for role, pattern in _ROLE_PATTERNS if pattern.search(names)), "")
