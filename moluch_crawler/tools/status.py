"""Prints a collection's status for `scrapy status`. It does not import Scrapy, so that it starts quickly."""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from moluch_crawler.store.audits import AuditResult, Grade
from moluch_crawler.store.collection import open_collection
from moluch_crawler.store.journals import journals_table
from moluch_crawler.store.status import CrawlStatus, IncompleteIssue, ProblemPage, RunStatus, Status, Trouble
from moluch_crawler.tools.options import refuse_unknown
from moluch_crawler.utils.console import counted, first_lines, fitted, printable, printable_json
from moluch_crawler.utils.files import DataFolder

_BAR_WIDTH = 30
_LINE_WIDTH = 80
_MAX_LINES = 10
_MAX_RUNS = 5
_MAX_YEARS = 25
_MAX_START_URLS = 3
_STATE_NAMES = {
    "leased": "being fetched",
    "held": "out of scope",
    "alias": "seen at another URL",
    "missing": "not found",
    "skipped": "skipped (files, traps and guessed URLs)",
    "given_up": "given up",
}
_MODE_NAMES = {"starts": "first run", "resumes": "resumed", "updates": "update", "refreshes": "refresh"}
_HEADINGS = {
    Trouble.FAILED: ("Failed pages", "the same crawl tries them again"),
    Trouble.REJECTED: ("Rejected pages", "their records broke the schema, and --json has them"),
    Trouble.GIVEN_UP: ("Pages given up", "-a refresh=failed tries them again"),
    Trouble.MISSING: ("Listed but missing", "-a refresh=failed tries them all again"),
}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="Print long lists in full.")
    parser.add_argument("--json", action="store_true", help="Print everything as one JSON object.")


def run(args: list[str], opts: argparse.Namespace, folder: DataFolder) -> None:
    """Print the collection's status, as text or as JSON."""
    refuse_unknown(args)
    with open_collection(folder.database) as collection:
        status = collection.status()
    print(printable_json(asdict(status)) if opts.json else fitted(_status_text(status, in_full=opts.all)))


def _status_text(status: Status, *, in_full: bool) -> str:
    """Format the status as blocks of lines. Long lists are cut unless `in_full` is set."""

    def capped(lines: Sequence[str], most: int = _MAX_LINES) -> list[str]:
        return first_lines(lines, len(lines) if in_full else most, "; --all lists them")

    blocks = [[f"{counted(status.articles, 'article')} in {status.database}", _headline(status)]]
    if status.incomplete:
        blocks[0].append(f"The collection is incomplete: {status.incomplete}.")
    if status.articles:
        blocks += [
            ["Articles by year", *capped(_years(status), _MAX_YEARS)],
            ["Fields filled", *_fields(status)],
        ]
    if status.crawls:
        blocks.append(
            [
                "Crawls",
                *capped([line for crawl in status.crawls[::-1] for line in _crawl_lines(crawl, status.runs)]),
            ]
        )
    if status.journals:
        incomplete_first = sorted(status.journals, key=lambda journal: not journal.shortfalls)
        blocks.append([f"Journals: {len(incomplete_first):,}", *journals_table(incomplete_first)])
    if status.selectors:
        blocks.append(["Selectors", *_selectors(status)])
    for crawl in status.crawls[::-1]:
        if crawl.audit:
            is_ambiguous = sum(each.spider == crawl.spider for each in status.crawls) > 1
            name = " ".join([crawl.spider, *crawl.start_urls[:1]]) + " " if is_ambiguous else crawl.spider
            blocks.append(
                [
                    f"Audit of {name}: {crawl.audit.summary(not status.incomplete)}",
                    *capped(_findings(crawl.audit)),
                ]
            )
            if crawl.audit.graded(Grade.SHORTFALL):
                blocks[-1].append(f"  {crawl.audit.next_step}.")
    if (issues := status.incomplete_issues) and _lacks_an_audit(status):
        blocks.append(
            [f"Incomplete issues: {len(issues):,}", *capped([_issue_line(each) for each in issues])]
        )
    for trouble, (heading, step) in _HEADINGS.items():
        if pages := [page for page in status.problems if page.trouble is trouble]:
            blocks.append([f"{heading}: {len(pages):,} ({step})", *capped(_problems(pages))])
    if status.runs:
        runs = status.runs if in_full else status.runs[:_MAX_RUNS]
        blocks.append(["Last runs", *(line for run in runs for line in _run_lines(run))])
    return "\n\n".join("\n".join(map(printable, block)) for block in blocks)


def _headline(status: Status) -> str:
    """Say in one line how the last run ended and what is left to do."""
    waiting = sum(crawl.pages["queued"] + crawl.pages["leased"] for crawl in status.crawls)
    parts = [
        f"{counted(waiting, 'page')} queued",
        f"{counted(len(status.problems), 'page')} failed or missing",
        *_completeness(status),
    ]
    if short := sum(bool(journal.shortfalls) for journal in status.journals):
        parts.append(f"{counted(short, 'journal')} that may lack articles")
    if any(run.outcome == "running" for run in status.runs):
        return f"A crawl is running: {', '.join(parts)}."
    if not status.runs:
        return "No crawl has run yet."
    last = status.runs[0].outcome
    how = {"killed": "was killed", "stopped": "was stopped"}.get(last, last)
    return f"The last run {how}: {', '.join(parts)}.{' The same crawl resumes.' if waiting else ''}"


def _lacks_an_audit(status: Status) -> bool:
    return any(crawl.has_issues and not crawl.audit for crawl in status.crawls)


def _completeness(status: Status) -> Iterator[str]:
    audits = [crawl.audit for crawl in status.crawls if crawl.audit]
    telling = [audit for audit in audits if audit.checked or audit.findings] or audits[:1]
    yield from (audit.summary(not status.incomplete) for audit in telling)
    if _lacks_an_audit(status):
        issues = len(status.incomplete_issues)
        yield f"{counted(issues, 'incomplete issue')} so far" if issues else "not yet audited"


def _findings(audit: AuditResult) -> list[str]:
    return [f"  {grade:<9}  {finding}" for grade in Grade for finding in audit.graded(grade)]


def _years(status: Status) -> list[str]:
    most = max(year.articles for year in status.years)
    newest_first = sorted(status.years, key=lambda year: year.year or 0, reverse=True)
    return [
        f"  {year.year or 'none':>4}  {year.articles:>7,}  {'█' * max(1, round(_BAR_WIDTH * year.articles / most))}"
        for year in newest_first
    ]


def _fields(status: Status) -> list[str]:
    cells = [f"  {field:<12}{_share(count, status.articles):>7}  " for field, count in status.filled.items()]
    rows = -(-len(cells) // (_LINE_WIDTH // len(cells[0])))
    return ["".join(cells[row::rows]).rstrip() for row in range(rows)]


def _share(count: int, total: int) -> str:
    """Format a share as a percentage, where 100% means every one and 0% means none."""
    if count in (0, total):
        return f"{100 * count // total}%"
    return "<0.1%" if 1000 * count < total else f"{min(100 * count / total, 99.9):.1f}%"


def _crawl_lines(crawl: CrawlStatus, runs: Sequence[RunStatus]) -> Iterator[str]:
    starts = ", ".join(crawl.start_urls[:_MAX_START_URLS])
    if (others := len(crawl.start_urls) - _MAX_START_URLS) > 0:
        starts += f" and {others:,} more"
    # The phase says only that the queue is empty.
    last_outcome = next((run.outcome for run in runs if run.crawl_id == crawl.id), None)
    phase = "incomplete" if (crawl.phase, last_outcome) == ("finished", "failed") else crawl.phase
    yield f"  {crawl.spider}{starts and f' from {starts}'} ({phase})"
    states = (f"{count:,} {_STATE_NAMES.get(state, state)}" for state, count in crawl.pages.items() if count)
    yield f"    pages: {', '.join(states) or 'none'}"
    if crawl.items:
        yield f"    {counted(crawl.items, 'item')} of its own, which its -O writes"


def _selectors(status: Status) -> Iterator[str]:
    for site, selectors in status.selectors.items():
        yield from (f"  {site}  {field} = {selector}" for field, selector in selectors.items())


def _issue_line(issue: IncompleteIssue) -> str:
    name = (issue.listing or f"{issue.site} issue {issue.issue}") + (f" ({issue.year})" if issue.year else "")
    if not issue.listed:
        return f"  {name}: its page lists no article"
    waiting = f", {issue.waiting:,} not yet fetched" if issue.waiting else ""
    return f"  {name}: {issue.stored:,} of {issue.listed:,} stored{waiting}"


def _problems(pages: Sequence[ProblemPage]) -> list[str]:
    """List the pages, starting with one for each reason, so that a cut list still shows every reason."""
    seen: Counter[str] = Counter()
    lines = []
    for page in pages:
        seen[page.reason] += 1
        lines.append((seen[page.reason] > 1, f"  {page.url} : {page.reason}"))
    return [line for _, line in sorted(lines, key=lambda each: each[0])]


def _run_lines(run: RunStatus) -> Iterator[str]:
    started = run.started_at.replace("T", " ").replace("Z", " UTC")
    work = f"{counted(run.fetched, 'page')} fetched, {counted(run.stored, 'new article')}"
    at_least = "" if run.ended_at else "at least "
    arguments = "".join(f" {name}={value}" for name, value in run.arguments.items() if name != "start_url")
    mode = _MODE_NAMES.get(run.mode, run.mode)
    yield f"  {started}  {run.outcome:<8}  {run.spider}{arguments} ({mode}): {at_least}{work}"
    # A finished run's message only repeats the figures.
    if run.message and run.outcome != "finished":
        yield f"    {run.message}"
