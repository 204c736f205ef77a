"""Declares what is known about each publishing platform. To add a platform, add a member to `Software`."""

import re
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple, Self
from urllib.parse import quote, urlsplit

from moluch_crawler.extraction.document import Document


class Platform(NamedTuple):
    """Says how a platform is recognised, and where it keeps things. Each pattern is a regular expression."""

    name: str = ""
    """This is stored in collections, so it cannot change."""
    generator: str = ""
    """This pattern is searched for in the generator tag."""
    markup: str = ""
    """This CSS selector matches on its pages."""
    endpoints: tuple[str, ...] = ()
    """These are the paths of its OAI-PMH endpoint, the likeliest first."""
    part: str = ""
    """This pattern matches the start of the path of a journal, a collection or a community."""
    sets: tuple[str, ...] = ()
    """These are the possible names of a part's set. `{name}` is that group of `part`, and `{handle}` its handle."""
    item: str = ""
    """This pattern matches the end of an item's URL, if items lie outside the path of their part."""
    landing_page: str = ""
    """This is the path of an item's page if its record names none. `{id}` is the end of the OAI identifier."""


class Software(StrEnum):
    """Lists the platforms that are recognised. Each member equals the name of its platform."""

    platform: Platform

    def __new__(cls, name: str, *fields: Any) -> Self:
        member = str.__new__(cls, name)
        member._value_, member.platform = name, Platform(name, *fields)
        return member

    # Its URLs have many forms, which `platforms` works out.
    OJS = Platform(
        "Open Journal Systems", "open journal systems", "body[class*=pkp_page_], .pkp_structure_page"
    )
    DSPACE = Platform(
        "DSpace",
        generator="dspace",
        markup="ds-app, #ds-main, link[href*='/open-search/description.xml']",
        endpoints=("/server/oai/request", "/oai/request"),
        part=r".*?/(?:handle/[\d.]+|collections|communities)/[\w-]+",
        sets=("col_{handle}", "com_{handle}"),
        item=r"/(?:handle/[\d.]+|items|entities/(?!person|orgunit|project|journal)[\w-]+)/[\w-]+",
    )
    EPRINTS = Platform(
        "EPrints",
        generator="eprints",
        markup="meta[name^='eprints.'], .ep_tm_page_content, link[href*='/cgi/search']",
        endpoints=("/cgi/oai2",),
    )
    DIGITAL_COMMONS = Platform(
        "Digital Commons",
        generator="bepress|digital commons",
        markup="meta[name^=bepress_], #bepress, a[href*='bepress.com']",
        endpoints=("/do/oai/",),
        part=r"/(?!(?:do|cgi)(?:/|$))(?P<name>[^/.]+)(?=/|$)",
        sets=("publication:{name}",),
    )
    INVENIO = Platform(
        "Invenio",
        generator="invenio",
        markup="script[src*=invenio], link[href*=invenio], a[href*='inveniosoftware.org']",
        endpoints=("/oai2d",),
        part=r"/communities/(?P<name>[^/]+)",
        sets=("community-{name}", "user-{name}"),  # The second is Zenodo's.
        item=r"/records?/[\w-]+",
        landing_page="/records/{id}",
    )
    CYBERLENINKA = Platform(
        "CyberLeninka", endpoints=("/oai",), part=r"/journal/n/[^/]+", item=r"/article/n/[^/?]+"
    )


def software_of(document: Document) -> Software | None:
    """Return the platform that serves the page, by its generator tag, or else its markup, or else its path."""
    tree, path = document.tree, urlsplit(document.url).path
    named = " ".join(node.attrs.sget("content") for node in tree.css("meta[name=generator i]")).lower()
    signed = [each for each in Software if each.platform.generator]
    by_name = (each for each in signed if re.search(each.platform.generator, named))
    by_markup = (each for each in signed if tree.css_first(each.platform.markup))
    by_path = (each for each in Software if each not in signed and re.match(each.platform.part, path))
    return next(by_name, None) or next(by_markup, None) or next(by_path, None)


def landing_page_of(endpoint: str, identifier: str) -> str | None:
    """Return the URL of a record's page, if the endpoint is that of a platform whose records leave it out."""
    if not (found := identifier.startswith("oai:") and _landing_page_at(endpoint)):
        return None
    return found[0] + found[1].format(id=quote(identifier.rpartition(":")[2], safe=""))


@lru_cache(maxsize=64)
def _landing_page_at(endpoint: str) -> tuple[str, str] | None:
    """Return the site's own part of the endpoint's URL, and the platform's form of a page's path."""
    for platform in (each.platform for each in Software if each.platform.landing_page):
        for path in filter(endpoint.endswith, platform.endpoints):
            return endpoint.removesuffix(path), platform.landing_page
    return None
