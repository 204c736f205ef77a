"""Adds what each listing of a declared journal says of its articles."""

from alembic.operations import Operations
from sqlalchemy import JSON, BigInteger, Column, Text

_Key = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade(op: Operations) -> None:
    op.create_table(
        "listed_articles",
        Column("key", _Key, primary_key=True),
        Column("listing_id", BigInteger, primary_key=True),
        Column("title", Text, nullable=False),
        Column("lines", JSON),
        Column("section", Text),
    )
    op.create_index("listed_by_listing", "listed_articles", ["listing_id"])
    op.add_column("pages", Column("gaps", JSON))
