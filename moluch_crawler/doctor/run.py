"""Takes the sample with the spider's own downloader, in a collection that is thrown away."""

from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler, CrawlerProcessBase
from scrapy.settings import Settings
from scrapy.utils.misc import load_object

from moluch_crawler.crawl.control import Interrupted
from moluch_crawler.crawl.outcome import Outcome
from moluch_crawler.crawl.robots import Robots
from moluch_crawler.doctor.visits import GivenUp, Visits
from moluch_crawler.errors import MoluchError, WrongUsage
from moluch_crawler.files.folder import DataFolder
from moluch_crawler.harvest.component import opened_parts
from moluch_crawler.harvest.downloading import keep_to_downloading
from moluch_crawler.harvest.launch import crawl_to_the_end
from moluch_crawler.sources.sample import Sampler, Survey
from moluch_crawler.store import facts
from moluch_crawler.store.database import Database, NoCollection
from moluch_crawler.store.lock import open_for_writing
from moluch_crawler.terminal.console import say

_IMPATIENT = {"RETRY_TIMES": 2, "MOLUCH_OUTAGE_SECONDS": 10}


@dataclass
class Sample:
    visits: Visits
    robots: Robots
    outcome: Outcome
    settings: Settings
    keeps_warc: bool
    survey: Survey | None = None
    """None if the sample was given up, or cut short."""
    is_given_up: bool = False


def take_sample(process: CrawlerProcessBase, spider: type[Spider], arguments: Mapping[str, str]) -> Sample:
    if not hasattr(spider, "declared_source"):
        raise WrongUsage(f"{spider.name} reads pages in callbacks of its own. Name a JournalSpider, or web.")
    samples: list[Sample] = []
    errors: list[Exception] = []

    class Sampling(spider):  # type: ignore[misc, valid-type]
        @classmethod
        def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
            built: Self = super().from_crawler(crawler, *args, **kwargs)
            built.keeps_warc = crawler.settings.getbool("MOLUCH_WARC")
            keep_to_downloading(crawler.settings, scratch)
            crawler.settings.setdict(_IMPATIENT, "spider")
            return built

        async def start(self) -> AsyncIterator[Request]:
            visits, parts = Visits.from_crawler(self.crawler), opened_parts(self.crawler)
            assert parts
            sample = Sample(visits, parts.robots, parts.outcome, self.settings, self.keeps_warc)
            samples.append(sample)
            say(f"Taking a sample of {', '.join(sorted(parts.job.sites)[:3])}, for about a minute.")
            kind: type[Sampler] = load_object(parts.source.sampler)
            try:
                sample.survey = await kind(parts.source, parts.job, parts.robots, visits).survey()
            except (GivenUp, Interrupted) as error:
                sample.is_given_up = isinstance(error, GivenUp)
            except Exception as error:
                # Scrapy would only log it.
                errors.append(error)
            return
            yield  # Scrapy wants a generator, and `visits` has made every request.

    with TemporaryDirectory(prefix="moluch-doctor-", ignore_cleanup_errors=True) as scratch:
        _copy_memory(DataFolder.from_settings(process.settings), DataFolder.at(scratch))
        crawl_to_the_end(process, Sampling, arguments)
    if errors:
        raise errors[0]
    if not samples or not (samples[0].survey or samples[0].is_given_up or samples[0].outcome.problems):
        raise MoluchError("The sample was cut short. Run the same command again.")
    return samples[0]


def _copy_memory(collection: DataFolder, scratch: DataFolder) -> None:
    """So that pages are read as a crawl into the collection would read them."""
    remembered = {}
    with suppress(NoCollection), Database(collection.database) as database:
        remembered = {name: facts.recall(database, name) for name in (facts.SELECTORS, facts.FULL_TEXT)}
    if any(remembered.values()):
        with open_for_writing(scratch) as database, database.transaction():
            for name, value in remembered.items():
                if value:
                    facts.remember(database, name, value)
