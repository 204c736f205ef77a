"""The rules for what an article says: section, abstracts, keywords, language and text."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.keywords import split_keywords
from moluch_crawler.extraction.toolkit.languages import language_of
from moluch_crawler.extraction.toolkit.lines import read_lines, text_of, with_ancestors
from moluch_crawler.extraction.toolkit.tags import Found
from moluch_crawler.sources.moluch.rules import wording
from moluch_crawler.sources.moluch.rules.article import Article
from moluch_crawler.text.folding import letters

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
    for text, name in (*marked, *islice(article.tags.each("eprints.abstract", "citation_abstract"), 1)):
        if not (shown and text != shown.text and _is_cut_or_runs_on(text, shown.text, article)):
            return Found(wording.ABSTRACT.strip(text), name)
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
    if not description.endswith(".") or description.endswith("..") or wording.SITE_NAME.search(description):
        return None
    described, title = letters(description), letters(article.title)
    opening = letters(" ".join(line.text for line in islice(article.body(), 12)))
    if described[:60] in opening or described.startswith(title):
        return None
    shared_stems = set(_STEM.findall(description.lower())) & set(_STEM.findall(article.title.lower()))
    is_on_the_subject = shared_stems and title not in described and not _ADVERTISES.search(description)
    return description if is_on_the_subject or wording.ABSTRACT_WORDING.match(description) else None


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
            if (label := wording.AUTO_TERMS_LABEL.match(text)) and text[label.end() :]:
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
