"""Starts the subprocesses of `browse` and `serve`, and finds the settings that they must be given."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

import moluch_crawler


def start_process(function: Callable[..., None], *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
    """Call a function of this package in a new process. `options` are those of `Popen`."""
    name = function.__name__
    # The package may be in a checkout that is not installed.
    code = f"import sys; sys.path.append(sys.argv[1]); from {function.__module__} import {name}; {name}(*sys.argv[2:])"
    return subprocess.Popen(
        [sys.executable, "-c", code, str(Path(moluch_crawler.__file__).parents[1]), *arguments],
        # Without these, Ctrl-C would reach a crawl twice, which makes Scrapy stop uncleanly.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        **options,
    )


def typed_settings(settings: BaseSettings) -> list[str]:
    """Return the names of the settings that the user gave with -s."""
    names = (str(name) for name in settings if settings.getpriority(name) == SETTINGS_PRIORITIES["cmdline"])
    # Every command sets this one for itself.
    return [name for name in names if name != "TWISTED_REACTOR_ENABLED"]
