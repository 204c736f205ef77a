"""report.html: one file that shows a collection and its quality, offline and with no script."""

from moluch_crawler.report.page import write_report

__all__ = ["write_report"]
