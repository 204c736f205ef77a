"""Pages with no citation tags, whose facts stand in the visible text."""

import pytest

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.publishers import extract
from moluch_crawler.extraction.result import NotAnArticle
from tests.extraction.publishers.pages import ABSTRACT, PARAGRAPH, RUSSIAN, URL, assert_has, read

TITLE = "Приливы в чашке чая"
WINDOW = f"<title>{TITLE}</title>"
AUTHORS = ["Зуев А. Б.", "Ким В. Г."]
NAMES = ", ".join(AUTHORS)
TOP = f"<h1>{TITLE}</h1><p>{NAMES}</p>"
IMPRINT = {"journal": "Вестник чая", "year": 2019, "volume": "7", "number": "2", "pages": "33-41"}
GOST = f"{NAMES} {TITLE} // Вестник чая. 2019. Т. 7, № 2. С. 33–41."
CITED = f"<p>Для цитирования: {GOST}</p>"
LABELS = {"Журнал": "Вестник чая", "Год": 2019, "Том": 7, "Номер": "2 (14)", "Страницы": "33–41"}
ENGLISH_LABELS = dict(zip(("Journal", "Year", "Volume", "Issue", "Pages"), LABELS.values(), strict=True))
OTHER = "<p><a href=/2>Сахар в чашке чая</a></p><p>Орлов Д. Е.</p>"


def labelled(form, labels=LABELS):
    return "".join(form.format(*pair) for pair in labels.items())


def cells(*texts):
    return "".join(f"<table><tr><td>{text}</table>" for text in texts)


def box(label, value):
    return f"<table><tr><td>{label}<tr><td>{value}</table>"


@pytest.mark.parametrize(
    "shown",
    [
        labelled("<p>{}: {}</p>"),
        labelled("<p><b>{}</b> {}</p>").replace("<b>Том</b>", "Том:").replace("<b>Номер</b>", "Номер:"),
        labelled("<div><label>{}:</label> {}</div>"),
        f"<p>{labelled('{}: {} ')}</p>",
        "<p>Журнал: Вестник чая<p>Том: 7<img>Номер: 2<img>Год: 2019<img>Страницы: 33-41",
        f"<table>{labelled('<tr><th>{}<td>{}')}</table>",
        f"<table>{labelled('<tr><td>{}:<td>{}', {key.upper(): value for key, value in LABELS.items()})}</table>",
        f"<dl>{labelled('<dt>{}<dd>{}', ENGLISH_LABELS)}</dl>",
        "<p>Источник: Вестник чая. – 2019. – Т. 7, № 2. – С. 33-41.",
        "<p>Вестник чая, 2019, том 7, номер 2, страницы 33–41",
        f"<p>{GOST}",
        CITED,
        f"<h3>Библиографическая ссылка</h3><p>{GOST} URL: http://a/1 (дата обращения: 01.02.2024).",
        f"<p>Как цитировать:<p>Зуев, А. Б. {TITLE} / А. Б. Зуев, В. Г. Ким. — Текст : непосредственный "
        "// Вестник чая. — 2019. — Т. 7, № 2. — С. 33-41.",
        f"<p><b>Образец цитирования:</b> А. Б. Зуев, В. Г. Ким, “{TITLE}”, <i>Вестник чая</i>, "
        "<b>7</b>:2 (2019), 33–41",
        f"<h2>How to cite</h2><p>Зуев, А. Б., & Ким, В. Г. (2019). {TITLE}. Вестник чая, 7(2), 33–41.",
        f"<p>Для цитирования:<p>{NAMES} {TITLE}. Вестник чая. 2019;7(2):33-41.",
    ],
)
def test_a_title_authors_and_an_imprint_make_a_record(shown):
    assert_has(read(WINDOW, TOP + shown), title=TITLE, authors=AUTHORS, type="article", **IMPRINT)


def test_catalogue_page_in_capitals():
    body = cells(
        "ID: 7 EDN: ABCDEF",
        TITLE.upper(),
        "ЗУЕВ АНТОН БОРИСОВИЧ<sup>*</sup><sup>1,2</sup>, ВАН ЛИ<sup>2</sup><br><sup>1</sup> Чайный институт, Тверь"
        "<br><sup>2</sup> ООО «Самовар»",
        "Научный руководитель: <b>ОРЛОВ Д.Е.</b><sup>1</sup>",
        "Тип: статья в сборнике трудов конференции Язык: русский Год издания: 2017",
        "Страницы: 44-49",
        "УДК: 551.466:663.95(470) DOI: 10.1234/tea.1",
    )
    body += box(
        "ИСТОЧНИК:", "<a href=/3>ЧАЙ И НАУКА</a><br>Сборник трудов. 2017<br>Издательство: Самовар (Тверь)"
    )
    body += box("КЛЮЧЕВЫЕ СЛОВА:", "ЧАЙ, TEA, ПРИЛИВЫ, TIDES")
    body += box(
        "АННОТАЦИЯ:", f"<p>{RUSSIAN[:70]}...<p><a href=#>Показать полностью</a><p>{RUSSIAN}<p>{ABSTRACT}"
    )
    body += box("ОПИСАНИЕ НА АНГЛИЙСКОМ ЯЗЫКЕ:", "Tides in a teacup<br>Zuev A.B., Wang Li")
    body += box(
        "СПИСОК ЦИТИРУЕМОЙ ЛИТЕРАТУРЫ:",
        "Орлов Д. Е. Сахар // Сахар. 2001. Т. 1. С. 1-2.<br>DOI: 10.1234/other",
    )
    assert_has(
        read(WINDOW, body), title=TITLE, authors=["ЗУЕВ АНТОН БОРИСОВИЧ", "ВАН ЛИ"], supervisors=["ОРЛОВ Д.Е."],
        affiliations=["Чайный институт, Тверь", "ООО «Самовар»"], type="conference-paper", language="ru", year=2017,
        pages="44-49", volume=None, udc="551.466:663.95(470)", doi="10.1234/tea.1", edn="ABCDEF", journal="ЧАЙ И НАУКА",
        publisher="Самовар", keywords=["ЧАЙ", "TEA", "ПРИЛИВЫ", "TIDES"], keywords_en=["TEA", "TIDES"],
        abstract=RUSSIAN,
        abstract_en=ABSTRACT, title_en="Tides in a teacup",
    )  # fmt: skip


def test_a_search_form_and_a_translation_say_nothing_of_the_work():
    names = "А. Б. Зуев, В. Г. Ким, Д. Е. Орлов-Давыдов"
    line = f"{names}, “Чай”, Вестн. чая, 7:2 (2019), 33–41; Tea Bull., 8:1 (2020), 1–9".replace(
        "Чай", "О чае и сахаре"
    )
    body = cells(
        "Журнал:", "Год:", "Том:", "<a href=/>Найти</a>", "Вестник чая, 2019, том 7, номер 2, страницы 33–41"
    )
    body += (
        f"<div>ЧАЙНАЯ ФИЗИКА<p>О чае и сахаре<p>{names}<p>Полный текст: <a href=/get?id=1>PDF файл</a> (90 kB)"
        "<p>Список литературы: <a href=/refs.pdf>PDF файл</a><p>DOI: https://doi.org/10.1234/ru"
        f"<p><b>Аннотация:</b> {RUSSIAN}<br>{RUSSIAN[::-1]}"
        "<p><b>Англоязычная версия:</b><br>Tea Bulletin, 2020, Volume 8, Issue 1, Pages 1–9<br>DOI: 10.1234/en"
        f"<p>Образец цитирования: {line}</div>"
    )
    assert_has(
        read(f"<title>{line}</title>", body), title="О чае и сахаре", authors=names.split(", "), doi="10.1234/ru",
        abstract=f"{RUSSIAN} {RUSSIAN[::-1]}", pdf_url="http://127.0.0.1/get?id=1", **IMPRINT,
    )  # fmt: skip


@pytest.mark.parametrize(
    "top",
    [
        f"<h1>{TITLE}</h1><p>Зуев А. Б., д. т. н., профессор; Ким В. Г., аспирант<p>Чайный институт",
        f"<h1>{TITLE}</h1><p>проф. Зуев А. Б., доцент Ким В. Г.<p>Чайный институт",
        f"<h1>{TITLE}</h1><p>Зуев А. Б. – доцент, Чайный институт<p>Ким В. Г. – студент, Чайный институт",
        f"<h1>{TITLE}</h1><p>Зуев А. Б.<br>доцент<br>Чайный институт<br>Ким В. Г.<br>студент<br>Нижний Новгород",
        f"<h1>{TITLE}</h1><p>Авторы: Зуев А. Б. (Чайный институт), Ким В. Г. (Чайный институт)",
        f"<h1>{TITLE}</h1><p>{NAMES}<p>Zuev A. B., Kim V. G.<p>Чайный институт",
        f"<h1>{TITLE}</h1><p>{NAMES}<p>Чайный институт<p>Научный руководитель: Орлов Д. Е.",
        f"<p>УДК 551<p>{NAMES}<p>Чайный институт<h1>{TITLE}</h1>",
    ],
)
def test_degrees_and_workplaces_are_no_authors(top):
    record = read(WINDOW, top + labelled("<p>{}: {}</p>"))
    assert_has(record, authors=AUTHORS, affiliations=["Чайный институт"])


def test_the_citation_line_checks_the_byline():
    assert read(WINDOW, f"<h1>{TITLE}</h1><p>{NAMES}, Орлов Д. Е.</p>{CITED}")["authors"] == AUTHORS


def test_a_misprinted_title_in_the_citation_line_is_reported():
    html = f"<title>{TITLE} зимой и летом</title><h1>{TITLE} зимой и летом</h1><p>{NAMES}"
    extraction = extract(Document(html + CITED.replace(TITLE, f"{TITLE} зимой или летом"), URL))
    assert (extraction.disagreements, extraction.record["pages"]) == (("title",), "33-41")


@pytest.mark.parametrize(
    ("window", "top"),
    [
        ("Вестник чая", f"<h1>Вестник чая</h1><h2>{TITLE}</h2><p>{NAMES}"),
        (
            f"{TITLE} | Научный журнал о чае и о сахаре",
            f"<p>Научный журнал о чае и о сахаре<p><a href=/>Домой</a>{TOP}",
        ),
        ("Каталог", f"<p>Название: {TITLE}<p>Авторы: {NAMES}"),
    ],
)
def test_the_sites_name_is_no_title(window, top):
    assert_has(
        read(f"<title>{window}</title>", top + labelled("<p>{}: {}</p>")), title=TITLE, authors=AUTHORS
    )


@pytest.mark.parametrize(
    "shown",
    [
        f"<p><b>Резюме.</b> {RUSSIAN}",
        f"<p>Аннотация на русском языке:<p>{RUSSIAN}<p>Финансирование: работа выполнена на средства авторов.",
        f"<p>Аннотация. {RUSSIAN} Ключевые слова: чай, приливы",
        f"<p>Описание: {RUSSIAN}",
        f"<p>{RUSSIAN}<p>Ключевые слова: чай, приливы",
    ],
)
def test_abstracts(shown):
    record = read(WINDOW, TOP + shown + CITED)
    assert_has(record, abstract=RUSSIAN, keywords=["чай", "приливы"] if "Ключевые" in shown else [])


@pytest.mark.parametrize(
    ("shown", "kind", "container"),
    [
        ("<p>Тип: диссертация<p>Год: 2019<p>Место защиты: Чайный институт", "thesis", None),
        ("<p>Тип: диссертация Язык: русский<p>Год: 2019 Число страниц: 120", "thesis", None),
        ("<p>Тип: монография<p>Год издания: 2019<p>Страницы: 120<p>Издательство: Самовар", "book", None),
        ("<p>Тип: глава в книге<p>Год: 2019 Страницы: 5-9<p>Источник: Всё о чае", "chapter", "Всё о чае"),
        (f"<p>Для цитирования: {NAMES} {TITLE}: дис. ... канд. наук. Тверь, 2019. 120 с.", "thesis", None),
        (f"<p>{NAMES} {TITLE} // Чай: сборник статей. М., 2019. С. 5-9.", "chapter", "Чай: сборник статей"),
        (
            f"<p>{NAMES} {TITLE} // Труды V конф. о чае. М.: Чай, 2019. С. 5.",
            "conference-paper",
            "Труды V конф. о чае",
        ),
    ],
)
def test_other_kinds_of_work(shown, kind, container):
    record = read(WINDOW, TOP + shown)
    assert_has(record, type=kind, journal=container, year=2019)
    assert (record["pages"] is None) == (container is None)


def test_an_english_description_holds_the_english_abstract():
    english = box("ОПИСАНИЕ НА АНГЛИЙСКОМ ЯЗЫКЕ:", f"Tides in a teacup<br>Zuev A.B.<p>{ABSTRACT}")
    assert read(WINDOW, TOP + CITED + english)["abstract_en"] == ABSTRACT


def test_other_works_lend_nothing():
    others = f"<div><h3>Похожие статьи</h3>{OTHER}<p>Том: 9 Страницы: 1-2<p>УДК 1.2<p>DOI: 10.1234/b</div>"
    newest = "<div><p>Текущий выпуск<p>Том 12 № 1 (2024)</div>"
    record = read(WINDOW, f"{newest}{TOP}<p>Журнал: Вестник чая<p>Номер: 2 Год: 2019</p>{others}")
    assert_has(record, year=2019, volume=None, pages=None, udc=None, doi=None)


@pytest.mark.parametrize(
    ("title", "body"),
    [
        (TITLE, f"{TOP}<p>Источник: Новости чая<p>Дата публикации: 01.02.2019<p>{PARAGRAPH}"),
        (TITLE, f"{TOP}<p>{PARAGRAPH}<p>{PARAGRAPH}<p>Источник: Вестник чая. 2019. № 2. С. 33-41."),
        (TITLE, f"{TOP}<p>Издательство: Самовар<p>Год: 2019<p>Страницы: 320<p>Тип: твёрдый переплёт"),
        (TITLE, f"<p>Том 7 № 2 (2019)</p>{TOP}<p>{PARAGRAPH}"),
        (
            "Правила для авторов",
            f"<h1>Правила для авторов</h1><p>{NAMES}<p>УДК 551<p>Год: 2019<p>Аннотация: {RUSSIAN}",
        ),
        (
            "Вестник чая",
            f"<p>Том 7 № 2 (2019)<h2>{TITLE}</h2><p>{NAMES}<p>Страницы: 1-9</p>{OTHER}<p>Страницы: 10-19",
        ),
        ("Зуев Антон", f"<h1>Зуев Антон</h1><p>{GOST}<p>{GOST.replace('Приливы', 'Отливы')}"),
        (
            "Наши труды",
            f"<h1>Наши труды</h1><h2>{TITLE}</h2><p>{NAMES}</p>{CITED}{OTHER}{CITED.replace('Приливы', 'Сахар')}",
        ),
    ],
)
def test_no_record(title, body):
    with pytest.raises(NotAnArticle):
        read(f"<title>{title}</title>", body)


def test_a_source_with_no_pages_under_the_byline():
    source = "Чайная Наука / Материалы V конференции студентов"
    body = f"<h1>{TITLE}</h1><p><b>Авторы:</b> {NAMES}<br><b>Источник:</b> {source}. Тверь, 2019."
    assert_has(read(WINDOW, body), authors=AUTHORS, journal=source, year=2019, type="conference-paper")


def test_a_title_in_capitals_above_a_name_and_a_workplace():
    body = f"<p>{TITLE.upper()}<p>Антон Зуев<p>Чайный институт{labelled('<p>{}: {}</p>')}"
    assert_has(read("<title>Каталог</title>", body), title=TITLE.upper(), authors=["Антон Зуев"])


@pytest.mark.parametrize("label", ["С.", "pp.", "PP.", "p"])
def test_pages_alone_in_a_line_beside_the_title(label):
    assert read(WINDOW, f"{TOP}<p>{label} 33–41", is_expected=True)["pages"] == "33-41"


def test_an_icons_title_is_not_the_windows():
    menu = "<svg><title>Открыть главное меню</title></svg><p>Открыть главное меню</p>"
    body = f"{menu}<h1>{TITLE}</h1><p>{RUSSIAN}<p>DOI: 10.1234/tea.1"
    assert read("", body, is_expected=True)["title"] == TITLE
