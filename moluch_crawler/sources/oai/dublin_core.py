"""Dublin Core as a record."""

from typing import cast

from moluch_crawler.extraction.result import Extraction, NotAnArticle
from moluch_crawler.extraction.text import clean
from moluch_crawler.record import FIELDS, Record, blank


def read_dublin_core(identifier: str, values: list[tuple[str, str]]) -> Extraction:
    def of(element: str) -> list[str]:
        return [clean(text) for name, text in values if name == element and clean(text)]

    if not of("title"):
        raise NotAnArticle("it has no title")
    url = next((each for each in of("identifier") if each.startswith("http")), identifier)
    found = {"url": url, "title": of("title")[0], "authors": of("creator"), "source": "oai"}
    return Extraction(cast(Record, {name: blank(name) for name in FIELDS} | found), {})
