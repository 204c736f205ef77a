"""Which entries are one record, and which are two."""

import pytest

from moluch_crawler.record import NO_PROVENANCE
from moluch_crawler.store.articles import Articles, Saved, complete
from moluch_crawler.store.database import Database
from moluch_crawler.tools.reparse.archives import schema_error
from tests.extraction.oai.written import extraction

URL, DOI = "https://les.example/article/view/7", "10.5555/les.7"
AT, UNDER, BY = ("identifier", URL), ("identifier", DOI), ("creator", "Иванов, И. И.")


@pytest.fixture
def articles(tmp_path):
    with Database(str(tmp_path / "a.sqlite"), create=True) as database:
        yield Articles(database)


def entry(number, title, *values, repository="les"):
    found = extraction(
        ("title", title),
        *values,
        identifier=f"oai:localhost:{number}",
        endpoint=f"https://{repository}.example/oai",
    )
    return complete(found.record), found.provenance


def page(title, url=URL, **fields):
    return complete(
        {"url": url, "title": title, "authors": ["Иванов И. И."], "source": "web"} | fields
    ), NO_PROVENANCE


def saved(articles, *given):
    return [
        articles.save(record, articles.identify(record, provenance), provenance=provenance)
        for record, provenance in given
    ]


@pytest.mark.parametrize("shared", [[AT], [UNDER], [AT, UNDER], []])
def test_entries_that_share_an_address_or_a_doi_stay_apart_and_each_takes_its_corrections(articles, shared):
    entries = [
        entry(1, "От редактора", BY, ("date", "2020"), *shared),
        entry(2, "Сосна", BY, *shared),
        *(entry(year, "От редактора", BY, ("date", str(year)), *shared) for year in (2021, 2022, 2023)),
    ]
    assert saved(articles, *entries) == [Saved.NEW] * 5
    assert saved(articles, *reversed(entries)) == [Saved.SAME] * 5
    assert saved(articles, entry(2022, "Ель", *shared), entry(1, "Дуб", *shared)) == [Saved.REPLACED] * 2
    assert {(each["title"], each["year"]) for each in articles.records()} == {
        *(("Дуб", None), ("Сосна", None), ("Ель", None), ("От редактора", 2021), ("От редактора", 2023))
    }


def test_two_repositories_may_use_one_identifier(articles):
    entries = [entry(1, "Сосна"), entry(1, "Ель", repository="el"), entry(1, "Сосна", BY, repository="bor")]
    assert saved(articles, *entries, *entries) == [Saved.NEW] * 3 + [Saved.SAME] * 3


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(
    "pair",
    [
        (page("Pine"), entry(7, "Сосна", AT)),
        (page("Сосна", "http://www.les.example/article/view/7"), entry(7, "Сосна", AT, UNDER)),
        (page("Сосна", doi=DOI), entry(7, "Сосна", AT)),
        (page("Сосна", doi=DOI.upper()), entry(7, "СОСНА", BY, UNDER)),
        (entry(7, "Сосна", AT), entry(7, "Сосна и ель", AT, repository="all")),
        (entry(7, "Сосна", AT, BY), entry("renamed", "Сосна", AT, BY)),
        (entry(7, "Сосна", AT, UNDER), entry(9, "Сосна", UNDER, repository="aggregator")),
        (entry(7, "Сосна", AT, BY, ("identifier", f"{DOI}0")), entry("reissued", "Сосна", AT, BY, UNDER)),
    ],
    ids=range(8),
)
def test_one_article_through_two_doors_is_one_record(articles, pair, first):
    saved(articles, pair[first], pair[1 - first], pair[first])
    assert articles.count() == 1


def test_an_entry_that_gains_an_address_is_corrected(articles):
    saved(articles, entry(7, "Сосна"), entry(7, "Сосна", AT, UNDER), page("Сосна"))
    assert [each["url"] for each in articles.records()] == [URL]


def test_an_entry_stays_known_after_its_page_was_read(articles):
    saved(articles, entry(7, "Сосна", AT), page("Сосна"), entry(8, "Ель", AT), entry(7, "Сосны", AT))
    assert {each["title"] for each in articles.records()} == {"Сосны", "Ель"}


def test_an_identifier_that_was_given_to_another_work_erases_nothing(articles):
    assert (
        saved(articles, entry(7, "Сосна", AT), entry(7, "Ель", ("identifier", f"{URL}0"))) == [Saved.NEW] * 2
    )


@pytest.mark.parametrize("lack", [{"authors": []}, {"url": "oai:localhost:1"}])
def test_only_a_repositorys_entry_may_lack_an_author_or_an_address(lack):
    record = page("Сосна")[0] | lack
    assert schema_error(record | {"source": "oai"}) is None
    assert schema_error(record)
