"""The CSV of Scopus's export, which programs for bibliometrics open."""

from collections.abc import Iterable
from typing import Any

from moluch_crawler.errors import WrongUsage
from moluch_crawler.exporters.csv import CsvExporter
from moluch_crawler.exporters.names import Name
from moluch_crawler.exporters.reference import Reference, ReferenceExporter

COLUMNS = (
    *("Authors", "Author full names", "Author(s) ID", "Title", "Year", "Source title", "Volume", "Issue"),
    *("Art. No.", "Page start", "Page end", "Page count", "Cited by", "DOI", "Link", "Affiliations"),
    *("Authors with affiliations", "Abstract", "Author Keywords", "Index Keywords", "References"),
    *("Correspondence Address", "Editors", "Publisher", "ISSN", "ISBN", "CODEN", "PubMed ID"),
    *("Language of Original Document", "Abbreviated Source Title", "Document Type", "Publication Stage"),
    *("Open Access", "Source", "EID"),
)
_TYPES: dict[str | None, str] = {
    "article": "Article",
    "conference-paper": "Conference paper",
    "chapter": "Book chapter",
    "book": "Book",
    "thesis": "Thesis",
    "report": "Report",
    "preprint": "Preprint",
    "dataset": "Dataset",
}
_LANGUAGES = {
    "be": "Belarusian",
    "de": "German",
    "en": "English",
    "es": "Spanish",
    "fr": "French",
    "kk": "Kazakh",
    "pt": "Portuguese",
    "ru": "Russian",
    "uk": "Ukrainian",
    "uz": "Uzbek",
}


class ScopusExporter(ReferenceExporter):
    def start_exporting(self) -> None:
        if self.appending:
            raise WrongUsage("A Scopus table cannot be appended to. Replace the file with -O.")
        self._table = CsvExporter(self.file, fields_to_export=COLUMNS, encoding=self.encoding)
        self._table.start_exporting()

    def export_item(self, item: Any) -> None:
        self._table.export_item(_row(self.reference_of(item)))

    def finish_exporting(self) -> None:
        self._table.finish_exporting()


def _row(reference: Reference) -> dict[str, str]:
    authors, affiliations = reference.authors, reference.affiliations
    # Of several organisations, the record does not say which is whose.
    is_plain_whose = len(affiliations) == 1 or (affiliations and len(authors) == 1)
    first_page, last_page = (*reference.page_range, "", "")[:2]
    return {
        "Authors": _listed(map(_short, authors)),
        "Author full names": _listed(", ".join(filter(None, name)) for name in authors),
        "Title": reference.title,
        "Year": reference.year,
        "Source title": reference.journal,
        "Volume": reference.volume,
        "Issue": reference.cited_number,
        "Page start": first_page,
        "Page end": last_page,
        "Page count": reference.page_count,
        "DOI": reference.doi,
        "Link": reference.url,
        "Affiliations": _listed(affiliations),
        "Authors with affiliations": _listed(
            ", ".join([_short(name), *affiliations]) for name in authors if is_plain_whose
        ),
        "Abstract": reference.abstract or "[No abstract available]",
        "Author Keywords": _listed(reference.keywords),
        "References": _listed(reference.references),
        "Publisher": reference.publisher,
        "ISSN": reference.issn.replace("-", ""),
        "Language of Original Document": _LANGUAGES.get(reference.language, reference.language),
        "Abbreviated Source Title": reference.journal,
        "Document Type": _TYPES.get(reference.kind, ""),
        # Readers choose their rules by this word.
        "Source": "Scopus",
        "EID": reference.key,
    }


def _short(name: Name) -> str:
    """Like «Ёлкина А.П.». Older exports part authors by commas, so readers split at one."""
    short = " ".join(filter(None, [name.family, name.initials.replace(" ", ""), name.suffix]))
    return short.replace(",", "")


def _listed(values: Iterable[str]) -> str:
    """The format has no way to quote a semicolon."""
    return "; ".join(value.replace(";", ",") for value in values)
