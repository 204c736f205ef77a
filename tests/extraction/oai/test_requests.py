from urllib.parse import parse_qsl, urlsplit

import pytest

from moluch_crawler.extraction.oai import requests
from tests.support.oai import DAYS, SECONDS


@pytest.mark.parametrize("token", ["cursor%3D50%26from%3D00%253A00", "a+b c/d==&e#f", "том|1"])
def test_a_token_arrives_as_it_was_given(token):
    url = requests.resume("http://h/oai?verb=ListRecords&metadataPrefix=oai_dc&set=a", "ListRecords", token)
    assert parse_qsl(urlsplit(url).query) == [("verb", "ListRecords"), ("resumptionToken", token)]


def test_an_endpoint_keeps_its_own_query():
    endpoint = "http://h/index.php?journal=les&page=oai&path[]=a%20b&Verb=Identify#top"
    assert requests.list_records(endpoint, "a:b") == (
        "http://h/index.php?journal=les&page=oai&path[]=a%20b&verb=ListRecords&metadataPrefix=oai_dc&set=a%3Ab"
    )
    assert requests.identify("http://h/oai?") == "http://h/oai?verb=Identify"


@pytest.mark.parametrize(
    ("response_date", "granularity", "since"),
    [
        ("2024-03-01T12:00:00Z", SECONDS, "2024-02-28T12:00:00Z"),
        ("2024-03-01T01:00:00.5+03:00", SECONDS, "2024-02-27T22:00:00Z"),
        ("2024-03-01T12:00:00Z", DAYS, "2024-02-28"),
        ("2024-03-01", None, "2024-02-28"),
        ("yesterday", SECONDS, None),
        ("0001-01-01T00:00:00Z", SECONDS, None),
        (None, DAYS, None),
    ],
)
def test_an_update_asks_with_a_margin(response_date, granularity, since):
    assert requests.with_margin(response_date, granularity) == since
