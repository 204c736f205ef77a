import json
import re

import pytest

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.moluch import extract
from moluch_crawler.extraction.result import NotAnArticle
from moluch_crawler.record import ALL_FIELDS, FIELDS
from tests.support.shared import SHARED, needs_shared

pytestmark = needs_shared

PAGES = ["byline-in-body", "no-abstract", "supervisor"]
MICRODATA, META, CLASSES = r'\sitem(?:prop|scope|type)="[^"]*"', r"<meta[^>]*>", r'\s(?:class|id)="[^"]*"'
BARE = f"{MICRODATA}|{META}|{CLASSES}"
EDITS = {
    "no microdata": (MICRODATA, ""),
    "no meta tags": (META, ""),
    "no classes": (CLASSES, ""),
    "bare": (BARE, ""),
    "bare, with no heading": (f"{BARE}|<h1.*?</h1>", ""),
    "bare, with unclosed tags": (f"{BARE}|</(?:p|li|body|html)>", ""),
    "upper-case tags": (r"</?[a-z]\w*", lambda tag: tag[0].upper()),
    "CRLF": ("\n", "\r\n"),
    "no-break spaces": (r"(?<=[а-яё.,]) (?=[а-яёА-Я])", "\xa0"),
}


def load(folder):
    path = SHARED / "pages" / folder
    return (path / "page.html").read_text("utf-8"), json.loads((path / "expected.json").read_text("utf-8"))


@pytest.mark.parametrize("name", PAGES)
def test_every_field(name):
    html, expected = load(f"moluch/{name}")
    extraction = extract(Document(html, expected["url"]))
    record = extraction.record
    labelled = expected.keys() & set(FIELDS) - {"source"}
    assert {field: record[field] for field in labelled} == {field: expected[field] for field in labelled}
    assert tuple(record) == FIELDS
    assert (record["language"], len(record["auto_terms"]), extraction.disagreements) == ("ru", 10, ())
    assert all(f"/authors/{number}/" in html for number in record["author_ids"])
    assert extraction.rules.keys() == {field for field in FIELDS if record[field]} - {"source"}


@pytest.mark.parametrize(("name", "references"), list(zip(PAGES, [5, 0, 5], strict=True)))
def test_the_text_repeats_no_other_field(name, references):
    html, expected = load(f"moluch/{name}")
    record = extract(Document(html, expected["url"]), full_text=True).record
    assert tuple(record) == ALL_FIELDS
    assert len(record["references"]) == references
    assert record["text"].count("\n\n") > 5
    others = [
        record["title"],
        record["abstract"],
        *record["authors"],
        *record["references"],
        "Ключевые слова",
    ]
    assert [other for other in others if other and other in record["text"]] == []


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("name", PAGES)
def test_markup_changes_no_field(name, edit):
    html, expected = load(f"moluch/{name}")
    edited, whole = (
        extract(Document(text, expected["url"]), full_text=True)
        for text in (re.sub(*EDITS[edit], html), html)
    )
    assert (whole.record["issn"], whole.record["publisher"]) == ("2072-0297", "Издательство Молодой ученый")
    only_in_tags = {"issn": None, "publisher": None} if "meta" in EDITS[edit][0] else {}
    assert (edited.record, edited.disagreements) == (whole.record | only_in_tags, ())


@pytest.mark.parametrize("removed", ["^$", BARE, f"{BARE}|<h1.*?</h1>"])
@pytest.mark.parametrize("name", ["bot-check", "moluch-author"])
def test_other_pages_give_no_record_even_at_an_articles_address(name, removed):
    html, _ = load(f"not-articles/{name}")
    with pytest.raises(NotAnArticle):
        extract(Document(re.sub(removed, "", html), "https://moluch.ru/archive/237/54944/"))


def test_other_publishers_pages_give_no_record():
    for folder in sorted((SHARED / "pages" / "publishers").iterdir()):
        with pytest.raises(NotAnArticle):
            extract(Document((folder / "page.html").read_text("utf-8", "replace"), "file:///page.html"))
