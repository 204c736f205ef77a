"""The people that a page's tags name, each once."""

import re

from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.publishers.shown_names import names_in
from moluch_crawler.extraction.toolkit.bylines import is_workplace, split_names
from moluch_crawler.extraction.toolkit.identifiers import orcid_in
from moluch_crawler.extraction.toolkit.languages import is_cyrillic
from moluch_crawler.extraction.toolkit.names import Person, name_key, sounds_of
from moluch_crawler.extraction.toolkit.tags import Found, Tag, in_language
from moluch_crawler.text.folding import letters

MOST_COMPARED = 100


def people_in_tags(page: Page, *names: str) -> Found[list[Person]] | None:
    sites = {letters(name) for name in page.tags.values("og:site_name", "citation_journal_title")}
    for group in page.tags.groups(*names):
        tags = without_translations(page, group.value)
        people = []
        for tag in tags:
            split = split_names(tag.value, is_list=len(tags) == 1 and _is_a_list(page, tag.value, group.rule))
            people += [Person(name, orcid_in(tag.orcid) if len(split) == 1 else None) for name in split]
        people = [person for person in people if letters(person.name) not in sites]
        persons = [person for person in people if not is_workplace(person.name)]
        people = persons if persons or "contributor" in group.rule else people
        if people:
            return Found(_once(people), group.rule)
    return None


def _is_a_list(page: Page, text: str, rule: str) -> bool:
    """Only the byline tells "Ada Quill, Bo Marsh" from "Ruiz Peña, Ana María"."""
    if "citation_authors" in rule or text.count(",") != 1:
        return "citation_authors" in rule
    shown = (line for line in page.masthead if letters(line.text) != letters(text) or len(line.parts()) > 1)
    return any(list(map(name_key, names_in(line))) == list(map(name_key, text.split(","))) for line in shown)


def _once(people: list[Person]) -> list[Person]:
    """A page may print its tags twice, or a name for each affiliation. One name twice among others is two people."""
    keys = [name_key(person.name) for person in people]
    for copies in (4, 3, 2):
        if keys[: len(keys) // copies] * copies == keys:
            people = people[: len(keys) // copies]
            break
    kept: list[Person] = []
    for person in people:
        is_repeated = kept and name_key(kept[-1].name) == name_key(person.name)
        if is_repeated and len({kept[-1].id, person.id} - {None}) < 2:
            kept[-1] = Person(kept[-1].name, kept[-1].id or person.id)
        else:
            kept.append(person)
    return kept


def without_translations(page: Page, tags: list[Tag]) -> list[Tag]:
    """A name in another language stays only if it spells none of those in the article's."""
    if tags and all(tag.language for tag in tags):
        own = in_language(tags, page.language)
    elif 2 * sum(_is_eastern(tag.value) for tag in tags) == len(tags) > 2:
        return [tag for tag in tags if _is_eastern(tag.value) == _is_eastern(page.title)]
    else:
        own = [tag for tag in tags if is_cyrillic(tag.value) == is_cyrillic(page.title)]
    if len(own) in (0, len(tags)) or len(tags) > MOST_COMPARED:
        return own if own and own[0].language else tags
    ids = set(map(id, own))
    others = [tag for tag in tags if id(tag) not in ids]
    translations = set()
    for language in {tag.language for tag in others}:
        unpaired = {id(tag): sounds_of(tag.value) for tag in others if tag.language == language}
        for sounds in map(sounds_of, (tag.value for tag in own)):
            shared = {key: len("".join(sounds & theirs)) for key, theirs in unpaired.items()}
            # A name in Chinese or Arabic has no sounds to compare.
            shared = {key: count for key, count in shared.items() if count or not sounds or not unpaired[key]}
            if shared:
                translations.add(best := max(shared, key=shared.__getitem__))
                del unpaired[best]
    return [tag for tag in tags if id(tag) not in translations]


def _is_eastern(text: str) -> bool:
    """In Chinese, Japanese or Korean script."""
    return re.search("[\u3040-\u9fff\uac00-\ud7af]", text) is not None
