"""RIS, for Zotero, Mendeley and EndNote."""

from collections.abc import Iterator
from typing import Any

from moluch_crawler.exporters.names import Name
from moluch_crawler.exporters.reference import Reference, ReferenceExporter

_TYPES = {
    "article": "JOUR",
    "conference-paper": "CONF",
    "chapter": "CHAP",
    "book": "BOOK",
    "thesis": "THES",
    "report": "RPRT",
    "preprint": "UNPB",
    "dataset": "DATA",
    None: "GEN",
}


class RisExporter(ReferenceExporter):
    def export_item(self, item: Any) -> None:
        lines = [f"{tag}  - {value}\r\n" for tag, value in _tags(self.reference_of(item)) if value]
        self.write("".join(lines) + "ER  - \r\n\r\n")


def _tags(reference: Reference) -> Iterator[tuple[str, str]]:
    yield "TY", _TYPES[reference.kind]
    yield from (("AU", _name(author)) for author in reference.authors)
    yield "TI", reference.title
    yield "TT", reference.translated_title
    yield "T2", reference.container or reference.series
    yield "M3", reference.genre
    yield "PB", reference.publisher
    yield "PY", reference.year
    yield "DA", _date(reference.issued) if len(reference.issued) > 1 else ""
    yield "VL", reference.volume
    yield "IS", reference.cited_number
    yield from zip(("SP", "EP"), reference.page_range or [reference.page_count], strict=False)
    yield "AB", reference.abstract
    yield from (("KW", keyword) for keyword in reference.keywords)
    yield "LA", reference.language
    yield "AD", "; ".join(reference.affiliations)
    # A report's SN is its number.
    yield "SN", "" if reference.type == "report" else reference.issn
    yield "CN", reference.udc
    yield "AN", reference.edn
    yield "DO", reference.doi
    yield "UR", reference.url
    yield "L1", reference.pdf_url
    yield "Y2", _date(reference.accessed)


def _name(name: Name) -> str:
    if name.given:
        return ", ".join(part for part in name if part)
    # A comma at the end keeps a reader from taking the first words for given names.
    whole = name.family.replace(",", "")
    return f"{whole}," if " " in whole else whole


def _date(parts: tuple[int, ...]) -> str:
    return "/".join(f"{part:02}" for part in parts)
