"""Gives each entry the chance that it is one of the journal's articles, by logistic regression on its signs.

An entry is weighed twice: first by its own signs, and then beside the entries that resemble it or stand near it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, MutableMapping, Sequence
from itertools import chain
from math import exp
from statistics import fmean
from typing import NamedTuple

from moluch_crawler.extraction.layout.outline import is_numbered
from moluch_crawler.extraction.layout.signs import Measured
from moluch_crawler.extraction.layout.site_pages import NewTable
from moluch_crawler.extraction.layout.weights import Signs, Weights, scaled, score_of, signs_of

LIKELY, POSSIBLE = 0.5, 0.25
"""A likely entry gives a record. One that is only possible is reported as missing, and the others are ignored."""
FIRST_SCORE = "the score of its own signs"
_UNLIKELY, _NEGLIGIBLE = 0.1, 0.02
_SURE = 8.0
"""This is the score of an entry about which there is no doubt."""
_MOST_ISSUES, _REACH = 3, 8
_LAST_SEGMENT = re.compile(r"[^/]*/?$")


def _chance(score: float) -> float:
    return 1 / (1 + exp(-score))


def _folder_of(name: str) -> str:
    return "pages in " + re.sub(r"\d+", "#", _LAST_SEGMENT.sub("", name.partition("?")[0], count=1))


def _shape_of(name: str) -> str:
    return "listings like " + re.sub(r"\d+", "#", name)


class _Group(NamedTuple):
    """Some entries, of which `articles` are expected to be articles."""

    articles: float = 0.0
    entries: int = 0

    def beyond(self, part: "_Group", subject: str) -> Signs:
        """Return the signs that the entries outside a part of the group give."""
        articles, entries = self.articles - part.articles, self.entries - part.entries
        favouring = {"are articles": articles / (entries + 1), "hold many articles": scaled(articles, 20)}
        return signs_of(subject, favouring, {"are no articles": (entries - articles) / (entries + 1)})


def _scores_of(entries: Iterable[Measured]) -> list[float]:
    """Return the first scores. A cover, a menu or a page that is still to come says nothing about its neighbours."""
    return [each.signs[FIRST_SCORE] for each in entries if each.is_an_article is not False]


def _group_of(entries: Iterable[Measured]) -> _Group:
    scores = _scores_of(entries)
    return _Group(sum(map(_chance, scores)), len(scores))


def _span_of(entries: Iterable[Measured]) -> range:
    """Return the places between the first and the last of the likely entries."""
    likely = [each.start for each in entries if each.signs[FIRST_SCORE] > 0]
    return range(min(likely, default=0) + 1, max(likely, default=0))


class _Bounds:
    """Limits the chances on one page by its structure, as the weights may be wrong on a new kind of site."""

    def __init__(self, weighed: Sequence[tuple[Measured, float]], *, is_an_item: bool) -> None:
        """`is_an_item` says whether the link to the page stands among articles."""
        likely = [entry for entry, chance in weighed if chance >= LIKELY]
        signed = Counter(str(entry.issue) for entry, _ in weighed if entry.is_signed)
        self._is_an_item = is_an_item
        self._blocks = Counter(entry.pattern.block for entry in likely)
        self._empty_issues = {issue for issue, count in signed.items() if count > 2}
        self._empty_issues -= {str(entry.issue) for entry in likely}

    def highest(self, entry: Measured) -> float:
        """Return the highest chance of an entry. With no link, it may be the page's citation or a line of its text."""
        if entry.is_linked:
            return 1
        if self._blocks.total() == 1 and not (entry.has_pages and self._is_in_an_issue(entry)):
            return 0
        return 1 if (entry.is_signed or entry.has_pages) and not self._is_an_item else POSSIBLE

    def is_in_the_contents(self, entry: Measured) -> bool:
        """Return whether a signed entry of a numbered issue has pages, a file, or a link to another site."""
        return entry.is_signed and (entry.has_pages or entry.leads_out) and self._is_in_an_issue(entry)

    def is_like_an_article(self, entry: Measured) -> bool:
        """Return whether an entry is set so much like an article that it must not be dropped without a word."""
        # A front page may mix its news with the articles.
        if (
            entry.is_linked
            and self._blocks[entry.pattern.block] > 1
            and (is_numbered(entry.issue) or not entry.own_page)
        ):
            return True
        is_expected = str(entry.issue) in self._empty_issues or self._blocks[entry.pattern.block] > 1
        return (entry.is_signed and is_expected and self._is_in_an_issue(entry)) or self.is_in_the_contents(
            entry
        )

    def _is_in_an_issue(self, entry: Measured) -> bool:
        return is_numbered(entry.issue) and not self._is_an_item


class Chances:
    """Weighs the entries of a site. Add every page before asking about one."""

    def __init__(self, new_table: NewTable, weights: Weights) -> None:
        self._weights = weights
        self._lists: MutableMapping[str, list[list[Measured]]] = new_table()
        self._groups: MutableMapping[str, _Group] = new_table()
        """The entries with each pattern, those of listings with similar URLs, and those that lead to each folder."""
        self._listed: MutableMapping[str, float] = new_table()
        """For each entry's own page, the highest chance of an entry that leads to it."""
        self._among_articles: MutableMapping[str, bool] = new_table()
        """The pages whose links are in a list of articles, or stand between such entries."""
        self._issues: MutableMapping[str, set[str]] = new_table()
        """The first few numbered issues in which each title is listed."""
        self._likely: Counter[bool] = Counter()
        """How many likely entries have a page or a file, and how many have neither."""
        self._articles = self._best_of_a_list = 0.0

    def add(self, name: str, lists: Sequence[Sequence[Measured]]) -> None:
        """Weigh a page's entries by their own signs."""
        self._lists[name] = scored = [list(map(self._scored, entries)) for entries in lists]
        span = _span_of(chain(*scored))
        for entries in scored:
            self._add_to((_shape_of(name), str(entries[0].pattern)), _group_of(entries))
            mean = fmean(scores) if len(scores := _scores_of(entries)) > 2 else 0
            self._best_of_a_list = max(self._best_of_a_list, mean)
            items = (
                each for each in entries if each.is_an_article is None and (mean > 0 or each.start in span)
            )
            self._among_articles.update((each.target, True) for each in items if each.target)
        for entry in (each for each in chain(*scored) if each.is_an_article is not False):
            one = _group_of([entry])
            self._articles += one.articles
            self._likely[entry.is_linked] += one.articles >= LIKELY
            if (
                is_numbered(entry.issue)
                and len(issues := self._issues.get(entry.title, set())) < _MOST_ISSUES
            ):
                self._issues[entry.title] = issues | {str(entry.issue)}
            if page := entry.own_page:
                self._add_to([_folder_of(page)], one)
                self._listed[page] = max(one.articles, self._listed.get(page, 0.0))

    def of(self, name: str) -> Iterator[tuple[float, str | None]]:
        """Yield the chance of each entry of a page, with the name of the entry's own page."""
        weights = self._weights.in_context
        weighed = [
            (entry, _chance(score_of(signs, weights)) if signs else float(bool(entry.is_an_article)))
            for entry, signs in self.in_context(name)
        ]
        bounds = _Bounds(weighed, is_an_item=name in self._among_articles)
        for entry, chance in weighed:
            if entry.is_an_article is not None:
                yield chance, entry.own_page
            elif self._repeats(entry) == _MOST_ISSUES - 1 and not (entry.is_signed or entry.own_page):
                # Every issue has this, as it has a cover.
                yield 0, None
            elif chance >= LIKELY:
                yield min(chance, bounds.highest(entry)), entry.own_page
            elif chance > _UNLIKELY and bounds.is_in_the_contents(entry):
                yield LIKELY, entry.own_page
            else:
                is_reported = (
                    chance > _NEGLIGIBLE and not self._repeats(entry) and bounds.is_like_an_article(entry)
                )
                yield max(chance, POSSIBLE * is_reported), entry.own_page

    def in_context(self, name: str) -> Iterator[tuple[Measured, Signs]]:
        """Yield each entry of a page, with the signs that the site's other entries give it if it is in doubt."""
        lists = self._lists[name]
        span, page = _span_of(chain(*lists)), _group_of(chain(*lists))
        opposing = {
            "is an article's page": self._listed.get(name),
            "is linked among articles": name in self._among_articles,
        }
        of_page = signs_of("the listing", {}, opposing)
        of_page |= self._group(_shape_of(name)).beyond(page, "the entries of listings with similar URLs")
        for entries in lists:
            its_list = _group_of(entries)
            shared = of_page | page.beyond(its_list, "the entries of the page's other lists")
            shared |= self._of_list(entries, its_list)
            for entry in entries:
                is_doubtful = entry.is_an_article is None
                yield entry, shared | self._of_entry(entry, its_list, span) if is_doubtful else {}

    def _of_list(self, entries: Sequence[Measured], its_list: _Group) -> Signs:
        gap = self._best_of_a_list - fmean(_scores_of(entries) or [0])
        return (
            self._group(str(entries[0].pattern)).beyond(its_list, "other entries with its pattern")
            | signs_of("the site", {"has many articles": scaled(self._articles - its_list.articles, 30)}, {})
            | signs_of("the list", {}, {"scores lower than the best": min(1.0, max(0.0, gap / _SURE))})
        )

    def _of_entry(self, entry: Measured, its_list: _Group, span: range) -> Signs:
        one, linked = _group_of([entry]), self._likely[True]
        opposing = {
            "has a title that other issues have": scaled(self._repeats(entry), _MOST_ISSUES - 1),
            "lacks the link that articles have": not entry.is_linked
            and scaled(linked, 100) * linked / (self._likely.total() + 2),
        }
        is_beside = bool(span) and span.start - _REACH <= entry.start < span.stop + _REACH
        favouring = {
            "stands among articles": entry.start in span,
            "has a link, and stands beside articles": is_beside and entry.is_linked,
            "is signed, and stands beside articles": is_beside and entry.is_signed,
        }
        signs = entry.signs | signs_of("the entry", favouring, opposing)
        if entry.own_page:
            signs |= self._group(_folder_of(entry.own_page)).beyond(one, "the pages beside its own")
        return signs | its_list.beyond(one, "the list's other entries")

    def _repeats(self, entry: Measured) -> int:
        """Return in how many further issues the title is listed, as that of a column or a cover is."""
        return max(0, len(self._issues.get(entry.title, ())) - 1)

    def _scored(self, entry: Measured) -> Measured:
        """Return the entry with the score of its signs in their place."""
        if entry.is_an_article is None:
            score = score_of(entry.signs, self._weights.signed if entry.is_signed else self._weights.unsigned)
        else:
            score = _SURE if entry.is_an_article else -_SURE
        return entry._replace(signs={FIRST_SCORE: score})

    def _group(self, key: str) -> _Group:
        return self._groups.get(key, _Group())

    def _add_to(self, keys: Iterable[str], more: _Group) -> None:
        for key in keys:
            articles, entries = self._group(key)
            self._groups[key] = _Group(articles + more.articles, entries + more.entries)
