"""Packs the running package as Scrapyd's egg. Unlike `scrapyd-deploy`, this needs no checkout."""

from importlib.resources import files
from importlib.resources.abc import Traversable
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from moluch_crawler import __version__

PROJECT = "moluch_crawler"


def build_egg() -> BytesIO:
    egg = BytesIO()
    with ZipFile(egg, "w", ZIP_DEFLATED) as archive:
        archive.writestr(
            "EGG-INFO/PKG-INFO", f"Metadata-Version: 1.1\nName: {PROJECT}\nVersion: {__version__}\n"
        )
        archive.writestr("EGG-INFO/entry_points.txt", f"[scrapy]\nsettings = {PROJECT}.settings\n")
        _add(archive, files(PROJECT), PROJECT)
    egg.seek(0)
    return egg


def _add(archive: ZipFile, entry: Traversable, name: str) -> None:
    if entry.is_file():
        archive.writestr(name, entry.read_bytes())
    elif entry.is_dir() and entry.name != "__pycache__":
        for child in entry.iterdir():
            _add(archive, child, f"{name}/{child.name}")
