"""The two sites that a frozen collection was made from, as they were then and a week later.

Their addresses are in the collection's keys, so a proxy on any free port answers for them.
"""

from contextlib import contextmanager

from moluch_crawler.replica import Response, serve

JOURNAL = "http://127.0.0.1:28401"
PUBLISHER = "http://127.0.0.1:28402"
CRAWLS = {"moluch": f"{JOURNAL}/archive/", "web": f"{PUBLISHER}/"}


def site_of(pages):
    """`pages` maps a whole address to its HTML."""
    return lambda request: Response(200, pages[request.path]) if request.path in pages else Response(404)


@contextmanager
def proxy_for(pages):
    with serve(site_of(pages)) as proxy:
        proxy.env = {"http_proxy": proxy.url, "no_proxy": ""}
        yield proxy
