"""Asks for a VACUUM, as earlier releases left the credentials of a spider's requests in SQLite's free pages."""

from alembic.operations import Operations


def upgrade(op: Operations) -> None:
    if op.get_bind().dialect.name == "sqlite":
        op.execute(
            "INSERT OR IGNORE INTO facts (name, value) SELECT 'needs_vacuum', 'true' "
            "WHERE EXISTS (SELECT 1 FROM pages WHERE request IS NOT NULL)"
        )
