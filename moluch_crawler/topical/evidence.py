"""What a fetched page tells a topical order, whatever the topic: small, plain, and fit for JSON."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import TypedDict

from moluch_crawler.text.stemming import stems
from moluch_crawler.topical.stopwords import STOP_STEMS

MAX_TEXT_CHARACTERS = 12_000
MAX_PAGE_TERMS = 200
MAX_LINKS = 5_000
MAX_PHRASE_CHARACTERS = 400
MAX_TERM_CHARACTERS = 30
TITLE_WEIGHT = 3


class Evidence(TypedDict):
    terms: dict[str, int]
    """The page's most frequent terms, with their counts."""
    links: list[list[str]]
    """For each link: its target's key, its anchor's terms, and the terms around it, joined by spaces."""


def terms(text: str) -> list[str]:
    return [term for term in stems(text) if term not in STOP_STEMS and len(term) <= MAX_TERM_CHARACTERS]


def gather(title: str, text: str, links: Iterable[tuple[str, str, str]]) -> Evidence:
    """`links` are (target's key, anchor, words around it), in page order, one for each target."""
    counts = Counter(terms(title[:MAX_PHRASE_CHARACTERS]) * TITLE_WEIGHT)
    counts.update(terms(text[:MAX_TEXT_CHARACTERS]))
    return {
        "terms": dict(counts.most_common(MAX_PAGE_TERMS)),
        "links": [
            [key, _phrase(anchor), _phrase(around)] for key, anchor, around in islice(links, MAX_LINKS)
        ],
    }


def _phrase(text: str) -> str:
    return " ".join(dict.fromkeys(terms(text[:MAX_PHRASE_CHARACTERS]))) if text else ""
