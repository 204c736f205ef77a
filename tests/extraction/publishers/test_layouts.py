"""The ways in which sites' engines and editors lay out a page, each in a few lines."""

import json

import pytest

from moluch_crawler.extraction.result import NotAnArticle
from tests.extraction.publishers.pages import (
    ABSTRACT,
    CITED,
    HEADING,
    PARAGRAPH,
    RUSSIAN,
    TITLE,
    assert_has,
    json_ld,
    meta,
    read,
)

RU = "Приливы в чашке чая"
AUTHORS = ["Зуев А. Б.", "Ким В. Г."]
NAMES = ", ".join(AUTHORS)
WINDOW = f"<title>{RU}</title>"
TOP = f"<h1>{RU}</h1><p>{NAMES}</p>"
LABELS = "<p>Журнал: Вестник чая<p>Год: 2019 Номер: 2</p>"
BY = "https://creativecommons.org/licenses/by/4.0/"
PDF = "http://127.0.0.1/1.pdf"
DC = meta("dc.title", TITLE) + meta("dc.creator", "Ada Quill") + meta("dc.identifier", "10.1234/a1")
STRUCTURED = "Цель. Измерить приливы в чае. Методы. Чашка стояла месяц. Результаты. Приливы очень малы."
LONG = f"{RUSSIAN} {RUSSIAN}"


def cited(source):
    return f"<p>Для цитирования: {NAMES} {RU} // {source}</p>"


def posted_by(name, headline):
    return json_ld({"@type": "Article", "headline": headline, "author": {"name": name}})


@pytest.mark.parametrize(
    ("head", "top"),
    [
        (f"<title>{NAMES} {RU}</title>", f"<h1>{NAMES} {RU}</h1>"),
        (posted_by("Super User", f"{NAMES} {RU}"), f"<h2>{NAMES} {RU}</h2>"),
        (posted_by("Ольга Шмидт", RU), TOP),
        (WINDOW, f"<h1>{RU} <span class=badge>статья</span></h1><p>{NAMES}"),
        (WINDOW, f"<h1>{RU}</h1><ul><li><a href=#a>Авторы</a><li><a href=#b>Файлы</a></ul><p>{NAMES}"),
        (WINDOW, f"<h1>{RU}</h1><p>Наука: Физика<p>Секция: Чай<p>Просмотров: 3<p>{RU.upper()}<p>{NAMES}"),
        (
            WINDOW,
            f"<h1>{RU}</h1><p class=author>admin<p>03.02.2019<p>Просмотров: 3<p>DOI: 10.1234/a1<p>{NAMES}",
        ),
        (
            WINDOW,
            f"<h1>{RU}</h1><p>{LONG}<h4>Авторы</h4><table><tr><th>ФИО<th>Место"
            "<tr><td>Зуев А. Б.<td>Чайный институт<tr><td>Ким В. Г.<td>Чайный институт</table>",
        ),
        (
            f"<title>{RU} | Вестник любителей чая</title>",
            f"<h1>{RU}</h1><p><a href=/>Вестник любителей чая</a><p>{NAMES}",
        ),
        ("<title>ВЧ</title>", f"<h1>Чайный портал</h1><p class=paper_title>{RU}<p>{NAMES}"),
    ],
)
def test_the_title_and_the_authors_stand_apart_from_what_the_engine_adds(head, top):
    assert_has(read(head, top + LABELS), title=RU, authors=AUTHORS)


@pytest.mark.parametrize(
    "title",
    [
        "А. С. Пушкин В кругу друзей",
        "Vitamin D. A review of the evidence",
        "Пушкин А. С. Евгений Онегин: комментарий",
    ],
)
def test_a_name_may_open_a_title(title):
    assert read(f"<title>{title}</title>", f"<h1>{title}</h1><p>{NAMES}{LABELS}")["title"] == title


@pytest.mark.parametrize(
    ("lines", "title"),
    [
        ("ПРИЛИВЫ И ОТЛИВЫ<p>В ЧАШКЕ ЧАЯ", "ПРИЛИВЫ И ОТЛИВЫ В ЧАШКЕ ЧАЯ"),
        ("ФИЗИКА ГОРЯЧИХ НАПИТКОВ<p>ПРИЛИВЫ В ЧАШКЕ", "ПРИЛИВЫ В ЧАШКЕ"),
    ],
)
def test_capitals_in_two_paragraphs_are_one_title_if_the_grammar_says_so(lines, title):
    assert read("<title>Статья</title>", f"<p>{lines}<p>{NAMES}{LABELS}")["title"] == title


@pytest.mark.parametrize(
    ("shown", "fields"),
    [
        (f"<p>Правильная ссылка на статью:<p>{NAMES} — {RU} // Чай. – 2019. – № 2.", {"journal": "Чай"}),
        (cited("Чай : электрон. научн. журн. 2019. № 2."), {"journal": "Чай"}),
        ("<p>Источник: Чай (входит в перечень ВАК). Тверь: Самовар, 2019. № 2. С. 5-9.", {"journal": "Чай"}),
        (cited("Чай. Серия: Физика, 2019. № 2."), {"journal": "Чай. Серия: Физика"}),
        ("<p>Категория: Выпуск 2 (2019)" + cited("Чай. 2019. № 2."), {"journal": "Чай"}),
        (
            cited("Чай: сб. ст. по матер. V конф. № 5. – Тверь: Самовар, 2019. – С. 5-9."),
            {"type": "conference-paper", "publisher": "Самовар"},
        ),
        (
            "<p>Глава<p>С. 5–9.<h3>В книге</h3><p>Всё о чае<p>Под редакцией Д. Орлова. М.: Самовар, 2019.",
            {"type": "chapter", "journal": "Всё о чае", "pages": "5-9", "year": 2019, "publisher": "Самовар"},
        ),
        (
            f"<p>Для цитирования: {RU} : диссертация / А. Б. Зуев ; Чайный институт. — Тверь, 2019. — 87 с.",
            {"type": "thesis", "publisher": "Чайный институт"},
        ),
        (
            "<p>Место защиты: Чайный институт<p>Выходные сведения: Тверь, 2019",
            {"type": "thesis", "year": 2019},
        ),
        (f"{LABELS}<p>Первая страница: 5<p>Последняя страница: 9", {"pages": "5-9"}),
        (f"{LABELS}<p>Страницы: с 5 по 9", {"pages": "5-9"}),
        ("<p>Опубликовано в выпуске: #8(20)/2019<p>DOI: 10.1234/a1", {"number": "8", "year": 2019}),
        (f"{LABELS}<p>DOI: 10.1234/2019-2(5-13)", {"doi": "10.1234/2019-2(5-13)"}),
        (f"{LABELS}<h2>Резюме / Abstract:</h2><p>{RUSSIAN}", {"abstract": RUSSIAN}),
        (f"{LABELS}<p>Аннотация: {NAMES} {RU}. {RUSSIAN}", {"abstract": RUSSIAN}),
        (
            f"<p>{STRUCTURED.replace('. М', '.<br>М').replace('. Р', '.<br>Р')}{LABELS}",
            {"abstract": STRUCTURED},
        ),
        (f"<p>{RU} | Чай. 2019. № 2.", {"journal": "Чай", "number": "2"}),
        (
            cited("Чай. ISSN 0000-0019. — №2 (62). Дата публикации: 03.04.2019."),
            {"journal": "Чай", "year": 2019},
        ),
        (
            "<table><tr><td>Издание<td>Чай<tr><td>Год<td>2019<tr><td>№<td>4</table>",
            {"journal": "Чай", "number": "4"},
        ),
        (f"<p>Орлов Д. Е.<p>научный руководитель, доцент{LABELS}", {"authors": AUTHORS}),
        (f"<p>{LONG} Ключевые слова: чай, луна.<p>Назад{LABELS}", {"abstract": LONG}),
        (f"{LABELS}<h2>About the journal of tea</h2><p>{ABSTRACT}", {"title_en": None, "abstract_en": None}),
        (f"<p>{LONG}{LABELS}", {"abstract": LONG}),
        (f"{LABELS}<h2>{TITLE}</h2><p>{ABSTRACT}", {"title_en": TITLE, "abstract_en": ABSTRACT}),
        (f"<p>Чайный институт, канд. наук, доцент{LABELS}", {"affiliations": ["Чайный институт"]}),
        (f"<p>Учреждения:<ol><li>Чайный институт</ol>{LABELS}", {"affiliations": ["Чайный институт"]}),
    ],
)
def test_russian_pages_with_no_tags(shown, fields):
    assert_has(read(WINDOW, TOP + shown), **fields)


@pytest.mark.parametrize(
    ("window", "above", "journal"),
    [
        (f"Журнал «Чай и сахар» - {RU}", "", "Чай и сахар"),
        (f"{RU} | Научный журнал", "", None),
        ("Главная", "<h1>Чайный университет</h1>", None),
        ("Издательство", "<h1>Чай и сахар</h1>", "Чай и сахар"),
    ],
)
def test_the_site_names_the_journal(window, above, journal):
    body = f"{above}<h2>2019 год, номер 2</h2><h3>{RU}</h3><p>{NAMES}<p>Страницы: 5-9"
    assert read(f"<title>{window}</title>", body)["journal"] == journal


@pytest.mark.parametrize(
    ("head", "shown", "fields"),
    [
        (
            f"<title>{TITLE} | Tea &amp; Sugar Letters</title>" + meta("dc.date", "2018-12-12"),
            "<p>Cite this: Tea Sug. Lett. 2019, 53, 2, 611–620",
            {
                "journal": "Tea & Sugar Letters",
                "year": 2019,
                "volume": "53",
                "number": "2",
                "pages": "611-620",
            },
        ),
        ("", "<p><a href=/j>Tea B</a><a href=/i>Vol. 23, No. 1 (2019)</a>", {"journal": "Tea B"}),
        ("", "<p>Tea Letters, v40 n2 p123-140 Mar 2019", {"volume": "40", "number": "2", "pages": "123-140"}),
        ("", "<p>Vol.9(4), pp. 301-310, April 2019", {"volume": "9", "number": "4"}),
        ("", "<p>Volume 236 (TEA2018)<p>Published on: 2019 August 18", {"year": 2019}),
        ("", "<p><span class=JournalTitle>Tea and Sugar</span>", {"journal": "Tea and Sugar"}),
        (
            f"<title>{TITLE} | Proceedings of the Tea Conference</title>",
            "<p>Pages 15 - 27",
            {"journal": "Proceedings of the Tea Conference", "type": "conference-paper"},
        ),
        (
            "",
            "<p>Published in: Tea Symposium<p>Date of Conference: 28 July 2019",
            {"journal": "Tea Symposium", "year": 2019},
        ),
        (
            meta("citation_conference_title", "TEA") + meta("citation_inbook_title", "On tea"),
            "",
            {"journal": "On tea"},
        ),
        (meta("citation_firstpage", "2019.04.01.020123"), "", {"pages": None}),
        (
            meta("citation_technical_report_number", "9001"),
            f'<p>Suggested citation: Ada Quill, 2019. "{TITLE}," Tea Papers 9001, Tea Institute.',
            {"volume": None, "number": "9001"},
        ),
        (
            "",
            "<pre>@inproceedings{q, title = {Tides in a {T}eacup}, booktitle = {Tea \\& Sugar},\n"
            'year = 2019, pages = "5--9", publisher = {Kettle}}</pre>',
            {
                "type": "conference-paper",
                "journal": "Tea & Sugar",
                "year": 2019,
                "pages": "5-9",
                "publisher": "Kettle",
            },
        ),
        (
            "",
            "<pre>@article{q, title = {On cups}, journal = {Cups}, year = 2001}</pre>",
            {"journal": None, "year": None},
        ),
        ("", "<p>Descriptors: Tea. Tides. Moon.", {"keywords": ["Tea", "Tides", "Moon"]}),
        (
            meta("citation_keywords", f"Teanet, {TITLE}"),
            "<p>Keywords: tea, tides",
            {"keywords": ["tea", "tides"]},
        ),
        (
            meta("citation_language", "fr") + meta("citation_keywords", "thé; lune; tea; moon"),
            "<p>Mots-clés : thé, lune<p>Keywords: tea, moon",
            {"keywords": ["thé", "lune"]},
        ),
        (
            meta("citation_author_institution", "Tea University; Cup Institute"),
            "",
            {"affiliations": ["Tea University", "Cup Institute"]},
        ),
        (
            "",
            "<p>Ada Quill<sup>1</sup><p><sup>1</sup> TEAC, Oslo, Norway",
            {"affiliations": ["TEAC, Oslo, Norway"]},
        ),
        (meta("dc.rights", "Creative Commons Attribution"), f"<a href={BY}>Licence</a>", {"license": BY}),
        (
            "",
            f"<a href={BY}>1</a> <a href=//creativecommons.org/publicdomain/zero/1.0/>2</a>",
            {"license": BY},
        ),
        (meta("dc.publisher", "Oslo : Kettle"), "", {"publisher": "Kettle"}),
        (meta("dc.subject", "Library::Sciences::Tea"), "", {"keywords": []}),
        ("", "<p class=affiliation>TEAC", {"affiliations": ["TEAC"]}),
        ("", f"<h2>Abstract</h2><p>{ABSTRACT}<p>Submitted October 3, 2018.", {"abstract": ABSTRACT}),
        (
            meta("citation_journal_title", "Tea Letters"),
            f"<p>{PARAGRAPH}<p>Tea Letters, Volume 788, 2019, pp. 1 - 20",
            {"volume": "788", "pages": "1-20"},
        ),
        (meta("citation_keywords", "62G08; tea; tides"), "", {"keywords": ["tea", "tides"]}),
        (
            "",
            f"<p>How to cite. Quill, A.: {TITLE}, Tea Lett., 18, 1–12, doi:10.1234/a1, 2019.",
            {"year": 2019, "pages": "1-12"},
        ),
        (
            "",
            "<p>Proceedings of Tea<p>Main track. Pages 5-9. doi:10.1234/a1",
            {"journal": "Proceedings of Tea", "pages": "5-9"},
        ),
        ("", f"<h2><span class=label>Abstract</span></h2><p>{ABSTRACT}", {"abstract": ABSTRACT}),
        (
            "",
            f"<h2>Abstract</h2><p>{ABSTRACT}<p>Published data of 12 cups agree.",
            {"abstract": f"{ABSTRACT} Published data of 12 cups agree."},
        ),
        ("", "<h3>Descriptors</h3><p>We used ten, and tested them", {"keywords": []}),
        ("", "<p>Pages: 5-9<p><b>Publication</b> History", {"journal": None}),
        ("", "<p>Source: Own work<p><a href=/1.pdf>PDF</a>", {"journal": None}),
        ("", "<p>Издание: Второе<p>Источник: Архив<p>Страниц: 320", {"journal": None, "pages": None}),
        ("", "<p>CC BY", {"license": "CC BY"}),
        (
            "",
            "<a href=/1.pdf>Download Full Paper</a> | <a href=/2.pdf>Download Certificate</a>",
            {"pdf_url": PDF},
        ),
        ("", "<ol><li>Other, Cy (1999). On cups and saucers. <a href=/1.pdf>PDF</a></ol>", {"pdf_url": None}),
        (meta("dc.type", "Dataset"), "<a href=/1.pdf>README.pdf</a>", {"pdf_url": None}),
    ],
)
def test_what_the_tags_leave_out_or_get_wrong(head, shown, fields):
    assert_has(read(DC + head, HEADING + shown), **fields)


@pytest.mark.parametrize(
    "shown",
    [
        "<p>DOI: 10.1234/TEA<p>https://doi.org/10.1234/a1",
        "<p><a href=https://doi.org/10.1234/a1>DOI</a>",
        "<p>Cite as: Tea 2019;8:e44753 doi: 10.1234/a1",
    ],
)
def test_the_doi_is_the_works_and_not_the_journals(shown):
    assert read(CITED, HEADING + shown)["doi"] == "10.1234/a1"


def test_titles_of_honour_and_a_second_script_add_no_authors():
    body = f"{HEADING}<p>Author(s): Dr. Ada Quill and Prof. Bo Marsh on behalf of the Tea Collaboration"
    assert read(meta("citation_title", TITLE), body)["authors"] == ["Ada Quill", "Bo Marsh"]
    head = meta("citation_title", TITLE) + meta("citation_author", "Taro Cha", "茶 太郎", "Hana Yu", "湯 花")
    assert read(head)["authors"] == ["Taro Cha", "Hana Yu"]


def test_translations_in_one_script():
    german = "Die Arbeit misst die Gezeiten, die der Mond in einer Tasse mit Tee erzeugt, "
    german += "und zeigt, dass sie auch mit Milch klein sind."
    head = (
        meta("citation_title", "Gezeiten im Teeglas")
        + meta("citation_author", "Ada Quill")
        + meta("citation_language", "de")
    )
    body = f"<h1>Gezeiten im Teeglas</h1><p>The tides of a teacup<ul class=abstract><li>{german}<li>{ABSTRACT}</ul>"
    assert_has(read(head, body), abstract=german, abstract_en=ABSTRACT, title_en="The tides of a teacup")


def test_a_page_that_only_its_script_would_draw():
    item = {
        "title": TITLE,
        "authors": [{"name": "Ada Quill", "affiliation": ["Tea University"]}],
        "doi": "10.1234/a1",
    }
    item |= {"journal": "Tea Letters", "publicationDate": "July 2019", "startPage": "5", "endPage": "9"}
    item["keywords"] = [
        {"type": "Index", "terms": ["Drinks"]},
        {"type": "Author keywords", "terms": ["tea", "tides"]},
    ]
    script = f"<script>let a = 1; page.data={json.dumps(item)};</script>"
    assert_has(
        read(f"<title>{TITLE} | Teanet</title>{script}"), authors=["Ada Quill"], doi="10.1234/a1", year=2019,
        journal="Tea Letters", pages="5-9", keywords=["tea", "tides"], affiliations=["Tea University"],
    )  # fmt: skip
    with pytest.raises(NotAnArticle):
        read(f"<title>Latest papers</title>{script}")


def test_an_abstract_with_a_pdf_and_a_place_is_a_paper_and_without_them_a_notice():
    window, talk = f"<title>{TITLE}</title>", f"<h4>Authors</h4><p>Ada Quill<h4>Abstract</h4><p>{ABSTRACT}"
    place = "<p>Part of <a href=/>Advances in Tea 30 (TEA 2019)</a><p><a href=/1.pdf>Paper</a>"
    assert_has(read(window, HEADING + place + talk), year=2019, pdf_url=PDF)
    with pytest.raises(NotAnArticle):
        read(window, f"{HEADING}<p>Date: 12 March 2019{talk}")


@pytest.mark.parametrize(
    ("window", "body"),
    [
        (
            RU,
            f"{TOP}<p>12 марта 2019<p>{PARAGRAPH}<p>Источник: Орлов Д. Е. Сахар в чае // Чай. 2019. DOI: 10.1234/a1"
            "<p>Ключевые слова: чай, наука",
        ),
        ("Образец оформления статьи", f"<p>{RU.upper()}<p>{NAMES}{cited('Чай. 2019. № 2.')}"),
        ("Выпуск", f"<h1>Чай. 2019. № 2</h1><p>{NAMES}<p>Аннотация: {RUSSIAN}<p>Ключевые слова: чай, луна"),
        ("Чай", f"<h1>Международная конференция «Чай»</h1><p>{NAMES}<p>Дата: 12.05.2019<p>УДК 551"),
    ],
)
def test_news_samples_issues_and_announcements_give_no_record(window, body):
    with pytest.raises(NotAnArticle):
        read(f"<title>{window}</title>", body)


def test_three_parts_of_a_paper_make_one_if_one_of_them_is_telling():
    text = f"<p>Чайный институт<p>{LONG}<h2>Литература</h2><p>Орлов Д. Е. Сахар. 2001."
    heading = "V Международная конференция «Чай - 2019»"
    record = read(WINDOW, f"<h2>{heading}</h2>{TOP}<p>УДК 551{text}")
    assert_has(record, journal=heading, year=2019, type="conference-paper")
    with pytest.raises(NotAnArticle):
        read(WINDOW, f"{TOP}<p><a href=/1.pdf>PDF</a>{text}")


def test_an_editor_further_down_is_no_author():
    body = f"<h1>{RU}</h1><p>03.02.2019<p>Просмотров: 3<p>Чай<p>Ответственный редактор<p>Орлов Д. Е."
    assert read(meta("citation_title", RU) + meta("citation_doi", "10.1234/a1"), body)["authors"] == []


def test_each_author_has_a_card():
    names = [f"{letter}. Quill" for letter in "ABCDEFGHJKLM"]
    card = "<p>{0}<p>{0}<p class=aff>Tea University<p>Search on:<p><a href=/>PubMed</a><p><a href=/>Google Scholar</a>"
    body = f"{HEADING}<div class=authors>{''.join(map(card.format, names))}</div>"
    assert read(meta("citation_title", TITLE), body)["authors"] == names


def test_a_bibtex_entry_vouches_for_a_paper_and_not_for_a_post():
    page = (
        f"{HEADING}<p>By Ada Quill<p>{PARAGRAPH}<pre>@misc{{q, title = {{{TITLE}}}, year = 2019, %s}}</pre>"
    )
    assert read(f"<title>{TITLE}</title>", page % "booktitle = {Tea 2019}")["journal"] == "Tea 2019"
    with pytest.raises(NotAnArticle):
        read(f"<title>{TITLE}</title><!-- DOI -->", page % "journal = {My blog}")


def test_a_firm_after_its_people_is_no_author():
    body = f"{HEADING}<p>Cy Other, Tea University; Ada Quill and Bo Marsh, Red Kettle"
    assert read(meta("citation_title", TITLE), body)["authors"] == ["Cy Other", "Ada Quill", "Bo Marsh"]


def test_two_capitalised_words_do_not_outrank_a_lone_schema_author():
    head = posted_by("Ada Quill", TITLE) + meta("doi", "10.1234/a1")
    assert read(head, f"{HEADING}<p>Kitchen Physics")["authors"] == ["Ada Quill"]


@pytest.mark.parametrize(
    ("title", "pages"),
    [("Ялтинская конференция 1945 года", ""), ("Научная конференция «Чай»", "Страницы: 5-9")],
)
def test_an_article_may_be_about_a_conference(title, pages):
    assert read(f"<title>{title}</title>", f"<h1>{title}</h1><p>{NAMES}{LABELS}{pages}")["title"] == title


@pytest.mark.parametrize(
    ("source", "book"),
    [
        (
            "Сибирь в 1917 году : сб. ст. / под ред. Б. В. Лея. М. : Наука, 2014",
            "Сибирь в 1917 году : сб. ст",
        ),
        ("Война 1812 года. М.: Наука, 2014", "Война 1812 года"),
        ("Чай – 2013 : материалы конф. – Омск, 2014", "Чай – 2013 : материалы конф"),
        ("Чай : материалы конф. (Омск, 12–14 мая 2013 г.). Омск : Изд-во ОГУ, 2014", "Чай : материалы конф"),
    ],
)
def test_a_year_in_a_books_title_or_of_its_conference_is_not_that_of_printing(source, book):
    record = read(WINDOW, TOP + cited(f"{source}. С. 33–41."))
    assert (record["journal"].rstrip("."), record["year"], record["pages"]) == (book, 2014, "33-41")


@pytest.mark.parametrize(
    "shown",
    [
        "<p>журнал: Вестник чая год: 2019 номер: 2 страницы: 33-41",
        "<p>Журнал: Вестник чая; год: 2019; номер: 2; страницы: 33-41",
        "<table><tr><th>Журнал<th>Год<th>Номер<th>Страницы<tr><td>Вестник чая<td>2019<td>2<td>33-41</table>",
        "<div><h4>Журнал</h4><a href=/>Вестник чая</a><time>2019</time></div><p>Год: 2019 Номер: 2 Страницы: 33-41",
    ],
)
def test_labels_in_lower_case_and_over_columns(shown):
    assert_has(read(WINDOW, TOP + shown), journal="Вестник чая", year=2019, number="2", pages="33-41")


@pytest.mark.parametrize(
    ("site", "journal"),
    [("Вестник чая ISSN 1994-5094", "Вестник чая"), ("Научный журнал<br>ISSN 1994-5094", None)],
)
def test_the_sites_heading_and_its_breadcrumbs_give_the_imprint(site, journal):
    crumbs = "<p><a href=/>Архив</a> / <a href=/2019>2019</a> / <a href=/2019/2>№ 2</a></p>"
    record = read(WINDOW, f"<div>{site}</div><hr><p>Вход</p>{crumbs}{TOP}<p>Страницы: 33-41")
    assert_has(record, journal=journal, year=2019, number="2")


@pytest.mark.parametrize(
    ("shown", "fields"),
    [
        (
            f"<p>Для цитирования: Зуев, А. Б. {RU} / А. Б. Зуев, В. Г. Ким. – DOI 10.1234/a1. – Текст : "
            "непосредственный // Вестник чая. – 2019. – № 2. – С. 3-9.",
            {"doi": "10.1234/a1", "authors": AUTHORS},
        ),
        (
            f"<p>Образец цитирования: А. Б. Зуев, “{RU}”, Препринты ИПМ, 2014, 042, 24 с.",
            {"type": "preprint", "year": 2014},
        ),
        (
            "<p>С. 8–14.<h3>В книге</h3><div>Чай в России<br>Под ред.: А. И. Лея<br>М.: Наука, 2020.</div>",
            {"journal": "Чай в России", "year": 2020, "publisher": "Наука"},
        ),
        (
            f"<p>Аннотация. {RUSSIAN}<p>Затем то же показано и для кофе.<p>Ключевые слова: чай{LABELS}",
            {"abstract": f"{RUSSIAN} Затем то же показано и для кофе."},
        ),
        (
            f"<p>Чайный университет<br>им. А. И. Герцена{LABELS}",
            {"affiliations": ["Чайный университет им. А. И. Герцена"]},
        ),
        (
            f"<p>Учёные из университета нашли приливы. Работа вышла на днях в журнале.{LABELS}",
            {"affiliations": []},
        ),
        (
            f"{LABELS}<div id=keywords><div>чай</div><div>фазы луны</div><div>прилив</div></div>",
            {"keywords": ["чай", "фазы луны", "прилив"]},
        ),
        (f"{LABELS}<p>Статья вышла на условиях лицензии CC BY 4.0.", {"license": "CC BY 4.0"}),
        (f"{LABELS}<p>Рисунок взят на условиях лицензии CC BY 4.0.", {"license": None}),
        (f"{LABELS}<p>Zuev A. B.<p>{TITLE}<p>Abstract. {ABSTRACT}", {"title_en": TITLE}),
        (
            f"{LABELS}<p>Zuev A. B.<p>Siberian State Research Tea University<p>Abstract. {ABSTRACT}",
            {"title_en": None},
        ),
        (
            f"{LABELS}<p>Страницы: 3-9<p>For citation: Zuev A.B., Kim V.G. {TITLE}. Tea Herald. 2019;(2):3-9.",
            {"title_en": TITLE},
        ),
    ],
)
def test_what_russian_sites_set_in_their_own_way(shown, fields):
    assert_has(read(WINDOW, TOP + shown), **fields)


def test_a_note_in_the_heading_is_no_part_of_the_title():
    top = f"<h1>{RU} <span>тема диссертации по физике</span></h1><p>{NAMES}"
    assert read(f"<title>Диссертация на тему «{RU}», скачать</title>", top + LABELS)["title"] == RU


def test_an_author_between_two_affiliations_is_part_of_neither():
    byline = "<a href=/a>Ada Quill</a><span>Tea University, UK</span> & "
    byline += "<a href=/b>Bo Marsh</a><span>Milk Institute</span>"
    record = read(CITED + meta("citation_author", "Bo Marsh"), f"{HEADING}<div>{byline}</div>")
    assert record["affiliations"] == ["Tea University, UK", "Milk Institute"]


def test_a_short_post_that_names_its_source_is_no_article():
    told = "Друзья! Сегодня в нашем блоге советуем прочитать одну статью. Приходите в читальный зал!"
    with pytest.raises(NotAnArticle):
        read(WINDOW, f"{TOP}<p>{told}<p>Источник: Наука и жизнь. – 2019. – № 2. – С. 33-41.")


@pytest.mark.parametrize(
    ("page", "fields"),
    [
        (f"<h1>{RU}</h1><div>Зуев А. Б.</div>, <div>Ким В. Г.</div>{LABELS}", {"authors": AUTHORS}),
        (
            f"<h1>{RU}</h1><h3>Аннотация</h3><p>{NAMES}, Орлова Д. Е., Лунина А. А."
            f"<p>Дата поступления статьи: 14.08.2017<p>{RUSSIAN}{LABELS}",
            {"abstract": RUSSIAN},
        ),
        (TOP + cited("Вестник чая. 2022. 5(98)."), {"volume": None, "number": "5"}),
        (f"{TOP}<p>DOI - 10.1234/a1{LABELS}", {"doi": "10.1234/a1"}),
        (f"{TOP}<h3>Аннотация</h3><p>{LONG}<p>https://doi.org/10.1234/a1{LABELS}", {"doi": "10.1234/a1"}),
        (
            f"{TOP}<p>Чайный университет (кафедра физики, доцент){LABELS}",
            {"affiliations": ["Чайный университет (кафедра физики)"]},
        ),
        (
            f"{TOP}{LABELS}<h3>Об авторах</h3><p>доцент, Чайный университет<footer>Институт печати</footer>",
            {"affiliations": ["Чайный университет"]},
        ),
        (
            f"{TOP}<p>Орлов Д. Е.<p>научный руководитель, доцент{LABELS}",
            {"authors": AUTHORS, "supervisors": ["Орлов Д. Е."]},
        ),
        (
            f"<header>Вестник чая</header><p>Вход</p>{TOP}<p>Год: 2019 Номер: 2 Страницы: 3-9<p>© 2024 Вестник чая",
            {"journal": "Вестник чая"},
        ),
        (
            f"{TOP}<fieldset><legend>Как цитировать</legend>{NAMES} (2019). {RU}. Вестник чая, 22(3).</fieldset>",
            {"journal": "Вестник чая", "volume": "22"},
        ),
    ],
)
def test_parts_in_unusual_places(page, fields):
    assert_has(read(WINDOW, page), **fields)


def test_a_marked_title_may_stand_under_the_byline():
    page = f"<p>Авторы: {NAMES}<p class=title>{RU}<p>Аннотация: {RUSSIAN}{LABELS}"
    assert_has(read("<title>Библиотека</title>", page), title=RU, authors=AUTHORS)


def test_a_repositorys_citation_of_a_thesis_names_its_school_and_no_affiliation():
    line = f"<p><span>Quill, Ada</span> (2015) <em>{TITLE}.</em> PhD thesis, University of Leeds."
    record = read(CITED + meta("eprints.type", "thesis"), HEADING + line)
    assert_has(record, publisher="University of Leeds", affiliations=[])


@pytest.mark.parametrize(
    ("page", "fields"),
    [
        (
            f"<h1>{RU}</h1><p>А.Б. Зуев, В.Г. <span class=SpellE>Ким</span>",
            {"authors": ["А.Б. Зуев", "В.Г. Ким"]},
        ),
        (f"<h1>{RU}</h1><p>Авторы: <a href=/a>Зуев А. Б.</a> / Ким В. Г.", {"authors": AUTHORS}),
        (f"<h1>{RU}</h1><p>Авторы: Зуев А. Б. / Ким В. Г.", {"authors": AUTHORS}),
        (f"<h1>{RU} <small>Статья в журнале</small></h1><p>{NAMES}", {"title": RU}),
        (f"{TOP}<p><a href=/d>10.1234/a1</a><a href=/1.pdf>Скачать PDF</a></p>", {"doi": "10.1234/a1"}),
        (f"{TOP}<p>Academic Editor: Bo Marsh", {"affiliations": []}),
        (
            f"{TOP}<p>SCHOOL TEA AND ITS TIDES<p>Andrei Zuev",
            {"title_en": "SCHOOL TEA AND ITS TIDES", "affiliations": []},
        ),
    ],
)
def test_markup_that_cuts_across_the_words(page, fields):
    assert_has(read("<title>Портал</title>", page + LABELS), **fields)


def test_a_site_that_calls_itself_a_journal_and_sets_the_imprint_in_chips():
    chips = "<div><span class=chip>Том 6 № 1</span><span class=chip>2023</span></div>"
    record = read(WINDOW, f"<div>Научный журнал «Чай»</div><p>Вход</p>{chips}{TOP}<p>Страницы: 3-9")
    assert_has(record, journal="Чай", year=2023, volume="6", number="1")


@pytest.mark.parametrize(
    ("head", "shown", "fields"),
    [
        (
            meta("citation_abstract", "//127.0.0.1/content/id/1/resource/name/first-page.jpg"),
            "",
            {"abstract": None},
        ),
        (
            meta(
                "dc.description",
                f"{ABSTRACT} Tea has tides too, as the authors show here in their own kitchen.",
            ),
            f"<h2>Abstract</h2><p>{ABSTRACT}",
            {"abstract": ABSTRACT},
        ),
        (
            meta("dc.source", "Tea Letters 2021 12:1"),
            "<p>Tea Letters volume 12, Article number: 4102 (2021)",
            {"volume": "12", "number": "1", "pages": None},
        ),
        (
            "",
            "<p><a href=/p>Proceedings of the 2020 Tea Conference</a><span class=date>April 2020</span> Pages 1–13 "
            "doi:10.1234/a1",
            {"journal": "Proceedings of the 2020 Tea Conference", "year": 2020, "pages": "1-13"},
        ),
    ],
)
def test_what_publishers_put_beside_a_value(head, shown, fields):
    assert_has(read(CITED + head, HEADING + shown), **fields)


def test_an_issue_with_a_volume_is_no_article():
    with pytest.raises(NotAnArticle):
        read("", f"<h1>Вестник чая. 2019. Том 12, № 2</h1><p>{NAMES}<p>Аннотация. {RUSSIAN}{LABELS}")


@pytest.mark.parametrize(
    ("above", "below", "fields"),
    [
        ("<p>Чай и сахар » Год 2020, выпуск 9", "<p>Страницы: 3-9", {"journal": "Чай и сахар", "year": 2020}),
        ("<p>Омск. Год 2021. Выпуск 3", cited("Вестник чая. 2021. № 3."), {"journal": "Вестник чая"}),
        ("<p>Источник: Чай и сахар<br>Тамбов: Грамота, 2017. № 5. C. 38-41.", "", {"journal": "Чай и сахар"}),
        (
            "<p>ЖЭЧ, 2014 г., Том 145, Вып. 4, стр. 701<br>(Английский перевод - JET, Vol. 118, No 4, p. 612, 2014)",
            "",
            {"journal": "ЖЭЧ", "volume": "145"},
        ),
        (
            "",
            "<p>English fulltext is available at DOI: 10.1234/e1<p>DOI: 10.1234/r1"
            f'<p>Цитата: {NAMES} "{RU}" УФЧ 186 241–266 (2016)',
            {"doi": "10.1234/r1", "journal": "УФЧ", "volume": "186", "pages": "241-266", "year": 2016},
        ),
        (
            "",
            "<p>Источник: Чай (ЧИС - 2013) / Материалы IV конференции. — Донецк, ДонНТУ — 2013, с. 211-216.",
            {"journal": "Чай (ЧИС - 2013) / Материалы IV конференции", "type": "conference-paper"},
        ),
        (
            "",
            "<table><tr><th>Страницы (с-по)<td>71-95<tr><th>Журнал<td>Чай"
            "<tr><th>Состояние<td>Опубликовано - 2021</table>",
            {"year": 2021, "pages": "71-95"},
        ),
        (
            "",
            f"<p>Журнал: РЧЖ №6 от 25.06.2020<p>Для цитирования: {NAMES} {RU}. РЧЖ. 2020;6:12-17.",
            {"volume": None, "number": "6"},
        ),
        ("", f"<p>- Чайный университет, elibrary_id: 4100{LABELS}", {"affiliations": ["Чайный университет"]}),
    ],
)
def test_imprints_among_other_words(above, below, fields):
    assert_has(read(WINDOW, above + TOP + below), **fields)


def test_a_heading_that_ends_in_its_imprint_outranks_a_labelled_translation():
    heading = f"{RU} | Вестн. чая. 2020. № 64"
    page = f"<h1>{heading}</h1><p>{NAMES}<ul><li><b>Title</b> {TITLE}</ul>"
    assert_has(read(f"<title>{heading}</title>", page), title=RU, title_en=TITLE, year=2020, number="64")


def test_a_sample_under_the_rules_for_authors_is_no_article():
    with pytest.raises(NotAnArticle, match="how to set out"):
        read("", f"<h1>Правила для авторов</h1><p>{RU}<p>{NAMES}" + cited("Вестник чая. 2023. № 1. С. 1–10."))
