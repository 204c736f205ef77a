"""Declare a journal by its start pages, and by the patterns of its listings' and its articles' addresses."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import ClassVar

from scrapy import Request

from moluch_crawler.errors import WrongUsage
from moluch_crawler.extraction.selectors import Selectors
from moluch_crawler.sources.contract import Source
from moluch_crawler.sources.journal.declared import DeclaredJournal
from moluch_crawler.spiders.base import HarvestSpider

Patterns = str | re.Pattern[str] | Iterable[str | re.Pattern[str]]

_DECLARED = ("start_urls", "listings", "articles", "selectors")
_FLAGS = {"i": re.IGNORECASE, "x": re.VERBOSE, "a": re.ASCII}


class JournalSpider(HarvestSpider):
    listings: ClassVar[Patterns] = ()
    """The pages that lead to articles, such as issues. With none, the start pages list them."""
    articles: ClassVar[Patterns] = ()
    selectors: ClassVar[Mapping[str, str]] = {}
    """CSS or XPath by field, tried before the general rules."""

    argument_names: ClassVar[tuple[str, ...]] = (
        "start_url",
        "seeds",
        "order",
        "years",
        "match",
        "refresh",
        "topic",
        "full_text",
        "accept_drift",
        "accept_shortfall",
        "selectors",
        "browser",
    )
    components = {
        "DOWNLOADER_MIDDLEWARES": {
            "moluch_crawler.middlewares.browser.BrowserMiddleware": 5,
            "moluch_crawler.middlewares.read_ahead.ReadAheadMiddleware": 10,
        }
    }

    @classmethod
    def declared_source(cls) -> Source:
        for name in vars(cls).keys() - set(_DECLARED):
            close = get_close_matches(name, _DECLARED, 1, 0.9)
            if close and close[0] not in vars(cls) and not callable(getattr(cls, name)):
                raise WrongUsage(f"{cls.__name__}.{name} means nothing here. Did you mean `{close[0]}`?")
        if not cls.articles:
            raise WrongUsage(
                f'{cls.__name__} has no `articles`. Give the pattern of their addresses, like r"/paper/\\d+$".'
            )
        listings, articles = cls._patterns("listings"), cls._patterns("articles")
        journal = DeclaredJournal(selectors=cls.declared_selectors(), listings=listings, articles=articles)
        return journal.starting_at(cls.declared_start_urls())

    @classmethod
    def declared_selectors(cls) -> Selectors:
        try:
            return Selectors.parse(cls.selectors)
        except WrongUsage as error:
            raise WrongUsage(f"{cls.__name__}.selectors: {error}") from None

    @classmethod
    def handles_request(cls, request: Request) -> bool:
        return bool(cls.articles) and cls.declared_source().owns(request.url)

    @classmethod
    def _patterns(cls, name: str) -> tuple[str, ...]:
        """As plain text, which a collection can remember."""
        given = getattr(cls, name) or ()
        try:
            compiled = [
                re.compile(each) for each in ([given] if isinstance(given, str | re.Pattern) else given)
            ]
        except (re.error, TypeError) as error:
            raise WrongUsage(
                f"{cls.__name__}.{name} is no regular expression: {error}. Correct it."
            ) from None
        return tuple(
            "".join(f"(?{letter})" for letter, flag in _FLAGS.items() if each.flags & flag) + each.pattern
            for each in compiled
        )
