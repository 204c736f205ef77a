"""The rules for the title."""

from moluch_crawler.extraction.publishers.page import MAX_TITLE, TITLE_TAGS, Page
from moluch_crawler.extraction.text import letters
from moluch_crawler.extraction.toolkit.tags import Found, in_language, plain


def tagged(page: Page) -> Found[str] | None:
    group = next(page.tags.groups(*TITLE_TAGS), None)
    return group and Found(in_language(group.value, page.language)[0].value, group.rule)


def line_that_the_window_title_repeats(page: Page) -> str | None:
    """The longest such line, which leaves out the site's name."""
    window = page.document.tree.css_first("title")
    names = [page.tags.text("og:title"), plain(window.text()) if window else ""]
    repeated = letters(" ".join(name[:MAX_TITLE] for name in names))
    shown = [text for _, text in page.short_texts() if letters(text) and letters(text) in repeated]
    longest = max(shown, key=len, default="")
    return longest if longest and 3 * len(longest) >= min(len(name) for name in names if name) else None


def only_main_heading(page: Page) -> str | None:
    headings = [line.text for line in page.lines if line.setting.heading == 1 and not line.mostly_links]
    return headings[0] if len(headings) == 1 else None
