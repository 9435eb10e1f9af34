"""pandas frames and series, as plain columns, so that PyArrow is not needed."""

from __future__ import annotations

import datetime as dt
from collections.abc import Hashable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._table import MISSING, Column, Table, from_columns
from . import Names
from .numpy import column, narrowed, numbered, objects, spread, with_missing, zone_name


class Origin(NamedTuple):
    """What a column was, beyond its values."""

    label: Hashable
    dtype: Any
    # The distinct Python objects that it held, unless they were plain text, and what they became.
    objects: tuple[Any, Column] | None = None
    categories: Origin | None = None


def read(data: pd.DataFrame | pd.Series[Any], names: Names) -> tuple[Table, dict[str, Origin]]:
    """Read the columns, and the levels of the index that have a name or hold times."""
    if isinstance(data, pd.Series):
        named: list[tuple[Hashable, Any]] = [(data.name if isinstance(data.name, str) else names.target, data)]
    else:
        named = list(data.items())
    taken = {label for label, _ in named}
    for number, label in enumerate(data.index.names):
        level = data.index.get_level_values(number)
        is_time = level.dtype.kind == "M" or level.inferred_type in ("period", "date", "datetime")
        if label is None and (is_time or (isinstance(data, pd.Series) and data.index.nlevels == 1)):
            label = names.time
        if label is not None and label not in taken:
            named.insert(0, (label, level))
    converted = [_column(label, values) for label, values in named]
    return from_columns([each for each, _ in converted]), {each.name: origin for each, origin in converted}


def _column(label: Hashable, values: Any) -> tuple[Column, Origin]:
    name, dtype = str(label), values.dtype
    origin, array = Origin(label, dtype), values.array
    if isinstance(dtype, pd.CategoricalDtype):
        distinct, categories = _column(label, dtype.categories)
        return spread(distinct, array.codes), origin._replace(categories=categories)
    if isinstance(dtype, pd.PeriodDtype):
        return column(name, array.to_timestamp(how="start").to_numpy()), origin
    if isinstance(dtype, pd.DatetimeTZDtype):
        return column(name, array.tz_convert(None).to_numpy())._replace(zone=zone_name(name, dtype.tz)), origin
    if isinstance(dtype, pd.ArrowDtype) and dtype.kind == "M":
        return _column(label, array.__arrow_array__().to_pandas())[0], origin
    if dtype.kind in "fiubM" and isinstance(dtype, np.dtype | pd.SparseDtype):
        return column(name, np.asarray(values)), origin
    if dtype.kind in "fiub":
        filled = values.to_numpy(dtype=dtype.numpy_dtype, na_value=False if dtype.kind == "b" else 0)
        return with_missing(column(name, filled), np.asarray(values.isna())), origin
    codes, items = _distinct(values)
    distinct = objects(name, items.tolist())
    if pd.api.types.infer_dtype(items) != "string":
        origin = origin._replace(objects=(items, distinct))
    return spread(distinct, codes), origin


def _distinct(values: Any) -> tuple[NDArray[Any], NDArray[np.object_]]:
    """Give each row's code, and the objects that the codes stand for."""
    # Lists have no hash, and the two times of an hour that a zone repeats are equal. Those rows each get a code.
    with suppress(TypeError, NotImplementedError):
        codes, uniques = pd.factorize(values)
        items = np.asarray(uniques, dtype=object)
        if pd.api.types.infer_dtype(items) != "datetime":
            return codes, items
    is_known = np.asarray(values.notna())
    return numbered(is_known), np.asarray(values, dtype=object)[is_known]


def write(table: Table, keys: Mapping[str, Origin], times: Mapping[str, Origin]) -> pd.DataFrame:
    """Give a frame whose keys and times have the types that they came in."""
    columns: dict[Hashable, Any] = {}
    for each in table.columns():
        if each.name in keys:
            columns[keys[each.name].label] = _keys(each, keys[each.name])
        elif each.name in times:
            origin = times[each.name]
            label = origin.label if str(origin.label) == each.name else each.name
            columns[label] = _times(each, origin.categories or origin)
        else:
            columns[each.name] = _plain(each)
    return pd.DataFrame(columns, copy=False)


def _plain(each: Column) -> Any:
    values = each.array()
    if values.dtype.kind == "M":
        times = pd.DatetimeIndex(values)
        return times.tz_localize("UTC").tz_convert(each.zone) if each.zone else times
    if values.dtype.kind == "i" and (values == MISSING).any():
        return pd.Index(pd.arrays.IntegerArray(values, values == MISSING))
    return pd.Index(values)


def _keys(each: Column, origin: Origin) -> Any:
    if origin.categories:
        return pd.Series(_keys(each, origin.categories)).astype(origin.dtype)
    if origin.objects:
        items, distinct = origin.objects
        original = dict(zip(distinct.array().tolist(), items, strict=True))
        return pd.Series([original.get(value) for value in each.array().tolist()], dtype=origin.dtype)
    if each.values.dtype.kind == "M":
        return _times(each, origin)
    return pd.Series(_plain(each)).astype(origin.dtype)


def _times(each: Column, origin: Origin) -> Any:
    values, dtype = _plain(each), origin.dtype
    if not isinstance(values, pd.DatetimeIndex):
        plain = getattr(dtype, "numpy_dtype", dtype)
        fits = dtype.kind in "iuf" and narrowed(each.values, plain).dtype == plain
        return values.astype(dtype) if fits else values
    if isinstance(dtype, pd.PeriodDtype):
        return pd.PeriodIndex(values, dtype=dtype)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return values.tz_convert(dtype.tz)
    if isinstance(dtype, pd.ArrowDtype) and dtype.kind == "M":
        return pd.Series(values.date if dtype.type is dt.date else values, dtype=dtype)
    return values.date if origin.objects and each.values.dtype == "M8[D]" == origin.objects[1].values.dtype else values
