"""How often an export finds the surname, on real names: python benchmarks/names.py [--wrong]

The answer comes from «Surname, Given» in the repositories' records, and from the place of a Russian patronymic.
Each record's names are then printed without that sign, in either order, as a site other than moluch.ru would.
"""

import argparse
import gzip
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from moluch_crawler.extraction.name_parts import split_names
from moluch_crawler.utils.text import ascii_words

SHARED = Path(__file__).resolve().parents[2] / "shared"
WITH_COMMA = re.compile(r"([^,\d]+), ([^,\d]*[a-z]{2}[^,\d]*)")
WITH_PATRONYMIC = re.compile(r"(\w+) (\w+) (\w+(?:вич|вна))", re.IGNORECASE)
Byline = list[tuple[str, str]]
"""Each name as printed, with its surname."""


def real_bylines() -> Iterator[list[str]]:
    for path in sorted((SHARED / "oai").glob("*.xml.gz")):
        tree = etree.fromstring(gzip.decompress(path.read_bytes()), etree.XMLParser(recover=True))
        for record in tree.iter("{*}record"):
            yield [" ".join(each.text.split()) for each in record.iter("{*}creator") if each.text]
    for path in sorted((SHARED / "pages" / "moluch").glob("*/expected.json")):
        labels = json.loads(path.read_text(encoding="utf-8"))
        yield labels["authors"] + labels["supervisors"]


def in_latin(text: str) -> str:
    return " ".join(ascii_words(text)).title()


def trials() -> dict[str, list[Byline]]:
    bylines = list(dict.fromkeys(map(tuple, real_bylines())))
    forms = [
        ("Given Surname", WITH_COMMA, "{1} {0}", str),
        ("Surname Given", WITH_COMMA, "{0} {1}", str),
        *(
            (
                f"Russian, {script}: {form.format('Surname', 'Given', 'Patronymic')}",
                WITH_PATRONYMIC,
                form,
                spell,
            )
            for script, spell in (("Cyrillic", str.title), ("Latin", in_latin))
            for form in ("{0} {1}", "{1} {0}", "{0} {1} {2}", "{1} {2} {0}")
        ),
    ]
    return {
        label: [
            [
                (spell(form.format(*name.groups())), spell(name[1]))
                for name in map(pattern.fullmatch, names)
                if name
            ]
            for names in bylines
        ]
        for label, pattern, form, spell in forms
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wrong", action="store_true", help="list the names that are split wrongly")
    lists_wrong = parser.parse_args().wrong
    if not SHARED.is_dir():
        sys.exit(f"The real names are read from {SHARED}, which is absent.")
    for label, bylines in trials().items():
        wrong = [
            printed
            for byline in bylines
            for (printed, surname), name in zip(
                byline, split_names([each for each, _ in byline], surname_first=False), strict=True
            )
            if name.family != surname
        ]
        total = sum(map(len, bylines))
        print(f"{label:48} {total - len(wrong):4} of {total}", *(wrong if lists_wrong else ()), sep="\n  ")


if __name__ == "__main__":
    main()
