"""Scores `crawl journal` on whole sites that have no metadata tags: python -m benchmarks.layouts [NAME ...]

A name is that of a site or of a set. The set `real` has the twelve journals in ../shared/sites, whose scorer is used
for all sets. The others are in sites.tar.xz: invented sites with model-labelled records, written by models that had
not seen the crawler. The rules and the weights are fitted to all sets but `unseen1` and `unseen2`.
"""

import argparse
import json
import os
import runpy
import sys
import tarfile
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
REAL = ROOT.parent / "shared" / "sites"
INVENTED = Path(__file__).with_name("sites.tar.xz")


class Site(NamedTuple):
    group: str
    settings: dict[str, Any]
    files: dict[str, bytes]
    truth: list[dict[str, Any]]


def real_sites(scorer: dict[str, Any]) -> Iterator[Site]:
    for settings in json.loads((REAL / "sites.json").read_bytes()):
        truth = json.loads((REAL / f"{settings['name']}.truth.json").read_bytes())
        yield Site("real", settings, scorer["packed"](settings["name"]), truth)


def invented_sites() -> Iterator[Site]:
    folders: defaultdict[tuple[str, str], dict[str, bytes]] = defaultdict(dict)
    with tarfile.open(INVENTED) as archive:
        for member in archive:
            if file := archive.extractfile(member):
                group, name, path = member.name.split("/", 2)
                folders[group, name][path] = file.read()
    for (group, name), files in folders.items():
        served = {path.removeprefix("site"): body for path, body in files.items() if path.startswith("site/")}
        yield Site(
            group, {"name": name, "origins": [], "start": "/"}, served, json.loads(files["truth.json"])
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument(
        "--show", action="store_true", help="list each missed article, false record and wrong field"
    )
    chosen = parser.parse_args()
    if not REAL.exists():
        sys.exit(f"This benchmark needs the scorer and the sites in {REAL}.")
    scorer = runpy.run_path(str(REAL / "score.py"))
    # The pages link to real hosts, and the guard refuses every connection beyond loopback.
    os.environ["PYTHONPATH"] = os.pathsep.join([str(ROOT / "tests" / "support" / "guard"), str(ROOT)])
    program = str(Path(sys.executable).with_name("moluch-crawler"))
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for group, settings, files, truth in (*real_sites(scorer), *invented_sites()):
        if chosen.names and not {group, settings["name"]} & {*chosen.names}:
            continue
        with tempfile.TemporaryDirectory() as folder:
            result, details = scorer["crawl"](program, settings, files, truth, Path(folder, "run"))
        print(scorer["describe"](settings["name"], result), flush=True)
        for kind, rows in details.items() if chosen.show else ():
            print(*(f"  {kind} {str(row)[:300]}\n" for row in rows), sep="", end="")
        is_short = result["found"] < result["there"]
        totals[group].update(
            sites=1,
            articles=result["there"],
            found=result["found"],
            right=result["title_authors_year_right"],
            false=result["no_article"] + result["second_records"],
            silent=int(is_short and not result["exit"]),
            alarms=int(bool(truth and not is_short and result["exit"])),
        )
    for group, total in totals.items():
        print(
            "{group}: {sites} sites, {found} of {articles} articles found, {right} right, {false} false or doubled; "
            "exit 0 with articles missing: {silent}; exit 1 with none missing: {alarms}".format(
                group=group, **total
            )
        )


if __name__ == "__main__":
    main()
