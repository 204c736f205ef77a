"""Adds what `reparse` needs to leave newer pages and the work of a user's pipelines alone."""

from alembic.operations import Operations
from sqlalchemy import JSON, BigInteger, Column, Text


def upgrade(op: Operations) -> None:
    op.add_column("articles", Column("sequence", BigInteger))
    op.add_column("articles", Column("edited_fields", JSON))
    key = Text().with_variant(Text(collation="C"), "postgresql")
    op.create_table("dropped_articles", Column("key", key, primary_key=True))
