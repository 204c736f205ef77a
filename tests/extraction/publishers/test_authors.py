import pytest

from tests.extraction.publishers.pages import ABSTRACT, CITED, HEADING, TITLED, json_ld, meta, read

BOTH = ["Ada Quill", "Bo Marsh"]
ORCID = "0000-0002-1825-0097"
ORCID_LINK = f'<a href="https://orcid.org/{ORCID}"></a>'


@pytest.mark.parametrize(
    ("tags", "authors"),
    [
        (meta("citation_author", *BOTH) + meta("dc.creator", "Quill, A.", "Marsh, B."), BOTH),
        (meta("citation_author", *BOTH, "Quill, Ada", "Marsh, Bo"), BOTH),
        (meta("citation_author", "Wei Li", "Bo Marsh", "Wei Li"), ["Wei Li", "Bo Marsh", "Wei Li"]),
        (meta("citation_author", "Ruiz Peña, Ana María"), ["Ruiz Peña, Ana María"]),
        (meta("citation_author", "Marsh, Bo, Jr."), ["Marsh, Bo, Jr."]),
        (meta("citation_author", "Quill, Ada, 1950-"), ["Quill, Ada"]),
        (meta("citation_author", "Ada Quill, PhD"), ["Ada Quill"]),
        (meta("citation_author", "Ada Quill; Tea University", "Bo Marsh, Institute of Cups, Oslo"), BOTH),
        (meta("citation_author", "Ada Quill (Tea University)", "Bo Marsh†"), BOTH),
        (meta("citation_author", "Ada Quill", "The Tea and Milk Group"), [BOTH[0], "The Tea and Milk Group"]),
        (meta("citation_author", "Food and Drink Organization"), ["Food and Drink Organization"]),
        (meta("citation_authors", "Ada Quill, Bo Marsh"), BOTH),
        (meta("citation_authors", "Quill A;Marsh B;"), ["Quill A", "Marsh B"]),
        (meta("citation_authors", "Quill A, Marsh B"), ["Quill A", "Marsh B"]),
        (meta("dc.creator", "Quill, A., Marsh, B. C."), ["Quill, A.", "Marsh, B. C."]),
        (meta("dc.creator", "Ada Quill and Bo Marsh"), BOTH),
        (meta("dc.creator", "Ada Quill, Bo C. Marsh"), ["Ada Quill", "Bo C. Marsh"]),
        (meta("dc.Creator", " Ada  Quill ") + meta("dc.contributor", "Bo Marsh"), ["Ada Quill"]),
        (meta("DC.contributor", *BOTH, "Tea University"), BOTH),
        (meta("bepress_citation_author", *BOTH), BOTH),
        (meta("eprints.creators_name", "Quill, Ada"), ["Quill, Ada"]),
        (
            meta("citation_author", "Ада Квилл", lang="ru") + meta("citation_author", BOTH[0], lang="en"),
            ["Ада Квилл"],
        ),
    ],
)
def test_authors_from_tags(tags, authors):
    record = read(TITLED + tags)
    assert record["authors"] == authors
    assert record["author_ids"] == [None] * len(authors)


@pytest.mark.parametrize(
    "byline",
    [
        "<p>By Ada Quill and Bo Marsh</p>",
        "<p>Ada Quill, Bo Marsh</p><p>Ada Quill</p><dl><dt>Shelf Mark:</dt><dd>A1</dd></dl>",
        '<ul class="authors"><li>Ada Quill<p>Roles Brewing</p><li>Bo Marsh<p>Roles Pouring</p></ul>',
        '<div class="authors"><p>Ada Quill</p><p>Bo Marsh</p><h5>Adviser</h5><p>Cy Other</p></div>',
        "<p>Ada Quill<sup>a,b</sup>, Bo Marsh<sup>c</sup>*</p><p>Tea University</p><p>Open Access</p>",
        "<p>Ada Quill, Tea University, Cup Works<br>ada [at] tea.example<br><br>Bo Marsh, The Kettle</p>",
        "<p>Ada Quill<br>Tea University<br>Los Alamos</p><p>Bo Marsh<br>Cup Institute<br>New York</p>",
        "<p>Original Article</p><dl><dt>Authors:</dt><dd>Ada Quill; Bo Marsh</dd></dl>",
        '<ul class="authors"><li><b>Ada Quill</b><p class="affiliation">Cup Works</p><li>Bo Marsh</ul>',
        '<div class="author-group"><span class="sr-only">Open Panel</span>'
        '<button><span class="given-name">Ada</span><span class="surname">Quill</span><sup>a</sup></button>'
        '<a href="#"><span class="given-name">Bo</span><span class="surname">Marsh</span></a>'
        "<button>Show more</button></div>",
    ],
)
def test_visible_byline(byline):
    related = '<div class="related"><p class="authors">Cy Other</p></div>'
    assert read(TITLED, f"{HEADING}{byline}<h2>Abstract</h2><p>{ABSTRACT}</p>{related}")["authors"] == BOTH


def test_webmaster_is_no_author():
    assert (
        read(TITLED + meta("citation_doi", "10.1234/a") + meta("author", "Cy Other"), HEADING)["authors"]
        == []
    )


def test_adviser_is_a_supervisor():
    record = read(CITED + meta("DC.contributor.advisor", "Marsh, Bo"))
    assert (record["authors"], record["supervisors"]) == (["Ada Quill"], ["Marsh, Bo"])


@pytest.mark.parametrize(
    ("head", "body"),
    [
        (meta("citation_author_orcid", f"http://orcid.org/{ORCID}"), ""),
        (
            json_ld(
                {
                    "@type": "ScholarlyArticle",
                    "name": "Tides",
                    "author": [{"name": "Marsh, Bo", "sameAs": f"https://orcid.org/{ORCID}"}],
                }
            ),
            "",
        ),
        ("", f"<ul><li><b>Ada Quill</b><li>{ORCID_LINK}<b>Bo Marsh</b></ul>"),
        ("", f"<p><b>Ada Quill</b>, <b>Bo Marsh</b>{ORCID_LINK}</p>"),
    ],
)
def test_orcid_goes_to_its_owner(head, body):
    assert read(TITLED + meta("citation_author", *BOTH) + head, body)["author_ids"] == [None, ORCID]


def test_editors_orcid_goes_to_nobody():
    body = f"<div><p>Ada Quill</p><p>Edited by Cy Other {ORCID_LINK}</p></div>"
    assert read(CITED, body)["author_ids"] == [None]


@pytest.mark.parametrize(
    ("title", "in_dublin_core", "authors"),
    [
        ("Приливы в чашке", ["Жуков Юрий", "Щукина Анна"], ["Жуков Юрий", "Щукина Анна"]),
        ("Приливы в чашке", ["Жуков Юрий"], ["Zhukov, Yuri", "Shchukina, Anna"]),
        ("Приливы в чашке", ["Петров Пётр", "Ким Лев"], ["Zhukov, Yuri", "Shchukina, Anna"]),
        ("Tides in a teacup", ["Жуков Юрий", "Щукина Анна"], ["Zhukov, Yuri", "Shchukina, Anna"]),
    ],
)
def test_the_same_people_are_taken_in_the_script_of_the_title(title, in_dublin_core, authors):
    latin = meta("citation_author", "Zhukov, Yuri", "Shchukina, Anna") + meta("citation_author_orcid", ORCID)
    record = read(meta("citation_title", title) + latin + meta("DC.Creator", *in_dublin_core))
    assert (record["authors"], record["author_ids"]) == (authors, [None, ORCID])


def test_byline_that_ends_in_an_affiliation_and_a_mark():
    byline = "<p>Ada Quill (Tea University), Bo Marsh (Cup Institute)*</p>"
    assert read(TITLED, f"{HEADING}{byline}<h2>Abstract</h2><p>{ABSTRACT}</p>")["authors"] == BOTH
