"""A star after the beginning of a word, in the index, in a crawl's `match` and in the highlighting."""

from moluch_crawler import open_collection
from moluch_crawler.store.search.highlight import highlight
from moluch_crawler.store.search.query import Query
from moluch_crawler.store.search.tokens import Mark
from tests.support.collections import article, numbers, store

TITLES = [
    "Нейросети в школе",
    "Нейронная сеть",
    "Сеть нейронов",
    "Активность политиков",
    "Поле и пол",
    "Optimization of a ВУЗ",
]
FOUND = {
    "нейро*": [0, 1, 2],
    "НЕЙРО* школа": [0],
    "нейро": [],
    "нейросети*": [0],
    "«нейро* сети»": [1],
    "«сеть нейро*»": [2],
    "активнос*": [3],
    "полит*": [3],
    "optimiza*": [5],
    "вуз*": [5],
    "не*": [],
    "нейро*сеть": [],
}


def test_a_prefix_finds_the_words_that_begin_with_it(database_address):
    records = [*map(article, range(6), TITLES), article(6, authors=["Ёлкина Анна"])]
    with open_collection(store(database_address, records)) as collection:
        assert {query: sorted(numbers(collection.search(query))) for query in FOUND} == FOUND
        assert numbers(collection.search("елк*")) == [6]


def test_match_and_highlighting_agree_with_the_index():
    for text, found in FOUND.items():
        assert [at for at, title in enumerate(TITLES) if Query(text).is_in(title)] == found
    assert highlight(Query("нейро*"), "Сеть нейронов", Mark.TITLE).hits == [(5, 13)]
