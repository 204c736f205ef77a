"""Fits the weights that split a line and judge an entry: python -m benchmarks.layout_weights

It reads the sites of `benchmarks.layouts` without a crawl, labels both by each site's true records, and writes
moluch_crawler/extraction/layout/weights.toml. No weight may be negative, so a sign counts only in the direction that
the code gives it. The `unseen` sets are left out. It needs SciPy, from benchmarks/requirements.txt.
"""

import difflib
import re
import runpy
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from multiprocessing import Pool
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.layouts import REAL, Site, invented_sites, real_sites
from moluch_crawler.errors import PageError
from moluch_crawler.extraction.any_journal import AnyJournalPage
from moluch_crawler.extraction.layout import chances
from moluch_crawler.extraction.layout.bylines import LONGEST_BYLINE
from moluch_crawler.extraction.layout.chances import Chances
from moluch_crawler.extraction.layout.lines import SlottedLine, slotted_lines
from moluch_crawler.extraction.layout.readings import LineReader
from moluch_crawler.extraction.layout.signs import Measured, measure
from moluch_crawler.extraction.layout.site_pages import SitePages
from moluch_crawler.extraction.layout.splits import Choice
from moluch_crawler.extraction.layout.weights import BIAS, Signs, Weights, fitted_weights
from moluch_crawler.extraction.names import name_key
from moluch_crawler.extraction.pages import Download, ExtractionOptions
from moluch_crawler.extraction.sites import AnyJournalSite
from moluch_crawler.utils.text import letters

ORIGIN = "http://127.0.0.1"
LARGEST = 12
PRIOR, PENALTY = 0.5, 8.0
"""An L2 penalty draws each weight towards the prior. Both were chosen by cross-validation over sites."""
WEIGHT_OF_SETS = {"real": 4, "others1": 0.3, "others2": 0.3, "others3": 0.3}
"""Real sites count for more, and those that were written to be full of misleading lists for less."""
LIMIT_OF_LISTINGS, LIMIT_OF_ARTICLES, LIMIT_OF_LINES = 50, 5, 50
PENALTY_OF_SPLITS = 0.3


class Labelled(NamedTuple):
    """The entries of one page. A label is None where either answer would do."""

    name: str
    lists: list[list[Measured]]
    labels: list[bool | None]
    limit: int
    """The entries with one label on all such pages of a site together count as at most this many."""


def path_of(url: str) -> str:
    return re.sub(r"(/index)?(\.html?)?/?$", "", unquote(urlsplit(url).path))


def read(site: Site) -> SitePages:
    """Return the pages to which links lead from the start page."""

    def name_of(url: str) -> str | None:
        return f"host{path_of(url) or '/'}" if url.startswith(ORIGIN) else None

    paths = {
        name_of(ORIGIN + path): path
        for path in site.files
        if path.endswith((".html", ".htm")) or path in site.settings.get("html", ())
    }
    pages, queue = (
        SitePages(name_of, is_awaited=lambda name: False),
        [name_of(ORIGIN + site.settings["start"])],
    )
    for name in (each for each in queue if each and each not in pages):
        pages.add_alias(name, None if name not in paths else name)
        if name not in paths:
            continue
        body = site.files[paths[name]]
        for origin in site.settings["origins"]:
            body = body.replace(origin.encode(), ORIGIN.encode())
        download = Download(ORIGIN + paths[name], body, "text/html; charset=utf-8")
        page = AnyJournalPage(download, AnyJournalSite(), ExtractionOptions())
        try:
            page.show_to(pages, name, page.found)
            queue += (name_of(link.url) for link in page.links)
        except PageError:
            pages.add_alias(name, None)
    pages.cut()
    return pages


def labelled(pages: SitePages, truth: Sequence[dict]) -> Iterator[Labelled]:
    """Label each entry by whether its title is that of a true article."""
    own_pages = {path_of(url) for each in truth for url in [each["url"], *each.get("other_urls", ())] if url}
    by_title = {
        letters(each[name]): each for each in truth for name in ("title", "title_en") if each.get(name)
    }

    def is_an_article(name: str | None) -> bool:
        return bool(name) and path_of(f"/{name.partition('/')[2]}") in own_pages

    def label(name: str, entry: Measured) -> bool | None:
        if entry.is_an_article is not None:
            return None
        if is_an_article(name) and not entry.own_page:
            return False
        title = entry.title
        alike = [each for each in by_title if each[:5] == title[:5] or each[-5:] == title[-5:]]
        if near := difflib.get_close_matches(title, alike, 1, 0.85):
            return None if by_title[near[0]].get("optional") else True
        is_a_translation = any(each.get("title_en") for each in truth) and entry.is_signed and title.isascii()
        return None if is_an_article(entry.own_page) or is_a_translation else False

    for name in pages:
        lists = measure(pages, name)
        labels = [label(name, entry) for entry in chain(*lists)]
        # The lists on an article's page are many, and are seldom asked about.
        yield Labelled(name, lists, labels, LIMIT_OF_ARTICLES if is_an_article(name) else LIMIT_OF_LISTINGS)


def regress(
    sites: Sequence[Sequence[tuple[Signs, bool | None, float]]], weights: Sequence[float]
) -> dict[str, float]:
    """Return the weights of a logistic regression. Each example has its signs, its label and its page's `limit`."""
    rows, labels, shares = [], [], []
    for site, weight in zip(sites, weights, strict=True):
        counts = Counter(each[1:] for each in site)
        for signs, label, limit in (each for each in site if each[1] is not None):
            rows.append(signs | {BIAS: 1})
            labels.append(label)
            shares.append(weight * min(1, limit / counts[label, limit]))
    (table, columns), truth, share = table_of(rows), np.array(labels), np.array(shares)

    def loss(weights):
        scores = table @ weights
        return share @ (np.logaddexp(0, scores) - truth * scores), table.T @ (share * (expit(scores) - truth))

    return minimised(loss, columns, PENALTY)


def table_of(rows: Sequence[Signs]) -> tuple[np.ndarray, list[str]]:
    """Return the signs as a matrix, and the names of its columns."""
    columns = {name: at for at, name in enumerate(sorted({name for row in rows for name in row}))}
    table = np.zeros((len(rows), len(columns)))
    for at, row in enumerate(rows):
        table[at, [columns[name] for name in row]] = list(row.values())
    return table, list(columns)


def minimised(loss, columns: Sequence[str], strength: float) -> dict[str, float]:
    """Return the weights with the least loss. `loss` returns its value and its gradient."""
    penalty = np.array([strength * (name != BIAS) for name in columns])
    # A sign's mean over the list, and its lack, share one prior.
    prior = np.array([PRIOR / (1 + name.startswith(("across", "only"))) for name in columns])

    def penalised(weights):
        value, gradient = loss(weights)
        return value + penalty @ (weights - prior) ** 2 / 2, gradient + penalty * (weights - prior)

    bounds = [(None if name == BIAS else 0, None if name == BIAS else LARGEST) for name in columns]
    best = minimize(penalised, np.zeros(len(columns)), jac=True, bounds=bounds, options={"ftol": 1e-7}).x
    return {
        name: weight for name, each in zip(columns, best, strict=True) if (weight := round(float(each), 2))
    }


def fit(sites: Sequence[Sequence[Labelled]], weights: Sequence[float]) -> Weights:
    def alone(site, *, is_signed):
        return [
            (entry.signs, label, page.limit)
            for page in site
            for entry, label in zip(chain(*page.lists), page.labels, strict=True)
            if entry.is_signed == is_signed
        ]

    def in_context(site):
        weighed = Chances(dict, first)
        for page in site:
            weighed.add(page.name, page.lists)
        return [
            (signs, label, page.limit)
            for page in site
            for (_, signs), label in zip(weighed.in_context(page.name), page.labels, strict=True)
        ]

    signed, unsigned = (
        regress([alone(site, is_signed=each) for site in sites], weights) for each in (True, False)
    )
    first = fitted_weights()._replace(signed=signed, unsigned=unsigned)
    return first._replace(in_context=regress(list(map(in_context, sites)), weights))


class Part(NamedTuple):
    """A part of a line, with the signs of each way to read it. The last way finds no names."""

    text: str
    choices: list[Signs]
    are_right: list[bool]


class RecordingReader(LineReader):
    """Keeps the choices for each part of a line, by the part's text."""

    def __init__(self, line, parts: dict[str, list[Choice]]) -> None:
        super().__init__(line, None)
        self.parts = parts

    def choices(self, start, end, *, is_cited):
        found = super().choices(start, end, is_cited=is_cited)
        if found:
            self.parts[self._text[start:end]] = found
        return found


def lines_of(site: Site) -> Iterator[SlottedLine]:
    for path, body in site.files.items():
        if body and (path.endswith((".html", ".htm")) or path in site.settings.get("html", ())):
            download = Download(ORIGIN + path, body, "text/html; charset=utf-8")
            with suppress(PageError):
                yield from slotted_lines(
                    AnyJournalPage(download, AnyJournalSite(), ExtractionOptions()).document
                )


def labelled_splits(lines: Iterable[SlottedLine], truth: Sequence[dict]) -> Iterator[Part]:
    """Yield each part of a line that may hold names, if it is a true title, a true byline, or both."""
    titles = {letters(each[name]) for each in truth for name in ("title", "title_en") if each.get(name)}
    starts = re.compile("|".join(re.escape(title[:25]) for title in titles) or "$^")
    bylines = [{max(name_key(name), key=len, default="") for name in each["authors"]} for each in truth]
    parts: dict[str, list[Choice]] = {}

    def has_a_byline(text: str) -> bool:
        found = {*name_key(text)}
        return any(each and each <= found for each in bylines)

    for line in {each.text: each for each in lines if len(each.text) < LONGEST_BYLINE}.values():
        if starts.search(letters(line.text)) or has_a_byline(line.text):
            RecordingReader(line, parts).pieces()
    for text, choices in parts.items():
        sides = [
            next((letters(piece.text) for piece in each.pieces if not piece.names), "") for each in choices
        ]
        if starts.search(letters(text)) and letters(text) not in titles:
            right = [each in titles and has_a_byline(text) for each in sides] + [False]
        else:
            is_a_title = letters(text) in titles
            right = [not (each or is_a_title) and has_a_byline(text) for each in sides] + [is_a_title]
        if any(right):
            yield Part(text, [*(each.signs for each in choices), {}], right)


def splits_of(site: Site) -> list[Part]:
    return list(labelled_splits(lines_of(site), site.truth))


def fit_splits(sites: Sequence[Sequence[Part]], weights: Sequence[float]) -> dict[str, float]:
    """Return the weights of a conditional logistic regression, which chooses one reading of each part."""
    parts = [
        (each, weight * min(1, LIMIT_OF_LINES / len(site)))
        for site, weight in zip(sites, weights, strict=True)
        for each in site
    ]
    table, columns = table_of([signs for (_, choices, _), _ in parts for signs in choices])
    right = np.array([each for (_, _, labels), _ in parts for each in labels])
    sizes, share = (
        np.array([len(labels) for (_, _, labels), _ in parts]),
        np.array([each for _, each in parts]),
    )
    starts = np.cumsum(sizes) - sizes

    def loss(weights):
        odds = np.exp(table @ weights)
        of_all, of_right = np.add.reduceat(odds, starts), np.add.reduceat(odds * right, starts)
        errors = odds * (np.repeat(share / of_all, sizes) - right * np.repeat(share / of_right, sizes))
        return share @ np.log(of_all / of_right), table.T @ errors

    return minimised(loss, columns, PENALTY_OF_SPLITS)


def write(weights: Weights) -> None:
    lines = [
        "# Written by `python -m benchmarks.layout_weights`. `signs.py` says in which direction each sign counts."
    ]
    for table, own in weights._asdict().items():
        ranked = sorted(own.items(), key=lambda each: -abs(each[1]))
        lines += ["", f"[{table}]", *(f'"{name}" = {weight}' for name, weight in ranked)]
    Path(chances.__file__).with_name("weights.toml").write_text("\n".join([*lines, ""]), encoding="utf-8")


def examples_of(site: Site) -> list[Labelled]:
    return list(labelled(read(site), site.truth))


def main() -> None:
    sites = [*real_sites(runpy.run_path(str(REAL / "score.py"))), *invented_sites()]
    sites = [site for site in sites if not site.group.startswith("unseen")]
    shares = [WEIGHT_OF_SETS.get(site.group, 1) for site in sites]
    with Pool() as pool:
        write(fitted_weights()._replace(splits=fit_splits(pool.map(splits_of, sites, 1), shares)))
    # The entries depend on how their lines are split.
    fitted_weights.cache_clear()
    with Pool() as pool:
        write(fit(pool.map(examples_of, sites, 1), shares))


if __name__ == "__main__":
    main()
