"""What the spider makes of an index or an issue's page."""

import pytest
from scrapy import Request
from scrapy.http import HtmlResponse

from moluch_crawler.extensions.responses import page_objects
from moluch_crawler.spiders.moluch import MoluchSpider


def read(html, url="https://moluch.ru/archive/"):
    response = HtmlResponse(url, body=html.encode(), request=Request(url))
    requests = list(MoluchSpider().parse(response))
    return [request.url for request in requests], page_objects[response]


def issue(number, text="№1"):
    return f'<a href="/archive/{number}/">{text}</a>'


BOTH = {1: 2017, 2: 2018}


@pytest.mark.parametrize(
    ("html", "years"),
    [
        (f'<div data-block="2018">{issue(2)}</div><div data-block="2017">{issue(1)}</div>', BOTH),
        (f"<h2>2018 год</h2>{issue(2)}<h2>Выпуски за <!-- -->2017</h2>{issue(1)}", BOTH),
        (f"<div><div>2018</div><p>{issue(2)}</p></div><div><div>2017</div><p>{issue(1)}</p></div>", BOTH),
        (issue(2, "№1 (2) январь 2018 г.") + issue(1, "№52 (1) декабрь 2017 г."), BOTH),
        (f"<li>{issue(2)} <span>январь 2018</span></li><li>{issue(1)} <span>декабрь 2017</span></li>", BOTH),
        (f"<li>{issue(2)} <span>2018</span></li><li>{issue(1)} <span>2017</span></li>", BOTH),
        (f"<button>2018</button><button>2017</button><h2>2018</h2>{issue(2)}<h2>2017</h2>{issue(1)}", BOTH),
        (f"<button>2018</button><button>2017</button><div>{issue(3)}{issue(2)}{issue(1)}</div>", {}),
        (f"<p>Статьи принимаются до 1 мая 2026</p><div>{issue(2)}{issue(1)}</div><p>© 2008–2026</p>", {}),
        (f"<h2>2017</h2>{issue(2)}<h2>2018</h2>{issue(1)}", {}),
        (issue(2018, "№5 (2018)") + issue(2017, "№4 (2017)"), {}),
    ],
)
def test_an_issue_gets_a_year_only_where_the_index_leaves_no_doubt(html, years):
    assert read(html)[1].issue_years == years


def test_links_keep_their_order_and_their_slash_and_stay_on_our_host():
    hrefs = [
        "/archive/5/2",
        "http://www.moluch.ru/archive/4/",
        "//articles.moluch.ru/archive/5/1/",
        " 3/ ",
        "/archive/5/2/#again",
        "https://yun.moluch.ru/archive/5/9/",
        "/archive/5/pdf/",
        "#",
        "javascript:void(0)",
    ]
    urls, _ = read("".join(f'<A HREF="{href}">x</A>' for href in hrefs), "https://moluch.ru/archive/5/")
    assert urls == [f"https://moluch.ru/archive/{path}" for path in ("5/2", "4/", "5/1/", "5/3/")]


def test_relative_links_follow_the_base():
    assert read('<head><base href="/"></head><a href="archive/7/">x</a>')[0] == [
        "https://moluch.ru/archive/7/"
    ]


def test_an_issues_articles_are_found_in_its_scripts_data_too():
    payload = (
        r'{\"href\":\"/archive/5/2\"},"\/archive\/5\/3\/","/archive/6/4","/conf/archive/5/5","/archive/5/1"'
    )
    html = f'<a href="/archive/5/1/">x</a><script>self.__next_f.push([1,"{payload}"])</script>'
    urls, _ = read(html, "https://moluch.ru/archive/5/")
    assert urls == [f"https://moluch.ru/archive/5/{article}" for article in ("1/", "2", "3/")]
