"""Writes the doctor's file."""

import json
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from moluch_crawler import __version__
from moluch_crawler.addresses.base import Kind
from moluch_crawler.doctor.case_file import FINDINGS, FORMAT
from moluch_crawler.doctor.private_words import PrivateWords
from moluch_crawler.doctor.run import Sample
from moluch_crawler.doctor.visits import Visit
from moluch_crawler.files.atomic import replacing
from moluch_crawler.harvest.responses import content_type_of
from moluch_crawler.store.tables import State
from moluch_crawler.values.clock import utc_now


def save(sample: Sample, report: list[str], path: Path) -> None:
    visits = sample.visits
    entries = [_entry(visit, number) for number, visit in enumerate(visits.made.values(), 1)]
    findings = {
        "format": FORMAT,
        "version": __version__,
        "made_at": utc_now(),
        "spider": visits.job.spider,
        "source": visits.source.declaration(),
        "browser": visits.job.arguments.browser,
        "full_text": visits.options.full_text,
        "selectors": {site: each.as_dict() for site, each in visits.options.selectors.items()},
        "report": report,
        "pages": entries,
    }
    words = visits.private_words
    with replacing(path) as file, ZipFile(file, "w", ZIP_DEFLATED) as archive:
        text = json.dumps(_blanked(findings, words), ensure_ascii=False, indent=1)
        archive.writestr(FINDINGS, text.encode(errors="replace"))
        for robots in visits.robots_files[:1]:
            archive.writestr("robots.txt", words.blanked(robots.body))
        for entry, visit in zip(entries, visits.made.values(), strict=True):
            if entry["file"] and visit.response:
                archive.writestr(entry["file"], words.blanked(visit.response.body))


def _entry(visit: Visit, number: int) -> dict[str, Any]:
    seen, response = visit.seen, visit.response
    kind, reading = seen.address.kind, seen.reading
    is_sitemap = kind is Kind.SITEMAP
    is_kept = response and not is_sitemap and not (seen.is_guess and seen.state is State.SKIPPED)
    return {
        "url": response.url if response else seen.address.url,
        "kind": kind,
        "file": f"pages/{number:03}-{kind}.html" if is_kept else None,
        "status": response and response.status,
        "content_type": response and content_type_of(response),
        "failure": seen.reason or None,
        "records": [each.record for each in reading.extractions],
        "rules": [each.rules for each in reading.extractions],
        "signs_of_more": reading.signs_of_more,
        "links": [] if is_sitemap or reading.extraction else [link.url for link in reading.links],
    }


def _blanked(value: Any, words: PrivateWords) -> Any:
    if isinstance(value, dict):
        return {name: each if name == "file" else _blanked(each, words) for name, each in value.items()}
    if isinstance(value, list):
        return [_blanked(each, words) for each in value]
    if isinstance(value, str):
        return words.blanked(value.encode(errors="replace")).decode(errors="replace")
    return value
