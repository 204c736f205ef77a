"""Declares the tables in their current form. `migrations/` creates them, and a test checks that the two agree."""

from enum import StrEnum
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    cast,
    func,
    literal_column,
)

from moluch_crawler.errors import Cause
from moluch_crawler.record import FIELDS, FULL_TEXT_FIELDS, INTEGER_FIELDS, LIST_FIELDS, NULLABLE_FIELDS


class State(StrEnum):
    """Says where a page is in the queue, or what became of it."""

    QUEUED = "queued"
    LEASED = "leased"
    HELD = "held"
    """The page is outside this run's scope. A run with a wider scope queues it."""
    DONE = "done"
    ALIAS = "alias"
    """The URL is another URL of the page whose key is in `alias_of`."""
    MISSING = "missing"
    DISALLOWED = "disallowed"
    SKIPPED = "skipped"
    """The URL is not a page to read. It may be a binary file, for example."""
    FAILED = "failed"
    GIVEN_UP = "given_up"


WAITING = (State.QUEUED, State.LEASED, State.HELD)
"""A page in any other state has ended."""
UNLEASED = (State.QUEUED, State.HELD)
"""A page in one of these states is waiting, and no worker has leased it."""


class Via(StrEnum):
    """Says how a crawl came to a page."""

    START = "start"
    LINK = "link"
    GUESS = "guess"
    """The page fills a gap in the issue numbers."""
    PROBE = "probe"
    """The page is a number past the last known issue."""


UNLINKED = (Via.GUESS, Via.PROBE)


class _CauseType(TypeDecorator[Cause]):
    impl = Text
    cache_ok = True

    def process_result_value(self, value: str | None, dialect: Dialect) -> Cause | None:
        return Cause(value) if value else None


metadata = MetaData()

# SQLite numbers rows itself only in a column declared INTEGER, which holds 64 bits there.
_Id = BigInteger().with_variant(Integer, "sqlite")
# Byte order, so that both databases sort alike.
_Key = Text().with_variant(Text(collation="C"), "postgresql")
_Json = JSON(none_as_null=True)

# Named values that last between runs. `load_state` and `CrawlState` read them.
facts = Table(
    "facts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", _Json, nullable=False),
)

# The cached counts for `status`. In SQLite, triggers on `articles` and `pages` empty this table.
tallies = Table(
    "tallies",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", _Json, nullable=False),
)

crawls = Table(
    "crawls",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("spider", Text, nullable=False),
    Column("start_urls", _Json, nullable=False),
    Column("ranking", Text, nullable=False),  # the order and topic that the queue is ranked by
    Column("phase", Text, nullable=False),  # unfinished, refreshing or finished
    Column("source", _Json),  # the spider's declaration of its site
    Column("audit", _Json),  # what the audit found, if its last run came to the end
    Column("accepted", _Json),  # the findings that the user has accepted
)

runs = Table(
    "runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("crawl_id", Integer, nullable=False),
    Column("mode", Text, nullable=False),  # starts, resumes, updates or refreshes
    Column("arguments", _Json, nullable=False),
    Column("started_at", Text, nullable=False),
    Column("ended_at", Text),
    Column("alive_until", Double, nullable=False),  # its leases last this long, on the database's clock
    Column("outcome", Text),  # finished, stopped or failed; null while it runs and after a kill
    Column("message", Text),
    Column("fetched", Integer, nullable=False),
    Column("stored", Integer, nullable=False),
    Column("owed_feeds", _Json),  # the -o files that still lack this run's articles
)

pages = Table(
    "pages",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("crawl_id", Integer, nullable=False),
    Column("key", _Key, nullable=False),
    Column("url", Text, nullable=False),
    Column("site", _Key, nullable=False),
    Column("kind", Text, nullable=False),
    Column("issue", Integer),
    Column("via", Text, nullable=False),
    Column("listed", Boolean, nullable=False),  # an article that its issue's page links to
    Column("state", Text, nullable=False),
    Column("rank", Double, nullable=False),  # lowest first, then by id. Minus the score, by topic
    Column("depth", Integer, nullable=False),
    Column("run_id", Integer),  # the run that holds, or last held, its lease
    Column("strikes", Integer, nullable=False),  # runs in which it failed while the site worked
    Column("found_at", BigInteger, nullable=False),  # a tick, like the next two
    Column("first_ended_at", BigInteger),
    Column("ended_at", BigInteger),
    Column("status", Integer),
    Column("year", Integer),  # of an article that was read and found to be out of scope
    Column("score", Double),  # its topical score when it was fetched
    Column("article_key", _Key),
    Column("etag", Text),
    Column("last_modified", Text),
    Column("title", Text),  # until it is fetched, the text of the link to it
    Column("reason", Text),
    Column("rejected", _Json),  # the item that failed validation
    Column("listing", _Key),  # where issues have no running numbers: the listing that it is, or is listed on
    Column("request", _Json),  # a request that is more than a URL
    Column("journal_id", Integer),  # its journal, in `scrapy crawl journal`
    Column("alias_of", _Key),  # the key of the page that it is another URL of
    Column("cause", _CauseType),  # why it gave nothing; `reason` says that in words
    Column("teaser", Text),  # what its listing says of it beside the link
    Column("warc_record", Text),  # the date and digest of the archived response that a 304 refers to
    Column("gaps", _Json),  # of an article: its title, and what its entries gave for the fields that it lacks
    Index("pages_by_key", "crawl_id", "key", unique=True),
)


def in_state(state: State) -> ColumnElement[bool]:
    """Return a condition with the state as a literal, since neither database uses a partial index for a parameter."""
    return pages.c.state == literal_column(f"'{state}'")


def _index_where(name: str, condition: ColumnElement[bool], *columns: str) -> Index:
    indexed = [pages.c[column] for column in columns]
    return Index(name, *indexed, sqlite_where=condition, postgresql_where=condition)


_index_where("pages_queue", in_state(State.QUEUED), "crawl_id", "rank", "id")
_index_where("pages_queue_by_site", in_state(State.QUEUED), "crawl_id", "site", "rank", "id")
_index_where("pages_leased", in_state(State.LEASED), "crawl_id")
IN_A_JOURNAL = pages.c.journal_id.is_not(None)
_index_where("pages_of_journal", IN_A_JOURNAL, "journal_id")

HAS_ENDED = pages.c.state.not_in(WAITING)
LISTED_BUT_MISSING = pages.c.listed & (pages.c.state == State.MISSING)

journals = Table(
    "journals",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", _Key, nullable=False, unique=True),
    Column("address", Text, nullable=False),  # its URL
    Column("set_spec", Text),
    Column("is_finished", Boolean, nullable=False),
    Column("door", Text),  # the strategies that gave articles
    Column("expected", Integer),
    Column("shortfalls", _Json, nullable=False),
    Column("notes", _Json, nullable=False),
    Column("progress", _Json, nullable=False),
)

journal_articles = Table(
    "journal_articles",
    metadata,
    Column("journal_id", Integer, primary_key=True),
    Column("article_key", _Key, primary_key=True),
)

# The records that the journals' OAI-PMH repositories list.
journal_entries = Table(
    "journal_entries",
    metadata,
    Column("journal_id", Integer, primary_key=True),
    Column("identifier", _Key, primary_key=True),  # of OAI-PMH
    Column("state", Text, nullable=False),
    Column("reading", Integer, nullable=False),
    Column("datestamp", _Key),
    Column("url", Text),
    Column("page_key", _Key),
    Column("reason", Text),
    Index("entries_by_page", "page_key"),
    Index("entries_by_state", "journal_id", "state", "datestamp"),
)

# What an OAI-PMH endpoint says of a record or a set beyond Dublin Core.
oai_additions = Table(
    "oai_additions", metadata, Column("key", _Key, primary_key=True), Column("value", _Json, nullable=False)
)

# A copy of each page of a journal whose layout is learnt. The body is last, as SQLite reads a row from its start.
saved_pages = Table(
    "saved_pages",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("key", _Key, nullable=False, unique=True),  # the page's
    Column("journal_id", Integer, nullable=False),
    Column("stage", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("content_type", Text, nullable=False),
    Column("fetched_at", Text),
    Column("article_keys", _Json),  # of the records that it gave when it was last read
    Column("role", _Json),
    Column("found", _Json, nullable=False),  # what the rules for a single page have found on it
    Column("body", LargeBinary, nullable=False),  # compressed with zlib
    Index("saved_pages_of_journal", "journal_id", "id"),
)

visits = Table(
    "visits",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("crawl_id", Integer, nullable=False),
    Column("page_key", _Key, nullable=False),
    Column("is_start", Boolean, nullable=False),
    Column("links", _Json, nullable=False),
    Column("evidence", _Json, nullable=False),  # what topical orders learn from the page
    Index("visits_in_order", "crawl_id", "id"),
    Index("visits_by_page", "crawl_id", "page_key"),
)

# What a spider's own callbacks yielded on each page.
items = Table(
    "items",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("crawl_id", Integer, nullable=False),
    Column("page_id", BigInteger, nullable=False),  # 0 for those of the spider's start()
    Column("position", Integer, nullable=False),
    Column("digest", _Key, nullable=False),
    Column("run_id", Integer, nullable=False),  # the run in which the crawl first yielded such an item
    Column("given_at", BigInteger, nullable=False),  # the tick at which its page last yielded it
    Column("is_current", Boolean, nullable=False),  # false once its page has been read without it
    Column("article_key", _Key),  # of an article, whose fields are in `articles`
    Column("item", _Json),
    Index("items_by_page", "crawl_id", "page_id", "position"),
    Index("items_by_digest", "crawl_id", "digest"),
)

issues = Table(
    "issues",
    metadata,
    Column("site", _Key, primary_key=True),
    Column("issue", Integer, primary_key=True),
    Column("year", Integer, nullable=False),
    Column("is_own_word", Boolean),  # its own page or an article gave the year, and not the index
)

listings = Table(
    "listings",
    metadata,
    Column("page_id", BigInteger, primary_key=True, autoincrement=False),
    Column("shown", Integer, nullable=False),  # the articles that it named when it was last read
    Column("leads", Integer, nullable=False),  # the other listings that it linked to
    Column("most_leads", Integer, nullable=False),
    Column("stated", Integer),  # how many articles it says that it has
    Column("hints", _Json, nullable=False),  # hints of hidden articles, each as its kind and its text
    Column("entries", _Json),  # the key of each listed article, with a checksum of its teaser
)

# What each listing of a declared journal says of its articles.
listed_articles = Table(
    "listed_articles",
    metadata,
    Column("key", _Key, primary_key=True),  # of the article's page
    Column("listing_id", BigInteger, primary_key=True),  # the id of the listing's page
    Column("title", Text, nullable=False),
    Column("lines", _Json),
    Column("section", Text),
    Index("listed_by_listing", "listing_id"),
)

# Each host's rate limit and pause, in seconds on the database's clock.
hosts = Table(
    "hosts",
    metadata,
    Column("site", _Key, primary_key=True),
    Column("last_turn", Double, nullable=False),
    Column("paused_until", Double, nullable=False),
)


def _column_of(field: str) -> Column[Any]:
    kind: Any = _Json if field in LIST_FIELDS else Integer if field in INTEGER_FIELDS else Text
    return Column(field, kind, nullable=field in NULLABLE_FIELDS)


articles = Table(
    "articles",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("key", _Key, nullable=False, unique=True),
    Column("position", _Key, nullable=False, index=True),
    Column("site", _Key, nullable=False),
    Column("issue_number", Integer),
    Column("run_id", Integer),  # the run that first stored it; null if reparse did
    Column("stored_at", BigInteger, nullable=False, index=True),  # a tick
    Column("line_crc", BigInteger, nullable=False),  # CRC-32 of its line in articles.jsonl
    Column("disagreements", _Json),  # fields that the citation line contradicts
    Column("claimed_key", _Key),  # where its page's unproven rel=canonical points, or its `entry_key`
    Column("lost_fields", _Json),  # fields that an earlier version of the page gave
    Column("edited_fields", _Json),  # fields that a user's own pipeline changed, which reparse keeps
    Column("sequence", BigInteger),  # the tick of this version; if null, `fetched_at` orders it
    *map(_column_of, FIELDS),
    Column("extra", _Json),  # fields that a user's own pipeline added; they outrank a column of the same name
    # Last, because SQLite reads a row from its start. `references` is null unless it was read with full_text.
    *map(_column_of, FULL_TEXT_FIELDS),
)

# The articles that a user's own pipeline dropped, which reparse does not add.
dropped_articles = Table("dropped_articles", metadata, Column("key", _Key, primary_key=True))

# A narrow copy of the values that filters use, which is faster to scan than `articles`.
labels = Table(
    "labels",
    metadata,
    Column("id", _Id, primary_key=True, autoincrement=False),  # the article's
    Column("first_stored_at", BigInteger, nullable=False),  # microseconds since 1970; no correction moves it
    Column("journal", Text),
    Column("type", Text),  # the record's, which may be a user's own
)

# The user's named lists of articles.
lists = Table(
    "lists",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", _Key, nullable=False, unique=True),  # the name, without regard to case or ё
    Column("name", Text, nullable=False),
    Column("used_at", BigInteger, nullable=False),  # microseconds since 1970
)

decisions = Table(
    "decisions",
    metadata,
    Column("article_key", _Key, primary_key=True),
    Column("list_id", Integer, primary_key=True),
    Column("verdict", Text),  # kept or rejected; null if there is only a note, or it was taken back
    Column("decided_at", BigInteger, nullable=False),  # microseconds since 1970; 0 if never decided
    Column("note", Text, nullable=False),
)

Index("ix_articles_year", articles.c.year)
_CLAIMS = articles.c.claimed_key.is_not(None)
Index("articles_by_claim", articles.c.claimed_key, sqlite_where=_CLAIMS, postgresql_where=_CLAIMS)

HAS_DOI = articles.c.doi.is_not(None)
"""A query by `doi` or `url` must include this condition to use their indexes."""
for _column in articles.c["doi", "url"]:
    Index(
        f"articles_by_{_column.name}",
        _column,
        sqlite_where=HAS_DOI,
        postgresql_where=HAS_DOI,
        postgresql_using="hash",
    )

ARTICLE_OF_PAGE = articles.c.key == func.coalesce(pages.c.article_key, pages.c.key)


def is_filled(field: str) -> ColumnElement[bool]:
    """Return the condition that an article has a value in this field."""
    column = articles.c[field]
    # A list of nulls, as `author_ids` may be, holds no string.
    return cast(column, Text).contains('"') if field in LIST_FIELDS else column.is_not(None)
