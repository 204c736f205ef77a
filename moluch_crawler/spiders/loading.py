"""Finds spiders by their name or file, and the sites that they declare."""

import sys
from contextlib import suppress
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

from scrapy import Spider
from scrapy.settings import BaseSettings
from scrapy.spiderloader import get_spider_loader
from scrapy.utils.spider import iter_spider_classes

from moluch_crawler.errors import WrongUsage
from moluch_crawler.extraction.sites import Site
from moluch_crawler.utils.files import typed_path


def spider_named(name: str, settings: BaseSettings) -> type[Spider]:
    """Return the project's spider of that name, or the last one that a file of that name defines."""
    loader = get_spider_loader(settings)
    if name in loader.list():
        return loader.load(name)
    if name.endswith((".py", ".pyw")):
        return spider_in_file(name)
    names = ", ".join(sorted(loader.list()))
    step = f"Write it as -a start_url={name}" if "/" in name else f"Choose one of: {names}."
    raise WrongUsage(f"There is no spider {name!r}. {step}")


def site_of_spider(name: str, settings: BaseSettings) -> tuple[str, Site]:
    """Return the name and the declared site of a spider that the user has given by its name or its file."""
    spider: Any = spider_named(name, settings)
    if not hasattr(spider, "declared_site"):
        raise WrongUsage(f"{name} reads pages in callbacks of its own. Name a JournalSpider.")
    return spider.name, spider.declared_site()


def declared_sites(settings: BaseSettings) -> dict[str, Site]:
    """Return the sites that the project's spiders declare, by spider name."""
    loader, sites = get_spider_loader(settings), {}
    for name in loader.list():
        if declared := getattr(loader.load(name), "declared_site", None):
            # A wrong declaration is reported when that spider crawls, and must not stop the others.
            with suppress(WrongUsage):
                sites[name] = declared()
    return sites


def spider_in_file(name: str) -> type[Spider]:
    """Return the last spider that a file defines, as `scrapy runspider` does."""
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
