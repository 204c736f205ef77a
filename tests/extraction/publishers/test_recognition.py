import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moluch_crawler.extraction.result import NotAnArticle
from moluch_crawler.extraction.text import clean
from tests.extraction.publishers.pages import (
    ABSTRACT,
    CITED,
    HEADING,
    PARAGRAPH,
    TITLE,
    TITLED,
    json_ld,
    meta,
    read,
)

WINDOW = f"<title>Tea Letters: {TITLE}</title>"
POST = f'{HEADING}<p class="byline">By Ada Quill</p><p>{PARAGRAPH}</p><a href="https://doi.org/10.1234/a">doi:10.1234/a</a>'
PAPER = f"{HEADING}<p>Ada Quill</p><h2>Abstract</h2><p>{ABSTRACT}</p><p>Keywords: tea, tides</p>"


CATALOGUED = (
    meta("dc.title", TITLE)
    + meta("dc.creator", "Ada Quill")
    + meta("dc.date", "2019")
    + meta("dc.description", ABSTRACT)
)


def schema(kind, title=TITLE):
    return {"@type": kind, "headline": title, "author": {"name": "Ada Quill"}}


@pytest.mark.parametrize(
    ("head", "body"),
    [
        ("<title>Just a moment...</title>", "<h1>Checking your browser</h1>"),
        (WINDOW + meta("og:type", "article") + meta("author", "Ada Quill"), POST),
        (json_ld(schema("NewsArticle")), POST),
        (json_ld(schema("Article")), POST),
        (json_ld(schema("BlogPosting")) + CITED, PAPER),
        (json_ld({**schema("NewsArticle"), "citation": schema("ScholarlyArticle")}), POST),
        (meta("dc.title", TITLE) + meta("dc.creator", "Ada Quill") + meta("dc.type", "Text"), POST),
        (WINDOW + meta("generator", "WordPress 6"), PAPER),
        (json_ld([schema("ScholarlyArticle", "On cups"), schema("ScholarlyArticle")]), "<h1>Latest</h1>"),
        (json_ld({"@type": "PublicationIssue", "hasPart": [schema("ScholarlyArticle")]}), ""),
        (meta("citation_journal_title", "Tea Letters") + meta("citation_doi", "10.1234/v4.2") + WINDOW, POST),
        (meta("citation_title", "Vol. 4 No. 2 (2019)") + meta("citation_doi", "10.1234/v4.2"), ""),
        (CITED + meta("citation_journal_title", TITLE), ""),
        (CITED + meta("citation_title", *"ABCDE"), ""),
        (WINDOW, PAPER + PAPER.replace("tea,", "milk,")),
        (TITLED, HEADING),
        (CATALOGUED + meta("og:type", "article"), POST),
        (meta("dc.title", "Tea Letters: Vol 4, No 2") + meta("dc.identifier", "10.1234/v4.2"), ""),
        (CITED + meta("citation_title", "On cups") + meta("citation_doi", "10.1234/a", "10.1234/b"), ""),
    ],
)
def test_no_record(head, body):
    with pytest.raises(NotAnArticle):
        read(head, body)


@pytest.mark.parametrize(
    ("head", "body"),
    [
        (WINDOW, PAPER),
        (CATALOGUED, ""),
        (meta("DC.title", TITLE) + meta("DC.creator", "Ada Quill") + meta("DC.type", "Thesis"), ""),
        (json_ld(schema("NewsArticle")) + CITED + meta("citation_doi", "10.1234/a"), ""),
        (json_ld({"@type": "WebPage", "mainEntity": schema("ScholarlyArticle")}), ""),
        (json_ld([schema("ScholarlyArticle", "On cups"), schema("ScholarlyArticle")]), HEADING),
        (
            WINDOW,
            "<p>Issue 8, Fall 2003</p><p><b>Tides</b><br>in a teacup</p><p>By Ada Quill</p>"
            f"<p>{PARAGRAPH}</p><p><b>Works Cited</b></p><p>Other, Cy. On cups. 1999.</p>",
        ),
    ],
)
def test_record(head, body):
    record = read(head, body)
    assert (record["title"], record["authors"]) == (TITLE, ["Ada Quill"])


def test_old_page_with_no_tags_but_a_doi():
    body = f"<h2>Tea Letters</h2><p>May/June 2017<br>Volume 23, Number 5/6</p>{PAPER.replace('h1', 'h3')}"
    record = read(WINDOW + meta("DOI", "10.1234/a"), body)
    assert [record[name] for name in ("title", "year", "volume", "number")] == [TITLE, 2017, "23", "5/6"]


def test_depth_breaks_nothing():
    deep_json = f'<script type="application/ld+json">{"[" * 100_000}</script>'
    deep_items = '<p itemscope itemtype="/Article">' + '<span itemprop="isPartOf" itemscope>' * 1500
    body = f"{deep_items}<b>Abstract:</b> {ABSTRACT}"
    assert read(CITED + deep_json, body)["abstract"] == ABSTRACT


WORDS = [
    "ScholarlyArticle",
    "#a",
    "Ada Quill",
    ", ",
    ";",
    "2019-",
    "13",
    "²",
    "\ud800",
    "&#0;",
    "<p>",
    " and ",
]
TEXTS = st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=4).map("".join)
KEYS = st.sampled_from(
    [
        "@type",
        "@id",
        "@graph",
        "@value",
        "name",
        "author",
        "isPartOf",
        "datePublished",
        "keywords",
        "identifier",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
NAMES = st.sampled_from(
    ["citation_authors", "dc.date", "citation_keywords", "dc.description", "citation_reference"]
)
PIECES = [
    *(
        "<h1>",
        "</h1>",
        "<h2>",
        "<p>",
        "<li>",
        "<br>",
        "<sup>",
        "<b>",
        "</b>",
        '<div class="authors">',
        "</div>",
    ),
    *(
        TITLE,
        ABSTRACT,
        "Abstract",
        "Keywords",
        "References",
        "By ",
        "Ada Quill",
        ":",
        ",",
        "\ufdd0",
        "Results",
    ),
]


def assert_sound(record):
    json.dumps(record, ensure_ascii=False).encode()
    assert len(record["authors"]) == len(record["author_ids"])
    assert all(
        text and text == clean(text) for text in (record["title"], *record["authors"], *record["keywords"])
    )


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.dictionaries(KEYS, VALUES, max_size=4), st.dictionaries(NAMES, TEXTS))
def test_any_metadata_gives_a_sound_record_or_none(item, tags):
    head = "".join(meta(name, value.replace("\ud800", "")) for name, value in tags.items())
    with suppress(NotAnArticle):
        assert_sound(read(head + json_ld(schema("ScholarlyArticle") | item), full_text=True))


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_body_gives_a_sound_record(pieces):
    assert_sound(read(TITLED + meta("citation_doi", "10.1234/a"), "".join(pieces), full_text=True))
