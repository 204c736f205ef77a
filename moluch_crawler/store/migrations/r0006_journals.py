"""The journals of `scrapy crawl journal`, what their repositories list, and which articles are theirs."""

from alembic.operations import Operations
from sqlalchemy import JSON, Boolean, Column, Integer, Text, text

_Key = Text().with_variant(Text(collation="C"), "postgresql")
_IN_A_JOURNAL = text("kind = 'page' AND issue IS NOT NULL")


def upgrade(op: Operations) -> None:
    op.create_table(
        "journals",
        Column("id", Integer, primary_key=True),
        Column("key", _Key, nullable=False, unique=True),
        Column("address", Text, nullable=False),
        Column("set_spec", Text),
        Column("is_finished", Boolean, nullable=False),
        Column("door", Text),
        Column("expected", Integer),
        Column("shortfalls", JSON, nullable=False),
        Column("notes", JSON, nullable=False),
        Column("progress", JSON, nullable=False),
    )
    op.create_table(
        "journal_articles",
        Column("journal_id", Integer, primary_key=True),
        Column("article_key", _Key, primary_key=True),
    )
    op.create_table(
        "journal_entries",
        Column("journal_id", Integer, primary_key=True),
        Column("identifier", _Key, primary_key=True),
        Column("state", Text, nullable=False),
        Column("reading", Integer, nullable=False),
        Column("datestamp", _Key),
        Column("url", Text),
        Column("page_key", _Key),
        Column("reason", Text),
    )
    op.create_index("entries_by_page", "journal_entries", ["page_key"])
    op.create_index("entries_by_state", "journal_entries", ["journal_id", "state", "datestamp"])
    op.create_index(
        "pages_of_journal", "pages", ["issue"], sqlite_where=_IN_A_JOURNAL, postgresql_where=_IN_A_JOURNAL
    )
