"""Endless sites end, and large ones are left alone."""

import hashlib
import re
from itertools import count
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from moluch_crawler.spiders import traps
from moluch_crawler.spiders.traps import Risk
from tests.spiders.web.crawling import asked, crawl, page, paper
from tests.testsite import Response, serve

LIMIT = 20


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    monkeypatch.setattr(traps, "MAX_USELESS_IN_A_ROW", dict.fromkeys(Risk, LIMIT) | {Risk.VALUES: 3 * LIMIT})
    monkeypatch.setattr(traps, "MAX_CALENDAR_PAGES", 2 * LIMIT)


def numbers(path):
    return [int(number) for number in re.findall(r"\d+", path)]


def months(form):
    def links(path):
        year, month = numbers(path) or (2024, 1)
        around = (divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1))
        return [form.format(year, month + 1) for year, month in around]

    return links


def busy_calendar(path):
    day = sum(numbers(path))
    return [] if "item" in path else [f"/calendar/{day + 1}", f"/item/{day}"]


def facets(path):
    chosen = dict(parse_qsl(urlsplit(path).query))
    return [f"/shop?{urlencode(chosen | {name: value})}" for name in "abcdef" for value in "xy"]


def new_tokens():
    tokens = (hashlib.md5(b"%d" % number).hexdigest() for number in count())
    return lambda path: [f"/home?visit={next(tokens)}"]


def site_of_links(links_at):
    return lambda request: Response(body=page(*links_at(request.path)))


@pytest.mark.parametrize(
    ("links_at", "reason"),
    [
        (months("/events/{}/{:02}/"), "calendar"),
        (months("/show?year={}&month={}"), "calendar"),
        (busy_calendar, "calendar"),
        (lambda path: [f"/list?page={sum(numbers(path)) + 1}"], "pager"),
        (facets, "combinations"),
        (lambda path: [f"/map?x={sum(numbers(path)) + 1}&zoom=1"], "ever new values"),
        (new_tokens(), "ever new parameters"),
        (lambda path: ["a/b/"], "one segment over 3 times"),
        (lambda path: [f"{path}{len(path)}/"], "over 20 segments"),
        (lambda path: [f"/?{urlsplit(path).query}&p{len(path)}=1"], "over 12 parameters"),
        (lambda path: [f"/{path.strip('/')}{'x' * 300}"], "over 2,000 characters"),
    ],
)
def test_a_trap_ends_and_is_shown(tmp_path, links_at, reason):
    with serve(site_of_links(links_at)) as server:
        crawled = crawl(tmp_path, f"{server.url}/", CLOSESPIDER_PAGECOUNT=10 * LIMIT)
    assert crawled.fetched == len(asked(server)) < 5 * LIMIT
    assert crawled.problems == []
    assert any("left alone" in note and reason in note for note in crawled.notes)


def test_the_count_outlasts_a_stop(tmp_path):
    with serve(site_of_links(months("/events/{}/{:02}/"))) as server:
        for _ in range(3):
            crawled = crawl(tmp_path, f"{server.url}/", CLOSESPIDER_PAGECOUNT=10, CONCURRENT_REQUESTS=1)
    assert len(asked(server)) == 1 + LIMIT
    assert crawled.notes[0].startswith("2 links left alone")


def test_a_journal_at_dated_addresses_is_read_whole_and_read_again(tmp_path):
    issues = [(year, number) for year in range(2000, 2010) for number in range(1, 5)]

    def site(request):
        if not numbers(request.path):
            return Response(body=page(*(f"/j?year={year}&no={number}" for year, number in issues)))
        word = "".join(chr(ord("a") + int(digit)) for digit in re.findall(r"\d", request.path)[:5])
        title = f"On {word} and anti{word}"
        return Response(
            body=paper(title) if "art" in request.path else page((f"{request.path}&art=1", title))
        )

    with serve(site) as server:
        assert len(crawl(tmp_path, f"{server.url}/", CONCURRENT_REQUESTS=1).records) == len(issues)
        assert crawl(tmp_path, f"{server.url}/", refresh="all").fetched == 1 + 2 * len(issues)


def test_issues_with_nothing_but_titles_do_not_hide_a_later_one(tmp_path):
    issues = [f"/archive/{year}/01/" for year in range(1970, 2000)]

    def site(request):
        word = "".join(chr(ord("a") + int(digit)) for digit in re.findall(r"\d", request.path))
        pages = {"/": page(*issues), issues[-1]: page("/paper"), "/paper": paper("A late study")}
        return Response(body=pages.get(request.path) or page("/scan.pdf", text=f"On {word} and anti{word}"))

    with serve(site) as server:
        assert len(crawl(tmp_path, f"{server.url}/").records) == 1


@pytest.mark.parametrize(("form", "length"), [("/p/{}", 1000), ("/?id={}", 60), ("/?kind=a&id={}", 60)])
def test_a_long_depth_first_path_is_no_trap(tmp_path, form, length):
    def links_at(path):
        return [form.format(number + 1) for number in numbers(path) if number < 1900 + length]

    with serve(site_of_links(links_at)) as server:
        crawled = crawl(tmp_path, server.url + form.format(1900), order="dfs")
    assert (crawled.pages[-1]["depth"], crawled.notes) == (length, [])
