"""Defines `scrapy move`, which copies a collection from SQLite to PostgreSQL."""

import argparse

from moluch_crawler.errors import WrongUsage
from moluch_crawler.tools.command import ProjectCommand
from moluch_crawler.utils.console import counted, say
from moluch_crawler.utils.files import DataFolder


class Command(ProjectCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[postgresql://user@host/database]"

    def short_desc(self) -> str:
        return "Copy the collection from SQLite to PostgreSQL"

    def long_desc(self) -> str:
        return (
            "Copy the collection and its queue from SQLite to an empty PostgreSQL database, where an "
            "unfinished crawl can then resume. Either everything is copied or nothing is, and the SQLite "
            "file does not change.\n\n"
            "To keep the password out of your shell's history, put the URL in the environment variable "
            "MOLUCH_DATABASE and leave it off the command line."
        )

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.store.connection import Location
        from moluch_crawler.tools.move import move

        if len(args) > 1 or (args and args[0].startswith("-")):
            # The argument is not quoted back, as it may hold a password.
            raise WrongUsage("Give one URL, and nothing else. --help lists the options.")
        folder = self.folder
        url = args[0] if args else folder.database
        if not Location.parse(folder.database).file:
            folder = DataFolder.at(folder.path)
        moved = move(folder, url)
        target = Location.parse(url)
        say(
            f"Copied {counted(moved['articles'], 'article')} and {counted(moved['pages'], 'page')} "
            f"to {target}, and counted them there.\n"
            "Next, set MOLUCH_DATABASE to that URL for every command, and run the crawl again.\n"
            f"{folder.database} is as it was, and a command without the setting still uses it. "
            "Keep the folder: the WARC files stay there."
        )
