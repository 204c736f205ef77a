"""Defines `scrapy download`, which saves the articles' PDFs or texts."""

import argparse

from moluch_crawler.errors import WrongUsage
from moluch_crawler.tools.command import ProjectCommand
from moluch_crawler.tools.options import (
    add_filters,
    collection_in,
    filters_of,
    refuse_unknown,
    say_none_match,
)
from moluch_crawler.utils.files import typed_path

_MAX_FILES_WITHOUT_ALL = 500


class Command(ProjectCommand):
    def syntax(self) -> str:
        return "FOLDER [--all] [filters]"

    def short_desc(self) -> str:
        return "Save the articles' PDFs in a folder"

    def long_desc(self) -> str:
        return (
            "Save each article's PDF in FOLDER, or its text if it has no PDF. A file is named after the "
            "first author, the year and the title. Run the same command again to carry on where it "
            "stopped.\n\n"
            "If some articles cannot be downloaded, the command lists them and exits with status 1. The "
            "largest file allowed is 100 MB; -s DOWNLOAD_MAXSIZE=BYTES changes that."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--all",
            action="store_true",
            help=f"Allow more than {_MAX_FILES_WITHOUT_ALL} files to be downloaded.",
        )
        add_filters(parser)

    def work(self, args: list[str], opts: argparse.Namespace) -> bool:
        from moluch_crawler.tools.download import PaperDownload, opened_folder

        refuse_unknown([each for each in args if each.startswith("-")])
        if len(args) != 1 or not args[0].strip():
            raise WrongUsage("Name one folder, such as papers. Put quotes around a value with spaces.")
        filters = filters_of(opts)
        with collection_in(self.folder) as collection:
            chosen = collection.filter(**filters)
            if not (count := len(chosen)):
                say_none_match(filters, len(collection))
                return True
            if count > _MAX_FILES_WITHOUT_ALL and not (opts.all or filters.get("limit")):
                raise WrongUsage(f"That is {count:,} files. Choose fewer, give --limit N, or add --all.")
            with opened_folder(typed_path(args[0])) as folder:
                return PaperDownload(folder, collection.database).run(chosen, self.crawler_process)
