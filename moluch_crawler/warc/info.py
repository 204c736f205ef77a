"""What a WARC file's opening record says of its run, so that `reparse` can do without the database."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self


@dataclass(frozen=True)
class RunInfo:
    spider: str
    full_text: bool = False
    years: str | None = None
    source: Mapping[str, Any] | None = None
    """Its declaration. The first release wrote none."""
    selectors: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @classmethod
    def of_fields(cls, fields: Mapping[str, str], file_name: str) -> Self:
        """A damaged record leaves only the file's name, which is DAY-TIME-SPIDER-TOKEN-NUMBER."""
        return cls(
            fields.get("spider") or "-".join(file_name.split("-")[2:-2]),
            fields.get("full-text") == "1",
            fields.get("years"),
            json.loads(fields.get("source", "null")),
            json.loads(fields.get("selectors", "{}")),
        )

    def as_fields(self) -> dict[str, str]:
        fields = {
            "spider": self.spider,
            "full-text": str(int(self.full_text)),
            "years": self.years,
            "source": self.source and json.dumps(self.source),
            "selectors": self.selectors and json.dumps(self.selectors),
        }
        return {name: str(value) for name, value in fields.items() if value}
