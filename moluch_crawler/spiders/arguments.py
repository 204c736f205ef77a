"""Parses and checks a spider's `-a` arguments and its selectors file, before any request is sent."""

import re
import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, NamedTuple, Self

from moluch_crawler.errors import WrongUsage
from moluch_crawler.extraction.selectors import NO_SELECTORS, Selectors, flattened
from moluch_crawler.record import FIELDS, ISSUE_PAGE
from moluch_crawler.scheduler.topical import topic_terms
from moluch_crawler.store.articles import Articles
from moluch_crawler.store.database import Database
from moluch_crawler.store.options import save_selectors, stored_selectors
from moluch_crawler.store.search.query import ANY_OF, Match, typed_query
from moluch_crawler.utils.console import say, warn
from moluch_crawler.utils.files import typed_path
from moluch_crawler.utils.url_lists import read_seeds
from moluch_crawler.utils.urls import parse_url, site_of
from moluch_crawler.utils.user_files import read_text
from moluch_crawler.utils.values import Ranges, json_text

ORDERS = ("bfs", "dfs", "tfidf", "hits")
_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")
_MAX_SITES_NAMED = 5
_MAX_SELECTORS_BYTES = 2**20
# tomllib needs memory in proportion to the square of the number of parts in a dotted key.
_MAX_DOTS = 2_000

_QUOTED_OR_SPACE = re.compile(r"""("(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?)|[^\S\n]""")


class SelectorsFile(NamedTuple):
    """Holds the CSS selectors that a user's TOML file gives for one site's fields."""

    path: str
    site: str | None
    selectors: Selectors
    removed: frozenset[str] = frozenset()
    """The names to which the file gives an empty selector."""

    @classmethod
    def read(cls, path: str) -> Self:
        """Read the file, or raise WrongUsage."""
        lines = [
            line.strip()
            for line in read_text(typed_path(path), "selectors", _MAX_SELECTORS_BYTES).splitlines()
        ]
        # Text that was copied from a chat or a web page may have a code fence around it.
        text = _with_plain_spaces("\n".join("" if line.startswith("```") else line for line in lines))
        if text.count(".") > _MAX_DOTS:
            raise WrongUsage(
                f"{path} has over {_MAX_DOTS:,} dots, which is too many for a selectors file. "
                'Write one line for each field, like section = "span.rubric".'
            )
        try:
            table = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise WrongUsage(
                f'{path} is not valid TOML: {error}. Write each line like section = "span.rubric", in straight '
                "quotes, or in 'single' ones if the selector holds a \" or a \\."
            ) from None
        try:
            site = _site_named(table.pop("site")) if "site" in table else None
            selectors = {
                field: _with_plain_spaces(value) if isinstance(value, str) else value
                for field, value in flattened(table).items()
                if value != ""
            }
            return cls(path, site, Selectors.parse(selectors), frozenset(flattened(table).keys() - selectors))
        except WrongUsage as error:
            raise WrongUsage(f"{path}: {error}") from None

    def added_to(self, earlier: Selectors | None) -> Selectors:
        """Return the earlier selectors with the file's changes, and say what becomes of them.

        An empty file removes them all.
        """
        old, given = earlier.as_dict() if earlier else {}, self.selectors.as_dict()
        if unknown := self.removed - old.keys():
            warn(f"{self.path} has an empty selector for `{min(unknown)}`, and there is none to remove.")
        changed = self.removed | given.keys() or old.keys()
        kept = {name: each for name, each in old.items() if name not in changed}
        lost = {name: each for name, each in old.items() if name in changed and each != given.get(name)}
        selectors = Selectors.parse(kept | given)
        if kept:
            say(f'These earlier selectors still apply: {_as_lines(kept)}. To remove one, set it to "".')
        if lost:
            warn(f"{self.path} replaces or removes these earlier selectors: {_as_lines(lost)}.")
        return selectors

    def remember(self, database: Database, sites: Collection[str]) -> bool:
        """Add the selectors to the collection's, and return whether those for articles' own pages have changed."""
        site = self.site_among(sites)
        earlier = stored_selectors(database).get(site, NO_SELECTORS)
        save_selectors(database, site, selectors := self.added_to(earlier))
        if Articles(database).has_any_from(site, ISSUE_PAGE):
            self.warn_of_entries()
        return selectors.of_own_pages() != earlier.of_own_pages()

    def warn_of_entries(self) -> None:
        """Warn of a selector that cannot correct the records that come from a listing alone."""
        if names := self.selectors.of_own_pages().keys() - self.selectors.names_of_entries():
            warn(
                f"the selector of `{min(names)}` does not apply to the articles that have no page of their own. "
                'For those, put it under [entries]: see "Correct a table of contents" in docs/problems.md.'
            )

    def site_among(self, sites: Collection[str]) -> str:
        """Return the site that the file applies to, or raise WrongUsage if it is not clearly one of `sites`."""
        if self.site is None and len(sites) == 1:
            return next(iter(sites))
        if self.site and (self.site in sites or not sites):
            return self.site
        known = ", ".join(sorted(sites)[:_MAX_SITES_NAMED]) + (", …" if len(sites) > _MAX_SITES_NAMED else "")
        problem = (
            f"names {self.site}, which is not among them" if self.site else "does not say which it is for"
        )
        raise WrongUsage(
            f'The sites here are {known or "unknown"}, and {self.path} {problem}. Give it a line site = "…".'
        )


def _as_lines(selectors: Mapping[str, str]) -> str:
    return "; ".join(f"{name} = {json_text(each)}" for name, each in selectors.items())


@dataclass(frozen=True)
class Arguments:
    """Holds the parsed `-a` arguments of any of our spiders. docs/reference.md describes each."""

    start_urls: tuple[str, ...]
    order: str | None = None
    topic: str | None = None
    years: Ranges | None = None
    issues: Ranges | None = None
    refresh: str | None = None
    full_text: bool = False
    follow: str = "site"
    accept_drift: tuple[str, ...] = ()
    accept_shortfall: tuple[str, ...] = ()
    selectors: SelectorsFile | None = None
    browser: bool = False
    match: Match | None = None
    via: str | None = None
    set_spec: str | None = None
    enrich: bool = False

    @classmethod
    def parse(
        cls, typed_arguments: Mapping[str, Any], names: Sequence[str], orders: Sequence[str] = ORDERS
    ) -> Self:
        """Parse the arguments, or raise WrongUsage. `names` are those that the spider takes."""
        for name, value in typed_arguments.items():
            if name not in names:
                raise WrongUsage(
                    f"This spider has no argument {name!r}.{_suggestion(name, names)} It takes: {', '.join(names)}."
                )
            if not str(value).strip():
                # An unset shell variable must not turn a small crawl into the whole journal.
                raise WrongUsage(f"{name}= has no value. Give one, or leave the argument out.")
        text = {name: str(value).strip() for name, value in typed_arguments.items()}
        order = _choice(text, "order", orders)
        if "topic" in text:
            topic_terms(text["topic"])
        return cls(
            start_urls=_start_urls(text),
            order=order,
            match=_match(text["match"]) if "match" in text else None,
            topic=text.get("topic"),
            years=Ranges.of_years(text["years"]) if "years" in text else None,
            issues=Ranges.of_issues(text["issues"]) if "issues" in text else None,
            refresh=_choice(text, "refresh", ("all", "failed")),
            full_text=_switch(text, "full_text"),
            follow=_choice(text, "follow", ("site", "any")) or "site",
            accept_drift=_fields(text["accept_drift"]) if "accept_drift" in text else (),
            accept_shortfall=tuple(filter(None, map(str.strip, text.get("accept_shortfall", "").split(",")))),
            selectors=SelectorsFile.read(text["selectors"]) if "selectors" in text else None,
            browser=_switch(text, "browser"),
            via=_choice(text, "via", ("oai", "sitemap", "links")),
            set_spec=text.get("set"),
            enrich=_switch(text, "enrich"),
        )

    def excludes(self, year: int | None) -> bool:
        """Return whether `years` leaves out an article of this year. One with no year is never left out."""
        return bool(self.years and year and year not in self.years)


def _start_urls(text: Mapping[str, str]) -> tuple[str, ...]:
    urls = []
    if "start_url" in text:
        if not (url := parse_url(text["start_url"])):
            raise WrongUsage(
                f"start_url={text['start_url']!r} is not a URL. Write it like https://moluch.ru/archive/"
            )
        urls.append(url)
    if "seeds" in text:
        urls += read_seeds(text["seeds"])
    return tuple(urls)


def _match(text: str) -> Match:
    queries = []
    for each in f" {text} ".split(ANY_OF):
        typed = each.strip()
        if not (query := typed_query(typed, "Repeat -a match=QUERY to fetch what any of them matches.")):
            raise WrongUsage(
                f'match={typed!r} has no word. Give words, as for a search: -a match="берёзовая роща"'
            )
        queries.append(query)
    return Match(queries)


def _choice(text: Mapping[str, str], name: str, choices: Sequence[str]) -> str | None:
    return _one_of(name, text[name], choices) if name in text else None


def _switch(text: Mapping[str, str], name: str) -> bool:
    return _choice(text, name, _YES + _NO) in _YES


def _fields(text: str) -> tuple[str, ...]:
    names = tuple(_one_of("accept_drift", name.strip(), (*FIELDS, "all")) for name in text.split(","))
    return FIELDS if "all" in names else names


def _one_of(name: str, value: str, choices: Sequence[str]) -> str:
    if value.lower() not in choices:
        raise WrongUsage(
            f"{name}={value!r} is not valid.{_suggestion(value, choices)} Choose one of: {', '.join(choices)}."
        )
    return value.lower()


def _suggestion(word: str, choices: Sequence[str]) -> str:
    close = get_close_matches(word.lower(), choices, n=1)
    return f" Did you mean {close[0]}?" if close else ""


def _with_plain_spaces(text: str) -> str:
    """Replace no-break and other unusual spaces, except in quotes, where they may be meant."""
    return _QUOTED_OR_SPACE.sub(lambda match: match[1] or " ", text)


def _site_named(name: object) -> str:
    if not (url := parse_url(str(name))):
        raise WrongUsage(f'site = {name!r} is not a site. Write it like site = "moluch.ru".')
    return site_of(url)
