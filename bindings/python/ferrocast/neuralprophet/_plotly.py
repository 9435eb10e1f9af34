"""Charts, drawn with plotly."""

from __future__ import annotations

from html import escape
from typing import Any

from plotly.subplots import make_subplots

from ._charts import Chart, Mark, Size

_PIXELS_PER_INCH = 70


def draw(charts: list[Chart], size: Size, ax: None) -> Any:
    figure = make_subplots(rows=len(charts))
    for row, chart in enumerate(charts, 1):
        for mark in chart.marks:
            figure.add_traces(_traces(mark), rows=row, cols=1)
        figure.update_xaxes(title_text=_text(chart.xlabel), row=row)
        figure.update_yaxes(title_text=_text(chart.ylabel), tickformat=".1%" if chart.is_share else None, row=row)
        if chart.ticks:
            figure.update_xaxes(tickvals=list(chart.ticks), ticktext=list(map(_text, chart.ticks.values())), row=row)
    return figure.update_layout(
        width=_PIXELS_PER_INCH * size[0],
        height=_PIXELS_PER_INCH * size[1],
        template="plotly_white",
        barmode="overlay",
        margin=dict.fromkeys("lrtb", 20),
    )


def _text(text: str) -> str:
    # plotly reads tags in its labels.
    return escape(text, quote=False)


def _traces(mark: Mark) -> list[dict[str, Any]]:
    trace = {"x": mark.x, "y": mark.y, "name": _text(mark.name or ""), "showlegend": bool(mark.name)}
    red, green, blue = bytes.fromhex(mark.colour[1:])
    colour = f"rgba({red},{green},{blue},{mark.opacity:.3f})"
    if mark.kind == "bars":
        return [trace | {"type": "bar", "marker_color": colour}]
    if mark.kind == "points":
        return [trace | {"mode": "markers", "marker": {"color": colour, "size": 3}}]
    if mark.kind == "line":
        return [trace | {"mode": "lines", "line": {"color": colour, "width": 1.5}}]
    edge = trace | {"mode": "lines", "line_width": 0}
    return [edge | {"y": mark.base, "showlegend": False}, edge | {"fill": "tonexty", "fillcolor": colour}]
