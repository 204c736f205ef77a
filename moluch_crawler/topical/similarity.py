"""How similar fetched pages are to the topic, for judging a crawl that has no labels."""

from collections.abc import Collection, Mapping

from moluch_crawler.topical import topic_terms
from moluch_crawler.topical.evidence import Evidence
from moluch_crawler.topical.graph import Graph
from moluch_crawler.topical.relevance import TermSpace, unit

RELEVANT_SIMILARITY = 0.1


def similarities(
    pages: Mapping[str, Evidence], start_keys: Collection[str], topic: str | None
) -> dict[str, float]:
    """Each page's TF-IDF cosine to `topic`, or else to the start pages, from 0 to 1.

    Give it the pages of all the crawls that are compared, so that one measure judges them all.
    """
    graph = Graph(topic_terms(topic))
    if not pages:
        return {}
    starts = set(start_keys)
    for key, evidence in pages.items():
        graph.add(key, {"terms": evidence["terms"], "links": []}, key in starts)
    space = TermSpace(graph)
    return dict(zip(pages, space.all_products(unit(space.start())).clip(0, 1).tolist(), strict=True))


def relevant_keys(pages: Mapping[str, Evidence], start_keys: Collection[str], topic: str | None) -> set[str]:
    found = similarities(pages, start_keys, topic)
    return {key for key, similarity in found.items() if similarity >= RELEVANT_SIMILARITY}
