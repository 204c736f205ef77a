"""The rules for authors and supervisors."""

from moluch_crawler.extraction.lines import text_of
from moluch_crawler.extraction.moluch import wording
from moluch_crawler.extraction.moluch.article import Article, Rules
from moluch_crawler.extraction.moluch.cells import cells_of
from moluch_crawler.extraction.moluch.citation import Citation
from moluch_crawler.extraction.moluch.names import Person, final_name, same_person, surname_first
from moluch_crawler.extraction.moluch.page import Page

_MOST_PEOPLE = 200


def authors(article: Article) -> Rules[list[Person]]:
    page, citation = article.page, article.page.citation
    yield article.header.authors, "names under the title"
    if citation and citation.authors:
        yield _as_cited(_linked_people(page), citation), "links to the cited authors"
        tagged = _tagged_people(article)
        if cited := _as_cited(tagged, citation):
            others = [] if citation.names_everyone else [person for person in tagged if person not in cited]
            yield cited + others, "meta tags, in the citation line's order"
        yield [Person(name) for name in citation.authors], "citation line"
    yield _tagged_people(article), "meta tags"


def supervisors(article: Article) -> Rules[list[Person]]:
    yield article.header.supervisors, "names after «Научный руководитель»"
    named = []
    for line in article.lead.byline:
        if label := wording.SUPERVISORS_LABEL.match(line.text):
            parts = line.text[label.end() :].replace(";", ",").split(",")
            named += [Person(name) for part in parts if (name := final_name(part.strip()))]
    yield named, "«Научный руководитель» in the body's byline"
    if not article.header.authors and "уководител" in article.page.document.html:
        whole_page = Page(article.page.document, article.tags)
        yield _linked_supervisors(whole_page), "links after «Научный руководитель»"


def _linked_supervisors(page: Page) -> list[Person]:
    """For a byline that stands above the title or below the text."""
    labelled = (line for _, line in page.lines() if wording.SUPERVISORS_LABEL.match(line.text))
    line = next((line for line in labelled if page.is_own(line.block)), None)
    return [Person(cell.text, cell.author_id) for cell in cells_of(line) if cell.author_id] if line else []


def _linked_people(page: Page) -> list[Person]:
    links = page.document.tree.css("a[href*='/authors/']")[:_MOST_PEOPLE]
    found = ((link, wording.AUTHOR_ADDRESS.search(link.attrs.sget("href"))) for link in links)
    return [Person(text_of(link), address[1]) for link, address in found if address and page.is_own(link)]


def _tagged_people(article: Article) -> list[Person]:
    """The site lists supervisors in these tags too, and in any order."""
    tags = article.tags
    names = (
        article.page.itemprop("author")
        or tags.all_meta("citation_author")
        or tags.all_meta("eprints.creators_name")
    )
    if not names:
        return []
    others = [person for people, _ in supervisors(article) for person in people or ()][:_MOST_PEOPLE]
    own = (
        name for name in names[:_MOST_PEOPLE] if not any(same_person(name, other.name) for other in others)
    )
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
