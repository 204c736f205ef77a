"""Keeps our components in a crawl whose spider or user names components of their own."""

from collections.abc import Mapping

from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from moluch_crawler import settings as project_settings
from moluch_crawler.errors import WrongUsage
from moluch_crawler.extensions.run import RunComponent

_ORDERED_COMPONENTS = ("DOWNLOADER_MIDDLEWARES", "EXTENSIONS", "ITEM_PIPELINES", "SPIDER_MIDDLEWARES")
_DONE_BY_OUR_SCHEDULER = {
    "DOWNLOADER_MIDDLEWARES": "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware",
    "EXTENSIONS": "scrapy.extensions.spiderstate.SpiderState",
    "SPIDER_MIDDLEWARES": "scrapy.spidermiddlewares.depth.DepthMiddleware",
}
"""With another scheduler, Scrapy's own come back."""


class KeepComponents:
    """`custom_settings` and `-s` replace a whole dictionary, and a crawl without ours would store nothing."""

    def update_settings(self, settings: BaseSettings) -> None:
        join_components(settings, {})
        _refuse_unknown_components(settings)
        if not settings.getbool("REMOTE_CONTROL_ENABLED"):
            # Scrapy imports even a component that is turned off, and this one imports aiohttp.
            settings["EXTENSIONS_BASE"].pop("scrapy.extensions.remote_control.RemoteControl", None)
        if not issubclass(load_object(settings["SCHEDULER"]), RunComponent):
            for name, path in _DONE_BY_OUR_SCHEDULER.items():
                kept = {key: order for key, order in settings.getdict(name).items() if key != path or order}
                settings.set(name, kept, settings.getpriority(name) or 0)


def _refuse_unknown_components(settings: BaseSettings) -> None:
    for name in _ORDERED_COMPONENTS:
        for path, order in settings.getdict(name).items():
            try:
                if order is not None:
                    load_object(path)
            except (ImportError, NameError, ValueError) as error:
                raise WrongUsage(
                    f"{name} names {path}, which cannot be loaded: {error}. Check its spelling, and PYTHONPATH."
                ) from error


def join_components(settings: BaseSettings, spiders: Mapping[str, Mapping[str, object]]) -> None:
    """The user's outrank the spider's, and those the project's."""
    for name in ("DOWNLOAD_HANDLERS", *_ORDERED_COMPONENTS):
        project, given = getattr(project_settings, name, {}), settings.getdict(name)
        users = {key: value for key, value in given.items() if (key, value) not in project.items()}
        settings.set(name, {**project, **spiders.get(name, {}), **users}, settings.getpriority(name) or 0)
