"""Scores the labelled fields of other publishers' pages: python benchmarks/publishers.py [FOLDER]"""

import argparse
import json
import re
import sys
import time
from pathlib import Path
from typing import Any

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.publishers import extract
from moluch_crawler.extraction.result import NotAnArticle

PAGES = Path(__file__).resolve().parents[2] / "shared" / "pages" / "publishers"


def labels_of(folder: Path) -> dict[str, Any]:
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    return {name: expected[name] for name, origin in expected["provenance"].items() if origin != "unlabelled"}


def read_page(folder: Path) -> Document:
    return Document((folder / "page.html").read_text(encoding="utf-8"), f"http://127.0.0.1/{folder.name}")


def is_right(name: str, label: Any, record: Any) -> bool:
    if name == "abstract_start":
        return (record["abstract"] or "").startswith(label)
    if name == "authors":
        return list(map(words_of, record[name])) == list(map(words_of, label))
    return bool(record[name] == label)


def words_of(name: str) -> set[str]:
    """Publishers order the words of a name differently."""
    return set(re.findall(r"\w+", name.casefold()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=PAGES)
    pages = sorted(path.parent for path in parser.parse_args().folder.glob("*/expected.json"))
    if not pages:
        sys.exit("No labelled pages there. Name a folder whose subfolders hold page.html and expected.json.")
    right = total = 0
    for folder in pages:
        labels, document = labels_of(folder), read_page(folder)
        started = time.process_time()
        try:
            record = extract(document).record
            wrong = [name for name, label in labels.items() if not is_right(name, label, record)]
        except NotAnArticle:
            wrong = list(labels)
        milliseconds = 1000 * (time.process_time() - started)
        right, total = right + len(labels) - len(wrong), total + len(labels)
        print(f"{folder.name:32} {len(labels) - len(wrong)}/{len(labels)} {milliseconds:4.0f} ms", *wrong)
    print(f"{right} of {total} labelled fields are right")


if __name__ == "__main__":
    main()
