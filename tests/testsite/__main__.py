"""Serves a generated journal on loopback until it is interrupted. Prints each host's start address."""

import argparse
import time
from contextlib import ExitStack, suppress

from . import LAYOUTS, SHAPES, Journal, Request, serve
from .messages import Site


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tests.testsite", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--issues", type=int, default=6)
    parser.add_argument("--articles-per-issue", type=int, default=20)
    parser.add_argument("--total", type=int, help="an exact number of articles, spread over the issues")
    parser.add_argument("--years", type=int, nargs=2, default=Journal.years, metavar=("FIRST", "LAST"))
    parser.add_argument("--layout", choices=LAYOUTS, default="old")
    parser.add_argument("--shape", choices=SHAPES, default="normal")
    parser.add_argument("--no-quirks", dest="quirks", action="store_false", help="only regular articles")
    parser.add_argument("--host", nargs="+", default=["127.0.0.1"], help="one or more 127.x addresses")
    parser.add_argument("--port", type=int, default=0, help="default: any free one")
    parser.add_argument("--latency", type=float, default=0.0, help="seconds before each answer")
    parser.add_argument("--ready", action="store_true", help="render every page before serving")
    return parser


def _rendered(journal: Journal, host: str) -> Site:
    issues = map(journal.issue_path, range(1, journal.issues + 1))
    paths = ["/archive/", *issues, *map(journal.path, journal.article_ids())]
    ready = {path: journal(Request(path, {"host": host})) for path in paths}
    return lambda request: ready.get(request.path) or journal(request)


def main() -> None:
    parser = _parser()
    options = vars(parser.parse_args())
    hosts, port, latency, ready = (options.pop(name) for name in ("host", "port", "latency", "ready"))
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        try:
            journal = Journal(**options)
            servers = [
                stack.enter_context(serve(journal, h, port, latency=latency, log=False)) for h in hosts
            ]
        except (ValueError, OverflowError) as error:
            parser.error(str(error))
        except OSError as error:
            parser.exit(1, f"Cannot listen: {error.strerror}. Choose another --port or --host.\n")
        for server in servers if ready else []:
            server.site = _rendered(journal, f"{server.host}:{server.port}")
        print(*(server.start_url for server in servers), sep="\n", flush=True)
        while True:
            time.sleep(3600)


if __name__ == "__main__":
    main()
