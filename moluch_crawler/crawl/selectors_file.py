"""A TOML file of `field = "selector"` lines, which mends fields for one site."""

import re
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
_MAX_BYTES = 2**20
# tomllib needs memory in proportion to the square of the number of parts in a dotted key.
_MAX_DOTS = 2_000
_QUOTED_OR_SPACE = re.compile(r"""("(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?)|[^\S\n]""")


class SelectorsFile(NamedTuple):
    path: str
    site: str | None
    selectors: Selectors

    @classmethod
    def read(cls, path: str) -> Self:
        lines = [line.strip() for line in read_text(typed_path(path), "selectors", _MAX_BYTES).splitlines()]
        # Text that was copied from a chat or a web page may have a code fence around it.
        text = _with_plain_spaces("\n".join("" if line.startswith("```") else line for line in lines))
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
            selectors = {
                field: _with_plain_spaces(value) if isinstance(value, str) else value
                for field, value in table.items()
            }
            return cls(path, site, Selectors.parse(selectors))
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


def _with_plain_spaces(text: str) -> str:
    """Replace no-break and other unusual spaces, except in quotes, where they may be meant."""
    return _QUOTED_OR_SPACE.sub(lambda match: match[1] or " ", text)


def _site_named(name: object) -> str:
    if not (address := parse_address(str(name))):
        raise WrongUsage(f'site = {name!r} is not a site. Write it like site = "moluch.ru".')
    return site_of(address)
