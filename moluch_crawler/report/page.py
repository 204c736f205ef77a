"""Gathers the report's figures, and fills in its template."""

import base64
import logging
import re
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined

from moluch_crawler import __version__
from moluch_crawler.choosing.filters import Filters, choose
from moluch_crawler.files.atomic import replacing
from moluch_crawler.files.folder import DataFolder
from moluch_crawler.record import PAPER_FIELDS
from moluch_crawler.report import keyword_trends, quality
from moluch_crawler.report.sections import sections_over_time
from moluch_crawler.store.audits import Grade
from moluch_crawler.store.census import Facet, take_census
from moluch_crawler.store.database import Database
from moluch_crawler.store.gaps import incomplete_years
from moluch_crawler.store.growth import Growth, read_growth
from moluch_crawler.store.selection import Selection
from moluch_crawler.store.status import CrawlStatus, Status, read_status
from moluch_crawler.store.tallies import years_of
from moluch_crawler.terminal.console import counted, say
from moluch_crawler.terminal.printable import printable
from moluch_crawler.text.credentials import masked
from moluch_crawler.values.clock import utc_now

_LEADERS = 15
_LATEST = 5
_FIGURES = 3
_LONGEST_TEXT = 240
# A start address may hold a password, and the report is made to be sent on.
_CREDENTIALS = re.compile(r"(?<=://)[^/?#\s]*@")


@dataclass(frozen=True, slots=True)
class _Figure:
    crawl: CrawlStatus
    growth: Growth
    wide: str
    narrow: str


def write_report(folder: DataFolder, filters: Filters | None = None, filters_in_words: str = "") -> Path:
    """Only reads the collection, so it works during a crawl."""
    with Database(folder.database) as database:
        contents = _contents(database, choose(Selection(database), filters or {}))
    if filters and not contents["chosen"]:
        say(f"No article matches {filters_in_words}, so the report shows none.", logging.WARNING)
    html = _environment().get_template("report.html").render(contents, filters=filters_in_words)
    with replacing(folder.report_file) as file:
        file.write(html.encode("utf-8", "replace"))
    return folder.report_file


def _contents(database: Database, chosen: Selection) -> dict[str, Any]:
    status = read_status(database)
    where = chosen.where()
    years = years_of(database, ("keywords", "journal", "section"), *where) if where else status.years
    columns = quality.year_columns(years)
    with_keywords = {each.year: each.filled["keywords"] for each in years if each.year is not None}
    with take_census(database, *where) as census:
        leading = {facet.name.lower(): census.leading(facet, _LEADERS) for facet in Facet}
        distinct = {facet.name.lower(): census.distinct(facet) for facet in Facet}
        trends = keyword_trends.find_trends(census, with_keywords)
        sections = sections_over_time(census, columns)
    incomplete = incomplete_years(database, with_keywords)
    largest = sorted(status.crawls, key=lambda crawl: -sum(crawl.pages.values()))[:_FIGURES]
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
        "years": quality.year_columns(status.years),
        "year_span": quality.span(min(with_keywords), max(with_keywords)) if with_keywords else None,
        "audited": [crawl for crawl in status.crawls if crawl.audit],
        "unaudited": [crawl for crawl in status.crawls if crawl.has_issues and not crawl.audit],
        "is_short": _is_short(status),
        "failures": quality.failures(status.problems),
        "waiting": sum(crawl.pages["queued"] + crawl.pages["leased"] for crawl in status.crawls),
        "held": sum(crawl.pages["held"] for crawl in status.crawls),
        "latest": chosen.latest(_LATEST),
        "figures": [figure for crawl in largest if (figure := _figure(database, crawl))],
        "written_at": utc_now(),
    }


def _is_short(status: Status) -> bool:
    of_audits = (crawl.audit.graded(Grade.SHORTFALL) for crawl in status.crawls if crawl.audit)
    return any(of_audits) or any(journal.shortfalls for journal in status.journals)


def _figure(database: Database, crawl: CrawlStatus) -> _Figure | None:
    growth = read_growth(database, crawl.id)
    if not growth.iterations:
        return None
    from moluch_crawler.report.figure import growth_svg

    # Drawn twice: one picture scaled down to a phone would have labels too small to read.
    wide, narrow = (
        f"data:image/svg+xml;base64,{base64.b64encode(growth_svg(growth, *inches)).decode()}"
        for inches in ((10, 3.5), (3.6, 2.9))
    )
    return _Figure(crawl, growth, wide, narrow)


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
        "paper_fields": PAPER_FIELDS,
        "grades": list(Grade),
        "span": quality.span,
        "fewest_articles": keyword_trends.FEWEST_ARTICLES,
        "smallest_ratio": keyword_trends.SMALLEST_RATIO,
        "false_discovery_rate": keyword_trends.FALSE_DISCOVERY_RATE,
    }
    return environment


def _percent(part: int, whole: int) -> str:
    """100 means every one, and 0 none."""
    rounded = round(100 * part / whole)
    if 0 < part < whole and rounded in (0, 100):
        return ">99" if rounded else "<1"
    return str(rounded)


def _public(text: str) -> str:
    return masked(_CREDENTIALS.sub("", text))


def _clipped(text: str) -> str:
    text = printable(_public(text))
    return text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 1]}…"
