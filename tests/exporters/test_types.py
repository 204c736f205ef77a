"""Each type of work, and the fields of its imprint, as other people's programs read them."""

import io
import json
import os
import shutil
import subprocess

import pytest
import rispy
from citeproc import Citation, CitationItem, CitationStylesBibliography, CitationStylesStyle, formatter
from citeproc.source.json import CiteProcJSON
from pybtex import format_from_string
from pybtex.database import parse_string

from moluch_crawler.record import WORK_TYPES
from tests.exporters.samples import bare, export


def work(kind, **changes):
    return (
        bare(
            url=f"https://example.org/{kind}",
            type=kind,
            title="Почвы Заволжья",
            authors=["Шмидт Ольга"],
            year=2020,
            journal="Леса России" if kind in ("article", "conference-paper", "chapter") else None,
            pages="150" if kind in ("book", "thesis") else "3-9" if kind in WORK_TYPES[:3] else None,
            publisher="Институт леса",
            source="web",
        )
        | changes
    )


WORKS = [work(kind) for kind in WORK_TYPES]
FULL = work(
    "article",
    affiliations=["СамГУ", "R&D Lab"],
    issn="2072-0297",
    udc="631.4",
    edn="ABCDEF",
    license="CC BY 4.0",
    title_en="Soils of the Volga",
    pdf_url="https://example.org/a_b%20c.pdf",
)


@pytest.fixture
def written(tmp_path):
    return lambda name, records: export(tmp_path / "out", records, name).read_text("utf-8")


def test_bibtex_types(written):
    text = written("bib", WORKS)
    entries = parse_string(text, "bibtex").entries.values()
    holders = ("Леса России", "{Леса России}", "Институт леса")
    assert [
        (each.type, *(name for name, value in each.fields.items() if value in holders)) for each in entries
    ] == [
        ("article", "journal", "publisher"),
        ("inproceedings", "booktitle", "publisher"),
        ("incollection", "booktitle", "publisher"),
        ("book", "publisher"),
        ("phdthesis", "school"),
        ("techreport", "institution"),
        ("misc", "organization"),
        ("misc", "organization"),
    ]
    # It raises for an entry that lacks a field that its type needs.
    printed = format_from_string(text, "unsrt", output_backend="plaintext").splitlines()
    assert [line.count("Ольга Шмидт. Почвы Заволжья.") for line in printed] == [1] * len(WORKS)
    assert printed[4].endswith("Диссертация, Институт леса, 2020. URL: https://example.org/thesis.")


def test_ris_types(written):
    entries = rispy.loads(written("ris", WORKS))
    assert [each["type_of_reference"] for each in entries] == [
        "JOUR",
        "CONF",
        "CHAP",
        "BOOK",
        "THES",
        "RPRT",
        "MANSCPT",
        "DATA",
    ]
    assert [each.get("secondary_title") for each in entries] == [
        "Леса России",
        None,
        "Леса России",
        *[None] * 5,
    ]
    assert [each.get("custom3") for each in entries] == [None, "Леса России", *[None] * 6]
    assert {each["publisher"] for each in entries} == {"Институт леса"}


def test_ris_has_no_tag_that_zotero_would_read_as_another_field(written):
    entries = rispy.loads(written("ris", [each | {"issn": "2072-0297", "number": "4"} for each in WORKS]))
    assert [each["type_of_reference"] for each in entries if "issn" in each] == ["JOUR"]
    assert [each["type_of_reference"] for each in entries if "number" not in each] == ["CHAP"]


# citeproc-py warns of a variable that CSL lacks.
@pytest.mark.filterwarnings("error:The following arguments")
def test_a_citeproc_renders_each_type(written):
    items = json.loads(written("csl", [*WORKS, FULL]))
    assert [item["type"] for item in items[:-1]] == [
        *("article-journal", "paper-conference", "chapter", "book"),
        *("thesis", "report", "article", "dataset"),
    ]
    style = CitationStylesStyle("harvard-cite-them-right", validate=False)
    bibliography = CitationStylesBibliography(style, CiteProcJSON(items), formatter.plain)
    for item in items:
        bibliography.register(Citation([CitationItem(item["id"])]))
    lines = list(map(str, bibliography.bibliography()))
    assert [line.startswith("Шмидт, О. (2020") and "Почвы Заволжья" in line for line in lines] == [
        True
    ] * len(items)
    assert ["Леса России" in line for line in lines[:-1]] == [bool(each["journal"]) for each in WORKS]
    assert "Диссертация. Институт леса" in lines[4]


def test_gost_types(written):
    lines = [written("gost", [each | {"url": None}]).rstrip() for each in WORKS]
    assert [line.partition("Шмидт, О. Почвы Заволжья ")[2] for line in lines] == [
        "/ О. Шмидт. — Текст : электронный // Леса России. — 2020. — С. 3-9.",
        "/ О. Шмидт. — Текст : электронный // Леса России. — Институт леса, 2020. — С. 3-9.",
        "/ О. Шмидт. — Текст : электронный // Леса России. — Институт леса, 2020. — С. 3-9.",
        "/ О. Шмидт. — Институт леса, 2020. — 150 с. — Текст : электронный.",
        ": диссертация / О. Шмидт ; Институт леса. — 2020. — 150 с. — Текст : электронный.",
        ": отчет / О. Шмидт ; Институт леса. — 2020. — Текст : электронный.",
        ": препринт / О. Шмидт. — Институт леса, 2020. — Текст : электронный.",
        ": набор данных / О. Шмидт. — Институт леса, 2020. — Текст : электронный.",
    ]


def test_gost_names_a_genre_once_and_a_series_in_brackets(written):
    records = [
        work("thesis", title="Почвы : автореф. дис. канд. наук", url=None),
        work(
            "report", title="Soils", authors=[], journal="Field Notes", publisher="FAO", pages="12", url=None
        ),
    ]
    assert written("gost", records).splitlines() == [
        "1. Шмидт, О. Почвы : автореф. дис. канд. наук / О. Шмидт ; Институт леса. — 2020. — 150 с."
        " — Текст : электронный.",
        "2. Soils : report / FAO. — 2020. — 12 p. — (Field Notes). — Текст : электронный.",
    ]


def test_each_format_holds_the_fields_that_it_has_a_place_for(written):
    [bib] = parse_string(written("bib", [FULL]), "bibtex").entries.values()
    [ris] = rispy.load(io.StringIO(written("ris", [FULL])))
    [csl] = json.loads(written("csl", [FULL]))
    assert [
        bib.fields[name] for name in ("issn", "udc", "edn", "copyright", "pdf", "usere", "affiliation")
    ] == [
        *(FULL[name] for name in ("issn", "udc", "edn", "license", "pdf_url")),
        "{Soils of the Volga}",
        r"СамГУ; R\&D Lab",
    ]
    assert [
        ris[name]
        for name in ("issn", "call_number", "accession_number", "file_attachments1", "translated_title")
    ] == [FULL[name] for name in ("issn", "udc", "edn", "pdf_url", "title_en")]
    assert (ris["author_address"], csl["ISSN"]) == ("СамГУ; R&D Lab", "2072-0297")
    assert written("gost", [FULL]) == (
        "1. Шмидт, О. Почвы Заволжья = Soils of the Volga / О. Шмидт. — EDN ABCDEF. — Текст : электронный"
        " // Леса России. — 2020. — С. 3-9. — ISSN 2072-0297. — URL: https://example.org/article.\n"
    )


@pytest.mark.parametrize("kind", ["статья", 7, ["book"], {"a": 1}])
def test_a_type_of_the_users_own_is_no_type(written, kind):
    for name in ("bib", "ris", "csl", "gost"):
        assert written(name, [FULL | {"type": kind}]) == written(name, [FULL | {"type": None}])


CAPITALS = [
    "Почвы СССР и Волги",
    "Қазақ тілі және Әуезов",
    "Το Αιγαίο",
    "Sur l'État",
    "$5 for DNA",
    "#MeToo now",
]


def test_pybtex_keeps_the_capitals_of_any_script(written):
    text = written("bib", [work("article", title=title) for title in CAPITALS])
    printed = format_from_string(text, "unsrt", output_backend="plaintext").replace("\\", "")
    assert [title for title in CAPITALS if title not in printed] == []


@pytest.mark.skipif(not shutil.which("bibtex"), reason="BibTeX is not installed")
def test_bibtex_itself_keeps_capitals(tmp_path):
    export(tmp_path / "a.bib", [work("article", title=title) for title in CAPITALS])
    (tmp_path / "a.aux").write_text("\\citation{*}\n\\bibstyle{a}\n\\bibdata{a}\n")
    (tmp_path / "a.bst").write_text(
        'ENTRY {title} {} {}\nFUNCTION {article} {title "t" change.case$ write$ newline$}\n'
        "READ\nITERATE {call.type$}\n\n"
    )
    here = os.environ | {"BIBINPUTS": ".", "BSTINPUTS": "."}
    subprocess.run(["bibtex", "a"], cwd=tmp_path, env=here, check=True, capture_output=True)
    printed = (tmp_path / "a.bbl").read_text("utf-8").translate(str.maketrans("", "", "{}\\"))
    assert printed.splitlines() == CAPITALS
