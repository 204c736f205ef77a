import networkx
import numpy as np
import pytest

from moluch_crawler import topical
from moluch_crawler.topical.hits import hubs_and_authorities
from tests.topical.crawling import Crawl, page


@pytest.mark.parametrize("seed", range(3))
def test_weighted_hubs_and_authorities_agree_with_networkx(seed):
    web = networkx.gnp_random_graph(40, 0.1, seed=seed, directed=True)
    weights = np.random.default_rng(seed).random(len(web.edges))
    networkx.set_edge_attributes(web, dict(zip(web.edges, weights, strict=True)), "weight")
    ours = hubs_and_authorities(networkx.to_scipy_sparse_array(web), rounds=1000, tolerance=1e-12)
    for found, expected in zip(ours, networkx.hits(web), strict=True):
        assert found / found.sum() == pytest.approx([expected[node] for node in web], abs=1e-6)


def test_plain_hits_scores_the_queue_as_networkx_does():
    web = networkx.gnp_random_graph(60, 0.15, seed=1, directed=True)
    web.remove_edges_from([edge for edge in web.edges if edge[0] >= 30])
    scorer = topical.make_scorer("hits-plain", None)
    for node in range(30):
        scorer.learn(str(node), page(**{str(target): "" for target in web[node]}), node == 0)
    scores, (_, expected) = scorer.changes(), networkx.hits(web)
    scale = max(scores.values()) / max(expected[node] for node in range(30, 60))
    assert len(scores) > 20
    assert scores == pytest.approx({key: scale * expected[int(key)] for key in scores}, rel=1e-2)


@pytest.mark.parametrize("order", ["hits", "hits-plain"])
def test_a_link_from_a_good_hub_wins_where_the_text_is_no_help(order):
    crawl = Crawl(order)
    crawl.fetch("loner", page("sky", from_loner="", x="", y=""), is_start=True)
    crawl.fetch("hub", page("sky", from_hub="", a="", b=""), is_start=True)
    crawl.fetch("other hub", page("sky", a="", b="", c=""), is_start=True)
    assert crawl.scores["from_hub"] > crawl.scores["from_loner"]
