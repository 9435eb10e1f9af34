"""Split conformal intervals around `predict`'s columns, and their scores."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._errors import ArgumentError, DataError
from ._columns import percent, yhat
from ._panel import numbers, require
from ._process import tell
from ._terms import choice

__all__ = ["uncertainty_evaluate"]


class _Calibration(NamedTuple):
    """For one step ahead: the sorted scores of each side or of both, and the margin below and above."""

    scores: list[NDArray[Any]]
    below: float
    above: float


def uncertainty_evaluate(df_forecast: pd.DataFrame) -> pd.DataFrame:
    """Give each step's mean `interval_width` and `miscoverage_rate`: conformal, or else of the outermost quantiles."""
    require(df_forecast, ["y", "yhat1"])
    scores, actual = {}, numbers(df_forecast["y"])
    for step in range(1, 1 + sum(bool(re.fullmatch(r"yhat\d+", str(name))) for name in df_forecast)):
        bounds = _conformal_bounds(df_forecast, step) or list(_quantile_bounds(df_forecast, step).values())
        if len(bounds) < 2:
            raise DataError(f"yhat{step} has no interval; fit two quantiles, or use conformal_predict")
        is_known = actual.notna() & df_forecast[bounds[0]].notna()
        low, high = df_forecast[bounds[0]][is_known], df_forecast[bounds[-1]][is_known]
        scores[yhat(step), "interval_width"] = np.array([(high - low).mean()], low.to_numpy().dtype)
        scores[yhat(step), "miscoverage_rate"] = np.array([1 - actual[is_known].between(low, high).mean()])
    return pd.DataFrame(scores)


def _conformal_bounds(forecast: pd.DataFrame, step: int) -> list[str]:
    return [str(name) for name in forecast if str(name).endswith(f" qhat{step}")]


def _quantile_bounds(forecast: pd.DataFrame, step: int) -> dict[float, str]:
    """Find a step's columns of quantiles, lowest first, by their percentages."""
    matches = (re.fullmatch(rf"yhat{step} ([\d.]+)%", str(name)) for name in forecast)
    return dict(sorted((float(match[1]), match[0]) for match in matches if match))


def _calibrate(
    forecast: pd.DataFrame, step: int, quantiles: Sequence[float], alpha: float | Sequence[float], method: str
) -> _Calibration:
    """Find how far the bounds must move out for a share `alpha` of the actual values to fall beyond them."""
    alphas = np.atleast_1d(alpha).tolist()
    if not (1 <= len(alphas) <= 2 and min(alphas) > 0 and sum(alphas) < 1):
        raise ArgumentError(f"alpha is {alpha!r}; it must be a share between 0 and 1, or one for each side")
    if choice("method", method, ("naive", "cqr")) == "naive" and len(alphas) == 2:
        raise ArgumentError("naive intervals are symmetric; give one alpha, or method='cqr'")
    if method == "cqr" and len(quantiles) == 1:
        raise ArgumentError("method='cqr' widens trained quantiles; give the model `quantiles`, or use method='naive'")
    low, high = _bases(forecast, step, quantiles, method)
    actual = numbers(forecast["y"])
    sides = [(low - actual).dropna().to_numpy(), (actual - high).dropna().to_numpy()]
    scores = [np.sort(side) for side in (sides if len(alphas) == 2 else [np.maximum(*sides)])]
    if not len(scores[0]):
        raise DataError(f"calibration_df has no actual value to compare with yhat{step}")
    beyond = [int(len(side) * share) for side, share in zip(scores, alphas, strict=True)]
    if not min(beyond):
        tell("few_scores", f"{len(scores[0])} rows are too few to calibrate alpha={alpha}; the largest error is used")
    margins = [float(side[-max(count, 1)]) for side, count in zip(scores, beyond, strict=True)]
    return _Calibration(scores, margins[0], margins[-1])


def _bases(forecast: pd.DataFrame, step: int, quantiles: Sequence[float], method: str) -> list[Any]:
    return [forecast[yhat(step, 0.5 if method == "naive" else pick(quantiles))] for pick in (min, max)]


def _widen(
    forecast: pd.DataFrame,
    calibrations: Sequence[_Calibration],
    quantiles: Sequence[float],
    method: str,
    keep_trained: bool,
) -> pd.DataFrame:
    """Put the conformal bounds in the outermost quantiles' columns. `keep_trained` renames them, and keeps both."""
    low, high = percent(min(quantiles)), percent(max(quantiles))
    bounds: dict[str, Any] = {}
    names: dict[str, str] = {}
    trained: list[str] = []
    for step, calibration in enumerate(calibrations, 1):
        below, above = _bases(forecast, step, quantiles, method)
        point, margin = yhat(step), f"qhat{step}"
        bounds |= {f"{point} {low}": below - calibration.below, f"{point} {high}": above + calibration.above}
        # NeuralProphet names each widened quantile after the opposite one.
        lower, upper = (point, point) if method == "naive" else (f"{point} {high}", f"{point} {low}")
        names |= {f"{point} {low}": f"{lower} - {margin}", f"{point} {high}": f"{upper} + {margin}"}
        trained += _quantile_bounds(forecast, step).values()
    order = list(dict.fromkeys([*forecast, *bounds]))
    widened = pd.concat([forecast.drop(columns=list(bounds), errors="ignore"), pd.DataFrame(bounds)], axis=1)[order]
    if not keep_trained:
        return widened
    return pd.concat([widened.rename(columns=names), forecast[[name for name in trained if name in names]]], axis=1)
