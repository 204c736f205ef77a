"""Defines `scrapy reparse`, which extracts the articles again from the WARC files."""

import argparse
from contextlib import closing
from typing import TYPE_CHECKING

from moluch_crawler.errors import MoluchError
from moluch_crawler.tools.command import ProjectCommand, import_downloader_early
from moluch_crawler.tools.options import add_extraction_options, refuse_unknown
from moluch_crawler.utils.console import print_text

if TYPE_CHECKING:
    from moluch_crawler.tools.reparse.readers import Readers


class Command(ProjectCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "[--full-text] [--selectors FILE] [--spider NAME_OR_FILE]"

    def short_desc(self) -> str:
        return "Extract the articles again from the saved pages"

    def long_desc(self) -> str:
        return (
            "Apply the current extraction rules to the pages that earlier crawls saved in WARC files, and "
            "say what changed. No request is sent. If the data folder holds only the folder `warc`, this "
            "rebuilds the collection.\n\n"
            "The exit status is 1 if a WARC file is damaged, or if a stored article can no longer be "
            "extracted. Such an article is kept as it was."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--full-text",
            action="store_true",
            help=(
                "Also store each article's text and references. Later crawls of this collection will store "
                "them too."
            ),
        )
        add_extraction_options(parser)

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.store.warc.reader import warc_files
        from moluch_crawler.tools.reparse.readers import Readers

        refuse_unknown(args)
        # The workers import the extraction rules while this process imports the spiders and opens the collection.
        with closing(Readers(warc_files(self.folder.warc_folder))) as readers:
            self._reparse(opts, readers)

    def _reparse(self, opts: argparse.Namespace, readers: "Readers") -> None:
        import_downloader_early()
        from moluch_crawler.spiders.arguments import SelectorsFile
        from moluch_crawler.spiders.loading import declared_sites, site_of_spider
        from moluch_crawler.tools.reparse.command import reparse

        declared = declared_sites(self.settings)
        if opts.spider is not None:
            declared.update([site_of_spider(opts.spider, self.settings)])
        summary = reparse(
            self.folder,
            full_text=opts.full_text,
            max_body_bytes=self.settings.getint("DOWNLOAD_MAXSIZE"),
            declared=declared,
            selectors=None if opts.selectors is None else SelectorsFile.read(opts.selectors),
            readers=readers,
        )
        print_text(*summary.lines())
        if problem := summary.problem():
            raise MoluchError(problem)
