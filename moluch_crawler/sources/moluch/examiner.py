"""What running numbers add to the evidence: each number up to the last is an issue."""

import re
from collections.abc import Iterator
from typing import Any

from moluch_crawler.sources.journal import signs
from moluch_crawler.sources.journal.accounts import Account
from moluch_crawler.sources.journal.examiner import Examiner, kind_of_sign, not_read
from moluch_crawler.sources.journal.plan import LISTS_NOTHING
from moluch_crawler.store.audits import HIDDEN
from moluch_crawler.store.issues import FARTHEST_ANNOUNCED
from moluch_crawler.store.tables import State, Via

NO_SUCH_ISSUE = 99_999
"""Asked for to learn how the site answers for an issue that it does not have."""
MOST_MISSING_NUMBERS = 3
_ISSUES_TO_A_MISSING_NUMBER = 10
_REFUSAL = re.compile(r"bot check|maintenance|captcha|challenge|HTTP (?:429|503)", re.I)


def is_unclear(page: Any) -> bool:
    """Whether a guess had an answer that says neither yes nor no."""
    return bool(page.state == State.SKIPPED or (page.state == State.MISSING and page.reason == LISTS_NOTHING))


class MoluchExaminer(Examiner):
    issue_fields = ("issue_number",)
    is_regular = True

    def name_of(self, site: str, issue: int | None, listing: str | None) -> str | None:
        if issue is None:
            return None
        return f"issue {issue}" if len(self._sites) == 1 else f"{site} issue {issue}"

    def never_examined(self) -> Iterator[Any]:
        return (page for page in super().never_examined() if page.issue <= self._last[page.site])

    def _account_of(self, articles: list[Any]) -> Account | None:
        name = self.name_of(articles[0].site, articles[0].issue_number, None)
        return self.accounts.get(name or "")

    def _found(self, account: Account, shown: int) -> int:
        return account.size

    def _has_gone_blind(self, page: Any) -> bool:
        """An index may show this year's issues alone."""
        return page.issue is None and page.most_leads > 0 and not page.leads

    def _is_no_issue(self, account: Account) -> bool:
        """A number past the last issue that no page links to, or one far past it, such as a year."""
        past = (account.finding.issue or 0) - self._last[account.finding.site]
        is_linked = account.listings[0].via in (Via.LINK, Via.START)
        has_any = self._last[account.finding.site] > 0
        return past > 0 and (not is_linked or (has_any and past > FARTHEST_ANNOUNCED))

    def _unread_issues(self) -> None:
        super()._unread_issues()
        for site in sorted(self._sites):
            self._past_the_last(site)

    def _absent_issues(self, absent: list[Account]) -> None:
        numbers = {(each.finding.site, each.finding.issue) for each in absent}
        present = sum(bool(each.listed) for each in self._issues)
        allowed = min(MOST_MISSING_NUMBERS, max(1, present // _ISSUES_TO_A_MISSING_NUMBER))
        for account in absent:
            first = account.listings[0]
            is_in_a_row = any((first.site, first.issue + step) in numbers for step in (-1, 1))
            is_there = account.size or (is_unclear(first) and self._says_no(first.site))
            is_grave = bool(len(absent) > allowed or is_in_a_row or is_there)
            if is_unclear(first) and first.signs:
                account.add(kind_of_sign(first.signs[0]), first.signs[0], [first])
            else:
                account.add("absent", not_read(first), [first], is_grave=is_grave)

    def _says_no(self, site: str) -> bool:
        """Whether the site is known to say so plainly, when it has no such issue."""
        control = self.accounts.get(self.name_of(site, NO_SUCH_ISSUE, None) or "")
        return bool(
            control and control.listings[0].state == State.MISSING and not is_unclear(control.listings[0])
        )

    def _past_the_last(self, site: str) -> None:
        """Sites answer in all sorts of ways for an issue that is not out yet, but not with a bot check."""
        probes = [each.listings[0] for each in self._issues if each.listings and each.finding.site == site]
        unclear = [
            page
            for page in probes
            if page.via == Via.PROBE and self._last[site] < page.issue < NO_SUCH_ISSUE and is_unclear(page)
        ]
        # One issue may be announced before it has articles.
        if not unclear or (len(unclear) == 1 and unclear[0].reason == LISTS_NOTHING and not unclear[0].signs):
            return
        page = next((each for each in unclear if _REFUSAL.search(each.reason or "")), None)
        is_grave = bool(page or (self._says_no(site) and (unclear[1:] or unclear[0].signs)))
        page = page or unclear[0]
        why = page.signs[0] if page.reason == LISTS_NOTHING and page.signs else page.reason
        account = self.accounts.named(f"the numbers past the last issue of {site}", site)
        text = f"{page.url} was not read, and may be an issue ({why})"
        account.add(HIDDEN if why in signs.OF_A_SCRIPT else "unread", text, unclear, is_grave=is_grave)
