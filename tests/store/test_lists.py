"""The user's lists: what `--list` selects, and what the decisions and notes outlast."""

import pytest

from moluch_crawler import open_collection
from moluch_crawler.errors import WrongUsage
from moluch_crawler.record import Provenance
from moluch_crawler.store.articles import Articles
from moluch_crawler.store.claims import identify
from moluch_crawler.store.database import Database
from moluch_crawler.store.items import Items, YieldedItem
from moluch_crawler.store.lists import Lists, Verdict
from moluch_crawler.tools.move import move
from moluch_crawler.utils.files import DataFolder
from tests.support.collections import article, command, numbers, save, store


def key(number):
    return identify(article(number)).key


def test_a_list_gives_its_kept_articles_to_filters_and_commands(database_address, capsys):
    store(database_address, [article(number, "Роща") for number in range(1, 6)])
    with Database(database_address) as database:
        lists = Lists(database)
        for name, number, verdict in (
            ("Берёзы", 1, Verdict.KEPT),
            (" березы", 2, Verdict.KEPT),
            ("Берёзы", 3, Verdict.REJECTED),
            ("Берёзы", 4, Verdict.KEPT),
            ("Берёзы", 4, None),
            ("'; --", 3, Verdict.KEPT),
        ):
            lists.decide(name, key(number), verdict)
        lists.annotate("Берёзы", key(1), "глава\0 2")
        lists.annotate("Берёзы", key(5), "прочесть")
        assert lists.summaries() == [("Берёзы", 2, 1, 2), ("'; --", 1, 0, 0)]
        save(Articles(database), article(1, "Исправленная роща"))
    with open_collection(database_address) as collection:
        assert numbers(collection.filter(list="БЕРЕЗЫ")) == [1, 2]
        assert numbers(collection.filter(list=["Берёзы", "'; --"])) == [1, 2, 3]
        with pytest.raises(WrongUsage, match=r"no list 'Дубы'\. Its lists are: 'Берёзы'"):
            collection.filter(list="Дубы")
    found = command(capsys, "search", "исправлен*", "--list", "Берёзы", MOLUCH_DATABASE=database_address)
    assert found.exits(0).err == "1 article found.\n"


def test_merged_duplicates_keep_the_later_decision_and_both_notes(database_address):
    copy, original = (article(0, authors=["А. Ли"], url=f"http://127.0.0.1/{name}") for name in "ab")
    with Database(database_address, create=True) as database:
        articles, lists = Articles(database), Lists(database)
        save(articles, copy, provenance=Provenance(claimed_url=original["url"]))
        save(articles, original | {"title": "Другое"})
        for record, verdict in ((original, Verdict.REJECTED), (copy, Verdict.KEPT)):
            lists.decide("Обзор", identify(record).key, verdict)
            lists.annotate("Обзор", identify(record).key, record["url"][-1])
        save(articles, original)
        assert articles.count() == 1
        assert list(lists.decisions_in("Обзор").values()) == [("kept", "b\na")]


def test_lists_move_to_postgresql(tmp_path, postgres_url):
    folder = DataFolder.at(tmp_path)
    with Database(store(folder.database, [article(1), article(2)])) as database:
        Lists(database).decide("Обзор", key(2), Verdict.KEPT)
        Lists(database).annotate("Обзор", key(2), "глава 2")
    move(folder, postgres_url)
    with Database(postgres_url) as database:
        lists = Lists(database)
        lists.add("Второй")
        assert lists.decisions_in("Обзор") == {2: ("kept", "глава 2")}
        lists.delete("Обзор")
        assert lists.summaries() == [("Второй", 0, 0, 0)]


def test_a_decision_follows_a_spiders_own_article_that_gains_a_doi(tmp_path):
    old = article(0, url="http://127.0.0.1/paper", source="spider")
    with Database(store(tmp_path / "moluch.sqlite", [])) as database:
        articles, lists = Articles(database), Lists(database)
        lists.decide("Обзор", identify(old).key, Verdict.KEPT)
        for record in (old, old | {"doi": "10.1234/abc"}):
            save(articles, record)
            yielded = YieldedItem(article_key=identify(record).key, item=None)
            Items(database, 1, 1).save(1, [yielded], is_whole=True)
        assert not articles.get(identify(old).key)
        assert lists.summaries() == [("Обзор", 1, 0, 0)]
