import pandas as pd
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.image import imread

from moluch_crawler.store.database import Database
from moluch_crawler.store.visits import Growth, read_growth
from moluch_crawler.tools.report import BLUE, GREEN, plot_growth
from moluch_crawler.utils.files import DataFolder
from tests.tools.report.samples import add_crawl


def test_the_series_counts_each_page_that_takes_part_once(database):
    crawl_id = add_crawl(
        database,
        {"kind": "index", "found_at": 1, "first_ended_at": 10, "ended_at": 99},
        {"kind": "issue", "found_at": 10, "first_ended_at": 20},
        {"kind": "issue", "found_at": 10, "state": "held"},
        {"found_at": 20, "first_ended_at": 30, "state": "alias"},
        {"found_at": 20, "state": "alias"},
        {"found_at": 20, "state": "queued"},
        {"kind": "page", "found_at": 30, "first_ended_at": 40, "article_key": "doi:10.1/a"},
    )
    add_crawl(database, {"first_ended_at": 15}, spider="web")
    growth = read_growth(database, crawl_id)
    assert growth == Growth([0, 1, 2, 3, 4], found=[1, 2, 4, 5, 5], articles=[0, 0, 2, 3, 3])
    assert growth.queued == [1, 1, 2, 2, 1]
    assert read_growth(database, crawl_id, points=2) == Growth([0, 2, 4], [1, 4, 5], [0, 2, 3])
    assert read_growth(database, crawl_id, points=1).iterations == [0, 4]


def test_a_crawl_that_has_ended_no_page_has_no_series(database):
    assert read_growth(database, add_crawl(database, {"state": "queued"})) == Growth([], [], [])


def test_a_resumed_crawl_gives_one_breadth_first_curve(work, server):
    work.crawl(server, CLOSESPIDER_PAGECOUNT=7, CONCURRENT_REQUESTS=1).exits(0)
    assert len(work.records()) < 12
    work.crawl(server, CONCURRENT_REQUESTS=1).exits(0)
    with Database(DataFolder.at(work.data).database) as database:
        growth = read_growth(database, 1)
    # The index, three issues of four articles, then three numbers past the last issue, and the other layout's index.
    assert growth.found == [1, 4, 8, 12, *[16] * 13, 19, 19, 19, 20]
    assert growth.articles == [0, 0, 4, 8, *[12] * 17]
    assert growth.queued == [1, 3, 6, 9, *range(12, -1, -1), 2, 1, 0, 0]
    assert work.run("report").exits(0).out == f"{work.data / 'report.html'}\n"
    assert "20 iterations" in (work.data / "report.html").read_text(encoding="utf-8")
    table = pd.read_csv(work.data / "figure5.csv").to_dict("list")
    assert {name.split()[0] for name in table.pop("crawl")} == {"moluch"}
    assert table == {
        "iteration": list(range(21)),
        "links_found": growth.found,
        "article_links": growth.articles,
        "links_queued": growth.queued,
    }
    colours = {to_hex(pixel) for pixel in imread(work.data / "figure5.png")[:700, 800]}
    assert {GREEN, BLUE} <= colours


def test_the_lines_have_the_papers_colours():
    axes = Figure().add_subplot()
    plot_growth(axes, Growth([0, 1], [1, 5], [0, 3]))
    drawn = {
        max(zip(to_rgb(line.get_color()), "rgb", strict=True))[1]: list(line.get_ydata())
        for line in axes.lines
    }
    assert drawn == {"g": [1, 5], "r": [0, 3], "b": [1, 4]}
