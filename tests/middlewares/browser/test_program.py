"""Finding and starting the browser, and doing without Playwright."""

import os
import subprocess
import sys

import pytest

from moluch_crawler.middlewares.browser import installed_browser, launch_options
from tests.support.browser import needs_browser
from tests.support.shared import ROOT

WITHOUT_PLAYWRIGHT = """
import pkgutil, sys
sys.modules["playwright"] = sys.modules["scrapy_playwright"] = None
import moluch_crawler
from importlib import import_module
for package in ("commands", "tools.doctor", "middlewares", "spiders"):
    for each in pkgutil.iter_modules(import_module(f"moluch_crawler.{package}").__path__):
        import_module(f"moluch_crawler.{package}.{each.name}")
from moluch_crawler.__main__ import main
main()
"""
VISIT = """
import sys
from playwright.sync_api import sync_playwright
from moluch_crawler.middlewares.browser import installed_browser, launch_options
with sync_playwright() as playwright:
    playwright.chromium.launch(**launch_options(installed_browser(), {})).new_page().goto(sys.argv[1])
"""


def program(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("#!/bin/sh\nexit 1\n")
    path.chmod(0o755)
    return str(path)


@pytest.mark.skipif(sys.platform != "linux", reason="a real browser may be found outside PATH")
def test_a_browser_is_found_on_the_path_or_where_windows_keeps_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PROGRAMFILES(X86)", str(tmp_path))
    assert installed_browser() is None
    edge = program(tmp_path / "Microsoft/Edge/Application/msedge.exe")
    assert installed_browser() == edge
    chromium = program(tmp_path / "chromium")
    assert installed_browser() == chromium
    assert installed_browser(edge) == edge


@pytest.mark.parametrize(("user", "has_sandbox"), [(0, False), (1000, True)])
def test_only_root_goes_without_the_sandbox(monkeypatch, user, has_sandbox):
    monkeypatch.setattr(os, "geteuid", lambda: user, raising=False)
    assert launch_options(None, {})["chromium_sandbox"] is has_sandbox


@pytest.mark.skipif(sys.platform != "linux", reason="a real browser may be found outside PATH")
@needs_browser
def test_the_browser_has_no_network_of_its_own(server):
    """The guard of the tests cannot see into it."""
    script = [sys.executable, "-c", VISIT, server.url]
    done = subprocess.run(script, capture_output=True, encoding="utf-8", cwd=ROOT)
    assert "net::ERR_PROXY_CONNECTION_FAILED" in done.stderr
    assert not server.requests


def test_with_no_browser_it_says_how_to_get_one(work, server):
    nowhere = {"PATH": str(work.path), "PLAYWRIGHT_BROWSERS_PATH": str(work.path)}
    last_line = work.crawl(server, browser=1, env=nowhere).exits(1).last_line
    assert "finds no browser" in last_line
    assert "playwright install chromium" in last_line
    [only_line] = work.crawl(server, browser=1, MOLUCH_BROWSER="nowhere").exits(2).err.splitlines()
    assert "is not a program" in only_line
    work.crawl(server).exits(0)
    assert len(work.records()) == 12


def test_without_the_extra_only_the_argument_fails_and_names_it(tmp_path, server):
    options = ["-a", f"start_url={server.start_url}", "-a", "browser=1", "-s", f"MOLUCH_DATA_DIR={tmp_path}"]
    command = [sys.executable, "-c", WITHOUT_PLAYWRIGHT, "crawl", "moluch", *options]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    [only_line] = result.stderr.splitlines()
    assert "[browser]" in only_line
    assert not any(tmp_path.iterdir())
    assert server.requests == []
