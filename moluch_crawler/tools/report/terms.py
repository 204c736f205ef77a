"""Counts how many of each year's articles match each term, and shows the result for `scrapy trends`."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from math import nan
from pathlib import Path

from moluch_crawler.exporters.text_formats import without_formulas
from moluch_crawler.store.issues import incomplete_years
from moluch_crawler.store.search.filters import Filters, apply_filters
from moluch_crawler.store.search.selection import Selection
from moluch_crawler.tools.plots import saved_figure, style_axes
from moluch_crawler.utils.console import clipped, printable

_BAR_WIDTH = 32
_EIGHTHS = " ▏▎▍▌▋▊▉"


@dataclass(frozen=True, slots=True)
class TermTrends:
    """Holds, for each term, the number of matching articles in each year."""

    totals: dict[int, int]
    """This counts the articles of each year that has any, in the order of the years."""
    matches: dict[str, dict[int | None, int]]
    incomplete: set[int]
    undated: int

    def rows(self, term: str) -> Iterator[tuple[int, int, float]]:
        """Yield each year with the number and the share of its articles that match the term."""
        for year, total in self.totals.items():
            yield year, (count := self.matches[term].get(year, 0)), count / total

    def as_csv(self) -> str:
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        writer.writerow(["term", "year", "articles", "share"])
        for term in self.matches:
            cell = without_formulas(term)
            writer.writerows([cell, year, count, _decimal(share)] for year, count, share in self.rows(term))
        return text.getvalue()

    def as_chart(self) -> str:
        """Return a text chart whose bars show the shares, on one scale for all terms."""
        most = max(share for term in self.matches for *_, share in self.rows(term)) or 1
        width = len(f"{max(self.totals.values()):,}")
        lines = []
        for term in self.matches:
            lines.append(printable(term))
            for year, count, share in self.rows(term):
                whole, part = divmod(max(round(8 * _BAR_WIDTH * share / most), bool(count)), 8)
                lines.append(
                    f"  {year}{'*' if year in self.incomplete else ' '} {count:{width},} of "
                    f"{self.totals[year]:{width},} {share:7.2%}  {'█' * whole}{_EIGHTHS[part]}".rstrip()
                )
            lines.append("")
        return "\n".join(lines)


def _decimal(share: float) -> str:
    """Format a share without an exponent, since a spreadsheet may take 1e-05 for text."""
    return f"{share:.8f}".rstrip("0").rstrip(".")


def count_terms(everything: Selection, terms: Sequence[str], filters: Filters) -> TermTrends:
    """Count the articles that match each term in each year.

    The filters `or_` and `not_` apply to each term. The others select the articles that the shares are of.
    """
    of_term: Filters = {"or_": filters.get("or_"), "not_": filters.get("not_")}
    chosen = apply_filters(everything, filters | {"or_": None, "not_": None})
    counts = chosen.count_by_year()
    totals = {year: counts[year] for year in sorted(filter(None, counts))}
    matches = {term: apply_filters(chosen, of_term | {"query": term}).count_by_year() for term in terms}
    return TermTrends(totals, matches, incomplete_years(chosen.database, totals), counts.get(None, 0))


def plot_terms(trends: TermTrends, path: Path) -> None:
    """Save a plot of the shares, in the format that the file's extension names."""
    from matplotlib.artist import Artist
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    years = range(min(trends.totals), max(trends.totals) + 1)
    with saved_figure(path, 8, 4.2 + len(trends.matches) / 12) as figure:
        axes = figure.add_subplot()
        handles: list[Artist] = []
        names = []
        for term, marker in zip(trends.matches, cycle("os^Dv<>")):
            shares = {year: share for year, _, share in trends.rows(term)}
            total = sum(count for _, count, _ in trends.rows(term))
            handles += axes.plot(
                years, [shares.get(year, nan) for year in years], marker=marker, clip_on=False
            )
            names.append(f"{clipped(printable(term), 36)} ({total:,})")
        bands = [axes.axvspan(y - 0.5, y + 0.5, color="#fdf1d6", lw=0, zorder=0) for y in trends.incomplete]
        if bands:
            handles.append(bands[0])
            names.append("Harvest incomplete")
        axes.set_xlim(years[0] - 0.5, years[-1] + 0.5)
        axes.set_ylim(0, max(axes.get_ylim()[1], 0.001))
        axes.set_title("Share of each year's articles", loc="left")
        axes.xaxis.set_major_locator(MaxNLocator(14, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
        axes.xaxis.set_major_formatter("{x:.0f}")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        style_axes(axes)
        figure.legend(handles, names, loc="outside lower center", ncols=2 + (len(names) == 3), frameon=False)
