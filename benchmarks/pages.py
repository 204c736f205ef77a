"""Scores every labelled page, field by field, beside trafilatura: python benchmarks/pages.py [FOLDER ...]

A page is a folder with page.html and expected.json. Prints each wrong field, and exits 1 if there is one.
"""

import argparse
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from moluch_crawler.extraction import moluch, publishers
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.result import NotAnArticle
from moluch_crawler.record import ALL_FIELDS
from moluch_crawler.utils.text import letters

PAGES = Path(__file__).resolve().parents[2] / "shared" / "pages"
SCORED = {*ALL_FIELDS, "abstract_start", "abstract_end"} - {"url", "source"}
WORDED = {"title", "journal", "abstract", "section"}

Fields = Mapping[str, Any]


def expected_of(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / "expected.json").read_text(encoding="utf-8")))


def labels_of(folder: Path) -> dict[str, Any]:
    expected = expected_of(folder)
    if not expected.get("is_article", True):
        return {"is_article": False}
    origins = expected["provenance"] if isinstance(expected.get("provenance"), dict) else {}
    return {name: expected[name] for name in expected if name in SCORED and origins.get(name) != "unlabelled"}


def read_page(folder: Path) -> Document:
    url = expected_of(folder).get("url", f"http://127.0.0.1/{folder.name}")
    return Document.of((folder / "page.html").read_bytes(), None, url)


def our_record(document: Document) -> Fields | None:
    extract = moluch.extract if "//moluch.ru/" in document.url else publishers.extract
    try:
        return None if document.interruption else extract(document).record
    except NotAnArticle:
        return None


def trafilaturas_record(document: Document) -> Fields:
    """It describes any page, so it is not asked what is an article. Its site name stands for the journal."""
    from trafilatura import extract_metadata

    found = extract_metadata(document.html)
    return {
        "title": found.title,
        "authors": found.author.split("; ") if found.author else [],
        "year": int(found.date[:4]) if found.date else None,
        "published": found.date,
        "journal": found.sitename,
        "abstract": found.description,
        "keywords": [term.strip() for tag in found.tags or () for term in re.split("[,;]", tag)],
    }


def is_right(name: str, label: Any, record: Fields | None) -> bool:
    """Case and punctuation count in no text: catalogues print in capitals what the labels do not."""
    if name == "is_article" or record is None:
        return name == "is_article" and record is None
    value = value_of(name, record)
    if not label or not value:
        return not label and not value
    if name == "abstract_start":
        return letters(value).startswith(letters(label))
    if name == "abstract_end":
        return letters(value).endswith(letters(label))
    if name in ("authors", "supervisors"):
        return list(map(words_of, value)) == list(map(words_of, label))
    if name.startswith("keywords"):
        return list(map(letters, value)) == list(map(letters, label))
    return letters(value) == letters(label) if name in WORDED else bool(value == label)


def value_of(name: str, record: Fields) -> Any:
    return record.get(name.removesuffix("_start").removesuffix("_end"))


def words_of(name: str) -> set[str]:
    """Publishers order the words of a name differently."""
    return set(re.findall(r"\w+", name.casefold()))


def score(folder: Path, *, with_peer: bool) -> dict[str, Counter[str]]:
    """For each labelled field: whether we have it right, and whether the peer does."""
    document = read_page(folder)
    ours, theirs = our_record(document), trafilaturas_record(document) if with_peer else None
    scores = {}
    for name, label in labels_of(folder).items():
        right = is_right(name, label, ours)
        scores[name] = Counter(labels=1, ours=right, peer=with_peer and is_right(name, label, theirs))
        if not right:
            got = "no record" if ours is None else repr(value_of(name, ours))
            got = got if len(got) < 300 else f"{got[:150]} … {got[-150:]}"
            print(f"{folder.parent.name}/{folder.name}: {name}\n  labelled {label!r}\n  got      {got}")
    return scores


def print_table(heading: str, rows: Mapping[str, Counter[str]], *, with_peer: bool) -> None:
    print(f"\n{heading:20} {'labels':>6} {'right':>6} {'trafilatura':>12}  pages wholly right")
    for name, row in rows.items():
        pages = f"{row['whole']} of {row['pages']}" if row["pages"] else ""
        print(f"{name:20} {row['labels']:6} {row['ours']:6} {row['peer'] if with_peer else '-':>12}  {pages}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=[PAGES])
    pages = sorted(path.parent for top in parser.parse_args().folders for path in top.rglob("expected.json"))
    if not pages:
        sys.exit("No labelled pages there. Name a folder whose subfolders hold page.html and expected.json.")
    with_peer = find_spec("trafilatura") is not None
    if not with_peer:
        print("To score trafilatura too: pip install -r benchmarks/requirements.txt")
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    fields: dict[str, Counter[str]] = defaultdict(Counter)
    for folder in pages:
        scores = score(folder, with_peer=with_peer)
        kinds[folder.parent.name].update(pages=1, whole=all(row["ours"] for row in scores.values()))
        for name, row in scores.items():
            kinds[folder.parent.name].update(row)
            fields[name].update(row)
    print_table("Field", fields, with_peer=with_peer)
    print_table("Pages", kinds, with_peer=with_peer)
    sys.exit(any(row["ours"] < row["labels"] for row in kinds.values()))


if __name__ == "__main__":
    main()
