"""`moluch-crawler VERB …`: what `scrapy VERB …` does in the checkout, from any folder."""

import os
import sys

from moluch_crawler import __version__


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] in (["--version"], ["-V"]):
        print(f"moluch-crawler {__version__}")
        return
    os.environ["SCRAPY_SETTINGS_MODULE"] = "moluch_crawler.settings"
    from scrapy.cmdline import execute

    execute(["moluch-crawler", *arguments])
