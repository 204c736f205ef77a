"""A TOML file of `field = "selector"` lines, which mends fields for one site."""

import tomllib
from collections.abc import Collection
from typing import NamedTuple, Self

from moluch_crawler.addresses.base import site_of
from moluch_crawler.addresses.typed import parse_address
from moluch_crawler.addresses.user_files import read_text
from moluch_crawler.errors import WrongUsage
from moluch_crawler.extraction.selectors import Selectors
from moluch_crawler.files.folder import typed_path

_MOST_SITES_NAMED = 5
# tomllib needs memory in proportion to the square of the number of parts in a dotted key.
_MAX_DOTS = 2_000


class SelectorsFile(NamedTuple):
    path: str
    site: str | None
    selectors: Selectors

    @classmethod
    def read(cls, path: str) -> Self:
        text = "\n".join(line.strip() for line in read_text(typed_path(path), "selectors").splitlines())
        if text.count(".") > _MAX_DOTS:
            raise WrongUsage(
                f"{path} has over {_MAX_DOTS:,} dots, which is too many for a selectors file. "
                'Write one line for each field, like section = "span.rubric".'
            )
        try:
            table = tomllib.loads(text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise WrongUsage(
                f'{path} is not valid TOML: {error}. Write each line like section = "span.rubric", in straight '
                "quotes, or in 'single' ones if the selector holds a \" or a \\."
            ) from None
        try:
            site = _site_named(table.pop("site")) if "site" in table else None
            return cls(path, site, Selectors.parse(table))
        except WrongUsage as error:
            raise WrongUsage(f"{path}: {error}") from None

    def site_among(self, sites: Collection[str]) -> str:
        """The one that it holds for."""
        if self.site is None and len(sites) == 1:
            return next(iter(sites))
        if self.site and (self.site in sites or not sites):
            return self.site
        known = ", ".join(sorted(sites)[:_MOST_SITES_NAMED]) + (
            ", …" if len(sites) > _MOST_SITES_NAMED else ""
        )
        fault = f"names {self.site}, which is not among them" if self.site else "does not say which it is for"
        raise WrongUsage(
            f'The sites here are {known or "unknown"}, and {self.path} {fault}. Give it a line site = "…".'
        )


def _site_named(name: object) -> str:
    if not (address := parse_address(str(name))):
        raise WrongUsage(f'site = {name!r} is not a site. Write it like site = "moluch.ru".')
    return site_of(address)
