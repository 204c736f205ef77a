"""The parts of an article's page that several fields read."""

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
    EMPLOYER,
    ISSUE_LINE,
    SITE_NAME,
    SUPERVISORS_LABEL,
    Page,
    SiteTags,
    cited_address,
    read_page,
)
from moluch_crawler.extraction.names import (
    Person,
    affiliation_in,
    final_name,
    name_key,
    same_person,
    surname_first,
)
from moluch_crawler.extraction.rules import Reading, Rule, Rules, Selected, own_pdf
from moluch_crawler.extraction.tags import Found
from moluch_crawler.extraction.text import Line, read_lines, same_title, text_of, with_ancestors
from moluch_crawler.text.folding import each_once, letters

T = TypeVar("T")

_KEYWORDS_LABELS = ("Ключевые", "КЛЮЧЕВЫЕ", "Keywords", "KEYWORDS", "Key words", "KEY WORDS")


class Article(Reading):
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

    def own(self, versions: dict[bool, T]) -> T | None:
        """Of an abstract's or a list's versions, keyed by whether they are English, the article's own."""
        if False in versions or not versions:
            return versions.get(False)
        opening = " ".join(line.text[:300] for line in self.lead.text[:3])
        return versions[True] if is_english(opening or self.title) else None

    def translation(self, versions: dict[bool, T]) -> T | None:
        english = versions.get(True)
        return None if english is None or english is self.own(versions) else english

    @cached_property
    def keywords(self) -> dict[bool, list[str]]:
        """A few articles end with theirs. The whole text is read only if the page has a label for them."""
        found = dict(self.lead.keywords)
        if not found and any(label in self.document.html for label in _KEYWORDS_LABELS):
            for line in self.body():
                if (listed := keywords_in(line)) and ":" in line.text:
                    found.setdefault(*listed)
        return found

    @cached_property
    def text_and_references(self) -> tuple[str | None, list[str]]:
        """Keywords under a rare label, which the record lacks, stay in the text."""
        lines = (line for line in self.body() if line not in self.lead.taken)
        return split_references([line for line in lines if not (self.keywords and keywords_in(line))])

    def body(self) -> Iterator[Line]:
        """Each call starts afresh, and gives the same objects."""
        return copy(self._body)

    @cached_property
    def _body(self) -> Iterator[Line]:
        return tee(body_lines(self.page, self.header.end), 1)[0]


# The rules for the title.


def marked_headline(article: Article) -> str | None:
    return article.tags.headline


def confirmed_or_shown(article: Article) -> Found[str] | None:
    """A plain heading yields to a title that the citation line gives too."""
    page, cited = article.page, article.citation
    shown = [*(Found(text, "h1") for _, text in article.tags.headings), *article.tags.each("citation_title")]
    if page.title_at is not None:
        shown.append(Found(page.line(page.title_at).text, "line that shows the title"))
    named = [Found(title, "window title") for title in article.tags.window_titles]
    confirmed = [title for title in shown + named if cited and same_title(title.value, cited.title)]
    return next(iter(confirmed + shown), None)


def window_title(article: Article) -> str | None:
    return next(iter(article.tags.window_titles), None)


# The rules for authors and supervisors.


_MOST_PEOPLE = 200
_PLACE_WORDS = (
    *("универс", "институт", "академи", "колледж", "техникум", "училищ", "школ", "лицей", "гимнази"),
    *("филиал", "кафедр", "оу ", "(г. ", "univers", "institut", "academy", "college", "school"),
)
"""«оу » ends «МБОУ» and its like."""


def names_under_the_title(article: Article) -> list[Person]:
    """A selector of supervisors may be there to tell them from the authors."""
    others = article["supervisors"] if "supervisors" in article.selected else []
    return [person for person in article.header.authors if person.name not in others]


def links_and_tags_of_the_cited_authors(article: Article) -> list[Person] | None:
    """They give whole names where the citation line has initials."""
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
    parts = (part for label in found if label for part in re.split("[,;]", label.string[label.end() :]))
    return [name for part in parts if (name := final_name(part.strip()))]


def linked_supervisors(article: Article) -> list[str] | None:
    """For a byline that stands above the title or below the text."""
    if article.header.authors or "уководител" not in article.document.html:
        return None
    page = Page(article.document, article.tags)
    labelled = (line for _, line in page.lines() if SUPERVISORS_LABEL.match(line.text))
    line = next((line for line in islice(labelled, _MOST_PEOPLE) if page.is_own(line.block)), None)
    return [cell.text for cell in cells_of(line) if cell.author_id] if line else None


def _linked_people(page: Page) -> list[Person]:
    links = page.document.tree.css("a[href*='/authors/']")[:_MOST_PEOPLE]
    found = ((link, AUTHOR_URL.search(link.attrs.sget("href"))) for link in links)
    return [Person(text_of(link), address[1]) for link, address in found if address and page.is_own(link)]


def author_tags(article: Article) -> list[Person]:
    """The site lists supervisors in these tags too, and in any order."""
    names = (article.page.itemprop("author") or article.tags.values("citation_author"))[:_MOST_PEOPLE]
    others = article["supervisors"][:_MOST_PEOPLE] if names else []
    own = (name for name in names if not any(same_person(name, other) for other in others))
    return [Person(surname_first(name)) for name in own]


def _as_cited(people: list[Person], citation: Citation) -> list[Person]:
    """The fuller names of the cited authors, or none unless all are there."""
    found: list[Person] = []
    for name in citation.authors:
        person = next((one for one in people if one not in found and same_person(one.name, name)), None)
        if person is None:
            return []
        found.append(person)
    return found


def places_in_the_lead(article: Article) -> list[str]:
    return _places(line.text for line in article.lead.byline if not same_title(line.text, article.title))


def places_under_the_title(article: Article) -> list[str]:
    lines = [line for line in article.header.lines if _names_a_place(line.text) or EMPLOYER.search(line.text)]
    texts = (cell.text for line in lines for cell in cells_of(line))
    return _places(text for text in texts if text not in (article.title, article["section"]))


def _names_a_place(text: str) -> bool:
    """Much quicker than a search that ignores case, and every header is asked."""
    lowered = text.lower()
    return any(word in lowered for word in _PLACE_WORDS)


def _places(texts: Iterable[str]) -> list[str]:
    parts = (part.strip() for text in texts for part in text.split(";"))
    return each_once(filter(None, map(affiliation_in, parts)))


# The rules for what an article says: section, abstracts, keywords, language and text.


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
    """Several such links are a menu."""
    headings = article.tags.headings
    links = (headings[0][0].parent or headings[0][0]).css(_SECTION_LINK) if headings else []
    return text_of(links[0]) if len(links) == 1 and article.page.is_own(links[0]) else None


def tagged_abstract(article: Article) -> Found[str] | None:
    shown = article.own(article.lead.abstracts)
    marked = (Found(text, "itemprop=abstract") for text in article.page.itemprop("abstract")[:1])
    for text, name, _ in (*marked, *islice(article.tags.each("eprints.abstract", "citation_abstract"), 1)):
        if not (shown and text != shown.text and _is_cut_or_runs_on(text, shown.text, article)):
            return Found(ABSTRACT_LABEL.strip(text), name)
    return None


def shown_abstract(article: Article) -> Found[str] | None:
    """The old layout leaves a tag blank for an article with no abstract."""
    shown = article.own(article.lead.abstracts)
    is_denied = shown and not shown.is_certain and "eprints.abstract" in article.tags.blank
    return Found(shown.text, shown.rule) if shown and not is_denied else None


def _is_cut_or_runs_on(tagged: str, shown: str, article: Article) -> bool:
    english = article.translation(article.lead.abstracts)
    if (english and english.text in tagged) or "Ключевые слова:" in tagged:
        return True
    return letters(tagged) != letters(shown) and letters(shown).startswith(letters(tagged))


def description_tag(article: Article) -> str | None:
    """A description may as well be the site's slogan, the title, or the start of the text."""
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
    """For a lead that has none. Never ``meta[name=keywords]``, where the site puts its automatic terms."""
    if article.own(article.lead.keywords):
        return None
    values = article.page.itemprop("keywords") or article.tags.values("citation_keywords")
    terms = {term: None for value in values for term in split_keywords(labels.KEYWORDS.strip(value))}
    return list(terms) if list(terms) != article["auto_terms"] else None


def keywords_line(article: Article) -> list[str] | None:
    return article.own(article.keywords)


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
    """The search by words reads every text that it passes, so it stops at the first as a rule."""
    if "art_base_keywords" in document.html and (marked := document.tree.css_first(".art_base_keywords")):
        yield marked
    if "генерируются" in document.html and (first := document.tree.css_first(_SAYS_GENERATED)):
        yield first
        yield from document.tree.css(_SAYS_GENERATED)[1:20]


def words_of_the_text(article: Article) -> str | None:
    """One long paragraph is enough as a rule, and is read already."""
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


# The rules for where and when an article appeared.


def in_the_issue_line(part: str) -> Rule[Article]:
    def issue_line(article: Article) -> str | int | None:
        value = article.issue_line[part] if article.issue_line else None
        return int(value) if value and part == "year" else value

    return issue_line


def tagged_year(article: Article) -> int | None:
    dated = parse_date(article.tags.text("citation_publication_date"))
    return dated.year if dated and not dated.month else None


def year_of_the_date(article: Article) -> int | None:
    """Around New Year, the date does not tell the issue's year."""
    date = article["published"]
    return int(date[:4]) if date and date[5:7] not in ("12", "01") else None


def issue_in_the_address(article: Article) -> str | None:
    address = article.page.address
    return (article.citation and cited_address(article.citation)[0]) or (address[1] if address else None)


def date_under_the_title(article: Article) -> str | None:
    return article.header.date


def tagged_date(article: Article) -> str | None:
    """The shown date is Moscow's, and a time in UTC can fall on the day before."""
    return iso_date_in(
        " ".join([*article.page.itemprop("datePublished"), article.tags.text("article:published_time")])
    )


def above_the_text(find: Callable[[str], str | None]) -> Rule[Article]:
    """Never from the body, where an identifier is another work's."""
    return lambda article: Found(find(article.front_matter), "header or the lead's byline")


def kind_of_the_journal(_: Article) -> str:
    """The site keeps its conferences and books at other addresses."""
    return "article"


def pdf_link_with_the_articles_id(article: Article) -> str | None:
    """The links beside it are those of the issue and its parts."""
    address = article.page.address
    hrefs = (run.href for line in article.header.lines for run in line.runs if run.setting.link)
    own = (
        href for href in hrefs if address and "pdf" in href.lower() and address[2] in re.findall(r"\d+", href)
    )
    return next(filter(None, (own_pdf(article.document, href) for href in own)), None)
