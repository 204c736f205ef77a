import networkx
import numpy as np
import pytest

from moluch_crawler.scheduler import topical
from moluch_crawler.scheduler.topical.graph import Entries
from moluch_crawler.scheduler.topical.scorers import hubs_and_authorities
from tests.scheduler.topical.crawling import Crawl, page


def singular_vectors(web):
    """Return the exact hub and authority scores, each with a sum of 1."""
    left, _, right = np.linalg.svd(networkx.to_numpy_array(web))
    return left[:, 0] / left[:, 0].sum(), right[0] / right[0].sum()


@pytest.mark.parametrize("seed", range(3))
def test_weighted_hubs_and_authorities_are_the_first_singular_vectors(seed):
    web = networkx.gnp_random_graph(40, 0.1, seed=seed, directed=True)
    weights = np.random.default_rng(seed).random(len(web.edges))
    networkx.set_edge_attributes(web, dict(zip(web.edges, weights, strict=True)), "weight")
    links = Entries(*np.array(web.edges).T, len(web))
    ours = hubs_and_authorities(links, weights, len(web), rounds=1000, tolerance=1e-12)
    for found, expected in zip(ours, singular_vectors(web), strict=True):
        assert found / found.sum() == pytest.approx(expected, abs=1e-6)


def test_plain_hits_scores_the_queue_by_the_first_singular_vector():
    web = networkx.gnp_random_graph(60, 0.15, seed=1, directed=True)
    web.remove_edges_from([edge for edge in web.edges if edge[0] >= 30])
    scorer = topical.make_scorer("hits-plain", None)
    for node in range(30):
        scorer.learn(str(node), page(**{str(target): "" for target in web[node]}), node == 0)
    scores, (_, expected) = scorer.changes(), singular_vectors(web)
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
