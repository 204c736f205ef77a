"""BibTeX in UTF-8, for biblatex, JabRef and Zotero."""

import re
from collections.abc import Iterator
from typing import Any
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
_BREAKS_VERBATIM = re.compile(r"[\\{} ]")
_LANGUAGES = {"ru": "russian", "en": "english"}


class BibExporter(ReferenceExporter):
    def start_exporting(self) -> None:
        super().start_exporting()
        self._keys = UniqueNames()

    def export_item(self, item: Any) -> None:
        reference = self.reference_of(item)
        kind = "article" if reference.in_journal else "misc"
        fields = "".join(f"  {name} = {{{value}}},\n" for name, value in _fields(reference) if value)
        self.write(f"@{kind}{{{self._keys.claim(reference.key)},\n{fields}}}\n\n")


def _fields(reference: Reference) -> Iterator[tuple[str, str]]:
    title = _escaped(reference.title)
    yield "author", " and ".join(map(_name, reference.authors))
    # Braces keep a style from turning DNA into dna.
    yield "title", f"{{{title}}}" if re.search("[A-Z]", reference.title[1:]) else title
    yield "journal", _escaped(reference.journal)
    yield "year", str(reference.issued[0]) if reference.issued else ""
    yield "volume", _escaped(reference.volume)
    yield "number", _escaped(reference.cited_number)
    yield "pages", "--".join(map(_escaped, reference.page_range))
    yield "abstract", _escaped(reference.abstract)
    yield (
        "keywords",
        ", ".join(_whole(word) if "," in word else _escaped(word) for word in reference.keywords),
    )
    yield "langid", _LANGUAGES.get(reference.language, "")
    yield "doi", _verbatim(reference.doi)
    yield "url", _verbatim(reference.url)
    yield "urldate", "-".join(f"{part:02}" for part in reference.accessed)


def _name(name: Name) -> str:
    if not name.given:
        return (
            _escaped(name.family)
            if name.family.isalpha() and name.family != "others"
            else _whole(name.family)
        )
    # BibTeX takes all up to the last lower-case word for a particle, which «Асан уулу» is not.
    has_inner_particle = not name.family[0].islower() and any(map(str.islower, name.family.split()))
    family = _whole(name.family) if has_inner_particle else _escaped(name.family)
    return ", ".join(part for part in (family, _escaped(name.suffix), _escaped(name.given)) if part)


def _whole(text: str) -> str:
    return f"{{{_escaped(text)}}}"


def _escaped(text: str) -> str:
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
