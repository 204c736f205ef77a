"""Brings a database to today's format. Each module here is one Alembic revision.

They run in the order of their names. Alembic's script directory is not used, as it cannot read Scrapyd's zip.
"""

from importlib import import_module
from pkgutil import iter_modules

from sqlalchemy import Column, Connection, MetaData, String, Table, delete, insert, inspect, select

REVISIONS = tuple(sorted(module.name for module in iter_modules(__path__)))

_version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def current_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(_version.name):
        return None
    revision: str | None = connection.scalar(select(_version.c.version_num))
    return revision


def upgrade(connection: Connection) -> None:
    """Runs in the caller's transaction, so a kill leaves the old format or the new."""
    from alembic.migration import MigrationContext
    from alembic.operations import Operations

    revision = current_revision(connection)
    operations = Operations(MigrationContext.configure(connection))
    for name in REVISIONS[REVISIONS.index(revision) + 1 if revision else 0 :]:
        import_module(f"{__name__}.{name}").upgrade(operations)
    _version.create(connection, checkfirst=True)
    connection.execute(delete(_version))
    connection.execute(insert(_version).values(version_num=REVISIONS[-1]))
