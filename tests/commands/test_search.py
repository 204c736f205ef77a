import json

import pytest

from tests.support.collections import article, command, numbers, store

HOSTILE = "[bold]Мост[/bold] \x1b[2J\x9b31m\u202e :smile:"
ARTICLES = [
    article(1, "Берёзовые рощи Заволжья", authors=["Ёлкина Анна"], year=2016, abstract="О росте рощ."),
    article(2, HOSTILE, authors=[HOSTILE], section=HOSTILE, abstract=HOSTILE, keywords=[HOSTILE]),
    article(3, "Science, hello and Linux", year=2018),
    *(article(number, "Поле", year=2000 + number) for number in range(10, 35)),
]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    return store(tmp_path_factory.mktemp("search") / "collection.sqlite", ARTICLES)


@pytest.fixture
def search(capsys, address):
    return lambda *arguments: command(capsys, "search", *arguments, MOLUCH_DATABASE=address)


def records(result):
    return [json.loads(line) for line in result.exits(0).out.splitlines()]


def test_a_hit_shows_its_title_byline_snippet_and_address(search):
    assert search("березовая", "роща").exits(0).out.splitlines() == [
        "1. Берёзовые рощи Заволжья",
        "   Ёлкина Анна · 2016",
        "   О росте **рощ**.",
        "   http://127.0.0.1/archive/7/1/",
        "",
    ]


def test_an_unknown_section_among_many_gets_the_nearest(capsys, tmp_path):
    sections = [*(f"Раздел {number}" for number in range(30)), "Филология"]
    many = store(tmp_path / "c.sqlite", [article(at, section=name) for at, name in enumerate(sections)])
    err = command(capsys, "search", "--section", "Фелология", MOLUCH_DATABASE=many).exits(0).err
    assert "The nearest of its 31 sections: Филология; " in err
    known = command(capsys, "search", "сос*", "--section", "раздел", MOLUCH_DATABASE=many).exits(0).err
    assert "Warning" not in known


def test_a_terminal_gets_colour(search, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[1;31mрощи\x1b[0m" in search("роща").out
    assert "[bold]" in search("мост").out


def test_page_text_cannot_steer_the_terminal(search):
    for result in (search("мост"), search("мост", "--json")):
        assert "[bold]Мост[/bold]" in result.out
        assert not set("\x1b\x9b\u202e") & set(result.out)
    assert records(search("мост", "--json")) == [ARTICLES[1]]


def test_a_person_gets_twenty_and_is_told_of_the_rest(search):
    result = search("поле").exits(0)
    assert result.out.count("http://") == 20
    assert "20 of 25" in result.err
    assert search("поле", "--limit", 0).out.count("http://") == 25


def test_a_script_gets_all_unless_it_sets_a_limit(search):
    assert len(records(search("поле", "--json"))) == 25
    assert len(records(search("--limit=3", "поле", "--json"))) == 3
    assert numbers(records(search("поле", "--json", "--years", "2012"))) == [12]


@pytest.mark.parametrize("query", ["-science", "-hello", "-Linux", "--science", "--hello=linux"])
def test_what_looks_like_an_option_is_a_query_only_after_two_dashes(search, query):
    options = ("--json", "-s", "LOG_LEVEL=ERROR", "-sLOG_LEVEL=ERROR")
    assert f"no option {query}" in search(query, *options).exits(2).err
    assert numbers(records(search(*options, "--", query))) == [3]
    assert numbers(records(search("-science hello", *options))) == [3]


@pytest.mark.parametrize("query", ['C++ "роща (', "", "-", "-5", "*", "\0"])
def test_finding_nothing_is_no_failure(search, query):
    result = search(query).exits(0)
    assert (result.out, result.last_line) == ("", "Nothing found.")


@pytest.mark.parametrize("option", ["-o", "-O", "--output", "--yaers"])
def test_an_unknown_option_is_wrong_usage(search, option):
    result = search("поле", option, "x.xlsx").exits(2)
    assert f"no option {option}." in result.err
    assert "export FILE --query" in result.err


@pytest.mark.parametrize("arguments", [(), ("поле", "--limit", "-1"), ("поле", "--years", "вчера")])
def test_wrong_usage(search, arguments):
    assert search(*arguments).exits(2).err.startswith("Wrong usage")
