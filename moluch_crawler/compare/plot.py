"""Harvest rate against pages fetched."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from moluch_crawler.errors import WrongUsage
from moluch_crawler.files.atomic import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FORMATS = ("png", "svg", "pdf")
# Okabe and Ito's colours, and dashes too, for print and for readers who confuse colours.
_STYLES = {
    "bfs": ("#555555", "-"),
    "dfs": ("#999999", ":"),
    "tfidf": ("#0072B2", "-"),
    "hits": ("#D55E00", "--"),
    "hits-plain": ("#E69F00", "-."),
}


def check_plot(path: Path) -> None:
    """Raises before the crawls what `save_plot` would raise after them, and changes nothing."""
    _format_of(path)
    with suppress(_Discard), replacing(path):
        raise _Discard


class _Discard(Exception):
    pass


def _format_of(path: Path) -> str:
    if (ending := path.suffix.lower().removeprefix(".")) not in _FORMATS:
        raise WrongUsage(f"A plot cannot be written to {path}. End its name with .png, .svg or .pdf")
    return ending


def _draw(axes: "Axes", curves: Mapping[str, Sequence[float]], title: str) -> None:
    from matplotlib.ticker import MaxNLocator

    for order, curve in curves.items():
        colour, dashes = _STYLES[order]
        marker = "o" if len(curve) < 20 else ""
        pages = range(1, len(curve) + 1)
        axes.plot(pages, curve, color=colour, linestyle=dashes, marker=marker, markersize=3, label=order)
    axes.set(title=title, xlabel="Pages fetched after the start pages", ylim=(-0.02, 1.02))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)


def save_plot(panels: Mapping[str, Mapping[str, Sequence[float]]], path: Path) -> None:
    """For each panel's title, each order's rate after each page."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4 + 3 * len(panels), 4.2), layout="constrained")
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (title, curves) in zip(row, panels.items(), strict=True):
        _draw(axes, curves, title)
    row[0].set_ylabel("Harvest rate: the share that is relevant")
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    with replacing(path) as file:
        figure.savefig(file, format=_format_of(path), dpi=110)
