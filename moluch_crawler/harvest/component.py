"""How a Scrapy component joins a run."""

from collections.abc import Mapping
from typing import Self
from weakref import WeakKeyDictionary

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.misc import load_object

from moluch_crawler.harvest.parts import Parts

_parts: WeakKeyDictionary[Crawler, Parts] = WeakKeyDictionary()
_commands: WeakKeyDictionary[Crawler, Mapping[str, str]] = WeakKeyDictionary()


class Component:
    """A dataclass whose fields name the `Parts` that it needs. It takes part only in a harvest."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """The first component opens the collection."""
        if not harvests(crawler):
            raise NotConfigured
        if crawler not in _parts:
            _parts[crawler] = Parts(crawler, _commands.get(crawler, {}))
        return _parts[crawler].build(cls)


def harvests(crawler: Crawler) -> bool:
    """False for `scrapy shell` and its like, and for a spider that has chosen another scheduler."""
    settings = crawler.settings
    return not settings.getbool("MOLUCH_LOOK_ONLY") and issubclass(
        load_object(settings["SCHEDULER"]), Component
    )


def start_by_command(crawler: Crawler, arguments: Mapping[str, str]) -> None:
    """Scrapy itself keeps no list of a spider's arguments."""
    _commands[crawler] = arguments


def is_started_by_command(crawler: Crawler) -> bool:
    return crawler in _commands


def opened_parts(crawler: Crawler) -> Parts | None:
    """For whoever started the crawl, once it has ended."""
    return _parts.get(crawler)
