"""A rule is a function from a page to one field's value. A site gives each field a list of them, best first.

`scrapy inspect` shows the function's name. A rule that can say more, such as which tag it read, returns `Found`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar, cast

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.toolkit.citation import Citation
from moluch_crawler.extraction.toolkit.tags import Found, Tags
from moluch_crawler.record import ALL_FIELDS, FIELDS, LIST_FIELDS, Record

T = TypeVar("T")
R = TypeVar("R", bound="Reading")
Rule = Callable[[R], object]
Rules = Mapping[str, Sequence[Rule[R]]]
Selected = Mapping[str, Found[Any]]
"""What the user's selectors gave. No rule is tried for these fields."""


class Reading:
    """One page as its rules see it. Each field is found once, when the record or another rule asks for it.

    The rules for `authors` give a `Person` each, and all others the record's own values.
    """

    def __init__(self, document: Document, tags: Tags, rules: Rules[Any], selected: Selected) -> None:
        self.document = document
        self.tags = tags
        self.selected = selected
        self._rules = rules
        self._found: dict[str, Found[Any] | None] = dict(selected)

    @property
    def citation(self) -> Citation | None:
        """The page's citation of itself."""
        raise NotImplementedError

    @property
    def title(self) -> str:
        return self["title"] or ""

    def found(self, field: str) -> Found[Any] | None:
        if field not in self._found:
            self._found[field] = self._find(field)
        return self._found[field]

    def _find(self, field: str) -> Found[Any] | None:
        for rule in self._rules.get(field, ()):
            if value := rule(self):
                found = value if isinstance(value, Found) else Found(value, rule.__name__.replace("_", " "))
                if found.value:
                    return found
        return None

    def __getitem__(self, field: str) -> Any:
        found = self.found(field)
        return found.value if found else [] if field in LIST_FIELDS else None

    def record(self, source: str, *, full_text: bool) -> tuple[Record, dict[str, str]]:
        """And for each filled field, the rule that gave it."""
        if "author_ids" in self.selected and len(self["author_ids"]) != len(self["authors"]):
            # A selector matched for some of the authors only, and nothing says for which.
            self._found["author_ids"] = self._find("author_ids")
        record = {field: self[field] for field in (ALL_FIELDS if full_text else FIELDS)}
        ids = record["author_ids"] or [None] * len(record["authors"])
        names = [person.name for person in record["authors"]]
        record |= {"url": self.document.url, "source": source, "authors": names, "author_ids": ids}
        rules = {field: found.rule for field in record if (found := self._found[field])}
        return cast(Record, record), rules


def only(values: Iterable[T | None]) -> T | None:
    """The value on which all agree that have one."""
    found = set(values) - {None}
    return found.pop() if len(found) == 1 else None


def tagged(*names: str) -> Rule[Reading]:
    """The first of these meta tags that is filled."""
    return lambda page: page.tags.first(*names)


def cited(part: str) -> Rule[Reading]:
    """A part of the page's citation line."""
    return lambda page: Found(getattr(page.citation, part), "citation line") if page.citation else None
