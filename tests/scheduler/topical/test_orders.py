"""What anyone would expect of `tfidf` and `hits` on a small web."""

import pytest

from moluch_crawler.errors import WrongUsage
from moluch_crawler.scheduler import topical
from tests.scheduler.topical.crawling import Crawl, page

SKY = "Comets orbit the sun, and a telescope shows their tails among the planets."
KITCHEN = "Knead the dough with butter and flour, then bake it in a hot oven."


@pytest.fixture(params=["tfidf", "hits"])
def order(request):
    return request.param


@pytest.fixture(params=[None, "comet telescope"])
def crawl(order, request):
    return Crawl(order, request.param)


def test_an_anchor_on_the_topic_wins_on_the_first_page(crawl):
    crawl.fetch("start", page(SKY, bread="Rye bread", image="", comet="Bright comets"), is_start=True)
    assert crawl.best() == "comet"


def test_words_around_a_link_count_but_less_than_its_anchor(crawl):
    links = {"bread": ("read", "rye bread"), "near": ("open", "bright comets"), "named": ("comets", "rye")}
    crawl.fetch("start", page(SKY, **links), is_start=True)
    assert crawl.scores["named"] > crawl.scores["near"] > crawl.scores["bread"]


@pytest.mark.parametrize("siblings", [0, 50])
def test_a_parent_on_the_topic_wins(crawl, siblings):
    crawl.fetch("start", page(SKY, kitchen="next", sky="next"), is_start=True)
    crawl.fetch("kitchen", page(KITCHEN, bread="next"))
    crawl.fetch("sky", page(SKY, comet="next", **{f"moon{number}": "next" for number in range(siblings)}))
    assert crawl.scores["comet"] > crawl.scores["bread"]


def test_an_anchor_on_the_topic_is_found_on_a_page_that_is_not(crawl):
    crawl.fetch("start", page(SKY, kitchen="next", shop="Shop"), is_start=True)
    crawl.fetch("kitchen", page(KITCHEN, bread="Rye bread", comet="A telescope for comets"))
    assert crawl.best() == "comet"


def test_many_alike_anchors_on_the_topic_beat_a_rare_one_that_is_not(crawl):
    links = {f"comet{number}": "Comet in a telescope" for number in range(300)}
    crawl.fetch("start", page(SKY, bread="Pumpernickel", **links), is_start=True)
    assert min(crawl.scores, key=crawl.scores.get) == "bread"


def test_the_users_words_outweigh_the_start_page(order):
    crawl = Crawl(order, "нейронные сети")
    links = {"dough": "Butter dough", "nets": "Обучение нейронных сетей"}
    assert crawl.fetch("start", page(KITCHEN, **links), is_start=True).best() == "nets"


@pytest.mark.parametrize("pages_before", [0, 1, 2, 30, 31, 32])
def test_a_score_rises_with_each_relevant_parent(crawl, pages_before):
    crawl.fetch("start", page(SKY, rival="next", target="next"), is_start=True)
    for number in range(pages_before):
        crawl.fetch(f"filler{number}", page(KITCHEN))
    for parent in ("first", "second"):
        before = crawl.scores["target"]
        crawl.fetch(parent, page(SKY, target="next"))
        assert crawl.scores["target"] > max(before, crawl.scores["rival"])


def test_a_page_that_every_topic_links_to_loses(crawl):
    crawl.fetch("start", page(SKY, menu="Contacts", lens="Refractors"), is_start=True)
    for number in range(10):
        crawl.fetch(f"kitchen{number}", page(KITCHEN, menu="Contacts", **{f"dish{number}": "Dish"}))
    for number in range(3):
        crawl.fetch(f"sky{number}", page(SKY, menu="Contacts", lens="Refractors"))
    assert crawl.best() == "lens"


@pytest.mark.parametrize("topic", ["?!", "и на the"])
def test_a_topic_with_no_word_to_look_for_is_refused(order, topic):
    with pytest.raises(WrongUsage, match="no word to look for"):
        topical.make_scorer(order, topic)


def test_an_unknown_order_is_refused():
    with pytest.raises(WrongUsage, match="tfidf, hits"):
        topical.make_scorer("pagerank", None)
