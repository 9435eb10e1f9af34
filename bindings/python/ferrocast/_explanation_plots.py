"""Plots of what a Temporal Fusion Transformer paid heed to."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._plots import _ACTUAL, _MODEL, _choose_one, _line, _naming, _panels, _rows
from ._table import Table
from ._term_plots import _bars

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def importances(table: Table, series: Any) -> Figure:
    """Draw the inputs of each role in a panel, the most important first."""
    roles, variables, shares, note = _mean(table, series)
    shown = list(dict.fromkeys(roles))
    figure, panels = _panels(None, len(shown), height=2.0)
    for panel, role in zip(panels, shown, strict=True):
        rows = np.flatnonzero(roles == role)
        _bars({variables[row]: shares[row] for row in rows[np.argsort(-shares[rows], kind="stable")]}, panel)
        panel.set_title(f"{role} inputs{note}", loc="left", fontsize="medium", parse_math=False)
        panel.set(xlim=(0, 1), axisbelow=True)
    panels[-1].set_xlabel("importance")
    return figure


def attention(table: Table, series: Any) -> Figure:
    """Draw the attention that each step gets, and under it which steps ahead give it."""
    steps, attended, shares, note = _mean(table, series)
    grid = shares.reshape(steps[-1], -1)
    attended = attended[: grid.shape[1]]
    figure, panels = _panels(None, 1 if len(grid) == 1 else 2)
    _line(panels[0], attended, grid.mean(axis=0), _MODEL, "attention")
    panels[0].set_title(f"attention{note}", loc="left", fontsize="medium", parse_math=False)
    panels[0].set(ylabel="mean over the steps ahead", ylim=(0, 1.05 * grid.mean(axis=0).max()))
    if len(grid) > 1:
        extent = (attended[0] - 0.5, attended[-1] + 0.5, len(grid) + 0.5, 0.5)
        image = panels[1].imshow(grid, cmap="Blues", vmin=0, extent=extent, aspect="auto", interpolation="nearest")
        figure.colorbar(image, label="attention", pad=0.01)
        panels[0].sharex(panels[1])
        panels[1].set_ylabel("step ahead")
        panels[1].locator_params(axis="y", integer=True)
        panels[1].grid(False)
    for panel in panels:
        panel.axvline(0.5, color=_ACTUAL, linestyle=":")
    panels[-1].locator_params(axis="x", integer=True)
    panels[-1].set_xlabel("attended step, from the last row of the history")
    return figure


def _mean(table: Table, series: Any) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], str]:
    """Give the two columns that label a series' rows, their shares in `series` or on average, and a note of which."""
    *keys, first, second, shares = table.columns()
    groups = _rows(keys, len(shares.values))
    if series is None and len(groups) > 1:
        rows = next(iter(groups.values()))
        values, note = shares.values.reshape(len(groups), -1).mean(axis=0), f"mean of {len(groups)} series"
    else:
        key = _choose_one(groups, series)
        rows = groups[key]
        values, note = shares.values[rows], _naming(keys, key)
    labels = [column._replace(values=column.values[rows]).array() for column in (first, second)]
    return labels[0], labels[1], values, f", {note}" if note else ""
