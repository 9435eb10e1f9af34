"""NumPy arrays and dicts of columns, which come back as dicts of arrays."""

from __future__ import annotations

import datetime as dt
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from numbers import Integral, Real
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from .._errors import DataError
from .._table import MISSING, UNITS, Column, Table, from_columns
from . import Names

_COARSE_UNITS = {"Y": "D", "M": "D", "W": "D", "h": "s", "m": "s"}


def read(data: NDArray[Any] | Mapping[str, Any], names: Names) -> tuple[Table, dict[str, Any]]:
    """Read named columns, or an array with a row for each step and perhaps a column for each series."""
    if isinstance(data, Mapping):
        arrays = {str(name): _array(values) for name, values in data.items()}
    elif data.dtype.names:
        arrays = {name: data[name] for name in data.dtype.names}
    elif data.ndim == 1:
        arrays = {names.time: np.arange(len(data)), names.target: data}
    elif data.ndim == 2:
        series, steps = np.indices(data.T.shape).reshape(2, -1)
        arrays = {names.series: series, names.time: steps, names.target: data.T.ravel()}
    else:
        raise DataError(f"the array has the shape {data.shape}; it must be (steps,) or (steps, series)")
    return from_columns([column(*item) for item in arrays.items()]), {name: a.dtype for name, a in arrays.items()}


def write(table: Table, keys: Mapping[str, Any], times: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
    """Give a dict of arrays. NumPy has no zones, so times that came with one are in UTC, and others stay local."""
    arrays = {}
    for each in table.columns():
        values, dtype = each.array(), keys.get(each.name, times.get(each.name))
        if dtype is not None and dtype.kind == "M" and each.zone:
            values = _local(values, each.zone)
        if dtype is not None and each.labels is not None and dtype.kind in "uUS" and None not in values:
            values = np.char.encode(values.astype(str)) if dtype.kind == "S" else values.astype(dtype)
        elif dtype is not None and dtype.kind in {"i": "iubf", "f": "f", "M": "M"}.get(values.dtype.kind, ""):
            values = narrowed(values, dtype)
        arrays[each.name] = values
    return arrays


def _local(utc: NDArray[Any], name: str) -> NDArray[Any]:
    zone = dt.datetime.strptime(name, "%z").tzinfo if name[0] in "+-" else ZoneInfo(name)
    seconds, rows = np.unique(utc.astype("M8[s]"), return_inverse=True)
    offsets = [moment.replace(tzinfo=dt.timezone.utc).astimezone(zone).utcoffset() for moment in seconds.tolist()]
    local: NDArray[Any] = utc + np.array(offsets, dtype="m8[s]")[rows]
    return local


def narrowed(values: NDArray[Any], dtype: Any) -> NDArray[Any]:
    """Cast to `dtype` if it can hold the values. Future times may be past its range."""
    narrow = values.astype(dtype)
    return narrow if np.array_equal(narrow, values) else values


def _array(values: Any) -> NDArray[Any]:
    # Polars and PyArrow drop the zone on the way to NumPy.
    if getattr(getattr(values, "dtype", None), "time_zone", None):
        values = values.to_list()
    elif getattr(getattr(values, "type", None), "tz", None):
        values = values.to_pylist()
    # NumPy would turn a list of text and NaN into text alone.
    return np.array(values, dtype=object) if isinstance(values, list | tuple) else np.asanyarray(values)


def column(name: str, values: NDArray[Any]) -> Column:
    """Widen an array to one of the library's four types."""
    if values.ndim != 1:
        raise DataError(f"column `{name}` has the shape {values.shape}; it must have one dimension")
    if isinstance(values, np.ma.MaskedArray):
        return with_missing(column(name, values.data), np.ma.getmaskarray(values))
    kind = values.dtype.kind
    if kind == "f":
        return Column(name, values.astype(np.float64, copy=False))
    if kind in "ib" or (kind == "u" and values.max(initial=0) < 2**63):
        return Column(name, values.astype(np.int64, copy=False))
    if kind == "M":
        unit = np.datetime_data(values.dtype)[0]
        return Column(name, values.astype(f"M8[{unit if unit in UNITS else _COARSE_UNITS.get(unit, 'ns')}]"))
    is_known = np.array([not _is_missing(item) for item in values], dtype=bool)
    return spread(objects(name, list(values[is_known])), numbered(is_known))


def numbered(is_known: NDArray[np.bool_]) -> NDArray[Any]:
    """Give each known row a code of its own, and the others -1."""
    return np.where(is_known, np.cumsum(is_known) - 1, -1)


def _is_missing(item: object) -> bool:
    if isinstance(item, float | np.floating | Decimal | np.datetime64):
        return bool(item != item)
    return item is None or type(item).__name__ in ("NAType", "NaTType")


def objects(name: str, items: Sequence[Any]) -> Column:
    """Convert Python objects, none of them missing. What is neither a number nor a time goes in as its text."""
    kinds = set(map(type, items))

    def are(*bases: type) -> bool:
        return all(issubclass(kind, bases) and kind is not np.timedelta64 for kind in kinds)

    if kinds and are(Integral, np.bool_):
        if all(MISSING < item < 2**63 for item in map(int, items)):
            return Column(name, np.array(items, dtype=np.int64))
    elif are(Real, Decimal):
        return Column(name, np.array(items, dtype=np.float64))
    elif kinds == {dt.date}:
        return Column(name, np.array(items, dtype="M8[D]"))
    elif kinds == {np.datetime64}:
        return column(name, np.array(items))
    elif are(dt.datetime):
        zones = {item.tzinfo for item in items}
        if zones == {None}:
            return Column(name, _moments(items))
        if len(zones) == 1:
            utc = [item.astimezone(dt.timezone.utc).replace(tzinfo=None) for item in items]
            return Column(name, _moments(utc), zone=zone_name(name, zones.pop()))
    return Column(name, np.arange(len(items)), list(map(_spelled, items)))


def _moments(items: Sequence[dt.datetime]) -> NDArray[Any]:
    # pandas' timestamps are finer than Python's.
    whole, nanos = np.array(items, dtype="M8[us]"), [getattr(item, "nanosecond", 0) for item in items]
    return whole + np.array(nanos, dtype="m8[ns]") if any(nanos) else whole


def _spelled(item: object) -> str:
    if isinstance(item, bytes) and b"\0" not in item:
        with suppress(UnicodeDecodeError):
            return item.decode()
    return str(item)


def spread(distinct: Column, codes: NDArray[Any]) -> Column:
    """Look up each row among the distinct values. The code -1 is missing."""
    return distinct._replace(values=np.append(distinct.values, _missing(distinct)).take(codes))


def with_missing(whole: Column, mask: NDArray[np.bool_]) -> Column:
    """Mark the rows of `mask` as missing."""
    return whole._replace(values=np.where(mask, _missing(whole), whole.values))


def _missing(like: Column) -> NDArray[Any]:
    value = -1 if like.labels is not None else {"f": np.nan, "M": "NaT"}.get(like.values.dtype.kind, MISSING)
    return np.array(value, dtype=like.values.dtype)


def zone_name(name: str, zone: dt.tzinfo) -> str:
    """Name a zone of zoneinfo, pytz or dateutil, or a fixed offset."""
    key = getattr(zone, "key", None) or getattr(zone, "zone", None) or getattr(zone, "_filename", None)
    if key:
        return str(key).rpartition("zoneinfo/")[2]
    offset = zone.utcoffset(None)
    if offset is None:
        raise DataError(f"column `{name}` is in the zone {zone!r}, which has no name; convert it to an IANA zone")
    hours, minutes = divmod(round(abs(offset).total_seconds() / 60), 60)
    return f"{'-' if offset.days < 0 else '+'}{hours:02}:{minutes:02}" if offset else "UTC"
