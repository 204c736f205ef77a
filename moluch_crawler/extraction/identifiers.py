"""This module finds DOIs, ORCIDs, ISSNs, EDNs and UDC classes in text."""

import re
from urllib.parse import unquote

_WHOLE_DOI = re.compile(
    r"(?:(?:info:|urn:|info:eu-repo/semantics/altIdentifier/)?doi ?[:/–—-]? ?){0,2}"
    r"(?P<resolver>(?:https?://)?(?:dx\.|www\.)?doi\.org/)?(?P<doi>10\.\d{4,9}(?:\.\d+)*(?:/|%2F)\S+)",
    re.I,
)
_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"<>]{0,200}[^\s\"<>.,;)]")
_ESCAPED_DOI = re.compile(r"(?<=doi\.org/)10\.\d{4,9}%2[Ff]\S{1,200}")
_ORCID = re.compile(r"(?<!\d)(?:\d{4}-){3}\d{3}[\dX]")
_LABELLED_ORCID = re.compile(
    rf"[ ,;(\[]{{0,3}}(?:orcid:? ?|https?://orcid\.org/){{0,2}}{_ORCID.pattern}[)\]]?", re.I
)
_ISSN = re.compile(r"(?<![\d-])(\d{4})[-–‐ ]?(\d{3}[\dXxХх])(?![\w-])")
_LABELLED_ISSN = re.compile(rf"ISSN\b[^\d]{{0,24}}{_ISSN.pattern}")
_EDN = re.compile(r"\bEDN:? ?(?:https?://[\w.]{1,30}/)?([A-Z]{6}|[a-z]{6})\b")
_UDC_CLASS = r"[(\[]?\d(?:[\d.:+/=*'’()\[\]–-]|[\"«“]\d[\d./]{0,20}[\"»”]){0,80}"
_UDC = re.compile(
    rf"(?:УДК|UDC|UDK)(?:[ /(]{{1,3}}UDC\)?)?[ :.]{{0,3}}({_UDC_CLASS}(?:(?: ?[;,+:] ?| (?=\(\d)){_UDC_CLASS}){{0,9}})"
)


def bare_doi(text: str) -> str | None:
    """Return the DOI from a text that holds nothing else but a label or a resolver's URL."""
    match = _WHOLE_DOI.fullmatch(text)
    if match is None or "(issn)" in text.lower():
        return None
    is_escaped = match["resolver"] or "/" not in match["doi"]
    doi = (unquote(match["doi"].partition("#")[0]) if is_escaped else match["doi"]).rstrip(".,;")
    return doi if doi.partition("/")[2] else None


def doi_in(text: str) -> str | None:
    """Return the first DOI anywhere in the text."""
    if "10." not in text:
        return None
    text = _ESCAPED_DOI.sub(lambda doi: unquote(doi[0]), text)
    match = _DOI.search(text)
    if match is None:
        return None
    is_open = match[0].count("(") > match[0].count(")") and text.startswith(")", match.end())
    return match[0] + ")" * is_open


def orcid_in(text: str) -> str | None:
    match = _ORCID.search(text.upper()) if "-" in text else None
    return match[0] if match else None


def without_orcid(text: str) -> str:
    """Remove each ORCID from the text, with its label and brackets."""
    return _LABELLED_ORCID.sub("", text) if "-" in text else text


def bare_issn(text: str) -> str | None:
    match = _ISSN.search(text)
    return f"{match[1]}-{match[2].upper().replace('Х', 'X')}" if match else None


def issn_in(text: str) -> str | None:
    """Return the ISSN that follows the label "ISSN". Without the label, a range of years looks the same."""
    match = _LABELLED_ISSN.search(text)
    return bare_issn(match[0]) if match else None


def edn_in(text: str) -> str | None:
    match = _EDN.search(text) if "EDN" in text else None
    return match[1].upper() if match else None


def udc_in(text: str) -> str | None:
    match = _UDC.search(text)
    return match[1].rstrip(".:([–-") if match else None
