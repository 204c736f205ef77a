"""Which issues and articles a journal has, and the changes made to it since it was generated."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any, Literal

from moluch_crawler.tools.demo.articles import (
    FIRST_ID,
    Article,
    ArticleGenerator,
    Issue,
    Person,
    issue_dates,
)

from .frame import SHAPES

_DROPPABLE: dict[str, object] = {
    **dict.fromkeys(("section", "published", "pages", "volume", "abstract_en")),
    **dict.fromkeys(("authors", "supervisors", "abstract", "keywords", "keywords_en", "auto_terms"), ()),
}
_MISCITED: dict[str, object] = {
    "title": "Заметки о совсем другом предмете",
    "authors": [Person(None, "Посторонний", "Иван Ильич", "И. И.")],
    "year": 1999,
}


def tidy(text: str) -> str:
    """Return the text as the crawler should extract it, with plain spaces and no invisible characters."""
    words_only = " ".join(text.replace("\u2011", "-").split())
    visible = "".join(char for char in words_only if unicodedata.category(char) not in ("Cc", "Cf"))
    return unicodedata.normalize("NFC", " ".join(visible.split()))


def abstract_of(text: str | None) -> list[str]:
    """Return a supplied abstract as a list of at most one paragraph."""
    paragraph = tidy(text or "")
    return [paragraph] if paragraph else []


def keywords_of(keywords: Sequence[str] | None) -> list[str]:
    """Split the keywords at separators, as a page that prints them in one line would."""
    parts = (tidy(part).strip(". ") for part in re.split("[,;]", ",".join(keywords or ())))
    return list(dict.fromkeys(filter(None, parts)))


_READERS = {"title": tidy, "section": tidy, "abstract": abstract_of, "keywords": keywords_of}


def check_choice(what: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        raise ValueError(f"Unknown {what} {value!r}; choose from {', '.join(map(str, choices))}.")


@dataclass(eq=False)
class Catalogue:
    """Keeps a range of ids for each issue, and nothing for an article unless it has been changed."""

    seed: int = 1
    issues: int = 6  # the highest issue number
    articles_per_issue: int = 20
    total: int | None = None  # an exact number of articles, spread evenly, in place of articles_per_issue
    years: tuple[int, int] = (2017, 2019)
    missing_issues: Collection[int] = ()
    contents: Sequence[Mapping[str, Any]] = ()  # title, abstract, keywords and section of the first articles
    quirks: bool = True
    shape: str = "normal"
    special_issues: Collection[int] = ()  # numbered like «№ 20.1», and a tenth of the size
    unpaginated_issues: Collection[int] = ()  # may be changed while it is served
    front_matter: int = 0  # pages before every fifth article

    def __post_init__(self) -> None:
        check_choice("shape", self.shape, SHAPES)
        numbers = [number for number in range(1, self.issues + 1) if number not in self.missing_issues]
        total = self.total
        if total is None:
            total = len(self.contents) or len(numbers) * self.articles_per_issue
        if total < 0 or (total and not numbers) or self.years[0] > self.years[1]:
            raise ValueError(
                "A journal needs an issue for its articles, no negative size, and years in order."
            )
        self._issues: dict[int, Issue] = {}
        self._starts: list[tuple[int, int]] = []
        self._late: dict[int, Issue] = {}
        self._next_id = FIRST_ID
        self._removed: set[int] = set()
        self._corrections: dict[int, dict[str, Any]] = {}
        self._dropped: dict[str, Any] = {}
        self._miscited: dict[str, Any] = {}
        calendar = dict(issue_dates(self.issues, *self.years))
        for position, number in enumerate(numbers):
            size = total // len(numbers) + (position < total % len(numbers))
            is_special = number in self.special_issues
            self._add_issue(number, *calendar[number], 1 + size // 10 if is_special else size)
            self._issues[number].is_special = is_special
        self._first_ids = range(FIRST_ID, self._next_id)
        paragraphs = SHAPES[self.shape].paragraphs
        contents = [
            {name: read(each[name]) for name, read in _READERS.items() if each.get(name)}
            for each in self.contents
        ]
        self._generator = ArticleGenerator(
            self.seed, self.years, 40 + total // 2, paragraphs, self.quirks, contents
        )

    def __len__(self) -> int:
        return self._next_id - FIRST_ID - len(self._removed)

    def article_ids(self, issue: int | None = None) -> Iterator[int]:
        for each in list(self._issues.values()) if issue is None else [self._issues[issue]]:
            ids = (*each.article_ids, *each.late_ids)
            yield from (n for n in ids if n not in self._removed and self._late.get(n, each) is each)

    def article(self, article_id: int) -> Article:
        article = self._generator.article(article_id, self._issue_of(article_id))
        changes = self._corrections.get(article_id, {}) | self._dropped
        if article.issue.id in self.unpaginated_issues:
            changes["pages"] = None
        elif self.front_matter and article.pages and "pages" not in changes:
            first, last = map(int, article.pages.split("-"))
            shift = self.front_matter * (1 + first // 20)
            changes["pages"] = f"{first + shift}-{last + shift}"
        return replace(article, **changes) if changes else article

    def publish_issue(self, articles: int = 3, skip: int = 0) -> int:
        """Adds an issue a week after the newest, ``skip`` numbers on, and returns its running number."""
        newest = self._issues[max(self._issues)]
        day = newest.date + timedelta(weeks=1)
        self.issues += skip + 1
        self._add_issue(self.issues, newest.number + 1 if day.year == newest.date.year else 1, day, articles)
        return self.issues

    def add_article(self, issue: int) -> int:
        """Adds a late article to an issue, and returns its id."""
        article_id = self._next_id
        self._late[article_id] = self._issues[issue]
        self._issues[issue].late_ids.append(article_id)
        self._next_id += 1
        return article_id

    def move(self, article_id: int, issue: int) -> None:
        """To the end of another issue. Its old address answers 404."""
        self.correct(article_id, title=self.article(article_id).title)
        self._late[article_id] = self._issues[issue]
        self._issues[issue].late_ids.append(article_id)

    def reuse_id(self, article_id: int, issue: int) -> None:
        """The article goes, and a new one of another issue takes its id."""
        self.move(article_id, issue)
        self.correct(article_id, title=f"Новая работа под прежним номером {article_id}")

    def correct(self, article_id: int, **fields: Any) -> None:
        """Changes an article's ``title``, ``section``, ``abstract`` or ``keywords``."""
        self._require(article_id)
        for name, value in fields.items():
            check_choice("field", name, _READERS)
            self._corrections.setdefault(article_id, {})[name] = _READERS[name](value)

    def remove(self, article_id: int) -> None:
        """The article leaves its issue and answers 404; other articles go on linking to it."""
        self._require(article_id)
        self._removed.add(article_id)

    def drop_field(self, name: str) -> None:
        check_choice("field", name, _DROPPABLE)
        self._dropped[name] = _DROPPABLE[name]

    def miscite(self, name: Literal["title", "authors", "year"] = "title") -> None:
        """Every citation line disagrees with its page on this field."""
        check_choice("field", name, _MISCITED)
        self._miscited[name] = _MISCITED[name]

    def repair(self) -> None:
        """Undoes ``drop_field`` and ``miscite``."""
        self._dropped, self._miscited = {}, {}

    def _add_issue(self, running: int, number: int, day: date, size: int) -> None:
        self._issues[running] = Issue(running, number, day, range(self._next_id, self._next_id + size))
        self._starts.append((self._next_id, running))
        self._next_id += size

    def _has(self, article_id: int) -> bool:
        return FIRST_ID <= article_id < self._next_id and article_id not in self._removed

    def _require(self, article_id: int) -> None:
        if not self._has(article_id):
            raise ValueError(f"The journal has no article {article_id}; see article_ids().")

    def _issue_of(self, article_id: int) -> Issue:
        _, running = self._starts[bisect_right(self._starts, (article_id + 1, 0)) - 1]
        return self._late.get(article_id) or self._issues[running]

    def _headline(self, article_id: int) -> tuple[str, str]:
        headline = self._generator.headline(article_id, self._issue_of(article_id))
        changes = self._corrections.get(article_id, {}) | self._dropped
        return changes.get("section", headline.section) or "", changes.get("title", headline.title)
