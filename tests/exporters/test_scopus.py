"""Scopus's table, read by pandas as the programs for bibliometrics read it."""

import pandas as pd

from tests.exporters.samples import article, export, web_article


def table(tmp_path, *records):
    return pd.read_csv(export(tmp_path / "a.csv", records, "scopus"), dtype=str, keep_default_na=False)


def test_an_article_fills_scopuss_columns(tmp_path):
    record = article(
        affiliations=["МГУ; Москва"],
        author_ids=["5", "77"],
        references=["Дубов О. Лес; поле. (2001)", "Ель"],
        issn="2072-0297",
    )
    [row] = table(tmp_path, record).to_dict("records")
    assert {name: value for name, value in row.items() if value} == {
        "Authors": "Ёлкина А.П.; Мамедов А.Г.",
        "Author full names": "Ёлкина, Анна Петровна (5); Мамедов, Али Гусейн оглы (77)",
        "Author(s) ID": "5; 77",
        "Title": "Берёзовые рощи Заволжья",
        "Year": "2016",
        "Source title": "Молодой ученый",
        "Issue": "16",
        "Page start": "1",
        "Page end": "4",
        "Link": "https://moluch.ru/archive/120/501/",
        "Affiliations": "МГУ, Москва",
        "Authors with affiliations": "Ёлкина А.П., МГУ, Москва; Мамедов А.Г., МГУ, Москва",
        "Abstract": "Описаны рощи, их возраст и почвы.",
        "Author Keywords": "берёза; роща",
        "References": "Дубов О. Лес, поле. 2001; Ель",
        "ISSN": "20720297",
        "Language of Original Document": "Russian",
        "Abbreviated Source Title": "Молодой ученый",
        "Document Type": "Article",
        "Source": "Scopus",
        "EID": "elkina2016-501",
    }


def test_nothing_is_guessed_and_no_cell_is_a_formula(tmp_path):
    [row] = table(tmp_path, web_article(title="=1+1", affiliations=["A", "B"], type="chapter")).to_dict(
        "records"
    )
    assert row["Authors"] == "van der Berg J.; Okoro A.B.; Stone M. Jr.; The Birch Consortium"
    assert (row["Affiliations"], row["Authors with affiliations"], row["Cited by"]) == ("A; B", "", "")
    assert (row["Title"], row["Document Type"]) == ("'=1+1", "Book chapter")


def test_every_author_has_an_id_that_tells_namesakes_apart(tmp_path):
    orcid = "0000-0002-1825-0097"
    rows = table(
        tmp_path,
        article(authors=["Ким Анна", "", "Ким Анна", "Ли Олег"], author_ids=["1", "9", "2", None]),
        web_article(authors=["Ли Олег", "Ким Анна", "Ким Анна", "Пак Иван"], author_ids=[None, "1", orcid]),
    )
    first, second = (each.split("; ") for each in rows["Author(s) ID"])
    assert (first, second[2]) == (["1", "2", second[0]], orcid)
    assert len({*first, *second} - {""}) == 6


def test_there_is_no_empty_address_that_would_hide_the_institutions_from_bibliometrix(tmp_path):
    assert "Correspondence Address" not in table(tmp_path, article(affiliations=["МГУ"]))


def test_an_empty_table_has_the_header(tmp_path):
    assert list(table(tmp_path)) == list(table(tmp_path, article()))
