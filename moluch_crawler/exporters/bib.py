"""BibTeX in UTF-8, for biblatex, JabRef and Zotero."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

from moluch_crawler.exporters.identifiers import UniqueNames
from moluch_crawler.exporters.names import Name
from moluch_crawler.exporters.reference import Reference, ReferenceExporter

_COMMANDS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
} | {sign: f"\\{sign}" for sign in "&%$#_{}"}
# BibTeX counts even an escaped brace, so a lone one needs an invisible pair, or it breaks the file.
_COMMANDS_PAIRING_BRACES = _COMMANDS | {"{": r"\{\vphantom{\}}", "}": r"\vphantom{\{}\}"}
# The signs that TeX gives a meaning to, and those that it would merge with the next into a dash or a quote.
_SPECIAL = re.compile(r"[\\~^&%$#_{}]|-(?=-)|'(?=')|[`!?](?=`)")
# One class of signs is searched for several times faster.
_MAY_BE_SPECIAL = re.compile(r"[\\~^&%$#_{}'`]")
_BREAKS_VERBATIM = re.compile(r"[\\{} ]")
_LANGUAGES = {"ru": "russian", "en": "english"}


class _Entry(NamedTuple):
    """An entry type, and its fields for the container and the publisher."""

    name: str
    container: str = "howpublished"
    publisher: str = "publisher"


_ENTRIES: dict[str | None, _Entry] = {
    "article": _Entry("article", "journal"),
    "conference-paper": _Entry("inproceedings", "booktitle"),
    "chapter": _Entry("incollection", "booktitle"),
    "book": _Entry("book"),
    "thesis": _Entry("phdthesis", publisher="school"),
    "report": _Entry("techreport", publisher="institution"),
}
_OTHER = _Entry("misc", publisher="organization")


class BibExporter(ReferenceExporter):
    def start_exporting(self) -> None:
        super().start_exporting()
        self._keys = UniqueNames()

    def export_item(self, item: Any) -> None:
        reference = self.reference_of(item)
        entry = _ENTRIES.get(reference.kind, _OTHER)
        fields = "".join(f"  {name} = {{{value}}},\n" for name, value in _fields(reference, entry) if value)
        self.write(f"@{entry.name}{{{self._keys.claim(reference.key)},\n{fields}}}\n\n")


def _fields(reference: Reference, entry: _Entry) -> Iterator[tuple[str, str]]:
    yield "author", " and ".join(map(_name, reference.authors))
    yield "title", _title(reference.title)
    # Not `titleaddon`, which Pandoc joins to the title.
    yield "usere", _title(reference.translated_title)
    yield entry.container, (_title if entry.container == "booktitle" else _escaped)(reference.container)
    yield "series", _title(reference.series)
    yield "type", reference.genre
    # To biblatex these are lists, which «and» would split.
    yield entry.publisher, _list_item(reference.publisher, " and ")
    yield "year", reference.year
    yield "volume", _escaped(reference.volume)
    yield "number", _escaped(reference.cited_number)
    yield "pages", "--".join(map(_escaped, reference.page_range))
    yield "pagetotal", reference.page_count
    yield "abstract", _escaped(reference.abstract)
    yield "keywords", ", ".join(_list_item(word, ",") for word in reference.keywords)
    yield "langid", _LANGUAGES.get(reference.language, "")
    yield "affiliation", _escaped("; ".join(reference.affiliations))
    yield "copyright", _escaped(reference.license)
    yield "issn", _escaped(reference.issn)
    yield "udc", _escaped(reference.udc)
    yield "edn", _escaped(reference.edn)
    yield "doi", _verbatim(reference.doi)
    yield "url", _verbatim(reference.url)
    yield "urldate", "-".join(f"{part:02}" for part in reference.accessed)
    yield "pdf", _verbatim(reference.pdf_url)


def _title(text: str) -> str:
    """Braces keep a style from turning DNA into dna, or Волга into волга."""
    return _escaped(text) if text[1:] == text[1:].lower() else _whole(text)


def _list_item(text: str, separator: str) -> str:
    return _whole(text) if separator in text.lower() else _escaped(text)


def _name(name: Name) -> str:
    if not name.given:
        is_plain = name.family.isalpha() and name.family != "others"  # To BibTeX, that word is «et al.».
        return _escaped(name.family) if is_plain else _whole(name.family)
    # BibTeX takes all up to the last lower-case word for a particle, which «Асан уулу» is not.
    has_inner_particle = not name.family[0].islower() and any(map(str.islower, name.family.split()))
    family = _whole(name.family) if has_inner_particle else _escaped(name.family)
    return ", ".join(part for part in (family, _escaped(name.suffix), _escaped(name.given)) if part)


def _whole(text: str) -> str:
    escaped = _escaped(text)
    # BibTeX takes a group that opens with a command for one accented letter, and changes the case inside it.
    return f"{{{{}}{escaped}}}" if escaped.startswith("\\") else f"{{{escaped}}}"


def _escaped(text: str) -> str:
    if not text or not (_MAY_BE_SPECIAL.search(text) or "--" in text):
        return text
    commands = _COMMANDS if _braces_pair_up(text) else _COMMANDS_PAIRING_BRACES
    return _SPECIAL.sub(lambda match: commands.get(match[0], match[0] + "{}"), text)


def _braces_pair_up(text: str) -> bool:
    depth = 0
    for brace in re.findall("[{}]", text):
        depth += 1 if brace == "{" else -1
        if depth < 0:
            return False
    return depth == 0


def _verbatim(address: str) -> str:
    """An address is not read as TeX, so it takes percent signs and not backslashes."""
    return _BREAKS_VERBATIM.sub(lambda match: quote(match[0]), address)
