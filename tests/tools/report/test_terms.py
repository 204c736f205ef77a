"""`trends`, and the report's filters and order."""

from selectolax.lexbor import LexborHTMLParser

from moluch_crawler.store.issues import save_issue_years
from tests.support.collections import command
from tests.tools.report.samples import add_articles, add_crawl


def fill(database):
    add_articles(
        database,
        {
            "year": 2019,
            "title": "Рощи",
            "section": "Лес",
            "keywords": ["Нейронные сети"],
            "affiliations": ["ВШЭ"],
        },
        {
            "year": 2019,
            "title": "Дубы",
            "section": "Лес",
            "keywords": ["нейронная сеть"],
            "affiliations": ["«вшэ»"],
        },
        {"year": 2019, "title": "Реки", "section": "Вода", "keywords": ["нейронная сеть"]},
        {"year": 2020, "title": "Реки", "section": "Вода"},
        {"year": None, "title": "Роща"},
    )
    save_issue_years(database, "127.0.0.1", {1: 2019, 2: 2020})
    add_crawl(database, {"listed": True, "issue": 2, "state": "held", "first_ended_at": 2})


def test_trends_count_each_year_and_mark_the_incomplete(database, database_address, tmp_path, capsys):
    fill(database)

    def trends(*arguments):
        return command(capsys, "trends", *arguments, MOLUCH_DATABASE=database_address)

    table = trends("роща", "река", "--csv").exits(0)
    assert table.out.split() == [
        "term,year,articles,share",
        *("роща,2019,1,0.33333333", "роща,2020,0,0", "река,2019,1,0.33333333", "река,2020,1,1"),
    ]
    assert "harvest of 2020 is incomplete" in table.err
    assert "1 article with no year" in table.err
    assert trends("роща", "--or", "дуб", "--section", "лес", "--csv").out.split()[1:] == ["роща,2019,2,1"]
    assert trends("=роща;@роща", "--csv").out.split()[1].startswith("'=роща;'@роща,2019,")
    chart = trends("роща $\\x$", "река", "--plot", tmp_path / "plot.SVG").exits(0).out
    assert "2019  1 of 3  33.33%  ██████████▋\n  2020* 1 of 1 100.00%  █" in chart
    assert "Harvest incomplete" in (tmp_path / "plot.SVG").read_text("utf-8")
    assert ".png" in trends("роща", "--plot", "plot.doc").exits(2).err
    assert "Give the terms" in trends().exits(2).err
    assert "-o" in trends("роща", "-o", "plot.png").exits(2).err


def test_the_report_opens_with_the_articles_and_takes_filters(database, database_address, tmp_path, capsys):
    fill(database)

    def parts(*filters):
        settings = {"MOLUCH_DATABASE": database_address, "MOLUCH_DATA_DIR": str(tmp_path)}
        command(capsys, "report", *filters, **settings).exits(0)
        page = LexborHTMLParser((tmp_path / "report.html").read_text("utf-8"))
        return {node.id: " ".join(node.text(separator=" ").split()) for node in page.css("[id]")}

    whole = parts()
    assert whole["years"].endswith("2019 3 2020* 1 No year 1")
    assert "Лес 40 67 0 0" in whole["sections-over-time"]
    assert whole["keywords"].endswith("1 keyword. нейронная сеть 3")
    assert whole["organisations"].endswith("1 organisation. ВШЭ 2")
    chosen = parts("--query", "река", "--years", "2019")
    assert chosen["filters"].endswith("1 of 5 articles.")
    assert chosen["keywords"].endswith("нейронная сеть 1")
    assert "latest" not in parts("--author", "Никто")
