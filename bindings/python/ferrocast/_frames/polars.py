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
        # Polars exports these types in ways of its own. One such column can spoil the stream, or abort the process.
        if dtype == pl.Object or dtype.is_nested():
            frame = frame.drop(name)
        elif str(dtype) in ("Null", "Int128", "UInt128"):
            frame = frame.with_columns(frame[name].cast(pl.Float64 if dtype == pl.Null else pl.String))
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
