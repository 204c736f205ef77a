import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moluch_crawler.extraction.citations import read_citation, read_gost

OLD = " // Молодой ученый. — 2011. — №4. Т. 2. — С. 12–18."
NEW = ". — Текст : непосредственный // Молодой ученый. — 2025. — № 9 (560). — С. 7. — URL: https://moluch.ru/archive/560/1."


@pytest.mark.parametrize(
    ("line", "authors", "title"),
    [
        ("Зуев А. Б., Ким В. Сток р. Оки. Часть 2" + OLD, ["Зуев А. Б.", "Ким В."], "Сток р. Оки. Часть 2"),
        ("Зуев А. Б. Вход / выход // обзор" + OLD, ["Зуев А. Б."], "Вход / выход // обзор"),
        ("Рзаев Э. Р. оглы, Ван Мин Сток рек" + OLD, ["Рзаев Э. Р. оглы", "Ван Мин"], "Сток рек"),
        ("Ли-Зуева (Орлова) А. Б. «Сток» рек" + OLD, ["Ли-Зуева (Орлова) А. Б."], "«Сток» рек"),
        ("Зуев, А. Б. Вход / выход / А. Б. Зуев, В. Ким" + NEW, ["Зуев А. Б.", "Ким В."], "Вход / выход"),
        ("Зуев, А. Б. А. С. Пушкин и реки / А. Б. Зуев" + NEW, ["Зуев А. Б."], "А. С. Пушкин и реки"),
        ("Чан, Ван Нам. Сток рек / Ван Нам Чан" + NEW, ["Чан Ван Нам"], "Сток рек"),
        ("Рзаев, Э. Р. оглы. Сток рек / Э. Р. оглы Рзаев" + NEW, ["Рзаев Э. Р. оглы"], "Сток рек"),
        ("Сток рек / А. Б. Зуев, В. Ким [и др.]" + NEW, ["Зуев А. Б.", "Ким В."], "Сток рек"),
        ("Вход / выход" + NEW, [], "Вход / выход"),
    ],
)
def test_names_and_title(line, authors, title):
    citation = read_gost(line)
    assert (list(citation.authors), citation.title) == (authors, title)


def test_all_the_names_may_stand_on_both_sides_of_the_title():
    citation = read_gost(f"Зуев А.Б., Ким В.Г., Лей Д.Е. Реки / А. Б. Зуев, В. Г. Ким, Д. Е. Лей{OLD}")
    assert (citation.title, citation.authors) == ("Реки", ("Зуев А.Б.", "Ким В. Г.", "Лей Д. Е."))


def test_a_title_may_end_in_an_abbreviation_and_a_bracket():
    title = "Сток рек (март-май 1917 г.)"
    line = f"Зуев, А. Б. (2025). {title}. Северное право, 15(1), 14–22."
    assert read_citation(line, title, is_labelled=True).details.journal == "Северное право"


def test_a_doi_may_stand_before_the_journal():
    citation = read_gost(f"Зуев, А. Б. Реки / А. Б. Зуев. — DOI 10.1234/a.1{NEW}")
    assert (citation.authors, citation.title, citation.doi) == (("Зуев А. Б.",), "Реки", "10.1234/a.1")


def test_the_pages_title_settles_where_the_names_end():
    citation = read_gost("Зуев А. Б. А. С. Пушкин и реки" + OLD, ["А. С. Пушкин и реки"])
    assert (citation.authors, citation.title) == (("Зуев А. Б.",), "А. С. Пушкин и реки")


@pytest.mark.parametrize(
    ("tail", "details"), [(OLD, (2011, "4", None, "2", "12-18")), (NEW, (2025, "9", "560", None, "7"))]
)
def test_publication_details(tail, details):
    cited = read_gost("Зуев А. Б. Сток в 1999 г. № 5. Т. 3. С. 1-2" + tail)
    assert (
        cited.details.year,
        cited.details.number,
        cited.details.issue,
        cited.details.volume,
        cited.details.pages,
    ) == details


@settings(derandomize=True, max_examples=150)
@given(
    st.lists(
        st.sampled_from(["реки", "/", "//", "г.", "2010", "№ 5", "«Ока»", "—", "А. Б.", "и др."]), max_size=8
    )
)
def test_any_title_comes_back(words):
    title = " ".join(["Сток", *words, "воды"])
    citation = read_gost(f"Зуев, А. Б. {title} / А. Б. Зуев{NEW}")
    assert (citation.title, citation.authors, citation.names_everyone) == (title, ("Зуев А. Б.",), True)
