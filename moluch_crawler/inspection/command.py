"""What `scrapy inspect` does, for a doctor's file, a saved page or an address."""

from scrapy.crawler import CrawlerProcessBase

from moluch_crawler.doctor.case_file import is_case_file
from moluch_crawler.files.folder import typed_path
from moluch_crawler.harvest.launch import check_settings
from moluch_crawler.inspection.case import show_case
from moluch_crawler.inspection.pages import obtain
from moluch_crawler.inspection.rules import Choices, rules_for_page
from moluch_crawler.inspection.show import show


def inspect(
    target: str, process: CrawlerProcessBase, choices: Choices, *, url: str | None, as_json: bool
) -> None:
    """Raises MoluchError if a page gives no record."""
    check_settings(process.settings)
    if is_case_file(path := typed_path(target)):
        show_case(path, process.settings, choices, url=url, as_json=as_json)
    else:
        page, fetched_at = obtain(target, url, process)
        registry, options = rules_for_page(page.url, process.settings, choices)
        show(page, registry, options, as_json=as_json, fetched_at=fetched_at)
