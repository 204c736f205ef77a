"""`-a match=`: only the articles whose listed words match are fetched, and the rest wait."""

import json

import pytest

from moluch_crawler import open_collection
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.teasers import teasers_of
from moluch_crawler.spiders.journal import JournalSpider
from moluch_crawler.spiders.moluch import MoluchSpider
from moluch_crawler.store.database import Database
from moluch_crawler.store.issues import incomplete_years
from moluch_crawler.store.search.query import Query
from tests.support.runs import run_spider
from tests.support.shared import SHARED, needs_shared


class Declared(JournalSpider):
    name = "declared"
    listings = r"\d{4}/archive/\d+/?$"
    articles = r"\d{4}/archive/\d+/\d+/?$"


def test_a_repeated_match_means_any_and_an_operator_gets_a_warning(work, journal, server):
    first, *_, last = [record["title"] for record in journal.records(server.url)]
    matches = [part for each in (first, "ИИ OR нейросеть", last) for part in ("-a", f"match={each}")]
    result = work.crawl(server, *matches).exits(0)
    assert {record["title"] for record in work.records()} == {first, last}
    assert result.err.count("OR is no operator here") == 1
    assert "match='' has no word" in work.crawl(server, *matches, "-a", "match=").exits(2).err


@pytest.mark.parametrize("command", ["doctor", "compare"])
def test_other_commands_keep_every_match_too(work, server, command):
    arguments = ["-a", f"start_url={server.start_url}", "-a", "match=", "-a", "match=сварка"]
    assert "match='' has no word" in work.run(command, "moluch", *arguments).exits(2).err


@pytest.mark.parametrize(
    ("spider", "database_address"),
    [(MoluchSpider, "postgresql"), (Declared, "sqlite")],
    indirect=["database_address"],
)
def test_the_rest_wait_for_other_words_or_a_wider_run(
    spider, database_address, journal, server, tmp_path, capsys
):
    titles = [record["title"] for record in journal.records("http://127.0.0.1")]
    feed = tmp_path / "feed.jsonl"

    def crawl(**arguments):
        parts = run_spider(
            spider,
            str(tmp_path),
            start_url=f"{server.url}/archive/",
            MOLUCH_DATABASE=database_address,
            FEEDS={str(feed): {"format": "jsonlines", "overwrite": True}},
            **arguments,
        )
        assert parts.problems == []
        assert ("Titles and teasers that match: 1." in capsys.readouterr().err) == bool(arguments)
        with open_collection(database_address) as collection, Database(database_address) as database:
            status = collection.status()
            assert (status.incomplete_issues, status.crawls[0].audit.findings) == ([], [])
            years = {record["year"] for record in journal.records("http://127.0.0.1")}
            assert bool(incomplete_years(database, years)) == bool(arguments)
            return {record["title"] for record in collection}

    assert crawl(match=f"«{titles[0].upper()}»") == {titles[0]}
    assert crawl(match=f"«{titles[-1]}»") == {titles[0], titles[-1]}
    assert [json.loads(line)["title"] for line in feed.read_text("utf-8").splitlines()] == [titles[-1]]
    assert crawl() == set(titles)


@pytest.mark.parametrize(
    "listing",
    [
        "<div><p>Ким</p><h3><a href=1>Первая</a></h3><p>ро<!-- -->ща</p><a href=1>PDF</a></div>"
        "<div><a href=2>Другая</a></div>",
        "<h3><a href=1>Первая</a></h3><p>Ким</p>роща<script>лес</script><h2>Лес</h2><h3><a href=2>Другая</a></h3>",
        "<table><tr><td>Ким<td><a href=1>Первая</a><td>роща<tr><td><a href=2>Другая</a></table><footer>лес</footer>",
        "<div><h3>Роща</h3><i>Ким</i> <a href=1>Читать</a></div><div><h3>Лес</h3><a href=2>Читать</a></div>",
        "<div><h2>Лес</h2><p><a href=1>Первая статья этого раздела</a> Ким<br>роща</div><p><a href=2>Другая</a>",
        "<div><h3><a>Роща</a></h3><div><p>Ким, автор нескольких работ</p><h3><a href=1>Текст</a></h3></div></div>"
        "<div><h3><a>Лес</a></h3><div><a href=2>Текст</a></div></div>",
        "<h2>Лес</h2><h3>Роща</h3><p>Ким</p><p><a href=1>Читать статью полностью</a></p>"
        "<h3>Лес</h3><p><a href=2>Читать статью полностью</a></p>",
        "<a href=1><h3>Роща</h3><p>Ким</p></a><a href=2><h3>Лес</h3></a>",
        pytest.param(f"<p><a href=1>{'Слово ' * 80}роща</a> Ким<p><a href=2>Лес</a>", id="long"),
    ],
)
def test_a_teaser_is_its_own_articles_alone(listing):
    document = Document.of(listing.encode(), "text/html; charset=utf-8", "http://127.0.0.1/")
    teasers = teasers_of((node, node.attrs["href"]) for node in document.tree.css("a[href]"))
    assert [Query("рощами Ким").is_in(teasers["1"]), Query("лес").is_in(teasers["1"])] == [True, False]
    assert not Query("роща").is_in(teasers["2"])


@needs_shared
@pytest.mark.parametrize(
    ("page", "links", "query", "found"),
    [
        ("not-articles/moluch-author", "/archive/", "Борисов алименты", "237/54944/"),
        ("moluch/supervisor", "/archive/", "«одной четверти» «трех и более детей» заработок", "164/45255/"),
        ("harder/not-articles/elibrary_org_list", "item.asp", "Горностаева ироничность", "=32591351"),
        ("harder/not-articles/pos_proceedings", "contribution", "Kronfeld obituary", "187/504"),
        ("harder/not-articles/donntu_library_index", "article", "Netflix переход", "article10.htm"),
    ],
)
def test_on_real_listings_an_entrys_words_find_it_alone(page, links, query, found):
    document = Document.of(
        (SHARED / "pages" / page / "page.html").read_bytes(), "text/html", "http://127.0.0.1/"
    )
    nodes = [(node, node.attrs["href"]) for node in document.tree.css(f"a[href*='{links}']")]
    teasers = teasers_of(nodes)
    [match] = {href for node, href in nodes if Query(query).is_in(node.text(), teasers[href])}
    assert match.endswith(found)


def test_words_match_as_in_a_search():
    assert Query("Ёлкиной рынок в «березовая роща»").is_in("Берёзовые рощи и рынки", "А. Елкина")
    assert not Query("«берёзовая роща»").is_in("Кора берёзовая", "роща")
