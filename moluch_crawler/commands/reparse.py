"""Defines `scrapy reparse`, which extracts the articles again from the WARC files."""

import argparse

from moluch_crawler.errors import MoluchError
from moluch_crawler.tools.command import ProjectCommand
from moluch_crawler.tools.options import add_extraction_options, refuse_unknown
from moluch_crawler.utils.console import print_lines


class Command(ProjectCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[--full-text] [--selectors FILE] [--spider NAME_OR_FILE]"

    def short_desc(self) -> str:
        return "Extract the articles again from the WARC files, with no request"

    def long_desc(self) -> str:
        return (
            "Apply the current extraction rules to the responses in the data folder's warc/, on all cores and with no "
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
        add_extraction_options(parser)

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.spiders.arguments import SelectorsFile
        from moluch_crawler.spiders.loading import declared_sites, site_of_spider
        from moluch_crawler.tools.launch import check_settings
        from moluch_crawler.tools.reparse.command import reparse

        refuse_unknown(args)
        check_settings(self.settings)
        declared = declared_sites(self.settings)
        if opts.spider is not None:
            declared.update([site_of_spider(opts.spider, self.settings)])
        summary = reparse(
            self.folder,
            full_text=opts.full_text,
            max_body_bytes=self.settings.getint("DOWNLOAD_MAXSIZE"),
            declared=declared,
            selectors=None if opts.selectors is None else SelectorsFile.read(opts.selectors),
        )
        print_lines(*summary.lines())
        if problem := summary.problem():
            raise MoluchError(problem)
