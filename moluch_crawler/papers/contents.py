"""What may be saved: a whole PDF, or an article's text."""

from collections.abc import Mapping
from typing import Any

from moluch_crawler.exporters.base import encodable
from moluch_crawler.exporters.reference import reference_to
from moluch_crawler.sources.reading import PageFailed

# Readers put up with some bytes before a PDF's first mark, and after its last.
_HEAD_BYTES = 2**10
_TAIL_BYTES = 2**16


def checked_pdf(body: bytes) -> bytes:
    """By its bytes: servers call an error page a PDF, and a PDF anything."""
    if b"%PDF-" not in body[:_HEAD_BYTES]:
        is_page = body[:_HEAD_BYTES].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
        raise PageFailed("the answer is a web page, not a PDF" if is_page else "the answer is not a PDF")
    if b"%%EOF" not in body.rstrip(b"\0")[-_TAIL_BYTES:]:
        raise PageFailed("the PDF is cut short")
    return body


def readable_text(record: Mapping[str, Any]) -> bytes:
    reference = reference_to(record)
    number = reference.cited_number and f"№ {reference.cited_number}"
    place = ", ".join(filter(None, [reference.journal, reference.year, number]))
    keywords, literature = (
        ("Ключевые слова", "Литература") if reference.is_russian else ("Keywords", "References")
    )
    head = [reference.title, ", ".join(record["authors"]), place, reference.url]
    listed = [f"{number}. {entry}" for number, entry in enumerate(reference.references, 1)]
    parts = [
        "\n".join(filter(None, head)),
        reference.abstract,
        f"{keywords}: {', '.join(reference.keywords)}" if reference.keywords else "",
        record["text"],
        "\n".join([f"{literature}:", *listed]) if listed else "",
    ]
    return encodable("\n\n".join(filter(None, parts)) + "\n").encode()
