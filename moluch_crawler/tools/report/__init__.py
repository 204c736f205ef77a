"""Writes report.html, one file that shows a collection and its quality, offline and with no script.

NumPy and matplotlib are slow to import, so the functions that need them import them.
"""

import base64
import io
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import accumulate
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from jinja2 import Environment, FunctionLoader, StrictUndefined

from moluch_crawler import __version__
from moluch_crawler.exporters.files import write_file
from moluch_crawler.exporters.text_formats import CsvExporter
from moluch_crawler.record import PAPER_FIELDS
from moluch_crawler.store.audits import Grade
from moluch_crawler.store.database import Database
from moluch_crawler.store.issues import incomplete_years
from moluch_crawler.store.search.filters import Filters, apply_filters
from moluch_crawler.store.search.selection import Selection
from moluch_crawler.store.statistics import Facet, FacetCounts, Split, YearStatus, count_facets, years_of
from moluch_crawler.store.status import CrawlStatus, ProblemPage, Status, Trouble, read_status
from moluch_crawler.store.visits import Growth, read_growth
from moluch_crawler.tools.options import collection_in, in_words
from moluch_crawler.tools.plots import TEXT_COLOUR, drawing, saved_figure, style_axes
from moluch_crawler.utils.console import clipped, counted, printable, say, warn
from moluch_crawler.utils.credentials import masked
from moluch_crawler.utils.files import DataFolder, replacing
from moluch_crawler.utils.text import separator_of
from moluch_crawler.utils.values import utc_now

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TOP_VALUES_SHOWN = 15
_LATEST_SHOWN = 5
_FIGURES_SHOWN = 3
_EXAMPLES_SHOWN = 3
_SECTIONS_SHOWN = 12
_TRENDS_SHOWN = 8
_MAX_TEXT_LENGTH = 240
_MAX_PLOT_TITLE = 80
_GROWTH_COLUMNS = ("crawl", "iteration", "links_found", "article_links", "links_queued")
# A start URL may hold a password, and the report is made to be sent on.
_CREDENTIALS = re.compile(r"(?<=://)[^/?#\s]*@")

_MAX_COLUMNS = 22
_YEARS_PER_COLUMN = (1, 2, 5, 10, 20, 50, 100)

# A keyword counts as rising or falling only if it passes all three of these thresholds.
MIN_ARTICLES = 10
MIN_RATIO = 1.25
FALSE_DISCOVERY_RATE = 0.05

GREEN, RED, BLUE = "#2e9b57", "#d1352b", "#2673d0"


@dataclass(frozen=True, slots=True)
class _GrowthFigure:
    """Holds one crawl's growth figure as data URLs, for wide and for narrow screens."""

    crawl: CrawlStatus
    growth: Growth
    wide: str
    narrow: str

    @property
    def name(self) -> str:
        """Return the crawl's spider and its first start URL."""
        return _clipped(" ".join([self.crawl.spider, *self.crawl.start_urls[:1]]))


def write_report(folder: DataFolder, filters: Filters | None = None) -> Path:
    """Write the report and return its path. It only reads the collection, so it works during a crawl."""
    filters = filters or {}
    with collection_in(folder) as collection:
        contents = _template_values(collection.database, apply_filters(collection.selection, filters))
    if filters and not contents["chosen"]:
        warn(f"No article matches {in_words(filters)}, so the report shows none.")
    html = _environment().get_template("report.html").render(contents, filters=in_words(filters))
    with replacing(folder.report_file) as file:
        file.write(html.encode("utf-8", "replace"))
    if figures := contents["figures"]:
        image, table = folder.path / "figure5.png", folder.path / "figure5.csv"
        _write_growth_image(image, figures)
        _write_growth_table(table, figures)
        say(f"The plot of links at each iteration is {image}, and its numbers are in {table.name}.")
    return folder.report_file


def _template_values(database: Database, chosen: Selection) -> dict[str, Any]:
    """Query everything that the template shows."""
    status = read_status(database)
    where = chosen.where()
    years = years_of(database, ("keywords", "journal", "section"), *where) if where else status.years
    columns = year_columns(years)
    with_keywords = {each.year: each.filled["keywords"] for each in years if each.year is not None}
    with count_facets(database, *where) as facets:
        leading = {facet.name.lower(): facets.most_common(facet, _TOP_VALUES_SHOWN) for facet in Facet}
        distinct = {facet.name.lower(): facets.distinct(facet) for facet in Facet}
        trends = find_trends(facets, with_keywords)
        sections = sections_over_time(facets, columns)
    incomplete = incomplete_years(database, with_keywords)
    largest = sorted(status.crawls, key=lambda crawl: -sum(crawl.pages.values()))[:_FIGURES_SHOWN]
    return {
        "status": status,
        "chosen": sum(each.articles for each in years),
        "columns": columns,
        "partial": [column.label for column in columns if incomplete.intersection(column.years)],
        "sections": sections,
        "has_more_journals": sum(each.filled["journal"] - each.filled["section"] for each in years) > 0,
        "leading": leading,
        "distinct": distinct,
        "trends": trends,
        "years": year_columns(status.years),
        "year_span": year_range(min(with_keywords), max(with_keywords)) if with_keywords else None,
        "audited": [crawl for crawl in status.crawls if crawl.audit],
        "unaudited": [crawl for crawl in status.crawls if crawl.has_issues and not crawl.audit],
        "has_missing_articles": _has_missing_articles(status),
        "failures": group_failures(status.problems),
        "waiting": sum(crawl.pages["queued"] + crawl.pages["leased"] for crawl in status.crawls),
        "held": sum(crawl.pages["held"] for crawl in status.crawls),
        "latest": chosen.latest(_LATEST_SHOWN),
        "figures": [figure for crawl in largest if (figure := _growth_figure(database, crawl))],
        "written_at": utc_now(),
    }


def _has_missing_articles(status: Status) -> bool:
    of_audits = (crawl.audit.graded(Grade.SHORTFALL) for crawl in status.crawls if crawl.audit)
    return any(of_audits) or any(journal.shortfalls for journal in status.journals)


def _growth_figure(database: Database, crawl: CrawlStatus) -> _GrowthFigure | None:
    growth = read_growth(database, crawl.id)
    if not growth.iterations:
        return None
    # It is drawn twice, because one picture scaled down to a phone would have labels too small to read.
    wide, narrow = (
        f"data:image/svg+xml;base64,{base64.b64encode(growth_svg(growth, *inches)).decode()}"
        for inches in ((10, 3.5), (3.6, 2.9))
    )
    return _GrowthFigure(crawl, growth, wide, narrow)


def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(lambda name: files(__package__).joinpath(name).read_text("utf-8")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "counted": counted,
        "percent": _percent,
        "share": lambda part, whole: f"{part / whole:.{1 if not part or part / whole >= 0.01 else 2}%}",
        "clipped": _clipped,
        "public": _public,
        "time": lambda time: f"{time[:10]} {time[11:16]}",
    }
    environment.globals |= {
        "version": __version__,
        "separator_of": separator_of,
        "paper_fields": PAPER_FIELDS,
        "grades": list(Grade),
        "year_range": year_range,
        "min_articles": MIN_ARTICLES,
        "min_ratio": MIN_RATIO,
        "false_discovery_rate": FALSE_DISCOVERY_RATE,
    }
    return environment


def _percent(part: int, whole: int) -> str:
    """Format a share as a whole percentage, where 100 means every one and 0 means none."""
    rounded = round(100 * part / whole)
    if 0 < part < whole and rounded in (0, 100):
        return ">99" if rounded else "<1"
    return str(rounded)


def _public(text: str) -> str:
    return masked(_CREDENTIALS.sub("", text))


def _clipped(text: str) -> str:
    """Return the text without credentials and control characters, cut to a length that fits the page."""
    return clipped(printable(_public(text)), _MAX_TEXT_LENGTH)


@dataclass(slots=True)
class YearColumn:
    """Holds the counts for one column of a table by years, which may cover several years."""

    label: str
    years: list[int | None] = field(default_factory=list)
    """These are the column's years that have articles."""
    articles: int = 0
    filled: Counter[str] = field(default_factory=Counter)


@dataclass(slots=True)
class Failure:
    """Groups the pages that failed for one reason."""

    trouble: Trouble
    reason: str
    pages: int = 0
    examples: list[str] = field(default_factory=list)


def year_columns(years: Sequence[YearStatus]) -> list[YearColumn]:
    """Group years into evenly spaced columns, so that an empty year shows as a gap.

    A long range has several years in a column.
    """
    dated = [each.year for each in years if each.year is not None]
    first, last = min(dated, default=1), max(dated, default=0)
    width = next((n for n in _YEARS_PER_COLUMN if last // n - first // n < _MAX_COLUMNS), last + 1)
    columns: dict[int | None, YearColumn] = {
        index: YearColumn(year_range(max(index * width, first), min((index + 1) * width - 1, last)))
        for index in range(first // width, last // width + 1)
    }
    for each in years:
        column = columns.setdefault(None if each.year is None else each.year // width, YearColumn("No year"))
        column.years.append(each.year)
        column.articles += each.articles
        column.filled.update(each.filled)
    return list(columns.values())


def year_range(first: int, last: int) -> str:
    """Format a range of years, such as 2016–2019, or a single year."""
    return str(first) if first == last else f"{first}–{last}"


def group_failures(problems: Sequence[ProblemPage]) -> list[Failure]:
    """Group failed pages by reason, with the most common reason first."""
    groups: dict[tuple[Trouble, str], Failure] = {}
    for page in problems:
        group = groups.setdefault((page.trouble, page.reason), Failure(page.trouble, page.reason))
        group.pages += 1
        if len(group.examples) < _EXAMPLES_SHOWN:
            group.examples.append(page.url)
    return sorted(groups.values(), key=lambda group: -group.pages)


class SectionRow(NamedTuple):
    """Holds one section's row in the table of sections over time."""

    name: str
    articles: list[int]
    """This has a count for each column."""


def sections_over_time(facets: FacetCounts, columns: Sequence[YearColumn]) -> list[SectionRow]:
    """Count the articles of the largest sections in each column of years."""
    return [
        SectionRow(name, [sum(by_year.get(year, 0) for year in column.years) for column in columns])
        for name, by_year in facets.most_common_by_year(Facet.SECTION, _SECTIONS_SHOWN)
    ]


@dataclass(frozen=True, slots=True)
class Period:
    """Describes the earlier or the later half of the collection."""

    first: int
    last: int
    articles: int
    """Only articles with keywords count. Early years may have none, which says nothing about any keyword."""


@dataclass(frozen=True, slots=True)
class Trend:
    """Holds how many articles have a keyword in each of the two periods."""

    keyword: str
    earlier: int
    later: int


@dataclass(frozen=True, slots=True)
class Trends:
    """Holds the two periods, and the keywords that rose or fell between them."""

    earlier: Period
    later: Period
    rising: list[Trend]
    falling: list[Trend]


def find_trends(facets: FacetCounts, with_keywords: Mapping[int, int]) -> Trends | None:
    """Find the keywords whose share of articles rose or fell by more than chance would explain.

    `with_keywords` counts each year's articles that have keywords. Return None unless two years have some.
    """
    years = sorted(year for year, count in with_keywords.items() if count)
    if len(years) < 2:
        return None
    running = list(accumulate(with_keywords[year] for year in years))
    cut = min(range(len(years) - 1), key=lambda index: abs(2 * running[index] - running[-1]))
    earlier = Period(years[0], years[cut], running[cut])
    later = Period(years[cut + 1], years[-1], running[-1] - running[cut])

    def shares(split: Split) -> tuple[float, float]:
        return split.earlier / earlier.articles, split.later / later.articles

    def change(split: Split) -> float:
        before, after = shares(split)
        return after - before if max(before, after) >= MIN_RATIO * min(before, after) else 0

    def strongest(splits: Sequence[Split], sign: int) -> list[Trend]:
        moved = sorted((split for split in splits if sign * change(split) > 0), key=lambda s: -abs(change(s)))
        return [Trend(facets.spelling(Facet.KEYWORD, key), *counts) for key, *counts in moved[:_TRENDS_SHOWN]]

    real = _significant(facets.keywords_split_at(later.first, MIN_ARTICLES), later.articles / running[-1])
    return Trends(earlier, later, strongest(real, 1), strongest(real, -1))


def _significant(splits: Sequence[Split], share_of_later: float) -> list[Split]:
    """Return the keywords whose change passes an exact binomial test.

    Among thousands of keywords some always pass by luck, so the Benjamini-Hochberg procedure sets the
    threshold.
    """

    def p_value(split: Split) -> float:
        return binomial_p_value(split.later, split.earlier + split.later, share_of_later)

    tested = sorted((p_value(split), split) for split in splits)
    passing = (
        rank for rank, (p, _) in enumerate(tested, 1) if p <= FALSE_DISCOVERY_RATE * rank / len(tested)
    )
    return [split for _, split in tested[: max(passing, default=0)]]


def binomial_p_value(successes: int, trials: int, chance: float) -> float:
    """Return the two-sided p-value of an exact binomial test, which is twice the smaller tail."""
    import numpy as np

    # Each count's probability follows from that of the count before it. Logarithms prevent overflow.
    counts = np.arange(1, trials + 1)
    steps = np.log((trials - counts + 1) / counts * chance / (1 - chance))
    probabilities = np.exp(trials * np.log1p(-chance) + np.append(0, steps.cumsum()))
    return 2 * float(min(probabilities[: successes + 1].sum(), probabilities[successes:].sum()))


def plot_growth(axes: "Axes", growth: Growth, *, ticks: int = 6) -> None:
    """Draw the links found and queued as a crawl went on, as in the paper's Figure 5.

    The lines have labels, for `axes.legend()`.
    """
    from matplotlib.ticker import MaxNLocator

    # Nearly every link is an article's, so a solid red line would hide the green one.
    axes.plot(growth.iterations, growth.found, color=GREEN, linewidth=2.6, label="Links found")
    axes.plot(growth.iterations, growth.articles, color=RED, dashes=(3, 1.6), label="Article links")
    axes.plot(growth.iterations, growth.queued, color=BLUE, linewidth=1.8, label="Links queued")
    axes.set_xlim(0, max(growth.iterations, default=1))
    axes.set_ylim(0, 1.06 * max(growth.found, default=1))
    axes.set_xlabel("Iteration (pages taken from the queue)", color=TEXT_COLOUR, labelpad=6)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(ticks, integer=True, steps=[1, 2, 5, 10]))
        axis.set_major_formatter("{x:,.0f}")
    style_axes(axes)


def _write_growth_image(path: Path, figures: Sequence[_GrowthFigure]) -> None:
    """Write the paper's Figure 5 as an image for print, with a panel for each crawl."""
    with saved_figure(path, 8, 0.5 + 4 * len(figures)) as image:
        for axes, figure in zip(image.subplots(len(figures), squeeze=False).flat, figures, strict=True):
            plot_growth(axes, figure.growth)
            axes.set_title(clipped(figure.name, _MAX_PLOT_TITLE), fontsize="medium")
            axes.set_ylabel("Links", color=TEXT_COLOUR)
        image.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)


def _write_growth_table(path: Path, figures: Sequence[_GrowthFigure]) -> None:
    """Write the points of the paper's Figure 5 as CSV."""
    rows = (
        dict(zip(_GROWTH_COLUMNS, (figure.name, *point), strict=True))
        for figure in figures
        for point in zip(*attrgetter("iterations", "found", "articles", "queued")(figure.growth), strict=True)
    )
    write_file(path, rows, CsvExporter)


def growth_svg(growth: Growth, width: float, height: float) -> bytes:
    """Return the growth figure as SVG, in a size given in inches."""
    with drawing(width, height, font_size=9) as figure:
        plot_growth(figure.add_subplot(), growth, ticks=round(width))
        file = io.BytesIO()
        figure.savefig(file, format="svg", transparent=True, metadata={"Date": None, "Creator": None})
    return file.getvalue()
