"""Scrapy's XML, well formed whatever the text, and with an empty element for what is null."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from scrapy.exporters import XmlItemExporter

from moluch_crawler.errors import WrongUsage
from moluch_crawler.exporters.base import charset_of, is_appending

# XML 1.0 cannot hold these, even as references.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_UNFIT_FOR_A_NAME = re.compile(r"[^\w.:-]|[ª²³µ¹º¼½¾]|^(?=[\d.-]|$)")


class XmlExporter(XmlItemExporter):
    def __init__(self, file: Any, **kwargs: Any) -> None:
        if is_appending(file):
            raise WrongUsage("An XML file cannot be appended to. Replace the file with -O, or use .jsonl.")
        charset_of(kwargs.get("encoding"))
        super().__init__(file, **kwargs)

    def get_serialized_fields(self, *args: Any, **kwargs: Any) -> Iterable[tuple[str, Any]]:
        return _elements(super().get_serialized_fields(*args, **kwargs))


def _elements(fields: Iterable[tuple[Any, Any]]) -> list[tuple[str, Any]]:
    return [(_UNFIT_FOR_A_NAME.sub("_", str(name)), _content(value)) for name, value in fields]


def _content(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(_elements(value.items()))
    if isinstance(value, list | tuple):
        return [_content(each) for each in value]
    if isinstance(value, str):
        return _FORBIDDEN.sub("\ufffd", value)
    return "" if value is None else value
