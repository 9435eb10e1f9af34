"""Splits in time, which fall on the rows that NeuralProphet's do.

Its shares are of the origins that are left once the horizons on the two sides of the cut are kept apart.
"""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from .._errors import ArgumentError, DataError
from ._panel import Panel, Rows
from ._terms import choice

Fold: TypeAlias = tuple[pd.DataFrame, pd.DataFrame]


def split(panel: Panel, lags: int, horizon: int, share: float, local: bool, *, overlap: bool = True) -> Fold:
    """Hold out a share, or a count, of the last origins: each series' own if `local`, or else the panel's."""
    if share <= 0 or (share >= 1 and share % 1):
        raise ArgumentError(f"valid_p is {share}; it must be a share between 0 and 1, or a whole number of samples")
    origins = _origins(_lengths(panel, local), lags, horizon) - (0 if overlap else lags)
    held = _part(origins, share) if share < 1 else int(share)
    if np.min(origins - held) < 2:
        raise DataError(f"valid_p={share} leaves too few rows to train on, with {lags} lags and {horizon} steps ahead")
    return _cut(panel, local, origins - held, panel.sizes, lags, horizon, lags if overlap else 0)


def folds(panel: Panel, lags: int, horizon: int, count: int, share: float, overlap: float, kind: str) -> list[Fold]:
    """Make folds whose held-out parts follow one another up to the end. Each trains on all the rows before its own."""
    local = choice("global_model_cv_type", kind or "global-time", ("global-time", "local", "intersect")) == "local"
    if kind == "intersect":
        firsts, lasts = panel.times[panel.starts], panel.times[panel.starts + panel.sizes - 1]
        if firsts.max() > lasts.min():
            raise DataError("the series have no span of time in common")
        panel, local = panel.where((panel.times >= firsts.max()) & (panel.times <= lasts.min())), True
    if count < 1 or not 0 <= overlap < 1:
        raise ArgumentError("k must be at least 1, and fold_overlap_pct from 0 up to 1")
    lengths = _lengths(panel, local)
    origins = _origins(lengths, lags, horizon)
    held = _part(origins, share)
    stride = held - (overlap * held).astype(int)
    if np.any(origins - (count - 1) * stride < 2 * held):
        raise DataError(f"{count} folds of {share:.3g} leave fewer rows to train on than to test; use fewer or smaller")
    found = []
    for back in reversed(range(count)):
        ends = _in_each_series(panel, local, lengths - back * stride)
        train, test = _cut(panel, local, origins - back * stride - held, ends, lags, horizon, lags)
        # As in NeuralProphet, only the last fold of a single series keeps the frame's index.
        if back or len(panel.ids) > 1:
            first = len(train) - lags if len(panel.ids) == 1 else 0
            train, test = train.reset_index(drop=True), test.set_axis(pd.RangeIndex(first, first + len(test)))
        found.append((train, test))
    return found


def _lengths(panel: Panel, local: bool) -> Rows:
    return panel.sizes if local else np.array([len(np.unique(panel.times))])


def _origins(lengths: Rows, lags: int, horizon: int) -> Rows:
    return lengths - lags - 2 * (horizon - 1)


def _part(origins: Rows, share: float) -> Any:
    return np.maximum(1, (origins * share).astype(int))


def _in_each_series(panel: Panel, local: bool, steps: Rows) -> Rows:
    """Count each series' rows among the first steps: its own if `local`, or else the panel's."""
    return steps if local else panel.count(panel.times <= np.unique(panel.times)[steps[0] - 1])


def _cut(panel: Panel, local: bool, origins: Rows, ends: Rows, lags: int, horizon: int, shared: int) -> Fold:
    """Divide the rows before `ends` after so many origins. The two parts have `shared` rows in common."""
    own = _in_each_series(panel, local, origins)
    cuts = np.where(own > 0, own + lags + horizon - 1, 0)
    kept = panel.before(ends)
    return panel.rows[kept & panel.before(cuts)].copy(), panel.rows[kept & ~panel.before(cuts - shared)].copy()
