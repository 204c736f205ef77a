"""Prints what the sample shows: the fields, three records, the checks' findings and the cost of a whole harvest."""

import logging
import time
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import ceil
from statistics import mean, median
from typing import NamedTuple

from scrapy import Spider
from scrapy.crawler import CrawlerProcessBase

from moluch_crawler.errors import Cause, WrongUsage
from moluch_crawler.extraction.layout.learning import Layout
from moluch_crawler.extraction.result import Extraction
from moluch_crawler.record import ALL_FIELDS, OAI, PAPER_FIELDS
from moluch_crawler.scheduler.failures import next_step
from moluch_crawler.spiders.strategies.state import SITEMAP, JournalProgress, step_of
from moluch_crawler.store.audits import Grade
from moluch_crawler.store.tables import UNLINKED, State, Via
from moluch_crawler.tools.doctor.file import save_sample
from moluch_crawler.tools.doctor.sample import Sample, Visit, spread, take_sample
from moluch_crawler.utils.console import (
    clipped,
    counted,
    duration,
    first_lines,
    print_text,
    printable,
    say,
    such_as,
)
from moluch_crawler.utils.credentials import masked
from moluch_crawler.utils.files import typed_path
from moluch_crawler.utils.urls import Kind
from moluch_crawler.utils.values import json_line

_OF_THE_CRAWL = ("url", "source", "fetched_at")
_COMPARED_BY_EYE = (*PAPER_FIELDS[1:], "number", "pages")
_MOST_NAMED = 8
_WIDTH = 300
_WARC_HEADER_BYTES = 500
_STORED_PER_JSON_BYTE = 3.1
"""This covers articles.jsonl, the database and its search index, as measured on 600 articles of the test site."""
_SHORTEST_SECONDS = 0.005


class Estimate(NamedTuple):
    """The size of a whole harvest."""

    lines: list[str]
    """What it is based on."""
    articles: float = 0
    pages: Mapping[Kind, float] = {}
    """The pages to fetch. This is empty if the size cannot be known."""


def examine(
    process: CrawlerProcessBase, spider: type[Spider], arguments: Mapping[str, str], file: str | None
) -> bool:
    """Take a sample, print the report, and save both. Return whether a harvest would be complete."""
    path = typed_path(file or f"doctor-{time.strftime('%Y%m%d-%H%M%S')}.zip")
    if path.suffix.lower() != ".zip" or path.is_dir():
        raise WrongUsage(f"{path} is no name for a zip file. Write it like -o sample.zip")
    sample = take_sample(process, spider, arguments)
    lines, problems, conclusion = _report(sample)
    # The conclusion, which names the first problem, is the last line.
    also = [f"Also: {problem}" for problem in reversed(problems[1:])]
    try:
        print_text(*(masked(printable(line)) for line in lines))
    finally:
        save_sample(sample, [*lines, *also, conclusion], path)
    say(f"The pages and these findings are in {path} : `scrapy inspect` reads it, and a bug report needs it.")
    for line in (*also, conclusion):
        say(line, logging.ERROR if problems else logging.INFO)
    return not problems


def _report(sample: Sample) -> tuple[list[str], list[str], str]:
    """Return the report's lines, the problems, and the conclusion."""
    assert sample.results
    visits, audit = list(sample.visits.values()), sample.results.audit
    extractions = [sample.as_yielded(each) for visit in visits for each in visit.extractions]
    bad = list(filter(_gave_nothing, visits))
    estimate = _estimate_journals(sample) if sample.journals else _estimate_issues(sample)
    short = audit.graded(Grade.SHORTFALL) if audit else []
    missing = [
        f"{each.url or each.subject} : {evidence.text}" for each in short for evidence in each.evidence
    ]
    problems = [*sample.run.problems, *_failures(sample, bad, missing), *sample.results.problems]
    if audit and missing:
        problems.append(f"A harvest would miss articles, as at {missing[0]}. {audit.next_step}.")
    sections = [
        [*_robots(sample), *estimate.lines],
        _layouts(sample),
        _fields(extractions),
        _records(extractions),
        _named(
            f"{counted(len(bad), 'page')} gave nothing:", [f"{v.page.url} : {v.status.reason}" for v in bad]
        ),
        _named("Hints of hidden articles:", missing),
        ["In this sample:", *sample.results.warnings] if sample.journals else sample.results.warnings,
        ["No sign of hidden articles."] if estimate.pages and extractions and not problems else [],
        [_cost(sample, estimate, extractions)],
    ]
    if problems:
        conclusion = f"Failed: {problems[0]}"
    elif not estimate.pages or _has_unread_listings(sample):
        found = f"{counted(len(visits), 'page')} gave {counted(len(extractions), 'article')}"
        conclusion = f"The site can be crawled: {found}. Only a whole crawl can show whether any are missing."
    else:
        conclusion = "By this sample, a harvest would be complete. Compare the records with their pages, then start it."
    return [line for section in sections if section for line in (*section, "")], problems, conclusion


def _layouts(sample: Sample) -> list[str]:
    lines = [line for row in sample.journals for line in Layout(**row.progress.get("layout", {})).lines()]
    return ["The layout that was learnt:", *(f"  {line}" for line in lines)] if lines else []


def _has_unread_listings(sample: Sample) -> bool:
    """Return whether a journal is counted from listings that its URLs do not reveal, and the sample left pages out."""
    unread = (
        {page.journal_id for page in sample.pages if page.key not in sample.visits and not step_of(page)}
        if sample.journals
        else set()
    )
    progresses = (JournalProgress.from_json(row.progress) for row in sample.journals if row.id in unread)
    return any(each.home and not each.home.is_ojs and OAI not in each.current.used for each in progresses)


def _gave_nothing(visit: Visit) -> bool:
    """Return whether a page failed. One that was only guessed at, or a step of a strategy, need not exist."""
    if visit.page.via in UNLINKED or (visit.page.journal_id and step_of(visit.page)):
        return visit.status.state is State.FAILED
    return visit.status.state not in (State.DONE, State.ALIAS)


def _failures(sample: Sample, bad: Sequence[Visit], missing: Sequence[str]) -> Iterator[str]:
    """Name the pages that gave nothing as the first problem, if the checks have failed and they may be why."""
    assert sample.results
    is_one_dead_link = len(bad) == 1 and bad[0].status.state is State.MISSING
    if sample.run.problems or not bad or is_one_dead_link or not (missing or sample.results.problems):
        return
    first = min(bad, key=lambda visit: (visit.page.via is not Via.START, visit.status.state is State.MISSING))
    step = next_step(first.status.cause)
    has_script = first.response and b"<script" in first.response.body
    if first.status.cause is Cause.NO_CONTENT and has_script and sample.spider.may_try_browser:
        step = f"If a script draws the page, try `scrapy doctor` with -a browser=1. Otherwise: {step}"
    pages = counted(len(sample.visits), "page")
    yield f"{len(bad)} of {pages} gave nothing{such_as(len(bad))} {first.page.url} : {first.status.reason}. {step}"


def _robots(sample: Sample) -> Iterator[str]:
    if not sample.run.settings.getbool("ROBOTSTXT_OBEY"):
        yield "robots.txt is not obeyed (ROBOTSTXT_OBEY)."
    refused = sum(visit.status.state is State.DISALLOWED for visit in sample.visits.values())
    for file in sample.robots_files[:1]:
        if file.status == 200:
            says = f"disallows {counted(refused, 'page')} of the sample" if refused else "allows the sample"
            delay = max(sample.run.crawl_delays.values(), default=0)
            yield f"{file.url} {says}{f', and asks for {delay:g} s between requests' if delay else ''}."
        else:
            meaning = ", so the site has no rules for crawlers" if file.status in (404, 410) else ""
            yield f"{file.url} answers HTTP {file.status}{meaning}."


def _estimate_issues(sample: Sample) -> Estimate:
    """Multiply the sampled issues by the number of issues that each stands for."""
    if sample.spider.content_kind is not Kind.ARTICLE:
        return Estimate([f"The pages read link to {len(sample.pages) - 1:,} others."])
    lines, articles, listings, read, tried = [], 0, 0, 0, 0
    for pages in sample.issues.values():
        visits = [sample.visits[page.key] for page in pages if page.key in sample.visits]
        records = [each.record for visit in visits for each in visit.extractions]
        known = sum(page.kind is Kind.ARTICLE for page in pages)
        tried += bool(visits)
        if known and visits:
            year = next((record["year"] for record in records if record["year"]), "no year")
            lines.append(f"  {visits[0].page.url}  {year}: {counted(known, 'article')}, {len(records)} read")
            articles, listings, read = articles + known, listings + len(pages) - known, read + 1
    if not read:
        return Estimate([])
    # When the time is up, some of the chosen issues have not been tried.
    weight = sample.issue_weight * len(sample.issues) / tried
    if not any(page.kind is Kind.INDEX for page in sample.pages):
        weight *= sample.all_starts / len(sample.spider.start_pages)
    indexes = sum(v.page.kind is Kind.INDEX and v.status.state is State.DONE for v in sample.visits.values())
    heading = f"The index ({counted(indexes, 'page')} read) leads to about {counted(round(read * weight), 'issue')}."
    pages_to_fetch = {Kind.INDEX: indexes, Kind.ISSUE: listings * weight, Kind.ARTICLE: articles * weight}
    return Estimate([heading, *lines] if indexes else lines, articles * weight, pages_to_fetch)


def _estimate_journals(sample: Sample) -> Estimate:
    """Describe each journal's strategy. Only an OAI-PMH list that states its size, or a sitemap, gives a size."""
    lines, sizes = [], []
    for row in sample.journals:
        progress = JournalProgress.from_json(row.progress)
        visits = [visit for visit in sample.visits.values() if visit.page.journal_id == row.id]
        counts = [len(visit.extractions) for visit in visits]
        linked = [len(visit.extractions) for visit in visits if visit.page.depth]
        how, size = "no article was found", None
        if OAI in progress.current.used and progress.cursor:
            total = progress.cursor.size or (sum(counts) if progress.current.is_list_whole else 0)
            stated = counted(total, "record") if total else "of no stated size"
            how = f"harvested by OAI-PMH, at {progress.endpoint} , {stated}"
            pages = 2 + ceil(total / max(1, *counts)) + total * sample.spider.arguments.enrich
            size = (total, pages) if total else None
        elif SITEMAP in progress.current.used and any(linked):
            named = sum(
                page.journal_id == row.id and page.depth == 1 and not page.listing for page in sample.pages
            )
            how = f"harvested by its sitemap, which names about {counted(named, 'page')}"
            size = named * sum(linked) // len(linked), named
        elif progress.home and any(counts):
            how = f"harvested by following the links under {progress.home.url}/"
        lines.append(f"{row.address} : {how}.")
        sizes.append(size)
    if (weight := sample.all_starts / len(sample.journals)) > 1:
        lines.append(f"These stand for all {counted(sample.all_starts, 'journal')}.")
    if None in sizes:
        return Estimate(lines)
    articles, requests = (weight * sum(column) for column in zip(*filter(None, sizes), strict=True))
    return Estimate(lines, articles, {Kind.PAGE: requests})


def _cost(sample: Sample, estimate: Estimate, extractions: Sequence[Extraction]) -> str:
    """Estimate the requests, time and disk space of a whole harvest."""
    if not estimate.pages or not extractions:
        return "The size of a whole harvest cannot be told from this sample."
    settings = sample.run.settings
    delay = max([settings.getfloat("DOWNLOAD_DELAY"), *sample.run.crawl_delays.values()])
    at_once = max(1, settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"))
    requests = seconds = saved = 0.0
    for kind, count in estimate.pages.items():
        if alike := [
            v for v in sample.visits.values() if v.page.kind is kind and v.status.state is State.DONE
        ]:
            # The median is used because the first page that a browser shows loads the scripts of all.
            each_needs = median(visit.requests for visit in alike)
            work = median(visit.seconds for visit in alike) / at_once
            requests += count * each_needs
            seconds += count * max(each_needs * delay, work, _SHORTEST_SECONDS)
            sizes = [len(zlib.compress(visit.response.body, 1)) for visit in alike if visit.response]
            saved += count * (mean(sizes) + _WARC_HEADER_BYTES)
    stored = (
        estimate.articles * mean(len(json_line(each.record)) for each in extractions) * _STORED_PER_JSON_BYTE
    )
    disk = f"{_size(stored)} of disk"
    if sample.keeps_warc:
        disk = f"{_size(stored + saved)} of disk, {_size(saved)} of it for the saved pages"
    return (
        f"A whole harvest: about {_rounded(estimate.articles):,.0f} articles, {_rounded(requests):,.0f} requests, "
        f"{duration(seconds)}, and {disk}."
    )


def _rounded(number: float) -> float:
    """Round to two significant figures, which is all that a sample can give."""
    return float(f"{number:.2g}")


def _size(count: float) -> str:
    unit, name = (10**9, "GB") if count >= 10**9 else (10**6, "MB")
    return f"{_rounded(count / unit):g} {name}"


def _fields(extractions: Sequence[Extraction]) -> list[str]:
    """Say how often each field was filled, and by which rules."""
    if not extractions:
        return []
    lines, never = [f"Fields of {counted(len(extractions), 'article')}, and the rules that filled them:"], []
    for name in ALL_FIELDS:
        if name in _OF_THE_CRAWL or name not in extractions[0].record:
            continue
        filled = [each for each in extractions if _has_value(each.record.get(name))]
        rules = Counter(each.rules[name] for each in filled if name in each.rules)
        by = "; ".join(f"{rule} ({count})" for rule, count in rules.most_common())
        lines.append(f"  {name:<14}{len(filled):>3} of {len(extractions)}  {by}".rstrip())
        if not filled and name in PAPER_FIELDS:
            never.append(name)
    if never:
        lines.append(
            f"Warning: no article gave {', '.join(never)}. If the pages show that, a selectors file fixes it: "
            "see docs/problems.md."
        )
    return lines


def _has_value(value: object) -> bool:
    return any(value) if isinstance(value, list) else bool(value)


def _records(extractions: Sequence[Extraction]) -> list[str]:
    """Show the oldest record, the newest, and one between them."""
    by_age = sorted((each.record for each in extractions), key=lambda record: record["year"] or 0)
    lines = ["Compare these with their pages in your browser:"] if by_age else []
    for record in sorted(spread(by_age, 3), key=by_age.index):
        lines.append(f"  {record['url']}")
        for name in _COMPARED_BY_EYE:
            value = record.get(name)
            text = "; ".join(value) if isinstance(value, list) else str(value or "")
            lines.append(f"    {name:<10}{clipped(text, _WIDTH) or '(none)'}")
    return lines


def _named(heading: str, things: Sequence[str]) -> list[str]:
    return [heading, *first_lines([f"  {each}" for each in things], _MOST_NAMED)] if things else []
