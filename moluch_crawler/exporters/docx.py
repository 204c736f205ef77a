"""A bibliography for Word: alphabetical, numbered by Word itself, and laid out as a thesis is."""

import io
from copy import deepcopy
from datetime import UTC, datetime
from typing import Any

import docx
from docx.document import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt
from docx.text.paragraph import Paragraph

from moluch_crawler.exporters.alphabet import alphabetical
from moluch_crawler.exporters.files import mark_unedited
from moluch_crawler.exporters.gost import GostExporter
from moluch_crawler.exporters.reference import Reference
from moluch_crawler.text.xml_characters import fit_for_xml

_HEADING = "Список литературы"


class DocxExporter(GostExporter):
    def start_exporting(self) -> None:
        super().start_exporting()
        self._entries: list[tuple[str, str]] = []

    def add(self, reference: Reference) -> None:
        entry = self.style.describe(reference)
        self._entries.append((alphabetical(self.style.heading(reference), reference.title, entry), entry))

    def finish_exporting(self) -> None:
        document = _blank_document()
        document.add_heading(_HEADING)
        document.add_paragraph(style="List Number")
        # add_paragraph walks the whole document each time.
        pattern: Any = document.element.body.p_lst[-1]
        for _, entry in sorted(self._entries):
            pattern.addprevious(paragraph := deepcopy(pattern))
            Paragraph(paragraph, document).add_run(fit_for_xml(entry))
        document.element.body.remove(pattern)
        # A zip is written with seeks, which a pipe does not allow.
        document.save(packed := io.BytesIO())
        mark_unedited(packed)
        self.file.write(packed.getvalue())


def _blank_document() -> Document:
    """A4, Times New Roman at 14 points, and one and a half lines, in place of the template's American look."""
    document = docx.Document()
    page = document.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin, page.right_margin, page.top_margin, page.bottom_margin = Mm(30), Mm(15), Mm(20), Mm(20)

    text, heading, entry = (document.styles[name] for name in ("Normal", "Heading 1", "List Number"))
    text.font.name, text.font.size = "Times New Roman", Pt(14)
    text.element.rPr.append(OxmlElement("w:lang", {qn("w:val"): "ru-RU"}))
    text.paragraph_format.line_spacing, text.paragraph_format.space_after = 1.5, Pt(0)
    heading.element.remove(heading.element.rPr)
    heading.font.bold = True
    heading.paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    heading.paragraph_format.space_before, heading.paragraph_format.space_after = Pt(0), Pt(14)
    entry.paragraph_format.alignment = WD_ALIGN_PARAGRAPH.JUSTIFY
    entry.paragraph_format.left_indent, entry.paragraph_format.first_line_indent = Mm(0), Mm(12.5)

    properties = document.core_properties
    properties.title, properties.author, properties.comments = _HEADING, "", ""
    properties.created = properties.modified = datetime.now(UTC)
    return document
