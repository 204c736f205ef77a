"""These rules find the authors of a work, their ORCIDs and affiliations, and the supervisors."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction import labels
from moluch_crawler.extraction.identifiers import orcid_in
from moluch_crawler.extraction.languages import is_cjk, is_cyrillic
from moluch_crawler.extraction.names import (
    Person,
    affiliation_in,
    has_patronymic,
    is_organisation,
    is_workplace,
    looks_like_a_person,
    name_key,
    names_and_title,
    same_person,
    sounds_of,
    split_name_list,
    supervisor_names,
)
from moluch_crawler.extraction.publishers.lines import (
    byline_names,
    is_byline,
    is_marked,
    names_in,
    opens_with_a_label,
    supervisors_among,
)
from moluch_crawler.extraction.publishers.page import BYLINE_LINES, Page
from moluch_crawler.extraction.rules import only
from moluch_crawler.extraction.tags import SCHOLARLY_TYPES, Found, Tag, in_language
from moluch_crawler.extraction.text import Line, clean, with_ancestors
from moluch_crawler.utils.text import each_once, letters

_AUTHOR_TAGS = (
    *("citation_author", "citation_authors", "eprints.creators_name", "dc.creator.personalname"),
    *("dc.creator", "dcterms.creator", "dc.contributor.author", "script:author"),
)
# With no creator named, these are the authors; beside one they are editors and advisers.
_CONTRIBUTOR_TAGS = ("dc.contributor", "dcterms.contributor")
_LINES_OF_CARDS = 600


def tagged_authors(page: Page) -> Found[list[Person]] | None:
    schema = [] if _may_be_the_poster(page) else ["schema:author"]
    return people_in_tags(page, *_AUTHOR_TAGS, *schema, *_CONTRIBUTOR_TAGS)


def _may_be_the_poster(page: Page) -> bool:
    """Return whether the only schema.org author may just be the person who posted the page.

    A CMS calls any page an Article and its poster the author, so a clear byline takes precedence.
    """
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
    has_byline = any(has_patronymic(name) or same_person(name, named[0]) for name in shown)
    return has_byline or bool(page.labelled_values("authors") or (page.citation and page.citation.authors))


def lone_schema_author(page: Page) -> Found[list[Person]] | None:
    return people_in_tags(page, "schema:author")


def names_before_the_title(page: Page) -> list[Person]:
    """Return the authors who share one heading with the title."""
    shown = [] if page.title_at is None else [page.lines[page.title_at].text]
    for names, title in map(names_and_title, (*shown, *page.window_titles)):
        if names and letters(title).startswith(page.title_letters):
            return list(map(Person, names))
    return []


def visible_byline(page: Page) -> list[Person]:
    """Return the authors in the byline under or above the title."""
    names = next(filter(None, (_byline_at(page, start) for start in page.bylines_at or [0])), [])
    # Pages repeat a name in its pop-up card, and again for narrow screens.
    return list({name_key(name): Person(name) for name in names}.values())


def _byline_at(page: Page, start: int) -> list[str]:
    head = list(takewhile(_is_front_matter, page.lines_from(start, BYLINE_LINES)))
    first = next(
        (at for at, line in enumerate(head) if is_marked(line) and byline_names(head[at:][:2])), None
    )
    if first is not None:
        in_element = head[first].markup.role == "authors"
        # Each name may have a card of a dozen lines.
        cards = page.lines_from(start, _LINES_OF_CARDS)[first:]
        lines = takewhile(
            lambda line: line.markup.role in ("authors", "affiliation") and _is_front_matter(line), cards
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
    """Drop names that repeat others in a second script, and those that the citation line shows are not authors."""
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
    """Return a byline that follows a date or a DOI. So far down, only names with initials or a patronymic count."""
    start = page.late_byline
    lines = [] if start is None else page.lines_from(start, BYLINE_LINES)
    return list(
        map(Person, dict.fromkeys(_checked(page, byline_names(list(takewhile(_is_front_matter, lines))))))
    )


def table_of_authors(page: Page) -> list[Person]:
    """Return the authors from a table under an "Authors" heading, which has a row for each."""
    for at in page.own_lines:
        if page.lines[at].markup.heading and is_marked(page.lines[at]):
            cells = takewhile(lambda line: line.block.tag in ("td", "th"), page.section(at, BYLINE_LINES))
            names = [
                line.text for line in cells if looks_like_a_person(line.text) and has_patronymic(line.text)
            ]
            return list(map(Person, dict.fromkeys(names)))
    return []


def labelled_authors(page: Page) -> list[Person]:
    """Return the authors from a labelled row, as in a table of details under the abstract."""
    labelled_values = page.labelled_values("authors")
    lines = page.lines[labelled_values[0].at :][:BYLINE_LINES] if len(labelled_values) == 1 else []
    own = takewhile(lambda line: line is lines[0] or line.continues, lines)
    return list(map(Person, dict.fromkeys(byline_names(list(own)))))


def _is_front_matter(line: Line) -> bool:
    if labels.ABSTRACT.heads(line) or labels.KEYWORDS.opens(line) or labels.REFERENCES.heads(line):
        return False
    is_address = line.markup.role in ("authors", "affiliation") or affiliation_in(line.text)
    return not line.is_prose or bool(is_address or names_in(line))


def confirmed_author_tag(page: Page) -> Found[list[Person]] | None:
    """Return the plain `author` tag if the page shows that name too. The tag often names the webmaster."""
    found = people_in_tags(page, "author")
    if found is None:
        return None
    shown = letters(" ".join(line.text for line in page.lines[page.title_at or 0 :][:BYLINE_LINES]))
    names = [person.name for person in found.value[:BYLINE_LINES]]
    return found if all(looks_like_a_person(name) and letters(name) in shown for name in names) else None


# People in tags.


MOST_COMPARED = 100


def people_in_tags(page: Page, *names: str) -> Found[list[Person]] | None:
    """Return the people in the first of these tags that names any, each once.

    If a later tag names the same people in the script of a Cyrillic title, that one is taken.
    """
    groups = _people_in_each_tag(page, names)
    first = next(groups, None)
    if first and is_cyrillic(page.title) and not any(is_cyrillic(person.name) for person in first.value):
        for other in groups:
            tags = [Tag(person.name) for person in (*first.value, *other.value)]
            if without_translations(page, tags) == tags[len(first.value) :]:
                ids = {frozenset(sounds_of(person.name)): person.id for person in first.value}
                people = [Person(name, id or ids.get(frozenset(sounds_of(name)))) for name, id in other.value]
                return Found(people, other.rule)
    return first


def _people_in_each_tag(page: Page, names: Iterable[str]) -> Iterator[Found[list[Person]]]:
    sites = {letters(name) for name in page.tags.values("og:site_name", "citation_journal_title")}
    for group in page.tags.groups(*names):
        tags = without_translations(page, group.value)
        people = []
        for tag in tags:
            split = split_name_list(
                tag.value, is_list=len(tags) == 1 and _is_a_list(page, tag.value, group.tag_name)
            )
            people += [Person(name, orcid_in(tag.orcid) if len(split) == 1 else None) for name in split]
        people = [person for person in people if letters(person.name) not in sites]
        persons = [person for person in people if not is_workplace(person.name)]
        people = persons if persons or "contributor" in group.tag_name else people
        if people:
            yield Found(_once(people), group.rule)


def _is_a_list(page: Page, text: str, tag_name: str) -> bool:
    """Return whether one tag lists several people.

    Only the byline can tell "Ada Quill, Bo Marsh" from "Ruiz Peña, Ana María".
    """
    if tag_name == "citation_authors" or text.count(",") != 1:
        return tag_name == "citation_authors"
    shown = (
        line for line in page.lines_near_title if letters(line.text) != letters(text) or len(line.parts()) > 1
    )
    return any(list(map(name_key, names_in(line))) == list(map(name_key, text.split(","))) for line in shown)


def _once(people: list[Person]) -> list[Person]:
    """Drop the repeats that come from tags printed twice, or from one tag for each affiliation.

    The same name twice with other names between is two people.
    """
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
    """Drop each name in another language that transliterates a name in the article's language."""
    if tags and all(tag.language for tag in tags):
        own = in_language(tags, page.language)
    elif 2 * sum(is_cjk(tag.value) for tag in tags) == len(tags) > 2:
        return [tag for tag in tags if is_cjk(tag.value) == is_cjk(page.title)]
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


# ORCIDs.


_AUTHOR_CARD_NODES = 60


def orcids_beside_the_names(page: Page) -> list[str | None] | None:
    """Return an ORCID or None for each author, from tags or from links beside the names."""
    keys = [name_key(author.name) for author in page["authors"]]
    unique = {key for key, count in Counter(keys).items() if count == 1}
    known = {}
    for link in page.document.tree.css('a[href*="orcid.org/"]'):
        if (orcid := orcid_in(link.attributes.get("href") or "")) and (owner := _owner(link, unique)):
            known[owner] = orcid
    for group in page.tags.groups("citation_author", "schema:author"):
        known |= {name_key(tag.value): orcid for tag in group.value if (orcid := orcid_in(tag.orcid))}
    ids = [
        author.id or (known.get(key) if key in unique else None)
        for author, key in zip(page["authors"], keys, strict=True)
    ]
    return ids if any(ids) else None


def _owner(link: LexborNode, authors: set[tuple[str, ...]]) -> tuple[str, ...] | None:
    """Return the only author named in a small element around an ORCID link, or else the one right before it."""
    for around in with_ancestors(link, 4):
        nodes = list(islice(around.traverse(include_text=True), _AUTHOR_CARD_NODES))
        texts = [(node.text_content or "").strip()[:100] for node in nodes if node.is_text_node]
        keys = {text: _key_among(text, authors) for text in texts}
        named = set(keys.values()) & authors
        if len(named) > 1 or len(nodes) == _AUTHOR_CARD_NODES:
            break
        if any(_may_name_another(text) and keys[text] not in named for text in texts):
            break
        if named:
            return named.pop()
    before = link.prev
    key = _key_among(before.text(), authors) if before and before.is_element_node else ()
    return key if key in authors else None


def _key_among(text: str, authors: set[tuple[str, ...]]) -> tuple[str, ...]:
    """Return the key of a name, or that of the one author whose name it is in another script."""
    if (key := name_key(text)) in authors or len(authors) > MOST_COMPARED or not looks_like_a_person(text):
        return key
    names, ours = {each: " ".join(each) for each in authors}, sounds_of(text)
    sounds = {each: sounds_of(name) for each, name in names.items() if is_cyrillic(name) != is_cyrillic(text)}
    # Either spelling may shorten a given name to an initial, which has no sounds.
    likeness = {
        each: (len(its & ours), its == ours)
        for each, its in sounds.items()
        if its & ours and its & ours in (its, ours)
    }
    return only(each for each in likeness if likeness[each] == max(likeness.values())) or key


def _may_name_another(text: str) -> bool:
    is_credit = re.search(r"\b(?:edit(?:ed|or)|review(?:ed|er))\b", text, re.I)
    return bool(is_credit) or (looks_like_a_person(text) and "orcid" not in text.lower())


# Supervisors.


_SUPERVISOR_TAGS = ("dc.contributor.advisor", "eprints.supervisors_name", "citation_dissertation_advisor")


def tagged_supervisors(page: Page) -> Found[list[str]] | None:
    found = people_in_tags(page, *_SUPERVISOR_TAGS)
    return found and Found([person.name for person in found.value], found.rule)


def labelled_supervisors(page: Page) -> list[str]:
    parts = (part for value in page.labelled_values("supervisors") for part in supervisor_names(value.text))
    return list(dict.fromkeys(parts))


def supervisors_in_the_byline(page: Page) -> list[str]:
    names = (
        name for at in page.bylines_at[:1] for name in supervisors_among(page.lines_from(at, BYLINE_LINES))
    )
    return [name for name in names if not any(same_person(name, author.name) for author in page["authors"])]


# Affiliations.


_TAGS = (
    *("citation_author_institution", "citation_author_affiliation", "dc.contributor.affiliation"),
    *("dc.creator.affiliation", "schema:affiliation", "script:affiliation"),
)
_LABEL = labels.Label(labels.AFFILIATION_WORDS)
_NUMBERED = re.compile(r"^\d\d? ?(?=[^\W\da-zа-я])")
_ADDRESS = re.compile(r"\d\d? ?((?:[A-ZА-ЯЁ][\w&-]*(?: [\w&-]+){0,5}, ){2,4}[A-ZА-ЯЁ]\w+(?: \w+)?)")
_ACRONYM = re.compile(r"(?!ORCID|SPIN|MSC|PHD|MPH|USA)[A-ZА-Я]{3,8}(?:, [A-ZА-Я][a-zа-я]+){0,2}")
_NAMED_AFTER = re.compile(r"им\.|имени |named after ")
_LONGEST = 400


def tagged_affiliations(page: Page) -> Found[list[str]] | None:
    group = next(page.tags.groups(*_TAGS), None)
    if group is None:
        return None
    texts = (_NUMBERED.sub("", tag.value) for tag in in_language(group.value, page.language))
    return Found(
        _in_one_script(page, (name for text in texts for name in _split_affiliations(text))), group.rule
    )


def _split_affiliations(text: str) -> list[str]:
    """Split a tag that lists several organisations. A semicolon inside a postal address separates nothing."""
    parts = text.split("; ")
    return parts if all(map(is_organisation, parts)) else [text]


def marked_affiliations(page: Page) -> list[str]:
    """Return the affiliations in elements named for them, skipping biographies and e-mail addresses."""
    lines = (page.lines[at] for at in page.own_lines)
    texts = (text for line in lines if line.markup.role == "affiliation" for text in _texts(page, line))
    names = (affiliation_in(text) or (text if _ACRONYM.fullmatch(text) else None) for text in texts)
    return _in_one_script(page, filter(None, names))


def under_the_byline(page: Page) -> list[str]:
    starts = [*page.bylines_at, page.late_byline] if page.byline_above is None else [page.byline_above]
    return next(
        filter(None, (_under_the_byline_at(page, start) for start in starts if start is not None)), []
    )


def _under_the_byline_at(page: Page, start: int) -> list[str]:
    lines = page.lines_from(start, BYLINE_LINES)
    first = next((at for at, line in enumerate(lines[:8]) if is_marked(line) or names_in(line)), len(lines))
    names: list[str] = []
    for at, line in enumerate(takewhile(_is_of_the_byline, lines[first:]), first):
        if names and lines[at - 1].text.endswith(names[-1]) and _NAMED_AFTER.match(line.text):
            names += filter(None, [affiliation_in(f"{names.pop()} {line.text}")])
        else:
            names += _affiliations(page, line)
    return _in_one_script(page, names)


def _affiliations(page: Page, line: Line) -> list[str]:
    """Return the affiliations in a line. After a superscript number, an address needs no word like "university"."""
    numbered = _ADDRESS.fullmatch(line.text[:_LONGEST]) if line.markup.raised else None
    return list(filter(None, map(affiliation_in, _texts(page, line)))) or ([numbered[1]] if numbered else [])


def labelled_affiliations(page: Page) -> list[str]:
    return _in_one_script(
        page, filter(None, (affiliation_in(value.text) for value in page.labelled_values("affiliations")))
    )


def about_the_authors(page: Page) -> list[str]:
    """Return the affiliations in the short lines under a heading such as «Об авторах»."""
    below = range(page.title_at or 0, len(page.lines))
    headings = (
        at for at in below if labels.ABOUT_THE_AUTHORS.heads(page.lines[at]) and not page.lines[at].is_link
    )
    lines = (line for at in islice(headings, 1) for line in page.section(at, BYLINE_LINES))
    cards = takewhile(
        lambda line: _is_of_the_byline(line) and line.markup.role not in ("aside", "references"), lines
    )
    return _in_one_script(page, (name for line in cards for name in _affiliations(page, line)))


def _is_of_the_byline(line: Line) -> bool:
    if is_marked(line) or _LABEL.opens(line) or names_in(line):
        return True
    is_other = opens_with_a_label(line) or labels.ABSTRACT.opens(line) or labels.KEYWORDS.opens(line)
    return (
        not is_other
        and not line.markup.heading
        and len(line.text) < _LONGEST
        and not line.text.endswith(":")
        and (not line.is_prose or affiliation_in(line.text) is not None)
    )


def _texts(page: Page, line: Line) -> list[str]:
    """Split a line into possible affiliations at superscript marks, semicolons and authors' names."""
    cites_the_work = page.title.count(" ") > 2 and page.title_letters in letters(line.text)
    if len(line.text) > 5 * _LONGEST or cites_the_work or line.text == page["title_en"]:
        return []
    text = clean("".join(";" if run.markup.raised else run.text for run in line.runs))
    for name in names_in(line):
        text = text.replace(name, ";")
    for link in (run.text.strip() for run in line.runs if run.href):
        if any(link == author.name for author in page["authors"]):
            text = text.replace(f"& {link}", ";").replace(link, ";")
    return [_LABEL.strip(part.strip()) for part in re.split(r";|https?://\S+", text)]


def _in_one_script(page: Page, names: Iterable[str]) -> list[str]:
    """Return each affiliation once. If a bilingual page gives all twice, keep those in the title's script."""
    found = each_once(names)
    own = [name for name in found if is_cyrillic(name) == is_cyrillic(page.title)]
    return own if 2 * len(own) == len(found) else found
