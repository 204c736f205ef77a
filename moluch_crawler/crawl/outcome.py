"""What a run has done, and what it has to tell."""

from dataclasses import dataclass, field


@dataclass(eq=False)
class Outcome:
    fetched: int = 0
    failed: int = 0
    stored: int = 0
    replaced: int = 0
    site_worked: bool = False
    """Whether a page of the kind that the crawl is after came well."""
    closed_by_spider: bool = False
    """Whether a callback raised CloseSpider."""
    notes: list[str] = field(default_factory=list)
    """For the closing summary."""
    problems: list[str] = field(default_factory=list)
    """Why the run fails. The first is its last line."""
    is_concluded: bool = False

    def fail(self, problem: str) -> None:
        """The run goes on, and will exit 1."""
        if problem not in self.problems:
            self.problems.append(problem)
