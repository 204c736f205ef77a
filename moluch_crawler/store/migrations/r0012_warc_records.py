"""Adds the WARC record of each page's last full response, for a later revisit record to point to."""

from alembic.operations import Operations
from sqlalchemy import Column, Text


def upgrade(op: Operations) -> None:
    op.add_column("pages", Column("warc_record", Text))
