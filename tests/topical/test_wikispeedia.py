from benchmarks.wikispeedia import HELD_OUT, harvest_rate
from tests.support.shared import needs_shared


@needs_shared
def test_the_topical_orders_beat_breadth_first_on_topics_they_were_not_tuned_on():
    harvest = {
        order: sum(harvest_rate(order, topic, 0) for topic in HELD_OUT) for order in ("bfs", "hits", "tfidf")
    }
    assert harvest["tfidf"] >= 1.7 * harvest["bfs"]
    assert harvest["hits"] >= 1.3 * harvest["bfs"]
