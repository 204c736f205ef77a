import pytest

from moluch_crawler.record import Provenance
from moluch_crawler.spiders.drift import alarms, never_seen
from moluch_crawler.store.articles import Articles, complete, of_site
from moluch_crawler.store.database import Database
from tests.support.collections import save
from tests.testsite import Journal

TEMPLATE = Journal(issues=1, articles_per_issue=1, quirks=False).records("https://moluch.ru")[0]


@pytest.fixture
def database(database_address):
    with Database(database_address, create=True) as opened:
        yield opened


def store(database, ids, run, disagreements=(), **fields):
    for number in ids:
        record = TEMPLATE | {"url": f"https://moluch.ru/archive/1/{number}/", "year": 2018} | fields
        save(Articles(database), complete(record), run, Provenance(tuple(disagreements)))
    return alarms(database, of_site("moluch.ru"))


def test_a_field_that_stops_raises_the_alarm_until_it_comes_back(database):
    assert not store(database, range(30), run=1)
    assert not store(database, range(30, 35), run=2, abstract=None)
    [alarm] = store(database, range(35, 40), run=3, abstract=None, year=2019)
    assert "`abstract` has stopped coming" in alarm
    assert "/archive/1/39/" in alarm
    assert not store(database, range(30, 40), run=None)


def test_early_years_with_no_abstract_raise_none(database):
    store(database, range(30), run=1)
    assert not store(database, range(30, 90), run=2, abstract=None, keywords=[], year=2010)


def test_a_field_that_often_lacked_raises_none(database):
    store(database, range(10), run=1, abstract=None)
    store(database, range(10, 30), run=1)
    assert not store(database, range(30, 45), run=2, abstract=None)


def test_a_change_within_one_run_takes_more_articles(database):
    store(database, range(30), run=1)
    assert not store(database, range(30, 45), run=1, section=None)
    assert "`section`" in store(database, range(45, 80), run=1, section=None)[0]


def test_a_refresh_that_loses_a_field_everywhere_raises_it(database):
    store(database, range(12), run=1)
    assert "`keywords` is gone from 12" in store(database, range(12), run=2, keywords=[])[0]


def test_a_citation_line_that_keeps_disagreeing_raises_it(database):
    assert not store(database, range(3), run=1, disagreements=["authors"])
    assert (
        "disagrees with the field `authors`"
        in store(database, range(3, 10), run=1, disagreements=["authors"])[0]
    )


def test_a_first_harvest_warns_of_a_field_that_never_comes(database):
    store(database, range(199), run=1, section=None)
    assert not never_seen(database, of_site("moluch.ru"))
    assert not store(database, [199], run=1, section=None)
    [warning] = never_seen(database, of_site("moluch.ru"))
    assert "`section`" in warning
