"""Allows only one writer for a data folder or a SQLite file. The system releases the lock if a process dies."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from moluch_crawler.errors import MoluchError
from moluch_crawler.store.connection import Location
from moluch_crawler.store.crawls import resume_ticks
from moluch_crawler.store.database import Database
from moluch_crawler.utils.files import DataFolder, make_private


@contextmanager
def open_for_writing(folder: DataFolder) -> Iterator[Database]:
    """Lock the data folder and open its database, creating both if they do not exist."""
    file = Location.parse(folder.database).file
    with ExitStack() as stack:
        stack.enter_context(locked(folder.path))
        if file and file.parent.resolve() != folder.path.resolve():
            stack.enter_context(locked(file.parent))
        database = stack.enter_context(Database(folder.database, create=True))
        # The database may be new, and in a folder that stays open.
        make_private(folder.path, *(Path(f"{file}{end}") for end in ("", "-wal", "-shm") if file))
        resume_ticks(database)
        yield database


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder's lock, or raise a MoluchError if another process has it or the folder is read-only."""
    lock = FileLock(folder / ".lock")
    try:
        make_private(folder)
        if not os.access(folder, os.W_OK):
            raise PermissionError(0, "it is read-only")
        # This is long enough for a process that was just killed to release it.
        lock.acquire(timeout=1)
    except Timeout:
        raise MoluchError(
            f"Another crawl is already running in {folder}. Wait for it (`scrapy status` shows how far it "
            "is), or name another folder with -s MOLUCH_DATA_DIR=…"
        ) from None
    except OSError as error:
        raise MoluchError(
            f"The data folder {folder} cannot be written: {error.strerror}. "
            "Make it a writable folder, or name another with -s MOLUCH_DATA_DIR=…"
        ) from error
    try:
        yield
    finally:
        lock.release()
