"""A feed that cannot be written is refused when the extension is built, before any request."""

import sys

import pytest
from scrapy.crawler import Crawler
from scrapy.settings import Settings

from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.extensions.feeds import StoredFeedExporter
from moluch_crawler.spiders.moluch import MoluchSpider

GZIP = "scrapy.extensions.postprocessing.GzipPlugin"


@pytest.fixture
def set_up(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def build(feeds, **given):
        settings = Settings()
        settings.setmodule("moluch_crawler.settings")
        settings.setdict({"FEEDS": feeds, "MOLUCH_DATA_DIR": "data", **given})
        crawler = Crawler(MoluchSpider, settings)
        crawler.spider = MoluchSpider(start_url="http://127.0.0.1:1/archive/")
        return StoredFeedExporter.from_crawler(crawler)

    return build


@pytest.mark.parametrize(
    ("feeds", "settings", "cause"),
    [
        ({"a-%(years)s.csv": {}}, {}, r"no value for %\(years\)s"),
        ({"a.csv": {}}, {"FEED_EXPORT_BATCH_ITEM_COUNT": 5}, "error above"),
        ({"a.csv": {}}, {"FEED_EXPORTERS": {"csv": None}}, "error above"),
        ({"ftp://127.0.0.1/a.csv": {}}, {"FEED_STORAGES": {"ftp": None}}, "error above"),
        ({"ftp://127.0.0.1/a.csv": {}}, {"FEED_TEMPDIR": "nowhere"}, "FEED_TEMPDIR=nowhere"),
        ({"a.doc": {}}, {}, "error above"),
        ({"a.csv": {"item_filter": "nowhere.Filter"}}, {}, "nowhere"),
        ({"a.csv": {"postprocessing": ["nowhere.Plugin"]}}, {}, "nowhere"),
        ({"a.csv": {}}, {"FEED_URI_PARAMS": "nowhere.function"}, "nowhere"),
        ({"stdout:": {"format": "csv", "item_export_kwargs": {"colour": 1}}}, {}, "colour"),
        ({"a.xml": {"postprocessing": [GZIP]}}, {"FEED_EXPORT_ENCODING": "utf9"}, "no encoding 'utf9'"),
        ({"data/moluch.sqlite": {"format": "csv", "overwrite": True}}, {}, "belongs to the collection"),
        ({"a.xml": {"encoding": "latin1", "fields": {"year": "Год"}}}, {}, "field named 'Год'"),
    ],
)
def test_a_wrong_feed_is_named_and_leaves_nothing(set_up, tmp_path, feeds, settings, cause):
    with pytest.raises(WrongUsage, match=cause):
        set_up(feeds, **settings)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("options", [{"format": "xml"}, {"format": "json", "postprocessing": [GZIP]}])
def test_appending_that_would_break_the_file_is_refused(set_up, tmp_path, options):
    (tmp_path / "old").write_bytes(b"old")
    with pytest.raises(WrongUsage, match="Use -O"):
        set_up({"old": options})


def test_only_parquet_needs_its_extra(set_up, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    set_up({"a.csv": {}})
    with pytest.raises(MoluchError, match=r"\[parquet\]"):
        set_up({"a.parquet": {}})
