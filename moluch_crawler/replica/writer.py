"""Writes any article of a journal from the seed and the article's id alone."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from itertools import accumulate
from random import Random
from typing import Any, NamedTuple, get_args

from . import vocabulary as words
from .articles import Article, CitationForm, Issue
from .people import Person, person

FIRST_ID = 1001
_QUIRKS = (
    "split italics",
    "byline in body",
    "no colon",
    "semicolons",
    "no-break",
    "heading",
    "typed numbers",
)
_LAST_UNDATED_YEAR = 2010


class Headline(NamedTuple):
    title: str
    section: str | None
    area: words.Section
    subjects: list[words.Subject]
    setting: str


@dataclass(frozen=True)
class Writer:
    seed: int
    years: tuple[int, int]
    people: int
    paragraphs: int
    quirks: bool
    contents: Sequence[Mapping[str, Any]]

    def headline(self, article_id: int, issue: Issue) -> Headline:
        """The part that lists of articles need, at a fraction of the cost of the whole."""
        namesake = self.quirks and article_id % 40 == 8 and article_id - 1 in issue.article_ids
        rng = Random((self.seed << 32) + article_id - namesake)
        first, last = self.years
        era = min(1.0, (issue.date.year - first) / (last - first)) if last > first else 0.5
        area = rng.choices(words.SECTIONS, cum_weights=_fashion(len(words.SECTIONS), era, floor=1.0))[0]
        drawn = rng.choices(area.subjects, cum_weights=_fashion(len(area.subjects), era, floor=0.05), k=4)
        subjects = list(dict.fromkeys(drawn + rng.sample(area.subjects, 2)))[:4]
        setting = rng.choice(area.settings)
        if given := self._given(article_id):
            section = tidy(given.get("section") or area.name)
            return Headline(tidy(given["title"]), section, area, subjects, setting)
        slashed = self.quirks and article_id % 25 == 12
        template = words.SLASHED_TITLE if slashed else rng.choice(words.TITLES)
        title = template.format(a=subjects[0], b=subjects[1], s=setting, n=rng.randint(5, 20))
        return Headline(title[0].upper() + title[1:], area.name, area, subjects, setting)

    def article(self, article_id: int, issue: Issue) -> Article:
        title, section, area, subjects, setting = self.headline(article_id, issue)
        given = self._given(article_id)
        rng = Random(f"{self.seed} article {article_id}")

        def sometimes(share: float) -> bool:
            return rng.random() < share and self.quirks

        def fill(*templates: str, **more: object) -> str:
            a, b, n = subjects[0], rng.choice(subjects[1:]), rng.randint(5, 20)
            return " ".join(templates).format(a=a, b=b, s=setting, n=n, **more)

        findings = rng.sample(words.FINDINGS, 3)
        abstract = [fill(rng.choice(words.OPENINGS), *findings[:2])]
        if sometimes(0.15):
            abstract.append(fill(findings[2]))
        keywords = [subject.name for subject in subjects]
        terms = [f"роль {subjects[0].genitive}", rng.choice(area.subjects).name, "подход", "результат"]
        sentences = words.SENTENCES + words.NEUTRAL_SENTENCES
        if given:
            abstract, keywords = abstract_of(given.get("abstract")), keywords_of(given.get("keywords"))
            terms, sentences = terms[2:], words.NEUTRAL_SENTENCES
        elif sometimes(0.12):
            abstract, keywords = [], []
        elif sometimes(0.06):
            abstract = []
        elif sometimes(0.06):
            keywords = []
        english = bool(abstract and keywords and not given and sometimes(0.2))
        quirks = frozenset(quirk for quirk in _QUIRKS if sometimes(0.25))
        body = [fill(*rng.sample(sentences, 4)) for _ in range(self.paragraphs)]
        year = issue.date.year
        references = [
            fill(template, who=self._someone(rng).short_name, year=year - rng.randint(1, 15))
            for template in ([] if given or sometimes(0.15) else words.REFERENCES[: self.paragraphs])
        ]
        people = list({someone.name: someone for someone in (self._someone(rng) for _ in range(4))}.values())
        supervisors = [people.pop()] if len(people) > 1 and sometimes(0.2) else []
        first_page = issue.first_page_of(article_id)
        return Article(
            id=article_id,
            issue=issue,
            year=year,
            title=title,
            section=section,
            authors=people[: rng.choice((1, 1, 2, 2, 3))],
            supervisors=supervisors,
            abstract=abstract,
            keywords=keywords,
            abstract_en=fill(words.ENGLISH_ABSTRACT) if english else None,
            keywords_en=[subject.english.removeprefix("the ") for subject in subjects] if english else [],
            auto_terms=terms,
            body=["Введение", *body] if "heading" in quirks else body,
            references=references,
            published=issue.date - timedelta(rng.randint(0, 12)) if year > _LAST_UNDATED_YEAR else None,
            volume=str(rng.randint(1, 3)) if sometimes(0.2) else None,
            pages=f"{first_page}-{first_page + rng.randint(1, 3)}",
            citation_form=rng.choice(get_args(CitationForm)),
            quirks=quirks,
        )

    def _someone(self, rng: Random) -> Person:
        # Squaring makes a few authors prolific.
        return person(self.seed, int(rng.random() ** 2 * self.people), self.quirks)

    def _given(self, article_id: int) -> Mapping[str, Any] | None:
        position = article_id - FIRST_ID
        return self.contents[position] if position < len(self.contents) else None


@lru_cache(maxsize=1024)
def _fashion(count: int, era: float, floor: float) -> list[float]:
    """Cumulative weights of things that come into fashion one after another as the era goes from 0 to 1."""
    return list(accumulate(floor + math.exp(-(((n / (count - 1) - era) / 0.3) ** 2)) for n in range(count)))


def tidy(text: str) -> str:
    words_only = " ".join(text.replace("\u2011", "-").split())
    visible = "".join(char for char in words_only if unicodedata.category(char) not in ("Cc", "Cf"))
    return unicodedata.normalize("NFC", " ".join(visible.split()))


def abstract_of(text: str | None) -> list[str]:
    paragraph = tidy(text or "")
    return [paragraph] if paragraph else []


def keywords_of(keywords: Sequence[str] | None) -> list[str]:
    """A page prints keywords as one line, so none of them can hold a separator."""
    parts = (tidy(part).strip(". ") for part in re.split("[,;]", ",".join(keywords or ())))
    return list(dict.fromkeys(filter(None, parts)))
