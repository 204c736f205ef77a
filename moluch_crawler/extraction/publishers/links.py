"""The rules for what the page links to: the work's PDF and its licence."""

import re
from collections.abc import Iterator
from itertools import groupby

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.common import license_in, own_pdf, tagged_license
from moluch_crawler.extraction.toolkit.lines import Line, ancestors, joined, text_of, with_ancestors
from moluch_crawler.extraction.toolkit.tags import Found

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
_LONGEST_OFFER = 60


def only_link_to_a_pdf(page: Page) -> str | None:
    """By its words. One that says "full text" outranks one that only says "PDF". A dataset's are among its files."""
    if "dataset" in map(str.lower, page.tags.values("schema:type", "dc.type")):
        return None
    whole, plain = set(), set()
    for at in page.own:
        line, before = page.lines[at], page.lines[at - 1]
        plain_text = joined([run for run in line.runs if not run.href])
        said = f"{before.text if before.text.endswith(':') else ''} {plain_text}"
        if line.is_prose or _ANOTHER_FILE.search(said) or labels.REFERENCES.opens(before):
            continue
        if line.setting.item and not line.mostly_links and re.search(r"\b(?:19|20)\d\d\b", line.text):
            continue  # a cited work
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


def only_picture_that_links_to_a_pdf(page: Page) -> str | None:
    """Beside the words "full text"."""
    found = set()
    for picture in page.document.tree.css("a[href$='.pdf' i] > img")[:_MOST_LINKS]:
        link, *boxes = ancestors(picture, 3)
        said = next(filter(None, (text_of(box) for box in (link, *boxes))), "")
        if len(said) < _LONGEST_OFFER and _WHOLE_TEXT.search(said) and not _ANOTHER_FILE.search(said):
            found.add(link.attrs.sget("href"))
    return own_pdf(page.document, found.pop()) if len(found) == 1 else None


def tagged_license_address(page: Page) -> Found[str] | None:
    """A licence's name often lacks the version, which a link on the page has."""
    found = tagged_license(page)
    return found if found and found.value.startswith("http") else None


def only_license_shown(page: Page) -> str | None:
    """Not a footer's, which covers the site."""
    links = page.document.tree.css("a[href*='creativecommons.org/'], a[rel~=license], a[href*='/licenses/']")
    found = {
        license_in(link.attrs.sget("href")) for link in links[:_MOST_LINKS] if _is_in_the_page_itself(link)
    } - {None}
    # Beside a licence, a waiver is for the data.
    found = {name for name in found if "/publicdomain/" not in str(name)} or found
    found = found or {license_in(fact.text) for fact in page.facts("license")} - {None}
    found = found or {line.text for line in page.masthead if license_in(line.text) == line.text}
    texts = (page.lines[at].text for at in page.own)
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
