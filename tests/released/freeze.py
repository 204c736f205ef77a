"""Makes the fixture of a release. Run it from a checkout of that release, with this folder copied in:

    python -m tests.released.freeze FOLDER

Each of `COMMANDS` is killed in mid-crawl, all in one collection.
"""

import gzip
import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.released.sites import COMMANDS, DECLARED, JOURNAL, LINKS, OAI, OWN, SITEMAP, proxy_for
from tests.support.commands import Workspace, wait_until
from tests.support.postgres import Postgres, find_programs
from tests.testsite import Journal, Request, faults

KILLED_AT = {
    JOURNAL: ("/archive/", 10),
    OAI: ("resumptionToken", 0),
    SITEMAP: ("/article/view/", 3),
    LINKS: ("/article/view/", 2),
    DECLARED: ("/paper.php", 4),
    OWN: ("/paper.php", 4),
}
"""A part of the URL that hangs, and how many such requests are answered first."""


def journal_pages(journal, issues):
    paths = ["/archive/", *map(journal.issue_path, issues), *map(journal.path, journal.article_ids())]
    host = {"host": JOURNAL.removeprefix("http://")}
    return {JOURNAL + path: journal(Request(path, host)).body.decode() for path in paths}


def crawl(work, proxy, site):
    return work.start(*COMMANDS[site], "-sDOWNLOAD_DELAY=0", "-sCONCURRENT_REQUESTS=1", env=proxy.env)


def kill_in_mid_crawl(work, pages, site):
    part, answered = KILLED_AT[site]
    with proxy_for(pages) as proxy:
        hang = proxy.faults.add(faults.hang(), on=lambda request: part in request.path, after=answered)
        process = crawl(work, proxy, site)
        wait_until(lambda: hang.hits)
        wait_until(lambda: work.query(f"SELECT 1 FROM articles WHERE url LIKE '{site}%'"))
        process.kill()


def finish(work, pages, is_later):
    with proxy_for(pages, is_later) as proxy:
        for site in COMMANDS:
            crawl(work, proxy, site).wait().exits(0)
    return work.records()


def pack(work, target):
    def anonymous(entry):
        return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(target, "w:xz") as archive:
        archive.add(work.data, "data", filter=anonymous)


def main(target):
    target.mkdir(exist_ok=True)
    journal = Journal(issues=3, articles_per_issue=4, shape="small")
    then = journal_pages(journal, range(1, 4))
    journal.publish_issue()
    later = journal_pages(journal, range(1, 5))
    with tempfile.TemporaryDirectory() as scratch, Postgres(programs := find_programs()) as postgres:
        sqlite, shared, whole = (Workspace(Path(scratch, name)) for name in ("sqlite", "postgresql", "whole"))
        database = shared.settings["MOLUCH_DATABASE"] = postgres.new_database()
        for site in COMMANDS:
            kill_in_mid_crawl(sqlite, then, site)
            kill_in_mid_crawl(shared, then, site)
        assert sqlite.records() == shared.records()
        pack(sqlite, target / "sqlite.tar.xz")
        options = ["--inserts", "--no-owner", "--no-comments", "-f", shared.data / "dump.sql"]
        subprocess.run([programs / "pg_dump", *options, database], check=True)
        pack(shared, target / "postgresql.tar.xz")

        story = {
            "killed": sqlite.records(),
            "then": {"pages": then, "records": finish(whole, then, is_later=False)},
            "later": {"pages": later, "records": finish(whole, later, is_later=True)},
        }
    (target / "story.json.gz").write_bytes(
        gzip.compress(json.dumps(story, ensure_ascii=False).encode(), mtime=0)
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
