"""Finds a browser on this machine for `-a browser=1`, and says how to start it.

This module works without Playwright, which the other modules of the package import.
"""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from moluch_crawler.errors import ExtraMissing, WrongUsage

HOW_TO_GET_ONE = (
    "Install Chrome, Edge or Chromium (on Debian: `apt install chromium`), or run `playwright install chromium`. "
    "If you have one, name its program with -s MOLUCH_BROWSER=PATH."
)
_COMMANDS = (
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "microsoft-edge-stable",
    "chromium",
    "chromium-browser",
    "chrome",
    "msedge",
)
_ON_MACOS = ("Google Chrome", "Microsoft Edge", "Chromium")
_ON_WINDOWS = (
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
    "Chromium/Application/chrome.exe",
)
# The crawler answers all that a page asks for, so the browser needs no network, and these leave it none.
_NO_NETWORK = (
    "--host-resolver-rules=MAP * ^NOTFOUND",
    # Without a proxy, a name that is not found would make Chromium test the system's name server, and Google's.
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
)


def require_playwright() -> None:
    """Raise ExtraMissing unless the `browser` extra is installed."""
    if not find_spec("scrapy_playwright"):
        raise ExtraMissing("-a browser=1 needs Playwright.", "browser")


def installed_browser(named: str | None = None) -> str | None:
    """Return the path of the named browser, or of the first one found in the usual places.

    Raise WrongUsage if a browser is named and is not there.
    """
    if not named:
        return next(filter(None, map(shutil.which, _usual_paths())), None)
    if program := shutil.which(os.path.expanduser(named)):  # noqa: PTH111
        return program
    raise WrongUsage(f"MOLUCH_BROWSER={named!r} is not a program. Give the path of Chrome, Edge or Chromium.")


def launch_options(program: str | None, user_options: Mapping[str, Any]) -> dict[str, Any]:
    """Return Playwright's launch options. If `program` is None, Playwright starts its own browser."""
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    return {
        "executable_path": program,
        # Playwright turns the sandbox off for everybody. Only root cannot have it.
        "chromium_sandbox": not is_root,
        # The crawl handles Ctrl-C itself.
        "handle_sigint": False,
        **user_options,
        "args": [*user_options.get("args", ()), *_NO_NETWORK, "--disable-gpu"],
    }


def _usual_paths() -> Iterator[str]:
    yield from _COMMANDS
    if sys.platform == "darwin":
        for folder in (Path("/Applications"), Path.home() / "Applications"):
            yield from (f"{folder}/{name}.app/Contents/MacOS/{name}" for name in _ON_MACOS)
    roots = filter(None, map(os.environ.get, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")))
    yield from (str(Path(root, program)) for root in roots for program in _ON_WINDOWS)
