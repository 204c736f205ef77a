"""RIS, BibTeX, CSL and GOST."""

import gzip
import json

import bibtexparser
import duckdb
import pytest
import rispy
from hypothesis import given, settings
from hypothesis import strategies as st
from pybtex.database import parse_file
from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

from tests.exporters.samples import HOSTILE_TITLES, article, bare, export, web_article
from tests.support.shared import SHARED, needs_shared

LATEX = get_default_latex_context_db()
SIGNS = {"textasciicircum": "^"}
LATEX.add_context_category("signs", macros=[MacroTextSpec(*sign) for sign in SIGNS.items()], prepend=True)
from_latex = LatexNodes2Text(LATEX).latex_to_text


@pytest.fixture
def ris(tmp_path):
    return lambda records, **options: rispy.loads(
        export(tmp_path / "a.ris", records, **options).read_text("utf-8")
    )


@pytest.fixture
def bib(tmp_path):
    return lambda records: parse_file(str(export(tmp_path / "a.bib", records)), encoding="utf-8").entries


@pytest.fixture
def csl(tmp_path):
    return lambda records: json.loads(export(tmp_path / "a.csl.json", records).read_bytes())


@pytest.fixture
def gost(tmp_path):
    return lambda records: export(tmp_path / "a.txt", records, "gost").read_text("utf-8").splitlines()


def test_ris(ris):
    ours, other = ris([article(), web_article()])
    assert ours == {
        "type_of_reference": "JOUR",
        "authors": ["Ёлкина, Анна Петровна", "Мамедов, Али Гусейн оглы"],
        "title": "Берёзовые рощи Заволжья",
        "secondary_title": "Молодой ученый",
        "year": "2016",
        "date": "2016/08/09",
        "number": "16",
        "start_page": "1",
        "end_page": "4",
        "abstract": "Описаны рощи, их возраст и почвы.",
        "keywords": ["берёза", "роща"],
        "language": "ru",
        "urls": [article()["url"]],
        "access_date": "2024/03/05",
    }
    assert other["authors"] == [
        "van der Berg, Jan",
        "Okoro, A. B.",
        "Stone, Mary, Jr.",
        "The Birch Consortium,",
    ]
    assert (other["start_page"], other["volume"], other["doi"]) == ("e105", "12", "10.5555/a_b")


def test_a_line_break_in_a_value_starts_no_new_entry(ris, gost):
    records = [article(title="а\r\nER  - \u2028TY  - BOOK")]
    assert [entry["title"] for entry in ris(records)] == ["а ER - TY - BOOK"]
    assert len(gost(records)) == 1


def test_fields_can_be_chosen_but_keep_their_tags(ris):
    [entry] = ris([article()], fields_to_export={"title": "Название"})
    assert entry == {"type_of_reference": "JOUR", "title": article()["title"]}


def test_bibtex(bib):
    ours, other = bib([article(keywords=["рощи, леса", "луг"]), web_article()]).values()
    assert (ours.type, ours.key) == ("article", "elkina2016-501")
    assert dict(ours.fields) == {
        "title": "{Берёзовые рощи Заволжья}",
        "journal": "Молодой ученый",
        "year": "2016",
        "number": "16",
        "pages": "1--4",
        "abstract": "Описаны рощи, их возраст и почвы.",
        "keywords": "{рощи, леса}, луг",
        "langid": "russian",
        "language": "russian",
        "url": article()["url"],
        "urldate": "2024-03-05",
    }
    assert [other.fields[name] for name in ("title", "journal", "doi", "url")] == [
        "{DNA of birches}",
        r"Trees \& Soil",
        "10.5555/a_b",
        web_article()["url"],
    ]


def test_bibtex_reads_names_as_they_were_split(bib):
    authors = ["Ёлкина (Дубова) Анна", "Асан уулу Нурлан", "Сухарто", "Soil and Water Society", "Li, A, Jr."]
    [entry] = bib([article(authors=authors)]).values()
    assert [
        (" ".join(each.prelast_names + each.last_names), " ".join(each.first_names), each.lineage_names)
        for each in entry.persons["author"]
    ] == [
        ("Ёлкина (Дубова)", "Анна", []),
        ("{Асан уулу}", "Нурлан", []),
        ("Сухарто", "", []),
        ("{Soil and Water Society}", "", []),
        ("Li", "A", ["Jr."]),
    ]


def test_keys_are_unique_and_do_not_depend_on_other_articles(bib, csl):
    records = [article(1), article(2), web_article(), web_article(doi=None), bare(url="http://localhost/")]
    keys = list(bib(records))
    assert len(set(keys)) == len(records)
    assert [key for record in records for key in bib([record])] == keys
    assert [entry["id"] for entry in csl(records)] == keys
    assert list(bib([article(1, url="http://www.moluch.ru/archive/120/1"), article(1)])) == [
        "elkina2016-1",
        "elkina2016-1-2",
    ]


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.text("aЯ\\{}%&$#_~^<>@,=-`'!\"", min_size=1))
def test_any_text_survives_bibtex(tmp_path_factory, text):
    records = [article(1, title=text, authors=[f"{text} {text}"], url=text), article(2)]
    path = export(tmp_path_factory.getbasetemp() / "any.bib", records)
    first, _ = parse_file(str(path), encoding="utf-8").entries.values()
    assert from_latex(first.fields["title"]) == text


def test_hostile_titles_survive(tmp_path, ris, gost):
    records = [article(number, title=title) for number, title in enumerate(HOSTILE_TITLES)]
    library = bibtexparser.parse_string(export(tmp_path / "a.bib", records).read_text("utf-8"))
    in_csl = duckdb.read_json(str(export(tmp_path / "a.csl.json", records))).select("title").fetchall()
    assert [from_latex(entry["title"]) for entry in library.entries] == HOSTILE_TITLES
    assert [title for (title,) in in_csl] == HOSTILE_TITLES
    assert [entry["title"] for entry in ris(records)] == HOSTILE_TITLES
    assert all(f" {each['title']} / " in gost([each])[0] for each in records)


def test_csl(csl):
    ours, early, other = csl([article(), article(2, published="2015-12-30"), web_article(journal=None)])
    assert (ours["type"], ours["issue"], ours["page"]) == ("article-journal", "16", "1-4")
    assert (ours["issued"], early["issued"]) == ({"date-parts": [[2016, 8, 9]]}, {"date-parts": [[2016]]})
    assert ours["author"][0] == {"family": "Ёлкина", "given": "Анна Петровна"}
    assert other["type"] == "article"
    assert other["author"][2:] == [
        {"family": "Stone", "given": "Mary", "suffix": "Jr."},
        {"literal": "The Birch Consortium"},
    ]


def test_gost(gost):
    five = [f"{family} Иван Ильич" for family in ("Дубов", "Клёнов", "Липов", "Вязов", "Ивин")]
    assert gost(
        [
            article(volume="2"),
            web_article(),
            bare(title="Где рощи?", authors=five, year=2020, source="moluch"),
            bare(title="Рощи и т. д.", source="web"),
            bare(title="Рощи", authors=["Сухарто"]),
        ]
    ) == [
        "1. Где рощи? / И. И. Дубов, И. И. Клёнов, И. И. Липов [и др.]. — Текст : электронный. — 2020.",
        "2. Ёлкина, А. П. Берёзовые рощи Заволжья / А. П. Ёлкина, А. Г. оглы Мамедов. — Текст : электронный"
        " // Молодой ученый. — 2016. — № 16 (120). — Т. 2. — С. 1-4."
        " — URL: https://moluch.ru/archive/120/501/ (дата обращения: 05.03.2024).",
        "3. Рощи и т. д. — Текст : электронный.",
        "4. Сухарто. Рощи / Сухарто. — Текст : электронный.",
        "5. DNA of birches / J. van der Berg, A. B. Okoro, M. Stone Jr., The Birch Consortium."
        " — DOI 10.5555/a_b. — Текст : электронный // Trees & Soil. — 2021. — Vol. 12, no. 4. — P. e105."
        " — URL: https://example.org/a_b?id=1&q=%7E.",
    ]


@needs_shared
def test_real_text_survives(ris, bib):
    with gzip.open(SHARED / "corpus" / "ru_articles.jsonl.gz", "rt", encoding="utf-8") as lines:
        records = [json.loads(line) | {"source": "web"} for line in list(lines)[::20]]
    titles = [" ".join(record["title"].split()) for record in records]
    assert [entry["title"] for entry in ris(records)] == titles
    assert [from_latex(entry.fields["title"]) for entry in bib(records).values()] == titles
