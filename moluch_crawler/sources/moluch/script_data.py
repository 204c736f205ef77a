"""The articles that an issue's page carries as data for its script, by address or by id."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from moluch_crawler.addresses.base import site_of_netloc
from moluch_crawler.extraction.document import Document

_QUOTED_PATH = re.compile(r"""["'](?:https?://([\w.:-]+))?(/archive/\d+/\d+/?)\\?["']""")
_FLIGHT_CHUNK = re.compile(r'__next_f\.push\(\[1,\s*(?=")')
_NAMED_LIST = re.compile(r'"(\w{1,40})"\s*:\s*(?=\[\s*(?:\{|"?\d))')
_OF_ARTICLES = re.compile(r"(?:all|more|hidden|rest|remaining|initial|issue)?_?article(?:s|_?ids)", re.I)
_ID = re.compile(r"[0-9]{1,12}")
_MOST_BROKEN_LISTS = 20
_decode = json.JSONDecoder().raw_decode


def paths_in_scripts(document: Document, site: str, issue: int, linked: dict[str, str]) -> Iterator[str]:
    """`linked` has the address of each of the issue's articles that the page links to, by id."""
    scripts = [script.text() for script in document.tree.css("script")]
    for script in scripts:
        for host, path in _QUOTED_PATH.findall(script.replace("\\/", "/")):
            with suppress(ValueError):
                if not host or site_of_netloc(host) == site:
                    yield path
    slash = "/" if next(iter(linked.values()), "").endswith("/") else ""
    lists: defaultdict[str, list[str]] = defaultdict(list)
    for text in (*scripts, _flight(scripts)):
        for name, entries in _lists_in(text):
            lists[name] += filter(None, (_id_of(entry, issue) for entry in entries))
    for name, ids in lists.items():
        # A list under any name is the issue's if it has all that the page shows.
        if _OF_ARTICLES.fullmatch(name) or (len(linked) > 1 and linked.keys() <= set(ids)):
            yield from (f"/archive/{issue}/{each}{slash}" for each in ids)


def _flight(scripts: list[str]) -> str:
    """Next.js cuts its data into strings, anywhere."""
    chunks = []
    for script in scripts:
        for start in _FLIGHT_CHUNK.finditer(script):
            try:
                chunks.append(_decode(script, start.end())[0])
            except ValueError:
                break
    return "".join(chunks)


def _lists_in(text: str) -> Iterator[tuple[str, list[Any]]]:
    at = broken = 0
    while broken < _MOST_BROKEN_LISTS and (start := _NAMED_LIST.search(text, at)):
        try:
            value, at = _decode(text, start.end())
        except (ValueError, RecursionError):
            at, broken = start.end(), broken + 1
            continue
        stack = [(start[1], value)]
        while stack:
            name, value = stack.pop()
            if isinstance(value, dict):
                stack += reversed(value.items())
            elif isinstance(value, list):
                yield name, value
                stack += (("", each) for each in reversed(value))


def _id_of(entry: Any, issue: int) -> str | None:
    if isinstance(entry, dict):
        named = (entry.get(name) for name in ("issue", "issueId", "issue_id"))
        if any(_ID.fullmatch(str(each)) and int(str(each)) != issue for each in named):
            return None
        entry = entry.get("articleId") or entry.get("article_id") or entry.get("id")
    return str(int(entry)) if isinstance(entry, int | str) and _ID.fullmatch(str(entry)) else None
