"""The pages of a `web` crawl on which a new article, or the way to one, may appear."""

import re
from collections.abc import Iterator

from sqlalchemy import ColumnElement, select

from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import State, pages, visits

_NUMBER = re.compile(r"\d+")
_ALWAYS_TO_DEPTH = 1


def hub_ids(database: Database, crawl_id: int) -> list[int]:
    """Those that link to articles, those on the way down to them, their like, and the start pages' own links."""
    ours = pages.c.crawl_id == crawl_id
    is_hub = ours & (pages.c.state == State.DONE) & pages.c.article_key.is_(None)
    articles = {
        key for (key,) in database.stream(select(pages.c.key).where(ours, pages.c.article_key.is_not(None)))
    }
    aliases = dict(
        database.rows(select(pages.c.key, pages.c.reason).where(ours, pages.c.state == State.ALIAS))
    )
    leading: dict[str, int] = {}
    for key, depth, links in _deepest_first(database, is_hub):
        targets = (aliases.get(link, link) for link in links)
        if any(target in articles or leading.get(target, 0) > depth for target in targets):
            leading[key] = depth
    # Next year's page is empty today, and is named as the others are.
    shapes = {_NUMBER.sub("#", key) for key in leading}
    return [
        page_id
        for page_id, key, depth in database.stream(select(*pages.c["id", "key", "depth"]).where(is_hub))
        if depth <= _ALWAYS_TO_DEPTH or _NUMBER.sub("#", key) in shapes
    ]


def _deepest_first(database: Database, which: ColumnElement[bool]) -> Iterator[tuple[str, int, list[str]]]:
    visited = pages.join(visits, (visits.c.crawl_id == pages.c.crawl_id) & (visits.c.page_key == pages.c.key))
    query = select(pages.c.key, pages.c.depth, visits.c.evidence).select_from(visited).where(which)
    for key, depth, evidence in database.stream(query.order_by(pages.c.depth.desc())):
        yield key, depth, [link[0] for link in evidence["links"]]
