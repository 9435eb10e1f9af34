"""Plots, with matplotlib."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError
from ._table import Column, Table

try:
    from matplotlib import dates, pyplot
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator
except ImportError as cause:
    raise ImportError("plots need matplotlib, which is ferrocast's `plot` extra: pip install matplotlib") from cause

_PANELS = 6
_WIDTH, _HEIGHT = 10.0, 2.6
_ACTUAL, _MODEL, _OTHER = "0.25", "tab:blue", "tab:orange"

Key = tuple[Any, ...]


def forecast(history: Table, table: Table, target: str, series: Any, context: int | None, ax: Axes | None) -> Figure:
    """Draw each series' recent history, forecast and intervals."""
    *keys, past_times, actual = history.columns()
    times, point, *quantiles = table.columns()[len(keys) :]
    past, ahead = _rows(keys, len(actual.values)), _rows(table.columns()[: len(keys)], len(point.values))
    chosen = _choose(ahead, series, ax)
    figure, panels = _panels(ax, len(chosen))
    for key, panel in zip(chosen, panels, strict=True):
        rows = ahead[key]
        count = max(5 * len(rows), 50) if context is None else context
        shown = _latest(past[key], count)
        _line(panel, past_times.values[shown], actual.values[shown], _ACTUAL, "actual")
        _forecasts(panel, times, point, quantiles, [rows])
        _label(panel, times, keys, key)
        panel.set_ylabel(target, parse_math=False)
    _legend(panels[0])
    return figure


def hindcast(table: Table, target: str, series: Any, context: int | None, ax: Axes | None) -> Figure:
    """Draw each series' values under their forecasts from the nearest origin."""
    columns = table.columns()
    at = max(index for index, column in enumerate(columns) if column.name.rstrip("_") == "actual")
    (*keys, _, times, steps), (actual, point, *quantiles) = columns[:at], columns[at:]
    groups = _rows(keys, len(point.values))
    chosen = _choose(groups, series, ax)
    figure, panels = _panels(ax, len(chosen))
    for key, panel in zip(chosen, panels, strict=True):
        rows = _latest(_nearest(groups[key], times, steps), context)
        _line(panel, times.values[rows], actual.values[rows], _ACTUAL, "actual")
        _forecasts(panel, times, point, quantiles, [rows])
        _label(panel, times, keys, key)
        panel.set_ylabel(target, parse_math=False)
    _legend(panels[0])
    return figure


def backtest(table: Table, by_step: Table, series: Any, ax: Axes | None) -> Figure:
    """Draw each series' held-out values under forecasts that do not overlap, then the errors by step."""
    columns = table.columns()
    at = max(index for index, column in enumerate(columns) if column.name == "actual")
    (*keys, _, times, steps), (actual, point, *quantiles) = columns[:at], columns[at:]
    horizon = int(steps.values.max())
    groups = _rows(keys, len(point.values))
    chosen = _choose(groups, series, ax)
    figure, panels = _panels(ax, len(chosen) + (ax is None and horizon > 1))
    for key, panel in zip(chosen, panels, strict=False):
        rows = groups[key]
        held_out = rows[np.unique(times.values[rows], return_index=True)[1]]
        _line(panel, times.values[held_out], actual.values[held_out], _ACTUAL, "actual")
        runs: list[NDArray[Any]] = []
        for run in rows.reshape(-1, horizon):
            if not runs or times.values[run[0]] > times.values[runs[-1][-1]]:
                runs.append(run)
        _forecasts(panel, times, point, quantiles, runs if horizon > 1 else [rows])
        _label(panel, times, keys, key)
    _legend(panels[0])
    if len(panels) > len(chosen):
        errors, panel = _named(by_step), panels[-1]
        panel.plot(errors["step"], errors["mae"], color=_MODEL, label="model")
        panel.plot(errors["step"], errors["baseline_mae"], color=_OTHER, label="seasonal naive")
        panel.set(xlabel="steps ahead", ylabel="MAE", ylim=(0, panel.get_ylim()[1] * 1.05))
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        _legend(panel)
    return figure


def loss(history: Table, best_epoch: int | None, ax: Axes | None) -> Figure:
    """Draw the losses by epoch."""
    columns = _named(history)
    figure, [panel] = _panels(ax, 1)
    _line(panel, columns["epoch"], columns["loss"], _MODEL, "training")
    if np.isfinite(columns["validation_loss"]).any():
        _line(panel, columns["epoch"], columns["validation_loss"], _OTHER, "validation")
    if best_epoch is not None:
        panel.axvline(best_epoch, color=_ACTUAL, linestyle=":", label=f"best epoch {best_epoch}")
    losses = columns["loss"]
    is_wide = len(losses) and 0 < 10 * losses.min() < losses.max()
    panel.set(xlabel="epoch", ylabel="loss", yscale="log" if is_wide else "linear")
    panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    _legend(panel)
    return figure


def range_test(curve: Table, chosen: float | None, ax: Axes | None) -> Figure:
    """Draw the loss against the learning rate."""
    columns = _named(curve)
    if not len(columns["loss"]):
        raise ArgumentError("there was no range test; it runs in a fresh fit with learning_rate='auto'")
    figure, [panel] = _panels(ax, 1)
    panel.plot(columns["learning_rate"], columns["loss"], color=_MODEL, alpha=0.3, linewidth=1, label="loss")
    panel.plot(columns["learning_rate"], columns["smoothed"], color=_MODEL, label="smoothed")
    if chosen is not None:
        panel.axvline(chosen, color=_ACTUAL, linestyle=":", label=f"chosen {chosen:.3g}")
    # The loss explodes at the highest rates, which would flatten the part that matters.
    top = min(panel.get_ylim()[1], 2 * columns["smoothed"][:10].max() or 1)
    panel.set(xlabel="learning rate", ylabel="loss", xscale="log", ylim=(0, top))
    _legend(panel)
    return figure


def _named(table: Table) -> dict[str, NDArray[Any]]:
    return {column.name: column.values for column in table.columns()}


def _rows(keys: Sequence[Column], count: int) -> dict[Key, NDArray[Any]]:
    """Find each series' rows, which lie together."""
    is_first = np.arange(count) == 0
    for key in keys:
        is_first[1:] |= key.values[1:] != key.values[:-1]
    firsts = np.flatnonzero(is_first)
    labels = [key._replace(values=key.values[firsts]).array().tolist() for key in keys]
    groups = np.split(np.arange(count), firsts[1:])
    return {tuple(label[index] for label in labels): rows for index, rows in enumerate(groups)}


def _nearest(rows: NDArray[Any], times: Column, steps: Column) -> NDArray[Any]:
    """Pick the row with the fewest steps for each time, in order of time."""
    by_step = rows[np.argsort(steps.values[rows], kind="stable")]
    return by_step[np.unique(times.values[by_step], return_index=True)[1]]


def _latest(rows: NDArray[Any], count: int | None) -> NDArray[Any]:
    return rows if count is None else rows[max(len(rows) - count, 0) :]


def _choose(groups: dict[Key, Any], series: Any, ax: Axes | None) -> list[Key]:
    if series is None:
        return list(groups)[: _PANELS if ax is None else 1]
    known = {tuple(map(str, key)): key for key in groups}
    chosen = []
    for wanted in series if isinstance(series, list) else [series]:
        spelled = tuple(map(str, wanted if isinstance(wanted, tuple) else [wanted]))
        if spelled not in known:
            raise ArgumentError(f"there is no series {wanted!r}; the first has the key {next(iter(groups))!r}")
        chosen.append(known[spelled])
    if not chosen or (ax is not None and len(chosen) > 1):
        raise ArgumentError(f"`series` lists {len(chosen)} keys; give at least one, and with `ax` only one")
    return chosen


def _choose_one(groups: dict[Key, Any], series: Any) -> Key:
    if isinstance(series, list):
        raise ArgumentError("this plot draws one series at a time; give `series` one key")
    return _choose(groups, series, None)[0]


def _naming(keys: Sequence[Column], key: Key) -> str:
    return ", ".join(f"{column.name} = {value}" for column, value in zip(keys, key, strict=True))


def _panels(ax: Axes | None, count: int, height: float = _HEIGHT) -> tuple[Figure, list[Axes]]:
    if ax is not None:
        return ax.figure.figure, [ax]
    figure, grid = pyplot.subplots(count, figsize=(_WIDTH, 1.2 + height * count), squeeze=False, layout="constrained")
    for panel in grid.flat:
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.25)
    return figure, list(grid.flat)


def _line(panel: Axes, x: NDArray[Any], y: NDArray[Any], colour: str, label: str | None) -> None:
    # A line shows nothing of a value that stands between gaps.
    known = np.pad(np.isfinite(y), 1)
    alone = known[1:-1] & ~known[:-2] & ~known[2:]
    marker = "." if alone.any() else None
    panel.plot(x, y, color=colour, linewidth=1.3, label=label, marker=marker, markevery=alone.tolist() or None)


def _forecasts(
    panel: Axes, times: Column, point: Column, quantiles: Sequence[Column], runs: Sequence[NDArray[Any]]
) -> None:
    """Draw runs of forecasts, with a band between each pair of quantiles from the outside in."""
    ordered = sorted(quantiles, key=lambda column: float(column.name[1:]))
    pairs = len(ordered) // 2
    for number, rows in enumerate(runs):
        x, hidden = times.values[rows], "_" if number else ""
        _line(panel, x, point.values[rows], _MODEL, f"{hidden}forecast")
        for depth in range(pairs):
            low, high, alpha = ordered[depth], ordered[-1 - depth], 0.15 + 0.15 * depth / pairs
            label, edges = f"{hidden}{low.name} to {high.name}", (low.values[rows], high.values[rows])
            if len(rows) == 1:
                panel.vlines(x, *edges, color=_MODEL, alpha=alpha, linewidth=6, label=label)
            else:
                panel.fill_between(x, *edges, color=_MODEL, alpha=alpha, linewidth=0, label=label)
        if len(ordered) % 2:
            _line(panel, x, ordered[pairs].values[rows], _OTHER, f"{hidden}{ordered[pairs].name}")


def _label(panel: Axes, times: Column, keys: Sequence[Column], key: Key) -> None:
    panel.set_title(_naming(keys, key), loc="left", fontsize="medium", parse_math=False)
    if times.values.dtype.kind != "M":
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        return
    zone: dt.tzinfo | None = dt.timezone.utc
    if times.zone:
        zone = dt.datetime.strptime(times.zone, "%z").tzinfo if times.zone[0] in "+-" else ZoneInfo(times.zone)
        panel.set_xlabel(times.zone)
    locator = dates.AutoDateLocator(zone)  # type: ignore[no-untyped-call]
    panel.xaxis.set_major_locator(locator)
    formatter = dates.ConciseDateFormatter(locator, zone)  # type: ignore[no-untyped-call]
    # Days name their month. By default only the last tick's is shown, which misleads where a month ends.
    formatter.formats[2], formatter.zero_formats[2], formatter.offset_formats[2] = "%b %d", "%b %d", "%Y"
    panel.xaxis.set_major_formatter(formatter)


def _legend(panel: Axes) -> None:
    """Put the legend above the panel, where it hides no data."""
    panel.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=5, frameon=False, borderaxespad=0)
