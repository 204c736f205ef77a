"""JSON: one array, with a record on each line. `indent` spreads a record out, or as None joins the lines."""

from typing import Any

from moluch_crawler.errors import WrongUsage
from moluch_crawler.exporters.jsonl import JsonTextExporter


class JsonExporter(JsonTextExporter):
    is_indented = True

    def start_exporting(self) -> None:
        if self.appending:
            raise WrongUsage("A JSON array cannot be appended to. Replace the file with -O, or use .jsonl.")
        self._separator = self._line_break = "" if self.indent is None else "\n"
        self.write("[")

    def export_item(self, item: Any) -> None:
        self.write(self._separator + self.json_of(item))
        self._separator = f",{self._line_break}"

    def finish_exporting(self) -> None:
        self.write(f"{self._line_break}]{self._line_break}")
