import random
from collections import Counter
from math import comb

import pytest

from moluch_crawler.store import statistics
from moluch_crawler.store.statistics import Facet, YearStatus, count_facets
from moluch_crawler.tools.report import Period, Trend, binomial_p_value, find_trends, year_columns
from tests.tools.report.samples import add_articles

on_sqlite = pytest.mark.parametrize("database_address", ["sqlite"], indirect=True)


def test_spellings_are_one_keyword_and_ids_tell_authors_apart(database, monkeypatch):
    monkeypatch.setattr(statistics, "_MAX_COUNTS_IN_MEMORY", 2)
    add_articles(
        database,
        {"keywords": ["Берёза", "берёза", "дуб"], "authors": ["Ким А.", "Ли Б."], "author_ids": ["1", None]},
        {"keywords": ["берёза"], "authors": ["Ким А."], "author_ids": ["1"]},
        {"keywords": ["БЕРЕЗА"], "authors": ["Пак А.", "Ли Б."], "author_ids": ["1", None]},
        {"authors": ["Ким А."], "author_ids": ["2"]},
        {"authors": ["Цой В."], "author_ids": ["1"], "url": "http://127.0.0.2/archive/1/1/"},
    )
    with count_facets(database) as counted:
        assert counted.most_common(Facet.KEYWORD, 5) == [("берёза", 3), ("дуб", 1)]
        assert counted.most_common(Facet.AUTHOR, 3) == [
            ("Ким А. (id 1)", 3),
            ("Ли Б.", 2),
            ("Ким А. (id 2)", 1),
        ]
        assert [counted.distinct(facet) for facet in (Facet.AUTHOR, Facet.SECTION, Facet.SITE)] == [4, 0, 2]


@on_sqlite
def test_an_organisation_is_one_whether_or_not_it_abbreviates_named_after(database):
    names = [
        "МГУ им. М. В. Ломоносова",
        "МГУ имени М. В. Ломоносова",
        "МГУ им.М.В.Ломоносова",
        "МГУ им. Огарёва",
    ]
    add_articles(database, *({"affiliations": [name]} for name in names))
    with count_facets(database) as counted:
        assert [each.articles for each in counted.most_common(Facet.ORGANISATION, 5)] == [3, 1]


def trends_of(database, articles):
    add_articles(database, *articles)
    with count_facets(database) as counted:
        return find_trends(counted, Counter(each["year"] for each in articles if each["keywords"]))


def year_of(year, size, **counts):
    return [{"year": year, "keywords": [word for word in counts if n < counts[word]]} for n in range(size)]


@on_sqlite
def test_trends_go_by_share_of_the_articles_that_have_keywords(database):
    trends = trends_of(
        database,
        year_of(2010, 200)
        + year_of(2015, 100, steady=100, fading=40, new=1, rare=0, lucky=1)
        + year_of(2020, 400, steady=400, fading=50, new=80, rare=5, lucky=12),
    )
    assert (trends.earlier, trends.later) == (Period(2015, 2015, 100), Period(2020, 2020, 400))
    assert (trends.rising, trends.falling) == ([Trend("new", 1, 80)], [Trend("fading", 40, 50)])


@on_sqlite
def test_keywords_drawn_by_lot_show_no_trend(database):
    lot = random.Random(1)
    words = [f"word {n}" for n in range(300)]
    trends = trends_of(
        database, [{"year": 2010 + n % 4, "keywords": lot.sample(words, 12)} for n in range(600)]
    )
    assert (trends.rising, trends.falling) == ([], [])


@pytest.mark.parametrize(("successes", "trials"), [(0, 10), (10, 10), (3, 12), (40, 90), (700, 3000)])
def test_the_p_value_equals_the_one_computed_in_whole_numbers(successes, trials):
    ways = [comb(trials, count) * 3 ** (trials - count) for count in range(trials + 1)]
    exact = 2 * min(sum(ways[: successes + 1]), sum(ways[successes:])) / 4**trials
    assert binomial_p_value(successes, trials, 1 / 4) == pytest.approx(exact, rel=1e-9, abs=0)


@on_sqlite
def test_one_year_has_no_trend(database):
    assert trends_of(database, year_of(2019, 3) + year_of(2020, 20, word=20)) is None


@pytest.mark.parametrize(
    ("years", "ends", "count"),
    [
        ([2018, 2020, None], ("2018", "No year"), 4),
        ([1953, 2021], ("1953–1954", "2020–2021"), 15),
        ([1000, 2200], ("1000–1099", "2200"), 13),
        ([None], ("No year", "No year"), 1),
    ],
)
def test_years_are_evenly_spaced_in_few_columns(years, ends, count):
    columns = year_columns([YearStatus(year, 2, {"doi": 1}) for year in years])
    assert ((columns[0].label, columns[-1].label), len(columns)) == (ends, count)
    assert sum(column.articles for column in columns) == 2 * len(years)
    assert sum(column.filled["doi"] for column in columns) == len(years)
