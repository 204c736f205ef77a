"""The disk that a run warns of fits what it was asked for."""

import pytest

from moluch_crawler.spiders.moluch import MoluchSpider
from tests.support.runs import run_spider


@pytest.mark.parametrize(
    ("scope", "size"),
    [
        ({}, "7 GB for a whole harvest"),
        ({"years": "1000-2999"}, "7 GB for a whole harvest"),
        ({"years": "2016-2019"}, "2 GB for a run of this size"),
        ({"match": "роща"}, "30 MB for the listings"),
        ({"issues": "2"}, "10 MB"),
        ({"issues": "2", "CLOSESPIDER_ITEMCOUNT": 20}, "1 MB"),
        ({"CLOSESPIDER_PAGECOUNT": 1000}, "50 MB"),
        ({"CLOSESPIDER_TIMEOUT": 100, "DOWNLOAD_DELAY": 0.01}, "500 MB"),
    ],
)
def test_the_estimate_fits_the_scope(capsys, monkeypatch, tmp_path, server, scope, size):
    monkeypatch.setattr("moluch_crawler.extensions.progress.is_private", lambda host: False)
    run_spider(MoluchSpider, tmp_path, start_url=server.start_url, MOLUCH_WARC=1, **scope)
    assert f"WARC files (about {size}" in capsys.readouterr().err
