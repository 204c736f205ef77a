"""`scrapy trends`: how many of each year's articles match each term."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from moluch_crawler.choosing.filters import Filters, choose
from moluch_crawler.exporters.text_formats import without_formulas
from moluch_crawler.store.gaps import incomplete_years
from moluch_crawler.store.selection import Selection
from moluch_crawler.terminal.printable import printable

_BAR = 32
_EIGHTHS = " ▏▎▍▌▋▊▉"


@dataclass(frozen=True, slots=True)
class TermTrends:
    totals: dict[int, int]
    """The articles of each year that has any, in rising order."""
    matches: dict[str, dict[int | None, int]]
    incomplete: set[int]
    undated: int

    def rows(self, term: str) -> Iterator[tuple[int, int, float]]:
        """Year, articles and share."""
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
        """The bars show shares, on one scale for all terms."""
        most = max(share for term in self.matches for *_, share in self.rows(term)) or 1
        width = len(f"{max(self.totals.values()):,}")
        lines = []
        for term in self.matches:
            lines.append(printable(term))
            for year, count, share in self.rows(term):
                whole, part = divmod(max(round(8 * _BAR * share / most), bool(count)), 8)
                lines.append(
                    f"  {year}{'*' if year in self.incomplete else ' '} {count:{width},} of "
                    f"{self.totals[year]:{width},} {share:7.2%}  {'█' * whole}{_EIGHTHS[part]}".rstrip()
                )
            lines.append("")
        return "\n".join(lines)


def _decimal(share: float) -> str:
    """Never as 1e-05, which a sheet may take for text."""
    return f"{share:.8f}".rstrip("0").rstrip(".")


def count_terms(everything: Selection, terms: Sequence[str], filters: Filters) -> TermTrends:
    """`or_` and `not_` go with each term. The other filters choose the articles that the shares are of."""
    of_term: Filters = {"or_": filters.get("or_"), "not_": filters.get("not_")}
    chosen = choose(everything, filters | {"or_": None, "not_": None})
    counts = chosen.count_by_year()
    totals = {year: counts[year] for year in sorted(filter(None, counts))}
    matches = {term: choose(chosen, of_term | {"query": term}).count_by_year() for term in terms}
    return TermTrends(totals, matches, incomplete_years(chosen.database, totals), counts.get(None, 0))
