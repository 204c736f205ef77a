"""Whether a harvest is complete, by the site's own evidence. For any site that cannot be known."""

from collections import Counter
from dataclasses import dataclass
from typing import ClassVar

from moluch_crawler.store.audits import AuditResult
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

    def examine(self) -> AuditResult | None:
        """Asked for when a crawl has come to its end. It is stored, and any shortfall in it fails the run."""
        return None

    def judge(self, tally: Counter[State], is_finished: bool) -> list[str]:
        """For what is no matter of completeness. Returns lines for the summary, and fails the run where it must."""
        return []
