"""The data folder, and where its database is."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self

_PRIVATE_FILES = re.compile(r"moluch\.sqlite.*|warc|scrapyd")
_OTHER_OWN_FILES = re.compile(r"\.lock|articles.*\.jsonl|report\.html|compare\.png|demo")


def make_private(folder: Path, *files: Path) -> None:
    """Create a data folder for its owner alone, or close one that everyone can read, and close the files.

    If the folder holds the user's own files too, only those that may hold a credential are closed.
    """
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    entries = list(folder.iterdir())
    private = [each for each in entries if _PRIVATE_FILES.fullmatch(each.name)]
    is_all_ours = all(each in private or _OTHER_OWN_FILES.fullmatch(each.name) for each in entries)
    if is_all_ours:
        _close_to_others(folder)
    for path in (*private, *files):
        if _is_open_to_others(path.parent):
            _close_to_others(path)


def _is_open_to_others(path: Path) -> bool:
    # Access for a group alone is its owner's choice. Windows has no such modes.
    return os.name == "posix" and bool(path.stat().st_mode & 0o007)


def _close_to_others(path: Path) -> None:
    # The file may be another user's, or on a disk that has no modes.
    with suppress(OSError):
        if _is_open_to_others(path):
            path.chmod(path.stat().st_mode & ~0o077)


def typed_path(path: str | os.PathLike[str]) -> Path:
    # Path's own methods would rename links, and raise for a name like ~draft.csv.
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111


class _Settings(Protocol):
    def get(self, name: str, /) -> Any: ...


@dataclass(frozen=True)
class DataFolder:
    path: Path
    database: str
    """A `postgresql://` or `sqlite://` address, or the path of a SQLite file. It may hold a password."""

    @classmethod
    def at(cls, path: str | os.PathLike[str], database: str | None = None) -> Self:
        folder = typed_path(path)
        return cls(folder, database or str(folder / "moluch.sqlite"))

    @classmethod
    def from_settings(cls, settings: _Settings) -> Self:
        return cls.at(settings.get("MOLUCH_DATA_DIR") or "data", settings.get("MOLUCH_DATABASE"))

    @property
    def articles_file(self) -> Path:
        return self.path / "articles.jsonl"

    @property
    def warc_folder(self) -> Path:
        return self.path / "warc"

    @property
    def report_file(self) -> Path:
        return self.path / "report.html"
