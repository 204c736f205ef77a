"""An abbreviation matches only itself, in the index, in a listing's words and in the highlighting."""

import gzip
import json
import re
import sqlite3
from contextlib import closing

import psycopg
import pytest

from moluch_crawler import open_collection
from moluch_crawler.store.search.highlight import highlight
from moluch_crawler.store.search.query import Query
from moluch_crawler.store.search.tokens import Mark, keyword_key
from tests.released.sites import JOURNAL, unpack
from tests.support.collections import article, numbers, store
from tests.support.shared import SHARED, needs_shared

TITLES = {
    1: "Роль ИИ в ДОУ",
    2: "Чтение и счёт до школы, но не о ней",
    3: "ПРИМЕНЕНИЕ ИИ В СМИ И ГОСТ",
    4: "педагог доу и ноо, 5 см за 3 сут",
    5: "Разработка ПО для ОУ",
    6: "Разработка по образцу",
    7: "РАЗРАБОТКА ПО ОБРАЗЦУ",
    8: "ЗАЩИТА ПО ОТ КОПИРОВАНИЯ",
    9: "Дети с РАС и требования ГОСТа",
    10: "Расы новой эры: гости вузов",
    11: "ВУЗ и НИИ РАН",
    12: "Заживление ран",
    13: "IT and AIDS in NGOs",
    14: "How it aids us",
    15: "ИГРЫ НА УРОКЕ",
}
FOUND = {
    "ИИ|ии": {1, 3},
    "ДОУ|доу|Доу": {1, 4},
    "НОО|ноо|сут|«педагог ДОУ»": {4},
    "ОУ|оу|разработка ПО|«разработка ПО»|РАЗРАБОТКА ПО": {5},
    "СМИ|сми|«ИИ в СМИ»": {3},
    "ПО|по": {5, 8},
    "разработка по образцу|РАЗРАБОТКА ПО ОБРАЗЦУ|«по образцу»": {6, 7},
    "РАС|«требования ГОСТ»": {9},
    "рас": {9, 10},
    "раса|эра|эрой|«новая эра»": {10},
    "ГОСТ": {3, 9},
    "ВУЗ|вуз|вузы|ВУЗов": {10, 11},
    "РАН|ран|нии": {11},
    "рана|заживление ран": {12},
    "IT|AIDS|NGO|ngo|ngos": {13},
    "it": {13, 14},
    "игра на уроке|ИГРЫ|ИГРЫ НА УРОКАХ": {15},
}
CASES = {query: found for queries, found in FOUND.items() for query in queries.split("|")}


def test_the_index_tells_abbreviations_from_words(database_address):
    records = [article(number, title) for number, title in TITLES.items()]
    records += [article(100 + number, text=title, references=[]) for number, title in TITLES.items()]
    with open_collection(store(database_address, records)) as collection:
        assert {query: set(numbers(collection.search(query))) for query in CASES} == CASES
        in_text = {query: numbers(collection.filter(query=query, in_text=True)) for query in CASES}
    assert {query: {n - 100 for n in found if n > 100} for query, found in in_text.items()} == CASES


def test_a_listing_is_matched_as_the_index_is():
    matched = {query: {n for n, title in TITLES.items() if Query(query).is_in(title)} for query in CASES}
    assert matched == CASES


@pytest.mark.parametrize(
    ("query", "text", "hits"),
    [
        ("ии", "ИИ и люди, и ИИ-агенты", ["ИИ", "ИИ"]),
        ("ПО", "По отзывам, ПО работает по плану", ["ПО"]),
        ("ГОСТ", "Гости читают ГОСТ", ["ГОСТ"]),
    ],
)
def test_only_the_abbreviation_is_highlighted(query, text, hits):
    assert [text[start:end] for start, end in highlight(Query(query), text, Mark.TITLE).hits] == hits


def test_an_abbreviation_is_a_keyword_of_its_own(tmp_path):
    keywords = ["ДОУ", "доу", "ДО", "РАС", "расы", "ТЕОРИЯ ИГР", "теория игр"]
    assert len(set(map(keyword_key, keywords))) == 5
    records = [article(number, keywords=[keyword]) for number, keyword in enumerate(keywords)]
    expected = {"ДОУ": [0, 1], "доу": [0, 1], "до": [2], "РАС": [3], "раса": [4], "Теория игр": [5, 6]}
    with open_collection(store(tmp_path / "a.sqlite", records)) as collection:
        assert {name: numbers(collection.filter(keyword=name)) for name in expected} == expected


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_index_of_a_released_collection_is_rebuilt(database, work, request):
    url = request.getfixturevalue("postgres_url") if database == "postgresql" else None
    unpack("26a3190", work, url)
    change = f"UPDATE articles SET title = 'Роль ИИ', text = 'Работа в ДОУ' WHERE url = '{JOURNAL}/archive/3/1009/'"
    with closing(psycopg.connect(url) if url else sqlite3.connect(work.data / "moluch.sqlite")) as old:
        old.execute(change)
        old.commit()
    with open_collection(url or work.data) as collection:
        assert numbers(collection.search("ии")) == [1009]
        assert numbers(collection.filter(query="доу", in_text=True)) == [1009]


@needs_shared
def test_on_real_articles(tmp_path):
    with gzip.open(SHARED / "corpus" / "ru_articles.jsonl.gz", "rt", encoding="utf-8") as lines:
        texts = [(each["title"], each["abstract"] or "") for each in map(json.loads, lines)]
    records = [article(number, title, abstract=abstract) for number, (title, abstract) in enumerate(texts)]
    with open_collection(store(tmp_path / "a.sqlite", records)) as collection:
        for word in ("ИИ", "ДОУ", "НОО", "ОУ", "СМИ", "РАН", "США"):
            having = [n for n, text in enumerate(texts) if re.search(rf"\b{word}\b", " ".join(text))]
            for typed in (word, word.lower()):
                assert sorted(numbers(collection.filter(query=typed))) == having, typed
