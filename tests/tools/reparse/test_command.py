"""A real crawl's WARC files: another library verifies them, and they rebuild the collection."""

import shutil

import pytest
from warcio.archiveiterator import ArchiveIterator

from moluch_crawler.errors import MoluchError
from moluch_crawler.store.lock import open_for_writing
from moluch_crawler.tools.reparse.command import reparse
from moluch_crawler.utils.files import DataFolder
from tests.support.commands import Workspace
from tests.testsite import BYTE_VARIANTS, Journal, faults, serve
from tests.testsite.messages import Wire


def chunked(request, response):
    halves = (response.body[:100], response.body[100:], b"")
    chunks = [b"%x\r\n%b\r\n" % (len(half), half) for half in halves]
    return Wire(response.status, [response.head("Transfer-Encoding: chunked"), *chunks], "serve")


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    journal = Journal(issues=2, articles_per_issue=4, issue_redirects=True)
    paths = [journal.path(each) for each in journal.article_ids()]
    with Workspace(tmp_path_factory.mktemp("crawled")) as work, serve(journal) as server:
        server.faults.add(faults.gzip_cut_short(), paths[3], times=1)
        server.faults.add(BYTE_VARIANTS["gzip"], paths[:2])
        server.faults.add(chunked, paths[1:3])
        server.faults.add(BYTE_VARIANTS["cp1251-as-utf8"], paths[4])
        work.crawl(server, full_text=1).exits(0)
        work.requests = list(server.requests)
    assert len(work.records()) == len(journal)
    return work


def lines(folder):
    return sorted((folder / "articles.jsonl").read_bytes().splitlines())


def test_warcio_verifies_every_response(crawled):
    (path,) = (crawled.data / "warc").iterdir()
    statuses = []
    with path.open("rb") as file:
        for record in ArchiveIterator(file, check_digests="raise"):
            record.raw_stream.read()
            assert record.digest_checker.passed is True
            if record.rec_type == "response":
                statuses.append(int(record.http_headers.get_statuscode()))
    assert sorted(statuses) == sorted(request.status for request in crawled.requests)
    assert set(statuses) == {200, 308, 404}


def test_the_same_rules_change_nothing(crawled):
    before = lines(crawled.data)
    assert list(reparse(DataFolder.at(crawled.data)).lines()) == [
        "0 new, 0 changed, 8 unchanged, 0 unreadable."
    ]
    assert lines(crawled.data) == before


def test_warc_files_alone_rebuild_the_collection(crawled, work, database_address):
    shutil.copytree(crawled.data / "warc", work.data / "warc")
    result = work.run("reparse", "-s", f"MOLUCH_DATABASE={database_address}", fresh=True).exits(0)
    assert result.out == "8 new, 0 changed, 0 unchanged, 0 unreadable.\n"
    assert lines(work.data) == lines(crawled.data)


def test_damage_is_named_and_fails_the_command(crawled, work):
    (path,) = shutil.copytree(crawled.data / "warc", work.data / "warc").iterdir()
    # The warcinfo record, so that the spider has to be told from the file's name.
    path.write_bytes(bytes(50) + path.read_bytes()[50:])
    result = work.run("reparse", "--full-text").exits(1)
    assert f"{path.name}, bytes 0 to" in result.out
    assert "damage in 1 WARC file" in result.last_line
    assert lines(work.data) == lines(crawled.data)


def test_it_is_refused_during_a_crawl(crawled):
    folder = DataFolder.at(crawled.data)
    with open_for_writing(folder), pytest.raises(MoluchError, match="already running"):
        reparse(folder)


def test_with_no_files_it_says_what_writes_them_and_makes_nothing(tmp_path):
    with pytest.raises(MoluchError, match="A crawl writes them"):
        reparse(DataFolder.at(tmp_path / "data"))
    assert not (tmp_path / "data").exists()
