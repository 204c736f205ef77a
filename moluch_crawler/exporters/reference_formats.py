"""The exporters for reference managers and bibliometric programs: BibTeX, RIS, CSL JSON and Scopus CSV."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

from moluch_crawler.exporters.base import UniqueNames, digest, refuse_appending
from moluch_crawler.exporters.reference import Reference, ReferenceExporter
from moluch_crawler.exporters.text_formats import CsvExporter, JsonExporter
from moluch_crawler.extraction.name_parts import Name
from moluch_crawler.store.statistics import person_key
from moluch_crawler.utils.urls import parse_url, site_of

_TEX_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
} | {character: f"\\{character}" for character in "&%$#_{}"}
# BibTeX counts even an escaped brace, so a lone one needs an invisible pair, or it breaks the file.
_TEX_ESCAPES_FOR_LONE_BRACES = _TEX_ESCAPES | {"{": r"\{\vphantom{\}}", "}": r"\vphantom{\{}\}"}
# The characters that are special in TeX, and those that it would merge with the next into a dash or a quote.
_TEX_SPECIAL = re.compile(r"[\\~^&%$#_{}]|-(?=-)|'(?=')|[`!?](?=`)")
# A plain character class is several times faster to search for, so it is tried first.
_MAY_BE_TEX_SPECIAL = re.compile(r"[\\~^&%$#_{}'`]")
_BREAKS_VERBATIM = re.compile(r"[\\{} ]")
_BIBTEX_LANGUAGES = {"ru": "russian", "en": "english"}
_LANGUAGE_NAMES = {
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


class _EntryType(NamedTuple):
    """A BibTeX entry type, with the names of its fields for the container and the publisher."""

    name: str
    container: str = "howpublished"
    publisher: str = "publisher"


_BIBTEX_TYPES: dict[str | None, _EntryType] = {
    "article": _EntryType("article", "journal"),
    "conference-paper": _EntryType("inproceedings", "booktitle"),
    "chapter": _EntryType("incollection", "booktitle"),
    "book": _EntryType("book"),
    "thesis": _EntryType("phdthesis", publisher="school"),
    "report": _EntryType("techreport", publisher="institution"),
}
_BIBTEX_MISC = _EntryType("misc", publisher="organization")


class BibExporter(ReferenceExporter):
    """Writes BibTeX in UTF-8, for biblatex, JabRef and Zotero."""

    def start_exporting(self) -> None:
        super().start_exporting()
        self._keys = UniqueNames()

    def export_item(self, item: Any) -> None:
        reference = self.reference_of(item)
        entry = _BIBTEX_TYPES.get(reference.kind, _BIBTEX_MISC)
        fields = "".join(
            f"  {name} = {{{value}}},\n" for name, value in _bibtex_fields(reference, entry) if value
        )
        self.write(f"@{entry.name}{{{self._keys.claim(reference.key)},\n{fields}}}\n\n")


def _bibtex_fields(reference: Reference, entry: _EntryType) -> Iterator[tuple[str, str]]:
    yield "author", " and ".join(map(_bibtex_name, reference.authors))
    yield "title", _bibtex_title(reference.title)
    # Not `titleaddon`, which Pandoc joins to the title.
    yield "usere", _bibtex_title(reference.translated_title)
    yield (
        entry.container,
        (_bibtex_title if entry.container == "booktitle" else _tex_escaped)(reference.container),
    )
    yield "series", _bibtex_title(reference.series)
    yield "type", reference.genre
    # To biblatex these are lists, which «and» would split.
    yield entry.publisher, _bibtex_list_item(reference.publisher, " and ")
    yield "year", reference.year
    yield "volume", _tex_escaped(reference.volume)
    yield "number", _tex_escaped(reference.cited_number)
    yield "pages", "--".join(map(_tex_escaped, reference.page_range))
    yield "pagetotal", reference.page_count
    yield "abstract", _tex_escaped(reference.abstract)
    yield "keywords", ", ".join(_bibtex_list_item(word, ",") for word in reference.keywords)
    # biblatex hyphenates by `langid`, and Zotero reads only `language`.
    yield "langid", _BIBTEX_LANGUAGES.get(reference.language, "")
    yield "language", _tex_escaped(_language_name(reference).lower())
    yield "affiliation", _tex_escaped("; ".join(reference.affiliations))
    yield "copyright", _tex_escaped(reference.license)
    yield "issn", _tex_escaped(reference.issn)
    yield "udc", _tex_escaped(reference.udc)
    yield "edn", _tex_escaped(reference.edn)
    yield "doi", _bibtex_url(reference.doi)
    yield "url", _bibtex_url(reference.url)
    yield "urldate", "-".join(f"{part:02}" for part in reference.accessed)
    yield "pdf", _bibtex_url(reference.pdf_url)


def _language_name(reference: Reference) -> str:
    return _LANGUAGE_NAMES.get(reference.language, reference.language)


def _bibtex_title(text: str) -> str:
    """Escape a title, and brace it if it has capitals, so that no style turns DNA into dna or Волга into волга."""
    return _tex_escaped(text) if text[1:] == text[1:].lower() else _braced(text)


def _bibtex_list_item(text: str, separator: str) -> str:
    """Escape a member of a list, and brace it if it contains the list's separator."""
    return _braced(text) if separator in text.lower() else _tex_escaped(text)


def _bibtex_name(name: Name) -> str:
    if not name.given:
        is_plain = name.family.isalpha() and name.family != "others"  # To BibTeX, that word is «et al.».
        return _tex_escaped(name.family) if is_plain else _braced(name.family)
    # BibTeX takes all up to the last lower-case word for a particle, which «Асан уулу» is not.
    has_inner_particle = not name.family[0].islower() and any(map(str.islower, name.family.split()))
    family = _braced(name.family) if has_inner_particle else _tex_escaped(name.family)
    return ", ".join(part for part in (family, _tex_escaped(name.suffix), _tex_escaped(name.given)) if part)


def _braced(text: str) -> str:
    """Escape the text and put braces around it, so that BibTeX neither splits it nor changes its case."""
    escaped = _tex_escaped(text)
    # BibTeX takes a group that opens with a command for one accented letter, and changes the case inside it.
    return f"{{{{}}{escaped}}}" if escaped.startswith("\\") else f"{{{escaped}}}"


def _tex_escaped(text: str) -> str:
    if not text or not (_MAY_BE_TEX_SPECIAL.search(text) or "--" in text):
        return text
    commands = _TEX_ESCAPES if _braces_pair_up(text) else _TEX_ESCAPES_FOR_LONE_BRACES
    return _TEX_SPECIAL.sub(lambda match: commands.get(match[0], match[0] + "{}"), text)


def _braces_pair_up(text: str) -> bool:
    depth = 0
    for brace in re.findall("[{}]", text):
        depth += 1 if brace == "{" else -1
        if depth < 0:
            return False
    return depth == 0


def _bibtex_url(url: str) -> str:
    """Percent-encode the characters that would break a URL field. Such a field is not read as TeX."""
    return _BREAKS_VERBATIM.sub(lambda match: quote(match[0]), url)


_RIS_TYPES = {
    "article": "JOUR",
    "conference-paper": "CONF",
    "chapter": "CHAP",
    "book": "BOOK",
    "thesis": "THES",
    "report": "RPRT",
    "preprint": "MANSCPT",  # Zotero takes UNPB for a journal article.
    "dataset": "DATA",
    None: "GEN",
}


class RisExporter(ReferenceExporter):
    """Writes RIS, for Zotero, Mendeley and EndNote."""

    def export_item(self, item: Any) -> None:
        lines = [f"{tag}  - {value}\r\n" for tag, value in _ris_tags(self.reference_of(item)) if value]
        self.write("".join(lines) + "ER  - \r\n\r\n")


def _ris_tags(reference: Reference) -> Iterator[tuple[str, str]]:
    yield "TY", _RIS_TYPES[reference.kind]
    yield from (("AU", _ris_name(author)) for author in reference.authors)
    yield "TI", reference.title
    yield "TT", reference.translated_title
    # In a conference paper, T2 is the name of the conference.
    yield "C3" if reference.kind == "conference-paper" else "T2", reference.container or reference.series
    yield "M3", reference.genre
    yield "PB", reference.publisher
    yield "PY", reference.year
    yield "DA", _ris_date(reference.issued) if len(reference.issued) > 1 else ""
    yield "VL", reference.volume
    # In a chapter, IS is the book's number of volumes.
    yield "IS", "" if reference.kind == "chapter" else reference.cited_number
    yield from zip(("SP", "EP"), reference.page_range or [reference.page_count], strict=False)
    yield "AB", reference.abstract
    yield from (("KW", keyword) for keyword in reference.keywords)
    yield "LA", reference.language
    yield "AD", "; ".join(reference.affiliations)
    # Outside a journal, SN is an ISBN or a report's number.
    yield "SN", reference.issn if reference.kind == "article" else ""
    yield "CN", reference.udc
    yield "AN", reference.edn
    yield "DO", reference.doi
    yield "UR", reference.url
    yield "L1", reference.pdf_url
    yield "Y2", _ris_date(reference.accessed)


def _ris_name(name: Name) -> str:
    if name.given:
        return ", ".join(part for part in name if part)
    # A comma at the end keeps a reader from taking the first words for given names.
    whole = name.family.replace(",", "")
    return f"{whole}," if " " in whole else whole


def _ris_date(parts: tuple[int, ...]) -> str:
    return "/".join(f"{part:02}" for part in parts)


# CSL's «article» is a preprint, or any work outside a journal. The other types have our names.
_CSL_TYPES = {
    "article": "article-journal",
    "conference-paper": "paper-conference",
    "preprint": "article",
    None: "article",
}


class CslExporter(JsonExporter, ReferenceExporter):
    """Writes CSL JSON, for Zotero and Pandoc. Its ids are the keys of the BibTeX export."""

    def start_exporting(self) -> None:
        super().start_exporting()
        self._keys = UniqueNames()

    def fields_of(self, item: Any) -> dict[str, Any]:
        reference = self.reference_of(item)
        fields = {
            "id": self._keys.claim(reference.key),
            "type": _CSL_TYPES.get(reference.kind, reference.kind),
            "title": reference.title,
            "author": [_csl_name(author) for author in reference.authors],
            "container-title": reference.container,
            "collection-title": reference.series,
            "genre": reference.genre,
            "publisher": reference.publisher,
            "issued": _csl_date(reference.issued),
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
            "accessed": _csl_date(reference.accessed),
        }
        return _without_empty(fields)


def _without_empty(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _csl_name(name: Name) -> dict[str, str]:
    if not name.given and " " in name.family:
        return {"literal": name.family}
    return _without_empty(name._asdict())


def _csl_date(parts: tuple[int, ...]) -> dict[str, Any] | None:
    return {"date-parts": [parts]} if parts else None


# There is no "Correspondence Address": if that column is empty, bibliometrix finds no institution at all.
_SCOPUS_COLUMNS = (
    *("Authors", "Author full names", "Author(s) ID", "Title", "Year", "Source title", "Volume", "Issue"),
    *("Art. No.", "Page start", "Page end", "Page count", "Cited by", "DOI", "Link", "Affiliations"),
    *("Authors with affiliations", "Abstract", "Author Keywords", "Index Keywords", "References"),
    *("Editors", "Publisher", "ISSN", "ISBN", "CODEN", "PubMed ID"),
    *("Language of Original Document", "Abbreviated Source Title", "Document Type", "Publication Stage"),
    *("Open Access", "Source", "EID"),
)
_SCOPUS_TYPES: dict[str | None, str] = {
    "article": "Article",
    "conference-paper": "Conference paper",
    "chapter": "Book chapter",
    "book": "Book",
    "thesis": "Thesis",
    "report": "Report",
    "preprint": "Preprint",
    "dataset": "Dataset",
}
_YEAR_IN_BRACKETS = re.compile(r"\(([0-9]{4}[a-z]?)\)")


class ScopusExporter(ReferenceExporter):
    """Writes CSV with the columns of a Scopus export, which VOSviewer and bibliometrix open."""

    def start_exporting(self) -> None:
        refuse_appending(self.file, "A Scopus table")
        self._table = CsvExporter(self.file, fields_to_export=_SCOPUS_COLUMNS, encoding=self.encoding)
        self._table.start_exporting()

    def export_item(self, item: Any) -> None:
        self._table.export_item(_scopus_row(self.reference_of(item)))

    def finish_exporting(self) -> None:
        self._table.finish_exporting()


def _scopus_row(reference: Reference) -> dict[str, str]:
    authors, affiliations = reference.authors, reference.affiliations
    # With several authors and organisations, the record does not say who belongs to which.
    affiliations_are_unambiguous = len(affiliations) == 1 or (affiliations and len(authors) == 1)
    first_page, last_page = (*reference.page_range, "", "")[:2]
    full_names = [", ".join(filter(None, name)) for name in authors]
    ids = [_scopus_id(reference, *pair) for pair in zip(full_names, reference.author_ids, strict=True)]
    return {
        "Authors": _scopus_list(map(_scopus_name, authors)),
        "Author full names": _scopus_list(map("{} ({})".format, full_names, ids)),
        "Author(s) ID": _scopus_list(ids),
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
        "Affiliations": _scopus_list(affiliations),
        "Authors with affiliations": _scopus_list(
            ", ".join([_scopus_name(name), *affiliations]) for name in authors if affiliations_are_unambiguous
        ),
        "Abstract": reference.abstract or "[No abstract available]",
        "Author Keywords": _scopus_list(reference.keywords),
        # If it sees «(2019)», bibliometrix ends a reference only there, and not at each semicolon.
        "References": _YEAR_IN_BRACKETS.sub(r"\1", _scopus_list(reference.references)),
        "Publisher": reference.publisher,
        "ISSN": reference.issn.replace("-", ""),
        "Language of Original Document": _language_name(reference),
        "Abbreviated Source Title": reference.journal,
        "Document Type": _SCOPUS_TYPES.get(reference.kind, ""),
        # Bibliometric programs choose their parser by this word.
        "Source": "Scopus",
        "EID": reference.key,
    }


def _scopus_id(reference: Reference, name: str, author_id: str) -> str:
    """Return an id for every author, as programs pair ids with names by their place in the list.

    It is the stored id if that is unique across sites. Otherwise it is a number made from the site's id or the name.
    """
    if author_id and (reference.is_moluch or not author_id.isdigit()):
        return author_id
    site = site_of(url) if author_id and (url := parse_url(reference.url)) else ""
    return str(int(digest(person_key(name, author_id or None, site)), 16))


def _scopus_name(name: Name) -> str:
    """Return a name such as «Ёлкина А.П.». It has no comma, as programs split older Scopus files at commas."""
    initials = "".join(re.findall(r"-?[^\s.-]+\.", name.initials))
    short = " ".join(filter(None, [name.family, initials, name.suffix]))
    return short.replace(",", "")


def _scopus_list(values: Iterable[str]) -> str:
    """Join values with semicolons. One inside a value becomes a comma, as the format cannot quote it."""
    return "; ".join(value.replace(";", ",") for value in values)
