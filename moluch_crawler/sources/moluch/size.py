"""The disk that a run's saved pages take on moluch.ru, by the archive's averages."""

from typing import TYPE_CHECKING

from moluch_crawler.values.ranges import Ranges

if TYPE_CHECKING:
    from moluch_crawler.crawl.arguments import Arguments

_ARTICLES, _ISSUES, _YEARS = 134_000, 650, 18
_PAGE_BYTES = 52_000
"""Compressed."""


def warc_size(arguments: "Arguments", most_articles: float, most_pages: float) -> str:
    share = min(_share(arguments.issues, _ISSUES), _share(arguments.years, _YEARS))
    if arguments.match:
        listings = _size(min(most_pages, _ISSUES * share))
        return f"about {listings} for the listings of moluch.ru, and {_PAGE_BYTES // 1000} KB for each match"
    pages = min(most_pages, _ISSUES * share + min(most_articles, _ARTICLES * share))
    if pages >= _ISSUES + _ARTICLES:
        return f"about {_size(pages)} for a whole harvest of moluch.ru"
    return f"about {_size(pages)} for a run of this size on moluch.ru"


def _share(chosen: Ranges | None, whole: int) -> float:
    return min(1, sum(last - first + 1 for first, last in chosen.spans) / whole) if chosen else 1


def _size(pages: float) -> str:
    """One figure is all that an average can give."""
    megabytes = max(1, float(f"{pages * _PAGE_BYTES / 10**6:.1g}"))
    return f"{megabytes / 1000:g} GB" if megabytes >= 1000 else f"{megabytes:g} MB"
