"""The rules for authors and supervisors."""

import re
from itertools import islice

from moluch_crawler.extraction.moluch import wording
from moluch_crawler.extraction.moluch.article import Article
from moluch_crawler.extraction.moluch.cells import cells_of
from moluch_crawler.extraction.moluch.page import Page
from moluch_crawler.extraction.toolkit.citation import Citation
from moluch_crawler.extraction.toolkit.lines import text_of
from moluch_crawler.extraction.toolkit.names import Person, final_name, name_key, same_person, surname_first
from moluch_crawler.extraction.toolkit.rules import rule

_MOST_PEOPLE = 200


@rule("names under the title")
def in_the_header(article: Article) -> list[Person]:
    """A selector of supervisors may be there to tell them from the authors."""
    others = article["supervisors"] if "supervisors" in article.selected else []
    return [person for person in article.header.authors if person.name not in others]


@rule("links to the cited authors")
def linked(article: Article) -> list[Person] | None:
    return _as_cited(_linked_people(article.page), article.citation) if article.citation else None


@rule("meta tags, in the citation line's order")
def tagged_and_cited(article: Article) -> list[Person] | None:
    citation, people = article.citation, _tagged_people(article)
    if not citation or not (cited := _as_cited(people, citation)):
        return None
    return cited if citation.names_everyone else cited + [person for person in people if person not in cited]


@rule("meta tags")
def tagged(article: Article) -> list[Person]:
    return _tagged_people(article)


@rule("links to the authors' pages")
def ids(article: Article) -> list[str | None] | None:
    known = (
        {name_key(name): id for name, id in _linked_people(article.page)}
        if "authors" in article.selected
        else {}
    )
    found = [person.id or known.get(name_key(person.name)) for person in article["authors"]]
    return found if any(found) else None


@rule("names after «Научный руководитель»")
def supervisors_in_the_header(article: Article) -> list[str]:
    return [person.name for person in article.header.supervisors]


@rule("«Научный руководитель» in the body's byline")
def supervisors_in_the_lead(article: Article) -> list[str]:
    texts = (
        line.text[label.end() :]
        for line in article.lead.byline
        if (label := wording.SUPERVISORS_LABEL.match(line.text))
    )
    return [name for text in texts for part in re.split("[,;]", text) if (name := final_name(part.strip()))]


@rule("links after «Научный руководитель»")
def supervisors_elsewhere(article: Article) -> list[str] | None:
    """For a byline that stands above the title or below the text."""
    if article.header.authors or "уководител" not in article.document.html:
        return None
    page = Page(article.document, article.tags)
    labelled = islice(
        (line for _, line in page.lines() if wording.SUPERVISORS_LABEL.match(line.text)), _MOST_PEOPLE
    )
    line = next((line for line in labelled if page.is_own(line.block)), None)
    return [cell.text for cell in cells_of(line) if cell.author_id] if line else None


def _linked_people(page: Page) -> list[Person]:
    links = page.document.tree.css("a[href*='/authors/']")[:_MOST_PEOPLE]
    found = ((link, wording.AUTHOR_ADDRESS.search(link.attrs.sget("href"))) for link in links)
    return [Person(text_of(link), address[1]) for link, address in found if address and page.is_own(link)]


def _tagged_people(article: Article) -> list[Person]:
    """The site lists supervisors in these tags too, and in any order."""
    names = (article.page.itemprop("author") or article.tags.values("citation_author"))[:_MOST_PEOPLE]
    others = article["supervisors"][:_MOST_PEOPLE]
    return [
        Person(surname_first(name)) for name in names if not any(same_person(name, other) for other in others)
    ]


def _as_cited(people: list[Person], citation: Citation) -> list[Person]:
    """The fuller names of the cited authors, or none unless all are there."""
    found: list[Person] = []
    for name in citation.authors:
        person = next((one for one in people if one not in found and same_person(one.name, name)), None)
        if person is None:
            return []
        found.append(person)
    return found
