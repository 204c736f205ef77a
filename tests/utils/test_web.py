from urllib.parse import urljoin

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moluch_crawler.spiders.traps import Risk, exceeded_limit, families_of
from moluch_crawler.utils.urls import is_private, page_link, resolve_link, resolved

SITE = "https://example.test"


def key(path):
    return page_link(SITE + path).key


@pytest.mark.parametrize(
    "spelling",
    [
        "http://example.test/a/b?x=1&y=%D1%8F",
        "HTTPS://WWW.Example.Test.:443/a/b?x=1&y=%d1%8f#part",
        "http://example.test:80/a/./c/../%62?y=я&x=1&",
        "https://example.test/a/b;jsessionid=A1B2?utm_source=z&x=1&PHPSESSID=7&y=я&fbclid=q",
        "https://example.test/a/b?sid=0a1b2c3d4e5f60718293a4b5c6d7e8f9&x=1&y=я",
    ],
)
def test_spellings_of_one_page_have_one_key(spelling):
    assert page_link(spelling).key == "example.test/a/b?x=1&y=%D1%8F"


def test_pages_that_may_differ_have_different_keys():
    paths = ["/a", "/a/", "/A", "/a/b", "/a%2Fb", "/a//b", "/a?p[]=1&p[]=2", "/a?p[]=2&p[]=1", "/a?q=1%262"]
    paths += [
        "/a?q=1&2",
        "/a?q=b+c",
        "/a?q=b%2Bc",
        "/a?sid=12",
        "/a?sid=13",
        "/a?session=spring2019",
        ":8080/a",
    ]
    paths += [f"/{'x' * 3000}1", f"/{'x' * 3000}2"]
    keys = {*map(key, paths), page_link("https://articles.example.test/a").key}
    assert len(keys) == len(paths) + 1
    assert max(map(len, keys)) <= 2000


def test_a_link_is_requested_as_it_is_given():
    address = page_link("http://www.example.test/a?z=1&utm_medium=x&a=%7e&flag#top")
    assert address.url == "http://www.example.test/a?z=1&a=%7e&flag"


@pytest.mark.parametrize(
    "href",
    [
        "a.pdf",
        "/b.ZIP?v=1",
        "mailto:a@b.test",
        "javascript:go()",
        "file:///notes",
        "//[",
        "//u:p@x.test/",
        "//x:y/",
    ],
)
def test_what_is_no_page_has_no_address(href):
    assert resolve_link(f"{SITE}/", href) is None


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from([*"/?&=#;:.%[]\\ \t\0@+aя1", "..", "//", "%2f", "utm_x", "http://"])).map(
        "".join
    )
)
def test_any_href_gives_nothing_or_a_stable_address(href):
    if address := resolve_link(f"{SITE}/x/y", href):
        assert page_link(address.url).key == address.key


@pytest.mark.parametrize(
    "host",
    [
        "127.0.0.1",
        "127.1",
        "2130706433",
        "0x7f.1",
        "0177.0.0.1",
        "0",
        "10.1.2.3",
        "172.16.0.9",
        "192.168.0.1",
        "169.254.0.7",
        "100.64.0.1",
        "224.0.0.1",
        "::",
        "::1",
        "::ffff:127.0.0.1",
        "::ffff:a00:1",
        "::10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
        "fe80::1%eth0",
        "fd00::1",
        "fec0::1",
        "localhost",
        "LOCALHOST.",
        "app.localhost",
    ],
)
def test_private_hosts(host):
    assert is_private(host)


@pytest.mark.parametrize(
    "host", ["example.test", "11.0.0.1", "::ffff:11.0.0.1", "2a00::1", "10.example.test"]
)
def test_public_hosts(host):
    assert not is_private(host)


@pytest.mark.parametrize(
    "path",
    [
        "/a/b" * 4,
        "/1" * 21,
        "/a?" + "x=1&" * 4,
        "/a?" + "&".join(f"p{n}=1" for n in range(13)),
        "/" + "a" * 2000,
    ],
)
def test_addresses_past_a_limit(path):
    assert exceeded_limit(key(path), SITE + path)


@pytest.mark.parametrize(
    "path",
    [
        "/p/123",
        "/p/2019",
        "/?id=123",
        "/1/1/1/1",
        "/page/7",
        "/abs/2011.1",
        "/2019/03/04/a-title",
        "/e/march",
    ],
)
def test_ordinary_addresses_are_not_suspect(path):
    assert not exceeded_limit(key(path), SITE + path)
    assert not families_of(key(path))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/calendar/1", "/calendar/-7"),
        ("/2024/03/", "/2031/12/"),
        ("/x/2024-03-09.html", "/x/1999-12-31.html"),
        ("/events/2024", "/events/2025"),
        ("/x/2024/march", "/x/2025/april"),
        ("/x?month=1", "/x?month=9000"),
        ("/x?y=2024&m=1", "/x?m=2&y=2025"),
        ("/x?d=09.03.2024", "/x?d=10.03.2024"),
        ("/?m=202403", "/?m=202404"),
        ("/?view=calendar&n=1", "/?view=calendar&n=2"),
    ],
)
def test_days_of_one_calendar_are_one_family(one, other):
    assert families_of(key(one))[0].risk is Risk.CALENDAR
    assert families_of(key(one))[0] == families_of(key(other))[0]


@pytest.mark.parametrize("form", ["/p/{}", "/?id={}"])
def test_none_of_ten_thousand_numbered_pages_is_suspect(form):
    keys = [key(form.format(number)) for number in range(10_000)]
    assert not any(families_of(each) or exceeded_limit(each, each) for each in keys)


def test_only_moluch_ru_has_the_alias_articles():
    hosts = ("articles.example.test", "www.articles.example.test", "articles.moluch.ru")
    sites = [page_link(f"https://{host}/").site for host in hosts]
    assert sites == ["articles.example.test", "articles.example.test", "moluch.ru"]


@given(
    st.sampled_from(
        ["http://a.test", "https://a.test:8/x/y?z#f", "HTTP://A.test/", "http://u:p@[::1]/", "file:///a"]
    ),
    st.text("/.a1я-_;?#: ", max_size=8),
)
def test_a_link_is_resolved_as_the_standard_library_does(base, href):
    assert resolved(base, f"/{href}") == urljoin(base, f"/{href}")
