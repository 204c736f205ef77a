"""Which year each issue is of. An index may show a December issue under January, so at a year's edge it is doubted."""

from collections.abc import Mapping

from moluch_crawler.store import issues
from moluch_crawler.store.database import Database
from moluch_crawler.values.ranges import Ranges


class Years:
    def __init__(self, database: Database, wanted: Ranges | None) -> None:
        self._database = database
        self._wanted = wanted
        self._years = issues.years(database)
        self._certain = issues.dated_by_themselves(database)
        self._doubted = self._edges()
        self.have_widened = False
        """Whether an issue has come into scope since this was last reset."""

    def of(self, site: str, issue: int) -> int | None:
        """None while the issue's own page, or an article, has yet to decide."""
        return None if (site, issue) in self._doubted else self._years.get((site, issue))

    def on(self, site: str) -> dict[int, int]:
        return {issue: year for (of_site, issue), year in self._years.items() if of_site == site}

    def learn(self, site: str, year_of: Mapping[int, int], *, is_own_word: bool) -> None:
        """An issue's own word outranks the index's, and settles a year that was only told."""

        def is_news(issue: int, year: int) -> bool:
            is_open, differs = (site, issue) not in self._certain, self._years.get((site, issue)) != year
            return (is_open or differs) if is_own_word else (is_open and differs)

        news = {issue: year for issue, year in year_of.items() if is_news(issue, year)}
        if not news:
            return
        issues.set_years(self._database, site, news, is_own_word=is_own_word)
        self._years.update({(site, issue): year for issue, year in news.items()})
        self._certain.update((site, issue) for issue in news if is_own_word)
        doubted = self._edges()
        self.have_widened |= not doubted <= self._doubted
        self._doubted = doubted

    def _edges(self) -> set[tuple[str, int]]:
        """The first issue after a year that is wanted, and the last before one."""
        if not (wanted := self._wanted):
            return set()
        places = sorted(self._years)
        edges = set()
        for at, place in enumerate(places):
            year = self._years[place]
            for step in (-1, 1):
                beside = places[at + step] if 0 <= at + step < len(places) else None
                is_edge = not beside or beside[0] != place[0] or self._years[beside] != year
                if is_edge and year not in wanted and year + step in wanted:
                    edges.add(place)
        return edges - self._certain
