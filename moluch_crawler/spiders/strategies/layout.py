"""Learns a journal's layout when all of its pages have been fetched, and queues those that then give other records.

A page is read twice. As it arrives, its links are followed and it is saved. Its records come from the second
reading, which needs no request, unless its metadata tags leave no doubt about them.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import asdict, replace
from typing import Any

from moluch_crawler.extraction.any_journal import AnyJournalPage
from moluch_crawler.extraction.layout.learning import Layout, Learner
from moluch_crawler.extraction.layout.records import Role
from moluch_crawler.extraction.layout.site_pages import SitePages
from moluch_crawler.extraction.layout.template import SAMPLE
from moluch_crawler.extraction.pages import ExtractionOptions
from moluch_crawler.extraction.platforms import name_in
from moluch_crawler.extraction.sites import AnyJournalSite
from moluch_crawler.record import ISSUE_PAGE
from moluch_crawler.spiders.strategies.listings import shown_by
from moluch_crawler.spiders.strategies.state import Journal, page_key
from moluch_crawler.store.articles import Articles
from moluch_crawler.store.database import Database
from moluch_crawler.store.pages import Page
from moluch_crawler.store.saved_pages import SavedPages, Stage, download_in, scratch_tables
from moluch_crawler.store.tables import State
from moluch_crawler.utils.keys import url_key
from moluch_crawler.utils.text import letters

_NOT_SERVED = (State.MISSING, State.SKIPPED, State.DISALLOWED)


def learns_from(journal: Journal, page: Page) -> bool:
    """Return whether the page is saved, and read by the learnt layout. The URLs of OJS say what its pages are."""
    return not (journal.home.is_ojs or journal.has_oai_record(page))


def has_to_learn(journal: Journal) -> bool:
    """Return whether the journal's pages have been read in this pass, and their roles may be out of date."""
    home, now = journal.progress.home, journal.current
    return (
        bool(home and not home.is_ojs and now.has_read_pages and not now.has_learnt)
        or journal.saved.has_unread()
    )


def add_saved_pages(site: SitePages, database: Database, journal_id: int, options: ExtractionOptions) -> None:
    """Add all that the collection has of the journal, apart from the pages that `site` has already."""
    saved, articles = SavedPages(database, journal_id), Articles(database)
    settled = 0
    for row in saved.all("found", "stage", "role", "article_keys"):
        if row.article_keys and row.role and not row.role["printed"] and not row.role["entries"]:
            site.note_record(row.key)
        if row.key in site:
            continue
        is_settled = row.stage == Stage.READ and row.role["is_article"]
        settled += is_settled
        if is_settled and settled > SAMPLE:
            # An update need not parse every article of a large journal again.
            site.add_article(row.key, row.found["record"] | row.role["listed"] | row.role["shown"])
        else:
            download = download_in(saved.get(row.key, "url", "body", "content_type"))
            AnyJournalPage(download, AnyJournalSite(), options).show_to(site, row.key, row.found)
    for row in saved.others():
        if row.key in site:
            continue
        if row.state in _NOT_SERVED and row.article_key:
            site.note_record(row.key)
        elif row.state == State.ALIAS or row.state in _NOT_SERVED:
            site.add_alias(row.key, row.alias_of)
        elif stored := row.article_key and articles.get(row.article_key):
            # An earlier release read this page, and kept no copy.
            site.add_article(row.key, dict(stored.record))


def learn_layout(journal: Journal, options: ExtractionOptions) -> tuple[Layout, list[str]]:
    """Give each saved page its role, and queue it for a second reading if that changes its records.

    Return the layout, and the URLs of the listings that new selectors have read.
    """
    run, saved, home, reselected = journal.run, journal.saved, journal.home, []

    def is_awaited(key: str) -> bool:
        return any(page.state != State.DONE for page in run.queue.known([key]).values())

    with scratch_tables() as new_table:
        site = SitePages(
            lambda url: (name := name_in(home, url)) and page_key(journal.row.id, name), new_table, is_awaited
        )
        add_saved_pages(site, run.database, journal.row.id, options)
        learner = Learner(site)
        for key, role in learner.roles():
            with run.database.transaction():
                if (
                    not saved.has(key)
                    or (row := saved.get(key, "url", "found", "stage", "role")).stage == Stage.DUE
                ):
                    continue
                old = Role(**row.role or {})
                role = kept_role(old, role) if row.stage == Stage.READ else role
                if row.role and role.selectors and role.selectors != old.selectors:
                    reselected.append(row.url)
                is_due = _changes_records(row, role) and journal.pages.requeue_read(key)
                saved.change(key, role=asdict(role), stage=Stage.DUE if is_due else Stage.READ)
    return learner.layout, reselected


def kept_role(old: Role, new: Role) -> Role:
    """Return the role of a page that has not changed. An article that is no longer listed keeps its values."""
    if not old.is_article or new.copy_of:
        return new
    return replace(old, listed=new.listed or old.listed, shown=new.shown or old.shown)


def _changes_records(row: Any, role: Role) -> bool:
    old, found = Role(**row.role or {}), row.found["record"]
    if row.stage == Stage.READ:
        return (old.is_article, old.listed, old.shown, old.printed) != (
            role.is_article,
            role.listed,
            role.shown,
            role.printed,
        ) and bool(role.is_article or role.printed)
    if row.stage == Stage.STORED:
        return role.adds_to(found) or bool(role.printed)
    # A page that passed for an article has links that were not followed, and one that was an article may have failed.
    return bool(role.is_article or role.printed or found or old.is_article or old.printed)


def merge_repeated_records(journal: Journal) -> None:
    """Remove the records that have turned out to repeat another of the journal, which takes over their notes."""
    articles = journal.run.articles
    for old, new in [*_superseded_entries(journal), *_copies(journal)]:
        if old != new and articles.get(old):
            articles.supersede(old, [new] if new else [])
            journal.pages.replace_article(old, new)


def _superseded_entries(journal: Journal) -> Iterator[tuple[str, str | None]]:
    """Yield each record of an entry that has since moved, been corrected or got a page, with its new record.

    A record that the user's new selectors do not confirm was misread, and may have no new one.
    """
    rows = journal.saved.all("role", "article_keys")
    given = {key for row in rows if row.role and row.role["printed"] for key in row.article_keys or ()}
    stale: defaultdict[Hashable, list[Any]] = defaultdict(list)
    for each in shown_by(journal).articles():
        for mark in _marks_of(each) if each.source == ISSUE_PAGE and each.key not in given else ():
            stale[mark].append(each)
    for new in shown_by(journal).articles() if stale else ():
        for old in (each for mark in _marks_of(new) for each in stale.get(mark, ())):
            is_in_place = (old.url, old.pages) == (new.url, new.pages)
            is_alike = (
                old.authors == new.authors
                and old.year in (None, new.year)
                and old.number in (None, new.number)
            )
            is_successor = new.source != ISSUE_PAGE or (new.key in given and _is_new(journal, new.key))
            if (is_in_place or is_alike) and is_successor:
                yield old.key, new.key
    misread = set(map(url_key, journal.current.reselected))
    yield from ((old.key, None) for each in stale.values() for old in each if url_key(old.url) in misread)


def _marks_of(article: Any) -> list[Hashable]:
    """Return what an entry may keep when it is corrected: its title, its file, or its place and its authors."""
    place = article.pages and (article.url, article.year, article.number, article.pages, *article.authors)
    return list(filter(None, [letters(article.title), article.pdf_url, place]))


def _copies(journal: Journal) -> Iterator[tuple[str, str]]:
    """Yield each record that this pass took from the tags of a copy or a translation, with the original's."""
    for row in journal.saved.all("role", "article_keys"):
        if row.role and row.role["copy_of"] and row.article_keys and journal.saved.has(row.role["copy_of"]):
            original = journal.saved.get(row.role["copy_of"], "role", "article_keys")
            if (
                original.role["is_article"]
                and original.article_keys
                and _is_new(journal, row.article_keys[0])
            ):
                yield row.article_keys[0], original.article_keys[0]


def _is_new(journal: Journal, key: str) -> bool:
    return (journal.run.articles.first_stored(key) or 0) >= journal.current.began_at
