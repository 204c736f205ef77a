"""The options and the work of `status`."""

import argparse
from dataclasses import asdict

from moluch_crawler.commands.options import refuse_unknown
from moluch_crawler.utils.console import printable_json
from moluch_crawler.utils.files import DataFolder


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="print long lists whole")
    parser.add_argument("--json", action="store_true", help="print everything as one JSON object")


def run(args: list[str], opts: argparse.Namespace, folder: DataFolder) -> None:
    from moluch_crawler.store.collection import open_collection
    from moluch_crawler.tools.status import status_text

    refuse_unknown(args)
    with open_collection(folder.database) as collection:
        status = collection.status()
    print(printable_json(asdict(status)) if opts.json else status_text(status, in_full=opts.all))
