"""All that a crawl knows of each issue, gathered for the audit."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from moluch_crawler.addresses.base import Kind
from moluch_crawler.store.audits import Evidence, Finding, Grade
from moluch_crawler.store.listings import Listings
from moluch_crawler.store.tables import WAITING, State


@dataclass(eq=False)
class Account:
    finding: Finding
    listings: list[Any] = field(default_factory=list)
    """Its first page, then its further ones."""
    listed: int = 0
    unlisted: int = 0
    """Stored, though none of its pages names them."""
    waiting: int = 0
    lost: list[Any] = field(default_factory=list)
    is_special: bool = False
    suspects: dict[int, Any] = field(default_factory=dict)
    """By id, the pages that a later run should ask for again."""

    @property
    def read(self) -> list[Any]:
        return [page for page in self.listings if page.state == State.DONE]

    @property
    def size(self) -> int:
        """Its articles that are known, by whatever way."""
        return self.listed + self.unlisted

    def add(self, kind: str, text: str, suspects: list[Any], size: int = 1, *, is_grave: bool = True) -> None:
        self.finding.evidence.append(
            Evidence(kind, text, size, Grade.SHORTFALL if is_grave else Grade.WARNING)
        )
        self.suspects |= {page.id: page for page in suspects}


class Accounts(dict[str, Account]):
    """By subject. `name_of` takes a row's site, issue and listing."""

    def __init__(
        self, listings: Listings, name_of: Callable[[str, int | None, str | None], str | None]
    ) -> None:
        self._name_of = name_of
        self.others: list[Any] = []
        """Indexes and sitemaps."""
        for page in listings.all():
            account = self.of(page) if page.kind == Kind.ISSUE else None
            (account.listings if account else self.others).append(page)
        for account in self.values():
            account.listings.sort(key=lambda page: len(page.key))
            first = account.listings[0]
            account.finding.url, account.finding.listing = first.url, first.listing
        for row in listings.article_counts():
            if account := self.of(row):
                account.listed += row.pages * row.listed
                account.unlisted += row.stored * (not row.listed and row.state == State.DONE)
                account.waiting += (row.pages - row.stored) * (row.state in WAITING)
                # An address that redirects to another article's is accounted for by that one.
                account.finding.stored += row.pages * row.listed if row.state == State.ALIAS else row.stored
        for page in listings.lost_articles():
            if account := self.of(page):
                account.lost.append(page)

    def of(self, row: Any) -> Account | None:
        name = self._name_of(row.site, row.issue, row.listing)
        return self.named(name, row.site, row.issue) if name else None

    def named(self, name: str, site: str, issue: int | None = None) -> Account:
        if name not in self:
            self[name] = Account(Finding(name, site, issue))
        return self[name]
