"""The one set of filters, on both databases."""

import json
import time
from datetime import UTC, date, datetime

import docx
import openpyxl
import pytest
from sqlalchemy import text

from moluch_crawler import open_collection
from moluch_crawler.errors import WrongUsage
from moluch_crawler.record import ALL_FIELDS, Provenance
from moluch_crawler.store import migrations
from moluch_crawler.store.articles import Articles
from moluch_crawler.store.crawls import FULL_TEXT, find_or_add_crawl, save_state
from moluch_crawler.store.database import Database
from moluch_crawler.store.search.tokens import keyword_key
from moluch_crawler.store.tables import pages
from tests.support.collections import article, command, numbers, save, store

LONG = " ".join(f"слово{n}" for n in range(2_999)) + " тихая заводь " + "и " * 20_000 + "последний лист"
ARTICLES = [
    article(1, "Почвы", abstract="Рядом роща", year=2016, section="Физика", authors=["Ёлкина Анна"]),
    article(
        2, "Сосны", keywords=["Нейронные сети"], year=2017, section="Химия", journal="Лес", type="thesis"
    ),
    article(
        3, "Роща", keywords=["нейронная сеть Хопфилда"], year=2018, journal="Лес и степь", type="article"
    ),
    article(4, "Дубы и сосны", authors=["Дубов Олег"], keywords_en=["Neural networks"], doi="10.1234/Ab(1)"),
    article(5, "Реки", text=LONG, references=[], type=["Обзор", 7], year=2018),
    article(6, "Озёра", text="Вокруг берёзовые рощи.", references=[], year=2019),
    article(
        7, "Степь", url="https://www.example.org/%D1%8F/7/", source="web", pdf_url="https://example.org/7.pdf"
    ),
]


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def address(request, tmp_path_factory):
    if request.param == "sqlite":
        return store(tmp_path_factory.mktemp("filters") / "collection.sqlite", ARTICLES)
    return store(request.getfixturevalue("postgres").new_database(), ARTICLES)


CASES = [
    ({"query": "роща", "or_": ["сосна", "", "реки дубы"]}, [1, 2, 3, 4]),
    ({"or_": "сосна", "not_": ["дуб", "!"]}, [2]),
    ({"not_": ["роща", "сосны"]}, [5, 6, 7]),
    ({"query": "роща OR сосна"}, []),
    ({"years": ["2016", "2018-2019"]}, [1, 3, 5, 6]),
    ({"section": ["физика", "химия"]}, [1, 2]),
    ({"author": ["Ёлкина", "Дубов"]}, [1, 4]),
    ({"author": ["Ёлкина А.", "Дубов И.", ""]}, [1]),
    ({"author": []}, []),
    ({"journal": "лес"}, [2]),
    ({"journal": ["степи", "Лес"]}, [2, 3]),
    ({"type": ["Thesis", "обзор"]}, [2, 5]),
    ({"keyword": "нейронная сеть"}, [2]),
    ({"keyword": ["neural network", "сеть"]}, [4]),
    ({"since": date(2001, 1, 1), "limit": 2}, [1, 2]),
    ({"since": "01.01.2999"}, []),
    ({"query": "роща", "limit": 1}, [3]),
    ({"query": "роща", "limit": 5}, [3, 1]),
    ({"query": "роща", "limit": 0}, [1, 3]),
    ({"query": "роща", "or_": "сосны", "years": "2016-2017", "limit": 5}, [2, 1]),
    ({"query": "роща", "in_text": True, "limit": 5}, [3, 1, 6]),
    ({"query": "озеро берёзовая", "in_text": True}, [6]),
    ({"query": "«тихой заводи» «последний лист» слово1", "in_text": True}, [5]),
    ({"query": "«заводь тихая»", "in_text": True}, []),
    ({"not_": "роща", "in_text": True, "years": "2016-2019"}, [2, 5]),
    ({"urls": ["https://127.0.0.1/archive/9/2?utm_source=x#top", "doi:10.1234/aB(1)."]}, [2, 4]),
    ({"urls": "example.org/я/7"}, [7]),
    ({"urls": "http://www.example.org/7.pdf"}, [7]),
    ({"urls": "https://doi.org/10.1234%2FAb%281%29"}, [4]),
]


def test_what_filters_leave(address):
    with open_collection(address) as collection:
        for filters, found in CASES:
            chosen = collection.filter(**filters)
            assert (numbers(chosen), len(chosen)) == (found, len(found)), filters
        assert numbers(collection.filter(query="роща", limit=1).filter(years=2016)) == []
        assert numbers(collection.filter(in_text=True).search("роща", limit=3)) == [3, 1, 6]


@pytest.mark.parametrize(
    ("filters", "advice"),
    [
        ({"since": "03/04/2025"}, "2025-03-31"),
        ({"limit": -1}, "below zero"),
        ({"urls": "absent.txt"}, "Check its path"),
        ({"urls": "absent.xlsx"}, "Check its path"),
        ({"or_": map(str, range(201))}, "at most 200"),
        ({"in_text": True}, "full_text=1"),
    ],
)
def test_a_wrong_filter_gets_advice(tmp_path, filters, advice):
    with open_collection(store(tmp_path / "c.sqlite", ARTICLES[:1])) as collection:
        with pytest.raises(WrongUsage, match=advice):
            collection.filter(**filters)
        with pytest.raises(TypeError, match="'autor'"):
            collection.filter(autor="Дубов")


def test_a_correction_changes_type_and_text_and_makes_no_article_new(database_address):
    store(database_address, [article(1, text="кедр", references=[], type="thesis"), article(2)])
    time.sleep(0.002)
    between = datetime.now(UTC)
    with Database(database_address) as database:
        articles = Articles(database)
        save(
            articles,
            article(1, text="пихта", references=[], type="заметка"),
            1,
            Provenance(own_fields=("type",)),
        )
        save(articles, article(3, fetched_at="2020-01-01T00:00:00Z"), 1)
        save(articles, article(4, fetched_at="2020-01-01T00:00:00Z"))  # As reparse does, with no run.
    with open_collection(database_address) as collection:
        assert numbers(collection.filter(since=between)) == [3]
        assert [numbers(collection.filter(type=name)) for name in ("thesis", "заметка")] == [[], [1]]
        assert [numbers(collection.filter(query=word, in_text=True)) for word in ("кедр", "пихта")] == [
            [],
            [1],
        ]


def test_an_article_without_the_full_text_has_its_fields_in_the_order_of_the_others(tmp_path):
    address = store(tmp_path / "c.sqlite", [article(1, text="кедр", references=[]), article(2)])
    with Database(address) as database:
        save_state(database, FULL_TEXT, True)
    with open_collection(address) as collection:
        for records in (collection, collection.search("заметка"), collection.filter(limit=2)):
            assert list(map(tuple, records)) == [ALL_FIELDS] * 2


def test_an_older_collection_learns_first_dates_own_types_and_its_texts(
    database_address, capsys, monkeypatch
):
    monkeypatch.setattr(migrations, "_MIN_ARTICLES_FOR_NOTICE", 3)
    store(database_address, [article(1, text="кедр", references=[]), article(2), article(3)])
    with Database(database_address) as database:
        of_sqlite = []
        if database.dialect == "sqlite":
            triggers = database.rows(text("SELECT name FROM sqlite_master WHERE name LIKE 'tallies_after%'"))
            of_sqlite = ["DROP TABLE article_search_text", *(f"DROP TRIGGER {name}" for (name,) in triggers)]
        for statement in (
            "DROP INDEX pages_of_journal",
            *(
                f"ALTER TABLE pages DROP COLUMN {name}"
                for name in ("teaser", "journal_id", "alias_of", "cause", "warc_record", "gaps")
            ),
            "CREATE INDEX pages_of_journal ON pages (issue)",
            "ALTER TABLE listings RENAME COLUMN hints TO signs",
            "ALTER TABLE listings DROP COLUMN entries",
            "ALTER TABLE articles DROP COLUMN sequence",
            "ALTER TABLE articles DROP COLUMN edited_fields",
            "DROP TABLE dropped_articles",
            "DROP TABLE decisions",
            "DROP TABLE lists",
            "DROP TABLE labels",
            "DROP TABLE oai_additions",
            "DROP TABLE saved_pages",
            "DROP TABLE listed_articles",
            "DROP TABLE tallies",
            "DROP TABLE article_search_parts",
            *of_sqlite,
            "UPDATE alembic_version SET version_num = 'r0006_journals'",
            "INSERT INTO runs (id, crawl_id, mode, arguments, started_at, ended_at, alive_until, fetched, stored) "
            "VALUES (1, 1, 'starts', '{}', '2020-01-01T00:00:00Z', '2020-01-02T00:00:00Z', 0, 0, 0)",
            "UPDATE articles SET run_id = 1 WHERE id = 1",
            """UPDATE articles SET fetched_at = '2020-01-01T00:00:00Z', extra = '{"type": "своё"}' WHERE id = 2""",
        ):
            database.change(text(statement))
    with open_collection(database_address) as collection:
        assert "Bringing 3 articles to this release's format" in capsys.readouterr().err
        assert numbers(collection.filter(since="2021-01-01")) == [3]
        assert numbers(collection.filter(type="свое")) == [2]
        assert numbers(collection.filter(query="кедры", in_text=True)) == [1]


def test_an_address_that_redirected_names_its_article(database_address):
    store(database_address, [article(1), article(2)])
    with Database(database_address) as database:
        crawl = find_or_add_crawl(database, "web", [], [], {"name": "web", "sites": []})
        page = {"crawl_id": crawl.id, "url": "", "site": "", "kind": "page", "via": "link", "listed": False}
        page |= {"rank": 0, "depth": 0, "strikes": 0, "found_at": 0}
        for own in (
            {"key": "example.org/old", "state": "alias", "alias_of": "example.org/new"},
            {"key": "example.org/new", "state": "done", "article_key": "127.0.0.1/2"},
        ):
            database.change(pages.insert().values(page | own))
    with open_collection(database_address) as collection:
        assert numbers(collection.filter(urls="http://www.example.org/old/")) == [2]


def test_the_commands_take_them_and_exported_files_read_back(tmp_path, capsys):
    store(tmp_path / "moluch.sqlite", ARTICLES)

    def run(*arguments):
        return command(capsys, *arguments, MOLUCH_DATA_DIR=str(tmp_path))

    def found(*arguments):
        return numbers(map(json.loads, run(*arguments).out.splitlines()))

    assert {*found("search", "роща", "--or", "сосны", "--not", "дуб", "--not", "почва", "--json")} == {2, 3}
    assert found("search", "--year", "2016", "--years", "2019", "--json") == [1, 6]
    assert found("export", "-", "--query", "роща", "--limit", "2") == [3, 1]
    assert "Text: Вокруг **берёзовые** рощи." in run("search", "берёзовая", "--in-text").out
    assert {*found("search", "--query", "почва", "--query", "реки", "--json")} == {1, 5}
    for ending in ("csv", "xlsx", "docx", "ris", "bib", "xml", "jsonl", "csl.json"):
        run("export", file := tmp_path / f"few.{ending}", "--query", "сосны", "--or", "реки")
        result = run("export", "-", "--urls", file)
        assert numbers(map(json.loads, result.out.splitlines())) == [2, 4, 5], ending
        assert "Not in the collection" not in result.err

    listed = tmp_path / "list.txt"
    lines = [
        "Список",
        "1. Роща (http://127.0.0.1/archive/7/3).",
        "10.9999/none",
        "моя заметка",
        "# 10.1234/Ab(1)",
    ]
    listed.write_bytes("\r\n".join(lines).encode("cp1251"))
    result = run("export", "-", "--urls", listed)
    assert numbers(map(json.loads, result.out.splitlines())) == [3]
    assert "2 of 3:\n  10.9999/none\n  line 4, which has no URL or DOI: моя заметка" in result.err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["search", "--type", "статья"], "no type 'статья'. Its types: 7; article; thesis; Обзор."),
        (
            ["search", "--section", "химия", "--section", "право"],
            "no section 'право'. Its sections: Физика; Химия.",
        ),
        (
            ["export", "-", "--journal", "Поле"],
            "Warning: The collection has no journal 'Поле'. Its journals: Лес;",
        ),
        (["search", "ро*"], "A star needs at least 3 letters before it, so ро* finds only the word 'ро'."),
        (["search", "роща OR сосна"], "--or QUERY and --not QUERY combine"),
        (["report", "--years", "1999"], "No article matches --years '1999'"),
        (["export", "~draft.xlsx", "--format", "scopus"], "a program that opens .xlsx will refuse it"),
    ],
)
def test_a_likely_mistake_is_pointed_out(tmp_path, capsys, monkeypatch, arguments, said):
    store(tmp_path / "moluch.sqlite", ARTICLES)
    monkeypatch.chdir(tmp_path)
    assert said in command(capsys, *arguments, MOLUCH_DATA_DIR=str(tmp_path)).exits(0).err


@pytest.mark.parametrize(("open_sheet", "found"), [(0, [1, 2]), (1, [1, 2]), (2, [2])])
def test_of_a_workbook_the_open_sheet_is_read_or_else_the_first_with_addresses(tmp_path, open_sheet, found):
    book = openpyxl.Workbook()
    book.active.append(["Заметки"])
    for chosen in (ARTICLES[:2], ARTICLES[1:2]):
        book.create_sheet().append([each["url"] for each in chosen])
    book.active = open_sheet
    book.save(file := tmp_path / "chosen.xlsx")
    with open_collection(store(tmp_path / "c.sqlite", ARTICLES[:3])) as collection:
        assert numbers(collection.filter(urls=file)) == found


def test_gost_in_a_word_file_is_a_word_file(tmp_path, capsys):
    store(tmp_path / "moluch.sqlite", ARTICLES[:1])
    command(capsys, "export", file := tmp_path / "a.docx", "--format=gost", MOLUCH_DATA_DIR=str(tmp_path))
    assert "Почвы" in docx.Document(file).paragraphs[1].text


@pytest.mark.parametrize("width", [60, 70, 80])
def test_help_fits_the_terminal_and_lists_the_filters_before_scrapys_options(capsys, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    lines = command(capsys, "export", "--help").out.splitlines()
    headings = [line for line in lines if line.endswith(":") and not line.startswith(" ")]
    assert headings == ["Options:", "Filters:", "Settings and debugging:"]
    assert max(map(len, lines)) <= width


def test_keywords_are_one_in_all_their_forms_and_no_further():
    groups = [
        ["нейронная сеть", "Нейронные сети", "нейронных сетей"],
        ["ребёнок", "Дети"],
        ["сталь", "стали"],
        ["управляемая система", "управляемые системы"],
        ["управляющая система"],
        ["статья", "статьи"],
        ["стать"],
        ["case study", "Case studies"],
        ["university"],
        ["universe"],
        ["C"],
        ["C++"],
        ["интернет-ресурс", "Интернет ресурсы"],
    ]
    keys = [set(map(keyword_key, group)) for group in groups]
    assert [len(each) for each in keys] == [1] * len(groups), keys
    assert len(set().union(*keys)) == len(groups)
