"""The rule for the authors' ORCIDs."""

import re
from collections import Counter
from itertools import islice

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.toolkit.bylines import looks_like_a_person
from moluch_crawler.extraction.toolkit.identifiers import orcid_in
from moluch_crawler.extraction.toolkit.lines import with_ancestors
from moluch_crawler.extraction.toolkit.names import name_key

_AUTHOR_CARD_NODES = 60


def orcids_beside_the_names(page: Page) -> list[str | None] | None:
    keys = [name_key(author.name) for author in page["authors"]]
    unique = {key for key, count in Counter(keys).items() if count == 1}
    known = {}
    for link in page.document.tree.css('a[href*="orcid.org/"]'):
        if (orcid := orcid_in(link.attributes.get("href") or "")) and (owner := _owner(link, unique)):
            known[owner] = orcid
    for group in page.tags.groups("citation_author", "schema:author"):
        known |= {name_key(tag.value): orcid for tag in group.value if (orcid := orcid_in(tag.orcid))}
    ids = [
        author.id or (known.get(key) if key in unique else None)
        for author, key in zip(page["authors"], keys, strict=True)
    ]
    return ids if any(ids) else None


def _owner(link: LexborNode, authors: set[tuple[str, ...]]) -> tuple[str, ...] | None:
    """The one author named in a small element around the link, or else the one that it touches."""
    for around in with_ancestors(link, 4):
        nodes = list(islice(around.traverse(include_text=True), _AUTHOR_CARD_NODES))
        texts = [(node.text_content or "").strip()[:100] for node in nodes if node.is_text_node]
        named = set(map(name_key, texts)) & authors
        if len(named) > 1 or len(nodes) == _AUTHOR_CARD_NODES:
            break
        if any(_may_name_another(text) and name_key(text) not in named for text in texts):
            break
        if named:
            return named.pop()
    before = link.prev
    key = name_key(before.text()) if before and before.is_element_node else ()
    return key if key in authors else None


def _may_name_another(text: str) -> bool:
    is_credit = re.search(r"\b(?:edit(?:ed|or)|review(?:ed|er))\b", text, re.I)
    return bool(is_credit) or (looks_like_a_person(text) and "orcid" not in text.lower())
