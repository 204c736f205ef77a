from benchmarks.wikispeedia import TUNING, harvest_rate
from tests.support.shared import needs_shared


@needs_shared
def test_the_topical_orders_beat_breadth_first_on_the_tuning_topics():
    """A gate on the held-out topics would make them tuning topics too."""
    harvest = {
        order: sum(harvest_rate(order, topic, 0) for topic in TUNING) for order in ("bfs", "hits", "tfidf")
    }
    assert harvest["tfidf"] >= 1.7 * harvest["bfs"]
    assert harvest["hits"] >= 1.3 * harvest["bfs"]
