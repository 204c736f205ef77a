"""What a query finds, and in which order: the same on both databases."""

import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moluch_crawler import open_collection
from moluch_crawler.store.search.tokens import words
from tests.support.collections import article, numbers, store
from tests.support.shared import SHARED, needs_shared

ARTICLES = [
    article(1, "Почвы степи", abstract="Рядом берёзовая роща. " * 30, year=2016, section="Геофизика"),
    article(2, "Почвы поймы", keywords=["берёзовая роща"], year=2017, section="Физика"),
    article(
        3, "Берёзовые рощи Заволжья", abstract="Описан их возраст. " * 40, year=2018, section="Физика моря"
    ),
    article(4, "Дубы", keywords=["кора берёзовая", "роща дубовая"], section="Учёт и аудит"),
    article(5, "Оценка систем кредита", authors=["Ёлкина Анна Петровна", "Дубов Олег Ильич"], year=2016),
    article(6, "Рынок и ребёнок", authors=["Ёлкин Олег Андреевич"], abstract_en="Studies of growing markets"),
    article(
        7, "Язык C++ и пра́вила", authors=["Дубов О. И.", "Петров-Лесной Пётр"], keywords_en=["compilers"]
    ),
    article(8, "Малый лес", keywords=["поле"], abstract="Река течёт"),
    article(9, "Лес", abstract="Длинное описание. " * 200),
    article(10, "Огромный", abstract="я" * 5_000 + " " + " ".join(f"слово{n}" for n in range(20_000))),
]


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def collection(request, tmp_path_factory):
    if request.param == "sqlite":
        address = tmp_path_factory.mktemp("search") / "collection.sqlite"
    else:
        address = request.getfixturevalue("postgres").new_database()
    with open_collection(store(address, ARTICLES)) as opened:
        yield opened


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("березовая роща", {1, 2, 3, 4}),
        ("БЕРЁЗОВОЙ РОЩЕЙ", {1, 2, 3, 4}),
        ("бере\u0308зовые ро\u0301щи", {1, 2, 3, 4}),
        ("роща степь", {1}),
        ("роща в степи", {1}),
        ("роща AND степь", {1}),
        ("система", {5}),
        ("кредит", {5}),
        ("оценок", {5}),
        ("рынка", {6}),
        ("дети", {6}),
        ("study grow market", {6}),
        ("compiler", {7}),
        ("C++", {7}),
        ("правила", {7}),
        ("и", {6, 7}),
        ("Елкина", {5, 6}),
        ("Ёлкиной", {5}),
        ("Ёлкин", {6}),
        ("слово100", {10}),
        ("я" * 5_000, {10}),
        ("геофизика", set()),
        ('"березовая роща"', {1, 2, 3}),
        ("«березовых рощах»", {1, 2, 3}),
        ('"роща березовая"', set()),
        ('"оценок система"', {5}),
        ('"Олег Ильич"', {5}),
        ('"Петровна Дубов"', set()),
        ('"лес поле"', set()),
        ('"поле река"', set()),
        ('"рощи березовые Заволжья', {3}),
        ('дубы "роща (', {4}),
        ("-дубы* ^{}:", {4}),
        ("", set()),
        ('" * \0 \udcff', set()),
        ("title:дубы", set()),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_what_a_query_finds(collection, query, found):
    assert set(numbers(collection.search(query))) == found
    assert numbers(collection.filter(query=query)) == sorted(found)
    assert len(collection.filter(query=query)) == len(found)


def test_a_title_beats_keywords_which_beat_an_abstract_however_often_it_repeats(collection):
    assert numbers(collection.search('"березовая роща"')) == [3, 2, 1]


def test_the_very_title_comes_first(collection):
    assert numbers(collection.search("лес")) == [9, 8]


@pytest.mark.parametrize("limit", [0, 1, 2, 3, 4, 10**30])
def test_a_limit_keeps_the_best(collection, limit):
    assert list(collection.search("роща", limit=limit)) == list(collection.search("роща"))[: limit or None]


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ({"years": "2016"}, [1, 5]),
        ({"years": 2018}, [3]),
        ({"years": range(2017, 2020)}, [2, 3]),
        ({"section": "ФИЗИКА"}, [2]),
        ({"section": " учет  и аудит"}, [4]),
        ({"section": "море"}, [3]),
        ({"section": "%"}, []),
        ({"author": "елкина"}, [5]),
        ({"author": "Ёлкин"}, [6]),
        ({"author": "анна ЕЛКИНА"}, [5]),
        ({"author": "Ёлкина, А.П."}, [5]),
        ({"author": "Ёлкина П. А."}, []),
        ({"author": "Ёлкина Олег"}, []),
        ({"author": "О. И. Дубов"}, [5, 7]),
        ({"author": "Петров-Лесной"}, [7]),
        ({"author": ""}, []),
        ({"author": "Дубов О.", "years": "2010-2016", "query": "системы"}, [5]),
    ],
    ids=ascii,
)
def test_what_filters_leave(collection, filters, found):
    assert numbers(collection.filter(**filters)) == found
    assert len(collection.filter(**filters)) == len(found)


def test_filters_narrow_a_search_before_its_limit(collection):
    assert numbers(collection.filter(years=2016).search("роща", limit=1)) == [1]
    assert numbers(collection.filter(section="физика").search("роща", limit=1)) == [2]
    assert numbers(collection.filter(query="почва").filter(years=2017).search("роща")) == [2]


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(
    st.lists(st.text() | st.sampled_from(["роща", '"', "'", "\\", "NEAR(", " OR ", "<->", "¦", "†", "\0"]))
)
def test_any_text_is_a_query_and_a_filter(collection, parts):
    text = "".join(parts)
    assert sorted(numbers(collection.search(text))) == numbers(collection.filter(query=text))
    assert len(collection.filter(section=text, author=text)) == 0


def test_a_long_phrase_of_words_with_many_stems_is_found(database_address):
    title = "ребёнок система рынок кредит " * 12
    with open_collection(store(database_address, [article(1, title)])) as collection:
        assert numbers(collection.search(f'"{title}"')) == [1]
        assert numbers(collection.search(title * 500)) == [1]


def test_the_index_follows_a_correction(database_address):
    store(database_address, [article(1, "Сосны", section="Лес")])
    with open_collection(store(database_address, [article(1, "Кедры", section="Тайга")])) as collection:
        assert [numbers(collection.search(word)) for word in ("сосна", "кедр")] == [[], [1]]
        assert [len(collection.filter(section=name)) for name in ("лес", "тайга")] == [0, 1]


PARADIGMS = {
    "систем": ("а", "ы", "е", "у", "ой", "", "ам", "ами", "ах"),
    "проблем": ("а", "ы", "е", "у", "ой", "", "ам", "ами", "ах"),
    "потенциал": ("", "а", "у", "ом", "е", "ы", "ов"),
    "объем": ("", "а", "у", "ом", "е", "ы", "ов"),
    "рын": ("ок", "ка", "ку", "ком", "ке", "ки", "ков", "ках"),
    "оцен": ("ка", "ки", "ке", "ку", "кой", "ок", "кам"),
    "социальн": ("ый", "ая", "ое", "ые", "ого", "ой", "ых", "ыми", "ым", "ую", "ом", "о"),
}


@needs_shared
def test_on_real_text_each_form_of_a_word_finds_all_the_others(tmp_path):
    with gzip.open(SHARED / "corpus" / "ru_articles.jsonl.gz", "rt", encoding="utf-8") as file:
        real = [json.loads(line) for line in file][::4]
    records = [article(n, each["title"], abstract=each["abstract"]) for n, each in enumerate(real, 1)]
    texts = [set(words(f"{each['title']} {each['abstract']}".lower().replace("ё", "е"))) for each in real]
    with open_collection(store(tmp_path / "real.sqlite", records)) as collection:
        for root, endings in PARADIGMS.items():
            forms = {root + ending for ending in endings}
            having = {n for n, text in enumerate(texts, 1) if text & forms}
            assert having
            for form in forms:
                found = set(numbers(collection.search(form)))
                assert found >= having, form
                assert len(found) <= 1.2 * len(having) + 1, form
        for record in records[::10]:
            assert next(collection.search(record["title"]))["title"] == record["title"]


def test_an_authors_id_finds_no_namesake(database_address):
    orcid = "0000-0002-1694-233X"
    ids = [["7", None], ["77", "8"], [None, orcid], [None, None]]
    records = [
        article(n, authors=["Ким Анна", f"Ли {'Олег' if n < 4 else 'Иван'}"], author_ids=each)
        for n, each in enumerate(ids, 1)
    ]
    with open_collection(store(database_address, records)) as collection:
        for typed, found in [
            ("7", [1]),
            ("Ким Анна (id 77)", [2]),
            (f"https://orcid.org/{orcid.lower()}", [3]),
            (["8", "Ли Иван"], [2, 4]),
            ("0002", []),
        ]:
            assert numbers(collection.filter(author=typed)) == found
        assert numbers(collection.filter(author="7", query="заметка", limit=5)) == [1]
