"""Collections made without a crawl."""

from sqlalchemy import insert

from moluch_crawler.store.articles import Articles, complete
from moluch_crawler.store.crawls import find_or_add_crawl
from moluch_crawler.store.tables import pages
from tests.support.collections import save

SITE = "http://127.0.0.1"


def add_articles(database, *changes):
    articles = Articles(database)
    with database.transaction():
        for number, fields in enumerate(changes, articles.count() + 1):
            record = {"url": f"{SITE}/archive/1/{number}/", "title": "Роща", "authors": ["Ким А."]}
            save(articles, complete(record | {"source": "moluch"} | fields))


def add_crawl(database, *rows, spider="moluch", start=f"{SITE}/archive/"):
    crawl_id = find_or_add_crawl(database, spider, [start], [start], {"name": spider, "sites": []}).id
    for number, values in enumerate(rows):
        row = {"crawl_id": crawl_id, "key": f"page {number}", "url": f"{SITE}/{number}", "site": "127.0.0.1"}
        row |= {"kind": "article", "via": "link", "listed": False, "state": "done", "rank": 0, "depth": 0}
        database.change(insert(pages).values(row | {"strikes": 0, "found_at": 1} | values))
    return crawl_id
