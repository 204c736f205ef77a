"""What the sample shows, in words, and whether a harvest would be complete."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import shorten

from moluch_crawler.doctor.cost import cost_of
from moluch_crawler.doctor.run import Sample
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.frontier.advice import next_step
from moluch_crawler.record import ALL_FIELDS, PAPER_FIELDS
from moluch_crawler.sources.journal import drift
from moluch_crawler.sources.sample import Seen, spread
from moluch_crawler.store.tables import State
from moluch_crawler.terminal.console import counted

_OF_THE_CRAWL = ("url", "source", "fetched_at")
_COMPARED_BY_EYE = (*PAPER_FIELDS[1:], "number", "pages")
_MOST_NAMED = 8
_WIDTH = 300


@dataclass(frozen=True)
class Findings:
    lines: list[str]
    problems: list[str]
    """Each with its next step. With none, nothing stands in the way."""
    verdict: str


def findings_of(sample: Sample) -> Findings:
    survey = sample.survey
    seen = [each.seen for each in sample.visits.made.values()]
    extractions = [extraction for each in seen for extraction in each.reading.extractions]
    bad = [each for each in seen if _is_bad(each)]
    hidden = survey.hidden if survey else None
    sections = [
        [*_robots(sample), *(survey.lines if survey else ())],
        _fields(extractions),
        _records(extractions),
        _named(
            f"{counted(len(bad), 'page')} gave nothing:",
            [f"{each.address.url} : {each.reason}" for each in bad],
        ),
        _named("Signs of hidden articles:", hidden or []),
        ["No sign of hidden articles."] if hidden == [] and extractions else [],
        [cost_of(sample)],
    ]
    problems = [
        *sample.outcome.problems,
        *(() if sample.outcome.problems else _failures(sample, bad, len(seen))),
        *_hidden(hidden or [], has_browser=sample.visits.job.arguments.browser),
        *(survey.problems if survey else ()),
        *_contradictions(extractions, sample.visits.job.arguments.accept_drift),
    ]
    if problems:
        verdict = f"Failed: {problems[0]}"
    elif hidden is None:
        found = f"{counted(len(seen), 'page')} gave {counted(len(extractions), 'article')}"
        verdict = f"The site can be crawled: {found}. Whether a crawl of it is complete cannot be known."
    else:
        verdict = "By this sample, a harvest would be complete. Compare the records with their pages, then start it."
    return Findings([line for section in sections if section for line in (*section, "")], problems, verdict)


def _is_bad(seen: Seen) -> bool:
    """A page that was only guessed at need not exist."""
    if seen.is_guess:
        return seen.state is State.FAILED
    return seen.state is not State.DONE


def _robots(sample: Sample) -> Iterator[str]:
    if not sample.settings.getbool("ROBOTSTXT_OBEY"):
        yield "robots.txt is not obeyed (ROBOTSTXT_OBEY)."
    refused = sum(each.seen.state is State.DISALLOWED for each in sample.visits.made.values())
    for file in sample.visits.robots_files[:1]:
        if file.status == 200:
            says = f"disallows {counted(refused, 'page')} of the sample" if refused else "allows the sample"
            delay = max(sample.robots.crawl_delays.values(), default=0)
            yield f"{file.url} {says}{f', and asks for {delay:g} s between requests' if delay else ''}."
        else:
            yield f"{file.url} answers HTTP {file.status}."


def _fields(extractions: Sequence[Extraction]) -> list[str]:
    if not extractions:
        return []
    lines, never = [f"Fields of {counted(len(extractions), 'article')}, and the rules that filled them:"], []
    for name in ALL_FIELDS:
        if name in _OF_THE_CRAWL or name not in extractions[0].record:
            continue
        filled = [each for each in extractions if _is_filled(each.record.get(name))]
        rules = Counter(each.rules[name] for each in filled if name in each.rules)
        by = "; ".join(f"{rule} ({count})" for rule, count in rules.most_common())
        lines.append(f"  {name:<14}{len(filled):>3} of {len(extractions)}  {by}".rstrip())
        if not filled and name in PAPER_FIELDS:
            never.append(name)
    if never:
        lines.append(
            f"Warning: no article gave {', '.join(never)}. If the pages show that, a selectors file mends it: "
            "see docs/extending.md."
        )
    return lines


def _is_filled(value: object) -> bool:
    return any(value) if isinstance(value, list) else bool(value)


def _records(extractions: Sequence[Extraction]) -> list[str]:
    by_age = sorted((each.record for each in extractions), key=lambda record: record["year"] or 0)
    lines = ["Compare these with their pages in your browser:"] if by_age else []
    for record in sorted(spread(by_age, 3), key=by_age.index):
        lines.append(f"  {record['url']}")
        for name in _COMPARED_BY_EYE:
            value = record.get(name)
            text = "; ".join(value) if isinstance(value, list) else str(value or "")
            lines.append(f"    {name:<10}{shorten(text, _WIDTH, placeholder=' …') or '(none)'}")
    return lines


def _named(heading: str, things: Sequence[str]) -> list[str]:
    rest = [f"  and {len(things) - _MOST_NAMED} more"] if things[_MOST_NAMED:] else []
    return [heading, *(f"  {each}" for each in things[:_MOST_NAMED]), *rest] if things else []


def _failures(sample: Sample, bad: Sequence[Seen], visited: int) -> Iterator[str]:
    """One dead link is a warning, as in a harvest. On any site, only a start page must come."""
    starts = sample.visits.job.starts
    grave = [each for each in bad if each.address in starts]
    if not grave and (not sample.survey or sample.survey.needs_every_page):
        is_isolated = len(bad) == 1 and bad[0].state is State.MISSING
        grave = [] if is_isolated else sorted(bad, key=lambda each: each.state is State.MISSING)
    if grave:
        url, reason = grave[0].address.url, grave[0].reason
        step = next_step(reason)
        if _may_need_browser(sample, grave[0]):
            step = f"If a script draws the page, try `scrapy doctor` with -a browser=1. Otherwise: {step}"
        yield f"{len(grave)} of {counted(visited, 'page')} gave nothing, such as {url} : {reason}. {step}"


def _may_need_browser(sample: Sample, seen: Seen) -> bool:
    response = sample.visits.made[seen.address.key].response
    is_blank = any(sign in seen.reason for sign in ("no article", "no issue", "no link"))
    return (
        is_blank
        and not sample.visits.job.arguments.browser
        and bool(response and b"<script" in response.body)
    )


def _hidden(signs: Sequence[str], *, has_browser: bool) -> Iterator[str]:
    if signs:
        step = (
            "The browser has not brought them: look at the page, and attach the saved file to a bug report."
            if has_browser
            else "Run `scrapy doctor` again with -a browser=1, and if that passes, crawl with it too."
        )
        yield f"A harvest would miss articles, as at {signs[0]}. {step}"


def _contradictions(extractions: Sequence[Extraction], accepted: Sequence[str]) -> Iterator[str]:
    """At the share that would ring the drift alarm."""
    for name, count in Counter(name for each in extractions for name in each.disagreements).items():
        is_common = count / len(extractions) >= drift.FEWEST_ARTICLES / drift.CITATIONS_COMPARED
        if is_common and count > 1 and name not in accepted:
            url = next(each.record["url"] for each in extractions if name in each.disagreements)
            yield (
                f"The citation line disagrees with the field `{name}` in {count} of {len(extractions)} articles. "
                f"Look at {url} with `scrapy inspect`."
            )
