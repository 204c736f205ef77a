"""An article is found by its DOI and by its address, and `articles.HOST` is a site of its own but for moluch.ru."""

import re
from urllib.parse import urlsplit

from alembic.operations import Operations
from sqlalchemy import text

_HAS_DOI = text("doi IS NOT NULL")
_FOLDED = "url LIKE '%://articles.%' OR url LIKE '%://www.articles.%'"


def upgrade(op: Operations) -> None:
    for column in ("doi", "url"):
        # A hash has no limit on the length of a value.
        where = {"sqlite_where": _HAS_DOI, "postgresql_where": _HAS_DOI, "postgresql_using": "hash"}
        op.create_index(f"articles_by_{column}", "articles", [column], **where)  # type: ignore[arg-type]
    connection = op.get_bind()
    for row in connection.execute(text(f"SELECT id, url, site FROM pages WHERE {_FOLDED}")).all():
        if site := _own_site(row.url, row.site):
            connection.execute(
                text("UPDATE pages SET site = :site WHERE id = :id"), {"site": site, "id": row.id}
            )
    renames = []
    for row in connection.execute(
        text(f"SELECT id, url, site, key, position FROM articles WHERE {_FOLDED}")
    ).all():
        if site := _own_site(row.url, row.site):
            key = re.sub(rf"^(url:)?{re.escape(row.site)}/", rf"\g<1>{site}/", row.key)
            position = site + row.position.removeprefix(row.site).replace(row.key, key)
            renames.append({"id": row.id, "site": site, "key": key, "position": position, "old": row.key})
    if renames:
        move = text("UPDATE articles SET site = :site, key = :key, position = :position WHERE id = :id")
        connection.execute(move, renames)
        for table in ("pages", "items"):
            _follow(op, table, {each["old"]: each["key"] for each in renames})


def _own_site(url: str, folded: str) -> str | None:
    host = (urlsplit(url).hostname or "").rstrip(".").removeprefix("www.")
    is_folded = host == f"articles.{folded.partition(':')[0]}" and host != "articles.moluch.ru"
    return f"articles.{folded}" if is_folded else None


def _follow(op: Operations, table: str, new_keys: dict[str, str]) -> None:
    connection = op.get_bind()
    rows = connection.execute(text(f"SELECT id, article_key FROM {table} WHERE article_key IS NOT NULL"))
    if changes := [
        {"id": row.id, "key": new_keys[row.article_key]} for row in rows if row.article_key in new_keys
    ]:
        connection.execute(text(f"UPDATE {table} SET article_key = :key WHERE id = :id"), changes)
