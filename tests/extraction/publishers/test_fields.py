import pytest

from moluch_crawler.record import FIELDS
from tests.extraction.publishers.pages import (
    ABSTRACT,
    CITED,
    HEADING,
    PARAGRAPH,
    TITLE,
    TITLED,
    URL,
    json_ld,
    meta,
    read,
)


@pytest.mark.parametrize(
    ("head", "body", "year", "published"),
    [
        (meta("citation_date", "Apr 2, 2019"), "", 2019, "2019-04-02"),
        (meta("citation_date", "2019 Jul-Sep"), "", 2019, None),
        (meta("citation_date", "2019/02/30"), "", 2019, None),
        (meta("citation_date", "03/04/2019"), "", 2019, None),
        (meta("citation_date", "03/24/2019"), "", 2019, "2019-03-24"),
        (meta("citation_date", "03.04.2019"), "", 2019, "2019-04-03"),
        (meta("citation_date", "5 мая 2019"), "", 2019, "2019-05-05"),
        (meta("citation_date", "20190403"), "", 2019, "2019-04-03"),
        (meta("citation_date", "0000-00-00"), "", None, None),
        (
            meta("citation_publication_date", "1961/05") + meta("citation_online_date", "2006/08/20"),
            "",
            1961,
            None,
        ),
        (
            meta("citation_publication_date", "2019/01/01") + meta("dc.date", "2019-05-23"),
            "",
            2019,
            "2019-05-23",
        ),
        (meta("dc.date", "2014-06-11T19:22:19Z", "1998"), "", 1998, None),
        (meta("dc.Date", "20 Aug 2006"), f"<p>Volume 4, 1961 - Issue 5</p>{HEADING}", 1961, None),
        (meta("citation_date", "1383/10/01") + meta("citation_language", "fa"), "", 2004, "2004-12-21"),
        (meta("citation_date", "1383") + meta("citation_language", "fa"), "", None, None),
        ("", f"{HEADING}<p>Published: 7 June 2011</p>", 2011, "2011-06-07"),
        ("", f"{HEADING}<p>Received 7 June 2011</p><footer>© 2024</footer>", None, None),
    ],
)
def test_dates(head, body, year, published):
    record = read(CITED + head, body)
    assert (record["year"], record["published"]) == (year, published)


@pytest.mark.parametrize(
    ("head", "body", "doi"),
    [
        (meta("citation_doi", "doi:10.1234/Tea.1"), "", "10.1234/Tea.1"),
        (meta("dc.identifier", "77", "https://dx.doi.org/10.1234/a%3Cb%3E"), "", "10.1234/a<b>"),
        (meta("eprints.id_number", "info:doi/10.1234/a"), "", "10.1234/a"),
        (meta("dc.identifier", "10.1234/(ISSN)1234-5678"), "", None),
        (meta("dc.relation", "10.1234/other"), "", None),
        ("", "<p>DOI: <a href=x>https://doi.org/10.1234/a</a></p>", "10.1234/a"),
        ("", "<p>DOI: 10.1234/a</p><p>DOI: 10.1234/b</p>", None),
        ("", "<p>A reply to https://doi.org/10.1234/other</p>", None),
        ("", "<h2>References</h2><p>doi:10.1234/other</p>", None),
        ("", "<footer>https://doi.org/10.1234/seal</footer>", None),
    ],
)
def test_only_its_own_doi(head, body, doi):
    assert read(CITED + head, HEADING + body)["doi"] == doi


@pytest.mark.parametrize(
    ("head", "body"),
    [
        (meta("citation_keywords", "tea; lunar tides; Thesis") + meta("dc.type", "Thesis"), ""),
        (meta("citation_keywords", "tea, lunar tides."), ""),
        (meta("dc.subject", "tea", "lunar tides") + meta("dc.subject", "551", scheme="DCTERMS.DDC"), ""),
        (meta("keywords", "tea,lunar tides"), ""),
        (meta("dc.subject", "Physics"), "<p><b>Key words:</b> tea · lunar tides</p>"),
        ("", '<p><b>Keywords:</b><a href="/1">tea</a><a href="/2">lunar tides</a></p>'),
        ("", "<div><h5>Keywords</h5><div>tea</div><div>lunar tides</div></div><p>Share</p>"),
        ("", "<h3>Keywords</h3><ul><li>tea<li>lunar tides</ul><ul><li>Share</ul>"),
        (
            "",
            '<div><h2>Keywords</h2><p class="keyword">tea</p><p class="keyword">lunar tides</p></div>',
        ),
        ("", "<table><tr><td>Keywords:<td>tea; lunar tides<tr><td>Publisher:<td>Cups</table>"),
    ],
)
def test_keywords(head, body):
    assert read(CITED + head, HEADING + body)["keywords"] == ["tea", "lunar tides"]


@pytest.mark.parametrize(
    "head",
    [
        meta("keywords", "tea, Ada Quill"),
        meta("keywords", "journal, open access, publishing"),
        meta("dc.subject", "Physics, general") + meta("prism.publicationName", "Tea Letters"),
    ],
)
def test_junk_is_no_keyword(head):
    assert read(CITED + head)["keywords"] == []


def test_a_comma_inside_a_keyword_stays():
    assert read(CITED + meta("citation_keywords", "Tea, green", "1,3-diol"))["keywords"] == [
        "Tea, green",
        "1,3-diol",
    ]


@pytest.mark.parametrize(("menus", "language"), [("en-GB", "en"), ("fr", None)])
def test_language_of_the_menus_counts_only_if_the_text_agrees(menus, language):
    assert read(CITED + meta("citation_abstract", ABSTRACT), f'<html lang="{menus}">')["language"] == language


HIGHWIRE = {
    "title": "Tides in a <i>teacup</i>", "author": "Ada Quill", "journal_title": "Tea Letters", "volume": "4",
    "issue": "2", "firstpage": "1", "lastpage": "9", "date": "2019/04/02", "doi": "10.1234/a",
}  # fmt: skip
PRISM = {
    "dc.title": TITLE, "dc.creator": "Ada Quill", "prism.publicationName": "Tea Letters", "prism.volume": "4",
    "prism.number": "2", "prism.pageRange": "1–9", "prism.publicationDate": "2019-04-02",
    "prism.doi": "10.1234/a",
}  # fmt: skip
EPRINTS = {
    "title": TITLE, "creators_name": "Ada Quill", "publication": "Tea Letters", "volume": "4", "number": "2",
    "pagerange": "1-9", "date": "2019-04-02", "official_url": "https://doi.org/10.1234/a",
}  # fmt: skip
GRAPH = [
    {"@id": "#ada", "@type": "Person", "givenName": "Ada", "familyName": "Quill"},
    {
        "@id": "#journal",
        "@type": ["Periodical", "PublicationVolume"],
        "name": "Tea Letters",
        "volumeNumber": 4,
    },
    {
        "@type": "ScholarlyArticle",
        "headline": TITLE,
        "author": {"@id": "#ada"},
        "isPartOf": {"@type": "PublicationIssue", "issueNumber": "2", "isPartOf": "#journal"},
        "pagination": "1-9",
        "datePublished": "2019-04-02T10:00:00Z",
        "identifier": {"@type": "PropertyValue", "value": "10.1234/a"},
        "citation": [{"@type": "ScholarlyArticle", "name": "Other", "author": "Cy Other"}],
    },
]
MICRODATA = f"""<article itemscope itemtype="https://schema.org/ScholarlyArticle">
<p itemprop="author" itemscope><b itemprop="name">Ada Quill</b><i itemprop="affiliation">Cup Works</i></p>
<h1 itemprop="name">{TITLE}</h1><time itemprop="datePublished" datetime="2019-04-02">April</time>
<p itemprop="isPartOf" itemscope itemtype="https://schema.org/Periodical"><i itemprop="name">Tea Letters</i>
<b itemprop="volumeNumber">4</b><b itemprop="issueNumber">2</b></p><i itemprop="pagination">1-9</i>
<a itemprop="sameAs" href="https://doi.org/10.1234/a">DOI</a></article>"""


@pytest.mark.parametrize(
    "markup",
    [
        "".join(meta(f"citation_{name}", value) for name, value in HIGHWIRE.items()),
        "".join(meta(f"bepress_citation_{name}", value) for name, value in HIGHWIRE.items()),
        "".join(meta(name, value) for name, value in PRISM.items()),
        "".join(meta(f"eprints.{name}", value) for name, value in EPRINTS.items()),
        '<script type="application/ld+json">{broken</script>' + json_ld({"@graph": GRAPH}),
        MICRODATA,
    ],
    ids=["highwire", "bepress", "prism", "eprints", "json-ld", "microdata"],
)
def test_every_vocabulary_gives_the_same_record(markup):
    record = read(markup)
    assert tuple(record) == FIELDS
    assert {name: value for name, value in record.items() if value and name != "affiliations"} == {
        "url": URL, "title": TITLE, "authors": ["Ada Quill"], "year": 2019, "author_ids": [None],
        "journal": "Tea Letters", "issue": "2", "number": "2", "volume": "4", "pages": "1-9",
        "published": "2019-04-02", "doi": "10.1234/a", "source": "web", "type": "article",
    }  # fmt: skip


def test_full_text():
    body = (
        f"{HEADING}<h2>Abstract</h2><p>{ABSTRACT}</p><h2>1. Introduction</h2><p>{PARAGRAPH}</p>"
        "<p>It was <i>cold</i>.</p><h2>Acknowledgements</h2><p>We thank the kettle.</p><h2>References</h2>"
        "<ol><li><p>1. Other C. On cups. 1999.</p><p><a href=x>Google Scholar</a></p>"
        "<li>[2] Marsh B. On saucers. 2001.</ol><footer>Since 1901, the Tea Society</footer>"
    )
    record = read(CITED, body, full_text=True)
    assert record["text"] == f"1. Introduction\n\n{PARAGRAPH}\n\nIt was cold."
    assert record["references"] == ["Other C. On cups. 1999.", "Marsh B. On saucers. 2001."]


def test_landing_page_has_tagged_references_and_no_text():
    head = meta("citation_reference", "citation_year=1999; citation_title=On cups; citation_author=C Other")
    record = read(
        CITED + head,
        f"{HEADING}<h2>Abstract</h2><p>{ABSTRACT}</p><h2>About</h2><p>{PARAGRAPH}</p>",
        full_text=True,
    )
    assert (record["text"], record["references"]) == (None, ["C Other. On cups. 1999"])


GOST = "Quill A. B. {} // Вестник чая. 2019. Т. 7, № 2. С. 33–41. DOI: 10.1234/tea.7"


def test_a_citation_line_gives_the_imprint_on_any_site():
    record = read(TITLED, f"{HEADING}<p>{PARAGRAPH}<p>Для цитирования: {GOST.format('Tides in a teacup')}")
    fields = ("authors", "journal", "year", "volume", "number", "pages", "doi")
    expected = [["Quill A. B."], "Вестник чая", 2019, "7", "2", "33-41", "10.1234/tea.7"]
    assert [record[field] for field in fields] == expected


@pytest.mark.parametrize(
    "body",
    [
        GOST.format("Tides in a teacup. Part 2"),
        GOST.format("A reply to Tides in a teacup"),
        GOST.format("Tides in a teacup, again"),
        f"<h2>References</h2><p>{GOST.format('Tides in a teacup')}",
    ],
)
def test_a_line_that_does_not_place_this_work_gives_nothing(body):
    record = read(CITED, f"{HEADING}<p>{PARAGRAPH}<p>{body}")
    assert (record["citation"], record["journal"], record["year"]) == (None, None, None)
