"""Signs that a page of an unknown site lists more than it shows without its scripts."""

from collections import defaultdict
from collections.abc import Sequence

from moluch_crawler.addresses import web
from moluch_crawler.addresses.base import site_of
from moluch_crawler.extraction.document import Document, base_of
from moluch_crawler.sources.doors.routes import is_pager, shape_of
from moluch_crawler.sources.journal.signs import OF_A_SCRIPT, SPINNER, signs_on
from moluch_crawler.sources.reading import PageLink

EMPTY = "an empty place for a script to fill"
OF_NO_ENTRY = (EMPTY, SPINNER)
"""A page that leads to new ones belies these: its links were only too terse to pass for entries."""
NEXT_STEP = "Declare that journal (docs/extending.md), and crawl it with -a browser=1"
_PLACES = "#app, #root, #__next, #__nuxt, app-root, ds-app, [ng-view], [data-reactroot]"
_WORDS_OF_AN_ENTRY = 3


def signs_of_more(document: Document, links: Sequence[PageLink], printed: int) -> list[str]:
    """`printed` counts the articles that stand on the page itself."""
    own = [link for link in links if link.address.site == site_of(document.url)]
    entries, base = set() if printed else _entries(own), base_of(document)
    shown = printed or len(entries)
    if not shown and any(not place.text().strip() for place in document.tree.css(_PLACES)):
        return [EMPTY]
    has_pager = any(is_pager(link.address.key, link.text) for link in own)
    signs, stated = signs_on(
        document,
        shown,
        lambda href: getattr(web.resolve(base, href, document.encoding), "key", None) in entries,
        is_paged=has_pager,
        has_pager=has_pager,
        lists_articles=True,
    )
    # The entries were guessed at, so a count that is only a little higher shows nothing.
    states_far_more = stated and 0 < 3 * shown < 2 * stated
    return signs if states_far_more else [each for each in signs if each in OF_A_SCRIPT]


def _entries(links: Sequence[PageLink]) -> set[str]:
    """The keys of that kind of page whose links have the most words."""
    kinds: defaultdict[str, list[PageLink]] = defaultdict(list)
    for link in links:
        path = link.address.key.partition("/")[2]
        if (shape := shape_of(path)) != path:
            kinds[shape].append(link)

    def words(kind: list[PageLink]) -> int:
        return sum(count for link in kind if (count := len(link.text.split())) >= _WORDS_OF_AN_ENTRY)

    best = max(kinds.values(), key=words, default=[])
    return {link.address.key for link in best} if words(best) else set()
