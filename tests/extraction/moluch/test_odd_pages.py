import pytest

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.moluch import extract
from moluch_crawler.extraction.result import NotAnArticle

SOURCE = "// Молодой ученый. — 2025. — № 9 (560). — С. 7-9."
TEXT = "Малые реки отзываются на ливень за считанные часы, и поэтому редкие наблюдения пропускают пик."
LEAD = "Три способа учёта паводков на малых реках сопоставлены по данным четырёх постов за десять зим и лет."
ENGLISH = "The flow of small rivers is measured in three ways, and the error of each is given for ten years."
LINK = '<a href="/authors/4">Зуев Антон Борисович</a>'


def read(body="", header=LINK, title="Сток рек", head="", text=TEXT, cited="Зуев, А. Б. {0} / А. Б. Зуев"):
    citation = f"<h2>Библиографическое описание</h2><p>{cited.format(title)} {SOURCE}</p>"
    html = f"{head}<main><h1>{title}</h1><div>{header}</div>{citation}<div>{body}<p>{text}</p></div></main>"
    return extract(Document(html, "file:///page.html"), full_text=True)


@pytest.mark.parametrize(
    ("body", "abstract", "keywords"),
    [
        (f"<p><i>{LEAD} Ключевые слова: сток, река</i>", LEAD, ["сток", "река"]),
        (
            f"<h3>Аннотация</h3><p>{LEAD}<h3>Ключевые слова</h3><ul><li>сток<li>река</ul>",
            LEAD,
            ["сток", "река"],
        ),
        ("<p>Ключевые слова: <a href=/k/1>сток</a><a href=/k/2>река</a>", None, ["сток", "река"]),
        (
            "<p>Ключевые слова: 1,2-диол, «Волга, Ока», 1990-е гг.",
            None,
            ["1,2-диол", "«Волга, Ока»", "1990-е гг."],
        ),
        ("<p>Ключевые слова: реки, озёра; сток; лёд.", None, ["реки, озёра", "сток", "лёд"]),
        ("<p>Ключевые слова в тексте выделяют, считают, сравнивают.", None, []),
        (f"<p><i>«{LEAD}»</i>", None, []),
        (f"<p><i>{LEAD}</i><p><i>Сенека</i>", None, []),
        (f"<p><i>{LEAD} А. Б. Лугов</i>", None, []),
        (f"<p align=right><i>{LEAD}</i><p>Ключевые слова: сток", None, ["сток"]),
        (f"<p><i>{LEAD}</i><p><b>Введение</b>", LEAD, []),
        (f"<p><i>«Малые реки» — термин. {LEAD}</i>", f"«Малые реки» — термин. {LEAD}", []),
        (f"<p>{TEXT}<p><i>{LEAD}</i>", None, []),
        (f"<p>{TEXT}" * 5 + "<p>Ключевые слова: сток, река", None, ["сток", "река"]),
    ],
)
def test_abstract_and_keywords(body, abstract, keywords):
    record = read(body).record
    assert (record["abstract"], record["keywords"]) == (abstract, keywords)
    assert record["text"].endswith(TEXT)


@pytest.mark.parametrize(
    ("description", "is_abstract"),
    [
        ("В статье описан сток.", True),
        (TEXT, False),
        ("Сток рек. Автор: Зуев.", False),
        ("Наука для всех.", False),
    ],
)
def test_a_description_is_an_abstract_only_if_it_reads_as_one(description, is_abstract):
    record = read(head=f'<meta name="description" content="{description}">').record
    assert record["abstract"] == (description if is_abstract else None)


@pytest.mark.parametrize(
    ("header", "supervisors", "section"),
    [
        (
            f"{LINK}, <a href=/authors/5>Лосев Пётр Ильич (научный руководитель)</a>",
            ["Лосев Пётр Ильич"],
            None,
        ),
        (f"{LINK}<p>Научный руководитель: доцент Лосев П. И.<p>Химия", ["Лосев П. И."], "Химия"),
        (f"{LINK}<p>Право Европейского Союза<p>01.03.2025", [], "Право Европейского Союза"),
        (f"<p>Научная статья<p>Химия · 01.03.2025 · 15<p>{LINK}<p>Нижний Новгород", [], "Химия"),
        (f"{LINK}<p>01.03.2025<p>Поделиться<p>Мой Мир", [], None),
    ],
)
def test_header(header, supervisors, section):
    record = read(header=header).record
    assert record["authors"] == ["Зуев Антон Борисович"]
    assert (record["supervisors"], record["section"]) == (supervisors, section)


def test_meta_tags_give_full_names_in_the_cited_order_without_the_supervisor():
    names = ["Лосев, Пётр Ильич", "Ким, Вера", "Зуев, Антон Борисович"]
    head = "".join(f'<meta name="citation_author" content="{name}">' for name in names)
    record = read(header="", head=head, cited="Зуев А. Б., Ким В. {0}").record
    assert record["authors"] == ["Зуев Антон Борисович", "Ким Вера"]


@pytest.mark.parametrize(
    ("title", "text", "language"),
    [
        ("River flow", ENGLISH, "en"),
        (
            "Daryo oqimi",
            "Ushbu maqolada daryo oqimi va uning o‘zgarishi bilan bog‘liq masalalar ko‘rilgan.",
            "uz",
        ),
        ("Өзен ағыны", "Мақалада өзен ағыны және оның өзгеруі үшін қажетті әдістер қарастырылған.", "kk"),
        ("Python", "x = 1", None),
    ],
)
def test_language(title, text, language):
    assert read(title=title, text=text).record["language"] == language


def test_an_english_articles_abstract_is_no_translation():
    record = read(f"<p><i>{ENGLISH}</i><p>Keywords: flow, river", title="River flow", text=ENGLISH).record
    assert (record["abstract"], record["keywords"]) == (ENGLISH, ["flow", "river"])
    assert (record["abstract_en"], record["keywords_en"]) == (None, [])


@pytest.mark.parametrize("title", ["Страница не найдена", "Капча: вы не робот", "Лев Толстой", "Архив"])
def test_an_article_may_have_any_title(title):
    assert read(title=title).record["title"] == title


def test_spelling_is_no_disagreement():
    header = f"{LINK}, <a href=/authors/6>Ёлкина Вера</a>, <a href=/authors/7>Ким Лев</a>"
    cited = 'СТОК "ЧЕРНОЙ" РЕКИ / А. Б. Зуев, В. Елкина [и др.]. — Текст : непосредственный'
    assert read(header=header, title="Сток «Чёрной» реки", cited=cited).disagreements == ()


@pytest.mark.parametrize(
    "heading", ["№ 9 (560) 2025", "Зуев Антон Борисович", "Технические работы", "Новости"]
)
def test_a_list_of_one_article_is_not_that_article(heading):
    card = f"<a href=/archive/560/1>Сток рек</a> {LINK}<p>Библиографическое описание: "
    card += f"Зуев А. Б. Сток рек {SOURCE}"
    with pytest.raises(NotAnArticle):
        extract(Document(f"<h1>{heading}</h1><div>{card}</div>", "http://127.0.0.1/archive/560/2"))


HEADER = f"<h1>Сток рек</h1><div>{LINK}</div><div>Химия</div><div>01.03.2025</div>"
CITATION = f"Зуев А. Б. Сток рек {SOURCE}"
LABELLED = f"<h2>Библиографическое описание</h2><p>{CITATION}</p>"
OPENING = f"<p><em>{LEAD}</em></p><p>Ключевые слова: сток, река.</p>"
BODY = f"<p>{TEXT}</p>"
SPANS = (LINK, "Химия", "01.03.2025", "12", "Поделиться", "Библиографическое описание", CITATION)
ARRANGEMENTS = {
    "citation last": HEADER + OPENING + BODY + LABELLED,
    "citation aside": f"{HEADER}<aside>{LABELLED}</aside>{OPENING}{BODY}",
    "no citation": HEADER + OPENING + BODY,
    "copy link": f"{HEADER}<p>{CITATION} <a href=#>Скопировать</a></p>{OPENING}{BODY}",
    "lead before the marked body": f"{HEADER}{LABELLED}{OPENING}<div itemprop=articleBody>{BODY}</div>",
    "quoted lead": f"{HEADER}{LABELLED}<blockquote>{LEAD}</blockquote><p>Ключевые слова: сток, река{BODY}",
    "spaced spans": f"<h1>Сток рек</h1>{' '.join(f'<span>{text}</span>' for text in SPANS)}{OPENING}{BODY}",
    "above the title": f"<div>{LINK}</div><a href=/rubric/5>Химия</a><h1>Сток рек</h1><p>01.03.2025</p>"
    f"{LABELLED}{OPENING}{BODY}",
}


@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
def test_the_arrangement_changes_no_field(arrangement):
    record = extract(
        Document(ARRANGEMENTS[arrangement], "http://127.0.0.1/archive/560/1"), full_text=True
    ).record
    fields = ("authors", "section", "published", "year", "abstract", "keywords", "text")
    expected = [["Зуев Антон Борисович"], "Химия", "2025-03-01", 2025, LEAD, ["сток", "река"], TEXT]
    assert [record[field] for field in fields] == expected
    assert record["citation"] == (None if arrangement == "no citation" else CITATION)


def test_front_matter_of_the_body():
    body = (
        "<p>УДК 556.16(470)<p>EDN: ABCDEF<p>Зуев Антон Борисович, студент, Речной институт (г. Тверь);"
        f"<p>Научный руководитель: Ким Лев Ильич, доцент<p>Заречный университет<p><i>{LEAD}</i>"
        f"<p>Ключевые слова: сток<p><b>The flow of small rivers</b><p><i>{ENGLISH}</i><p>Keywords: flow"
    )
    record = read(body, text=f"{TEXT} См. ISSN 0000-0019.").record
    assert record["affiliations"] == ["Речной институт (г. Тверь)", "Заречный университет"]
    fields = ("type", "udc", "edn", "title_en", "issn")
    assert [record[field] for field in fields] == [
        "article",
        "556.16(470)",
        "ABCDEF",
        "The flow of small rivers",
        None,
    ]


@pytest.mark.parametrize(
    ("href", "is_own"), [("/files/77.pdf", True), ("/archive/560/pdf/77/", False), ("/560.pdf", False)]
)
def test_header_of_a_new_layout(href, is_own):
    html = (
        f"<h1>Сток рек</h1><div>{LINK}<div><a href=/orgs/3/>Речной институт</a></div><a href={href}>Скачать</a>"
        f"<p>ISSN 2072-0297<p>CC BY 4.0</div><p>Библиографическое описание: Зуев А. Б. Сток рек {SOURCE}<p>{TEXT}"
    )
    record = extract(Document(html, "http://127.0.0.1/archive/560/77")).record
    assert [record[field] for field in ("affiliations", "issn", "license")] == [
        ["Речной институт"],
        "2072-0297",
        "CC BY 4.0",
    ]
    assert record["pdf_url"] == (f"http://127.0.0.1{href}" if is_own else None)


@pytest.mark.parametrize(
    ("label", "is_read"), [("КЛЮЧЕВЫЕ СЛОВА", True), ("KEYWORDS", True), ("Калит сўзлар", False)]
)
def test_keywords_that_end_the_text_are_never_lost(label, is_read):
    record = read(f"<p>{TEXT}" * 5 + f"<p>{label}: сток, река").record
    assert record["keywords"] == (["сток", "река"] if is_read else [])
    assert ("сток, река" in record["text"]) != is_read


@pytest.mark.parametrize(
    "place",
    [
        *("Тверской техникум связи", "Тверское музыкальное училище", "МБОУ СОШ № 5", "Tea College"),
        *("ООО «Чай»", "ГБУЗ «Родник»", "Тверская городская поликлиника", "Тверской вагонный завод"),
    ],
)
def test_a_workplace_under_the_title_need_not_be_a_university(place):
    record = read(header=f"{LINK}<p>{place}</p>").record
    assert (record["affiliations"], record["section"]) == ([place], None)
    assert (
        read(header=f"{LINK}<p>{place}<p>Педагогика высшей школы").record["section"]
        == "Педагогика высшей школы"
    )


@pytest.mark.parametrize(
    "place",
    [
        "МГУ имени М. В. Ломоносова",
        "РАНХиГС",
        "СПбГУ (г. Санкт-Петербург)",
        "УрФУ им. Б. Н. Ельцина",
        "НИУ ВШЭ",
    ],
)
def test_an_organisation_may_be_given_by_its_abbreviation(place):
    under_the_title = read(header=f"{LINK}<p>{place}</p>").record
    in_the_lead = read(f"<p>Зуев Антон Борисович, студент<p>{place}<p><i>{LEAD}</i>").record
    for record in (under_the_title, in_the_lead):
        assert [record[each] for each in ("authors", "affiliations", "section")] == [
            ["Зуев Антон Борисович"],
            [place],
            None,
        ]
    assert in_the_lead["abstract"] == LEAD
