"""The rules for where the work was published, its identifiers and its language."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.text import letters
from moluch_crawler.extraction.toolkit.common import PUBLISHER_TAGS, VOLUME_TAGS
from moluch_crawler.extraction.toolkit.identifiers import bare_doi, doi_in, edn_in, issn_in, udc_in
from moluch_crawler.extraction.toolkit.imprints import (
    COLLECTION,
    NUMBER,
    RANGE,
    marked_place,
    page_range,
    read_imprint,
)
from moluch_crawler.extraction.toolkit.languages import is_cyrillic, language_code, language_of, reads_as
from moluch_crawler.extraction.toolkit.rules import Rule, tagged
from moluch_crawler.extraction.toolkit.tags import Found

_NAMES_A_JOURNAL = re.compile(
    r"\b(?:journal|magazine|letters|transactions|annals|bulletin|quarterly|proceedings|acta|revista|revue"
    r"|zeitschrift|вестник|вісник|известия|записки|труды|бюллетень)\b",
    re.I,
)
_NAMES_NO_JOURNAL = re.compile(
    r"\b(?:home|archives?|contents?|issues?|articles?|published|access|main|back|return|volumes?|available|cite"
    r"|главная|архив|выпуск\w*|номер\w*|стать[яи]|содержание|опубликован\w*|вернуться|назад)\b|[>›→|]",
    re.I,
)
_HEADER_LINES = 80

tagged_issue = tagged(
    *("citation_issue", "prism.number", "eprints.number", "dc.source.issue", "dc.citation.issue"),
    *("bibo.issue", "schema:issueNumber"),
)
tagged_institution = tagged(
    *("citation_dissertation_institution", "citation_technical_report_institution", "eprints.institution"),
    "thesis.degree.grantor",
)


def tagged_volume(page: Page) -> Found[str] | None:
    """OJS writes 0 for a journal that has no volumes."""
    found = page.tags.first(*VOLUME_TAGS)
    return found if found and found.value != "0" else None


def labelled(kind: str, read: Callable[[str], object] = str) -> Rule[Page]:
    """The first value under a label of this kind that can be read as one."""
    return lambda page: Found(
        next(filter(None, (read(fact.text) for fact in page.facts(kind))), None), "label"
    )


def _volume(text: str) -> str | None:
    found = re.match(r"(?:\d{1,4}|[IVXL]+)(?= ?$| ?[,.;(]| [^\Wa-zа-я\d])", text)
    return found[0] if found else marked_place(text[:12]).volume


def _number(text: str) -> str | None:
    found = re.match(rf"(?:№ ?)?([A-Z]?{NUMBER})(?![\w-])(?! [a-zа-я]{{3}})", text)
    return found[1] if found and not re.fullmatch(r"(?:19|20)\d\d", found[1]) else marked_place(text).number


def _pages(text: str) -> str | None:
    """A lone number is as likely the length of a book."""
    found = re.match(rf"(?:[СсCp]{{1,2}}\. ?)?{RANGE}", text)
    return page_range(found) if found and found[2] else None


labelled_volume = labelled("volume", _volume)
labelled_number = labelled("number", _number)
labelled_pages = labelled("pages", _pages)
labelled_section = labelled("section", lambda text: text if len(text) < 100 and text[0].isupper() else None)
labelled_publisher = labelled(
    "publisher", lambda text: re.sub(r" ?\([А-ЯЁ][\w .-]{1,30}[а-я]\)$", "", text[:300])
)


def labelled_lone_page(page: Page) -> str | None:
    """In a journal or a collection, it is the work's only page."""
    texts = (fact.text for fact in page.facts("pages") if fact.text.isdecimal())
    return next(texts, None) if page.facts("number") or page.facts("source") else None


def in_the_source_line(part: str) -> Rule[Page]:
    return lambda page: Found(getattr(page.source_line, part), "source line")


def in_the_volume_line(part: str) -> Rule[Page]:
    return lambda page: Found(getattr(page.volume_line, part), "volume line")


def labelled_journal(page: Page) -> str | None:
    """An unlabelled imprint may follow the name."""
    for fact in page.facts("journal"):
        imprint = read_imprint(fact.text)
        name = imprint.journal if imprint.has_a_place or fact.text.startswith("«") else fact.text
        if name and _is_a_name(page, name):
            return name
    return None


def labelled_collection(page: Page) -> str | None:
    """A source with no imprint of its own may as well be a website, unless the work has pages in it."""
    names = [
        fact.text
        for fact in (*page.facts("source"), *page.facts("conference"))
        if _is_a_name(page, fact.text)
    ]
    return names[0] if names and (page["pages"] or page.facts("conference")) else None


def container_tag(page: Page) -> Found[str] | None:
    """With no imprint after it, the name may also be that of a repository's collection."""
    tag = page.tags.first("dc.relation.ispartof", "dcterms.ispartof")
    if tag is None or not (name := read_imprint(tag.value).journal) or not _is_a_name(page, name):
        return None
    is_a_container = (
        page["volume"] or page["issue"] or page["pages"] or page["issn"] or _NAMES_A_JOURNAL.search(name)
    )
    return Found(name, tag.rule) if is_a_container or COLLECTION.search(name) else None


def journal_in_the_volume_line(page: Page) -> str | None:
    """It has the whole name where the citation line abbreviates."""
    name, year = page.volume_line.journal, page.volume_line.year
    is_own = not page.citation or page.citation.year == year
    return (
        name
        if name and year and is_own and _is_a_name(page, name) and not _NAMES_NO_JOURNAL.search(name)
        else None
    )


def name_above_the_volume_line(page: Page) -> str | None:
    for at in page.volume_lines[:1]:
        above = [line for line in page.lines[max(at - 2, 0) : at] if not re.search(r"\d{4}$", line.text)]
        if above and _is_a_name(page, name := above[-1].text) and not _NAMES_NO_JOURNAL.search(name):
            is_boxed_with_it = page.lines[at].shared_depth > above[-1].shared_depth
            is_set_off = at < (page.title_at or 0) and is_boxed_with_it and above[-1].is_link
            if (
                is_set_off
                or _NAMES_A_JOURNAL.search(name)
                or letters(name) in map(letters, _site_names(page))
            ):
                return name
    return None


def journal_in_the_window_title(page: Page) -> str | None:
    """The rest of a window's title may name a platform or a publisher, so something must speak for it."""
    cited = [line.text for line in page.masthead] + list(islice(page.labelled_citations(), 3))
    for name in _site_names(page):
        if _NAMES_A_JOURNAL.search(name) and (page["volume"] or page["issue"]):
            return name
        if any(_abbreviates(re.split(r"\d", text)[0], name) for text in cited if re.search(r"\d{4}", text)):
            return name
    return None


def _abbreviates(short: str, name: str) -> bool:
    stems = re.findall(r"\w+", short[:100].lower())
    words = [
        word for word in re.findall(r"\w+", name[:300].lower()) if word not in ("the", "of", "and", "in", "и")
    ]
    return 1 < len(stems) == len(words) and all(map(str.startswith, words, stems))


def tagged_publisher(page: Page) -> Found[str] | None:
    """An index may give the journal's abbreviation for it."""
    found = page.tags.first(*PUBLISHER_TAGS)
    return None if not found or _abbreviates(found.value, page["journal"] or "") else found


def _site_names(page: Page) -> list[str]:
    parts = (part for title in page.window_titles for part in re.split(" (?:[|—–-]|::) ", title)[:6])
    return [part for part in parts if letters(part) not in page.title_letters and _is_a_name(page, part)]


def _is_a_name(page: Page, text: str) -> bool:
    is_the_title = page.title_letters in letters(text) and 3 * len(page.title) > len(text)
    is_other = is_the_title or re.search(r"https?:|www\.|^\W|^(?i:issn)", text.lstrip('«"“'))
    return 1 < len(letters(text)) < 250 and not text[0].islower() and not is_other and not text.isdecimal()


def awarding_institution(page: Page) -> object:
    """It stands for the publisher of a thesis or a report."""
    return page["type"] in ("thesis", "report") and (
        tagged_institution(page) or labelled("institution")(page)
    )


def only_labelled_doi(page: Page) -> str | None:
    """Of two, either may be some other work's."""
    dois = {doi_in(fact.text[:300]) for fact in page.facts("doi")} - {None}
    return dois.pop() if len(dois) == 1 else None


def only_doi_near_the_title(page: Page) -> str | None:
    """Alone in its line, or beside the UDC. One among other words may well be some other work's."""
    dois = {doi_in(fact.text) for fact in page.facts("doi")}
    for at in page.own[:_HEADER_LINES]:
        line = page.lines[at]
        if line.is_prose and at > (page.title_at or 0):
            break
        is_in_the_imprint = at in page.volume_lines or udc_in(line.text[:200])
        dois.add(doi_in(line.text) if is_in_the_imprint else bare_doi(line.text))
    dois.discard(None)
    return dois.pop() if len(dois) == 1 else None


def only_marked_doi(page: Page) -> str | None:
    """Alone in an element named for it, which a script may move up to the title."""
    lines = (line for at in page.own if "doi" in (line := page.lines[at]).block.attrs.sget("class").lower())
    dois = {bare_doi(line.text) for line in lines} - {None}
    return dois.pop() if len(dois) == 1 else None


def doi_in_the_source_line(page: Page) -> str | None:
    return next(filter(None, (doi_in(fact.text) for fact in page.facts("source"))), None)


def _labelled_texts(page: Page) -> Iterator[str]:
    """Each short line, and a lone label with the line that it labels."""
    for at in page.own:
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
    """A journal shows its one or two in the header or the footer. More are a publisher's list."""
    lines = (
        line for at, line in enumerate(page.lines) if at < page.references_at or line.setting.role == "aside"
    )
    found = dict.fromkeys(issn for line in lines if not line.is_prose and (issn := issn_in(line.text)))
    is_the_journals = page["journal"] and letters(page["journal"]) in letters(" ".join(page.window_titles))
    return next(iter(found)) if is_the_journals and 0 < len(found) <= 2 else None


def labelled_language(page: Page) -> str | None:
    """A link under that label changes the language of the menus."""
    facts = (fact for fact in page.facts("language") if not page.lines[fact.at].is_link)
    return next(filter(None, (language_code(fact.text) for fact in facts)), None)


def page_language_that_the_text_bears_out(page: Page) -> str | None:
    """The ``lang`` attribute is the language of the menus, which need not be the article's."""
    root = page.document.tree.root
    code = language_code(root.attributes.get("lang") or "") if root else None
    return code if {reads_as(page.title), reads_as(page["abstract"] or "")} - {None} == {code} else None


def words_of_a_cyrillic_text(page: Page) -> str | None:
    """An English title and abstract may be translations; Cyrillic ones seldom are."""
    return language_of(f"{page.title} {page['abstract'] or ''}") if is_cyrillic(page.title) else None
