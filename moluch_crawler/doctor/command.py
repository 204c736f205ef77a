"""Takes the sample, prints the findings, and saves both."""

import logging
import time
from collections.abc import Mapping

from scrapy import Spider
from scrapy.crawler import CrawlerProcessBase

from moluch_crawler.doctor.findings import findings_of
from moluch_crawler.doctor.run import take_sample
from moluch_crawler.doctor.saving import save
from moluch_crawler.errors import WrongUsage
from moluch_crawler.files.folder import typed_path
from moluch_crawler.terminal.console import say, without_passwords
from moluch_crawler.terminal.output import print_lines
from moluch_crawler.terminal.printable import printable


def examine(
    process: CrawlerProcessBase, spider: type[Spider], arguments: Mapping[str, str], file: str | None
) -> bool:
    """Whether nothing stands in the way of a complete harvest."""
    path = typed_path(file or f"doctor-{time.strftime('%Y%m%d-%H%M%S')}.zip")
    if path.suffix.lower() != ".zip" or path.is_dir():
        raise WrongUsage(f"{path} is no name for a zip file. Write it like -o sample.zip")
    sample = take_sample(process, spider, arguments)
    findings = findings_of(sample)
    # The verdict, which names the first problem, is the last line.
    also = [f"Also: {problem}" for problem in reversed(findings.problems[1:])]
    try:
        print_lines(*(without_passwords(printable(line)) for line in findings.lines))
    finally:
        save(sample, [*findings.lines, *also, findings.verdict], path)
    say(f"The pages and these findings are in {path} : `scrapy inspect` reads it, and a bug report needs it.")
    for line in (*also, findings.verdict):
        say(line, logging.ERROR if findings.problems else logging.INFO)
    return not findings.problems
