"""What a crawl's audit has found. The summary, `status`, the report and the exit status all read this."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from sqlalchemy import select, update

from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import crawls
from moluch_crawler.terminal.console import counted

HIDDEN = "hidden"
"""The kind of evidence that a script shows more than the page does."""
Accepted = Mapping[str, Mapping[str, int]]
"""For each subject, the size up to which each kind of evidence is accepted."""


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
class Finding:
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

    def judge(self, accepted: Accepted) -> None:
        sizes = accepted.get(self.subject, {})
        for each in self.evidence:
            if each.grade is Grade.SHORTFALL and each.size <= sizes.get(each.kind, -1):
                each.grade = Grade.ACCEPTED
        self.grade = min((each.grade for each in self.evidence), key=list(Grade).index, default=Grade.SOUND)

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
    findings: list[Finding]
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

    def graded(self, grade: Grade) -> list[Finding]:
        return [each for each in self.findings if each.grade is grade]

    def lacking(self) -> list[Finding]:
        """The shortfalls, accepted or not."""
        return [each for each in self.findings if each.grade in (Grade.SHORTFALL, Grade.ACCEPTED)]


def accepted(database: Database, crawl_id: int) -> Accepted:
    return database.scalar(select(crawls.c.accepted).where(crawls.c.id == crawl_id)) or {}


def accept(database: Database, crawl_id: int, findings: Iterable[Finding]) -> None:
    sizes = {subject: dict(kinds) for subject, kinds in accepted(database, crawl_id).items()}
    for finding in findings:
        sizes.setdefault(finding.subject, {}).update({each.kind: each.size for each in finding.evidence})
    database.change(update(crawls).where(crawls.c.id == crawl_id).values(accepted=sizes))


def save(database: Database, crawl_id: int, result: AuditResult | None) -> None:
    database.change(update(crawls).where(crawls.c.id == crawl_id).values(audit=result and asdict(result)))


def load(database: Database) -> dict[int, AuditResult]:
    """By crawl. One that has run since its audit, and has not come to its end, has none."""
    audited = select(crawls.c.id, crawls.c.audit).where(crawls.c.audit.is_not(None))
    return {
        crawl_id: AuditResult(**audit | {"findings": list(map(_finding, audit["findings"]))})
        for crawl_id, audit in database.rows(audited)
    }


def _finding(saved: Any) -> Finding:
    evidence = [Evidence(**each | {"grade": Grade(each["grade"])}) for each in saved["evidence"]]
    return Finding(**saved | {"grade": Grade(saved["grade"]), "evidence": evidence})
