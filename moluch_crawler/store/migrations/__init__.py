"""Upgrades a database to the current format. Each module here is one Alembic revision.

The revisions run in the order of their names. Alembic's script directory is not used, because it cannot read
Scrapyd's zip. A revision imports nothing from the project, so that it does the same in every release. The search
indexes need the current tokens, so they are filled after the last revision, if any has set `EMPTIES_SEARCH_INDEX`
or `EMPTIES_TEXT_INDEX`.
"""

from importlib import import_module
from pkgutil import iter_modules

from sqlalchemy import (
    Column,
    Connection,
    MetaData,
    String,
    Table,
    delete,
    func,
    insert,
    inspect,
    select,
    table,
)

REVISIONS = tuple(sorted(module.name for module in iter_modules(__path__)))

_MIN_ARTICLES_FOR_NOTICE = 5_000
_version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def current_revision(connection: Connection) -> str | None:
    """Return the name of the last revision that was applied, or None for a database with no collection."""
    if not inspect(connection).has_table(_version.name):
        return None
    revision: str | None = connection.scalar(select(_version.c.version_num))
    return revision


def upgrade(connection: Connection) -> None:
    """Apply the outstanding revisions in the caller's transaction, so that a kill leaves the old format or the new."""
    from alembic.migration import MigrationContext
    from alembic.operations import Operations

    from moluch_crawler.store.search.index import index_all_articles, put_all_texts
    from moluch_crawler.utils.console import say

    revision = current_revision(connection)
    names = REVISIONS[REVISIONS.index(revision) + 1 if revision else 0 :]
    steps = [import_module(f"{__name__}.{name}") for name in names]
    stored = connection.scalar(select(func.count()).select_from(table("articles"))) if revision else 0
    if steps and (stored or 0) >= _MIN_ARTICLES_FOR_NOTICE:
        say(
            f"Bringing {stored:,} articles to this release's format. This happens once, and may take minutes; "
            "if it is stopped, they stay as they were."
        )
    operations = Operations(MigrationContext.configure(connection))
    for step in steps:
        step.upgrade(operations)
    if stored and any(hasattr(step, "EMPTIES_SEARCH_INDEX") for step in steps):
        index_all_articles(connection)
    if stored and any(hasattr(step, "EMPTIES_TEXT_INDEX") for step in steps):
        put_all_texts(connection)
    _version.create(connection, checkfirst=True)
    connection.execute(delete(_version))
    connection.execute(insert(_version).values(version_num=REVISIONS[-1]))
