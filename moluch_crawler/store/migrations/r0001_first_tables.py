"""The first tables."""

from alembic.operations import Operations
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, Text, text

_Id = BigInteger().with_variant(Integer, "sqlite")
_Key = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade(op: Operations) -> None:
    op.create_table(
        "facts",
        Column("name", Text, primary_key=True),
        Column("value", JSON, nullable=False),
    )
    op.create_table(
        "crawls",
        Column("id", Integer, primary_key=True),
        Column("key", Text, nullable=False, unique=True),
        Column("spider", Text, nullable=False),
        Column("start_urls", JSON, nullable=False),
        Column("ranking", Text, nullable=False),
        Column("phase", Text, nullable=False),
    )
    op.create_table(
        "runs",
        Column("id", Integer, primary_key=True),
        Column("crawl_id", Integer, nullable=False),
        Column("mode", Text, nullable=False),
        Column("arguments", JSON, nullable=False),
        Column("started_at", Text, nullable=False),
        Column("ended_at", Text),
        Column("alive_until", Double, nullable=False),
        Column("outcome", Text),
        Column("message", Text),
        Column("fetched", Integer, nullable=False),
        Column("stored", Integer, nullable=False),
        Column("owed_feeds", JSON),
    )
    op.create_table(
        "pages",
        Column("id", _Id, primary_key=True),
        Column("crawl_id", Integer, nullable=False),
        Column("key", _Key, nullable=False),
        Column("url", Text, nullable=False),
        Column("site", _Key, nullable=False),
        Column("kind", Text, nullable=False),
        Column("issue", Integer),
        Column("via", Text, nullable=False),
        Column("listed", Boolean, nullable=False),
        Column("state", Text, nullable=False),
        Column("rank", Double, nullable=False),
        Column("depth", Integer, nullable=False),
        Column("run_id", Integer),
        Column("strikes", Integer, nullable=False),
        Column("found_at", BigInteger, nullable=False),
        Column("first_ended_at", BigInteger),
        Column("ended_at", BigInteger),
        Column("status", Integer),
        Column("year", Integer),
        Column("score", Double),
        Column("article_key", _Key),
        Column("etag", Text),
        Column("last_modified", Text),
        Column("title", Text),
        Column("reason", Text),
        Column("rejected", JSON),
    )
    op.create_index("pages_by_key", "pages", ["crawl_id", "key"], unique=True)
    op.create_index(
        "pages_leased",
        "pages",
        ["crawl_id"],
        sqlite_where=text("state = 'leased'"),
        postgresql_where=text("state = 'leased'"),
    )
    op.create_index(
        "pages_queue",
        "pages",
        ["crawl_id", "rank", "id"],
        sqlite_where=text("state = 'queued'"),
        postgresql_where=text("state = 'queued'"),
    )
    op.create_index(
        "pages_queue_by_site",
        "pages",
        ["crawl_id", "site", "rank", "id"],
        sqlite_where=text("state = 'queued'"),
        postgresql_where=text("state = 'queued'"),
    )
    op.create_table(
        "visits",
        Column("id", _Id, primary_key=True),
        Column("crawl_id", Integer, nullable=False),
        Column("page_key", _Key, nullable=False),
        Column("is_start", Boolean, nullable=False),
        Column("links", JSON, nullable=False),
        Column("evidence", JSON, nullable=False),
    )
    op.create_index("visits_by_page", "visits", ["crawl_id", "page_key"])
    op.create_index("visits_in_order", "visits", ["crawl_id", "id"])
    op.create_table(
        "issues",
        Column("site", _Key, primary_key=True),
        Column("issue", Integer, primary_key=True),
        Column("year", Integer, nullable=False),
    )
    op.create_table(
        "hosts",
        Column("site", _Key, primary_key=True),
        Column("last_turn", Double, nullable=False),
        Column("paused_until", Double, nullable=False),
    )
    op.create_table(
        "articles",
        Column("id", _Id, primary_key=True),
        Column("key", _Key, nullable=False, unique=True),
        Column("position", _Key, nullable=False),
        Column("site", _Key, nullable=False),
        Column("issue_number", Integer),
        Column("run_id", Integer),
        Column("stored_at", BigInteger, nullable=False),
        Column("line_crc", BigInteger, nullable=False),
        Column("disagreements", JSON),
        Column("claimed_key", _Key),
        Column("lost_fields", JSON),
        Column("url", Text, nullable=False),
        Column("title", Text, nullable=False),
        Column("authors", JSON, nullable=False),
        Column("section", Text),
        Column("year", Integer),
        Column("source", Text, nullable=False),
        Column("keywords", JSON, nullable=False),
        Column("supervisors", JSON, nullable=False),
        Column("author_ids", JSON, nullable=False),
        Column("auto_terms", JSON, nullable=False),
        Column("keywords_en", JSON, nullable=False),
        Column("journal", Text),
        Column("issue", Text),
        Column("number", Text),
        Column("volume", Text),
        Column("pages", Text),
        Column("published", Text),
        Column("doi", Text),
        Column("language", Text),
        Column("fetched_at", Text),
        Column("citation", Text),
        Column("abstract", Text),
        Column("abstract_en", Text),
        Column("extra", JSON),
        Column("references", JSON),
        Column("text", Text),
    )
    op.create_index(
        "articles_by_claim",
        "articles",
        ["claimed_key"],
        sqlite_where=text("claimed_key IS NOT NULL"),
        postgresql_where=text("claimed_key IS NOT NULL"),
    )
    op.create_index("ix_articles_position", "articles", ["position"])
    op.create_index("ix_articles_stored_at", "articles", ["stored_at"])
    op.create_index("ix_articles_year", "articles", ["year"])
    if op.get_bind().dialect.name == "sqlite":
        op.execute(
            "CREATE VIRTUAL TABLE article_search "
            "USING fts5(title, keywords, abstract, authors, tokenize = 'ascii')"
        )
    else:
        op.execute("CREATE TABLE article_search (id bigint PRIMARY KEY, terms tsvector NOT NULL)")
        op.execute("CREATE INDEX article_search_terms ON article_search USING gin (terms)")
