"""What a crawl's audit has found. The summary, `status`, the report and the exit status all read this."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from sqlalchemy import select, update

from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import crawls
from moluch_crawler.utils.console import counted


class Grade(StrEnum):
    SHORTFALL = "shortfall"
    """It fails the run."""
    ACCEPTED = "accepted"
    WARNING = "warning"
    SOUND = "sound"


@dataclass(slots=True)
class Evidence:
    kind: str
    text: str
    size: int = 1
    """How much is lacking. An accepted shortfall that grows fails the run again."""
    grade: Grade = Grade.SHORTFALL


@dataclass(slots=True)
class Subject:
    """One row of an audit: an issue, a listing, a whole journal."""

    subject: str
    """Its name, the same from run to run."""
    site: str
    issue: int | None = None
    listing: str | None = None
    url: str | None = None
    stored: int = 0
    expected: int | None = None
    """None where the site does not tell."""
    details: dict[str, str] = field(default_factory=dict)
    """Whatever else the source has to show, by label."""
    evidence: list[Evidence] = field(default_factory=list)
    grade: Grade = Grade.SOUND

    def add(self, evidence: Evidence) -> None:
        """Add a finding. The subject's grade is the worst of its findings'."""
        self.evidence.append(evidence)
        self.grade = min(self.grade, evidence.grade, key=list(Grade).index)

    def is_named_in(self, names: Sequence[str]) -> bool:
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
    unit: str
    """What it checks, in the singular: "issue", "journal"."""
    checked: int
    findings: list[Subject]
    """A source may leave out those that are sound."""
    next_step: str = ""
    """For its shortfalls."""

    @property
    def verdict(self) -> str:
        return self.summary(is_complete=True)

    def summary(self, is_complete: bool) -> str:
        """Say what was checked and found. Only a complete collection can have no sign of more."""
        grades = {
            Grade.SHORTFALL: "shortfall",
            Grade.ACCEPTED: "accepted shortfall",
            Grade.WARNING: "warning",
        }
        found = [counted(count, noun) for grade, noun in grades.items() if (count := len(self.graded(grade)))]
        if not self.checked:
            return ", ".join([f"no {self.unit} could be checked", *found])
        if is_complete and not found:
            found = ["no sign of more"]
        return ", ".join([f"{counted(self.checked, self.unit)} checked", *found])

    def graded(self, grade: Grade) -> list[Subject]:
        return [each for each in self.findings if each.grade is grade]

    def lacking(self) -> list[Subject]:
        """The shortfalls, accepted or not."""
        return [each for each in self.findings if each.grade in (Grade.SHORTFALL, Grade.ACCEPTED)]


def accepted_shortfalls(database: Database, crawl_id: int) -> dict[str, dict[str, int]]:
    """Return for each subject the size up to which each kind of finding is accepted."""
    return database.scalar(select(crawls.c.accepted).where(crawls.c.id == crawl_id)) or {}


def save_accepted_shortfalls(
    database: Database, crawl_id: int, sizes: Mapping[str, Mapping[str, int]]
) -> None:
    database.change(update(crawls).where(crawls.c.id == crawl_id).values(accepted=sizes))


def save_audit(database: Database, crawl_id: int, result: AuditResult | None) -> None:
    database.change(update(crawls).where(crawls.c.id == crawl_id).values(audit=result and asdict(result)))


def load_audits(database: Database) -> dict[int, AuditResult]:
    """By crawl. One that has run since its audit, and has not come to its end, has none."""
    audited = select(crawls.c.id, crawls.c.audit).where(crawls.c.audit.is_not(None))
    return {
        crawl_id: AuditResult(**audit | {"findings": list(map(_finding, audit["findings"]))})
        for crawl_id, audit in database.rows(audited)
    }


def _finding(saved: Any) -> Subject:
    evidence = [Evidence(**each | {"grade": Grade(each["grade"])}) for each in saved["evidence"]]
    return Subject(**saved | {"grade": Grade(saved["grade"]), "evidence": evidence})
