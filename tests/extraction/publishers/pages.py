"""Small invented pages."""

import json
from html import escape

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.publishers import extract

URL = "http://127.0.0.1/article/1"
TITLE = "Tides in a teacup"
HEADING = f"<h1>{TITLE}</h1>"
ABSTRACT = (
    "We measure the tides that the Moon raises in a cup of tea, and find that they are small. "
    "The result holds for coffee, and is robust to milk, to sugar and to the shape of the cup. "
    "We close with advice for those who wish to stir, and with a list of the questions that remain."
)
RUSSIAN = "В статье показано, что приливы в чашке чая малы и что это не зависит от сахара или молока."
PARAGRAPH = "The cup stood on a granite slab for a month, " * 4 + "and nobody drank from it."


def meta(name, *values, **attributes):
    more = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return "".join(f'<meta name="{name}" content="{escape(value)}"{more}>' for value in values)


def json_ld(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


TITLED = meta("citation_title", TITLE)
CITED = TITLED + meta("citation_author", "Ada Quill")


def read(head, body="", **options):
    return extract(Document(f"<html><head>{head}</head><body>{body}</body></html>", URL), **options).record


def assert_has(record, **expected):
    wrong = {field: record[field] for field in expected if record[field] != expected[field]}
    assert not wrong, wrong
