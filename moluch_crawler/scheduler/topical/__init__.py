"""The topical crawl orders score queued links by the text and the links of the pages fetched so far.

This package uses no Scrapy, network or database. NumPy is imported only when a scorer is made.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, TypedDict

from moluch_crawler.errors import WrongUsage
from moluch_crawler.utils.text import stems

if TYPE_CHECKING:
    from moluch_crawler.scheduler.topical.scorers import IncrementalScorer

# Stop words say nothing about a subject. A crawl's first few pages are too few for IDF to find them.
_ENGLISH = """
a about after again against all also although among an and another any are as at be because been before being
between both but by can could did do does during each either even few for from had has have he her here him
his how however i if in into is it its itself just many may me might more most much must my no nor not now of
off often on once one only or other our out over own s same several shall she should since so some still such
t than that the their them then there these they this those though three through thus to too two under until
up upon us very was we well were what when where whether which while who whom whose why will with within
without would yet you your
"""
_RUSSIAN = """
а без более бы был была были было быть в вам вас во все всех вы где да даже для до его ее ей ему если есть
еще же за здесь и из или им их к как ко когда который кто ли либо лишь между мы на над нас наш не него нее нет
ни них но о об однако он она они оно от перед по под после при с свой себя со так также такой там те тех то
того тоже только тот у уже через что чтобы эта эти это этот я является
"""

STOP_STEMS = frozenset(stems(_ENGLISH + _RUSSIAN))


MAX_TEXT_CHARACTERS = 12_000
MAX_PAGE_TERMS = 200
MAX_LINKS = 5_000
MAX_PHRASE_CHARACTERS = 400
MAX_TERM_CHARACTERS = 30
TITLE_WEIGHT = 3


ORDERS = ("tfidf", "hits", "hits-plain")


class Evidence(TypedDict):
    """Holds what a topical order needs from a fetched page. It does not depend on the topic, and fits in JSON."""

    terms: dict[str, int]
    """These are the page's most frequent terms, with their counts."""
    links: list[list[str]]
    """Each link has its target's key, its anchor's terms and the terms around it. Spaces separate the terms."""


def terms(text: str) -> list[str]:
    """Return the stems of the words in a text, without stop words."""
    return [term for term in stems(text) if term not in STOP_STEMS and len(term) <= MAX_TERM_CHARACTERS]


def gather(title: str, text: str, links: Iterable[tuple[str, str, str]]) -> Evidence:
    """Reduce a page to the terms and links that a topical order needs.

    Each of `links` is a target's key, the anchor text and the words around it. They are in page order, one
    for each target.
    """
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


def topic_terms(topic: str | None) -> list[str]:
    """Return the distinct terms of the user's topic, or none if the start pages define the topic."""
    if topic is None or not topic.strip():
        return []
    found = list(dict.fromkeys(terms(topic)))
    if not found:
        raise WrongUsage(
            f"The topic {topic!r} has no word to look for, only punctuation or very common words. "
            "Name its subject, or leave it out to take the topic from the start pages."
        )
    return found


def make_scorer(
    order: str, topic: str | None, is_listing: Callable[[str], bool] | None = None
) -> "IncrementalScorer":
    """Return the scorer for a topical order.

    On a site with tables of contents, `is_listing` says whether a key belongs to one. Plain HITS ignores it.
    """
    if order not in ORDERS:
        raise WrongUsage(f"{order!r} is not a topical order. Choose one of: {', '.join(ORDERS)}.")
    from moluch_crawler.scheduler.topical.scorers import (
        IncrementalScorer,
        ListingsFirst,
        PlainHits,
        Tfidf,
        WeightedHits,
    )

    if order == "hits-plain":
        return IncrementalScorer(PlainHits, [])
    fit = Tfidf if order == "tfidf" else WeightedHits
    return IncrementalScorer(
        partial(ListingsFirst, fit, is_listing) if is_listing else fit, topic_terms(topic)
    )
