"""Counts that `status` need not make again. In SQLite any change, from any program, takes them away."""

from itertools import product

from alembic.operations import Operations
from sqlalchemy import JSON, Column, Text


def upgrade(op: Operations) -> None:
    op.create_table("tallies", Column("name", Text, primary_key=True), Column("value", JSON, nullable=False))
    if op.get_bind().dialect.name == "sqlite":
        for table, change in product(("articles", "pages"), ("insert", "update", "delete")):
            op.execute(
                f"CREATE TRIGGER tallies_after_{change}_{table} AFTER {change} ON {table} "
                "WHEN EXISTS (SELECT 1 FROM tallies) BEGIN DELETE FROM tallies; END"
            )
