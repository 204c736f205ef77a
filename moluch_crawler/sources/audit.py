"""Whether a harvest is complete. For any site that cannot be known."""

from collections import Counter
from dataclasses import dataclass
from typing import ClassVar

from moluch_crawler.store.tables import State


@dataclass(eq=False)
class Audit:
    """Its fields name the parts of the run that it needs."""

    needs_every_page: ClassVar[bool] = True
    """Whether a page that failed fails the run."""
    early_articles: ClassVar[int] = 200

    def early_warnings(self) -> list[str]:
        """Asked for once, when `early_articles` are in."""
        return []

    def judge(self, tally: Counter[State], is_finished: bool) -> list[str]:
        """Returns lines for the summary, and fails the run where it must."""
        return []
