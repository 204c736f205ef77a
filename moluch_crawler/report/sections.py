"""The leading sections' shares of the articles, year by year."""

from collections.abc import Sequence
from typing import NamedTuple

from moluch_crawler.report.quality import Years
from moluch_crawler.store.census import Census, Facet

_SHOWN = 12


class SectionRow(NamedTuple):
    name: str
    articles: list[int]
    """For each column."""


def sections_over_time(census: Census, columns: Sequence[Years]) -> list[SectionRow]:
    return [
        SectionRow(name, [sum(by_year.get(year, 0) for year in column.years) for column in columns])
        for name, by_year in census.leading_by_year(Facet.SECTION, _SHOWN)
    ]
