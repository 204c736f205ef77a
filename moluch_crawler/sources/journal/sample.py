"""A journal's sample: its index, issues from the oldest to the newest, and articles of each."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import mean

from moluch_crawler.addresses.base import Address, Kind
from moluch_crawler.record import Record
from moluch_crawler.sources.journal.page_numbers import gaps_in, most_gaps_between_parts, span_of
from moluch_crawler.sources.journal.source import Journal
from moluch_crawler.sources.sample import MOST_STARTS, Sampler, Seen, Survey, spread
from moluch_crawler.store.tables import State
from moluch_crawler.terminal.console import counted

ISSUES = 6
FEWEST_ISSUES = 3
ARTICLES_PER_ISSUE = 14
MOST_PAGES_OF_A_LISTING = 12
_MOST_LEVELS = 3
"""Of listings below the index, such as a year, a volume and an issue."""


@dataclass
class Issue:
    first: Seen
    pages: list[Seen] = field(default_factory=list)
    is_all_read: bool = True
    """Whether `pages` are all of its listing."""
    addresses: dict[str, Address] = field(default_factory=dict)
    """Of the articles that a harvest would find, by key."""
    articles: list[Seen] = field(default_factory=list)
    unlisted: int = 0
    """Those that only other articles link to."""

    @property
    def records(self) -> list[Record]:
        return [seen.reading.extraction.record for seen in self.articles if seen.reading.extraction]


@dataclass(eq=False)
class JournalSampler(Sampler):
    source: Journal

    def __post_init__(self) -> None:
        self.years: dict[int, int] = {}
        self._met: set[str] = set()
        self._hidden: list[str] = []
        self.notes: list[str] = []

    async def survey(self) -> Survey:
        index, listed = await self._read_index()
        known = [each for each in await self.with_unlinked(listed) if self._is_in_scope(each)]
        if all(each.issue is not None for each in known):
            known.sort(key=lambda each: each.issue or 0)
        survey = Survey(hidden=self._hidden, needs_every_page=True)
        self._hidden += [
            f"{seen.address.url} : {sign}" for seen in index for sign in self.signs_on_index(seen)
        ]
        self._met |= {each.key for each in known}
        issues: list[Issue] = []
        weights = []
        for address in spread(known, ISSUES):
            if len(issues) < FEWEST_ISSUES or not self.visitor.is_late:
                issue, weight = await self._issue_under(address, is_guess=address.key not in listed)
                if issue:
                    issues.append(issue)
                weights.append(weight)
        await self._read_articles(issues)
        issues.sort(key=lambda issue: (issue.first.address.issue or 0, _year_of(issue) or 0))
        for issue in issues:
            self._hidden += [f"{issue.first.address.url} : {sign}" for sign in self._signs_in(issue)]
        survey.problems += self._lacking(issues, absent=weights.count(0))
        count = round(len(known) * mean(weights)) if weights else 0
        if index:
            survey.lines.append(
                f"The index ({counted(len(index), 'page')} read) leads to {counted(count, 'issue')}."
            )
        survey.lines += map(_describe, issues)
        self._estimate(survey, issues, count, len(index))
        return survey

    async def with_unlinked(self, listed: dict[str, Address]) -> list[Address]:
        """The index's issues, and those that a harvest would find in other ways."""
        return list(listed.values())

    def unlisted_articles(self, issue: Address) -> list[Address]:
        return []

    def signs_on_index(self, seen: Seen) -> list[str]:
        return seen.reading.signs_of_more

    async def _read_index(self) -> tuple[list[Seen], dict[str, Address]]:
        starts = spread(self.job.starts, MOST_STARTS)
        issues = {each.key: each for each in self.job.starts if each.kind is Kind.ISSUE}
        waiting = deque(each for each in starts if each.kind is not Kind.ISSUE)
        self._met |= {each.key for each in self.job.starts}
        pages: list[Seen] = []
        while waiting and len(pages) < MOST_PAGES_OF_A_LISTING:
            # From both ends, so that a long pager shows its oldest years too.
            seen = await self.visitor.visit(waiting.pop() if len(pages) % 2 else waiting.popleft())
            pages.append(seen)
            self.years |= seen.reading.issue_years
            for address in self.onward(seen):
                if address.key not in self._met and address.kind is not Kind.ARTICLE:
                    self._met.add(address.key)
                    if address.kind is Kind.INDEX or self.source.continues(seen.address, address):
                        waiting.append(address)
                    else:
                        issues[address.key] = address
        if waiting:
            self.notes.append(f"The index has more than {len(pages)} pages: the rest were not read.")
        return pages, issues

    def _is_in_scope(self, address: Address) -> bool:
        arguments, issue = self.job.arguments, address.issue
        if issue is not None and arguments.issues and issue not in arguments.issues:
            return False
        return not arguments.excludes(self.years.get(issue or 0))

    async def _issue_under(self, address: Address, *, is_guess: bool) -> tuple[Issue | None, int]:
        """With how many issues it stands for: the page may be a year's, and then one of its issues is read."""
        weight = 1
        for _ in range(_MOST_LEVELS):
            seen = await self.visitor.visit(address, is_guess=is_guess)
            if seen.state is not State.DONE:
                return None, 0 if is_guess else weight
            below = {
                each.key: each
                for each in self.onward(seen)
                if each.kind is Kind.ISSUE and each.key not in self._met
                if not self.source.continues(seen.address, each)
            }
            lists_articles = any(link.listed for link in seen.reading.links)
            if not below or lists_articles or self.source.citing.has_running_numbers:
                break
            self._hidden += [f"{address.url} : {sign}" for sign in seen.reading.signs_of_more]
            self._met |= below.keys()
            address, weight = list(below.values())[len(below) // 2], weight * len(below)
        return await self._read_listing(seen), weight

    async def _read_listing(self, first: Seen) -> Issue:
        issue = Issue(first, [first])
        met, waiting = {first.address.key}, deque[Address]()
        while True:
            seen, before = issue.pages[-1], len(issue.addresses)
            onward = {each.key: each for each in self.onward(seen)}
            listed = (link.address for link in seen.reading.links if link.listed)
            issue.addresses |= {each.key: each for each in listed if each.key in onward}
            # Some pagers always offer a next page.
            if len(issue.addresses) > before or seen is first:
                further = [
                    each for each in onward.values() if each.kind is Kind.ISSUE and each.key not in met
                ]
                further = [each for each in further if self.source.continues(first.address, each)]
                met |= {each.key for each in further}
                waiting += further
            if not waiting or len(issue.pages) == MOST_PAGES_OF_A_LISTING or self.visitor.is_late:
                break
            issue.pages.append(await self.visitor.visit(waiting.popleft()))
        issue.is_all_read = not waiting
        issue.addresses |= {each.key: each for each in self.unlisted_articles(first.address)}
        return issue

    async def _read_articles(self, issues: list[Issue]) -> None:
        """One of each issue in turn, so that all have some when the time is up."""
        queues = [deque(spread(list(issue.addresses.values()), ARTICLES_PER_ISSUE)) for issue in issues]
        for turn in range(ARTICLES_PER_ISSUE):
            for issue, queue in zip(issues, queues, strict=True):
                if queue and not (turn and self.visitor.is_late):
                    issue.articles.append(seen := await self.visitor.visit(queue.popleft()))
                    for address in self.onward(seen):
                        is_sibling = address.issue is not None and address.issue == issue.first.address.issue
                        if is_sibling and address.kind is Kind.ARTICLE and address.key not in issue.addresses:
                            issue.addresses[address.key] = address
                            issue.unlisted += 1
                            queue.append(address)

    def _signs_in(self, issue: Issue) -> list[str]:
        signs = [sign for seen in issue.pages for sign in seen.reading.signs_of_more]
        stated, found = issue.first.reading.stated_count, len(issue.addresses)
        if stated and stated <= found:
            return []
        if stated and issue.is_all_read and not signs:
            signs.append(f"it states {stated:,} articles and leads to {found:,}")
        if issue.is_all_read:
            if issue.unlisted > 1 and not self.robots.sitemaps:
                signs.append(f"other pages link to {issue.unlisted} articles that it does not list")
            signs += _signs_in_page_numbers(issue, starts_at_one=self.source.citing.has_running_numbers)
        return list(dict.fromkeys(signs))

    def _lacking(self, issues: list[Issue], absent: int) -> Iterator[str]:
        """One number may have been skipped, and the newest issue may have no article yet."""
        if absent > 1:
            yield (
                f"{absent} of the issue numbers that the index omits gave no page. "
                "Check them in a browser: a harvest would tell of each as a shortfall."
            )
        empty = [issue.first for issue in issues if not issue.addresses and not self._signs_in(issue)]
        if empty[1:] or (empty and empty[0].address.issue and empty[0] is not issues[-1].first):
            yield (
                f"{empty[0].address.url} lists no article. Look at it with `scrapy inspect`, "
                "or try -a browser=1 if a script shows them."
            )

    def _estimate(self, survey: Survey, issues: list[Issue], count: int, index_pages: int) -> None:
        survey.lines += self.notes
        if not any(issue.addresses for issue in issues):
            arguments = self.job.arguments
            step = (
                "Check `years` and `issues`" if arguments.years or arguments.issues else "Check the address"
            )
            survey.problems.append(
                f"No article was found. {step}, or look at {self.job.start_urls[0]} with `scrapy inspect`."
            )
            return
        sizes = [max(len(issue.addresses), issue.first.reading.stated_count or 0) for issue in issues]
        survey.articles = round(count * mean(sizes))
        listings = round(count * mean(len(issue.pages) for issue in issues))
        survey.pages = {Kind.INDEX: index_pages, Kind.ISSUE: listings, Kind.ARTICLE: survey.articles}


def _signs_in_page_numbers(issue: Issue, *, starts_at_one: bool) -> list[str]:
    """The articles that were not read stand in the gaps, so only what they cannot fill is a sign."""
    records = issue.records
    if len({(record["year"], record["number"]) for record in records}) != 1 or not records[0]["number"]:
        # No listing of one printed issue.
        return []
    spans = [span for record in records if (span := span_of(record["pages"], record["volume"]))]
    gaps = gaps_in(spans, starts_at_one=starts_at_one and "." not in records[0]["number"])
    lacking = sum(gap.articles for gap in gaps) - (len(issue.addresses) - len(spans))
    if not gaps or lacking <= most_gaps_between_parts(spans):
        return []
    widest = max(gaps, key=lambda gap: gap.articles)
    return [
        f"its page numbers leave room for at least {lacking} more articles, as on {widest.first}–{widest.last}"
    ]


def _year_of(issue: Issue) -> int | None:
    return next((record["year"] for record in issue.records if record["year"]), None)


def _describe(issue: Issue) -> str:
    found = f"{'' if issue.is_all_read else 'at least '}{counted(len(issue.addresses), 'article')}"
    return f"  {issue.first.address.url}  {_year_of(issue) or 'no year'}: {found}, {len(issue.records)} read"
