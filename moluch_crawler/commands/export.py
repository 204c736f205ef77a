"""Defines `scrapy export`, which writes the collection to a file."""

import argparse

from moluch_crawler.errors import WrongUsage
from moluch_crawler.tools.command import ProjectCommand
from moluch_crawler.tools.options import (
    add_filters,
    collection_in,
    filters_of,
    in_words,
    refuse_unknown,
    say_none_match,
)
from moluch_crawler.utils.console import counted, say, track
from moluch_crawler.utils.formats import FORMATS


class Command(ProjectCommand):
    requires_crawler_process = False

    def syntax(self) -> str:
        return "FILE [--format F] [--style S] [filters]"

    def short_desc(self) -> str:
        return "Write the articles to a workbook, a bibliography or other file"

    def long_desc(self) -> str:
        endings = ", ".join(each.ending for each in FORMATS if each.ending)
        return (
            "Write the collection's articles to FILE, in the format that its extension names. Use .xlsx "
            "for Excel, .docx for a bibliography in Word, and .ris for Zotero. The known extensions are "
            f"{endings}. If FILE is -, the articles go to standard output, as JSON lines by default.\n\n"
            "To export only some fields, add -s FEED_EXPORT_FIELDS=title,year. To write CSV for a Russian "
            'Excel, add -s "MOLUCH_CSV_DELIMITER=;".'
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        names = ", ".join(each.name for each in FORMATS)
        parser.add_argument(
            "--format",
            help=(
                f"Use this format, whatever the extension is. Choose from {names}, paper and pages. The format "
                "gost is a bibliography in plain text, and scopus is a table for VOSviewer or bibliometrix. "
                "With paper, FILE is a folder that gets a JSON file for each article. With pages, the rows "
                "are the fetched pages, and the extension chooses the kind of file."
            ),
        )
        parser.add_argument(
            "--style",
            help=(
                "Format a bibliography after this GOST R standard, either 7.0.100-2018 (the default) or "
                "7.0.5-2008."
            ),
        )
        add_filters(parser)

    def work(self, args: list[str], opts: argparse.Namespace) -> None:
        from moluch_crawler.exporters.export import STDOUT, Export

        refuse_unknown([each for each in args if each.startswith("-") and each != STDOUT])
        if args[1:]:
            raise WrongUsage(
                f"Name one file, not {args[0]!r} and {args[1]!r}. Put quotes around a value with spaces."
            )
        export = Export(args[0] if args else "", opts.format, self.settings, opts.style)
        filters = filters_of(opts)
        if export.is_of_pages and filters:
            raise WrongUsage(f"Filters choose articles, not pages. Leave out {in_words(filters)}.")
        with collection_in(self.folder) as collection:
            noun = "page" if export.is_of_pages else "article"
            if export.is_of_pages:
                written = export.write(track(collection.pages(), None, "Pages exported"))
            else:
                chosen = collection.filter(**filters)
                written = export.write(track(chosen, len(chosen), "Articles exported"))
            if not export.has_kept_old_file:
                say(f"{counted(written, noun)} written to {export.place}")
            if filters and not written:
                say_none_match(filters, len(collection))
