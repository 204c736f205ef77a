"""Serves the three practice sites of the tutorials on loopback, until it is interrupted."""

import argparse
import time
from contextlib import ExitStack, suppress
from datetime import timedelta

from . import Journal, Request, Response, serve
from .messages import Site
from .ojs import OjsHost, OjsJournal

FIRST_PORT = 8001
_MISSING_IN_WEEK_1 = ("/index.php/pole/article/view/7", "/index.php/pole/article/view/8")


def practice_sites(week: int) -> list[Site]:
    """Return a small journal, a host with two OJS journals, and a larger journal.

    Each week adds an issue to the journals of the first two sites.
    """
    small = Journal(issues=4, articles_per_issue=10, years=(2021, 2024))
    host = OjsHost(OjsJournal("les", size=120), OjsJournal("pole", size=20, has_oai=False))
    for _ in range(1, week):
        small.publish_issue()
        host.now += timedelta(weeks=1)
        for name, journal in host.journals.items():
            host.publish(name, journal.issues[0] + 1, count=5)

    def ojs(request: Request) -> Response:
        return Response(404) if week == 1 and request.route in _MISSING_IN_WEEK_1 else host(request)

    return [small, ojs, Journal(issues=10, articles_per_issue=15, shape="small", similar_links=3)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.testsite.practice", description=__doc__)
    parser.add_argument("--week", type=int, default=1, help="each later week has one more issue")
    parser.add_argument(
        "--port", type=int, default=FIRST_PORT, help="the first of three ports; 0 takes free ones"
    )
    options = parser.parse_args()
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        try:
            small, ojs, large = (
                stack.enter_context(serve(site, port=options.port and port, log=False))
                for port, site in enumerate(practice_sites(options.week), options.port)
            )
        except (OSError, OverflowError) as error:
            parser.exit(1, f"Cannot listen: {error}. Stop the other copy, or choose another --port.\n")
        print(f"A small journal:   {small.start_url}")
        print(f"Two OJS journals:  {ojs.url}/")
        print(f"A larger journal:  {large.start_url}")
        print(f"This is week {options.week}. Press Ctrl-C to stop.", flush=True)
        while True:
            time.sleep(3600)


if __name__ == "__main__":
    main()
