"""The rules for what an article says: section, abstracts, keywords, language and text."""

import re
from itertools import islice

from moluch_crawler.extraction.moluch import wording
from moluch_crawler.extraction.moluch.article import Article
from moluch_crawler.extraction.moluch.keywords import without_label
from moluch_crawler.extraction.text import letters
from moluch_crawler.extraction.toolkit import labels
from moluch_crawler.extraction.toolkit.keywords import split_keywords
from moluch_crawler.extraction.toolkit.languages import language_of
from moluch_crawler.extraction.toolkit.lines import ancestors, read_lines, text_of
from moluch_crawler.extraction.toolkit.rules import rule
from moluch_crawler.extraction.toolkit.tags import Found

_ADVERTISES = re.compile(
    r"журнал|публик|издательств|читайте|скачать|бесплатн|онлайн|\bстат(?:ей|ьи|ья\W)", re.IGNORECASE
)
_SECTION_LINK = "a[href*=rubri], a[href*=section], a[href*=categor]"
_STEM = re.compile(r"\b\w{6}")


@rule("itemprop=articleSection")
def marked_section(article: Article) -> str | None:
    return next(filter(None, map(labels.SECTION.strip, article.page.itemprop("articleSection"))), None)


@rule("text after «Рубрика»")
def labelled_section(article: Article) -> str | None:
    return article.header.labelled_section


@rule("unlabelled text under the title")
def unlabelled_section(article: Article) -> str | None:
    return article.header.unlabelled_section


@rule("link to a section, beside the title")
def linked_section(article: Article) -> str | None:
    """Several such links are a menu."""
    links = [
        link
        for heading, _ in article.tags.headings[:1]
        for link in (heading.parent or heading).css(_SECTION_LINK)
    ]
    return text_of(links[0]) if len(links) == 1 and article.page.is_own(links[0]) else None


def tagged_abstract(article: Article) -> Found[str] | None:
    shown = article.own(article.lead.abstracts)
    marked = (Found(text, "itemprop=abstract") for text in article.page.itemprop("abstract")[:1])
    for text, name in (*marked, *islice(article.tags.each("eprints.abstract", "citation_abstract"), 1)):
        if not (shown and _is_cut_or_runs_on(text, shown.text, article)):
            return Found(wording.ABSTRACT.strip(text), name)
    return None


def shown_abstract(article: Article) -> Found[str] | None:
    """The old layout leaves a tag blank for an article with no abstract."""
    shown = article.own(article.lead.abstracts)
    is_denied = shown and not shown.is_certain and "eprints.abstract" in article.tags.blank
    return Found(shown.text, shown.rule) if shown and not is_denied else None


@rule("description tag")
def described_abstract(article: Article) -> str | None:
    description = article.tags.text("description")
    return description if _is_an_unshown_abstract(description, article) else None


def _is_cut_or_runs_on(tagged: str, shown: str, article: Article) -> bool:
    if tagged == shown:
        return False
    english = article.translation(article.lead.abstracts)
    if (english and english.text in tagged) or "Ключевые слова:" in tagged:
        return True
    return letters(tagged) != letters(shown) and letters(shown).startswith(letters(tagged))


def _is_an_unshown_abstract(description: str, article: Article) -> bool:
    """A description may as well be the site's slogan, the title, or the start of the text."""
    if not description.endswith(".") or description.endswith("..") or wording.SITE_NAME.search(description):
        return False
    described = letters(description)
    opening = letters(" ".join(line.text for line in islice(article.body(), 12)))
    if described[:60] in opening or described.startswith(letters(article.title)):
        return False
    if wording.ABSTRACT_WORDING.match(description):
        return True
    shared_stems = set(_STEM.findall(description.lower())) & set(_STEM.findall(article.title.lower()))
    return (
        bool(shared_stems) and letters(article.title) not in described and not _ADVERTISES.search(description)
    )


def english_abstract(article: Article) -> Found[str] | None:
    shown = article.translation(article.lead.abstracts)
    return shown and Found(shown.text, shown.rule)


@rule("itemprop=keywords")
def marked_keywords(article: Article) -> list[str]:
    return _tagged_keywords(article.page.itemprop("keywords"), article)


@rule("citation_keywords tag")
def tagged_keywords(article: Article) -> list[str]:
    """Never ``meta[name=keywords]``, where the site puts its automatic terms."""
    return _tagged_keywords(article.tags.values("citation_keywords"), article)


@rule("line «Ключевые слова»")
def shown_keywords(article: Article) -> list[str] | None:
    return article.own(article.keywords)


@rule("line «Keywords»")
def english_keywords(article: Article) -> list[str] | None:
    return article.translation(article.keywords)


def _tagged_keywords(values: list[str], article: Article) -> list[str]:
    """None where they are the automatic terms, take in the English ones, or lose a term's own comma."""
    terms = list(dict.fromkeys(term for value in values for term in split_keywords(without_label(value))))
    shown, english = article.own(article.lead.keywords) or [], article.translation(article.lead.keywords)
    if not terms or terms == shown:
        return terms
    is_mixed = english is not None and english[-1] in terms and english[-1] not in shown
    is_automatic = terms == article["auto_terms"]
    return [] if is_mixed or is_automatic or split_keywords(", ".join(shown)) == terms else terms


@rule("line «Основные термины»")
def auto_terms(article: Article) -> list[str] | None:
    document = article.document
    if "генерируются" not in document.html:
        return None
    # The search by words reads every text on the page.
    notes = document.tree.css(".art_base_keywords") or document.tree.css(
        ':lexbor-contains("генерируются"):not(script)'
    )
    for note in notes[:20]:
        for element in islice(ancestors(note), 3):
            text = " ".join(line.text for line in islice(read_lines(element), 30))
            if (label := wording.AUTO_TERMS_LABEL.match(text)) and text[label.end() :]:
                return split_keywords(text[label.end() :])
    return None


@rule("words of the text")
def language(article: Article) -> str | None:
    """One long paragraph is enough as a rule, and is read already."""
    lead = article.lead
    longest = max((line.text for line in lead.text), key=len, default="")
    if len(longest) > 100 and (code := language_of(longest[:300])):
        return code
    opening = " ".join(line.text for line in islice(article.body(), 30) if line not in lead.taken)
    return language_of(f"{article.title} {opening}") or language_of(
        f"{article.title} {article['abstract'] or ''}"
    )


@rule("paragraphs of the body")
def text(article: Article) -> str | None:
    return article.text_and_references[0]


@rule("list after «Литература»")
def references(article: Article) -> list[str]:
    return article.text_and_references[1]
