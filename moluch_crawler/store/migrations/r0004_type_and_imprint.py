"""A work's type, affiliations, identifiers, publisher, licence, English title and PDF."""

from alembic.operations import Operations
from sqlalchemy import JSON, Column, Text


def upgrade(op: Operations) -> None:
    """A pipeline's field of one of these names stays in `extra`, which outranks the column."""
    op.add_column("articles", Column("type", Text))
    op.add_column("articles", Column("affiliations", JSON, nullable=False, server_default="[]"))
    for name in ("issn", "udc", "edn", "publisher", "license", "title_en", "pdf_url"):
        op.add_column("articles", Column(name, Text))
