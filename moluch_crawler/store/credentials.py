"""Erases from the database the passwords, tokens and cookies that no later run needs."""

from typing import Any

from sqlalchemy import bindparam, delete, select, text, update

from moluch_crawler.store.crawls import CrawlState, Phase, load_state, save_state
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import HAS_ENDED, State, Via, crawls, facts, pages, runs
from moluch_crawler.utils.credentials import masked, masked_argument
from moluch_crawler.utils.urls import Kind

_NEEDS_VACUUM = "needs_vacuum"
_BATCH = 2_000
_HARMLESS_FIELDS = {"url", "callback", "errback", "method", "priority", "dont_filter", "encoding", "class"}
_HARMLESS_KEYS = {"headers": {"Referer"}, "meta": {"rule", "link_text", "rule_callback", "follow_links"}}
_FINISHED = select(crawls.c.id).where(crawls.c.phase == Phase.FINISHED)
# A later run gets these from the spider again, with fresh credentials. Any other is sent as it is stored.
_IS_NOT_RETRIED = pages.c.state.in_([State.DONE, State.ALIAS, State.MISSING, State.SKIPPED]) | (
    HAS_ENDED
    & pages.c.crawl_id.in_(_FINISHED)
    & ((pages.c.state != State.FAILED) | (pages.c.via == Via.START))
)


def erase_credentials(database: Database) -> None:
    """Erase credentials from the rows of all crawls, and then from the free space of a SQLite file."""
    with database.transaction():
        erased = _erase_requests(database) + _erase_cookies(database) + _mask_history(database)
        if erased and not database.is_shared:
            # After a kill or on a full disk, the next run does it.
            save_state(database, _NEEDS_VACUUM, True)
    if not database.is_shared and load_state(database, _NEEDS_VACUUM):
        # `secure_delete` would leave the copies that SQLite makes when it moves rows between pages.
        database.change(text("VACUUM"))
        database.change(delete(facts).where(facts.c.name == _NEEDS_VACUUM))


def _erase_requests(database: Database) -> int:
    """Drop a request whole, as a token can be in any part of it and under any name."""
    ended = select(*pages.c["id", "crawl_id", "via", "url", "reason", "request"]).where(
        pages.c.kind == Kind.REQUEST, _IS_NOT_RETRIED
    )
    erased, with_erased_links = 0, set()
    # The rows are locked, so that another worker cannot requeue a page between the reading and the erasing.
    for rows in database.batches(ended.with_for_update(skip_locked=True), _BATCH):
        changes = []
        for row in rows:
            url, reason = masked(row.url), row.reason and masked(row.reason)
            if (url, reason) != (row.url, row.reason) or not _is_harmless(row.request or {}):
                changes.append({"page": row.id, "url": url, "reason": reason, "request": None})
                if row.via != Via.START:
                    with_erased_links.add(row.crawl_id)
        database.change_each(update(pages).where(pages.c.id == bindparam("page")), changes)
        erased += len(changes)
    if with_erased_links:
        # In a refresh, a page that answered 304 would not yield its requests again.
        parents = pages.c.crawl_id.in_(with_erased_links) & (pages.c.kind != Kind.REQUEST) & HAS_ENDED
        database.change(update(pages).where(parents).values(etag=None, last_modified=None))
    return erased


def _is_harmless(request: dict[str, Any]) -> bool:
    return masked(str(request)) == str(request) and all(
        value.keys() <= _HARMLESS_KEYS[name] if name in _HARMLESS_KEYS else name in _HARMLESS_FIELDS
        for name, value in request.items()
    )


def _erase_cookies(database: Database) -> int:
    """Delete the cookies of finished crawls, and return how many rows that removed."""
    return sum(CrawlState(database, crawl_id, "cookies").clear() for crawl_id in database.scalars(_FINISHED))


def _mask_history(database: Database) -> int:
    """Mask the arguments and messages of runs, and the start URLs of ordinary spiders, which are only shown."""
    changed = 0
    for run_id, arguments, message in database.rows(select(*runs.c["id", "arguments", "message"])):
        values = {
            "arguments": {name: masked_argument(name, value) for name, value in arguments.items()},
            "message": message and masked(message),
        }
        if values != {"arguments": arguments, "message": message}:
            changed += database.change(update(runs).where(runs.c.id == run_id).values(values))
    for crawl_id, urls, declaration in database.rows(select(*crawls.c["id", "start_urls", "source"])):
        if (declaration or {}).get("name") == "spider" and (shown := list(map(masked, urls))) != urls:
            changed += database.change(update(crawls).where(crawls.c.id == crawl_id).values(start_urls=shown))
    return changed
