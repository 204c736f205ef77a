"""Crawls the demo site into a data folder of its own, and writes the report."""

from collections.abc import Mapping
from pathlib import Path

from scrapy.crawler import CrawlerProcessBase

from moluch_crawler.errors import WrongUsage
from moluch_crawler.store.lock import locked
from moluch_crawler.tools.demo.site import serve_demo_site
from moluch_crawler.tools.launch import run_crawl
from moluch_crawler.tools.report import write_report
from moluch_crawler.utils.console import say
from moluch_crawler.utils.files import DataFolder, explaining_errors

_MARKER_FILE = "README-demo.txt"


def run_demo(process: CrawlerProcessBase, arguments: Mapping[str, str]) -> bool:
    """Crawl the demo site, write the report, and return whether the crawl succeeded."""
    if arguments.keys() & {"start_url", "seeds"}:
        raise WrongUsage("The demo crawls its own journal. For another URL use `scrapy crawl moluch`.")
    folder = DataFolder.at(DataFolder.from_settings(process.settings).path / "demo")
    _clear(folder)
    own = {"MOLUCH_DATA_DIR": str(folder.path), "MOLUCH_DATABASE": None, "HTTPPROXY_ENABLED": False}
    process.settings.setdict(own, "cmdline")
    # The journal is our own, on this machine. A user's -s still overrides this.
    process.settings.setdict({"DOWNLOAD_DELAY": 0, "CONCURRENT_REQUESTS_PER_DOMAIN": 8}, "spider")
    with serve_demo_site() as start_url:
        if not run_crawl(process, "moluch", {**arguments, "start_url": start_url}):
            return False
    say(f"The report is {write_report(folder)}")
    say(f'Next, try: scrapy status -s "MOLUCH_DATA_DIR={folder.path}"')
    return True


def _clear(folder: DataFolder) -> None:
    """Delete the last demo's collection, and refuse to touch any other.

    Each demo gets another port, and so counts as another site. Its articles would be added to the last one's.
    """
    marker = folder.path / _MARKER_FILE
    with locked(folder.path), explaining_errors(folder.path):
        ours = [*folder.path.glob(f"{Path(folder.database).name}*"), *folder.warc_folder.glob("*.warc.gz")]
        if ours and not marker.exists():
            raise WrongUsage(
                f"{folder.path} holds a collection that the demo did not make, and was left untouched. "
                "Give the demo another place with -s MOLUCH_DATA_DIR=…"
            )
        for path in (*ours, folder.articles_file):
            path.unlink(missing_ok=True)
        marker.write_text("A generated journal. `scrapy demo` replaces this collection each time.\n", "utf-8")
