import pytest

from moluch_crawler.extraction.publication import read_details, read_ojs_source

PROCEEDINGS = "Чай и наука: материалы V Международной конференции"


@pytest.mark.parametrize(
    ("text", "journal", "year", "volume", "number", "pages"),
    [
        ("Вестник чая. 2019. Т. 7, № 2. С. 33–41.", "Вестник чая", 2019, "7", "2", "33-41"),
        ("Вестник чая. — 2019. — Т.7, вып. 2. — C. 33 - 41", "Вестник чая", 2019, "7", "2", "33-41"),
        ("Вестник чая, 2019, том 7, номер 2, страницы 33–41 (Vc 12)", "Вестник чая", 2019, "7", "2", "33-41"),
        (
            "Вестник чая. Серия 5. Посуда. 2019. №3-4 (45). URL: http://a/1",
            "Вестник чая. Серия 5. Посуда",
            2019,
            None,
            "3-4",
            None,
        ),
        ("Вестник чая. Серия 5. 2019. № 3", "Вестник чая. Серия 5", 2019, None, "3", None),
        ("Журнал «Чай – 2000» №3, 2019", "Чай – 2000", 2019, None, "3", None),
        (
            "Чайн. сб., 7:2 (2014), 1999–2005; Tea Sb., 8:1 (2015), 1–7",
            "Чайн. сб.",
            2014,
            "7",
            "2",
            "1999-2005",
        ),
        ("Чайн. сб., 23(65):2 (1948), 33–41", "Чайн. сб.", 1948, "23", "2", "33-41"),
        ("Чайн. сб., 23 (1948), 33–41", "Чайн. сб.", 1948, "23", None, "33-41"),
        ("Чайн. сб., 2005, № 3, 34–49", "Чайн. сб.", 2005, None, "3", "34-49"),
        ("Чайн. сб., 2005, № 3, 34", "Чайн. сб.", 2005, None, "3", "34"),
        ("Тр. ЧАН, 250, Наука, М., 2005, 5–10", "Тр. ЧАН", 2005, "250", None, "5-10"),
        (
            "Препринты ИЧ им. А. Б. Зуева, 2019, 026, 11 с.",
            "Препринты ИЧ им. А. Б. Зуева",
            2019,
            None,
            None,
            None,
        ),
        (
            "Вестник чая. 2019;7(2):33-41. https://doi.org/10.1234/2020-1",
            "Вестник чая",
            2019,
            "7",
            "2",
            "33-41",
        ),
        ("Вестник чая. 2019;(2):33-41.", "Вестник чая", 2019, None, "2", "33-41"),
        ("Tea Lett. 2019 Jul-Sep;7:e123", "Tea Lett", 2019, "7", None, "e123"),
        ("Tea Letters, 7(2), 33–41.", "Tea Letters", None, "7", "2", "33-41"),
        ("Tea Letters 7, no. 2 (2019): 33-41", "Tea Letters", 2019, "7", "2", "33-41"),
        ("Tea Letters, vol. 7, no. 2, Mar. 2019, pp. 33-41", "Tea Letters", 2019, "7", "2", "33-41"),
        ("Marine Tea 7, 33–41 (2019)", "Marine Tea", 2019, "7", None, "33-41"),
        (
            "In Proceedings of the 2019 Conference on Tea, pages 1–8",
            "Proceedings of the 2019 Conference on Tea",
            None,
            None,
            None,
            "1-8",
        ),
        (f"{PROCEEDINGS}. М.: Наука, 2019. С. 5-9.", PROCEEDINGS, 2019, None, None, "5-9"),
        (f"{PROCEEDINGS} / под ред. А. Б. Зуева. – Тверь, 2019. – С. 5", PROCEEDINGS, 2019, None, None, "5"),
        (
            f"{PROCEEDINGS}, Тверь, 1–3 мая 2019 года. – Тверь: Чай, 2019. – С. 5-9",
            PROCEEDINGS,
            2019,
            None,
            None,
            "5-9",
        ),
        ("Том 7 № 2 (2019)", None, 2019, "7", "2", None),
        ("Vol. 50:29-63 (Volume publication date September 2012)", None, 2012, "50", None, "29-63"),
        ("Research Article Apr 18, 2019", "Research Article", 2019, None, None, None),
    ],
)
def test_every_style_gives_its_parts(text, journal, year, volume, number, pages):
    found = read_details(text)
    assert (found.journal, found.year, found.volume, found.number, found.pages) == (
        journal, year, volume, number, pages,
    )  # fmt: skip


@pytest.mark.parametrize(("text", "issue"), [("Чай, № 3 (2019)", None), ("Чай, 2019, № 3 (245)", "245")])
def test_a_year_in_brackets_is_no_running_number(text, issue):
    found = read_details(text)
    assert (found.year, found.number, found.issue) == (2019, "3", issue)


@pytest.mark.parametrize("pages", ["IV-IX", "e20190412", "P12-P15"])
def test_unusual_pages_in_an_ojs_source_are_kept(pages):
    assert read_ojs_source(f"Tea Notes; Vol. 3 No. 2 (2019); {pages}").pages == pages
