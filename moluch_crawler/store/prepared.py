"""A statement compiled once, and run on the driver's own cursor.

For the few that run for every page, where SQLAlchemy's way to the cursor takes longer than the database's work.
"""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from sqlalchemy import ClauseElement, Dialect
from sqlalchemy.sql.compiler import SQLCompiler


class Prepared:
    def __init__(self, statement: ClauseElement, dialect: Dialect, names: Sequence[str]) -> None:
        """`names` are the parameters that each call gives; as in `execute`, they choose the columns to set."""
        compiled = cast(SQLCompiler, statement.compile(dialect=dialect, column_keys=list(names)))
        self.sql = compiled.string
        self._order = compiled.positiontup
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        self._fixed = {name: bind.effective_value for name, bind in binds.items() if name not in names}
        encoders = {
            name: bind.type.dialect_impl(dialect).bind_processor(dialect) for name, bind in binds.items()
        }
        self._encoders = [(name, encode) for name, encode in encoders.items() if encode]

    def parameters(self, given: Mapping[str, Any]) -> Any:
        values = {**self._fixed, **given}
        for name, encode in self._encoders:
            values[name] = encode(values[name])
        return values if self._order is None else [values[name] for name in self._order]
