"""The authors, all from the first source that names any."""

from itertools import takewhile

from moluch_crawler.extraction.publishers.layout import BYLINE_LINES
from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.publishers.schema_org import SCHOLARLY_TYPES
from moluch_crawler.extraction.publishers.shown_names import byline_names, is_byline, is_marked, names_in
from moluch_crawler.extraction.publishers.tagged_names import (
    MOST_COMPARED,
    people_in_tags,
    without_translations,
)
from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.bylines import affiliation_in, looks_like_a_person, names_and_title
from moluch_crawler.extraction.toolkit.languages import is_cyrillic
from moluch_crawler.extraction.toolkit.lines import Line
from moluch_crawler.extraction.toolkit.names import Person, has_patronymic, name_key, same_person
from moluch_crawler.extraction.toolkit.tags import Found, Tag
from moluch_crawler.text.folding import letters

_AUTHOR_TAGS = (
    *("citation_author", "citation_authors", "eprints.creators_name", "dc.creator.personalname"),
    *("dc.creator", "dcterms.creator", "dc.contributor.author", "script:author"),
)
# With no creator named, these are the authors; beside one they are editors and advisers.
_CONTRIBUTOR_TAGS = ("dc.contributor", "dcterms.contributor")
_LINES_OF_CARDS = 600


def tagged(page: Page) -> Found[list[Person]] | None:
    schema = [] if _may_be_the_poster(page) else ["schema:author"]
    return people_in_tags(page, *_AUTHOR_TAGS, *schema, *_CONTRIBUTOR_TAGS)


def _may_be_the_poster(page: Page) -> bool:
    """A site's engine calls any page an Article, and whoever put it up its author. A sure byline outranks that."""
    named = page.tags.values("schema:author")
    if (
        len(named) != 1
        or SCHOLARLY_TYPES.intersection(page.tags.values("schema:type"))
        or page.tags.has(*_AUTHOR_TAGS)
    ):
        return False
    shown = (
        person.name
        for rule in (visible_byline, sure_byline_further_down, names_before_the_title)
        for person in rule(page)
    )
    is_signed = any(has_patronymic(name) or same_person(name, named[0]) for name in shown)
    return is_signed or bool(page.facts("authors") or (page.citation and page.citation.authors))


def lone_schema_author(page: Page) -> Found[list[Person]] | None:
    return people_in_tags(page, "schema:author")


def names_before_the_title(page: Page) -> list[Person]:
    """In one heading with it."""
    shown = [] if page.title_at is None else [page.lines[page.title_at].text]
    for names, title in map(names_and_title, (*shown, *page.window_titles)):
        if names and letters(title).startswith(page.title_letters):
            return list(map(Person, names))
    return []


def visible_byline(page: Page) -> list[Person]:
    names = next(filter(None, (_byline_at(page, start) for start in page.bylines_at or [0])), [])
    # Pages repeat a name in its pop-up card, and again for narrow screens.
    return list({name_key(name): Person(name) for name in names}.values())


def _byline_at(page: Page, start: int) -> list[str]:
    head = list(takewhile(_is_front_matter, page.lines_from(start, BYLINE_LINES)))
    first = next(
        (at for at, line in enumerate(head) if is_marked(line) and byline_names(head[at:][:2])), None
    )
    if first is not None:
        in_element = head[first].setting.role == "authors"
        # Each name may have a card of a dozen lines.
        cards = page.lines_from(start, _LINES_OF_CARDS)[first:]
        lines = takewhile(
            lambda line: line.setting.role in ("authors", "affiliation") and _is_front_matter(line), cards
        )
        names = byline_names(list(lines) if in_element else head[first:])
    elif page.title_at is not None:
        first = next((at for at, line in enumerate(head[:3]) if names_in(line)), len(head))
        names = byline_names(head[first:])
    else:
        names = []
    if page.byline_above is not None and not any(map(is_byline, head[:3])):
        names = byline_names(page.lines[page.byline_above : page.title_at])
    return _checked(page, names)


def _checked(page: Page, names: list[str]) -> list[str]:
    """The citation line tells the authors from others named with them; a second script repeats them."""
    names = [tag.value for tag in without_translations(page, list(map(Tag, names)))]
    cited = page.citation
    if not cited or not cited.authors or not names or len(names) > MOST_COMPARED:
        return names
    if is_cyrillic(cited.authors[0]) != is_cyrillic(names[0]):
        return names
    confirmed = [name for name in names if cited.names(name)]
    if not all(any(same_person(one, name) for name in confirmed) for one in cited.authors):
        return names if len(names) >= len(cited.authors) and confirmed else []
    # By GOST, a line may open with the first author alone.
    return confirmed if cited.names_everyone and len(confirmed) > 1 else names


def sure_byline_further_down(page: Page) -> list[Person]:
    """Past a date, an imprint or a DOI, only names with initials or a patronymic are taken for it."""
    start = page.late_byline
    lines = [] if start is None else page.lines_from(start, BYLINE_LINES)
    return list(
        map(Person, dict.fromkeys(_checked(page, byline_names(list(takewhile(_is_front_matter, lines))))))
    )


def table_of_authors(page: Page) -> list[Person]:
    """Under its heading, a row for each."""
    for at in page.own:
        if page.lines[at].setting.heading and is_marked(page.lines[at]):
            cells = takewhile(lambda line: line.block.tag in ("td", "th"), page.section(at, BYLINE_LINES))
            names = [
                line.text for line in cells if looks_like_a_person(line.text) and has_patronymic(line.text)
            ]
            return list(map(Person, dict.fromkeys(names)))
    return []


def labelled(page: Page) -> list[Person]:
    """For a table of details that stands under the abstract."""
    facts = page.facts("authors")
    lines = page.lines[facts[0].at :][:BYLINE_LINES] if len(facts) == 1 else []
    own = takewhile(lambda line: line is lines[0] or line.continues, lines)
    return list(map(Person, dict.fromkeys(byline_names(list(own)))))


def _is_front_matter(line: Line) -> bool:
    if labels.ABSTRACT.heads(line) or labels.KEYWORDS.opens(line) or labels.REFERENCES.heads(line):
        return False
    is_address = line.setting.role in ("authors", "affiliation") or affiliation_in(line.text)
    return not line.is_prose or bool(is_address or names_in(line))


def confirmed_author_tag(page: Page) -> Found[list[Person]] | None:
    """The plain author tag often names the webmaster, so the page must show the name too."""
    found = people_in_tags(page, "author")
    if found is None:
        return None
    shown = letters(" ".join(line.text for line in page.lines[page.title_at or 0 :][:BYLINE_LINES]))
    names = [person.name for person in found.value[:BYLINE_LINES]]
    return found if all(looks_like_a_person(name) and letters(name) in shown for name in names) else None
