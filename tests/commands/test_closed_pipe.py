"""A reader that leaves early, as `| head` does, changes no verb's exit status, and costs it no file."""

import os
import subprocess
import sys

from moluch_crawler.utils.files import DataFolder
from tests.support.collections import article, store
from tests.support.commands import Result
from tests.support.shared import ROOT
from tests.testsite import Journal, serve
from tests.tools.reparse.archives import Archive

# Standard output reports a closed pipe as it does on Windows.
AS_ON_WINDOWS = """
import errno, io, sys
from moluch_crawler.__main__ import main

class Pipe(io.FileIO):
    def write(self, data):
        try:
            return super().write(data)
        except BrokenPipeError:
            raise OSError(errno.EINVAL, "Invalid argument") from None

sys.stdout = io.TextIOWrapper(io.BufferedWriter(Pipe(1, "w", closefd=False)))
main()
"""


def unread(work, *arguments, program=("-m", "moluch_crawler")):
    settings = ["-s", f"MOLUCH_DATA_DIR={work.data}", "-s", "DOWNLOAD_DELAY=0"]
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    with os.fdopen(writing_end, "wb") as pipe:
        command = [sys.executable, *program, *arguments, *settings]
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


def test_the_error_that_windows_gives_is_no_traceback(work):
    work.data.mkdir()
    store(work.data / "moluch.sqlite", [article(1, "Мосты")])
    assert "Error" not in unread(work, "search", "мост", program=("-c", AS_ON_WINDOWS)).exits(0).err
