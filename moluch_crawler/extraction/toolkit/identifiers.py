"""DOIs and ORCIDs."""

import re
from urllib.parse import unquote

_WHOLE_DOI = re.compile(
    r"(?:(?:info:)?doi ?[:/]? ?)?(?P<resolver>(?:https?://)?(?:dx\.|www\.)?doi\.org/)?(?P<doi>10\.\d{4,9}(?:\.\d+)*/\S+)",
    re.I,
)
_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"<>]{0,200}[^\s\"<>.,;)]")
_ORCID = re.compile(r"(?<!\d)(?:\d{4}-){3}\d{3}[\dX]")


def bare_doi(text: str) -> str | None:
    """From a text that holds nothing else but a label or a resolver."""
    match = _WHOLE_DOI.fullmatch(text)
    if match is None or "(issn)" in text.lower():
        return None
    return (unquote(match["doi"].partition("#")[0]) if match["resolver"] else match["doi"]).rstrip(".,;")


def doi_in(text: str) -> str | None:
    match = _DOI.search(text)
    return match[0] if match else None


def orcid_in(text: str) -> str | None:
    match = _ORCID.search(text.upper())
    return match[0] if match else None
