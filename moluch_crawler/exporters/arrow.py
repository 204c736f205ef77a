"""Python's values to Parquet's columns. The only module that imports pyarrow."""

from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, date, datetime
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from moluch_crawler.exporters.base import encodable
from moluch_crawler.exporters.columns import cell_text

_TEXT_LIST = pa.list_(pa.string())
_TYPES = {
    frozenset({bool}): pa.bool_(),
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
    frozenset({date}): pa.date32(),
    frozenset({datetime}): pa.timestamp("us", UTC),
}


def write_parquet(
    file: BinaryIO, columns: Mapping[str, frozenset[type]], batches: Iterable[list[dict[str, Any]]]
) -> None:
    """`columns` gives the types of the values in each."""
    schema = pa.schema([(name, _type_of(kinds)) for name, kinds in columns.items()])
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for rows in batches:
            arrays = [_array([row.get(each.name) for row in rows], each.type) for each in schema]
            writer.write_batch(pa.record_batch(arrays, schema=schema))


def _type_of(kinds: frozenset[type]) -> Any:
    return _TEXT_LIST if kinds <= {list, tuple} else _TYPES.get(kinds, pa.string())


def _array(values: list[Any], column_type: Any) -> Any:
    if column_type in _CONVERSIONS:
        convert = _CONVERSIONS[column_type]
        values = [None if value is None else convert(value) for value in values]
    return pa.array(values, column_type)


def _text(value: Any) -> str | None:
    return None if value is None else encodable(cell_text(value))


_CONVERSIONS: dict[Any, Callable[[Any], Any]] = {
    pa.string(): _text,
    pa.float64(): float,
    _TEXT_LIST: lambda values: [_text(value) for value in values],
}
