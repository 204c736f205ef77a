"""JSON: one array, with a record on each line unless ``indent`` asks for more."""

from typing import Any

from moluch_crawler.errors import WrongUsage
from moluch_crawler.exporters.base import TextExporter
from moluch_crawler.exporters.jsonl import json_text


class JsonExporter(TextExporter):
    _separator = "\n"

    def start_exporting(self) -> None:
        if self.appending:
            raise WrongUsage("A JSON array cannot be appended to. Replace the file with -O, or use .jsonl.")
        self.write("[")

    def export_item(self, item: Any) -> None:
        indent = self.indent if self.indent and self.indent > 0 else None
        self.write(self._separator + json_text(self.fields_of(item), self.charset, indent))
        self._separator = ",\n"

    def finish_exporting(self) -> None:
        self.write("\n]\n")
