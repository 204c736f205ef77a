"""CSL JSON, for Zotero and Pandoc. Its ids are the keys of the BibTeX export."""

from typing import Any

from moluch_crawler.exporters.identifiers import UniqueNames
from moluch_crawler.exporters.json import JsonExporter
from moluch_crawler.exporters.names import Name
from moluch_crawler.exporters.reference import ReferenceExporter

# CSL's «article» is a preprint, or any work that stands in no journal. The other types have our names.
_TYPES = {
    "article": "article-journal",
    "conference-paper": "paper-conference",
    "preprint": "article",
    None: "article",
}


class CslExporter(JsonExporter, ReferenceExporter):
    def start_exporting(self) -> None:
        super().start_exporting()
        self._keys = UniqueNames()

    def fields_of(self, item: Any) -> dict[str, Any]:
        reference = self.reference_of(item)
        fields = {
            "id": self._keys.claim(reference.key),
            "type": _TYPES.get(reference.kind, reference.kind),
            "title": reference.title,
            "author": [_name(author) for author in reference.authors],
            "container-title": reference.container,
            "collection-title": reference.series,
            "genre": reference.genre,
            "publisher": reference.publisher,
            "issued": _date(reference.issued),
            "volume": reference.volume,
            "issue": reference.cited_number,
            "page": "" if reference.page_count else reference.pages,
            "number-of-pages": reference.page_count,
            "section": reference.section,
            "abstract": reference.abstract,
            "keyword": ", ".join(reference.keywords),
            "language": reference.language,
            "ISSN": reference.issn,
            "DOI": reference.doi,
            "URL": reference.url,
            "accessed": _date(reference.accessed),
        }
        return _filled(fields)


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _name(name: Name) -> dict[str, str]:
    if not name.given and " " in name.family:
        return {"literal": name.family}
    return _filled(name._asdict())


def _date(parts: tuple[int, ...]) -> dict[str, Any] | None:
    return {"date-parts": [parts]} if parts else None
