"""The rules for what an article says: section, abstracts, keywords, language and text."""

import re
from itertools import islice

from moluch_crawler.extraction.lines import ancestors, read_lines, text_of
from moluch_crawler.extraction.moluch import abstracts, wording
from moluch_crawler.extraction.moluch.article import Article, Rules
from moluch_crawler.extraction.moluch.keywords import split_keywords, without_label
from moluch_crawler.extraction.moluch.language import language_of
from moluch_crawler.extraction.moluch.wording import comparable

_SECTION_IN_DESCRIPTION = re.compile(r"\(рубрика «(.{1,200})»\)")
_ADVERTISES = re.compile(
    r"журнал|публик|издательств|читайте|скачать|бесплатн|онлайн|\bстат(?:ей|ьи|ья\W)", re.IGNORECASE
)
_SECTION_LINK = "a[href*=rubri], a[href*=section], a[href*=categor]"
_STEM = re.compile(r"\b\w{6}")


def section(article: Article) -> Rules[str]:
    for marked in article.page.itemprop("articleSection"):
        label = wording.SECTION_LABEL.match(marked)
        yield marked[label.end() :] if label else marked, "itemprop=articleSection"
    yield article.header.labelled_section, "text after «Рубрика»"
    yield article.tags.meta("article:section", "citation_section"), "article:section meta tag"
    if described := _SECTION_IN_DESCRIPTION.search(" ".join(article.tags.all_meta("og:description"))):
        yield described[1], "og:description meta tag"
    yield article.header.unlabelled_section, "unlabelled text under the title"
    for heading, _ in article.tags.headings[:1]:
        links = (heading.parent or heading).css(_SECTION_LINK)
        # Several such links are a menu.
        if len(links) == 1 and article.page.is_own(links[0]):
            yield text_of(links[0]), "link to a section, beside the title"


def abstract(article: Article) -> Rules[str]:
    tags, shown = article.tags, article.own(article.lead.abstracts)
    for text, rule in (
        (" ".join(article.page.itemprop("abstract")[:1]), "itemprop=abstract"),
        (tags.meta("eprints.abstract", "citation_abstract"), "eprints.abstract meta tag"),
    ):
        if text and not (shown and _is_cut_or_runs_on(text, shown.text, article)):
            yield abstracts.without_label(text), rule
    # The old layout leaves this tag blank for an article with no abstract.
    if shown and (shown.is_certain or not tags.is_blank("eprints.abstract")):
        yield shown.text, shown.rule
    if (description := tags.meta("description")) and _is_an_unshown_abstract(description, article):
        yield description, "description meta tag"


def _is_cut_or_runs_on(tagged: str, shown: str, article: Article) -> bool:
    if tagged == shown:
        return False
    english = article.translation(article.lead.abstracts)
    if (english and english.text in tagged) or "Ключевые слова:" in tagged:
        return True
    return comparable(tagged) != comparable(shown) and comparable(shown).startswith(comparable(tagged))


def _is_an_unshown_abstract(description: str, article: Article) -> bool:
    """A description may as well be the site's slogan, the title, or the start of the text."""
    if not description.endswith(".") or description.endswith("..") or wording.SITE_NAME.search(description):
        return False
    letters = comparable(description)
    opening = comparable(" ".join(line.text for line in islice(article.body(), 12)))
    if letters[:60] in opening or letters.startswith(comparable(article.title)):
        return False
    if wording.ABSTRACT_WORDING.match(description):
        return True
    shared_stems = set(_STEM.findall(description.lower())) & set(_STEM.findall(article.title.lower()))
    return (
        bool(shared_stems)
        and comparable(article.title) not in letters
        and not _ADVERTISES.search(description)
    )


def abstract_en(article: Article) -> Rules[str]:
    if shown := article.translation(article.lead.abstracts):
        yield shown.text, shown.rule


def keywords(article: Article) -> Rules[list[str]]:
    """Never from ``meta[name=keywords]``, where the site puts its automatic terms."""
    tags = article.tags
    yield _tagged_keywords(article.page.itemprop("keywords"), article), "itemprop=keywords"
    tagged = tags.all_meta("citation_keywords") or tags.all_meta("eprints.keywords")
    yield _tagged_keywords(tagged, article), "citation_keywords meta tag"
    yield article.own(article.keywords), "line «Ключевые слова»"


def _tagged_keywords(values: list[str], article: Article) -> list[str]:
    """None where they are the automatic terms, take in the English ones, or lose a term's own comma."""
    terms = list(dict.fromkeys(term for value in values for term in split_keywords(without_label(value))))
    shown, english = article.own(article.lead.keywords) or [], article.translation(article.lead.keywords)
    if not terms or terms == shown:
        return terms
    is_mixed = english is not None and english[-1] in terms and english[-1] not in shown
    is_automatic = any(terms == automatic for automatic, _ in auto_terms(article))
    return [] if is_mixed or is_automatic or split_keywords(", ".join(shown)) == terms else terms


def keywords_en(article: Article) -> Rules[list[str]]:
    yield article.translation(article.keywords), "line «Keywords»"


def auto_terms(article: Article) -> Rules[list[str]]:
    document = article.page.document
    if "генерируются" not in document.html:
        return
    # The search by words reads every text on the page.
    notes = document.tree.css(".art_base_keywords") or document.tree.css(
        ':lexbor-contains("генерируются"):not(script)'
    )
    for note in notes[:20]:
        for element in islice(ancestors(note), 3):
            text = " ".join(line.text for line in islice(read_lines(element), 30))
            if (label := wording.AUTO_TERMS_LABEL.match(text)) and text[label.end() :]:
                yield split_keywords(text[label.end() :]), "line «Основные термины»"
                return


def language(article: Article) -> Rules[str]:
    lead = article.lead
    longest = max((line.text for line in lead.text), key=len, default="")
    yield language_of(longest[:300]) if len(longest) > 100 else None, "words of the text"
    opening = " ".join(line.text for line in islice(article.body(), 30) if line not in lead.taken)
    yield language_of(f"{article.title} {opening}"), "words of the title and the text"
    if shown := article.own(lead.abstracts):
        yield language_of(f"{article.title} {shown.text}"), "words of the title and the abstract"


def text(article: Article) -> Rules[str]:
    yield article.text_and_references[0], "paragraphs of the body"


def references(article: Article) -> Rules[list[str]]:
    yield article.text_and_references[1], "list after «Литература»"
