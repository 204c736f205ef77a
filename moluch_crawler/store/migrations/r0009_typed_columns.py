"""Adds typed columns for pages, listings and the versions of articles, and empties the search indexes.

A page's journal, its alias and the cause of its status were kept in `issue` and `reason`, or were recognised by the
words of a message. The indexes are filled again with tokens that tell abbreviations from words.
"""

from typing import Any

from alembic.operations import Operations
from sqlalchemy import JSON, BigInteger, Column, Integer, Text, column, select, table, text, update

EMPTIES_SEARCH_INDEX = True
EMPTIES_TEXT_INDEX = True

_Key = Text().with_variant(Text(collation="C"), "postgresql")
_SHOWS_MORE = "it holds more than it shows: %"
_EMPTY, _SPINNER = "an empty place for a script to fill", "a spinner and no article"
# The first pattern that matches a page's reason decides.
_CAUSES = [
    ("a trap: %", "trap"),
    ("a public page leads to it, and its address is private", "private"),
    ("it lists no article", "empty_listing"),
    ("the site says that it is withdrawn%", "withdrawn"),
    ("no article, though the page gave one before%", "lost_article"),
    (_SHOWS_MORE + _EMPTY, "shows_nothing"),
    (_SHOWS_MORE + _SPINNER, "shows_nothing"),
    (_SHOWS_MORE, "shows_a_part"),
    ("it holds % articles", "several_articles"),
    ("%a bot check%", "bot_check"),
    ("HTTP 403%", "forbidden"),
    ("HTTP 429%", "rate_limited"),
    ("HTTP 503%", "unavailable"),
    ("a maintenance page", "unavailable"),
    ("HTTP 3%", "bad_link"),
    ("HTTP 400%", "bad_link"),
    ("rejected%", "rejected"),
    ("robots.txt disallows%", "robots"),
    ("no article%", "no_content"),
]
_HINT_KINDS = {
    'a "show more" button': "button",
    "a list that grows as it is scrolled": "endless",
    _SPINNER: "spinner",
    "its script's data says that there is more": "flag",
    "a pager of buttons": "pager",
    "tabs that only a script opens": "tabs",
}
_NEW_KEYS = {
    "round": "current",
    "walk": "cursor",
    "doors": "untried",
    "door": "strategy",
    "taken": "used",
    "closed": "failures",
}
_UNAVAILABLE = ("no endpoint was found", "no sitemap names a page of it")


def upgrade(op: Operations) -> None:
    _empty_search_indexes(op)
    _add_versions(op)
    _ask_for_vacuum(op)
    _upgrade_pages(op)
    _upgrade_listings(op)
    _upgrade_journals(op)


def _empty_search_indexes(op: Operations) -> None:
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DELETE FROM article_search")
        op.execute("DELETE FROM article_search_parts")
        op.execute("INSERT INTO article_search_text (article_search_text) VALUES ('delete-all')")
    else:
        op.execute("TRUNCATE article_search, article_search_parts")


def _add_versions(op: Operations) -> None:
    """Add what `reparse` needs to leave newer pages and the work of a user's pipelines alone."""
    op.add_column("articles", Column("sequence", BigInteger))
    op.add_column("articles", Column("edited_fields", JSON))
    op.create_table("dropped_articles", Column("key", _Key, primary_key=True))


def _ask_for_vacuum(op: Operations) -> None:
    """Ask for a VACUUM, as earlier releases left the credentials of requests in SQLite's free pages."""
    if op.get_bind().dialect.name == "sqlite":
        op.execute(
            "INSERT OR IGNORE INTO facts (name, value) SELECT 'needs_vacuum', 'true' "
            "WHERE EXISTS (SELECT 1 FROM pages WHERE request IS NOT NULL)"
        )


def _upgrade_pages(op: Operations) -> None:
    op.add_column("pages", Column("journal_id", Integer))
    op.add_column("pages", Column("alias_of", _Key))
    op.add_column("pages", Column("cause", Text))
    op.drop_index("pages_of_journal", "pages")
    op.execute("UPDATE pages SET journal_id = issue, issue = NULL WHERE kind = 'page' AND issue IS NOT NULL")
    in_a_journal = text("journal_id IS NOT NULL")
    op.create_index(
        "pages_of_journal", "pages", ["journal_id"], sqlite_where=in_a_journal, postgresql_where=in_a_journal
    )
    op.execute("UPDATE pages SET alias_of = reason, reason = NULL WHERE state = 'alias'")
    classify = text("UPDATE pages SET cause = :cause WHERE cause IS NULL AND reason LIKE :pattern")
    op.get_bind().execute(classify, [{"pattern": pattern, "cause": cause} for pattern, cause in _CAUSES])


def _upgrade_listings(op: Operations) -> None:
    """Add a column for the entries, and give each hint of hidden articles its kind."""
    op.add_column("listings", Column("entries", JSON))
    op.execute("ALTER TABLE listings RENAME COLUMN signs TO hints")
    connection, listings = op.get_bind(), table("listings", column("page_id"), column("hints", JSON))
    for page_id, texts in connection.execute(select(listings)).all():
        if texts:
            hints = [[_HINT_KINDS.get(each, "other"), each] for each in texts]
            connection.execute(update(listings).where(listings.c.page_id == page_id).values(hints=hints))


def _upgrade_journals(op: Operations) -> None:
    connection, journals = op.get_bind(), table("journals", column("id"), column("progress", JSON))
    for journal_id, progress in connection.execute(select(journals)).all():
        connection.execute(
            update(journals).where(journals.c.id == journal_id).values(progress=_progress(progress))
        )


def _progress(old: dict[str, Any]) -> dict[str, Any]:
    """Rename the keys of a journal's progress, and separate the strategies that broke from those that are absent."""
    progress = {_NEW_KEYS.get(key, key): value for key, value in old.items()}
    if "current" in progress:
        current = progress["current"] = {
            _NEW_KEYS.get(key, key): value for key, value in old["round"].items()
        }
        failures = current.get("failures", {})
        current["unavailable"] = [name for name, why in failures.items() if why in _UNAVAILABLE]
        current["failures"] = {name: why for name, why in failures.items() if why not in _UNAVAILABLE}
    if "doors" in progress.get("accepted", {}):
        progress["accepted"]["strategies"] = progress["accepted"].pop("doors")
    return progress
