"""Empties both search indexes, which are then filled with tokens that tell abbreviations from words."""

from alembic.operations import Operations

EMPTIES_SEARCH_INDEX = True
EMPTIES_TEXT_INDEX = True


def upgrade(op: Operations) -> None:
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DELETE FROM article_search")
        op.execute("DELETE FROM article_search_parts")
        op.execute("INSERT INTO article_search_text (article_search_text) VALUES ('delete-all')")
    else:
        op.execute("TRUNCATE article_search, article_search_parts")
