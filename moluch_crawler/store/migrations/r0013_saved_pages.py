"""Adds the copies of the pages from which a journal's layout is learnt."""

from alembic.operations import Operations
from sqlalchemy import JSON, BigInteger, Column, Integer, LargeBinary, Text

_Id = BigInteger().with_variant(Integer, "sqlite")
_Key = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade(op: Operations) -> None:
    op.create_table(
        "saved_pages",
        Column("id", _Id, primary_key=True),
        Column("key", _Key, nullable=False, unique=True),
        Column("journal_id", Integer, nullable=False),
        Column("stage", Text, nullable=False),
        Column("url", Text, nullable=False),
        Column("content_type", Text, nullable=False),
        Column("fetched_at", Text),
        Column("article_keys", JSON),
        Column("role", JSON),
        Column("found", JSON, nullable=False),
        Column("body", LargeBinary, nullable=False),
    )
    op.create_index("saved_pages_of_journal", "saved_pages", ["journal_id", "id"])
