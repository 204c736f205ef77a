"""This module applies a user's own CSS or XPath selectors to fields.

A selector is tried before the built-in rules, which still apply if it gives no value.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from itertools import groupby
from typing import Any

from cssselect import SelectorError
from lxml import etree
from parsel import css2xpath
from selectolax.lexbor import LexborNode

from moluch_crawler.errors import WrongUsage
from moluch_crawler.extraction import labels
from moluch_crawler.extraction.dates import iso_date_in, parse_date, year_in
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.identifiers import bare_doi, bare_issn, doi_in, edn_in, orcid_in, udc_in
from moluch_crawler.extraction.labels import split_keywords, type_named
from moluch_crawler.extraction.languages import language_code
from moluch_crawler.extraction.names import Person
from moluch_crawler.extraction.publication import stated_details
from moluch_crawler.extraction.rules import own_pdf
from moluch_crawler.extraction.tags import Found
from moluch_crawler.extraction.text import clean, read_lines
from moluch_crawler.record import ALL_FIELDS, LIST_FIELDS
from moluch_crawler.utils.text import NOT_IN_XML

_NOT_ON_A_PAGE = ("url", "source", "fetched_at")
_NOT_IN_AN_ENTRY = ("author_ids", "text", "references")
_ENTRIES = "entries."
_XPATH = re.compile(r"[(\s]*(?:\.{0,2}/|[\w-]+\(|[a-z-]+::(?!text|attr))")
_FUNCTION = re.compile(r"""(?:"[^"]*"|'[^']*')|([A-Za-z][\w:-]*)\s*\(""")
_NAMESPACES = {"re": "http://exslt.org/regular-expressions", "set": "http://exslt.org/sets"}


@dataclass(frozen=True, slots=True)
class Selectors:
    """This is a set of selectors by field, made with `parse`. In `a | b`, b is tried first and a is the fallback."""

    _pairs: tuple[tuple[str, str], ...] = ()

    @classmethod
    def parse(cls, mapping: Mapping[str, object]) -> "Selectors":
        """Validate a mapping from field names to selectors, and raise `WrongUsage` for a wrong one."""
        if not isinstance(mapping, Mapping):
            raise WrongUsage('Selectors must be pairs of a field and a selector, such as {"title": "h1"}.')
        selectors = cls(tuple(sorted(_checked(*each) for each in flattened(mapping).items())))
        of_entries = selectors.names_of_entries()
        if of_entries and not of_entries >= {"each", "title"}:
            raise WrongUsage(
                'The table [entries] needs `each` and `title`, such as each = "div.paper" and title = "h3".'
            )
        return selectors

    def as_dict(self) -> dict[str, str]:
        return dict(sorted(dict(reversed(self._pairs)).items()))

    def __bool__(self) -> bool:
        return bool(self._pairs)

    def __or__(self, other: "Selectors") -> "Selectors":
        return Selectors(tuple(sorted(dict.fromkeys(other._pairs + self._pairs), key=lambda pair: pair[0])))

    def select(self, document: Document) -> dict[str, Found[Any]]:
        """Return the value of each field whose selector matches something usable on the page."""
        pairs = [pair for pair in self._pairs if not pair[0].startswith(_ENTRIES)]
        return _select(document, _Copy(document.tree.root), pairs) if pairs and document.tree.root else {}

    def of_own_pages(self) -> dict[str, str]:
        """Return the selectors that are not in the table [entries]."""
        return {name: each for name, each in self.as_dict().items() if not name.startswith(_ENTRIES)}

    def names_of_entries(self) -> set[str]:
        return {name.removeprefix(_ENTRIES) for name, _ in self._pairs if name.startswith(_ENTRIES)}

    def entries(self, document: Document) -> list[dict[str, Any]]:
        """Return the values of each entry of a listing. `url` is the link to the article's own page."""
        pairs = {
            name.removeprefix(_ENTRIES): each
            for name, each in self.as_dict().items()
            if name.startswith(_ENTRIES)
        }
        if not pairs or document.tree.root is None:
            return []
        page = _Copy(document.tree.root)
        entries = page.matches("entries.each", pairs.pop("each"), as_copies=True)
        found = (
            _select(document, page, pairs.items(), within=each)
            for each in entries
            if not isinstance(each, str)
        )
        return [{name: each.value for name, each in values.items()} for values in found]


def flattened(mapping: Mapping[str, object]) -> dict[str, object]:
    """Return the mapping with the keys of its table [entries] as names such as `entries.title`."""
    flat = dict(mapping)
    if isinstance(entries := flat.get("entries"), Mapping):
        del flat["entries"]
        flat |= {f"{_ENTRIES}{name}": each for name, each in entries.items()}
    return flat


def _select(
    document: Document, page: "_Copy", pairs: Iterable[tuple[str, str]], within: Any = None
) -> dict[str, Found[Any]]:
    selected: dict[str, Found[Any]] = {}
    for field, selector in pairs:
        if field not in selected:
            matches = page.matches(field, selector, within)
            texts = _files(document, matches) if field in ("url", "pdf_url") else _texts(field, matches)
            if value := value_of(field, texts):
                selected[field] = Found(value, f"selector {selector}")
    return selected


NO_SELECTORS = Selectors()


def _checked(field: object, selector: object) -> tuple[str, str]:
    known = [name for name in ALL_FIELDS if name not in _NOT_ON_A_PAGE]
    if str(field).startswith(_ENTRIES):
        known = [_ENTRIES + name for name in ("each", "url", *known) if name not in _NOT_IN_AN_ENTRY]
    if field in _NOT_ON_A_PAGE:
        raise WrongUsage(f"The field `{field}` does not come from the page's text. Remove its selector.")
    if not isinstance(field, str) or field not in known:
        close = get_close_matches(str(field).lower(), known, 1)
        hint = f"Did you mean `{close[0]}`?" if close else f"The fields are: {', '.join(known)}."
        raise WrongUsage(f"There is no field `{field}` to give a selector. {hint}")
    if not isinstance(selector, str) or not selector.strip():
        raise WrongUsage(
            f'The selector of `{field}` must be CSS or XPath in quotes, such as "h1", not {selector!r}.'
        )
    try:
        if isinstance(_compiled(selector)(etree.Element("html")), bool):
            raise ValueError("it gives true or false, and no text")
    except (SelectorError, etree.XPathError, re.error, TypeError, ValueError, RecursionError) as error:
        raise _broken(field, selector, error) from error
    return field, selector


def _broken(field: str, selector: str, error: Exception) -> WrongUsage:
    return WrongUsage(
        f"The selector of `{field}`, {selector!r}, is broken: {error}. "
        "Write CSS, such as div.title, or XPath 1.0, such as //h1."
    )


@lru_cache(maxsize=256)
def _compiled(selector: str) -> Callable[[Any], Any]:
    if not _XPATH.match(selector):
        return etree.XPath(css2xpath(selector))  # type: ignore[no-any-return]
    # libxml2 reports an unknown function only when it is called, so each is called here once.
    for name in filter(None, _FUNCTION.findall(selector)):
        try:
            etree.XPath(f"{name}()", namespaces=_NAMESPACES)(etree.Element("html"))
        except etree.XPathError as error:
            is_unknown = error.error_log.last_error.type == etree.ErrorTypes.XPATH_UNKNOWN_FUNC_ERROR
            if is_unknown and name not in ("and", "or", "div", "mod"):
                raise ValueError(f"there is no function {name}()") from error
        except (TypeError, ValueError):
            continue  # The function exists, and needs arguments.
    return etree.XPath(selector, namespaces=_NAMESPACES)  # type: ignore[no-any-return]


class _Copy:
    """This is an lxml copy of the parsed tree, for XPath. lxml's own parser would nest the page unlike a browser."""

    def __init__(self, root: LexborNode) -> None:
        self._root = etree.HTMLParser().makeelement("html")
        self._originals = {self._root: root}
        pending = [(self._root, root)]
        while pending:
            parent, original = pending.pop()
            for name, value in original.attributes.items():
                with suppress(ValueError):
                    parent.set(name, NOT_IN_XML.sub(" ", value or ""))
            last = None
            for is_element, nodes in groupby(
                original.iter(include_text=True), lambda node: node.is_element_node
            ):
                if is_element:
                    for node in nodes:
                        last = _child(parent, node.tag or "")
                        self._originals[last] = node
                        pending.append((last, node))
                    continue
                # React's comments, which split a text, are left out.
                text = NOT_IN_XML.sub(
                    " ", "".join(node.text_content or "" for node in nodes if node.is_text_node)
                )
                if last is None:
                    parent.text = text or None
                else:
                    last.tail = text or None

    def matches(self, field: str, selector: str, within: Any = None, *, as_copies: bool = False) -> list[Any]:
        """Return the elements or texts that the selector matches in the page, or from the copied element `within`."""
        try:
            result = _compiled(selector)(self._root if within is None else within)
        except (etree.XPathError, re.error, TypeError, ValueError) as error:
            raise _broken(field, selector, error) from error
        if not isinstance(result, list):
            return [f"{result:.0f}".replace("nan", "") if isinstance(result, float) else str(result)]
        # An element inside another match would only repeat a part of its text.
        elements = {match for match in result if match in self._originals}
        outermost = {element for element in elements if elements.isdisjoint(element.iterancestors())}
        kept = (match for match in result if isinstance(match, str) or match in outermost)
        return [match if as_copies or isinstance(match, str) else self._originals[match] for match in kept]


def _child(parent: Any, tag: str) -> Any:
    try:
        return etree.SubElement(parent, tag)
    except ValueError:
        return etree.SubElement(parent, "unknown")


def _texts(field: str, matches: list[LexborNode | str]) -> Iterator[str]:
    """Yield the text of each match. All matches of `text` are joined, and so are the pieces of one abstract."""
    if field == "text":
        yield "\n\n".join(line for match in matches for line in _lines(match) if line)
        return
    for _, group in groupby(matches, key=_holder if field.startswith("abstract") else lambda _: object()):
        yield " ".join(line for match in group for line in _lines(match) if line)


def _files(document: Document, matches: list[LexborNode | str]) -> Iterator[str]:
    """Yield the URL of each match. For an element, that is its own link or the first link inside it."""
    for match in matches:
        if isinstance(match, str):
            href = match
        else:
            link = match.css_first("[href], [src]:not(img), object[data], meta[content]") or match
            href = next(filter(None, map(link.attrs.get, ("href", "src", "data", "content"))), "")
        if re.search(r"[/?]|\.\w+$", href.strip()) and (url := own_pdf(document, href)):
            yield url


def _holder(match: LexborNode | str) -> object:
    """Return a key that is equal for the pieces of one abstract: sibling paragraphs, or text nodes."""
    if isinstance(match, str):
        return object() if getattr(match, "is_attribute", False) else "text"
    return match.parent.mem_id if match.tag == "p" and match.parent else object()


def _lines(match: LexborNode | str) -> list[str]:
    if isinstance(match, str):
        return [clean(match)]
    if match.tag == "meta":
        return [clean(match.attrs.sget("content"))]
    return [line.text for line in read_lines(match)]


# The conversion of matched texts to field values.


_LAST_NUMBER = re.compile(r"[/=](\d+)/?$")


def value_of(field: str, texts: Iterable[str]) -> Any:
    """Convert the matched texts to the field's type.

    A list field gets one value for each text. Any other field takes the first text that can be converted.
    """
    read = _READERS.get(field, str)
    if field not in LIST_FIELDS:
        return next(filter(None, map(read, texts)), None)
    if field == "author_ids":
        ids = [read(text) or None for text in texts]
        return ids if any(ids) else []
    items = [item for text in texts if any(map(str.isalnum, item := text.strip(" ,;")))]
    if field.startswith("keywords") and len(items) == 1 and labels.KEYWORDS.match(items[0]):
        return split_keywords(labels.KEYWORDS.strip(items[0]))
    return list(map(read, items))


def _date(text: str) -> str | None:
    return iso_date_in(text) or (dated.iso() if (dated := parse_date(text)) else None)


def _author_id(text: str) -> str:
    return orcid_in(text) or (found[1] if (found := _LAST_NUMBER.search(text)) else text)


_READERS: dict[str, Callable[[str], Any]] = {
    "authors": Person,
    "author_ids": _author_id,
    "section": labels.SECTION.strip,
    "abstract": labels.ABSTRACT.strip,
    "abstract_en": labels.ABSTRACT.strip,
    "year": year_in,
    "issue": lambda text: (stated := stated_details(text)).issue or stated.number or text,
    "number": lambda text: stated_details(text).number or text,
    "volume": lambda text: stated_details(text).volume or text,
    "pages": lambda text: stated_details(text[:200]).pages,
    "published": _date,
    "doi": lambda text: bare_doi(text) or doi_in(text),
    "language": language_code,
    "type": type_named,
    "issn": bare_issn,
    "udc": lambda text: udc_in(text) or text,
    "edn": lambda text: edn_in(text) or text,
}
