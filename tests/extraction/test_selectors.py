import json
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moluch_crawler.errors import WrongUsage
from moluch_crawler.extraction import moluch, publishers
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.result import NotAnArticle
from moluch_crawler.extraction.selectors import NO_SELECTORS, Selectors
from moluch_crawler.record import ALL_FIELDS
from moluch_crawler.tools.reparse.archives import schema_error
from tests.support.shared import SHARED, needs_shared

URL = "http://127.0.0.1/paper.php?n=1"
PAGE = "<div class=heading>Сток рек</div><i class=name>Зуев, А. Б.</i>, <i class=name>Ким В.</i>"
BASIC = {"title": "div.heading", "authors": "i.name"}
CITATION = "<p>Зуев А. Б. Сток рек // Молодой ученый. — 2025. — № 9 (560). — С. 7-9.</p>"
SELECTABLE = [field for field in ALL_FIELDS if field not in ("url", "source", "fetched_at")]


def read(html, rules=publishers, **selectors):
    return rules.extract(Document(html, URL), full_text=True, selectors=Selectors.parse(BASIC | selectors))


def test_selectors_are_a_value():
    selectors = Selectors.parse(BASIC)
    assert {
        selectors,
        pickle.loads(pickle.dumps(selectors)),
        Selectors.parse(dict(reversed(BASIC.items()))),
    } == {selectors}
    assert (selectors | Selectors.parse({"title": "h1"})).as_dict() == BASIC | {"title": "h1"}
    assert selectors and not NO_SELECTORS and Selectors.parse({}) == NO_SELECTORS


@pytest.mark.parametrize(
    ("field", "selector", "cause"),
    [
        ("autors", "i", "Did you mean `authors`"),
        ("zzz", "i", "The fields are: title"),
        ("url", "a", "does not come from"),
        ("title", ["h1"], "in quotes"),
        ("title", " ", "in quotes"),
        *(("title", broken, "broken") for broken in ("div[", "div.", "a:hovr", "h1::txt", "//h1[", "//x:h1")),
        ("title", "//h1[ends-with(@id, 'a')]", "no function ends-with"),
        ("title", "//h1 = 'a'", "true or false"),
    ],
)
def test_wrong_usage_names_the_field(field, selector, cause):
    with pytest.raises(WrongUsage, match=f"`{field}`.*{cause}"):
        Selectors.parse({field: selector})


@pytest.mark.parametrize("rules", [moluch, publishers])
@pytest.mark.parametrize(
    "selector",
    [
        *("u", "u::text", "b > p > u", "u::attr(title)", "meta[name=r]", "s, u", "u:contains('рек')"),
        *(
            "//u",
            "(//u)[1]/text()",
            "//u/@title",
            "normalize-space(//u)",
            "//u[re:test(., '^Г') and (@title)]",
        ),
    ],
)
def test_css_and_xpath_come_before_the_rules(rules, selector):
    html = f'<meta name=citation_section content=Иное><meta name=r content="Гидрология рек">{PAGE}'
    html += '<o:p @click="x" x="\x01">\x02</o:p>'
    html += '<b><p><u title="Гидрология рек">Гидрология<!-- -->&nbsp;рек </u></p></b>'
    extraction = read(html, rules, section=selector)
    assert (extraction.record["section"], extraction.rules["section"]) == (
        "Гидрология рек",
        f"selector {selector}",
    )
    assert extraction.record["authors"] == ["Зуев, А. Б.", "Ким В."]


def test_the_rules_apply_where_a_selector_gives_nothing_of_use():
    html = (
        f"<meta name=citation_section content=Химия><meta name=citation_year content=2019>{PAGE}<u>скоро</u>"
    )
    record = read(html, section="s", year="u").record
    assert (record["section"], record["year"]) == ("Химия", 2019)


@pytest.mark.parametrize(
    ("field", "texts", "value"),
    [
        ("year", ["", "№ 51 (237) декабрь 2018 г."], 2018),
        ("issue", ["№ 51 (237) декабрь 2018 г."], "237"),
        ("number", ["Т. 7, вып. 2"], "2"),
        ("volume", ["Т. 7, вып. 2"], "7"),
        ("published", ["Опубликовано: 3 марта 2019 г."], "2019-03-03"),
        ("published", ["March 5, 2019"], "2019-03-05"),
        ("published", ["31.02.2019"], None),
        ("doi", ["DOI: https://doi.org/10.1234/a.b."], "10.1234/a.b"),
        ("pages", ["Т. 7. С. 33 – 41."], "33-41"),
        ("pages", ["33—41"], "33-41"),
        ("pages", ["стр iv–x"], "iv-x"),
        ("volume", ["VOL 7-8"], "7-8"),
        ("number", ["Выпуск IV"], "IV"),
        ("issue", ["№ 3 (2019)"], "3"),
        ("language", ["Русский"], "ru"),
        ("section", ["Рубрика: Химия", "Физика"], "Химия"),
        ("abstract", ["Аннотация. Один.", "Два."], "Один. Два."),
        ("text", ["Один.", "Два."], "Один.\n\nДва."),
        ("keywords", ["реки, озёра;", " ", "лёд"], ["реки, озёра", "лёд"]),
        ("keywords", ["<b class=v>лёд</b>"], ["лёд"]),
        ("keywords", ["Ключевые слова: реки, лёд."], ["реки", "лёд"]),
        ("author_ids", ["/authors/5/", ""], ["5", None]),
        ("author_ids", ["/authors/5/"], [None, None]),
    ],
)
def test_a_value_is_what_the_record_wants(field, texts, value):
    html = f"{PAGE}<nav>{''.join(f'<p class=v>{text}</p>' for text in texts)}</nav>"
    assert read(html, **{field: ".v"}).record[field] == value


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(
        st.sampled_from(["10.1234/", "2019", "9999", "-", ".", " ", ",", "С. ", "Аннотация", "<br>", "a"])
    )
)
def test_any_match_gives_a_valid_record(parts):
    selectors = dict.fromkeys(set(SELECTABLE) - set(BASIC), "u")
    record = read(f"{PAGE}<u>{''.join(parts)}</u>", **selectors).record
    assert schema_error(record) is None and len(record["author_ids"]) == 2


def test_an_abstracts_text_nodes_are_one_abstract_and_its_translations_are_not():
    html = f"{PAGE}<u>Сток <b>рек</b> мал.</u><s title=Один.>Один.</s><s title=One.>One.</s>"
    abstracts = [read(html, abstract=one).record["abstract"] for one in ("u ::text", "s", "s::attr(title)")]
    assert abstracts == ["Сток рек мал.", "Один.", "Один."]


def test_selected_people_keep_their_ids_and_their_parts():
    html = (
        "<h1>Сток рек</h1><a class=a href=/authors/4>Зуев Антон</a> <a class=b href=/authors/5>Ким Вера</a>"
    )
    for selectors in ({"authors": ".a"}, {"supervisors": ".b"}):
        record = moluch.extract(Document(html + CITATION, URL), selectors=Selectors.parse(selectors)).record
        assert (record["authors"], record["author_ids"]) == (["Зуев Антон"], ["4"])


def test_the_citation_line_checks_a_selected_title():
    assert read(f"<u>Лёд</u>{CITATION}", moluch, title="u").disagreements == ("title",)


def test_a_declared_address_needs_only_a_title_and_authors():
    document = Document("<h1>Сток рек</h1><p>Зуев А. Б., Ким В. Г.</p>", URL)
    assert publishers.extract(document, is_expected=True).record["authors"] == ["Зуев А. Б.", "Ким В. Г."]
    with pytest.raises(NotAnArticle):
        publishers.extract(document)
    with pytest.raises(NotAnArticle, match="no authors"):
        publishers.extract(Document("<h1>Сток рек</h1>", URL), is_expected=True)


@pytest.mark.parametrize("rules", [moluch, publishers])
@pytest.mark.parametrize(
    "heading", ["Just a moment...", "Страница не найдена", "502 Bad Gateway", "Технические работы"]
)
def test_a_notice_is_no_article_whatever_matches_on_it(rules, heading):
    html = f"<h1>{heading}</h1><b>Иван Петров</b><p>Повторите запрос через несколько минут, пожалуйста.</p>"
    with pytest.raises(NotAnArticle, match=r"it is an? "):
        read(html, rules, title="h1", authors="b", abstract="p")


def test_a_short_article_may_use_the_words_of_a_notice():
    html = "<h1>Техническое обслуживание тракторов</h1><b>Иван Петров</b><u>2019</u><p>Описан уход.</p>"
    assert read(html, title="h1", authors="b", abstract="p", year="u").record["year"] == 2019


@needs_shared
@pytest.mark.parametrize("name", ["parts", "whole-page"])
def test_a_streamed_page_is_seen_with_its_parts_in_place(name):
    folder = SHARED / "pages" / "streamed" / name
    document = Document((folder / "page.html").read_text("utf-8"), URL)
    selectors = Selectors.parse({"references": "//h1/following::p[not(ancestor::*[@hidden])]"})
    texts = " ".join(selectors.select(document)["references"].value)
    assert json.loads((folder / "expected.json").read_text("utf-8"))["keywords"][0] in texts


@pytest.mark.parametrize(
    ("field", "selector", "value"),
    [
        ("type", "u", "conference-paper"),
        ("type", "string('thesis')", "thesis"),
        ("type", "div.heading", None),
        ("pdf_url", "s a", "http://127.0.0.1/get.php?n=1"),
        ("pdf_url", "s", "http://127.0.0.1/get.php?n=1"),
        ("pdf_url", "s a::attr(href)", "http://127.0.0.1/get.php?n=1"),
        ("pdf_url", "iframe", "http://127.0.0.1/files/1.pdf"),
        ("pdf_url", "s a::text", None),
        ("pdf_url", "u", None),
        ("issn", "tt", "0000-0019"),
        ("udc", "tt", "556.1"),
    ],
)
def test_a_selected_type_file_or_number_is_one_that_the_record_allows(field, selector, value):
    html = (
        f"{PAGE}<u>Тезисы доклада</u><s>Файл: <a href='get.php?n=1'>здесь</a></s><iframe src=/files/1.pdf></iframe>"
        "<tt>ISSN 0000-0019, УДК 556.1</tt>"
    )
    assert read(html, **{field: selector}).record[field] == value


def test_a_doi_prefix_with_only_punctuation_after_it_is_no_doi():
    assert read(f"{PAGE}<u>10.1234/.</u>", doi="u").record["doi"] is None
