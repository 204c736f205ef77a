"""The second process that reads articles changes nothing but the speed."""

import re
from contextlib import suppress

import psutil
import pytest

from moluch_crawler.utils.workers import cores
from tests.support.commands import comparable, wait_until
from tests.testsite import Journal, faults, serve

pytestmark = pytest.mark.skipif(cores() < 2, reason="no second process is used here")


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def worker_of(crawl):
    """The pool has a second child, which only tracks its semaphores."""
    [worker] = (
        each for each in psutil.Process(crawl.popen.pid).children() if "spawn_main" in str(each.cmdline())
    )
    return worker


def test_the_crawl_outlives_its_worker_and_no_worker_outlives_its_crawl(work):
    journal = Journal(issues=2, articles_per_issue=120)
    with serve(journal) as server:
        hang = server.faults.add(faults.hang(), on="articles", after=70)
        crawl = work.start_crawl(server, fresh=True)
        wait_until(lambda: hang.hits)
        worker_of(crawl)
        children = psutil.Process(crawl.popen.pid).children()
        crawl.kill()
        wait_until(lambda: all(map(is_gone, children)))

        server.faults.clear()
        hang = server.faults.add(faults.hang(), on="articles", after=100, limit=2)
        crawl = work.start_crawl(server, "-L", "INFO", DOWNLOAD_TIMEOUT=600)
        wait_until(lambda: hang.hits)
        worker_of(crawl).kill()
        server.faults.clear()
        server.stop()
        server.start()
        result = crawl.wait().exits(0)
    assert work.records() == comparable(journal.records(server.url))
    assert int(re.search(r"'read_ahead/pages': (\d+)", result.err)[1]) >= 40
