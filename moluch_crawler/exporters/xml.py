"""Scrapy's XML, well formed whatever the text, and with an empty element for what is null."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from scrapy.exporters import XmlItemExporter

from moluch_crawler.errors import WrongUsage
from moluch_crawler.exporters.base import charset_of, is_appending
from moluch_crawler.exporters.columns import column_names
from moluch_crawler.text.xml_characters import fit_for_xml

_UNFIT_FOR_A_NAME = re.compile(r"[^\w.:-]|[ª²³µ¹º¼½¾]|^(?=[\d.-]|$)")


class XmlExporter(XmlItemExporter):
    def __init__(self, file: Any, **kwargs: Any) -> None:
        if is_appending(file):
            raise WrongUsage("An XML file cannot be appended to. Replace the file with -O, or use .jsonl.")
        self._charset = charset_of(kwargs.get("encoding"))
        super().__init__(file, **kwargs)
        for name in column_names(self.fields_to_export):
            self._tag(name)

    def get_serialized_fields(self, *args: Any, **kwargs: Any) -> Iterable[tuple[str, Any]]:
        fields = super().get_serialized_fields(*args, **kwargs)
        return [(self._tag(name), self._content(value)) for name, value in fields]

    def _tag(self, name: object) -> str:
        tag = _UNFIT_FOR_A_NAME.sub("_", str(name))
        if not tag.isascii() and tag.encode(self._charset, "ignore").decode(self._charset) != tag:
            raise WrongUsage(f"XML in {self._charset} cannot have a field named {name!r}. Export in utf-8.")
        return tag

    def _content(self, value: Any) -> Any:
        if isinstance(value, str):
            return fit_for_xml(value)
        if isinstance(value, list | tuple):
            return [self._content(each) for each in value]
        if isinstance(value, Mapping):
            return {self._tag(name): self._content(each) for name, each in value.items()}
        return "" if value is None else value
