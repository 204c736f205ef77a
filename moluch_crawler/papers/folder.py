"""The user's folder. It remembers which name is whose, so no later run gives one to another paper."""

import json
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pathvalidate import sanitize_filename

from moluch_crawler.errors import MoluchError
from moluch_crawler.exporters.base import digest
from moluch_crawler.exporters.reference import reference_to
from moluch_crawler.files.atomic import explaining_errors, replacing
from moluch_crawler.sources.registry import identify
from moluch_crawler.terminal.printable import printable

PDF, TEXT = ".pdf", ".txt"
_NAMES_FILE = ".names.json"
# With a digest and an ending, a name has under 255 bytes, and leaves half of Windows's 260 characters to its folder.
_MOST_CHARACTERS = 100
_MOST_BYTES = 200


class PaperFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._names = self._remembered()
        present = [file.stem for file in path.iterdir() if file.suffix.lower() in (PDF, TEXT)]
        self._taken = set(map(_as_a_disk_sees, [*self._names.values(), *present]))

    def name_for(self, record: Mapping[str, Any]) -> str:
        """With no ending. Call `remember` before a file gets it."""
        key = identify(record).key
        if key not in self._names:
            name = plain_name(record)
            if _as_a_disk_sees(name) in self._taken:
                name = f"{name} ({digest(key)})"
            self._names[key] = name
            self._taken.add(_as_a_disk_sees(name))
        return self._names[key]

    def remember(self) -> None:
        with replacing(self.path / _NAMES_FILE) as file:
            file.write(json.dumps(self._names, indent=0).encode())

    def has(self, file_name: str) -> bool:
        return (self.path / file_name).exists()

    def save(self, file_name: str, content: bytes) -> None:
        with replacing(self.path / file_name) as file:
            file.write(content)

    def _remembered(self) -> dict[str, str]:
        file = self.path / _NAMES_FILE
        try:
            names: dict[str, str] = json.loads(file.read_bytes())
            if all(name and name == sanitize_filename(name) for name in names.values()):
                return names
        except FileNotFoundError:
            return {}
        except (AttributeError, TypeError, ValueError):
            pass
        raise MoluchError(f"{file} is damaged, so whose each file is cannot be told. Name a new folder.")


@contextmanager
def opened_folder(path: Path) -> Iterator[PaperFolder]:
    lock = FileLock(path / ".names.lock", timeout=0)
    with explaining_errors(path):
        path.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise MoluchError(f"Another download is writing to {path}. Wait for it to end.") from None
    try:
        with explaining_errors(path):
            folder = PaperFolder(path)
        yield folder
    finally:
        lock.release()


def plain_name(record: Mapping[str, Any]) -> str:
    """Like «Дубова 2020 Рост сосны», and fit for Windows, macOS and Linux alike."""
    reference = reference_to(record)
    surnames = [name.family[:40] for name in reference.authors[:1]]
    whole = " ".join(filter(None, [*surnames, reference.year, reference.title[:1000]]))
    whole = unicodedata.normalize("NFC", printable(whole).encode(errors="ignore").decode())
    name = " ".join(sanitize_filename(whole, replacement_text=" ").split()).lstrip(".- ")
    return sanitize_filename(_shortened(name).rstrip(".,; ")) or "article"


def _shortened(name: str) -> str:
    """Cut between words, unless that would cost half of what fits."""
    fitting = name[:_MOST_CHARACTERS].encode()[:_MOST_BYTES].decode(errors="ignore")
    whole_words = name[: len(fitting) + 1].rpartition(" ")[0]
    return whole_words if fitting != name and len(whole_words) > len(fitting) / 2 else fitting


def _as_a_disk_sees(name: str) -> str:
    return unicodedata.normalize("NFD", name).upper().casefold()
