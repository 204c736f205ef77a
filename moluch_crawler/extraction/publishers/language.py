"""The rule for the language of an article whose tags state none."""

from moluch_crawler.extraction.publishers.page import Page
from moluch_crawler.extraction.toolkit.languages import language_code, reads_as
from moluch_crawler.extraction.toolkit.rules import rule


@rule("the page's language, which the text bears out")
def confirmed(page: Page) -> str | None:
    """The ``lang`` attribute is the language of the menus, which need not be the article's."""
    root = page.document.tree.root
    code = language_code(root.attributes.get("lang") or "") if root else None
    return code if {reads_as(page.title), reads_as(page["abstract"] or "")} - {None} == {code} else None
