"""Checks the names of plots, and draws and saves them in one style. matplotlib is imported only for drawing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from moluch_crawler.errors import WrongUsage
from moluch_crawler.utils.files import replacing, try_out, typed_path

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

TEXT_COLOUR, _GRID_COLOUR = "#56606b", "#e4e7eb"


def plot_path(typed: str | Path) -> Path:
    """Return the path for a plot. Raise now, before any long work, what saving it there would raise."""
    path = typed_path(typed)
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise WrongUsage(f"A plot cannot be written to {path}. End its name with .png, .svg or .pdf")
    try_out(path)
    return path


@contextmanager
def drawing(width: float, height: float, font_size: int = 10) -> Iterator["Figure"]:
    """Yield a figure of this size in inches. The user's matplotlibrc has no effect on it."""
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", {"font.size": font_size, "text.parse_math": False}]):
        yield Figure((width, height), layout="constrained")


@contextmanager
def saved_figure(path: Path, width: float, height: float) -> Iterator["Figure"]:
    """Yield a figure, and then save it in the format that the file's extension names."""
    with drawing(width, height) as figure:
        yield figure
        with replacing(path) as file:
            figure.savefig(file, format=path.suffix[1:].lower(), dpi=200)


def style_axes(axes: "Axes") -> None:
    """Give the axes a light grid and no frame."""
    axes.tick_params(colors=TEXT_COLOUR, length=0, pad=5)
    axes.grid(axis="y", color=_GRID_COLOUR)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set(color=TEXT_COLOUR, zorder=1)
