"""Charts, drawn with matplotlib."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib import dates, pyplot
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ._charts import Chart, Mark, Size


def draw(charts: list[Chart], size: Size, ax: Axes | None) -> Any:
    panels = [ax] if ax else pyplot.subplots(len(charts), figsize=size, squeeze=False, layout="constrained")[1].flat
    for chart, panel in zip(charts, panels, strict=True):
        for mark in chart.marks:
            _mark(panel, mark)
        panel.set_xlabel(chart.xlabel, parse_math=False)
        panel.set_ylabel(chart.ylabel, parse_math=False)
        panel.grid(alpha=0.25)
        if chart.is_share:
            panel.yaxis.set_major_formatter(PercentFormatter(1))
        if chart.ticks:
            slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if sum(map(len, chart.ticks.values())) > 80 else {}
            panel.set_xticks(list(chart.ticks), list(chart.ticks.values()), parse_math=False, **slant)
        elif np.asarray(chart.marks[0].x).dtype.kind == "M":
            locator = panel.xaxis.get_major_locator()
            panel.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        if any(mark.name for mark in chart.marks):
            panel.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=6, frameon=False, borderaxespad=0)
    return panel.figure


def _mark(panel: Axes, mark: Mark) -> None:
    style: dict[str, Any] = {"color": mark.colour, "alpha": mark.opacity, "label": mark.name}
    if mark.kind == "band":
        panel.fill_between(mark.x, mark.base, mark.y, linewidth=0, **style)
    elif mark.kind == "bars":
        places = np.unique(mark.x)
        panel.bar(mark.x, mark.y, width=0.8 * np.diff(places).min() if len(places) > 1 else 0.8, **style)
    elif mark.kind == "points":
        panel.plot(mark.x, mark.y, ".", markersize=3, **style)
    else:
        # A line shows nothing of a value that stands between gaps.
        known = np.pad(np.isfinite(mark.y), 1)
        alone = known[1:-1] & ~known[:-2] & ~known[2:]
        panel.plot(mark.x, mark.y, linewidth=1.3, marker="." if alone.any() else None, markevery=list(alone), **style)
