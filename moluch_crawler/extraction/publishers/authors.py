"""The authors, all from the first source that names any, and their ORCIDs."""

import re
from collections import Counter
from itertools import islice, takewhile

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.text import letters
from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.bylines import is_organisation, looks_like_a_person, split_names
from moluch_crawler.extraction.toolkit.identifiers import orcid_in
from moluch_crawler.extraction.toolkit.lines import Line
from moluch_crawler.extraction.toolkit.names import Person, name_key
from moluch_crawler.extraction.toolkit.tags import Found, in_language

_AUTHOR_TAGS = (
    *("citation_author", "citation_authors", "eprints.creators_name", "dc.creator.personalname"),
    *("dc.creator", "dcterms.creator", "dc.contributor.author", "schema:author"),
)
# With no creator named, these are the authors; beside one they are editors and advisers.
_CONTRIBUTOR_TAGS = ("dc.contributor", "dcterms.contributor")
_SUPERVISOR_TAGS = ("dc.contributor.advisor", "eprints.supervisors_name", "citation_dissertation_advisor")
_BYLINE_LABEL = re.compile(r"by\b:?|(?:authors?|author\(s\)|авторы?|autor(?:es)?|auteurs?) ?(?::|$)", re.I)
_BYLINE_LINES = 60
_AUTHOR_CARD_NODES = 60


def tagged(page: Page) -> Found[list[Person]] | None:
    return _tagged(page, *_AUTHOR_TAGS, *_CONTRIBUTOR_TAGS)


def supervisors(page: Page) -> Found[list[str]] | None:
    found = _tagged(page, *_SUPERVISOR_TAGS)
    return found and Found([person.name for person in found.value], found.rule)


def orcids_beside_the_names(page: Page) -> list[str | None] | None:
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
    """The one author named in a small element around the link, or else the one that it touches."""
    around: LexborNode | None = link
    for _ in range(4):
        nodes = list(islice(around.traverse(include_text=True), _AUTHOR_CARD_NODES)) if around else []
        texts = [(node.text_content or "").strip()[:100] for node in nodes if node.is_text_node]
        named = set(map(name_key, texts)) & authors
        if around is None or len(named) > 1 or len(nodes) == _AUTHOR_CARD_NODES:
            break
        if any(_may_name_another(text) and name_key(text) not in named for text in texts):
            break
        if named:
            return named.pop()
        around = around.parent
    before = link.prev
    key = name_key(before.text()) if before and before.is_element_node else ()
    return key if key in authors else None


def _may_name_another(text: str) -> bool:
    is_credit = re.search(r"\b(?:edit(?:ed|or)|review(?:ed|er))\b", text, re.I)
    return bool(is_credit) or (looks_like_a_person(text) and "orcid" not in text.lower())


def _tagged(page: Page, *names: str) -> Found[list[Person]] | None:
    sites = {letters(name) for name in page.tags.values("og:site_name", "citation_journal_title")}
    for group in page.tags.groups(*names):
        tags = group.value
        if all(tag.language for tag in tags):
            tags = in_language(tags, page.language)
        people = []
        for tag in tags:
            split = split_names(tag.value, is_list="citation_authors" in group.rule and len(tags) == 1)
            people += [Person(name, orcid_in(tag.orcid) if len(split) == 1 else None) for name in split]
        people = [person for person in people if letters(person.name) not in sites]
        if "contributor" in group.rule:
            people = [person for person in people if not is_organisation(person.name)]
        if people:
            return Found(_once(people), group.rule)
    return None


def _once(people: list[Person]) -> list[Person]:
    """A page may print its tags twice. One name twice among others is two people."""
    keys = [name_key(person.name) for person in people]
    for copies in (4, 3, 2):
        if keys[: len(keys) // copies] * copies == keys:
            return people[: len(keys) // copies]
    is_each_doubled = keys[::2] == keys[1::2]
    return people[::2] if is_each_doubled else people


def visible_byline(page: Page) -> list[Person]:
    start = 0 if page.title_at is None else page.title_at + 1
    head = list(takewhile(_is_front_matter, page.lines[start : start + _BYLINE_LINES]))
    first = next(
        (at for at, line in enumerate(head) if _is_marked(line) and _byline_names(head[at:][:2])), None
    )
    if first is not None:
        in_element = head[first].setting.role == "authors"
        lines = takewhile(
            lambda line: not in_element or line.setting.role in ("authors", "affiliation"), head[first:]
        )
        names = _byline_names(list(lines))
    elif page.title_at is not None:
        first = next((at for at, line in enumerate(head[:3]) if _names_in(line)), len(head))
        names = _byline_names(head[first:])
    else:
        names = []
    # Pages repeat a name in its pop-up card, and again for narrow screens.
    return list({name_key(name): Person(name) for name in names}.values())


def _is_front_matter(line: Line) -> bool:
    if labels.ABSTRACT.heads(line) or labels.KEYWORDS.opens(line) or labels.REFERENCES.heads(line):
        return False
    return not line.is_prose or line.setting.role in ("authors", "affiliation") or bool(_names_in(line))


def _is_marked(line: Line) -> bool:
    return line.setting.role == "authors" or bool(_BYLINE_LABEL.match(line.text))


def _byline_names(lines: list[Line]) -> list[str]:
    """A list item names one author, first. An affiliation's address runs on to an e-mail or a gap."""
    names: list[str] = []
    in_address = False
    last: Line | None = None
    for line in lines:
        if last and line.setting.heading not in (0, last.setting.heading):
            break
        if last and last.setting.item and line.setting.item == last.setting.item:
            continue
        found = _names_in(line)
        if found and last and bool(line.setting.item) != bool(last.setting.item):
            break
        if found and not (in_address and line.continues):
            names += found
            last = line
            in_address = is_organisation(line.text)
        elif "@" in line.text or "[at]" in line.text:
            in_address = False
        elif is_organisation(line.text) or line.continues or line.setting.role == "affiliation":
            in_address = True
        elif names and not _is_marked(line):
            break
    return names


def _names_in(line: Line) -> list[str]:
    """The names with which a line opens."""
    if line.setting.role in ("affiliation", "aside", "references") or line.text.endswith(":"):
        return []
    parts = line.parts(superscripts=False)
    if parts and (label := _BYLINE_LABEL.match(parts[0])):
        parts[0] = parts[0][label.end() :]
    parts = [re.sub(r"^(?:,? ?(?:and|&|и)(?: |$))", "", part.strip(" ,;:")) for part in parts]
    apart = [name for part in parts if len(letters(part)) > 1 for name in split_names(part, is_list=True)]
    if line.setting.role == "authors" and not is_organisation(line.text):
        # Between the names stand marks and buttons, such as "Corresponding author".
        apart = [name for name in apart if looks_like_a_person(name)]
    together = split_names(" ".join(parts), is_list=True)
    return list(takewhile(looks_like_a_person, apart)) or list(takewhile(looks_like_a_person, together))


def confirmed_author_tag(page: Page) -> Found[list[Person]] | None:
    """The plain author tag often names the webmaster, so the page must show the name too."""
    found = _tagged(page, "author")
    if found is None:
        return None
    shown = letters(" ".join(line.text for line in page.lines[page.title_at or 0 :][:_BYLINE_LINES]))
    names = [person.name for person in found.value[:_BYLINE_LINES]]
    return found if all(looks_like_a_person(name) and letters(name) in shown for name in names) else None
