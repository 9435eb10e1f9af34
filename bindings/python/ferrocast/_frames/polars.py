"""Polars frames, as Arrow streams."""

from __future__ import annotations

from collections.abc import Mapping

import polars as pl

from .._table import Table, from_arrow
from . import Names


def read(data: pl.DataFrame | pl.LazyFrame, names: Names) -> tuple[Table, dict[str, pl.DataType]]:
    """Read a frame, collecting a lazy one."""
    frame = data.collect() if isinstance(data, pl.LazyFrame) else data
    types = dict(frame.schema)
    for name, dtype in types.items():
        # Polars exports these types in ways of its own, and one such column would spoil the whole stream.
        if "Null" in str(dtype) or "Int128" in str(dtype):
            if dtype.is_nested():
                frame = frame.drop(name)
            elif dtype.is_integer() or dtype == pl.Null:
                frame = frame.with_columns(frame[name].cast(pl.String if dtype.is_integer() else pl.Float64))
    return from_arrow(frame), types


def write(table: Table, keys: Mapping[str, pl.DataType], times: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """Give a frame, with the types that Arrow or a pickle has lost, such as an Enum's."""
    frame = table.export(pl.DataFrame)
    for name, dtype in frame.schema.items():
        if name in keys or (name in times and dtype.is_integer() and times[name].is_numeric()):
            original = keys.get(name, times.get(name, dtype))
            if original != dtype:
                narrow = frame[name].cast(original, strict=False)
                if narrow.null_count() == frame[name].null_count():
                    frame = frame.with_columns(narrow)
    return frame
