import errno
import gzip
import time
from io import FileIO

import pytest
from warcio import ArchiveIterator

from moluch_crawler.errors import MoluchError
from moluch_crawler.store.warc import writer
from moluch_crawler.store.warc.reader import RunInfo, warc_files
from moluch_crawler.store.warc.writer import Exchange, WarcWriter

URL, TIME = "http://journal.test/a", "2026-01-02T03:04:05Z"


def written(folder, *exchanges):
    with WarcWriter(folder, RunInfo(spider="web", full_text=False)) as warc:
        for exchange in exchanges:
            warc.write(exchange)
    (path,) = folder.iterdir()
    return path


def checked_fields(path):
    fields = []
    with path.open("rb") as file:
        for record in ArchiveIterator(file, check_digests="raise"):
            record.raw_stream.read()
            fields.append(dict(record.rec_headers.headers))
    return fields


def test_headers_and_body_are_kept_byte_for_byte(tmp_path):
    name, body = 'inline; filename="статья №1"'.encode("cp1251"), bytes(range(256)) + b"\r\n\r\n"
    headers = [(b"Content-Disposition", name), (b"X-Twice", "да".encode()), (b"X-Twice", b"\x85\xa0")]
    path = written(tmp_path, Exchange(URL, TIME, 200, headers, body))
    head = b"HTTP/1.1 200 OK\r\n" + b"".join(b"%s: %s\r\n" % pair for pair in headers)
    assert gzip.decompress(path.read_bytes()).endswith(b"\r\n\r\n" + head + b"\r\n" + body + b"\r\n\r\n")
    assert checked_fields(path)[1]["WARC-Date"] == TIME


def test_a_304_is_a_revisit(tmp_path):
    path = written(tmp_path, Exchange(URL, TIME, 304, [(b"ETag", b'"1"')], b""))
    fields = checked_fields(path)[1]
    assert fields["WARC-Type"] == "revisit"
    assert fields["WARC-Profile"] == "http://netpreserve.org/warc/1.1/revisit/server-not-modified"
    # pywb would replay any HTTP headers, and would take the digest of an empty body for an empty page.
    assert fields["Content-Length"] == "0"
    assert "WARC-Payload-Digest" not in fields


def test_a_record_that_the_disk_takes_half_of_leaves_nothing(tmp_path, monkeypatch):
    class Disk(FileIO):
        is_full = False

        def write(self, data):
            if self.is_full:
                super().write(data[: len(data) // 2])
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data)

    monkeypatch.setattr(writer, "FileIO", Disk)
    with WarcWriter(tmp_path, RunInfo(spider="web", full_text=False)) as warc:
        warc.write(Exchange(f"{URL}1", TIME, 200, [], b"one"))
        Disk.is_full = True
        with pytest.raises(MoluchError):
            warc.write(Exchange(f"{URL}2", TIME, 200, [], b"two"))
        Disk.is_full = False
        warc.write(Exchange(f"{URL}3", TIME, 200, [], b"three"))
    (path,) = tmp_path.iterdir()
    assert [fields.get("WARC-Target-URI") for fields in checked_fields(path)] == [None, f"{URL}1", f"{URL}3"]


def test_runs_of_one_second_are_read_in_their_order(tmp_path):
    spiders = [f"spider-{number}" for number in range(9, 0, -1)]
    for spider in spiders:
        with WarcWriter(tmp_path, RunInfo(spider)) as warc:
            warc.write(Exchange("http://a.test/", "2020-01-01T00:00:00Z", 200, [], b"page"))
        time.sleep(0.02)
    files = warc_files(tmp_path)
    assert [file.info.spider for file in files] == spiders
    assert [RunInfo.of_fields({}, file.path.name).spider for file in files] == spiders
