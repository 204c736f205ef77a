"""CSL JSON, for Zotero and Pandoc. Its ids are the keys of the BibTeX export."""

from typing import Any

from moluch_crawler.exporters.identifiers import UniqueNames
from moluch_crawler.exporters.json import JsonExporter
from moluch_crawler.exporters.names import Name
from moluch_crawler.exporters.reference import ReferenceExporter


class CslExporter(JsonExporter, ReferenceExporter):
    def start_exporting(self) -> None:
        super().start_exporting()
        self._keys = UniqueNames()

    def fields_of(self, item: Any) -> dict[str, Any]:
        reference = self.reference_of(item)
        fields = {
            "id": self._keys.claim(reference.key),
            "type": "article-journal" if reference.in_journal else "article",
            "title": reference.title,
            "author": [_name(author) for author in reference.authors],
            "container-title": reference.journal,
            "issued": _date(reference.issued),
            "volume": reference.volume,
            "issue": reference.cited_number,
            "page": reference.pages,
            "section": reference.section,
            "abstract": reference.abstract,
            "keyword": ", ".join(reference.keywords),
            "language": reference.language,
            "DOI": reference.doi,
            "URL": reference.url,
            "accessed": _date(reference.accessed),
        }
        return {name: value for name, value in fields.items() if value}


def _name(name: Name) -> dict[str, str]:
    if not name.given and " " in name.family:
        return {"literal": name.family}
    return {part: value for part, value in name._asdict().items() if value}


def _date(parts: tuple[int, ...]) -> dict[str, Any] | None:
    return {"date-parts": [parts]} if parts else None
