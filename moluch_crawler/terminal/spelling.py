"""Refuses a setting that only looks like one of ours."""

import os
from collections.abc import Iterable
from difflib import get_close_matches

from moluch_crawler import settings as project_settings
from moluch_crawler.errors import WrongUsage

_OURS = [name for name in vars(project_settings) if name.startswith("MOLUCH_")]
_LIKE_OURS = 0.85
"""The environment may hold a user's own MOLUCH_ variables, so only a near miss is refused there."""


def refuse_misspelt(settings: Iterable[object]) -> None:
    """A misspelt MOLUCH_DATA_DIR would harvest into the wrong folder, or export from it."""
    given = [name for name in map(str, settings) if name.upper().startswith("MOLUCH")]
    near = [name for name in os.environ if get_close_matches(name.upper(), _OURS, cutoff=_LIKE_OURS)]
    for name in (*given, *near):
        if name not in (*_OURS, "MOLUCH_LOOK_ONLY"):
            close = get_close_matches(name.upper(), _OURS, n=1)
            where = "" if name in given else ", which the environment names"
            hint = f" Did you mean {close[0]}?" if close else ""
            raise WrongUsage(f"There is no setting {name}{where}.{hint} Ours are: {', '.join(_OURS)}.")
