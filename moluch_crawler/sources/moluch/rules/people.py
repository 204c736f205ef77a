"""The rules for authors and supervisors."""

import re
from collections.abc import Iterable
from itertools import islice

from moluch_crawler.extraction.text import same_title
from moluch_crawler.extraction.toolkit.bylines import affiliation_in
from moluch_crawler.extraction.toolkit.citation import Citation
from moluch_crawler.extraction.toolkit.lines import text_of
from moluch_crawler.extraction.toolkit.names import Person, final_name, name_key, same_person, surname_first
from moluch_crawler.sources.moluch.rules import wording
from moluch_crawler.sources.moluch.rules.article import Article
from moluch_crawler.sources.moluch.rules.cells import cells_of
from moluch_crawler.sources.moluch.rules.page import Page
from moluch_crawler.text.folding import each_once

_MOST_PEOPLE = 200
_PLACE_WORDS = (
    *("универс", "институт", "академи", "колледж", "техникум", "училищ", "школ", "лицей", "гимнази"),
    *("филиал", "кафедр", "оу ", "(г. ", "univers", "institut", "academy", "college", "school"),
)
"""«оу » ends «МБОУ» and its like."""


def names_under_the_title(article: Article) -> list[Person]:
    """A selector of supervisors may be there to tell them from the authors."""
    others = article["supervisors"] if "supervisors" in article.selected else []
    return [person for person in article.header.authors if person.name not in others]


def links_and_tags_of_the_cited_authors(article: Article) -> list[Person] | None:
    """They give whole names where the citation line has initials."""
    if not article.citation:
        return None
    tagged = author_tags(article)
    cited = _as_cited(_linked_people(article.page), article.citation) or _as_cited(tagged, article.citation)
    if article.citation.names_everyone or not cited:
        return cited
    return cited + [one for one in tagged if not article.citation.names(one.name)]


def links_to_their_pages(article: Article) -> list[str | None] | None:
    linked = _linked_people(article.page) if "authors" in article.selected else []
    known = {name_key(person.name): person.id for person in linked}
    found = [person.id or known.get(name_key(person.name)) for person in article["authors"]]
    return found if any(found) else None


def header_supervisors(article: Article) -> list[str]:
    return [person.name for person in article.header.supervisors]


def lead_supervisors(article: Article) -> list[str]:
    found = (wording.SUPERVISORS_LABEL.match(line.text) for line in article.lead.byline)
    parts = (part for label in found if label for part in re.split("[,;]", label.string[label.end() :]))
    return [name for part in parts if (name := final_name(part.strip()))]


def linked_supervisors(article: Article) -> list[str] | None:
    """For a byline that stands above the title or below the text."""
    if article.header.authors or "уководител" not in article.document.html:
        return None
    page = Page(article.document, article.tags)
    labelled = (line for _, line in page.lines() if wording.SUPERVISORS_LABEL.match(line.text))
    line = next((line for line in islice(labelled, _MOST_PEOPLE) if page.is_own(line.block)), None)
    return [cell.text for cell in cells_of(line) if cell.author_id] if line else None


def _linked_people(page: Page) -> list[Person]:
    links = page.document.tree.css("a[href*='/authors/']")[:_MOST_PEOPLE]
    found = ((link, wording.AUTHOR_ADDRESS.search(link.attrs.sget("href"))) for link in links)
    return [Person(text_of(link), address[1]) for link, address in found if address and page.is_own(link)]


def author_tags(article: Article) -> list[Person]:
    """The site lists supervisors in these tags too, and in any order."""
    names = (article.page.itemprop("author") or article.tags.values("citation_author"))[:_MOST_PEOPLE]
    others = article["supervisors"][:_MOST_PEOPLE] if names else []
    own = (name for name in names if not any(same_person(name, other) for other in others))
    return [Person(surname_first(name)) for name in own]


def _as_cited(people: list[Person], citation: Citation) -> list[Person]:
    """The fuller names of the cited authors, or none unless all are there."""
    found: list[Person] = []
    for name in citation.authors:
        person = next((one for one in people if one not in found and same_person(one.name, name)), None)
        if person is None:
            return []
        found.append(person)
    return found


def places_in_the_lead(article: Article) -> list[str]:
    return _places(line.text for line in article.lead.byline if not same_title(line.text, article.title))


def places_under_the_title(article: Article) -> list[str]:
    lines = [
        line
        for line in article.header.lines
        if _names_a_place(line.text) or wording.EMPLOYER.search(line.text)
    ]
    texts = (cell.text for line in lines for cell in cells_of(line))
    return _places(text for text in texts if text not in (article.title, article["section"]))


def _names_a_place(text: str) -> bool:
    """Much quicker than a search that ignores case, and every header is asked."""
    lowered = text.lower()
    return any(word in lowered for word in _PLACE_WORDS)


def _places(texts: Iterable[str]) -> list[str]:
    parts = (part.strip() for text in texts for part in text.split(";"))
    return each_once(filter(None, map(affiliation_in, parts)))
