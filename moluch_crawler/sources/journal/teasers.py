"""What a listing says of each article beside its link: the byline, the first lines, the keywords."""

from collections.abc import Iterable, Iterator

from selectolax.lexbor import LexborNode

from moluch_crawler.extraction.nesting import BLOCK_TAGS
from moluch_crawler.extraction.text import clean

LONGEST_TEASER = 3_000
_MOST_NODES = 500
_SEVERAL = ""
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_AROUND_ENTRIES = frozenset({"html", "body", "main", "nav", "footer", "aside"})
_UNSEEN = frozenset({"-comment", "script", "style", "template", "svg"})


def teasers_of(links: Iterable[tuple[LexborNode, str]]) -> dict[str, str]:
    """By the key that comes with each link to an article, in page order.

    An entry is the widest element that links to no other article, and what follows it up to the next or a heading.
    """
    owners: dict[int, str] = {}
    longest: dict[str, tuple[int, LexborNode]] = {}
    for link, key in links:
        if (length := len(link.text())) > longest.get(key, (-1,))[0]:
            longest[key] = length, link
        node: LexborNode | None = link
        while node is not None and owners.get(node.mem_id) not in (key, _SEVERAL):
            owners[node.mem_id] = _SEVERAL if node.mem_id in owners else key
            node = node.parent
    return {
        key: clean("".join(_texts(_entry(link, key, owners), link)))[:LONGEST_TEASER]
        for key, (_, link) in longest.items()
    }


def _entry(node: LexborNode, key: str, owners: dict[int, str]) -> Iterator[LexborNode]:
    def is_heading(each: LexborNode) -> bool:
        return each.tag in _HEADINGS and each.mem_id not in owners

    while (parent := node.parent) and owners.get(parent.mem_id) == key and parent.tag not in _AROUND_ENTRIES:
        # A section may hold only this article, and a title may stand above a link that says "Read".
        if len(node.text(strip=True)) > 20 and is_heading(next(parent.iter())):
            break
        node = parent
    following: LexborNode | None = node
    while following is not None and owners.get(following.mem_id, key) == key:
        if is_heading(following) or following.tag in _AROUND_ENTRIES:
            return
        yield following
        following = following.next


def _texts(nodes: Iterable[LexborNode], but_for: LexborNode) -> Iterator[str]:
    pending: list[LexborNode | None] = [*reversed([*nodes])]
    for _ in range(_MOST_NODES):
        if not pending:
            return
        if (node := pending.pop()) is None or node.tag in _UNSEEN or node.mem_id == but_for.mem_id:
            yield "" if node is not None and node.tag == "-comment" else " "
        elif node.tag == "-text":
            yield node.text_content or ""
        else:
            edge = [None] if node.tag in BLOCK_TAGS or node.tag in ("br", "a", "span") else []
            pending += [*edge, *reversed([*node.iter(include_text=True)]), *edge]
