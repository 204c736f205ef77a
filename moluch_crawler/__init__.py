"""Harvests the journal «Молодой учёный» and other scholarly sites into a database."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from moluch_crawler.store.collection import Collection, open_collection

__version__ = "0.1.0"
__all__ = ["Collection", "__version__", "open_collection"]


def __getattr__(name: str) -> object:
    """Import the collection on first use, so that commands that do not need SQLAlchemy start faster."""
    if name in __all__:
        from moluch_crawler.store import collection

        return getattr(collection, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
