"""What a spider asks of a run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from moluch_crawler.addresses.base import Address
from moluch_crawler.crawl.arguments import Arguments


@dataclass(frozen=True)
class Job:
    spider: str
    start_keys: Sequence[str]
    """With the spider's name they name the crawl, which a later run takes up."""
    arguments: Arguments
    given: Mapping[str, str]
    """The arguments as typed, for the collection's history."""
    start_urls: Sequence[str]
    starts: Sequence[Address]
    """The pages that the run queues itself."""
    sites: set[str]
    """Those whose failure is the run's. An ordinary spider's grow as it meets them."""
    follows: Callable[[Address], bool]
    """Whether the spider's rules allow an address, also one that no page links to."""
