"""Defines and stores the result of a crawl's completeness checks, for the summary, `status` and the report."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from sqlalchemy import select, update

from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import crawls
from moluch_crawler.utils.console import counted


class Grade(StrEnum):
    """Says how serious a finding is, from the worst to the best."""

    SHORTFALL = "shortfall"
    """Articles are missing, which fails the run."""
    ACCEPTED = "accepted"
    """Articles are missing, and the user has accepted that with `accept_shortfall`."""
    WARNING = "warning"
    SOUND = "sound"


@dataclass(slots=True)
class Evidence:
    """Describes one finding about a subject."""

    kind: str
    text: str
    size: int = 1
    """This is how much is missing. If an accepted finding grows, it fails the run again."""
    grade: Grade = Grade.SHORTFALL


@dataclass(slots=True)
class Subject:
    """Holds the findings about one issue, listing or journal."""

    subject: str
    """This is its name, which is the same in every run."""
    site: str
    issue: int | None = None
    listing: str | None = None
    url: str | None = None
    stored: int = 0
    expected: int | None = None
    """This is None if the site does not say how many articles there are."""
    details: dict[str, str] = field(default_factory=dict)
    """These are further things to show, by label."""
    evidence: list[Evidence] = field(default_factory=list)
    grade: Grade = Grade.SOUND

    def add(self, evidence: Evidence) -> None:
        """Add a finding. The subject's grade is the worst of its findings'."""
        self.evidence.append(evidence)
        self.grade = min(self.grade, evidence.grade, key=list(Grade).index)

    def is_named_in(self, names: Sequence[str]) -> bool:
        """Return whether the values of `accept_shortfall` include this subject."""
        return not {"all", self.subject, self.url, str(self.issue)}.isdisjoint(names)

    def __str__(self) -> str:
        count = f" ({self.stored:,} of {self.expected:,} stored)" if self.expected else ""
        if self.expected == self.stored and self.grade is Grade.SHORTFALL:
            count = f" ({self.stored:,} stored)"
        told = [f"{label}: {value}" for label, value in self.details.items()]
        words = "; ".join([*told, *(each.text for each in self.evidence)])
        return f"{self.subject}{count}{words and ': '}{words}"


@dataclass(slots=True)
class AuditResult:
    """Holds what the checks found at the end of a crawl."""

    unit: str
    """This names what was checked, in the singular, such as "issue" or "journal"."""
    checked: int
    findings: list[Subject]
    """Subjects with no finding may be left out."""
    next_step: str = ""
    """This tells the user what to do about missing articles."""
    counted_from: str = ""
    """This names what the expected articles were counted from. It is empty if some were left out on purpose."""

    def summary(self, is_complete: bool) -> str:
        """Say what was checked and found. The word "complete" comes only with the source of the count."""
        grades = {
            Grade.SHORTFALL: "shortfall",
            Grade.ACCEPTED: "accepted shortfall",
            Grade.WARNING: "warning",
        }
        found = [counted(count, noun) for grade, noun in grades.items() if (count := len(self.graded(grade)))]
        if not self.checked:
            return ", ".join([f"no {self.unit} could be checked", *found])
        if self.counted_from:
            found.append(
                f"{'complete according to' if is_complete and not found else 'compared with'} {self.counted_from}"
            )
        elif is_complete and not found:
            found = ["no sign of more"]
        return ", ".join([f"{counted(self.checked, self.unit)} checked", *found])

    def graded(self, grade: Grade) -> list[Subject]:
        """Return the subjects that have this grade."""
        return [each for each in self.findings if each.grade is grade]

    def with_missing_articles(self) -> list[Subject]:
        """Return the subjects with missing articles, whether or not the user has accepted that."""
        return [each for each in self.findings if each.grade in (Grade.SHORTFALL, Grade.ACCEPTED)]


def accepted_shortfalls(database: Database, crawl_id: int) -> dict[str, dict[str, int]]:
    """Return for each subject the size up to which each kind of finding is accepted."""
    return database.scalar(select(crawls.c.accepted).where(crawls.c.id == crawl_id)) or {}


def save_accepted_shortfalls(
    database: Database, crawl_id: int, sizes: Mapping[str, Mapping[str, int]]
) -> None:
    """Store the sizes that `accepted_shortfalls` returns."""
    database.change(update(crawls).where(crawls.c.id == crawl_id).values(accepted=sizes))


def save_audit(database: Database, crawl_id: int, result: AuditResult | None) -> None:
    """Store a crawl's result, or clear it with None."""
    database.change(update(crawls).where(crawls.c.id == crawl_id).values(audit=result and asdict(result)))


def load_audits(database: Database) -> dict[int, AuditResult]:
    """Return the results by crawl id. A crawl whose last run did not reach the end has none."""
    audited = select(crawls.c.id, crawls.c.audit).where(crawls.c.audit.is_not(None))
    return {
        crawl_id: AuditResult(**audit | {"findings": list(map(_finding, audit["findings"]))})
        for crawl_id, audit in database.rows(audited)
    }


def _finding(saved: Any) -> Subject:
    evidence = [Evidence(**each | {"grade": Grade(each["grade"])}) for each in saved["evidence"]]
    return Subject(**saved | {"grade": Grade(saved["grade"]), "evidence": evidence})
