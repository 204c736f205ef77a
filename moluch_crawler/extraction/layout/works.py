"""Joins the entries and the pages that are one article, as when a home page repeats an issue or has a translation."""

import re
from collections.abc import Iterator, MutableMapping
from dataclasses import dataclass, field
from typing import Any

from moluch_crawler.extraction.languages import is_cyrillic, is_english
from moluch_crawler.extraction.names import sounds_of
from moluch_crawler.utils.text import letters

_LANGUAGE_MARK = re.compile(
    r"[/_.-](?:eng?|english|rus?|russian|uk|ua|kk|kz|kaz|uz|de|es|fr|id)(?![a-z])", re.I
)
_WORDS_OF_A_TELLING_TITLE = 4
_TRANSLATED = ("title", "abstract", "keywords")


@dataclass(slots=True)
class Work:
    """One article, with the values that its entries give."""

    fields: dict[str, Any]
    listing: str | None = None
    """The name of the page with its best entry."""
    page: str | None = None
    """The name of its own page."""
    file: str = ""
    """The URL of its file, unless other entries of its list have that too."""
    place: str = ""
    """Its listing and its position there, which are the same in each language of the site."""
    omits_authors: bool = False
    """Whether its entry names only the first authors."""
    on_its_page: dict[str, Any] = field(default_factory=dict)
    """The authors, the pages and the like that its own page gives."""
    copies: list[str] = field(default_factory=list)
    """The names of the other pages that show it."""


def without_language(name: str) -> str:
    """Return a page's name without the part that tells its language."""
    host, slash, path = name.partition("/")
    return host + _LANGUAGE_MARK.sub("", slash + path)


class Works:
    """The articles of a site, each once. The first entry that is added for an article gives its values."""

    def __init__(self, works: MutableMapping[str, Work], index: MutableMapping[str, list[str]]) -> None:
        self._works, self._index = works, index
        self._count = 0

    def __iter__(self) -> Iterator[Work]:
        return (self._works[str(number)] for number in range(self._count))

    def has_page(self, name: str) -> bool:
        works = (self._works[number] for number in self._index.get(f"page {_without_suffix(name)}", ()))
        return any(name in (work.page, *work.copies) for work in works)

    def find(self, new: Work) -> Work | None:
        return next((known for _, known in self._same_as(new)), None)

    def add(self, new: Work) -> None:
        """Add an article, or complete the known one that it repeats."""
        number, work = next(self._same_as(new), (str(self._count), new))
        if work is new:
            self._count += 1
        else:
            _complete(work, new)
        self._works[number] = work
        for key in _keys_of(new):
            if number not in (numbers := self._index.get(key, [])):
                self._index[key] = [*numbers[-20:], number]

    def _same_as(self, new: Work) -> Iterator[tuple[str, Work]]:
        for key in _keys_of(new):
            for number in self._index.get(key, ()):
                if _are_one(key.partition(" ")[0], known := self._works[number], new):
                    yield number, known


def _without_suffix(name: str) -> str:
    """Return the name that `N` and `N.html` share, as many servers give the same page for both."""
    return re.sub(r"\.html?$", "", name)


def _keys_of(work: Work) -> list[str]:
    """Return what the work may share with a repetition of it, the surest first."""
    fields = work.fields
    paged = fields.get("pages") and " ".join(str(fields.get(name)) for name in ("year", "number", "pages"))
    keys = {
        "page": work.page and _without_suffix(work.page),
        "title": letters(fields["title"]),
        "doi": fields.get("doi"),
        "file": work.file,
        "twin": work.page and without_language(work.page),
        "pages": paged,
        "place": work.place,
        "authors": fields.get("number")
        and f"{fields.get('year')} {fields['number']} {len(fields.get('authors', ()))}",
    }
    return [f"{kind} {key}" for kind, key in keys.items() if key]


def _are_one(shared: str, known: Work, new: Work) -> bool:
    """Return whether two works are one, given what they share."""
    if shared == "page":
        return True
    ours, theirs = known.on_its_page | known.fields, new.on_its_page | new.fields

    def differ(*names: str) -> bool:
        return any(name in ours and name in theirs and ours[name] != theirs[name] for name in names)

    sounds = [
        {sound for name in each.get("authors", ()) for sound in sounds_of(name)} for each in (ours, theirs)
    ]
    share_an_author = bool(sounds[0] & sounds[1])
    is_translation = is_cyrillic(ours["title"]) != is_cyrillic(theirs["title"])
    # A translation may spell a name in a way that no transliteration gives.
    is_respelt = (
        shared == "place"
        and is_translation
        and len(ours.get("authors", ())) == len(theirs.get("authors", ()))
    )
    if all(sounds) and not (share_an_author or is_respelt):
        return False
    is_beside = known.listing is not None and known.listing == new.listing
    if shared == "title":
        has_other_page = bool(known.page and new.page)
        if (
            (is_beside and has_other_page)
            or differ("pages", "doi")
            or (known.file and new.file and known.file != new.file and differ("year", "number"))
        ):
            return False
        if len(ours["title"].split()) < _WORDS_OF_A_TELLING_TITLE:
            is_a_copy = share_an_author and "number" in ours and "number" in theirs
            return not ((has_other_page and not is_a_copy) or differ("year", "volume", "number"))
        return not (has_other_page and differ("year", "volume", "number"))
    # An issue's page may repeat its contents in English.
    if (is_beside and shared != "pages") or differ("year", "number"):
        return False
    if shared in ("doi", "file"):
        return share_an_author or is_translation
    if shared in ("pages", "authors"):
        return (
            is_translation
            and bool(sounds[0])
            and (sounds[0] == sounds[1] or (shared == "pages" and share_an_author))
            and not differ("pages", "volume", "doi")
        )
    return is_translation or share_an_author


def _complete(work: Work, other: Work) -> None:
    fields = other.fields
    if is_cyrillic(work.fields["title"]) != is_cyrillic(fields["title"]):
        translated = {f"{name}_en": fields[name] for name in _TRANSLATED if name in fields}
        fields = {
            name: value for name, value in fields.items() if name not in (*_TRANSLATED, "section", "journal")
        }
        fields |= translated if is_english(other.fields["title"]) else {}
    work.fields, work.file = fields | work.fields, work.file or other.file
    if other.page and other.page != work.page:
        if work.page or "title" not in fields:
            work.copies = list({*work.copies, other.page})
        else:
            work.page = other.page
