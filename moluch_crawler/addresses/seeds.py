"""The reader of seeds files, under the name that `crawl/arguments.py` imports."""

from moluch_crawler.addresses.lists import read_seeds

__all__ = ["read_seeds"]
