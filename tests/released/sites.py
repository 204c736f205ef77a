"""The sites that the frozen collections were made from, as they were then and a week later.

Their URLs are in the collections' keys, so a proxy on any free port answers for them.
"""

import gzip
import json
import re
import tarfile
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import psycopg

from tests.released.ojs import OjsHost, OjsJournal
from tests.support.commands import comparable
from tests.support.vestnik import Vestnik
from tests.testsite import Response, serve

FOLDER = Path(__file__).parent
JOURNAL, PUBLISHER, OAI, SITEMAP, LINKS, DECLARED, OWN = (f"http://127.0.0.1:2840{n}" for n in range(1, 8))
COMMANDS = {
    JOURNAL: ["crawl", "moluch", "-a", f"start_url={JOURNAL}/archive/", "-a", "full_text=1"],
    OAI: ["crawl", "journal", "-a", f"start_url={OAI}/index.php/les"],
    SITEMAP: ["crawl", "journal", "-a", f"start_url={SITEMAP}/index.php/pole"],
    LINKS: ["crawl", "journal", "-a", f"start_url={LINKS}/index.php/lug"],
    DECLARED: ["runspider", "tests/released/26a3190/vestnik.py"],
    OWN: ["runspider", "tests/released/26a3190/papers.py"],
}
"""The command that crawled each site of 26a3190's collection."""


def ojs(journal, is_later):
    host = OjsHost(journal)
    if is_later:
        host.now += timedelta(days=7)
        host.publish(journal.name, issue=journal.issues[0] + 1, count=2)
    return host


def for_readers(site):
    """Serve an article only to a request that has kept its header and the first page's cookie."""

    def guarded(request):
        response = site(request)
        if request.path == "/issues":
            response.headers["Set-Cookie"] = "visit=1"
        is_reader = (request.headers.get("cookie"), request.headers.get("x-reader")) == ("visit=1", "1")
        return response if is_reader or request.route != "/paper.php" else Response(403)

    return guarded


@contextmanager
def proxy_for(pages, is_later=False):
    """Answer for every site. `pages` maps the URLs of JOURNAL and PUBLISHER to their HTML."""
    sites = {
        OAI: ojs(OjsJournal("les", 104), is_later),
        SITEMAP: ojs(OjsJournal("pole", 6, 3, has_oai=False), is_later),
        LINKS: ojs(OjsJournal("lug", 6, 3, has_oai=False, has_sitemap=False, has_dois=False), is_later),
        DECLARED: Vestnik(issues=3 + is_later),
        OWN: for_readers(Vestnik(issues=3 + is_later)),
    }

    def answer(request):
        if site := sites.get(request.base_url):
            return site(replace(request, path=request.path.removeprefix(request.base_url)))
        return Response(200, pages[request.path]) if request.path in pages else Response(404)

    with serve(answer) as proxy:
        proxy.env = {"http_proxy": proxy.url, "no_proxy": ""}
        yield proxy


def story_of(release):
    """Return the sites' pages and the records that the release stored at each stage."""
    story = json.loads(gzip.decompress((FOLDER / release / "story.json.gz").read_bytes()))
    # An export gives every record the same fields, and articles.jsonl does not.
    for records in (story["killed"], story["then"]["records"], story["later"]["records"]):
        records[:] = as_released(records, records)
    return story


def unpack(release, work, postgres_url=None, only=""):
    """Put the release's collection in the workspace, or those of its files whose names contain `only`."""
    with tarfile.open(FOLDER / release / f"{'postgresql' if postgres_url else 'sqlite'}.tar.xz") as archive:
        archive.extractall(work.path, [each for each in archive if only in each.name], filter="data")
    if postgres_url:
        work.settings["MOLUCH_DATABASE"] = postgres_url
        dump = (work.data / "dump.sql").read_text(encoding="utf-8")
        with psycopg.connect(postgres_url) as connection:
            # Lines that begin with a backslash are for psql.
            connection.execute(re.sub(r"(?m)^\\(un)?restrict .*", "", dump))


def as_released(records, expected):
    """Keep the fields that `expected` has, since later releases may add others."""
    fields = {name for record in expected for name in record}
    padded = ({"text": None, "references": []} | record for record in comparable(records))
    return [{name: record[name] for name in fields} for record in padded]


def urls(records):
    return {record["url"] for record in records}
