"""Scrapy's HTTP cache and AutoThrottle, beside our pauses, probes and archive."""

import gzip
from datetime import UTC, datetime

import pytest
from scrapy.extensions import httpcache

from moluch_crawler.spiders.moluch import MoluchSpider
from tests.spiders.web.crawling import crawl
from tests.testsite import Journal, faults


@pytest.fixture
def journal():
    return Journal(issues=1, articles_per_issue=4)


@pytest.fixture
def cache(tmp_path):
    return {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": str(tmp_path / "cache")}


def archived(folder):
    return b"".join(gzip.decompress(path.read_bytes()) for path in folder.glob("data/warc/*"))


@pytest.mark.parametrize("jitter", [0, 0.5])
def test_autothrottle_sends_nothing_during_a_pause(tmp_path, server, jitter):
    server.faults.add(faults.status(429, retry_after=2), on="articles", limit=1)
    throttle = {
        "AUTOTHROTTLE_START_DELAY": 0.3,
        "AUTOTHROTTLE_MAX_DELAY": 0.3,
        "AUTOTHROTTLE_TARGET_CONCURRENCY": 1e-4,
    }
    crawled = crawl(
        tmp_path,
        server.start_url,
        MoluchSpider,
        AUTOTHROTTLE_ENABLED=True,
        DOWNLOAD_DELAY_JITTER=jitter,
        CONCURRENT_REQUESTS_PER_DOMAIN=4,
        CLOSESPIDER_ITEMCOUNT=1,
        RETRY_TIMES=1,
        **throttle,
    )
    refused, following, *_ = server.article_requests
    assert (refused.status, bool(crawled.records)) == (429, True)
    assert following.time - refused.time >= 2


def test_a_cached_answer_keeps_its_time_and_is_not_archived(tmp_path, server, cache, monkeypatch):
    monkeypatch.setattr(httpcache, "time", datetime(2020, 2, 3, tzinfo=UTC).timestamp)
    crawl(tmp_path / "first", server.start_url, MoluchSpider, MOLUCH_WARC=1, **cache)
    asked = len(server.requests)
    again = crawl(tmp_path / "second", server.start_url, MoluchSpider, MOLUCH_WARC=1, **cache)
    assert len(server.requests) == asked
    assert [record["fetched_at"] for record in again.records] == ["2020-02-03T00:00:00Z"] * 4
    assert archived(tmp_path / "first").count(b"WARC-Type: response") == asked
    assert archived(tmp_path / "second") == b""


@pytest.mark.parametrize("fault", [faults.status(503), faults.cut_short("close")])
def test_a_retry_is_not_answered_from_the_cache(tmp_path, server, cache, fault):
    server.faults.add(fault, on="articles", limit=1)
    assert len(crawl(tmp_path, server.start_url, MoluchSpider, RETRY_TIMES=1, **cache).records) == 4


def test_the_outage_probe_is_not_answered_from_the_cache(tmp_path, server, cache, capsys):
    def go_down(request, response):
        # Twisted itself tries a kept connection twice, so these drop the next page and the first probe.
        server.faults.add(faults.drop_connection(), on="everything", limit=3)
        return response

    server.faults.add(go_down, on="articles", limit=1)
    crawled = crawl(tmp_path, server.start_url, MoluchSpider, CONCURRENT_REQUESTS=1, **cache)
    assert (len(crawled.records), crawled.problems) == (4, [])
    assert "answers again" in capsys.readouterr().err
