"""The data folder, and where its database is."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, Self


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
