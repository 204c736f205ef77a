"""Reads MOLUCH_DATABASE, and names the database without its password."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from moluch_crawler.errors import WrongUsage
from moluch_crawler.files.folder import typed_path

_FORMS = "Give postgresql://user@host/database, or the path of a SQLite file."


@dataclass(frozen=True, repr=False)
class Location:
    url: URL
    file: Path | None
    """None for PostgreSQL."""

    @classmethod
    def parse(cls, address: str) -> Self:
        address = address.strip().strip("\"'")
        if "://" not in address:
            if address.startswith(("postgres:", "postgresql:")) or "password=" in address:
                raise WrongUsage(f"The database address cannot be read. {_FORMS}")
            return cls._of_file(address)
        try:
            url = make_url(address)
        except (ArgumentError, ValueError):
            # The library's message would repeat the address, and with it the password.
            raise WrongUsage(f"The database address cannot be read. {_FORMS}") from None
        backend = url.get_backend_name()
        if backend == "sqlite" and url.database and url.database != ":memory:":
            return cls._of_file(url.database)
        if backend not in ("postgres", "postgresql"):
            raise WrongUsage(f"A collection cannot be kept at this {backend}:// address. {_FORMS}")
        if "@" in f"{url.host}{url.database}":
            raise WrongUsage("The database address cannot be read. Write an @ in the password as %40.")
        return cls(url.set(drivername="postgresql+psycopg"), None)

    @classmethod
    def _of_file(cls, path: str) -> Self:
        file = typed_path(path)
        return cls(URL.create("sqlite", database=str(file)), file)

    def __str__(self) -> str:
        if self.file:
            return str(self.file)
        url = self.url
        return URL.create(
            "postgresql", url.username, None, url.host, url.port, url.database
        ).render_as_string()
