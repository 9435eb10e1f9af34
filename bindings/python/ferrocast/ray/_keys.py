"""Which part of a panel a series belongs to. Saved fleets rely on it, so the hash never changes."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

BUCKETS = 2**20


def buckets(table: Any, keys: Sequence[str]) -> NDArray[np.int64]:
    """Hash each row's key."""
    hashes = np.zeros(table.num_rows, np.int64)
    for key in keys:
        column = table.column(key)
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        encoded = column.combine_chunks().dictionary_encode(null_encoding="encode")
        labels = [zlib.crc32(_spelling(label).encode()) for label in encoded.dictionary.to_pylist()]
        hashes = (hashes * 1_000_003 + np.array(labels, np.int64)[encoded.indices.to_numpy()]) % BUCKETS
    return hashes


def even_bounds(sizes: NDArray[np.int64], parts: int) -> list[int]:
    """Cut the buckets into at most `parts` runs of like size, none of size 0. A bound is a run's first bucket."""
    occupied = np.flatnonzero(sizes)
    parts = min(parts, len(occupied))
    if parts <= 1:
        return []
    middles = np.cumsum(sizes[occupied]) - sizes[occupied] / 2
    ranks = np.arange(1, parts)
    cuts = np.searchsorted(middles, sizes.sum() * ranks / parts)
    # One large series may span several cuts, which then move apart.
    spare = np.maximum.accumulate(np.clip(cuts - ranks, 0, len(occupied) - parts))
    return [int(bucket) for bucket in occupied[ranks + spare]]


def split(table: Any, keys: Sequence[str], bounds: Sequence[int]) -> Iterator[tuple[int, Any]]:
    """Give the rows of each part that has any, in their order."""
    parts = np.searchsorted(bounds, buckets(table, keys), side="right")
    table, start = table.take(np.argsort(parts, kind="stable")), 0
    for part, rows in enumerate(np.bincount(parts).tolist()):
        if rows:
            yield part, table.slice(start, rows)
        start += rows


def _spelling(label: object) -> str:
    """Spell alike all that the library takes for one key, such as 7, 7.0 and "7". Other keys may share a spelling."""
    text = "" if label is None else str(label).strip().lower()
    with suppress(ValueError):
        return "" if math.isnan(number := float(text)) else repr(number + 0.0)
    return text
