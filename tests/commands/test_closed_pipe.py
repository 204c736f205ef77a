"""A reader that leaves early, as `| head` does, changes no verb's exit status, and costs it no file."""

import os
import subprocess
import sys

import pytest

from moluch_crawler.files.folder import DataFolder
from moluch_crawler.replica import Journal, serve
from tests.reparse.archives import Archive
from tests.support.collections import article, store
from tests.support.commands import Result
from tests.support.shared import ROOT

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows has no EPIPE")


def unread(work, *arguments):
    settings = ["-s", f"MOLUCH_DATA_DIR={work.data}", "-s", "DOWNLOAD_DELAY=0"]
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    with os.fdopen(writing_end, "wb") as pipe:
        command = [sys.executable, "-m", "moluch_crawler", *arguments, *settings]
        ended = subprocess.run(command, cwd=ROOT, stdout=pipe, stderr=subprocess.PIPE, encoding="utf-8")
    return Result(ended.returncode, "", ended.stderr)


def test_the_doctor_still_fails_a_site_that_hides_articles(work):
    with serve(Journal(issues=1, articles_per_issue=10, hiding="button")) as server:
        result = unread(work, "doctor", "-a", f"start_url={server.start_url}", "-o", work.path / "a.zip")
    assert "would miss articles" in result.exits(1).last_line


def test_reparse_still_tells_of_damage(work):
    archive = Archive(DataFolder.at(work.data))
    file = archive.write(archive.page(archive.ids[0], 1))
    file.write_bytes(bytes(50) + file.read_bytes()[50:])
    assert "damage" in unread(work, "reparse").exits(1).last_line


def test_trends_still_plots(work):
    work.data.mkdir()
    store(work.data / "moluch.sqlite", [article(1, "Мосты", year=2018)])
    unread(work, "trends", "мост", "--plot", work.path / "a.svg").exits(0)
    assert (work.path / "a.svg").exists()
