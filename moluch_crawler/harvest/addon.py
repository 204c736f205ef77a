"""Keeps our components in a crawl whose spider or user names components of their own."""

from collections.abc import Mapping

from scrapy.settings import BaseSettings

from moluch_crawler import settings as project_settings

_COMPONENTS = (
    "DOWNLOAD_HANDLERS",
    "DOWNLOADER_MIDDLEWARES",
    "EXTENSIONS",
    "ITEM_PIPELINES",
    "SPIDER_MIDDLEWARES",
)


class KeepComponents:
    """`custom_settings` and `-s` replace a whole dictionary, and a crawl without ours would store nothing."""

    def update_settings(self, settings: BaseSettings) -> None:
        join_components(settings, {})
        if not settings.getbool("REMOTE_CONTROL_ENABLED"):
            # Scrapy imports even a component that is turned off, and this one imports aiohttp.
            settings["EXTENSIONS_BASE"].pop("scrapy.extensions.remote_control.RemoteControl", None)


def join_components(settings: BaseSettings, spiders: Mapping[str, Mapping[str, object]]) -> None:
    """The user's outrank the spider's, and those the project's."""
    for name in _COMPONENTS:
        project, given = getattr(project_settings, name, {}), settings.getdict(name)
        users = {key: value for key, value in given.items() if (key, value) not in project.items()}
        settings.set(name, {**project, **spiders.get(name, {}), **users}, settings.getpriority(name) or 0)
