"""The database's own full-text index. Words are stemmed here, so both databases match alike."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, text

from moluch_crawler.stemming import stems

_INDEX = {
    "sqlite": text(
        "INSERT OR REPLACE INTO article_search (rowid, title, keywords, abstract, authors) "
        "VALUES (:id, :title, :keywords, :abstract, :authors)"
    ),
    "postgresql": text(
        "INSERT INTO article_search (id, terms) VALUES (:id, "
        "setweight(to_tsvector('simple', :title), 'A') || setweight(to_tsvector('simple', :keywords), 'B') || "
        "setweight(to_tsvector('simple', :authors), 'C') || to_tsvector('simple', :abstract)) "
        "ON CONFLICT (id) DO UPDATE SET terms = excluded.terms"
    ),
}


def index_article(connection: Connection, article_id: int, record: Mapping[str, Any]) -> None:
    fields = {
        "title": record["title"],
        "keywords": " ".join(record["keywords"] + record["keywords_en"]),
        "abstract": f"{record['abstract'] or ''} {record['abstract_en'] or ''}",
        "authors": " ".join(record["authors"]),
    }
    stemmed = {name: " ".join(stems(value)) for name, value in fields.items()}
    connection.execute(_INDEX[connection.dialect.name], {"id": article_id, **stemmed})
