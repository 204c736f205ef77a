"""This module holds the page object for an article of moluch.ru, and the rules for its fields."""

import re
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import cached_property
from itertools import islice, tee
from typing import TypeVar

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction import labels
from moluch_crawler.extraction.citations import Citation, read_gost
from moluch_crawler.extraction.dates import iso_date_in, parse_date
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.labels import split_keywords
from moluch_crawler.extraction.languages import is_english, language_of
from moluch_crawler.extraction.moluch.body import Lead, body_lines, keywords_in, read_lead, split_references
from moluch_crawler.extraction.moluch.header import Header, cells_of, read_header
from moluch_crawler.extraction.moluch.page import (
    ABSTRACT_LABEL,
    ABSTRACT_WORDING,
    AUTHOR_URL,
    AUTO_TERMS_LABEL,
    ISSUE_LINE,
    SITE_NAME,
    SUPERVISORS_LABEL,
    Page,
    SiteTags,
    ids_in_cited_url,
    names_a_workplace,
    read_page,
)
from moluch_crawler.extraction.names import (
    Person,
    affiliation_in,
    final_name,
    name_key,
    same_person,
    split_at_separators,
    surname_first,
)
from moluch_crawler.extraction.rules import FieldReader, Rule, Rules, Selected, own_pdf
from moluch_crawler.extraction.tags import Found
from moluch_crawler.extraction.text import Line, read_lines, same_title, text_of, with_ancestors
from moluch_crawler.utils.text import each_once, letters

T = TypeVar("T")

_KEYWORDS_LABELS = ("Ключевые", "КЛЮЧЕВЫЕ", "Keywords", "KEYWORDS", "Key words", "KEY WORDS")


class Article(FieldReader):
    """This page object parses the parts of an article's page that several rules share."""

    tags: SiteTags

    def __init__(self, document: Document, rules: Rules["Article"], selected: Selected) -> None:
        title = selected.get("title")
        super().__init__(document, SiteTags(document.tree, title.value if title else None), rules, selected)
        self.page = read_page(document, self.tags)

    @cached_property
    def citation(self) -> Citation | None:
        selected = self.selected.get("citation")
        return (selected and read_gost(selected.value, self.tags.titles)) or self.page.citation

    @cached_property
    def header(self) -> Header:
        return read_header(self.page, self.title)

    @cached_property
    def issue_line(self) -> re.Match[str] | None:
        found = ISSUE_LINE.search(self.header.text)
        return found or ISSUE_LINE.search(" ".join(self.page.itemprop("issueNumber")))

    @cached_property
    def lead(self) -> Lead:
        return read_lead(self.body(), self.title, self.tags.text("description"))

    @cached_property
    def front_matter(self) -> str:
        cited = self.citation.tail if self.citation else ""
        return " | ".join([self.header.text, *(line.text for line in self.lead.byline), cited])

    def own_version(self, versions: dict[bool, T]) -> T | None:
        """Return the article's own version of an abstract or a list, from versions keyed by whether they are
        English.
        """
        if False in versions or not versions:
            return versions.get(False)
        opening = " ".join(line.text[:300] for line in self.lead.text[:3])
        return versions[True] if is_english(opening or self.title) else None

    def translation(self, versions: dict[bool, T]) -> T | None:
        """Return the English version, unless that is the article's own."""
        english = versions.get(True)
        return None if english is None or english is self.own_version(versions) else english

    @cached_property
    def keywords(self) -> dict[bool, list[str]]:
        """Return the keywords from the lead, or from the end of the text, where a few articles put them.

        The whole text is read only if the page contains a label for keywords.
        """
        found = dict(self.lead.keywords)
        if not found and any(label in self.document.html for label in _KEYWORDS_LABELS):
            for line in self.body():
                if (listed := keywords_in(line)) and ":" in line.text:
                    found.setdefault(*listed)
        return found

    @cached_property
    def text_and_references(self) -> tuple[str | None, list[str]]:
        """Return the text and the references. A line of keywords stays in the text if the record has none."""
        lines = (line for line in self.body() if line not in self.lead.taken)
        return split_references([line for line in lines if not (self.keywords and keywords_in(line))])

    def body(self) -> Iterator[Line]:
        """Return a new iterator over the body. Every call gives the same `Line` objects."""
        return copy(self._body)

    @cached_property
    def _body(self) -> Iterator[Line]:
        return tee(body_lines(self.page, self.header.end), 1)[0]


# Title.


def marked_headline(article: Article) -> str | None:
    return article.tags.headline


def confirmed_or_shown(article: Article) -> Found[str] | None:
    """Return a title that the citation line confirms, or else the first title that the page shows."""
    page, cited = article.page, article.citation
    shown = [*(Found(text, "h1") for _, text in article.tags.headings), *article.tags.each("citation_title")]
    if page.title_at is not None:
        shown.append(Found(page.line(page.title_at).text, "line that shows the title"))
    named = [Found(title, "window title") for title in article.tags.window_titles]
    confirmed = [title for title in shown + named if cited and same_title(title.value, cited.title)]
    return next(iter(confirmed + shown), None)


def window_title(article: Article) -> str | None:
    return next(iter(article.tags.window_titles), None)


# Authors, supervisors and affiliations.


_MOST_PEOPLE = 200


def names_under_the_title(article: Article) -> list[Person]:
    """Return the authors in the header, except those whom a user's selector marks as supervisors."""
    others = article["supervisors"] if "supervisors" in article.selected else []
    return [person for person in article.header.authors if person.name not in others]


def links_and_tags_of_the_cited_authors(article: Article) -> list[Person] | None:
    """Return the cited authors' full names from links or tags, since the citation line has only initials."""
    if not article.citation:
        return None
    tagged = author_tags(article)
    cited = _as_cited(_linked_people(article.page), article.citation) or _as_cited(tagged, article.citation)
    if article.citation.names_everyone or not cited:
        return cited
    return cited + [one for one in tagged if not article.citation.names(one.name)]


def links_to_their_pages(article: Article) -> list[str | None] | None:
    linked = _linked_people(article.page) if "authors" in article.selected else []
    known = {name_key(person.name): person.id for person in linked}
    found = [person.id or known.get(name_key(person.name)) for person in article["authors"]]
    return found if any(found) else None


def header_supervisors(article: Article) -> list[str]:
    return [person.name for person in article.header.supervisors]


def lead_supervisors(article: Article) -> list[str]:
    found = (SUPERVISORS_LABEL.match(line.text) for line in article.lead.byline)
    parts = (part for label in found if label for part in split_at_separators(label.string[label.end() :]))
    return [name for part in parts if (name := final_name(part))]


def linked_supervisors(article: Article) -> list[str] | None:
    """Return the supervisors from a byline that stands above the title or below the text."""
    if article.header.authors or "уководител" not in article.document.html:
        return None
    page = Page(article.document, article.tags)
    labelled = (line for _, line in page.lines() if SUPERVISORS_LABEL.match(line.text))
    line = next((line for line in islice(labelled, _MOST_PEOPLE) if page.is_own(line.block)), None)
    return [cell.text for cell in cells_of(line) if cell.author_id] if line else None


def _linked_people(page: Page) -> list[Person]:
    links = page.document.tree.css("a[href*='/authors/']")[:_MOST_PEOPLE]
    found = ((link, AUTHOR_URL.search(link.attrs.sget("href"))) for link in links)
    return [
        Person(text_of(link), url_match[1]) for link, url_match in found if url_match and page.is_own(link)
    ]


def author_tags(article: Article) -> list[Person]:
    """Return the people in the author tags, except the supervisors, whom the site lists there too."""
    names = (article.page.itemprop("author") or article.tags.values("citation_author"))[:_MOST_PEOPLE]
    others = article["supervisors"][:_MOST_PEOPLE] if names else []
    own = (name for name in names if not any(same_person(name, other) for other in others))
    return [Person(surname_first(name)) for name in own]


def _as_cited(people: list[Person], citation: Citation) -> list[Person]:
    """Return the people who match the cited authors, in the cited order, or nobody unless all of them match."""
    found: list[Person] = []
    for name in citation.authors:
        person = next((one for one in people if one not in found and same_person(one.name, name)), None)
        if person is None:
            return []
        found.append(person)
    return found


def affiliations_in_the_lead(article: Article) -> list[str]:
    return _affiliations(
        line.text for line in article.lead.byline if not same_title(line.text, article.title)
    )


def affiliations_under_the_title(article: Article) -> list[str]:
    lines = [line for line in article.header.lines if names_a_workplace(line.text)]
    texts = (cell.text for line in lines for cell in cells_of(line))
    return _affiliations(text for text in texts if text not in (article.title, article["section"]))


def _affiliations(texts: Iterable[str]) -> list[str]:
    parts = (part.strip() for text in texts for part in text.split(";"))
    return each_once(filter(None, map(affiliation_in, parts)))


# Section, abstracts, keywords, language and text.


_ADVERTISES = re.compile(
    r"журнал|публик|издательств|читайте|скачать|бесплатн|онлайн|\bстат(?:ей|ьи|ья\W)", re.IGNORECASE
)
_SECTION_LINK = "a[href*=rubri], a[href*=section], a[href*=categor]"
_SAYS_GENERATED = ':lexbor-contains("генерируются"):not(script)'
_STEM = re.compile(r"\b\w{6}")


def marked_section(article: Article) -> str | None:
    return next(filter(None, map(labels.SECTION.strip, article.page.itemprop("articleSection"))), None)


def labelled_section(article: Article) -> str | None:
    return article.header.labelled_section


def unlabelled_text_under_the_title(article: Article) -> str | None:
    return article.header.unlabelled_section


def section_link_beside_the_title(article: Article) -> str | None:
    """Return the only link to a section beside the title. Several such links are a menu."""
    headings = article.tags.headings
    links = (headings[0][0].parent or headings[0][0]).css(_SECTION_LINK) if headings else []
    return text_of(links[0]) if len(links) == 1 and article.page.is_own(links[0]) else None


def tagged_abstract(article: Article) -> Found[str] | None:
    shown = article.own_version(article.lead.abstracts)
    marked = (Found(text, "itemprop=abstract") for text in article.page.itemprop("abstract")[:1])
    for text, name, _ in (*marked, *islice(article.tags.each("eprints.abstract", "citation_abstract"), 1)):
        if not (shown and text != shown.text and _is_cut_or_runs_on(text, shown.text, article)):
            return Found(ABSTRACT_LABEL.strip(text), name)
    return None


def shown_abstract(article: Article) -> Found[str] | None:
    """Return the abstract in the lead. An empty abstract tag in the old layout rules out an uncertain one."""
    shown = article.own_version(article.lead.abstracts)
    is_denied = shown and not shown.is_certain and "eprints.abstract" in article.tags.blank
    return Found(shown.text, shown.rule) if shown and not is_denied else None


def _is_cut_or_runs_on(tagged: str, shown: str, article: Article) -> bool:
    english = article.translation(article.lead.abstracts)
    if (english and english.text in tagged) or "Ключевые слова:" in tagged:
        return True
    return letters(tagged) != letters(shown) and letters(shown).startswith(letters(tagged))


def description_tag(article: Article) -> str | None:
    """Return the description tag, unless it is the site's slogan, the title, or the start of the text."""
    description = article.tags.text("description")
    if not description.endswith(".") or description.endswith("..") or SITE_NAME.search(description):
        return None
    described, title = letters(description), letters(article.title)
    opening = letters(" ".join(line.text for line in islice(article.body(), 12)))
    if described[:60] in opening or described.startswith(title):
        return None
    shared_stems = set(_STEM.findall(description.lower())) & set(_STEM.findall(article.title.lower()))
    is_on_the_subject = shared_stems and title not in described and not _ADVERTISES.search(description)
    return description if is_on_the_subject or ABSTRACT_WORDING.match(description) else None


def english_abstract(article: Article) -> Found[str] | None:
    shown = article.translation(article.lead.abstracts)
    return shown and Found(shown.text, shown.rule)


def line_above_the_english_abstract(article: Article) -> str | None:
    return article.lead.english_title


def keyword_tags(article: Article) -> list[str] | None:
    """Return the keywords in tags, if the lead has none. ``meta[name=keywords]`` holds automatic terms, not these."""
    if article.own_version(article.lead.keywords):
        return None
    values = article.page.itemprop("keywords") or article.tags.values("citation_keywords")
    terms = {term: None for value in values for term in split_keywords(labels.KEYWORDS.strip(value))}
    return list(terms) if list(terms) != article["auto_terms"] else None


def keywords_line(article: Article) -> list[str] | None:
    return article.own_version(article.keywords)


def english_keywords_line(article: Article) -> list[str] | None:
    return article.translation(article.keywords)


def automatic_terms_line(article: Article) -> list[str] | None:
    for note in _notes_on_automatic_terms(article.document):
        for element in with_ancestors(note, 3):
            text = " ".join(line.text for line in islice(read_lines(element), 30))
            if (label := AUTO_TERMS_LABEL.match(text)) and text[label.end() :]:
                return split_keywords(text[label.end() :])
    return None


def _notes_on_automatic_terms(document: Document) -> Iterator[LexborNode]:
    """Yield the elements that label the automatic terms. The search by text is slow, so it is lazy."""
    if marked := document.tree.css_first(".art_base_keywords"):
        yield marked
    if "генерируются" in document.html and (first := document.tree.css_first(_SAYS_GENERATED)):
        yield first
        yield from document.tree.css(_SAYS_GENERATED)[1:20]


def words_of_the_text(article: Article) -> str | None:
    """Return the language of the text. One long paragraph, which has been read already, is usually enough."""
    lead = article.lead
    longest = max((line.text for line in lead.text), key=len, default="")
    if len(longest) > 100 and (code := language_of(longest[:300])):
        return code
    opening = " ".join(line.text for line in islice(article.body(), 30) if line not in lead.taken)
    texts = (f"{article.title} {text}" for text in (opening, article["abstract"] or ""))
    return next(filter(None, map(language_of, texts)), None)


def paragraphs_of_the_body(article: Article) -> str | None:
    return article.text_and_references[0]


def list_of_references(article: Article) -> list[str]:
    return article.text_and_references[1]


# Publication details.


def in_the_issue_line(part: str) -> Rule[Article]:
    def issue_line(article: Article) -> str | int | None:
        value = article.issue_line[part] if article.issue_line else None
        return int(value) if value and part == "year" else value

    return issue_line


def tagged_year(article: Article) -> int | None:
    dated = parse_date(article.tags.text("citation_publication_date"))
    return dated.year if dated and not dated.month else None


def year_of_the_date(article: Article) -> int | None:
    """Return the year of the publication date, except around New Year, when the issue's year may differ."""
    date = article["published"]
    return int(date[:4]) if date and date[5:7] not in ("12", "01") else None


def issue_in_the_url(article: Article) -> str | None:
    url_match = article.page.url_match
    return (article.citation and ids_in_cited_url(article.citation)[0]) or (
        url_match[1] if url_match else None
    )


def date_under_the_title(article: Article) -> str | None:
    return article.header.date


def tagged_date(article: Article) -> str | None:
    """Return the date in the tags. It ranks below the shown date, as a time in UTC may be a day behind Moscow."""
    return iso_date_in(
        " ".join([*article.page.itemprop("datePublished"), article.tags.text("article:published_time")])
    )


def above_the_text(find: Callable[[str], str | None]) -> Rule[Article]:
    """Make a rule that searches above the text only, since an identifier in the body is another work's."""
    return lambda article: Found(find(article.front_matter), "header or the lead's byline")


def kind_of_the_journal(_: Article) -> str:
    """Return "article", because the site keeps its conferences and books at other URLs."""
    return "article"


def pdf_link_with_the_articles_id(article: Article) -> str | None:
    """Return the PDF link that holds the article's id. The links beside it are to the whole issue."""
    url_match = article.page.url_match
    hrefs = (run.href for line in article.header.lines for run in line.runs if run.markup.link)
    own = (
        href
        for href in hrefs
        if url_match and "pdf" in href.lower() and url_match[2] in re.findall(r"\d+", href)
    )
    return next(filter(None, (own_pdf(article.document, href) for href in own)), None)
