"""Adds the user's lists, with a decision and a note for each article in them."""

from alembic.operations import Operations
from sqlalchemy import BigInteger, Column, Integer, Text

_Key = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade(op: Operations) -> None:
    op.create_table(
        "lists",
        Column("id", Integer, primary_key=True),
        Column("key", _Key, nullable=False, unique=True),
        Column("name", Text, nullable=False),
        Column("used_at", BigInteger, nullable=False),
    )
    op.create_table(
        "decisions",
        Column("article_key", _Key, primary_key=True),
        Column("list_id", Integer, primary_key=True),
        Column("verdict", Text),
        Column("decided_at", BigInteger, nullable=False),
        Column("note", Text, nullable=False),
    )
