"""Holds a journal's harvest against the site's own evidence. docs/audit.md has the rules."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from statistics import median
from typing import Any, ClassVar

from moluch_crawler.addresses.base import Kind
from moluch_crawler.sources.journal import signs
from moluch_crawler.sources.journal.accounts import Account, Accounts
from moluch_crawler.sources.journal.page_numbers import gaps_in, most_gaps_between_parts, span_of
from moluch_crawler.sources.journal.paging import first_page_of
from moluch_crawler.sources.journal.withdrawal import WITHDRAWN
from moluch_crawler.store.audits import HIDDEN, Accepted
from moluch_crawler.store.listings import Listings
from moluch_crawler.store.tables import State, Via
from moluch_crawler.terminal.console import counted

MAY_BE_HIDDEN = frozenset({"count", "pages", "small", "unlisted", "empty", "blind"})
"""The kinds of evidence that a script may explain."""
MOST_DEAD_SHARE = 0.02
SMALL_ISSUE_RATIO = 3
SMALLEST_NEIGHBOUR = 8
_NEIGHBOURS = 3
_GAPS_NAMED = 3
_SPECIAL = re.compile(r"спец|тематическ|приложени|special|supplement|№ ?\d+\.\d", re.I)
_FAILED = (State.FAILED, State.GIVEN_UP)


class Examiner:
    """For any journal: nothing is known of how its issues are numbered."""

    issue_fields: ClassVar[Sequence[str]] = ("year", "volume", "printed_issue", "number")
    """The articles that agree in these are of one issue."""
    is_regular: ClassVar[bool] = False
    """Whether each issue begins on page 1, and is of about its neighbours' size."""

    def __init__(self, listings: Listings, wants: Callable[[str, int | None], bool], sites: set[str]) -> None:
        self._listings = listings
        self._sites = sites
        self.accounts = Accounts(listings, self.name_of)
        self._issues = [
            each for each in self.accounts.values() if wants(each.finding.site, each.finding.issue)
        ]
        self._in_scope = set(self._issues)
        self._last: dict[str, int] = defaultdict(int)
        for each in self.accounts.values():
            if each.size:
                self._last[each.finding.site] = max(self._last[each.finding.site], each.finding.issue or 0)

    def name_of(self, site: str, issue: int | None, listing: str | None) -> str | None:
        return listing and first_page_of(listing)

    @property
    def checked(self) -> int:
        """The issues whose listing was read, and whose articles were asked for."""
        return sum(bool(each.read and each.listed > each.waiting) for each in self._issues)

    def examine(self, accepted: Accepted) -> list[Account]:
        """Those with any evidence."""
        self._lost_articles()
        self._page_numbers()
        self._unread_issues()
        has_sitemap = any(page.kind == Kind.SITEMAP and page.shown for page in self.accounts.others)
        for account in self._issues:
            if account.read:
                self._own_word(account)
                self._unlisted(account, has_sitemap)
        self._small_issues()
        for page in self.accounts.others:
            self._other_listing(page)
        for account in self.accounts.values():
            account.finding.judge(accepted)
        found = (each for each in self.accounts.values() if each.finding.evidence)
        return sorted(
            found, key=lambda each: (each.finding.site, each.finding.issue or 0, each.finding.subject)
        )

    def never_examined(self) -> Iterator[Any]:
        """Listings that an earlier release read, which looked for no signs."""
        return (page for each in self._issues for page in each.read if page.shown is None)

    def _lost_articles(self) -> None:
        dead, gone = defaultdict(list), defaultdict(list)
        for account in self._issues:
            withdrawn = []
            for page in account.lost:
                if page.state == State.MISSING and page.issue_number not in (None, page.issue):
                    continue  # It has moved to another issue.
                if page.stored_at_url and (page.reason or "").startswith(WITHDRAWN):
                    withdrawn.append(page)
                elif page.stored_at_url:
                    gone[account].append(page)
                elif page.listed or page.state == State.GIVEN_UP:
                    dead[account].append(page)
            if withdrawn:
                text = f"{_such_as(withdrawn, 'article', 'withdrawn')}; the record is kept"
                account.add("withdrawn", text, [], len(withdrawn), is_grave=False)
        allowed = max(1, MOST_DEAD_SHARE * sum(each.listed for each in self._issues))
        are_many = sum(map(len, dead.values())) > allowed
        for account, pages in dead.items():
            is_grave = are_many or len(pages) > 1 or pages[0].state == State.FAILED
            text = _such_as(pages, "listed article", "not stored")
            suspects = account.read + pages if is_grave else pages
            account.add("lost", text, suspects, len(pages), is_grave=is_grave)
        are_many = sum(map(len, gone.values())) > max(2, allowed)
        for account, pages in gone.items():
            text = f"{_such_as(pages, 'stored article', 'not read again')}; the record is kept"
            account.add("gone", text, pages, len(pages), is_grave=are_many)

    def _page_numbers(self) -> None:
        rows = self._listings.imprints(self.issue_fields)
        for _, group in groupby(rows, attrgetter("site", *self.issue_fields)):
            articles = list(group)
            if not (account := self._account_of(articles)):
                continue
            account.is_special |= any("." in (each.number or "") for each in articles)
            spans = [span for each in articles if (span := span_of(each.pages, each.volume))]
            if not spans or account.waiting or not account.read or account not in self._in_scope:
                continue
            gaps = gaps_in(spans, starts_at_one=self.is_regular and not account.is_special)
            # An article that is known, and gave no page numbers, stands in one of them.
            known = max(account.size, len(articles)) - len(spans)
            if (lacking := sum(gap.articles for gap in gaps) - known) > 0:
                is_large = any(gap.articles > 1 + known for gap in gaps)
                are_repeated = lacking > most_gaps_between_parts(spans)
                named = ", ".join(f"{gap.first}–{gap.last}" for gap in gaps[:_GAPS_NAMED])
                text = f"no article is stored for pages {named}{', …' if gaps[_GAPS_NAMED:] else ''}"
                account.add("pages", text, account.read, lacking, is_grave=is_large or are_repeated)

    def _account_of(self, articles: list[Any]) -> Account | None:
        """The listing of one printed issue. None for a list such as "most read", which draws on many."""
        [(account, count)] = Counter(map(self.accounts.of, articles)).most_common(1)
        is_an_issue = articles[0].number or articles[0].printed_issue
        return account if account and is_an_issue and 2 * count > account.listed else None

    def _unread_issues(self) -> None:
        absent, empty = [], []
        for account in self._issues:
            if not account.listings:
                continue
            first, *further = account.listings
            for page in further:
                if page.state in (State.MISSING, State.SKIPPED, State.DISALLOWED, *_FAILED):
                    # A pager may offer one page too many.
                    account.add("unread", not_read(page), [page], is_grave=page.state != State.MISSING)
            if self._is_no_issue(account):
                continue
            if first.state in (State.MISSING, State.SKIPPED):
                absent.append(account)
            elif first.state in (State.DISALLOWED, *_FAILED):
                account.add("unread", not_read(first), [first])
            elif first.state == State.DONE and first.reason and not account.listed and not first.signs:
                empty.append(account)
        self._absent_issues(absent)
        for account in empty:
            issue = account.finding.issue
            is_announced = (issue is None or issue > self._last[account.finding.site]) and len(empty) == 1
            account.add("empty", "its page lists no article", account.read, is_grave=not is_announced)

    def _is_no_issue(self, account: Account) -> bool:
        """Whether it only has the address of one."""
        return False

    def _absent_issues(self, absent: list[Account]) -> None:
        for account in absent:
            first = account.listings[0]
            account.add("absent", not_read(first), [first], is_grave=len(absent) > 1 or account.listed > 0)

    def _own_word(self, account: Account) -> None:
        """What its pages say of themselves."""
        read, finding = account.read, account.finding
        stated = max((page.stated or 0 for page in read), default=0)
        finding.expected = max(stated, account.size) or None
        if any(page.shown is None for page in read) or self._is_no_issue(account):
            return
        shown = sum(page.shown for page in read)
        found = self._found(account, shown)
        if stated and stated <= found:
            return
        if stated and not any(page.state == State.HELD for page in account.listings):
            account.add("count", signs.stated(stated, found), read, stated - found)
        for sign in dict.fromkeys(sign for page in read for sign in page.signs):
            account.add(kind_of_sign(sign), sign, read)
        if 2 * shown < account.listed and (not shown or account.listed >= SMALLEST_NEIGHBOUR):
            account.add(
                "blind", f"its page shows {shown:,} of the {account.listed:,} that it has listed", read
            )
        elif not account.listed and not shown and self._has_gone_blind(read[0]):
            account.add("blind", _blind(read[0]), read)

    def _found(self, account: Account, shown: int) -> int:
        """An article belongs to the first listing that names it, and others may show it too."""
        return max(account.listed, shown)

    def _has_gone_blind(self, page: Any) -> bool:
        return bool(2 * page.leads < page.most_leads)

    def _unlisted(self, account: Account, has_sitemap: bool) -> None:
        if (count := account.unlisted) and not has_sitemap:
            is_all = any(page.stated and page.stated <= account.size for page in account.read)
            text = f"other pages link to {counted(count, 'article')} that it does not list"
            account.add("unlisted", text, account.read, count, is_grave=count > 1 and not is_all)

    def _small_issues(self) -> None:
        numbered = [
            each for each in self.accounts.values() if each.finding.issue and each.listed and each.read
        ]
        numbered.sort(key=attrgetter("finding.site", "finding.issue"))
        for _, group in groupby(numbered, attrgetter("finding.site")):
            issues = list(group)
            # The newest may be filling up.
            for at, account in enumerate(issues[:-1]):
                sides = (issues[max(0, at - _NEIGHBOURS) : at], issues[at + 1 : at + 1 + _NEIGHBOURS])
                usual = int(min(median(each.size for each in side) for side in sides if side))
                is_told = account.is_special or any(
                    page.stated or _SPECIAL.search(page.title or "") for page in account.read
                )
                is_small = usual >= max(SMALLEST_NEIGHBOUR, SMALL_ISSUE_RATIO * account.size)
                if is_small and not is_told and account in self._in_scope:
                    text = f"it has {counted(account.size, 'article')}, and its neighbours about {usual:,}"
                    account.add("small", text, account.read, is_grave=self.is_regular)

    def _other_listing(self, page: Any) -> None:
        def add(kind: str, text: str, *, is_grave: bool = True) -> None:
            account = self.accounts.named(page.key, page.site)
            account.finding.subject = account.finding.url = page.url
            account.add(kind, text, [page], is_grave=is_grave)

        if page.kind == Kind.SITEMAP:
            if page.state in (State.SKIPPED, State.GIVEN_UP):
                add("unread", f"it was not read ({page.reason})", is_grave=False)
        elif page.state == State.GIVEN_UP:
            add("unread", not_read(page))
        elif page.state == State.DONE and page.shown is not None and page.via != Via.GUESS:
            if self._has_gone_blind(page):
                add("blind", _blind(page))
            # Where issues are numbered on, those that an index hides are guessed.
            for sign in page.signs if not self.is_regular else ():
                add(HIDDEN, sign)


def _such_as(pages: list[Any], noun: str, fate: str) -> str:
    which = "such as " if pages[1:] else ""
    return f"{counted(len(pages), noun)} {fate}, {which}{pages[0].url} ({pages[0].reason})"


def kind_of_sign(sign: str) -> str:
    return HIDDEN if sign in signs.OF_A_SCRIPT else "links"


def not_read(page: Any) -> str:
    return f"{page.url} was not read ({page.reason})"


def _blind(page: Any) -> str:
    return f"it leads to {counted(page.leads, 'listing')}, and has led to {page.most_leads:,}"
