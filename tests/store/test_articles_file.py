"""articles.jsonl may be the last copy: it is set aside if it holds more than the database, and only then."""

import json

import pytest

from moluch_crawler.store.articles import Articles
from moluch_crawler.store.articles_file import ArticlesFile
from moluch_crawler.store.database import Database
from moluch_crawler.utils.values import json_line
from tests.support.collections import article, store
from tests.support.commands import read_jsonl

EARLY, LATE = "2024-01-01T00:00:00Z", "2025-01-01T00:00:00Z"
ONE, TWO, THREE = (article(number, fetched_at=EARLY) for number in (1, 2, 3))
CORRECTED = ONE | {"title": "Поправка", "fetched_at": LATE}
WEB = ONE | {"source": "web", "url": "http://127.0.0.1/paper"}


def lines(*records):
    return b"".join(map(json_line, records))


@pytest.fixture(params=["crawl", "reparse"])
def spares_after(request, tmp_path):
    def bring_up_to_date(content, stored):
        path = tmp_path / "articles.jsonl"
        path.write_bytes(content)
        with Database(store(tmp_path / "a.sqlite", stored)) as database:
            file = ArticlesFile(path, Articles(database))
            if request.param == "crawl":
                file.open()
                file.close()
            else:
                file.make_current()
        assert read_jsonl(path) == stored
        return sorted(spare.read_bytes().rstrip(b"\n") for spare in tmp_path.glob("articles-*.jsonl"))

    return bring_up_to_date


MORE = {
    "an empty database": (lines(ONE, TWO), []),
    "an older one": (lines(ONE, TWO), [ONE]),
    "another, larger one": (lines(ONE), [TWO, THREE]),
    "another page of a site": (lines(WEB), [WEB | {"url": "http://127.0.0.1/other", "title": "Иное"}]),
    "one from before a correction": (lines(CORRECTED), [ONE]),
    "one without the full text": (lines(ONE | {"text": "Текст", "references": []}), [ONE]),
    "one without a pipeline's field": (lines(ONE | {"shelf": "A"}), [ONE]),
    "no last line break": (lines(ONE, TWO)[:-1], [ONE, THREE]),
    "saved as an array": (json.dumps([ONE], indent=1).encode(), [TWO]),
    "saved in cp1251": (lines(ONE).decode().encode("cp1251"), [TWO]),
}
NO_MORE = {
    "a correction": (lines(ONE, TWO), [CORRECTED, TWO]),
    "a better rule": (lines(ONE), [ONE | {"title": "Поправка"}]),
    "a later fetch of the same": (lines(ONE | {"fetched_at": LATE}), [ONE]),
    "full text added": (lines(ONE), [ONE | {"text": "Текст", "references": []}]),
    "a DOI found": (lines(WEB), [WEB | {"doi": "10.1/a", "title": "Поправка"}]),
    "a copy joined": (lines(WEB), [WEB | {"url": "http://127.0.0.1/original"}]),
    "a lag": (lines(ONE), [ONE, TWO]),
    "a torn line": (lines(ONE, TWO)[:-40], [ONE]),
    "a line torn at once": (b'{"u', []),
    "zeros": (lines(ONE) + bytes(100), [ONE]),
    "doubled lines": (lines(ONE, ONE), [ONE]),
    "saved by Notepad": (b"\xef\xbb\xbf" + lines(ONE, TWO).replace(b"\n", b"\r\n") + b"\r\n", [ONE, TWO]),
}


@pytest.mark.parametrize("case", MORE)
def test_what_the_database_lacks_is_kept(spares_after, capsys, case):
    content, stored = MORE[case]
    assert spares_after(content, stored) == [content.rstrip(b"\n")]
    assert "it is kept as" in capsys.readouterr().err


@pytest.mark.parametrize("case", NO_MORE)
def test_what_it_holds_leaves_no_spare(spares_after, case):
    assert spares_after(*NO_MORE[case]) == []


def test_a_second_spare_does_not_replace_the_first(spares_after):
    spares_after(lines(ONE), [])
    assert spares_after(lines(TWO), []) == [lines(ONE)[:-1], lines(TWO)[:-1]]


def test_a_crawl_and_reparse_that_have_lost_the_database_say_where_the_records_are(work, server):
    work.crawl(server, MOLUCH_WARC=0, MOLUCH_DATABASE=work.path / "forgotten.sqlite").exits(0)
    path = work.data / "articles.jsonl"
    whole = path.read_bytes()

    result = work.crawl(server, CLOSESPIDER_ITEMCOUNT=2, CONCURRENT_REQUESTS=1).exits(0)
    [spare] = work.data.glob("articles-*.jsonl")
    assert f"kept as {spare}" in result.last_line
    assert (spare.read_bytes(), len(work.records())) == (whole, 2)

    spare.replace(path)
    for file in work.data.glob("moluch.sqlite*"):
        file.unlink()
    result = work.run("reparse").exits(0)
    [spare] = work.data.glob("articles-*.jsonl")
    assert f"kept as {spare}" in result.err
    assert (spare.read_bytes(), len(work.records())) == (whole, 2)
