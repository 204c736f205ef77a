"""The rules for the language of the work."""

from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.toolkit.languages import is_cyrillic, language_code, language_of, reads_as


def labelled_language(page: Page) -> str | None:
    """A link under that label changes the language of the menus."""
    facts = (fact for fact in page.facts("language") if not page.lines[fact.at].is_link)
    return next(filter(None, (language_code(fact.text) for fact in facts)), None)


def page_language_that_the_text_bears_out(page: Page) -> str | None:
    """The ``lang`` attribute is the language of the menus, which need not be the article's."""
    root = page.document.tree.root
    code = language_code(root.attributes.get("lang") or "") if root else None
    return code if {reads_as(page.title), reads_as(page["abstract"] or "")} - {None} == {code} else None


def words_of_a_cyrillic_text(page: Page) -> str | None:
    """An English title and abstract may be translations; Cyrillic ones seldom are."""
    return language_of(f"{page.title} {page['abstract'] or ''}") if is_cyrillic(page.title) else None
