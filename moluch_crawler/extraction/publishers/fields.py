"""These rules find a work's type, identifiers, links, language, body and references."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, groupby, takewhile

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction import labels
from moluch_crawler.extraction.document import absolute_url
from moluch_crawler.extraction.identifiers import bare_doi, doi_in, edn_in, issn_in, udc_in
from moluch_crawler.extraction.labels import CONFERENCE, PREPRINT, type_named
from moluch_crawler.extraction.languages import is_cyrillic, language_code, language_of, reads_as
from moluch_crawler.extraction.publication import COLLECTION
from moluch_crawler.extraction.publishers.abstracts import shown_abstracts
from moluch_crawler.extraction.publishers.page import PERIODICAL_TAGS, Page
from moluch_crawler.extraction.rules import license_in, only, own_pdf, tagged_license
from moluch_crawler.extraction.tags import Found
from moluch_crawler.extraction.text import Line, clean, joined, with_ancestors
from moluch_crawler.utils.text import letters
from moluch_crawler.utils.urls import ojs_as_path, ojs_galley

_TYPE_TAGS = ("eprints.type", "dc.type", "dcterms.type", "citation_article_type")
_PROCEEDINGS = re.compile(r"(?:\bсб(?:орник|\.)|материалы|тезисы).{0,200}конф", re.I)
_BADGE = re.compile(
    r"глава(?: в книге| книги)?|статья|книга|монография|препринт|диссертация|(?:book )?chapter|conference paper"
    r"|dataset|preprint|working paper|(?:doctoral |master's |phd )?thesis",
    re.I,
)
_BIBTEX_TYPES = {"techreport": "report", "inbook": "chapter"}
_TYPE_SPECIFIC_TAGS = (
    ("conference-paper", ("citation_conference_title", "citation_conference", "eprints.event_title")),
    ("chapter", ("citation_inbook_title", "citation_book_title")),
    ("thesis", ("citation_dissertation_institution", "citation_dissertation_name")),
    ("report", ("citation_technical_report_institution", "citation_technical_report_number")),
)


def stated(page: Page) -> Found[str] | None:
    """Return the type that the page states, unless it is "article", which platforms call any work."""
    return next(
        (found for found in _stated(page) if found.value != "article" and _fits(page, found.value)), None
    )


def stated_article(page: Page) -> Found[str] | None:
    return next((found for found in _stated(page) if found.value == "article"), None)


def _stated(page: Page) -> list[Found[str]]:
    tags = page.tags
    # To EPrints, a monograph is a report or a working paper.
    names = list(tags.each("eprints.monograph_type", *_TYPE_TAGS))
    names += [Found(value.text, "label") for value in page.labelled_values("type")[:1]]
    badges = (line.text for line in page.lines_near_title if not line.is_link and _BADGE.fullmatch(line.text))
    names += [Found(text, "word beside the title") for text in badges]
    names += [name for name in tags.each("schema:type") if name.value != "article"]
    return [Found(kind, name.rule) for name in names if (kind := type_named(name.value))]


def _fits(page: Page, kind: str) -> bool:
    """Return whether the type is plausible. In a journal, "report" or "book" names only a section."""
    return kind not in ("report", "book", "dataset") or not page.tags.first("citation_journal_title")


def tags_of_one_type(page: Page) -> Found[str] | None:
    """Return the type implied by a tag that only one type has.

    Some repositories give an awarding institution to every work, so a stated "article" overrides that tag.
    """
    for kind, names in _TYPE_SPECIFIC_TAGS:
        if (tag := page.tags.first(*names)) and not (kind in ("thesis", "report") and stated_article(page)):
            return Found(kind, tag.rule)
    return None


def kind_of_container(page: Page) -> str | None:
    """Return the type that follows from where the work appeared: a journal, proceedings, a book or an archive."""
    name = page["journal"] or ""
    if re.search(PREPRINT, name, re.I):
        return "preprint"
    is_numbered = (page["issue"] or page.tags.has("citation_issn")) and not _PROCEEDINGS.search(name)
    if COLLECTION.search(name) and not is_numbered:
        return (
            "conference-paper"
            if re.search(CONFERENCE, name, re.I) or page.labelled_values("conference")
            else "chapter"
        )
    is_a_journal = page["issue"] or page["volume"] or page.labelled_values("journal")
    return "article" if name and (is_a_journal or page.tags.first(*PERIODICAL_TAGS)) else None


def words_of_the_citation_line(page: Page) -> str | None:
    genre = (
        page.citation.tail.partition("//")[0][:200]
        if page.citation and not page.citation.details.journal
        else ""
    )
    return kind if (kind := type_named(genre)) != "article" else None


def type_of_the_bibtex_entry(page: Page) -> str | None:
    """Return the type of the BibTeX entry, unless it is "article", which sites call any work."""
    name = page.entry.get("@", "")
    return kind if (kind := _BIBTEX_TYPES.get(name) or type_named(name)) != "article" else None


def place_of_defence(page: Page) -> str | None:
    return "thesis" if page.labelled_values("institution") else None


def preprint_number(page: Page) -> str | None:
    return "preprint" if page.tags.has("citation_arxiv_id") else None


# DOI, UDC class, EDN and ISSN.


_OF_A_JOURNAL = re.compile(r"[\d.]+/(?:[A-Z]{2,12}|(?i:issn\.?)?\d{4}-\d{3}[\dXx])")
_HEADER_LINES = 80


def only_labelled_doi(page: Page) -> str | None:
    """Return the only labelled DOI. If there are two, either may be another work's."""
    return _only_doi(doi_in(value.text[:300]) for value in page.labelled_values("doi"))


def _only_doi(dois: Iterable[str | None]) -> str | None:
    """Return the only DOI, ignoring the journal's own, which ends in an acronym or an ISSN."""
    return only(doi for doi in dois if doi and not _OF_A_JOURNAL.fullmatch(doi))


def only_doi_near_the_title(page: Page) -> str | None:
    """Return the only DOI near the title that is alone in its line, in a volume line or beside the UDC class."""
    dois = {doi_in(value.text) for value in page.labelled_values("doi")}
    for at in page.own_lines[:_HEADER_LINES]:
        line = page.lines[at]
        if line.is_prose and at > (page.title_at or 0):
            is_abstract = labels.ABSTRACT.opens(line) or labels.ABSTRACT.heads(page.lines[at - 1])
            if is_abstract or (page.citation and page.citation.text in line.text):
                continue
            break
        is_among_details = at in page.volume_lines or udc_in(line.text[:200])
        dois.add(doi_in(line.text) if is_among_details else bare_doi(line.text))
        dois.update(map(bare_doi, line.parts() if line.is_link and not line.markup.item else ()))
        dois.update(bare_doi(run.href) for run in line.runs if run.href and run.text.strip() == "DOI")
    return _only_doi(dois)


def only_marked_doi(page: Page) -> str | None:
    """Return the only DOI in an element named for it, which may be far from the title in the source."""
    lines = (
        line for at in page.own_lines if "doi" in (line := page.lines[at]).block.attrs.sget("class").lower()
    )
    return _only_doi(bare_doi(line.text) for line in lines)


def doi_in_the_source_line(page: Page) -> str | None:
    texts = [value.text for value in page.labelled_values("source")] + page.bare_citations[:1]
    return next(filter(None, map(doi_in, texts)), None)


def doi_in_the_bibtex_entry(page: Page) -> str | None:
    return bare_doi(page.entry.get("doi", ""))


def _labelled_texts(page: Page) -> Iterator[str]:
    """Yield each short line, joining a lone label to the line after it."""
    for at in page.own_lines:
        line = page.lines[at]
        if not line.is_prose or line.text.startswith(("УДК", "UDC")):
            is_label = len(line.text) < 16 and not any(map(str.isdigit, line.text))
            yield " ".join(one.text[:300] for one in page.lines[at : at + 1 + is_label])


def labelled_udc(page: Page) -> str | None:
    return next(filter(None, map(udc_in, _labelled_texts(page))), None)


def labelled_edn(page: Page) -> str | None:
    return next(filter(None, map(edn_in, (*_labelled_texts(page), page["citation"] or ""))), None)


def labelled_issn(page: Page) -> str | None:
    return next(filter(None, map(issn_in, (*_labelled_texts(page), page["citation"] or ""))), None)


def issn_of_the_site(page: Page) -> str | None:
    """Return the ISSN in the site's header or footer. More than two are a publisher's list of journals."""
    lines = (
        line for at, line in enumerate(page.lines) if at < page.references_at or line.markup.role == "aside"
    )
    found = dict.fromkeys(issn for line in lines if not line.is_prose and (issn := issn_in(line.text)))
    is_the_journals = page["journal"] and letters(page["journal"]) in letters(" ".join(page.window_titles))
    return next(iter(found)) if is_the_journals and 0 < len(found) <= 2 else None


# PDF and licence.


_WHOLE_TEXT = re.compile(
    r"полн\w+ (?:текст|верси)|текст статьи|(?:скачать|загрузить|читать) статью|full[ -]?(?:text|paper|article)",
    re.I,
)
_A_FILE = re.compile(r"pdf|\d ?[kmкм][bб]", re.I)
_PLAIN_PDF = re.compile(
    r"\W*(?:(?:download|view|get|article|статья|работа|скачать|загрузить|открыть|файл|в формате)\W+){0,2}pdf\b"
    r"|\S+\.pdf",
    re.I,
)
_ANOTHER_FILE = re.compile(
    r"выпуск|номер|сборник|журнал|содержани|обложк|правил|приложени|реценз|отзыв|литератур|презентац"
    r"|issue|volume|proceedings|contents|cover|guide|suppl|appendix|slides|poster|figure|review|references|certificate|template",
    re.I,
)
_GRANTS = re.compile(
    r"(?:(?:эта|данная) )?(?:статья|работа|публикация) .{0,80}лицензи"
    r"|this (?:is an open[ -]access )?(?:article|work|paper) .{0,60}\bunder ",
    re.I,
)
_MOST_LINKS = 20


def main_galley(page: Page) -> str | None:
    """Return the file of the OJS galley that holds the paper, and not a supplement or a translation.

    The tags name every PDF alike, so the links tell them apart. A link names its language unless that is the page's.
    """
    article = ojs_as_path(page.document.url).rstrip("/").rpartition("/article/view/")[2]
    tagged = {each.name: each for each in map(ojs_galley, page.tags.values("citation_pdf_url")) if each}
    files: dict[str | None, str] = {}
    for link in page.document.tree.css("a[class*=galley][href]")[:_MOST_LINKS]:
        galley = ojs_galley(absolute_url(page.document, link.attrs.sget("href")) or "")
        words = f"{link.attrs.sget('class')} {clean(link.text())}"
        is_paper = galley and galley.article == article and not _ANOTHER_FILE.search(words)
        if galley and is_paper and (galley.name in tagged if tagged else "pdf" in words.lower()):
            language = language_code(words.rpartition("(")[2].rstrip(")")) or _language_of_menus(page)
            files.setdefault(language, tagged.get(galley.name, galley).file_url)
    return files.get(page["language"]) or next(iter(files.values()), None)


def only_link_to_a_pdf(page: Page) -> str | None:
    """Return the only link whose words offer the PDF, preferring "full text" to a bare "PDF".

    A data set gets none, because a PDF there is just one of its files.
    """
    if "dataset" in map(str.lower, page.tags.values("schema:type", "dc.type")):
        return None
    whole, plain = set(), set()
    for at in page.own_lines:
        line, before = page.lines[at], page.lines[at - 1]
        plain_text = joined([run for run in line.runs if not run.href])
        said = f"{before.text if before.text.endswith(':') else ''} {plain_text}"
        if line.is_prose or _ANOTHER_FILE.search(said) or labels.REFERENCES.opens(before):
            continue
        if line.markup.item and not line.mostly_links and re.search(r"\b(?:19|20)\d\d\b", line.text):
            continue  # This is a cited work.
        offers_the_text = _WHOLE_TEXT.search(f"{said} {line.text}")
        for text, href in _links(line):
            if _ANOTHER_FILE.search(text):
                continue
            if offers_the_text and _A_FILE.search(f"{text} {href}") and "html" not in text.lower():
                whole.add(href)
            elif _PLAIN_PDF.match(text) or (
                re.match("(?i)скачать|download|paper$|статья$", text) and href.lower().endswith(".pdf")
            ):
                plain.add(href)
    found = whole or plain
    return own_pdf(page.document, found.pop()) if len(found) == 1 else None


def tagged_license_url(page: Page) -> Found[str] | None:
    """Return a licence's URL from the tags. A name ranks lower, as it often lacks the version."""
    found = tagged_license(page)
    return found if found and found.value.startswith("http") else None


def only_license_shown(page: Page) -> str | None:
    """Return the only licence that the page shows outside its footer, which covers the whole site."""
    links = page.document.tree.css("a[href*='creativecommons.org/'], a[rel~=license], a[href*='/licenses/']")
    found = {
        license_in(link.attrs.sget("href")) for link in links[:_MOST_LINKS] if _is_in_the_page_itself(link)
    } - {None}
    # If there is also a licence, a public-domain waiver covers only the data.
    found = {name for name in found if "/publicdomain/" not in str(name)} or found
    found = found or {license_in(value.text) for value in page.labelled_values("license")} - {None}
    found = found or {line.text for line in page.lines_near_title if license_in(line.text) == line.text}
    texts = (page.lines[at].text for at in page.own_lines)
    found = found or {license_in(text) for text in texts if _GRANTS.match(text)} - {None}
    same = {re.sub(r"^https?|/?(?:(?:deed|legalcode)[\w.-]*)?$", "", name or "") for name in found}
    return min(filter(None, found)) if len(same) == 1 else None


def _is_in_the_page_itself(link: LexborNode) -> bool:
    names = (f"{node.tag} {node.attrs.sget('class')} {node.id}" for node in with_ancestors(link, 6))
    return not any(re.search("footer|related|references|figure", name[:300], re.I) for name in names)


def _links(line: Line) -> Iterator[tuple[str, str]]:
    for href, runs in groupby((run for run in line.runs if run.text), key=lambda run: run.href):
        if href:
            yield joined(list(runs)), href


# Language.


def labelled_language(page: Page) -> str | None:
    """Return the labelled language, unless it is a link, which switches the language of the menus."""
    labelled_values = (
        value for value in page.labelled_values("language") if not page.lines[value.at].is_link
    )
    return next(filter(None, (language_code(value.text) for value in labelled_values)), None)


def lang_attribute_confirmed_by_the_text(page: Page) -> str | None:
    """Return the ``lang`` attribute if the title and abstract agree. Alone it gives the language of the menus."""
    code = _language_of_menus(page)
    return code if {reads_as(page.title), reads_as(page["abstract"] or "")} - {None} == {code} else None


def _language_of_menus(page: Page) -> str | None:
    root = page.document.tree.root
    return language_code(root.attributes.get("lang") or "") if root else None


def words_of_a_cyrillic_text(page: Page) -> str | None:
    """Detect the language of a Cyrillic title and abstract. English ones may be translations, and give none."""
    return language_of(f"{page.title} {page['abstract'] or ''}") if is_cyrillic(page.title) else None


# Body and references.


_NOT_BODY = ("aside", "keywords", "references", "authors", "affiliation")
_MIN_PARAGRAPHS = 5
_REFERENCE_PART = re.compile(r"(?:^|; ?)citation_(\w+) ?= ?")
_ORDINAL = re.compile(r"^(?:\[\d{1,4}\]|\d{1,3}[.)](?!\d)|\d{1,3}(?= |$)) ?")
_LOOKUP_LINK = re.compile(
    r"(?:(?:google scholar|pubmed(?: central)?|crossref|(?:view )?article|cas|ads|web of science)\W*)+", re.I
)
_PAYWALL = re.compile(r"subscription|(?:log|sign) in\b|purchase|access (?:to )?this", re.I)


def visible_body(page: Page) -> str | None:
    """Return the body if it is marked as one, has the usual headings, or is long and has references."""
    lines = _after_abstract(page)
    opening = _opening(lines)
    body = [line for line in _until_back_matter(lines[opening or 0 :]) if _is_text(line)]
    if opening is None:
        if not page.has_references or sum(line.is_prose for line in body) < _MIN_PARAGRAPHS:
            return None
        body = list(dropwhile(lambda line: not line.is_prose, body))
    while body and (body[-1].markup.heading or not (body[-1].is_prose or body[-1].text.endswith("."))):
        body.pop()
    if len(body) < _MIN_PARAGRAPHS and any(_PAYWALL.search(line.text) for line in body):
        return None
    return "\n\n".join(line.text for line in body)


def _after_abstract(page: Page) -> list[Line]:
    ends = [shown.end for shown in shown_abstracts(page) if shown.end <= page.references_at]
    start = max(ends, default=0 if page.title_at is None else page.title_at + 1)
    lines = []
    in_lay_summary = False
    for line in page.lines[start : page.references_at]:
        if line.markup.heading:
            in_lay_summary = labels.LAY_SUMMARY.heads(line)
        if not in_lay_summary and line.markup.role not in _NOT_BODY and not labels.KEYWORDS.opens(line):
            lines.append(line)
    return lines


def _opening(lines: list[Line]) -> int | None:
    starts = [at for at, line in enumerate(lines) if _is_section(line) or line.markup.role == "body"]
    introductions = (at for at in starts if _is_section(lines[at]) and "introduc" in lines[at].text.lower())
    return next(introductions, starts[0] if starts else None)


def _is_section(line: Line) -> bool:
    return labels.BODY_SECTION.heads(line) and line.markup.role != "abstract"


def _is_text(line: Line) -> bool:
    return line.markup.heading > 0 or not (line.mostly_links or labels.BACK_MATTER.heads(line))


def _until_back_matter(lines: list[Line]) -> list[Line]:
    return list(takewhile(lambda line: not (line.markup.heading and labels.BACK_MATTER.heads(line)), lines))


def citation_reference_tags(page: Page) -> list[str]:
    return list(filter(None, map(_readable, page.tags.values("citation_reference"))))


def visible_references(page: Page) -> list[str]:
    section = page.section(page.references_at, len(page.lines))
    lines = list(takewhile(lambda line: not line.markup.heading and line.markup.role != "aside", section))
    lines = [line for line in lines if not _LOOKUP_LINK.fullmatch(line.text)]
    if any(line.markup.item for line in lines[:3]):
        items = groupby(lines, key=lambda line: line.markup.item)
        entries = [" ".join(line.text for line in item) for key, item in items if key]
    else:
        entries = [
            line.text for line in lines if re.search(r"\d{4}|https?:", line.text) and line.text[0] != "©"
        ]
    return [reference for entry in entries if len(reference := _ORDINAL.sub("", entry)) >= 15]


def _readable(reference: str) -> str:
    """Rewrite ``citation_title=On X; citation_author=Doe`` as ``Doe. On X``."""
    before, *rest = _REFERENCE_PART.split(reference)
    parts = [
        (key, value.strip(" ;")) for key, value in zip(rest[::2], rest[1::2], strict=True) if key != "id"
    ]
    authors = ", ".join(value for key, value in parts if key == "author" and value)
    others = [value for key, value in sorted(parts, key=lambda part: part[0] != "title") if key != "author"]
    return (
        ". ".join(part.removesuffix(".") for part in (before, authors, *others) if part) if rest else before
    )
