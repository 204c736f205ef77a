import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moluch_crawler.utils.moluch_urls import archive_link


@pytest.mark.parametrize(
    "url",
    [
        "http://moluch.ru/archive/237/54944",
        "https://WWW.moluch.ru:443/archive/237/54944/?utm_source=vk#top",
        "https://moluch.ru./archive/237/54944/",
        "https://articles.moluch.ru/archive/238/54944/",
    ],
)
def test_spellings_of_one_article_have_one_key(url):
    assert archive_link(url).key == archive_link("https://moluch.ru/archive/237/54944/").key


@pytest.mark.parametrize(
    "path",
    [
        "/archive/237/pdf/",
        "/archive/237/pdf/1214/",
        "/conf/law/archive/37/54/",
        "/th/2/archive/27/615/",
        "/authors/99159/",
        "/archive/٣/",
        "/archives/",
    ],
)
def test_what_is_not_of_the_archive(path):
    assert archive_link(f"https://moluch.ru{path}") is None


def test_another_journal_of_the_publisher_is_another_site():
    assert (
        archive_link("https://yun.moluch.ru/archive/1/2/").site
        != archive_link("https://moluch.ru/archive/1/2/").site
    )


@pytest.mark.parametrize("paging", ["?page=2", "page/2/", "?PAGEN_1=2", "?offset=20", "?year=2018"])
def test_a_later_page_is_another_page_and_a_sorting_is_not(paging):
    first = archive_link("https://moluch.ru/archive/5/")
    assert archive_link(f"{first.url}{paging}").key != first.key
    assert archive_link(f"{first.url}?sort=title") == first


@settings(derandomize=True, max_examples=300)
@given(
    st.lists(
        st.sampled_from(
            ["http://", "h", "[", ":", "9", "/", "/archive", "/1", "?", "page=2", "&", "#", "%", " "]
        )
    ).map("".join)
)
def test_any_text_is_located_once_and_for_all_or_not_at_all(url):
    address = archive_link(url)
    assert address is None or archive_link(address.url) == address
