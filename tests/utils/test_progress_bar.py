import sys
from itertools import count

import pytest

from moluch_crawler.utils import console as progress_bar
from moluch_crawler.utils.console import track


@pytest.fixture
def a_second_an_item(monkeypatch):
    monkeypatch.setattr(progress_bar, "monotonic", count().__next__)


@pytest.mark.parametrize("is_terminal", [False, True])
def test_a_short_job_is_silent(capsys, monkeypatch, is_terminal):
    monkeypatch.setattr(progress_bar, "monotonic", lambda: 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    assert list(track("abc", 3, "Letters")) == ["a", "b", "c"]
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("total", "lines"),
    [
        (25, ["Rows: 10 of 25 (40%), about 15 s left", "Rows: 20 of 25 (80%), about 5 s left"]),
        (None, ["Rows: 10", "Rows: 20"]),
    ],
)
def test_a_log_gets_a_line_now_and_then(capsys, a_second_an_item, total, lines):
    assert list(track(range(25), total, "Rows")) == list(range(25))
    assert capsys.readouterr().err.splitlines() == lines


def test_a_terminal_gets_a_bar_and_loses_no_item(capsys, monkeypatch, a_second_an_item):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert list(track(range(25), 25, "[Rows]")) == list(range(25))
    out, err = capsys.readouterr()
    assert out == ""
    assert "[Rows]" in err
    assert "25 of 25" in err
