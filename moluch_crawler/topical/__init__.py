"""The topical orders: the evidence of fetched pages goes in, and scores for queued links come out.

Nothing here knows Scrapy, the network or the database. NumPy is imported only when a scorer is made.
"""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from moluch_crawler.errors import WrongUsage
from moluch_crawler.topical.evidence import Evidence, terms

ORDERS = ("tfidf", "hits", "hits-plain")


class Scorer(Protocol):
    def learn(self, key: str, evidence: Evidence, is_start: bool) -> None:
        """Take in a fetched page. It is cheap, and a page that is told twice counts once."""

    def changes(self) -> dict[str, float]:
        """The scores of waiting targets that are new since the last call: finite, >= 0, higher first."""


def topic_terms(topic: str | None) -> list[str]:
    """The distinct terms of the user's topic; none if the start pages are to be the topic."""
    if topic is None or not topic.strip():
        return []
    found = list(dict.fromkeys(terms(topic)))
    if not found:
        raise WrongUsage(
            f"The topic {topic!r} has no word to look for, only signs or very common words. "
            "Name its subject, or leave it out to take the topic from the start pages."
        )
    return found


def make_scorer(order: str, topic: str | None, is_listing: Callable[[str], bool] | None = None) -> Scorer:
    """`is_listing` tells the keys of tables of contents, on a site that has them. Plain HITS ignores it."""
    if order not in ORDERS:
        raise WrongUsage(f"{order!r} is no topical order. Choose one of: {', '.join(ORDERS)}.")
    from moluch_crawler.topical.listings import ListingsFirst
    from moluch_crawler.topical.scorer import Fit, IncrementalScorer

    if order == "tfidf":
        from moluch_crawler.topical.tfidf import Tfidf

        fit: Fit = Tfidf
    else:
        from moluch_crawler.topical.hits import PlainHits, WeightedHits

        if order == "hits-plain":
            return IncrementalScorer(PlainHits, [])
        fit = WeightedHits
    return IncrementalScorer(
        partial(ListingsFirst, fit, is_listing) if is_listing else fit, topic_terms(topic)
    )
