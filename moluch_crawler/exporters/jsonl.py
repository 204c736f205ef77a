"""JSON lines: one record a line, in readable UTF-8."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from scrapy.utils.serialize import ScrapyJSONEncoder

from moluch_crawler.exporters.base import TextExporter

# JSON allows these raw, but str.splitlines and JavaScript break a line at them, or UTF-8 cannot hold them.
_UNSAFE_RAW = re.compile("[\x85\u2028\u2029\ud800-\udfff]")


def json_line(record: Mapping[str, Any]) -> bytes:
    """One record as one line of UTF-8, with its line break."""
    return (json_text(dict(record)) + "\n").encode()


def json_text(value: Any, charset: str = "utf-8", indent: int | None = None) -> str:
    """Letters stay letters, unless ``charset`` is one that may lack some."""
    text = _encoder(not charset.startswith("utf"), indent).encode(value)
    return _UNSAFE_RAW.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


@cache
def _encoder(ascii_only: bool, indent: int | None) -> ScrapyJSONEncoder:
    return ScrapyJSONEncoder(ensure_ascii=ascii_only, indent=indent)


class JsonLinesExporter(TextExporter):
    def export_item(self, item: Any) -> None:
        self.write(json_text(self.fields_of(item), self.charset) + "\n")
