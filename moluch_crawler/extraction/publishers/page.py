"""One page as the field rules see it: its tags, and the lines that say where the work appeared."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.publishers.bibtex import bibtex_entry
from moluch_crawler.extraction.publishers.citations import read_citation
from moluch_crawler.extraction.publishers.facts import opens_with_a_label
from moluch_crawler.extraction.publishers.imprint_lines import is_bare_imprint, is_volume_line
from moluch_crawler.extraction.publishers.layout import NEAR, LaidOut
from moluch_crawler.extraction.publishers.schema_org import add_schema_org
from moluch_crawler.extraction.publishers.script_data import add_script_data
from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.citation import Citation
from moluch_crawler.extraction.toolkit.containers import COLLECTION
from moluch_crawler.extraction.toolkit.imprints import Imprint, read_imprint
from moluch_crawler.extraction.toolkit.languages import language_code, reads_as
from moluch_crawler.extraction.toolkit.rules import Rules, Selected, only
from moluch_crawler.extraction.toolkit.tags import Found, Tag, Tags, plain
from moluch_crawler.text.folding import letters

TITLE_TAGS = (
    *("citation_title", "eprints.title", "dc.title", "dcterms.title", "prism.title"),
    *("schema:headline", "schema:name", "script:title"),
)
_LANGUAGE_TAGS = (
    *("citation_language", "dc.language", "dc.language.iso", "dcterms.language", "eprints.language"),
    *("bibo.language", "schema:inLanguage"),
)
PERIODICAL_TAGS = ("citation_journal_title", "prism.publicationname", "schema:periodical")
CITATION_TAGS = ("dcterms.bibliographiccitation", "dc.identifier.citation", "eprints.citation")
CONTAINER_TAGS = ("dc.relation.ispartof", "dcterms.ispartof")
_RDFA = "[property^='bibo:']:not(meta), [property^='dcterms:']:not(meta)"
_MOST_CITATIONS = _MOST_PROPERTIES = 20


class Page(LaidOut):
    def __init__(self, document: Document, rules: Rules["Page"], selected: Selected) -> None:
        super().__init__(document, Tags(document.tree, plain), rules, selected)
        add_schema_org(document.tree, self.tags)
        add_script_data(document, self.tags)
        self._add_rdfa()

    def _add_rdfa(self) -> None:
        """Properties of elements count as tags, unless they repeat, as those of a list of works do."""
        nodes = self.document.tree.css(_RDFA)[:_MOST_PROPERTIES]
        names = [node.attrs.sget("property").lower().replace(":", ".") for node in nodes]
        for name, node in zip(names, nodes, strict=True):
            if names.count(name) == 1 and (name.startswith("bibo") or name in CITATION_TAGS):
                self.tags.add(name, Tag(node.attrs.sget("content") or node.text()))

    @cached_property
    def stated_language(self) -> Found[str] | None:
        return self.selected.get("language") or self.tags.first_read_as(language_code, *_LANGUAGE_TAGS)

    @property
    def language(self) -> str | None:
        return self.stated_language.value if self.stated_language else None

    @cached_property
    def likely_language(self) -> str | None:
        """Good for choosing among versions of a field, and too unsure for the record."""
        return self.language or reads_as(self.title)

    @cached_property
    def volume_lines(self) -> list[int]:
        """Those beside the title, or under the label "Issue", that give a volume or a number."""
        labelled = [
            fact.at for fact in self.facts("number")[:1] if not opens_with_a_label(self.lines[fact.at])
        ]
        unlabelled = (at for at in self._masthead if not opens_with_a_label(self.lines[at]))
        return [
            at for at in (*labelled, *unlabelled) if is_volume_line(self.lines[at].text, self.title_letters)
        ]

    @cached_property
    def volume_line(self) -> Imprint:
        """What those lines say. Where they differ, they are a menu of issues."""
        imprints = [read_imprint(self.lines[at].text) for at in self.volume_lines]
        journals, *parts = zip(Imprint(), *imprints, strict=True)
        if any(len({*values} - {None}) > 1 for values in parts):
            return Imprint()
        return Imprint(only(journals), *map(only, parts))

    @cached_property
    def source_line(self) -> Imprint:
        """An imprint in a tag, or under a label such as «Источник»."""
        # Further down, a source is what the text cites.
        prose = [at for at in self.below_the_title() if self.lines[at].is_prose]
        end = next((at for at in prose[1:] if not opens_with_a_label(self.lines[at])), len(self.lines))
        kinds = ("source", "journal", "published")
        shown = [fact.text for kind in kinds for fact in self.facts(kind)[:1] if fact.at <= end]
        for text in (
            *self.tags.values(*CONTAINER_TAGS, "dc.source")[:_MOST_CITATIONS],
            *shown,
            *self.bare_citations,
            *self._lines_of_the_journal(),
        ):
            imprint = read_imprint(text)
            is_placed = imprint.has_a_place or (imprint.year and COLLECTION.search(imprint.journal or ""))
            if imprint.journal and is_placed and self.title_letters not in letters(text):
                return imprint
        return Imprint()

    @cached_property
    def bare_citations(self) -> list[str]:
        """Those with no title, such as "Cite as: Tea 2019;8:e44753"."""
        return list(filter(is_bare_imprint, islice(self.labelled_citations(), _MOST_CITATIONS)))

    def _lines_of_the_journal(self) -> list[str]:
        """The only one that opens with the name that the tags give it, and goes on to pages."""
        name = self.tags.text("citation_journal_title")
        texts = {text for at in self.own if name and (text := self.lines[at].text).startswith(name)}
        paged = [text for text in islice(sorted(texts), _MOST_CITATIONS) if read_imprint(text).pages]
        return paged if len(paged) == 1 else []

    @cached_property
    def entry(self) -> Mapping[str, str]:
        """The fields of the BibTeX entry that the page offers for this work."""
        return bibtex_entry(self.lines, self.title) if "@" in self.document.html else {}

    @cached_property
    def citation(self) -> Citation | None:
        """A line that gives the page's title, and says where the work appeared."""
        selected = [self["citation"]] if "citation" in self.selected else []
        for text in (*selected, *islice(self.labelled_citations(), _MOST_CITATIONS)):
            if (cited := read_citation(text, self.title, is_labelled=True)) and cited.year:
                return cited
        texts = (
            self.lines[at].text for at in self.own if at != self.title_at or " | " in self.lines[at].text
        )
        for text in islice((text for text in texts if self.title_letters in letters(text)), _MOST_CITATIONS):
            if (cited := read_citation(text, self.title, is_labelled=False)) and cited.year:
                return cited
        return None

    def labelled_citations(self) -> Iterator[str]:
        yield from self.tags.values(*CITATION_TAGS)
        for at, line in enumerate(self.lines):
            if label := labels.HOW_TO_CITE.match(line.text):
                # A choice of styles may stand between the label and the line.
                rest = [line.text[label.end() :], *(one.text for one in self.lines[at + 1 : at + 1 + NEAR])]
                yield from islice((text for text in rest if len(text) > 20), 1 if rest[0] else 2)
