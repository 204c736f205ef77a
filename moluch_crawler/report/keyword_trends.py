"""Keywords whose share of articles rose or fell by more than chance would explain."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from moluch_crawler.store.census import Census, Facet, Split

FEWEST_ARTICLES = 10
SMALLEST_RATIO = 1.25
FALSE_DISCOVERY_RATE = 0.05
_SHOWN = 8


@dataclass(frozen=True, slots=True)
class Period:
    first: int
    last: int
    articles: int
    """Those that have keywords: whole early years may have none, which says nothing of any one keyword."""


@dataclass(frozen=True, slots=True)
class Trend:
    keyword: str
    earlier: int
    later: int


@dataclass(frozen=True, slots=True)
class Trends:
    earlier: Period
    later: Period
    rising: list[Trend]
    falling: list[Trend]


def find_trends(census: Census, with_keywords: Mapping[int, int]) -> Trends | None:
    """`with_keywords` counts each year's articles that have any. None unless two years have some."""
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
        return after - before if max(before, after) >= SMALLEST_RATIO * min(before, after) else 0

    def strongest(splits: Sequence[Split], sign: int) -> list[Trend]:
        moved = sorted((split for split in splits if sign * change(split) > 0), key=lambda s: -abs(change(s)))
        return [Trend(census.spelling(Facet.KEYWORD, key), *counts) for key, *counts in moved[:_SHOWN]]

    real = _beyond_chance(
        census.keywords_split_at(later.first, FEWEST_ARTICLES), later.articles / running[-1]
    )
    return Trends(earlier, later, strongest(real, 1), strongest(real, -1))


def _beyond_chance(splits: Sequence[Split], share_of_later: float) -> list[Split]:
    """An exact binomial test of each, then Benjamini-Hochberg: among thousands, some always look lucky."""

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
