"""What a run asks of a spider, and what it assumes of one that has no answer."""

import hashlib
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any, Protocol, runtime_checkable

from scrapy import Spider
from scrapy.settings import BaseSettings
from scrapy.spiderloader import get_spider_loader
from scrapy.utils.spider import iter_spider_classes

from moluch_crawler.addresses.base import site_of
from moluch_crawler.crawl.arguments import Arguments
from moluch_crawler.crawl.job import Job
from moluch_crawler.errors import WrongUsage
from moluch_crawler.files.folder import typed_path
from moluch_crawler.sources.contract import Options, Source
from moluch_crawler.sources.spider.source import OwnSpider


@runtime_checkable
class Declaring(Protocol):
    """The contract of a spider whose pages a source reads. It leaves each `Reading` in `meta["reading"]`."""

    harvest_job: Job
    harvest_source: Source
    harvest_options: Options
    """The run sets this, from what the collection remembers."""

    @classmethod
    def declared_source(cls) -> Source:
        """As the class declares it, whatever the arguments."""


def source_of_spider(spider: Spider | None) -> Source:
    return spider.harvest_source if isinstance(spider, Declaring) else OwnSpider()


def job_of(spider: Spider, given: Mapping[str, str]) -> Job:
    """An ordinary spider's arguments may change all that it does, so they name its crawl. They may be secret too."""
    if isinstance(spider, Declaring):
        return spider.harvest_job
    refresh = getattr(spider, "refresh", None)
    ours = {"refresh": refresh} if refresh in ("all", "failed") else {}
    # Scrapyd passes _job and _version.
    theirs = sorted(pair for pair in given.items() if pair[0] not in ours and not pair[0].startswith("_"))
    urls = spider.start_urls
    start_urls = [url for url in urls if isinstance(url, str)] if isinstance(urls, list | tuple) else []
    sites = set()
    for url in start_urls:
        with suppress(ValueError):
            sites.add(site_of(url))
    return Job(
        spider=spider.name,
        start_keys=[hashlib.sha256(ascii(theirs).encode()).hexdigest()],
        arguments=Arguments((), refresh=ours.get("refresh"), follow="any"),
        given=ours,
        start_urls=start_urls,
        starts=(),
        sites=sites,
        follows=lambda address: True,
    )


def source_named(spider: str, settings: BaseSettings) -> tuple[str, Source]:
    """The name and the source of a spider, which the user has given by its name or its file."""
    loader = get_spider_loader(settings)
    spider_class: Any = loader.load(spider) if spider in loader.list() else spider_in_file(spider)
    if not hasattr(spider_class, "declared_source"):
        raise WrongUsage(f"{spider} reads pages in callbacks of its own. Name a JournalSpider.")
    return spider_class.name, spider_class.declared_source()


def declared_sources(settings: BaseSettings) -> dict[str, Source]:
    """Those of the project's spiders, by name."""
    loader, sources = get_spider_loader(settings), {}
    for name in loader.list():
        if declared := getattr(loader.load(name), "declared_source", None):
            # One spider's wrong declaration is told of when it crawls, and stops no other.
            with suppress(WrongUsage):
                sources[name] = declared()
    return sources


def spider_in_file(name: str) -> type[Spider]:
    """The last one that it defines, as for `scrapy runspider`."""
    path = typed_path(name)
    if path.suffix not in (".py", ".pyw") or not path.is_file():
        raise WrongUsage(f"{name} is no Python file. Name the file of a spider, such as vestnik.py.")
    # A file called web.py or json.py must not hide that module.
    spec = spec_from_file_location(f"{path.stem}_spider" if path.stem in sys.modules else path.stem, path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    sys.path.insert(0, str(path.parent))
    try:
        spec.loader.exec_module(module)
    except (ImportError, SyntaxError, ValueError) as error:
        raise WrongUsage(f"{name} cannot be loaded: {error}. Correct that, and run it again.") from error
    finally:
        sys.path.remove(str(path.parent))
    if not (spiders := list(iter_spider_classes(module))):
        raise WrongUsage(f"{name} defines no spider. Give its class a `name`.")
    return spiders[-1]
