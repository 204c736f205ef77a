"""`scrapy reparse`: today's extraction, applied to the WARC files."""

import argparse

from moluch_crawler.commands import refuse_unknown, reporting_errors, settings_of
from moluch_crawler.commands.reading import add_rules
from moluch_crawler.errors import MoluchError
from moluch_crawler.files.folder import DataFolder
from moluch_crawler.terminal.command import CheckedCommand


class Command(CheckedCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[--full-text] [--selectors FILE] [--spider NAME_OR_FILE]"

    def short_desc(self) -> str:
        return "Extract the articles again from the WARC files, with no request"

    def long_desc(self) -> str:
        return (
            "Apply today's extraction to the responses in the data folder's warc/, on all cores and with no "
            "request, and say what changed. In a folder that holds only warc/, rebuild the collection. "
            "-s MOLUCH_DATA_DIR=FOLDER names the data folder. Exit status: 0 done; 1 a file is damaged, or a "
            "stored article can no longer be read (it is kept); 2 wrong usage."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--full-text",
            action="store_true",
            help="also store each article's text and references; the collection remembers it",
        )
        add_rules(parser)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.crawl.selectors_file import SelectorsFile
        from moluch_crawler.harvest.launch import check_settings
        from moluch_crawler.harvest.spiders import declared_sources, source_named
        from moluch_crawler.reparse.collection import reparse

        with reporting_errors(self):
            refuse_unknown(args)
            check_settings(settings := settings_of(self))
            today = declared_sources(settings)
            if opts.spider is not None:
                today.update([source_named(opts.spider, settings)])
            summary = reparse(
                DataFolder.from_settings(settings),
                full_text=opts.full_text,
                max_body_bytes=settings.getint("DOWNLOAD_MAXSIZE"),
                today=today,
                selectors=None if opts.selectors is None else SelectorsFile.read(opts.selectors),
            )
            print(*summary.lines(), sep="\n", flush=True)
            if problem := summary.problem():
                raise MoluchError(problem)
