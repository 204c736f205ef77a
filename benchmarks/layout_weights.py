"""Fits the weights by which an entry is taken for an article: python -m benchmarks.layout_weights

It reads the sites of `benchmarks.layouts` without a crawl, labels each entry by the site's true records, and writes
moluch_crawler/extraction/layout/weights.toml. No weight may be negative, so a sign counts only in the direction that
the code gives it. The set `unseen` is left out. It needs SciPy, from benchmarks/requirements.txt.
"""

import difflib
import re
import runpy
from collections import Counter
from collections.abc import Iterator, Sequence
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
from moluch_crawler.extraction.layout.chances import BIAS, Chances, Weights
from moluch_crawler.extraction.layout.signs import Measured, Signs, measure
from moluch_crawler.extraction.layout.site_pages import SitePages
from moluch_crawler.extraction.pages import Download, ExtractionOptions
from moluch_crawler.extraction.sites import AnyJournalSite
from moluch_crawler.utils.text import letters

ORIGIN = "http://127.0.0.1"
PRIOR, PENALTY = 0.5, 8.0
"""An L2 penalty draws each weight towards the prior. Both were chosen by cross-validation over sites."""
WEIGHT_OF_SETS = {"real": 4, "others1": 0.3, "others2": 0.3, "others3": 0.3}
"""Real sites count for more, and those that were written to be full of misleading lists for less."""
LIMIT_OF_LISTINGS, LIMIT_OF_ARTICLES = 50, 5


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
    columns = {name: at for at, name in enumerate(sorted({name for row in rows for name in row}))}
    table, truth, share = np.zeros((len(rows), len(columns))), np.array(labels), np.array(shares)
    for at, row in enumerate(rows):
        table[at, [columns[name] for name in row]] = list(row.values())
    penalty = np.array([PENALTY * (name != BIAS) for name in columns])
    # A sign's mean over the list, and its lack, share one prior.
    prior = np.array([PRIOR / (1 + name.startswith(("across", "only"))) for name in columns])

    def loss(weights):
        scores = table @ weights
        value = share @ (np.logaddexp(0, scores) - truth * scores) + penalty @ (weights - prior) ** 2 / 2
        return value, table.T @ (share * (expit(scores) - truth)) + penalty * (weights - prior)

    bounds = [(None if name == BIAS else 0, None) for name in columns]
    best = minimize(loss, np.zeros(len(columns)), jac=True, bounds=bounds, options={"ftol": 1e-7}).x
    return {name: weight for name, at in columns.items() if (weight := round(float(best[at]), 2))}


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

    first = Weights(
        *(regress([alone(site, is_signed=each) for site in sites], weights) for each in (True, False)), {}
    )
    return first._replace(in_context=regress(list(map(in_context, sites)), weights))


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
    sites = [site for site in sites if site.group != "unseen"]
    with Pool() as pool:
        examples = pool.map(examples_of, sites, 1)
    write(fit(examples, [WEIGHT_OF_SETS.get(site.group, 1) for site in sites]))


if __name__ == "__main__":
    main()
