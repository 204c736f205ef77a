import pytest

from moluch_crawler.scheduler.topical.graph import relevant_keys, similarities
from tests.scheduler.topical.crawling import page

PAGES = {
    "start": page("Машинное обучение: нейронные сети и деревья решений"),
    "nets": page("Нейронные сети в машинном обучении"),
    "swimming": page("Обучение плаванию"),
    "bread": page("Выпечка ржаного хлеба"),
    "empty": page(),
}


def test_similarity_to_the_start_pages():
    found = similarities(PAGES, ["start"], None)
    assert found["start"] == pytest.approx(1)
    assert found["start"] > found["nets"] > found["swimming"] > found["bread"] == found["empty"] == 0
    assert {"nets"} <= relevant_keys(PAGES, ["start"], None) <= {"start", "nets", "swimming"}


def test_words_replace_the_start_pages():
    assert relevant_keys(PAGES, ["start"], "хлеб") == {"bread"}


def test_one_word_of_a_phrase_is_not_enough():
    assert relevant_keys(PAGES, [], "машинное обучение") == {"start", "nets"}


def test_nothing_is_relevant_with_nothing_to_go_by():
    assert relevant_keys(PAGES, ["never fetched"], None) == relevant_keys({}, [], "хлеб") == set()
