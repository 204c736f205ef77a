"""JSON lines: one record a line, in readable UTF-8."""

from typing import Any, BinaryIO

from scrapy.utils.serialize import ScrapyJSONEncoder

from moluch_crawler.exporters.base import TextExporter
from moluch_crawler.values.json_text import json_text

_ENCODER_OPTIONS = (
    "allow_nan",
    "check_circular",
    "default",
    "ensure_ascii",
    "separators",
    "skipkeys",
    "sort_keys",
)


class JsonTextExporter(TextExporter):
    """Takes the options of `JSONEncoder`, as Scrapy's JSON exporters do."""

    is_indented = False

    def __init__(self, file: BinaryIO, **kwargs: Any) -> None:
        options = {name: kwargs.pop(name) for name in _ENCODER_OPTIONS if name in kwargs}
        super().__init__(file, **kwargs)
        # Letters stay letters, unless the encoding may lack some. To Scrapy, no encoding means ASCII.
        options.setdefault("ensure_ascii", not (self.encoding and self.charset.startswith("utf")))
        indent = self.indent if self.is_indented and self.indent and self.indent > 0 else None
        self._json = ScrapyJSONEncoder(indent=indent, **options)

    def json_of(self, item: Any) -> str:
        return json_text(self.fields_of(item), self._json)


class JsonLinesExporter(JsonTextExporter):
    def export_item(self, item: Any) -> None:
        self.write(self.json_of(item) + "\n")
