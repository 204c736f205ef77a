"""Today's extraction, applied to the WARC files with no request."""

from moluch_crawler.reparse.full_text import Filled, fill_full_text

__all__ = ["Filled", "fill_full_text"]
