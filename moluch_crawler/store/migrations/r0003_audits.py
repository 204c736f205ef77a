"""The audit's result, and what listings say of themselves."""

from alembic.operations import Operations
from sqlalchemy import JSON, BigInteger, Boolean, Column, Integer


def upgrade(op: Operations) -> None:
    op.add_column("crawls", Column("audit", JSON))
    op.add_column("crawls", Column("accepted", JSON))
    op.add_column("issues", Column("is_own_word", Boolean))
    op.create_table(
        "listings",
        Column("page_id", BigInteger, primary_key=True, autoincrement=False),
        Column("shown", Integer, nullable=False),
        Column("leads", Integer, nullable=False),
        Column("most_leads", Integer, nullable=False),
        Column("stated", Integer),
        Column("signs", JSON, nullable=False),
    )
