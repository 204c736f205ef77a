"""How similar fetched pages are to the topic, for judging a crawl that has no labels."""

from collections.abc import Collection, Mapping

from moluch_crawler.topical import topic_terms
from moluch_crawler.topical.evidence import Evidence
from moluch_crawler.topical.graph import Graph
from moluch_crawler.topical.relevance import TermSpace, unit

# Both are near the best balance of precision and recall on the benchmark's tuning topics.
LEAST_SIMILARITY_TO_PAGES = 0.05
LEAST_SIMILARITY_TO_WORDS = 0.03


def similarities(
    pages: Mapping[str, Evidence], start_keys: Collection[str], topic: str | None
) -> dict[str, float]:
    """Each page's TF-IDF cosine to `topic`, or else its mean cosine to the start pages; from 0 to 1.

    Give it the pages of all the crawls that are compared, so that one measure judges them all.
    """
    graph = Graph(topic_terms(topic))
    if not pages:
        return {}
    starts = set(start_keys)
    for key, evidence in pages.items():
        graph.add(key, {"terms": evidence["terms"], "links": []}, key in starts)
    space = TermSpace(graph)
    vector = unit(space.start()) if graph.topic else space.start() / max(1, len(graph.start_pages))
    return dict(zip(pages, space.all_products(vector).clip(0, 1).tolist(), strict=True))


def relevant_keys(pages: Mapping[str, Evidence], start_keys: Collection[str], topic: str | None) -> set[str]:
    """The pages that are similar enough. One word is not enough for a topic of several."""
    words = topic_terms(topic)
    least = LEAST_SIMILARITY_TO_WORDS if words else LEAST_SIMILARITY_TO_PAGES
    return {
        key
        for key, similarity in similarities(pages, start_keys, topic).items()
        if similarity >= least and sum(word in pages[key]["terms"] for word in words) >= min(2, len(words))
    }
