"""oaipmh-scythe, as its manual harvests: each record's Dublin Core as a line of JSON. It must be given the endpoint."""

import json
import sys
from pathlib import Path

from oaipmh_scythe import Scythe


def main(output, *endpoints):
    with Path(output).open("w", encoding="utf-8") as lines:
        for endpoint in endpoints:
            with Scythe(endpoint) as scythe:
                for record in scythe.list_records(ignore_deleted=True):
                    print(json.dumps(record.metadata, ensure_ascii=False), file=lines)


if __name__ == "__main__":
    main(*sys.argv[1:])
