import gzip
import subprocess
import sys
import zipfile

import psutil
import pytest

from moluch_crawler.tools.reparse import archives, readers
from moluch_crawler.tools.reparse.command import reparse
from moluch_crawler.utils.files import DataFolder
from tests.support.commands import comparable, wait_until
from tests.support.shared import ROOT
from tests.tools.reparse.archives import SITE, Archive, answer

# What Scrapyd does with an egg, with spans so small that a few pages need a pool.
FROM_A_ZIP = """
import sys, time
sys.path.insert(0, sys.argv[1])
from moluch_crawler.utils.files import DataFolder
from moluch_crawler.store.warc.reader import warc_files
from moluch_crawler.tools.reparse import archives, readers
archives.SPAN_BYTES, readers.BYTES_FOR_A_WORKER, readers.cores = 500, 1, lambda: 2
files = warc_files(DataFolder.at(sys.argv[2]).warc_folder)
batches = archives.read_all(files, readers.Readers(files), archives.KnownSites({}), archives.ExtractionOptions(), 0)
first = next(batch for batch in batches if batch.results)
print(".egg" in archives.__file__, first.results[0].key, flush=True)
time.sleep(120)
"""


@pytest.fixture
def archive(tmp_path):
    return Archive(DataFolder.at(tmp_path / "data"))


def test_workers_give_what_one_process_would(archive, monkeypatch, capsys):
    first, damaged, *rest = archive.ids
    # A download that is itself a WARC file, and lies in ours as it is, as deflate may leave packed data.
    inner = archive.write(archive.page(damaged, 9))
    download = answer(f"{SITE}/file", 1, bytes(2_000) + inner.read_bytes())
    file = archive.write(download, archive.page(first, 1))
    records = gzip.decompress(file.read_bytes()).split(b"WARC/1.1\r\n")[1:]
    file.write_bytes(b"".join(gzip.compress(b"WARC/1.1\r\n" + record, 0) for record in records))
    assert inner.read_bytes() in file.read_bytes()
    inner.unlink()
    start = file.stat().st_size
    tail = archive.write(*(archive.page(each, 1) for each in rest))
    file.write_bytes(file.read_bytes() + bytes(5_000) + tail.read_bytes() + b"\x1f\x8b\x08\x00")
    tail.unlink()
    monkeypatch.setattr(archives, "SPAN_BYTES", 1_000)
    monkeypatch.setattr(readers, "BYTES_FOR_A_WORKER", 1)
    monkeypatch.setattr(readers, "cores", lambda: 2)

    summary = reparse(archive.folder)

    assert comparable(archive.lines()) == [archive.journal.record(each, SITE) for each in (first, *rest)]
    assert [(place.start, place.end) for place in summary.damage] == [(start, start + 5_000)]
    assert "alone" not in capsys.readouterr().err


def test_where_no_worker_can_start_one_process_does_it_all(archive, monkeypatch, capsys):
    def no_semaphores(*arguments):
        raise NotImplementedError

    archive.write(*(archive.page(each, 1) for each in archive.ids))
    monkeypatch.setattr(readers, "BYTES_FOR_A_WORKER", 1)
    monkeypatch.setattr(readers, "cores", lambda: 2)
    monkeypatch.setattr(readers, "start_pool", no_semaphores)
    assert reparse(archive.folder).new == len(archive.ids)
    assert "alone" in capsys.readouterr().err


def test_workers_start_from_a_zip_and_die_with_their_parent(archive, tmp_path):
    archive.write(*(archive.page(each, 1) for each in archive.ids))
    egg = tmp_path / "project.egg"
    with zipfile.ZipFile(egg, "w") as zipped:
        for path in (ROOT / "moluch_crawler").rglob("*.[pj][ys]*"):
            if path.suffix != ".pyc":
                zipped.write(path, path.relative_to(ROOT))
    command = [sys.executable, "-c", FROM_A_ZIP, egg, archive.folder.path]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, encoding="utf-8") as parent:
        try:
            assert parent.stdout.readline().split() == ["True", f"127.0.0.1/{archive.ids[0]}"]
            children = psutil.Process(parent.pid).children()
            assert len(children) >= 2
        finally:
            parent.kill()
    wait_until(lambda: not any(map(is_alive, children)), timeout=30)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
