"""Keeps the project's components in a crawl whose spider or user names components of their own."""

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
"""With another scheduler, these components of Scrapy are switched on again."""


class KeepComponents:
    """This add-on restores the project's components, and refuses any component that cannot be loaded.

    `custom_settings` and `-s` replace a whole dictionary, and a crawl without our components would store nothing.
    """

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


def join_components(settings: BaseSettings, from_spider: Mapping[str, Mapping[str, object]]) -> None:
    """Merge the components of the project, the spider and the user. Each of these overrides the one before it."""
    for name in ("DOWNLOAD_HANDLERS", *_ORDERED_COMPONENTS):
        project, configured = getattr(project_settings, name, {}), settings.getdict(name)
        from_user = {key: value for key, value in configured.items() if (key, value) not in project.items()}
        settings.set(
            name, {**project, **from_spider.get(name, {}), **from_user}, settings.getpriority(name) or 0
        )
