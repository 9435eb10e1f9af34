"""Charts of `predict`'s frames."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ._charts import ACTUAL, MODEL, OTHER, Chart, Mark
from ._columns import yhat
from ._panel import numbers, require
from ._specification import Specification
from ._terms import MODES
from .uncertainty import _Calibration, _conformal_bounds, _quantile_bounds


def _column(frame: pd.DataFrame, name: str) -> Any:
    require(frame, [name])
    return frame[name].to_numpy() if name == "ds" else numbers(frame[name]).to_numpy(float, na_value=np.nan)


def _fan(frame: pd.DataFrame, names: Sequence[str], focus: str | None) -> list[Mark]:
    """Draw a line for each column, paler and paler. Only the one in focus, or else the first, is named."""
    times, focus = _column(frame, "ds"), focus or names[0]
    rest = [name for name in names if name != focus]
    pale = [Mark("line", times, _column(frame, name), opacity=0.1 + 0.8 / (2.5 + at)) for at, name in enumerate(rest)]
    return [*pale, Mark("line", times, _column(frame, focus), focus)]


def _bands(frame: pd.DataFrame, point: str, names: Sequence[str], colour: str = MODEL) -> list[Mark]:
    """Pair the bounds from the outside in. One that is left over is paired with the point forecast."""
    times, bands = _column(frame, "ds"), []
    for depth in range((len(names) + 1) // 2):
        low, high = names[depth], names[-1 - depth]
        low = point if low == high else low
        bands.append(Mark("band", times, _column(frame, high), f"{low} to {high}", colour, 0.2, _column(frame, low)))
    return bands


def _actual(frame: pd.DataFrame) -> Mark:
    return Mark("points", _column(frame, "ds"), _column(frame, "y"), "actual", ACTUAL)


def forecasts(frame: pd.DataFrame, horizon: int, focus: int | None) -> list[Mark]:
    """Draw the actual values, a line for each step ahead, and the intervals of the step in focus."""
    step = focus or 1
    bands = _bands(frame, yhat(step), _conformal_bounds(frame, step), OTHER)
    bands += _bands(frame, yhat(step), list(_quantile_bounds(frame, step).values()))
    return [*bands, _actual(frame), *_fan(frame, [yhat(each + 1) for each in range(horizon)], yhat(step))]


def origins(frame: pd.DataFrame, focus: int | None) -> list[Mark]:
    """Draw `get_latest_forecast`'s frame: a line for each origin, and the intervals of the last."""
    names = [str(name) for name in frame if str(name).startswith("origin-")]
    lines = [name for name in reversed(names) if " " not in name]
    marks = [*_bands(frame, "origin-0", [name for name in names if name.startswith("origin-0 ")]), _actual(frame)]
    marks += _fan(frame, lines, None)
    if focus:
        rows = [frame[name].notna().to_numpy().argmax() + focus - 1 for name in lines]
        values = [_column(frame, name)[row] for name, row in zip(lines, rows, strict=True)]
        marks.append(Mark("points", _column(frame, "ds")[rows], np.array(values), f"{focus} ahead", OTHER))
    return marks


def components(model: Specification, frame: pd.DataFrame, kind: str, focus: int | None) -> Iterator[Chart]:
    """Draw one kind of component through time, in the target's unit."""

    def line(name: str, label: str) -> Chart:
        return Chart([Mark("line", _column(frame, "ds"), _column(frame, name))], "ds", label)

    def by_step(name: str, label: str) -> Chart:
        steps = [focus] if focus else range(1, model.n_forecasts + 1)
        return Chart(_fan(frame, [f"{name}{step}" for step in steps], None), "ds", label)

    if kind == "trend":
        yield line("trend", "Trend")
    elif kind == "seasonality":
        yield from (line(f"season_{name}", f"{name} seasonality") for name in model.config_seasonality.periods)
    elif kind == "autoregression":
        yield by_step("ar", "Auto-regression")
    elif kind == "lagged_regressors":
        yield from (by_step(f"lagged_regressor_{name}", f"Lagged {name}") for name in model.config_lagged_regressors)
    elif kind == "uncertainty":
        point, bounds = yhat(focus or 1), list(_quantile_bounds(frame, focus or 1).values())
        distances = frame[[point, *bounds]].sub(frame[point], axis=0).assign(ds=frame["ds"])
        yield Chart(_bands(distances, point, bounds), "ds", "Uncertainty")
    else:
        modes = [mode for mode in MODES if f"{kind}_{mode}" in frame] or ["additive"]
        yield from (line(f"{kind}_{mode}", f"{mode} {kind}".replace("_", " ").capitalize()) for mode in modes)


def calibration(found: Sequence[_Calibration]) -> Chart:
    """Draw the margins by step ahead, or for one step the scores that they were taken from."""
    sides = [("below", MODEL), ("above", OTHER)] if len(found[0].scores) == 2 else [("above", MODEL)]
    marks = []
    for scores, (side, colour) in zip(found[0].scores, sides, strict=True):
        margins = np.array([getattr(step, side) for step in found])
        name = f"margin {side}" if len(sides) == 2 else "margin"
        if len(found) > 1:
            marks.append(Mark("line", np.arange(1, len(found) + 1), margins, name, colour))
        else:
            marks.append(Mark("line", np.arange(1, len(scores) + 1) / len(scores), scores, None, colour))
            marks.append(Mark("line", np.array([0, 1]), margins.repeat(2), name, colour, 0.5))
    return Chart(marks, "Steps ahead", "Margin") if len(found) > 1 else Chart(marks, "Confidence level", "Score")
