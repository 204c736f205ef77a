"""The test site is a generated journal with a loopback server, for the tests, the benchmarks and the tutorials.

It knows the right record for each page, and shares no code with the crawler but the demo's generator of articles:

    journal = Journal(issues=6, articles_per_issue=20, layout="new-bare")
    with serve(journal) as server:
        server.faults.add(faults.status(503, retry_after=2), on="articles", limit=3)
        ...  # crawl server.start_url
        expected = journal.records(server.url)

`Journal` and its base `Catalogue` list the options, and the methods that change a journal while it is served. `serve`
also takes any function from a `Request` to a `Response`. `server.requests` is its log, and `server.faults.robots`
replaces robots.txt. `python -m tests.testsite` serves a journal from a process of its own. macOS answers only on
127.0.0.1, unless other loopback addresses are added to `lo0`.

Only the layout `old` follows saved pages. The other layouts, and all index and issue pages, are guesses.
"""

from . import faults
from .byte_variants import BYTE_VARIANTS
from .frame import SHAPES
from .journal import Journal
from .layouts import LAYOUTS
from .messages import Request, Response
from .server import Server, serve

__all__ = [
    "BYTE_VARIANTS",
    "LAYOUTS",
    "SHAPES",
    "Journal",
    "Request",
    "Response",
    "Server",
    "faults",
    "serve",
]
