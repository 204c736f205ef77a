"""Rows in the last released format, and what the upgrade makes of them."""

import pytest
from sqlalchemy import JSON, column, insert, select, table

from moluch_crawler.errors import Cause
from moluch_crawler.spiders.strategies.state import JournalProgress
from moluch_crawler.store import migrations
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import journals, listings, pages

RELEASED = migrations.REVISIONS[: migrations.REVISIONS.index("r0008_tallies") + 1]
PAGE = {
    **{"crawl_id": 1, "url": "http://127.0.0.1/", "site": "127.0.0.1", "kind": "article", "issue": None},
    **{"via": "link", "listed": False, "state": "failed", "reason": None},
    **{"rank": 0, "depth": 1, "strikes": 0, "found_at": 1},
}


@pytest.fixture
def upgraded(database_address, monkeypatch):
    """Return a function that stores rows in the released format, upgrades, and reads them with a query."""

    def upgrade(name, rows, query):
        types = {key: JSON if isinstance(value, list | dict) else None for key, value in rows[0].items()}
        with monkeypatch.context() as patch:
            patch.setattr(migrations, "REVISIONS", RELEASED)
            with Database(database_address, create=True) as database:
                database.change_each(insert(table(name, *map(column, types, types.values()))), rows)
        with Database(database_address) as database:
            return [tuple(row) for row in database.rows(query)]

    return upgrade


def test_a_pages_journal_and_alias_get_their_own_columns(upgraded):
    rows = [
        PAGE | {"key": "a", "kind": "page", "issue": 7, "state": "done"},
        PAGE | {"key": "b", "kind": "issue", "issue": 7, "state": "done"},
        # The key of its page happens to look like a reason.
        PAGE | {"key": "c", "state": "alias", "reason": "rejected.example/1"},
    ]
    query = select(*pages.c["issue", "journal_id", "alias_of", "reason", "cause"]).order_by(pages.c.key)
    assert upgraded("pages", rows, query) == [
        (None, 7, None, None, None),
        (7, None, None, None, None),
        (None, None, "rejected.example/1", None, None),
    ]


def test_a_reason_gets_its_cause_and_keeps_its_words(upgraded):
    causes = {
        "HTTP 403": Cause.FORBIDDEN,
        "HTTP 403: a bot check": Cause.BOT_CHECK,
        "HTTP 429": Cause.RATE_LIMITED,
        "HTTP 500": None,
        "it lists no article": Cause.EMPTY_LISTING,
        "no article": Cause.NO_CONTENT,
        "no article, though the page gave one before": Cause.LOST_ARTICLE,
        "it holds 3 articles": Cause.SEVERAL_ARTICLES,
        "it holds more than it shows: a pager of buttons": Cause.SHOWS_A_PART,
        "it holds more than it shows: a spinner and no article": Cause.SHOWS_NOTHING,
        "robots.txt disallows it": Cause.ROBOTS,
    }
    rows = [PAGE | {"key": reason, "reason": reason} for reason in causes]
    assert dict(upgraded("pages", rows, select(pages.c.reason, pages.c.cause))) == causes


def test_a_listings_hints_get_their_kinds(upgraded):
    counts = {"shown": 1, "leads": 0, "most_leads": 0}
    rows = [
        counts | {"page_id": 1, "signs": ['a "show more" button', "something else"]},
        counts | {"page_id": 2, "signs": []},
    ]
    assert upgraded("listings", rows, select(listings.c.hints).order_by(listings.c.page_id)) == [
        ([["button", 'a "show more" button'], ["other", "something else"]],),
        ([],),
    ]


def test_a_journals_progress_is_read_by_todays_spider(upgraded):
    closed = {"oai": "HTTP 500", "sitemap": "no sitemap names a page of it"}
    old = {
        "round": {"began_at": 5, "doors": ["links"], "door": "sitemap", "taken": ["oai"], "closed": closed},
        "walk": None,
        "accepted": {"doors": 3},
    }
    row = {"key": "j", "address": "http://127.0.0.1/", "is_finished": False, "shortfalls": [], "notes": []}
    [(stored,)] = upgraded("journals", [row | {"progress": old}], select(journals.c.progress))
    progress = JournalProgress.from_json(stored)
    current = progress.current
    assert (current.began_at, current.strategy) == (5, "sitemap")
    assert (current.untried, current.used) == (["links"], ["oai"])
    assert (current.failures, current.unavailable) == ({"oai": "HTTP 500"}, ["sitemap"])
    assert progress.accepted == {"strategies": 3}
