"""Declared journals, and any spider's requests and items."""

from alembic.operations import Operations
from sqlalchemy import JSON, BigInteger, Boolean, Column, Integer, Text, column, table, text

_Id = BigInteger().with_variant(Integer, "sqlite")
_Key = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade(op: Operations) -> None:
    op.add_column("crawls", Column("source", JSON))
    _declare_sources(op)
    op.add_column("pages", Column("listing", _Key))
    op.add_column("pages", Column("request", JSON))
    op.create_table(
        "items",
        Column("id", _Id, primary_key=True),
        Column("crawl_id", Integer, nullable=False),
        Column("page_id", BigInteger, nullable=False),
        Column("position", Integer, nullable=False),
        Column("digest", _Key, nullable=False),
        Column("run_id", Integer, nullable=False),
        Column("given_at", BigInteger, nullable=False),
        Column("is_current", Boolean, nullable=False),
        Column("article_key", _Key),
        Column("item", JSON),
    )
    op.create_index("items_by_page", "items", ["crawl_id", "page_id", "position"])
    op.create_index("items_by_digest", "items", ["crawl_id", "digest"])


def _declare_sources(op: Operations) -> None:
    """A spider's name does not tell, as a subclass may have any. Only a `web` crawl had pages of the kind `page`."""
    crawls = table("crawls", column("id"), column("source", JSON))
    starts = (
        op.get_bind()
        .execute(text("SELECT DISTINCT crawl_id, kind, site FROM pages WHERE via = 'start'"))
        .all()
    )
    for crawl_id, spider in op.get_bind().execute(text("SELECT id, spider FROM crawls")).all():
        own = [row for row in starts if row.crawl_id == crawl_id]
        is_web = own[0].kind == "page" if own else spider == "web"
        source = {"name": "web" if is_web else "moluch", "sites": sorted({row.site for row in own})}
        op.execute(crawls.update().where(crawls.c.id == crawl_id).values(source=source))
