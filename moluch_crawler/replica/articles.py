"""What the journal holds, apart from how a layout shows it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from .people import Person

JOURNAL = "Молодой ученый"
ISSN = "2072-0297"
PUBLISHER = "Издательство Молодой ученый"
UNIVERSITY = "Верхнеозёрский государственный университет (г. Верхнеозёрск)"
_MONTHS = "январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь"

CitationForm = Literal["early", "2020", "2024"]


@dataclass
class Issue:
    id: int  # the running number, as in the address
    number: int  # within the year
    date: date
    article_ids: range
    late_ids: list[int] = field(default_factory=list)
    is_special: bool = False

    @property
    def printed_number(self) -> str:
        return f"{self.number}.1" if self.is_special else str(self.number)

    def first_page_of(self, article_id: int) -> int:
        if article_id in self.late_ids:
            return 1 + 4 * (len(self.article_ids) + self.late_ids.index(article_id))
        return 1 + 4 * (article_id - self.article_ids.start)

    @property
    def label(self) -> str:
        return (
            f"№{self.printed_number} ({self.id}) {_MONTHS.split()[self.date.month - 1]} {self.date.year} г."
        )


@dataclass
class Article:
    id: int
    issue: Issue
    year: int
    title: str
    section: str | None
    authors: Sequence[Person]
    supervisors: Sequence[Person]
    abstract: Sequence[str]  # paragraphs
    keywords: Sequence[str]
    abstract_en: str | None
    keywords_en: Sequence[str]
    auto_terms: Sequence[str]
    body: Sequence[str]
    references: Sequence[str]
    published: date | None
    volume: str | None
    pages: str | None
    citation_form: CitationForm
    quirks: frozenset[str]  # oddities of typesetting, which change no field


def citation(article: Article, form: CitationForm, url: str, today: date | None = None) -> str:
    issue, volume, authors = article.issue, article.volume, article.authors
    source = f"// {JOURNAL}. — {article.year}. —"
    pages = f" — С. {article.pages}." if article.pages else ""
    accessed = f" (дата обращения: {today:%d.%m.%Y})" if today else ""
    if form == "2024":
        head = article.title
        if authors:
            first = authors[0]
            lead = f"{first.surname}, {first.initials}" if first.initials else f"{first.name}."
            names = ", ".join(f"{a.initials} {a.surname}" if a.initials else a.name for a in authors)
            head = f"{lead} {head} / {names}"
        number = f"№ {issue.printed_number} ({issue.id})." + (f" — Т. {volume}." if volume else "")
        return f"{head}. — Текст : непосредственный {source} {number}{pages} — URL: {url}{accessed}."
    names = ", ".join(author.short_name for author in authors)
    number = f"№{issue.printed_number}." + (f" Т. {volume}." if volume else "")
    line = f"{names} {article.title} {source} {number}{pages}".lstrip()
    accessed = accessed or f" (дата обращения: 15.01.{issue.date.year + 1})"
    return line if form == "early" else f"{line} — URL {url}{accessed}."
