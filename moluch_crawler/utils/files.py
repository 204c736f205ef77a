"""Writes files safely, and knows the layout of the data folder."""

import errno
import os
import re
import secrets
import shutil
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO, Protocol, Self

from moluch_crawler.errors import MoluchError

if sys.platform != "win32":
    import fcntl

# These may lead to an ordinary file (`> out.csv`), which the shell holds and we must not replace.
_OWN_STREAM = re.compile(r"/dev/std(out|err)|/dev/fd/\d+|/proc/self/fd/\d+")
_DRAFT_NAME = re.compile(r"\..{1,40}\.[0-9a-f]{8}\.part")
_ADVICE = {
    errno.ENOSPC: "Free some space, or name a file on another disk.",
    errno.EACCES: "Close any program that holds it, check its permissions, or name another file.",
    errno.EISDIR: "Name a file, not a folder.",
    errno.ENOTDIR: "A part of the path is a file, not a folder; name another path.",
    errno.EEXIST: "A part of the path is a file, not a folder; name another path.",
    errno.ENAMETOOLONG: "Choose a shorter name.",
    errno.EPIPE: "The program that was reading it has stopped.",
}

_PRIVATE_FILES = re.compile(r"moluch\.sqlite.*|warc|scrapyd")
_OTHER_OWN_FILES = re.compile(
    r"\.lock|\.gitkeep|articles.*\.jsonl|report\.html|compare\.png|figure5\.(?:png|csv)|demo|catalog\.npz|papers"
)


class HeldOpen(MoluchError):
    """The file could not be replaced. The whole new content is in the file that the message names."""


@contextmanager
def replacing(
    path: str | os.PathLike[str],
    *,
    append: bool = False,
    sync: bool = True,
    before_replace: Callable[[Path], None] | None = None,
) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of ``path`` when the block ends without an error.

    With ``append`` it starts as a copy of the old file. Missing folders are made. A device or a pipe is
    written directly. ``sync=False`` gives up safety from a power cut, for speed with many small files.
    ``before_replace`` is called with the path of the old file, if there is one, when the new one is complete.
    """
    target = Path(path)
    with explaining_errors(target):
        if is_stream(target):
            with target.open("ab") as stream:
                yield stream
            return
        target = Path(os.path.realpath(target))
        _refuse_unwritable(target)
        _remove_abandoned_drafts(target.parent)
        with _folder_for(target), _draft_for(target) as (draft, file):
            if target.exists():
                _inherit(target, draft, file if append else None)
            yield file
            file.flush()
            if sync:
                os.fsync(file.fileno())
            file.close()
            _put_in_place(draft, target, before_replace)


class _Discard(Exception):
    """Makes `replacing` delete its draft and keep the old file."""


def try_out(path: Path, write: Callable[[BinaryIO], object] | None = None, *, append: bool = False) -> None:
    """Raise what replacing the file, with the output of `write`, would raise. Nothing is changed."""
    with explaining_errors(path):
        if is_stream(path):
            return
    with suppress(_Discard), replacing(path, append=append) as file:
        if write:
            write(file)
        raise _Discard


@contextmanager
def explaining_errors(path: Path | str) -> Iterator[None]:
    """Turn a failure to write ``path`` into an error that names the cause and the next step."""
    try:
        yield
    except OSError as error:
        advice = _ADVICE.get(error.errno or 0, "Check the path and the disk, or name another file.")
        raise MoluchError(f"Cannot write {path}: {error.strerror or error}. {advice}") from error


def is_stream(path: Path) -> bool:
    """Return whether ``path`` is a device or a pipe, which can be neither replaced nor tried out."""
    if _OWN_STREAM.fullmatch(path.as_posix()):
        return True
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return False
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def has_content(path: Path) -> bool:
    """Return whether ``path`` is an ordinary file that is not empty."""
    with explaining_errors(path):
        return path.is_file() and path.stat().st_size > 0 and not is_stream(path)


def unused_name(path: Path, label: str = "") -> Path:
    """Return the first free name beside ``path``: a.csv gives a-2.csv, or a-old.csv with the label "-old"."""
    stem, dot, ending = path.name.partition(".")
    numbers = (f"-{number}" if number > 1 else "" for number in count(1))
    names = (path.with_name(f"{stem}{label}{number}{dot}{ending}") for number in numbers)
    return next(name for name in names if not os.path.lexists(name))


@contextmanager
def _draft_for(target: Path) -> Iterator[tuple[Path, BinaryIO]]:
    """Open a new hidden file beside ``target``, which other processes leave alone. An error removes it."""
    while True:
        draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part")
        try:
            with draft.open("x+b") as file, ExitStack() as lock:
                # Windows needs no lock, as it does not remove an open file.
                if sys.platform != "win32":
                    lock.callback(os.close, os.dup(file.fileno()))  # The lock lasts until the rename.
                    with suppress(OSError):  # Some network file systems have no locks.
                        fcntl.flock(file, fcntl.LOCK_EX)
                if draft.exists():  # Another process may have removed it just before it was locked.
                    yield draft, file
                    return
        except BaseException:
            with suppress(OSError):
                draft.unlink()
            raise


@lru_cache(maxsize=64)
def _remove_abandoned_drafts(folder: Path) -> None:
    """Remove the drafts that killed processes left in ``folder``. It is listed once, as it may be large."""
    for draft in folder.glob(".*.part"):
        if _DRAFT_NAME.fullmatch(draft.name):
            with suppress(OSError):  # A live process is writing it.
                if sys.platform == "win32":
                    draft.unlink()
                else:
                    with draft.open("r+b") as file:
                        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        draft.unlink()


def _refuse_unwritable(target: Path) -> None:
    """Refuse a folder, which a rename would notice only at the end, and a read-only file, which it would replace."""
    if target.is_dir():
        raise OSError(errno.EISDIR, "it is a folder")
    if target.exists() and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, "it is read-only")


@contextmanager
def _folder_for(target: Path) -> Iterator[None]:
    """Create the missing folders above the target, and remove them again if the block fails."""
    missing = [] if target.parent.exists() else [folder for folder in target.parents if not folder.exists()]
    try:
        if missing:
            target.parent.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for folder in missing:
            with suppress(OSError):
                folder.rmdir()
        raise


def _inherit(target: Path, draft: Path, copy: BinaryIO | None) -> None:
    """Give the draft the target's permissions, and write the target's content to `copy` if there is one."""
    with suppress(OSError):  # FAT and some network shares have no permissions to set.
        shutil.copymode(target, draft)
    if copy is not None:
        with target.open("rb") as old:
            shutil.copyfileobj(old, copy)


def _put_in_place(draft: Path, target: Path, before_replace: Callable[[Path], None] | None) -> None:
    """Rename the draft to the target. If another program holds that open, keep the draft under another name."""
    try:
        if before_replace and target.exists():
            before_replace(target)
        draft.replace(target)
    except PermissionError as error:
        spare = unused_name(target)
        draft.rename(spare)
        raise HeldOpen(
            f"Cannot replace {target}: another program, such as Excel, may have it open. "
            f"The result is in {spare}. Close the program, then rename that file to {target.name}."
        ) from error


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
    """Return the absolute form of a path that the user typed, with `~` expanded."""
    # Path's own methods would resolve links, and raise for a name like ~draft.csv.
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111


class _Settings(Protocol):
    def get(self, name: str, /) -> Any: ...


@dataclass(frozen=True)
class DataFolder:
    """Locates the files of a collection, and its database."""

    path: Path
    database: str
    """This is a `postgresql://` or `sqlite://` URL, which may hold a password, or the path of a SQLite file."""

    @classmethod
    def at(cls, path: str | os.PathLike[str], database: str | None = None) -> Self:
        """Return the folder at a path that the user typed. By default its database is the SQLite file in it."""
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
