"""The second process that reads articles changes nothing but the speed."""

import re
from contextlib import suppress

import psutil
import pytest

from moluch_crawler.replica import Journal, faults, serve
from tests.support.commands import comparable, wait_until

pytestmark = pytest.mark.skipif(
    psutil.WINDOWS or psutil.cpu_count() < 2, reason="no second process is used here"
)


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_the_crawl_outlives_its_worker_and_no_worker_outlives_its_crawl(work):
    journal = Journal(issues=2, articles_per_issue=120)
    with serve(journal) as server:
        hang = server.faults.add(faults.hang(), on="articles", after=70)
        crawl = work.start_crawl(server)
        wait_until(lambda: hang.hits)
        [worker] = psutil.Process(crawl.popen.pid).children()
        crawl.kill()
        wait_until(lambda: is_gone(worker))

        server.faults.clear()
        hang = server.faults.add(faults.hang(), on="articles", after=100, limit=2)
        crawl = work.start_crawl(server, "-L", "INFO", DOWNLOAD_TIMEOUT=3)
        wait_until(lambda: hang.hits)
        [worker] = psutil.Process(crawl.popen.pid).children()
        worker.kill()
        result = crawl.wait().exits(0)
    assert work.records() == comparable(journal.records(server.url))
    assert int(re.search(r"'read_ahead/pages': (\d+)", result.err)[1]) >= 40
