"""Any journal, whole, from its address alone: by OAI-PMH, its sitemap or its links."""

from dataclasses import replace
from typing import Any

from moluch_crawler.errors import WrongUsage
from moluch_crawler.sources.contract import Source
from moluch_crawler.sources.registry import DOORS
from moluch_crawler.spiders.base import HarvestSpider
from moluch_crawler.spiders.web import WebSpider


class AnyJournalSpider(HarvestSpider):
    name = "journal"
    argument_names = (
        "start_url",
        "seeds",
        "via",
        "set",
        "enrich",
        "refresh",
        "full_text",
        "selectors",
        "accept_shortfall",
    )
    components = WebSpider.components

    def __init__(self, name: str | None = None, **given: Any) -> None:
        super().__init__(name, **given)
        if self.arguments.set_spec and self.arguments.via not in (None, "oai"):
            raise WrongUsage("Only OAI-PMH has sets. Leave out either set or via.")
        known = {"all", *(start.url.rstrip("/") for start in self.starts)}
        if unknown := [name for name in self.arguments.accept_shortfall if name.rstrip("/") not in known]:
            raise WrongUsage(
                f"accept_shortfall={unknown[0]!r} names no journal of this crawl. Give its address, or all."
            )
        # All lists share one crawl, in which each address has its own state.
        self.harvest_job = replace(self.harvest_job, start_keys=())

    @classmethod
    def declared_source(cls) -> Source:
        return DOORS
