"""PyArrow tables, as Arrow streams."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pyarrow as pa

from .._table import Table, from_arrow
from . import Names


def read(data: Any, names: Names) -> tuple[Table, dict[str, Any]]:
    """Read a table, a record batch or a reader of them."""
    return from_arrow(data), {field.name: field.type for field in data.schema}


def write(table: Table, keys: Mapping[str, Any], times: Mapping[str, Any]) -> Any:
    """Give a table, with the types that a pickle has lost."""
    frame = table.export(pa.table)
    for index, field in enumerate(frame.schema):
        original = keys.get(field.name, times.get(field.name, field.type))
        is_count = pa.types.is_integer(field.type) and pa.types.is_primitive(original)
        if original != field.type and (field.name in keys or is_count or pa.types.is_date64(original)):
            # Future times may be past a narrow type's range.
            with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
                frame = frame.set_column(index, field.name, frame.column(index).cast(original))
    return frame
