"""Keeps a SQLite file usable for people who copy it, sync it, or put it on a network file system."""

import sqlite3
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path, PureWindowsPath

_CHECKPOINT_SECONDS = 3.0
_RETRY_SECONDS = 0.2
_NETWORK_TYPES = (
    *("nfs", "cifs", "smb", "afpfs", "webdav", "davfs", "afs", "ceph", "lustre", "gpfs", "beegfs"),
    # A virtual machine or WSL shares these with its host.
    *("9p", "drvfs", "virtiofs", "vboxsf", "vmhgfs", "prl_fs"),
    # These are sshfs, rclone and the like. `fuseblk` is a local disk.
    *("fuse.", "macfuse", "osxfuse"),
)


def is_on_network(file: Path) -> bool:
    """Return whether other machines may share the file, which makes SQLite's write-ahead log (WAL) unsafe."""
    real = file.resolve()
    if sys.platform == "win32":
        # `resolve` has replaced the letter of a mapped drive with the name of its share.
        return not PureWindowsPath(real).drive.endswith(":")
    import psutil

    try:
        types = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    except OSError:
        return False
    return next((types[folder] for folder in real.parents if folder in types), "").startswith(_NETWORK_TYPES)


class Checkpointer(threading.Thread):
    """Copies the WAL into the main file every few seconds, whether the writer is busy, idle or waiting."""

    def __init__(self, file: Path) -> None:
        super().__init__(name="checkpointer", daemon=True)
        self._file = file
        self._stopping = threading.Event()

    def run(self) -> None:
        with closing(sqlite3.connect(self._file, timeout=1)) as connection:
            wait = 0.0
            while not self._stopping.wait(wait):
                # PASSIVE never blocks the writer, but copies only a part while a reader has an older snapshot.
                wait = _CHECKPOINT_SECONDS if _checkpoint(connection, "PASSIVE") else _RETRY_SECONDS
            # SQLite empties the WAL at the end only if no other program has the file open.
            _checkpoint(connection, "TRUNCATE")

    def stop(self) -> None:
        self._stopping.set()
        self.join()


def _checkpoint(connection: sqlite3.Connection, mode: str) -> bool:
    """Return whether all was copied. The writer meets a disk error too, and reports it."""
    with suppress(sqlite3.Error):
        is_blocked, logged, copied = connection.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()
        return bool(not is_blocked and copied == logged)
    return False
