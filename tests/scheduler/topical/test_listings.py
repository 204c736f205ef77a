import pytest

from tests.scheduler.topical.crawling import Crawl, page

pytestmark = pytest.mark.parametrize("order", ["tfidf", "hits"])


def harvest(order, topic, issues, titles):
    """The keys in the order of fetching, on a journal whose issues all have the same titles."""
    crawl = Crawl(order, topic, is_listing=lambda key: "/" not in key)
    crawl.fetch(
        "index", page("Архив", **{str(issue): f"№ {issue}" for issue in range(issues)}), is_start=True
    )
    fetched = []
    while crawl.scores and len(fetched) < 40:
        fetched.append(key := crawl.best())
        links = {} if "/" in key else {f"{key}/{name}": title for name, title in titles.items()}
        crawl.fetch(key, page(titles.get(key.partition("/")[2], "Выпуск"), **links))
    return fetched


TITLES = {
    "tax": "Налог на землю",
    "part": "Обучение плаванию",
    "match": "Методы машинного обучения в геологии",
}


def test_matching_titles_then_unread_issues_then_partial_matches_then_the_rest(order):
    fetched = harvest(order, "машинное обучение", 2, TITLES)
    assert fetched[:4] == ["0", "0/match", "1", "1/match"]
    assert [key.partition("/")[2] for key in fetched[4:]] == ["part", "part", "tax", "tax"]


def test_a_topic_of_one_word_matches_by_that_word(order):
    assert harvest(order, "налоги", 2, TITLES)[:4] == ["0", "0/tax", "1", "1/tax"]


def test_issues_do_not_use_up_the_budget_when_no_title_matches_in_full(order):
    articles = [key for key in harvest(order, "обучение шахматам", 100, TITLES) if "/" in key]
    assert len(articles) >= 15
    assert not any(key.endswith("tax") for key in articles)


def test_with_no_topic_articles_are_fetched_before_all_issues_are_read(order):
    assert sum("/" in key for key in harvest(order, None, 100, TITLES)) >= 20
