"""Makes the fixture of a release. Run it from a checkout of that release, with this folder copied in:

    python -m tests.released.freeze FOLDER

Both spiders keep full text and WARC files, and each is killed in mid-crawl.
"""

import gzip
import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from moluch_crawler.replica import Journal, Request, faults
from tests.released.sites import CRAWLS, JOURNAL, PUBLISHER, proxy_for
from tests.support.commands import Workspace, wait_until
from tests.support.postgres import Postgres, find_programs
from tests.support.sites import links

TOPICS = ["берёзовой рощи", "степного ковыля", "речного бобра", "горного мха", "озёрного ила", "луговых трав"]


def journal_pages(journal, issues):
    paths = ["/archive/", *map(journal.issue_path, issues), *map(journal.path, journal.article_ids())]
    host = {"host": JOURNAL.removeprefix("http://")}
    return {JOURNAL + path: journal(Request(path, host)).body.decode() for path in paths}


def publisher_pages(count):
    """Every other article has a DOI, so both kinds of key are there."""
    pages = {f"{PUBLISHER}/": f"<html><body>{links(*(f'/a/{n}' for n in range(count)))}</body></html>"}
    for number, topic in enumerate(TOPICS[:count]):
        tags = {
            "title": f"Экология {topic}",
            "author": "Иванов, Иван Иванович",
            "journal_title": "Вестник экологии",
            "publication_date": f"202{number}/03/01",
        } | ({"doi": f"10.5555/eco.{number}"} if number % 2 else {})
        head = "".join(f'<meta name="citation_{name}" content="{value}">' for name, value in tags.items())
        text = f"<p>Здесь изложены наблюдения за состоянием {topic} в течение трёх лет.</p>" * 12
        body = f"<article><h1>{tags['title']}</h1>{text}</article>"
        pages[f"{PUBLISHER}/a/{number}"] = f"<html><head>{head}</head><body>{body}</body></html>"
    return pages


def crawl(work, proxy, spider):
    options = {"spider": spider, "env": proxy.env, "full_text": 1, "CONCURRENT_REQUESTS": 1}
    return work.start_crawl(CRAWLS[spider], **options)


def kill_in_mid_crawl(work, pages):
    for spider, requests_served in (("moluch", 11), ("web", 5)):
        with proxy_for(pages) as proxy:
            hang = proxy.faults.add(faults.hang(), on="everything", after=requests_served)
            process = crawl(work, proxy, spider)
            wait_until(lambda: hang.hits)  # noqa: B023 (used at once)
            process.kill()


def finish(work, pages):
    with proxy_for(pages) as proxy:
        for spider in CRAWLS:
            crawl(work, proxy, spider).wait().exits(0)
    return work.records()


def pack(work, target):
    def anonymous(entry):
        return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(target, "w:xz") as archive:
        archive.add(work.data, "data", filter=anonymous)


def main(target):
    target.mkdir()
    journal = Journal(issues=3, articles_per_issue=4, shape="small")
    then = journal_pages(journal, range(1, 4)) | publisher_pages(5)
    journal.publish_issue()
    later = journal_pages(journal, range(1, 5)) | publisher_pages(6)
    with tempfile.TemporaryDirectory() as scratch, Postgres(programs := find_programs()) as postgres:
        sqlite, shared, whole = (Workspace(Path(scratch, name)) for name in ("sqlite", "postgresql", "whole"))
        kill_in_mid_crawl(sqlite, then)
        pack(sqlite, target / "sqlite.tar.xz")

        database = shared.settings["MOLUCH_DATABASE"] = postgres.new_database()
        kill_in_mid_crawl(shared, then)
        options = ["--inserts", "--no-owner", "--no-comments", "-f", shared.data / "dump.sql"]
        subprocess.run([programs / "pg_dump", *options, database], check=True)
        pack(shared, target / "postgresql.tar.xz")

        story = {
            "killed": sqlite.records(),
            "then": {"pages": then, "records": finish(whole, then)},
            "later": {"pages": later, "records": finish(whole, later)},
        }
    (target / "story.json.gz").write_bytes(
        gzip.compress(json.dumps(story, ensure_ascii=False).encode(), mtime=0)
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
