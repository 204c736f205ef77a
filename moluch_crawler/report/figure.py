"""The paper's Figure 5. No page's words reach matplotlib, which reads `$…$` as mathematics."""

import io

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from moluch_crawler.store.growth import Growth

GREEN, RED, BLUE = "#2e9b57", "#d1352b", "#2673d0"
_INK, _RULE = "#56606b", "#e4e7eb"


def plot_growth(axes: Axes, growth: Growth, *, ticks: int = 6) -> None:
    """The lines are labelled, for `axes.legend()`."""
    # Nearly every link is an article's, so the red line is dashed: it would hide the green.
    axes.plot(growth.iterations, growth.found, color=GREEN, linewidth=2.6, label="Links found")
    axes.plot(growth.iterations, growth.articles, color=RED, dashes=(3, 1.6), label="Article links")
    axes.plot(growth.iterations, growth.queued, color=BLUE, linewidth=1.8, label="Links queued")
    axes.set_xlim(0, max(growth.iterations, default=1))
    axes.set_ylim(0, 1.06 * max(growth.found, default=1))
    axes.set_xlabel("Iteration (pages taken from the queue)", color=_INK, labelpad=6)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(ticks, integer=True, steps=[1, 2, 5, 10]))
        axis.set_major_formatter("{x:,.0f}")
    quieten(axes)


def quieten(axes: Axes) -> None:
    axes.tick_params(colors=_INK, length=0, pad=5)
    axes.grid(axis="y", color=_RULE)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set(color=_INK, zorder=1)


def growth_svg(growth: Growth, width: float, height: float) -> bytes:
    """The size is in inches. It looks the same whatever the user's own matplotlibrc says."""
    with style.context(["default", {"font.size": 9}]):
        figure = Figure((width, height), layout="constrained")
        plot_growth(figure.add_subplot(), growth, ticks=round(width))
        file = io.BytesIO()
        figure.savefig(file, format="svg", transparent=True, metadata={"Date": None, "Creator": None})
    return file.getvalue()
