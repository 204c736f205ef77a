"""The rules for the DOI, the UDC class, the EDN and the ISSN that a page shows."""

import re
from collections.abc import Iterable, Iterator

from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.identifiers import bare_doi, doi_in, edn_in, issn_in, udc_in
from moluch_crawler.extraction.toolkit.rules import only
from moluch_crawler.text.folding import letters

_OF_A_JOURNAL = re.compile(r"[\d.]+/(?:[A-Z]{2,12}|(?i:issn\.?)?\d{4}-\d{3}[\dXx])")
_HEADER_LINES = 80


def only_labelled_doi(page: Page) -> str | None:
    """Of two, either may be some other work's."""
    return _only_doi(doi_in(fact.text[:300]) for fact in page.facts("doi"))


def _only_doi(dois: Iterable[str | None]) -> str | None:
    """One that ends in an acronym or an ISSN is the journal's."""
    return only(doi for doi in dois if doi and not _OF_A_JOURNAL.fullmatch(doi))


def only_doi_near_the_title(page: Page) -> str | None:
    """Alone in its line, or beside the UDC. One among other words may well be some other work's."""
    dois = {doi_in(fact.text) for fact in page.facts("doi")}
    for at in page.own[:_HEADER_LINES]:
        line = page.lines[at]
        if line.is_prose and at > (page.title_at or 0):
            is_abstract = labels.ABSTRACT.opens(line) or labels.ABSTRACT.heads(page.lines[at - 1])
            if is_abstract or (page.citation and page.citation.text in line.text):
                continue
            break
        is_in_the_imprint = at in page.volume_lines or udc_in(line.text[:200])
        dois.add(doi_in(line.text) if is_in_the_imprint else bare_doi(line.text))
        dois.update(map(bare_doi, line.parts() if line.is_link and not line.setting.item else ()))
        dois.update(bare_doi(run.href) for run in line.runs if run.href and run.text.strip() == "DOI")
    return _only_doi(dois)


def only_marked_doi(page: Page) -> str | None:
    """Alone in an element named for it, which a script may move up to the title."""
    lines = (line for at in page.own if "doi" in (line := page.lines[at]).block.attrs.sget("class").lower())
    return _only_doi(bare_doi(line.text) for line in lines)


def doi_in_the_source_line(page: Page) -> str | None:
    texts = [fact.text for fact in page.facts("source")] + page.bare_citations[:1]
    return next(filter(None, map(doi_in, texts)), None)


def doi_in_the_bibtex_entry(page: Page) -> str | None:
    return bare_doi(page.entry.get("doi", ""))


def _labelled_texts(page: Page) -> Iterator[str]:
    """Each short line, and a lone label with the line that it labels."""
    for at in page.own:
        line = page.lines[at]
        if not line.is_prose or line.text.startswith(("УДК", "UDC")):
            is_label = len(line.text) < 16 and not any(map(str.isdigit, line.text))
            yield " ".join(one.text[:300] for one in page.lines[at : at + 1 + is_label])


def labelled_udc(page: Page) -> str | None:
    return next(filter(None, map(udc_in, _labelled_texts(page))), None)


def only_udc_of_the_text(page: Page) -> str | None:
    """The full text opens with it, and may stand below other works."""
    texts = (line.text for line in page.lines[: page.references_at] if line.setting.role == "body")
    found = {udc_in(text[:200]) for text in texts if text.startswith(("УДК", "UDC"))}
    return found.pop() if len(found) == 1 else None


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
