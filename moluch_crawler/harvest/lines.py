"""Whether a line of articles.jsonl tells anything that the database does not."""

import json
from collections.abc import Mapping
from typing import Any

from moluch_crawler.addresses.identity import is_site_id
from moluch_crawler.sources.registry import identify
from moluch_crawler.store.articles import Articles
from moluch_crawler.values.json_text import json_line

_OPENING = b'{"url"'


class StoredLines:
    def __init__(self, articles: Articles) -> None:
        self._articles = articles
        self._lines: set[int] = set()
        self._marks: set[int] = set()
        for record in articles.as_stored():
            self._lines.add(hash(json_line(record)))
            self._marks.update(_marks_of(record))

    def cover(self, line: bytes) -> bool:
        """True for a stored article, an earlier version of one, and a torn line. False for what cannot be read."""
        if hash(line) in self._lines or is_torn(line):
            return True
        try:
            record = json.loads(line.decode("utf-8-sig"))
            if stored := self._articles.get(self._articles.place_for(identify(record), record).key):
                return not _tells_more(record, stored.record)
            return not self._marks.isdisjoint(_marks_of(record))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return False


def is_torn(line: bytes) -> bool:
    """Whether it is the start of a record, or nothing. A power cut may leave zeros."""
    line = line.strip(b"\0 \t\r\n")
    if not _OPENING.startswith(line[: len(_OPENING)]):
        return False
    try:
        json.JSONDecoder().raw_decode(line.decode(errors="replace"))
    except ValueError:
        return True
    except RecursionError:
        pass
    return False


def _tells_more(record: Mapping[str, Any], stored: Mapping[str, Any]) -> bool:
    """It has the full text or a pipeline's field, or is a correction that the database is too old to know."""
    if record.keys() - stored.keys():
        return True
    is_later = (record.get("fetched_at") or "") > (stored["fetched_at"] or "")
    return is_later and any(stored[name] != value for name, value in record.items() if name != "fetched_at")


def _marks_of(record: Mapping[str, Any]) -> tuple[int, ...]:
    """What stays when an article gets another key, as it gains a DOI or is joined with its copy."""
    if is_site_id(identify(record).key):
        return ()
    return hash(record["url"]), hash((record["title"], record.get("abstract"), *record["authors"]))
