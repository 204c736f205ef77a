"""Completeness checks. A check is a function that takes a `Harvest` and yields findings; a spider lists its own."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from moluch_crawler.errors import Cause, MoluchError
from moluch_crawler.record import Record
from moluch_crawler.scheduler.failures import describe, next_step
from moluch_crawler.store.audits import (
    AuditResult,
    Evidence,
    Grade,
    Subject,
    accepted_shortfalls,
    save_accepted_shortfalls,
)
from moluch_crawler.store.tables import State, Via
from moluch_crawler.utils.console import as_warning, counted, such_as
from moluch_crawler.utils.typed_json import unpack

if TYPE_CHECKING:
    from moluch_crawler.extensions.run import Run

logger = logging.getLogger(__name__)


@dataclass
class Finding:
    """One thing that a check has noticed. Unless it is a warning or a note, it makes the run exit 1."""

    text: str
    subject: Subject | None = None
    """The issue or page that lacks articles. With one, `status` lists it and `accept_shortfall` can accept it."""
    kind: str = ""
    """A name for this sort of finding that stays the same from run to run."""
    size: int = 1
    """How many articles are missing. An accepted finding that grows makes the run fail again."""
    is_warning: bool = False
    retry: Sequence[Any] = ()
    """The rows of the pages that a later run should fetch again."""
    cause: Cause | None = None
    is_note: bool = False
    """A note is a plain line of the summary, such as a row of a table."""


class Harvest:
    """What a check can look at: the run, the database, and the articles that the crawl has stored."""

    def __init__(self, run: "Run", *, is_finished: bool) -> None:
        self.run, self.database, self.pages = run, run.database, run.pages
        self.spider: Any = run.crawler.spider
        self.is_finished = is_finished
        """Whether the queue is empty. Checks also run after a stop, as at a CLOSESPIDER limit."""
        self.is_sample = run.hooks.is_sample
        """Whether `scrapy doctor` has fetched only some of the pages. `is_finished` is then true as well."""
        self.has_failed = bool(run.problems)
        """Whether the run or an earlier check has already found a problem."""
        self.checked = 0
        """How many issues the checks could examine."""
        self.counted_from = ""
        """What the expected articles were counted from, in words."""
        self.has_audit = False
        """Whether the checks have compared the harvest with the site's own listings."""

    def articles(self) -> Iterator[Record]:
        """Yield the stored records that are in the crawl's scope."""
        return self.run.articles.records(self.run.hooks.article_scope())

    def items(self) -> Iterator[Any]:
        """Yield the crawl's stored items that are not articles."""
        return (unpack(item) for _, item in self.run.items.own())


Check = Callable[[Harvest], Iterable[Finding]]

HIDDEN = "hidden"
"""The kind of finding that says that a script shows more articles than the page does."""
GIVEN_UP = "given up"
"""The kind of finding about pages that only `-a refresh=failed` requests again."""
_MAY_BE_HIDDEN = frozenset({"count", "pages", "small", "unlisted", "empty", "blind"})
"""The kinds of finding that a script may explain."""


@dataclass
class CheckResults:
    """The findings of all checks, sorted by what the run does with them."""

    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    """The warnings and notes, as they are printed."""
    audit: AuditResult | None = None
    """The findings that have a subject."""
    retry: list[tuple[Subject, Any]] = field(default_factory=list)
    has_accepted_any: bool = False
    """Whether `accept_shortfall` named a finding of this run."""


def run_checks(harvest: Harvest, checks: Iterable[Check], *, accept: Sequence[str] = ()) -> CheckResults:
    """Run the checks in order. Findings about the subjects named in `accept` are accepted from now on."""
    run, results = harvest.run, CheckResults()
    accepted = accepted_shortfalls(run.database, run.crawl.id)
    subjects: dict[str, Subject] = {}
    has_bot_check = False
    for finding in (each for check in checks for each in _findings_of(check, harvest)):
        if not finding.subject:
            if finding.is_note or finding.is_warning:
                results.warnings.append(finding.text if finding.is_note else as_warning(finding.text))
            else:
                results.problems.append(finding.text)
                harvest.has_failed = True
            continue
        subject = subjects.setdefault(finding.subject.subject, finding.subject)
        if not finding.is_warning and subject.is_named_in(accept):
            sizes = accepted.setdefault(subject.subject, {})
            sizes[finding.kind] = max(finding.size, sizes.get(finding.kind, 0))
            results.has_accepted_any = True
        grade = grade_of(finding, accepted.get(subject.subject, {}))
        subject.add(Evidence(finding.kind, finding.text, finding.size, grade))
        results.retry += [(subject, page) for page in finding.retry]
        harvest.has_failed |= grade is Grade.SHORTFALL
        has_bot_check |= finding.cause is Cause.BOT_CHECK
    if results.has_accepted_any:
        save_accepted_shortfalls(run.database, run.crawl.id, accepted)
    if harvest.has_audit or subjects:
        found = sorted(subjects.values(), key=lambda each: (each.site, each.issue or 0, each.subject))
        step = _next_step(found, has_bot_check, may_try_browser=run.hooks.may_try_browser)
        results.audit = AuditResult("issue", harvest.checked, found, step, harvest.counted_from)
    return results


def _findings_of(check: Check, harvest: Harvest) -> Iterator[Finding]:
    """Yield a check's findings. A check that raises fails the run, and the other checks still run."""
    try:
        yield from check(harvest)
    except MoluchError:
        raise
    except Exception as error:
        name = getattr(check, "__name__", repr(check))
        logger.exception("The check %s raised an error", name)
        yield Finding(
            f"The check {name} raised {describe(error)}. Correct it, and run the same command again."
        )


def grade_of(finding: Finding, accepted_sizes: Mapping[str, int]) -> Grade:
    """Grade a finding, given the size up to which each kind has been accepted for its subject."""
    if finding.is_warning:
        return Grade.WARNING
    return Grade.ACCEPTED if finding.size <= accepted_sizes.get(finding.kind, -1) else Grade.SHORTFALL


def _next_step(subjects: Sequence[Subject], has_bot_check: bool, *, may_try_browser: bool) -> str:
    kinds = {each.kind for subject in subjects for each in subject.evidence if each.grade is Grade.SHORTFALL}
    if has_bot_check:
        step = "The site shows a bot check: wait, or ask its owners, then run the same command again"
    elif may_try_browser and HIDDEN in kinds:
        return "A script hides articles: run again with -a browser=1"
    elif GIVEN_UP in kinds:
        step = "Once the site works, run again with -a refresh=failed"
    else:
        step = "Once the site works, run the same command again"
    if may_try_browser and kinds & {*_MAY_BE_HIDDEN, HIDDEN}:
        step += ", or with -a browser=1 if a script hides articles"
    return step


def failed_start_pages(harvest: Harvest) -> Iterator[Finding]:
    """Fail the run if a start page could not be read."""
    if (page := _first_failure(harvest)) and page.via == Via.START:
        yield Finding(f"The start page {page.url} cannot be used: {page.reason}. {next_step(page.cause)}")


def failed_pages(harvest: Harvest) -> Iterator[Finding]:
    """Fail the run if any other page could not be read."""
    if (page := _first_failure(harvest)) and page.via != Via.START:
        count = harvest.pages.count_by_state()[State.FAILED]
        example = f"{such_as(count)} {page.url} : {page.reason}"
        yield Finding(f"{counted(count, 'page')} failed{example}. {next_step(page.cause)}")


def _first_failure(harvest: Harvest) -> Any:
    """Return the failed page to report. A run that was stopped early answers only for its own failures."""
    if harvest.run.is_stopping or not (harvest.is_finished or harvest.run.failed):
        return None
    return next(iter(harvest.pages.failures(1)), None)
