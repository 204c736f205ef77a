"""The name that the user types: `scrapy` in the checkout, `moluch-crawler` once it is installed."""

import os
import re

INSTALLED = "moluch-crawler"

# Only where a command begins: a folder may be called "my scrapy projects".
_COMMAND = re.compile(r"(^ *|`|: +)scrapy(?= [a-z])", re.MULTILINE)


def as_typed(text: str) -> str:
    """Advice such as "run `scrapy status`" would fail outside the checkout."""
    return _COMMAND.sub(rf"\1{INSTALLED}", text) if os.environ.get("SCRAPY_PROGRAM") == INSTALLED else text


def call_it_installed() -> None:
    # In the environment, so that the jobs of `serve` know it too.
    os.environ["SCRAPY_PROGRAM"] = INSTALLED
