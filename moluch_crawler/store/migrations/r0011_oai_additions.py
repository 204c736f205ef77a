"""Adds what OAI-PMH endpoints say of their records beyond Dublin Core."""

from alembic.operations import Operations
from sqlalchemy import JSON, Column, Text

_Key = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade(op: Operations) -> None:
    op.create_table(
        "oai_additions", Column("key", _Key, primary_key=True), Column("value", JSON, nullable=False)
    )
