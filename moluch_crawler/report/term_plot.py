"""`scrapy trends --plot`."""

from itertools import cycle
from math import nan
from pathlib import Path
from textwrap import shorten

from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from moluch_crawler.files.atomic import replacing
from moluch_crawler.report.figure import quieten
from moluch_crawler.report.terms import TermTrends
from moluch_crawler.terminal.printable import printable


def plot_terms(trends: TermTrends, path: Path) -> None:
    """The file's ending picks the format."""
    years = range(min(trends.totals), max(trends.totals) + 1)
    with style.context(["default", {"font.size": 10, "text.parse_math": False}]):
        figure = Figure((8, 4.2 + len(trends.matches) / 12), layout="constrained")
        axes = figure.add_subplot()
        handles: list[Artist] = []
        names = []
        for term, marker in zip(trends.matches, cycle("os^Dv<>")):
            shares = {year: share for year, _, share in trends.rows(term)}
            total = sum(count for _, count, _ in trends.rows(term))
            handles += axes.plot(
                years, [shares.get(year, nan) for year in years], marker=marker, clip_on=False
            )
            names.append(f"{shorten(printable(term), 36, placeholder='…')} ({total:,})")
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
        quieten(axes)
        figure.legend(handles, names, loc="outside lower center", ncols=2 + (len(names) == 3), frameon=False)
        with replacing(path) as file:
            figure.savefig(file, format=path.suffix[1:].lower(), dpi=200)
