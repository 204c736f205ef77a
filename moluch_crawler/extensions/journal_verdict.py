"""What only a harvest of the journal is judged by: articles at all, whole issues, and drift."""

from collections import Counter

from moluch_crawler import drift
from moluch_crawler.addresses.base import Kind
from moluch_crawler.console import counted
from moluch_crawler.run import Run
from moluch_crawler.store import issues
from moluch_crawler.store.tables import State

_SAMPLES = 5


def judge_journal(run: Run, tally: Counter[State], is_finished: bool) -> list[str]:
    """Returns lines for the summary, and fails the run where it must."""
    lines = [] if run.problems or run.backlog.has_read(Kind.ARTICLE) else _no_article(run, tally, is_finished)
    lines += _incomplete_issues(run)
    unread = run.backlog.unread_listings()
    lines += [
        f"Warning: {url} was not read, and may hold articles: {reason}" for url, reason in unread[:_SAMPLES]
    ]
    if unread[_SAMPLES:]:
        lines.append(f"Warning: nor were {len(unread) - _SAMPLES:,} more such pages.")
    for site in sorted(run.spider.sites):
        lines += drift.never_seen(run.database, site)
        for alarm in drift.alarms(run.database, site):
            run.fail(alarm)
    return lines


def _no_article(run: Run, tally: Counter[State], is_finished: bool) -> list[str]:
    if not is_finished:
        return [
            "No article yet: breadth-first order reads every issue's page (some 600 on moluch.ru) before "
            "any article. For a quick look, add -a issues=237 or -a order=dfs."
        ]
    is_narrowed = run.arguments.years or run.arguments.issues or tally[State.HELD]
    # An issue in scope that gave nothing is a fault, however narrow the scope.
    if not tally[State.DISALLOWED] and (not is_narrowed or _incomplete_issues(run)):
        run.fail(f"The archive shows no article. Look at {run.spider.start_urls[0]} with `scrapy inspect`.")
        return []
    return ["No article is within the years, issues or depth that were asked for."] if is_narrowed else []


def _incomplete_issues(run: Run) -> list[str]:
    accounts = issues.completeness(run.database, run.crawl.id)
    short = [
        f"{each.issue} ({each.stored} of {each.listed})"
        for each in accounts
        if each.lacking or not each.listed
    ]
    if not short:
        return []
    named = ", ".join(short[:_SAMPLES]) + (", …" if short[_SAMPLES:] else "")
    return [f"{counted(len(short), 'incomplete issue')} (articles stored of those listed): {named}."]
